"""lm-evaluation-harness."""

import gzip
import re

import pytest

import bayesbounds as bb
from tests.logs.made import estimates, lm_eval, notes

FILTERS = {"strict": [0, 0, 0, 1], "flexible": [1, 1, 0, 1]}


def test_runs_join_by_id_with_their_names_and_direction(tmp_path):
    direction = {"higher_is_better": {"toy": {"acc": False}}}
    lm_eval(tmp_path, [1, 0, 0, 0], model="a", **direction)
    path = lm_eval(tmp_path, [1, 0, 1, 1], model="b", **direction)
    path.write_text("\n".join(reversed(path.read_text().splitlines())))
    result = bb.certify(tmp_path, baseline="b")
    scores = {"a": [1, 0, 0, 0], "b": [1, 0, 1, 1]}
    assert result.best == "a"
    assert result.bound == bb.certify(scores, baseline="b", lower_is_better=True).bound


def test_tasks_of_one_model_are_one_candidate(tmp_path):
    lm_eval(tmp_path, [1, 0], "x")
    lm_eval(tmp_path, [1, 0, 1], "y", day=2)
    result = bb.certify(tmp_path, by="task")
    assert [(s.name, s.n) for s in result.slices] == [("x", 2), ("y", 3)]
    assert "Larger tasks weigh more" in notes(result)
    assert bb.certify(tmp_path, macro="task").estimate == pytest.approx((1 / 2 + 2 / 3) / 2)


@pytest.mark.parametrize("is_named", [True, False])
def test_filters_are_never_averaged(tmp_path, is_named):
    listed = {"toy": {"filter_list": [{"name": name} for name in FILTERS]}}
    path = lm_eval(tmp_path, FILTERS, named=is_named, configs=listed)
    with pytest.raises(bb.InputError, match="--filter with one of: flexible, strict"):
        bb.certify(path)
    assert [bb.certify(path, filter=name).estimate for name in FILTERS] == [0.25, 0.75]


def test_filters_that_nothing_names_are_numbered(tmp_path):
    path = lm_eval(tmp_path, FILTERS, named=False)
    with pytest.raises(bb.InputError, match="unnamed-1, unnamed-2"):
        bb.certify(path, filter="strict")
    assert bb.certify(path, filter="unnamed-2").estimate == 0.75


def test_a_filter_must_be_in_some_file_but_not_in_all(tmp_path):
    lm_eval(tmp_path, [1, 1, 1, 1], "plain")
    with pytest.raises(bb.InputError, match="no filter 'strict'"):
        bb.certify(tmp_path, filter="strict")
    lm_eval(tmp_path, FILTERS, day=2)
    assert bb.certify(tmp_path, filter="strict").estimate == 5 / 8


def test_two_models_are_not_compared_under_different_filters(tmp_path):
    for model, (name, scores) in zip("ab", FILTERS.items(), strict=True):
        lm_eval(tmp_path, {name: scores}, model=model)
    with pytest.raises(bb.InputError, match="cannot be compared"):
        bb.certify(tmp_path, filter="strict")


def test_a_question_under_two_tasks_counts_once(tmp_path):
    lm_eval(tmp_path, [1, 1, 0, 0], "plain", asked="q")
    lm_eval(tmp_path, [1, 0, 0, 0, 1], "stepwise", asked="q", day=2)
    result = bb.certify(tmp_path)
    assert (result.n, result.bound) == (5, bb.certify({"m": [1, 0.5, 0, 0, 1]}).bound)


@pytest.mark.parametrize(
    ("arguments", "other"),
    [
        ("revision=v2", "revision=v2"),
        ("peft=adapter", "peft=adapter"),
        ("load_in_4bit=True", "load_in_4bit=true"),
        ("num_key_heads=2", "num_key_heads=2"),
        ({"pretrained": "m", "quantization": "awq"}, "quantization=awq"),
        ("batch_size=8,device=cpu,revision=main,api_key=hush", None),
    ],
)
def test_arguments_that_make_another_model(tmp_path, arguments, other):
    arguments = f"pretrained=m,{arguments}" if isinstance(arguments, str) else arguments
    lm_eval(tmp_path, [1, 0], "x", config={"model_args": "pretrained=m"})
    lm_eval(tmp_path, [1, 1], "y", day=2, config={"model_args": arguments})
    if other is None:
        assert estimates(bb.certify(tmp_path)) == {"m": 0.75}
    else:
        with pytest.raises(bb.InputError, match=re.escape(f"m ran x, m ({other}) ran y")):
            bb.certify(tmp_path)


