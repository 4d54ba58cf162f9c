"""Inspect."""

import pytest

import bayesbounds as bb
from tests.logs.made import estimates, graded, inspect, notes, sample, statistics

CLUSTERED = {"scorers": [{"metrics": [{"name": "stderr", "options": {"cluster": "page"}}]}]}
MODES = "CCC CCI CII III PPC"


@pytest.fixture(params=["json", "eval"])
def path(request, tmp_path):
    return tmp_path / f"log.{request.param}"


@pytest.mark.parametrize("status", ["success", "started"])
def test_grades_epochs_and_lost_attempts(path, status):
    spec = {"dataset": {"sample_ids": [1, 2, 3]}, "config": {"epochs": 2}}
    result = bb.certify(inspect(path, graded("CP IN C"), spec, status=status))
    assert (result.best, result.n, result.missing) == ("m", 3, {"m": 1})
    assert result.estimate == pytest.approx(2.5 / 6)


def test_values_become_numbers_as_in_inspect(path):
    values = ["Yes", "false", True, "0.25", 0.5, "maybe"]
    samples = [sample(number, value) for number, value in enumerate(values)]
    result = bb.certify(inspect(path, samples, results=statistics(accuracy=2.75 / 6)))
    assert (result.estimate, result.missing) == (pytest.approx(2.75 / 6), {"m": 1})
    assert "'maybe'" in notes(result)


@pytest.mark.parametrize(
    ("reducer", "scores"),
    [
        ("at_least_2", [1, 1, 0, 0, 0]),
        ("max", [1, 1, 1, 0, 1]),
        ("min", [1, 0, 0, 0, 0.5]),
        ("median", [1, 1, 0, 0, 0.5]),
        ("mode", [1, 1, 0, 0, 0.5]),
        ("majority", [1, 1, 0, 0, 0.5]),
        ("pass_at_2", [1, 1, 2 / 3, 0, 2 / 3]),
        ("pass_k_2", [1, 1 / 3, 0, 0, 0]),
    ],
)
def test_an_interrupted_run_is_reduced_here(path, reducer, scores):
    spec = {"config": {"epochs": 3, "epochs_reducer": [reducer]}}
    result = bb.certify(inspect(path, graded(MODES), spec, status="started"))
    assert result.estimate == pytest.approx(sum(scores) / 5)
    assert bb.certify(path, metric="match/mean").estimate == pytest.approx(8 / 15)


def test_a_custom_reducer_needs_its_stored_scores(tmp_path):
    path, spec = tmp_path / "log.json", {"config": {"epochs": 2, "epochs_reducer": ["last"]}}
    with pytest.raises(bb.InputError, match="match/mean"):
        bb.certify(inspect(path, graded("IC IC"), spec))
    last = [{"sample_id": number, "value": "C"} for number in (1, 2)]
    stored = [{"scorer": "match", "reducer": "last", "samples": last}]
    assert bb.certify(inspect(path, graded("IC IC"), spec, reductions=stored)).estimate == 1


def test_a_lost_epoch_leaves_no_reduced_score(path):
    spec = {"dataset": {"sample_ids": [1, 2]}, "config": {"epochs": 2, "epochs_reducer": ["min"]}}
    result = bb.certify(inspect(path, graded("CC C"), spec))
    assert (result.estimate, result.missing) == (0.5, {"m": 1})


def test_clusters_are_groups(path):
    pages = zip("CCICC", "aaabc", strict=True)
    samples = [sample(n, grade, metadata={"page": page}) for n, (grade, page) in enumerate(pages)]
    result = bb.certify(inspect(path, samples, CLUSTERED))
    assert result.n == 3
    assert result.bound == pytest.approx(bb.certify({"m": [2 / 3, 1, 1]}).bound)
    assert "Clusters count alike" in notes(result)


def test_clusters_that_summaries_shorten_come_from_the_samples(tmp_path):
    whole = [sample(n, "C", metadata={"page": f"A long text, {n // 2}"}) for n in range(6)]
    short = [each | {"metadata": {"page": "A long..."}} for each in whole]
    assert bb.certify(inspect(tmp_path / "log.eval", whole, CLUSTERED, short)).n == 3


def test_a_sample_without_its_cluster_is_refused(path):
    with pytest.raises(bb.InputError, match="clusters by 'page'"):
        bb.certify(inspect(path, [sample(1, "C", metadata={"page": 1}), sample(2, "C")], CLUSTERED))