def test_an_address_stays_out_of_a_candidates_name(tmp_path):
    for day in (1, 2):
        arguments = f"base_url=http://user:hush@localhost:{day}"
        lm_eval(tmp_path, [1, 0], day=day, config={"model_args": arguments})
    result = bb.certify(tmp_path)
    assert len(result.candidates) == 2
    assert "hush" not in result.to_json()


def test_reruns_are_named_by_what_differs(tmp_path):
    for day, shots in ((1, 0), (2, 5)):
        lm_eval(tmp_path, [1, day - 1], day=day, configs={"toy": {"num_fewshot": shots}})
    assert estimates(bb.certify(tmp_path)) == {"m (num_fewshot=0)": 0.5, "m (num_fewshot=5)": 1}


def test_a_rerun_of_one_task_among_several_is_refused(tmp_path):
    for day, task in enumerate("xyx", 1):
        lm_eval(tmp_path, [1], task, day=day)
    with pytest.raises(bb.InputError, match="more often than others"):
        bb.certify(tmp_path)


def test_a_suite_may_mix_metric_names(cli, tmp_path):
    lm_eval(tmp_path, [1, 0], "x")
    lm_eval(tmp_path, [1, 1], "y", "f1", day=2)
    assert "--metric acc --metric f1" in cli("certify", tmp_path).err
    assert "has no metric 'acc'" in cli("certify", tmp_path, "--metric", "acc").err
    assert "no metric 'f2'" in cli("certify", tmp_path, "--metric", "acc", "--metric", "f2").err
    assert (
        "acc for x; f1 for y" in cli("certify", tmp_path, "--metric", "acc", "--metric", "f1").out
    )
    assert bb.certify(tmp_path, metric=["acc", "f1"]).estimate == 0.75


def test_runs_on_different_data_are_refused(tmp_path):
    paths = [lm_eval(tmp_path, [1], model=model, asked=model) for model in "ab"]
    with pytest.raises(bb.InputError, match="hash differs"):
        bb.certify(paths)
    with pytest.raises(bb.InputError, match="hash differs"):
        bb.compare(*paths)


def test_perplexity_rows_are_log_likelihoods(tmp_path):
    direction = {"higher_is_better": {"toy": {"perplexity": False}}}
    for model, value in (("good", -0.5), ("bad", -6)):
        lm_eval(tmp_path, [value], metric="perplexity", model=model, **direction)
    assert bb.certify(tmp_path, score_range=(-100, 0)).best == "good"


def test_a_metric_of_the_whole_corpus_is_refused(tmp_path):
    with pytest.raises(bb.InputError, match="not one number for each example"):
        bb.certify(lm_eval(tmp_path, [[0, 1], [1, 1]], metric="mcc"))


def test_another_aggregation_explains_another_figure(tmp_path):
    results = {"toy": {"acc,none": 1.0}}
    with pytest.raises(bb.InputError, match="nothing in the log explains"):
        bb.certify(lm_eval(tmp_path, [1, 1, 0], results=results))
    configs = {"toy": {"metric_list": [{"metric": "acc", "aggregation": "median"}]}}
    result = bb.certify(lm_eval(tmp_path, [1, 1, 0], results=results, configs=configs))
    assert "other than the mean" in notes(result)


def test_samples_that_were_cut_short_are_refused(tmp_path):
    with pytest.raises(bb.InputError, match="cut short"):
        bb.certify(lm_eval(tmp_path, [1, 1], results={"toy": {"acc,none": 1, "sample_len": 3}}))


def test_packed_samples_with_nan_are_read(tmp_path):
    path = lm_eval(tmp_path, [1, float("nan")])
    path.with_suffix(".jsonl.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()
    assert bb.certify(tmp_path).missing == {"m": 1}


def test_results_without_samples_say_what_to_pass(tmp_path):
    lm_eval(tmp_path, [1], results={}).unlink()
    with pytest.raises(bb.InputError, match="--log_samples"):
        bb.certify(tmp_path)