def test_one_runs_clusters_hold_for_its_rival(tmp_path):
    samples = [sample(n, "C", metadata={"page": n // 2}) for n in range(6)]
    old = inspect(tmp_path / "old.json", samples)
    assert bb.compare(old, inspect(tmp_path / "new.json", samples, CLUSTERED)).n == 3


def test_invalidated_samples_have_no_score(path):
    summaries = graded("C C")
    whole = [summaries[0] | {"invalidation": {"reason": "leak"}}, summaries[1]]
    result = bb.certify(inspect(path, whole, None, summaries, invalidated=True))
    assert (result.estimate, result.missing) == (0.5, {"m": 1})
    with pytest.raises(bb.InputError, match="invalidated"):
        bb.certify(inspect(path, summaries, invalidated=True))


def test_arguments_make_tasks_only_if_they_change_the_questions(tmp_path):
    for tone in ("curt", "kind"):
        for topic in ("art", "law"):
            samples = [sample(n, "C" if tone == "kind" else "I", input=topic * n) for n in (1, 2)]
            spec = {"task_args": {"topic": topic, "tone": tone}}
            inspect(tmp_path / f"{tone}{topic}.json", samples, spec)
    result = bb.certify(tmp_path, by="task")
    assert estimates(result) == {"m (tone=kind)": 1, "m (tone=curt)": 0}
    assert [each.name for each in result.slices] == ["toy(topic=art)", "toy(topic=law)"]


def test_solvers_make_candidates_across_tasks(tmp_path):
    for solver, grade in (("plain", "I"), ("critique", "C")):
        for task in "xy":
            samples, plan = [sample(1, grade, input=task)], {"steps": [{"solver": solver}]}
            inspect(tmp_path / f"{solver}{task}.json", samples, {"task": task}, plan=plan)
    assert estimates(bb.certify(tmp_path)) == {"m (solver=critique)": 1, "m (solver=plain)": 0}


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ({"choices": ["p", "q"], "target": "A"}, {"choices": ["q", "p"], "target": "B"}, True),
        ({"choices": ["p", "q"], "target": "A"}, {"choices": ["q", "p"], "target": "A"}, False),
        ({"target": "x" * 6000}, {"target": "x" * 5120 + "...\n(content truncated)"}, True),
        ({"input": "q"}, {"input": [{"role": "system"}, {"role": "user", "content": "q"}]}, True),
        ({"input": "Is it red?"}, {"input": "Is it blue?"}, False),
    ],
)
def test_one_id_must_be_one_question(tmp_path, first, second, is_same):
    for model, fields in (("a", first), ("b", second)):
        inspect(tmp_path / f"{model}.json", [sample(1, "C", **fields)], {"model": model})
    if is_same:
        assert bb.certify(tmp_path).n == 1
    else:
        with pytest.raises(bb.InputError, match="not run on the same questions"):
            bb.certify(tmp_path)


def test_rivals_need_the_same_scorer(tmp_path):
    inspect(tmp_path / "a.json", graded("C"))
    inspect(tmp_path / "b.json", [sample(1, 0, scores={"judge": {"value": 1}})], {"model": "b"})
    with pytest.raises(bb.InputError, match="cannot be compared"):
        bb.certify(tmp_path)


def test_shards_of_a_run_are_joined(tmp_path):
    samples = graded("C C I C")
    inspect(tmp_path / "a.json", samples[:2])
    inspect(tmp_path / "b.eval", samples[2:])
    assert estimates(bb.certify(tmp_path)) == {"m": 0.75}


def test_a_figure_is_matched_explained_or_refused(path):
    def read(**values):
        return notes(bb.certify(inspect(path, graded("C I"), results=statistics(**values))))

    assert "Inspect's own figure, 0.5" in read(accuracy=0.5)
    assert "'f1', which is not the mean" in read(f1=0.9)
    assert "headline is 'f1'" in read(f1=0.9, accuracy=0.5)
    with pytest.raises(bb.InputError, match=r"Inspect reports 0\.9 .* average 0\.5"):
        read(accuracy=0.9)


def test_samples_that_were_not_logged_are_refused(path):
    with pytest.raises(bb.InputError, match="1 of its run's 9 samples"):
        bb.certify(inspect(path, graded("C"), results={"total_samples": 9}))


def test_a_plan_past_the_limit_is_refused(path):
    spec = {"dataset": {"sample_ids": [1]}, "config": {"epochs": 10**12}}
    with pytest.raises(bb.InputError, match="limit of 10,000,000"):
        bb.certify(inspect(path, graded("C"), spec))
