"""Tables with two readings are refused with a command for each; ordinary tables are not."""

import shlex

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import bayesbounds as bb
from bayesbounds.errors import AmbiguousError
from bayesbounds.tables.columns import samples


def hits(n, share, seed=0):
    return np.random.default_rng(seed).permutation(np.arange(n) < round(n * share)).astype(int)


def ids(n):
    return [f"item-{i}" for i in range(n)]


def rivals(n=200, **more):
    return pd.DataFrame({"id": ids(n), "a": hits(n, 0.6), "b": hits(n, 0.5, 1)} | more)


def twice(column, values, **more):
    """One model's scores on the same ids, under two values of a column."""
    parts = [
        {"id": ids(100), "model": "m", "score": hits(100, share, 2), column: value} | more
        for value, share in zip(values, (0.9, 0.5), strict=True)
    ]
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True)


def clustered(column, values, size=6):
    rates = np.repeat(np.random.default_rng(1).beta(1, 1, len(values)), size)
    scores = (np.random.default_rng(2).random(len(rates)) < rates) * 1
    return pd.DataFrame({"id": ids(len(rates)), column: np.repeat(values, size), "a": scores})


def attempts(count=4, **more):
    rng = np.random.default_rng(3)
    table = {
        "id": np.repeat(ids(100), count),
        "model": "m",
        "score": rng.integers(2, size=100 * count),
    }
    return pd.DataFrame(table | {name: make(rng, 100 * count) for name, make in more.items()})


def counter(_, n):
    return np.arange(n) % 4


AMBIGUOUS = {
    "gold_label": rivals(gold_label=hits(200, 0.3, 2)),
    "actual": rivals(actual=hits(200, 0.3, 2) > 0),
    "target": pd.DataFrame({"target": hits(200, 0.3), "net": np.linspace(0.5, 1, 200)}),
    "y_test": rivals(y_test=hits(200, 0.3, 2)),
    "churned": pd.DataFrame({"churned": hits(200, 0.3), "net_proba": np.linspace(0.5, 1, 200)}),
    "sick": pd.DataFrame(
        {"sick": np.arange(200) >= 60, "net": np.linspace(-0.5, 1.5, 200).clip(0, 1)}
    ),
    "y_pred": pd.DataFrame(
        {"id": ids(200), "y_pred": hits(200, 0.9), "a": hits(200, 0.5, 1)}
    ).assign(a=np.linspace(0, 1, 200)),
    "has_citation": rivals(has_citation=hits(200, 0.95, 3)),
    "difficulty": rivals(difficulty=np.linspace(0.7, 1, 200)),
    "oracle": rivals().assign(oracle=lambda table: table[["a", "b"]].max(axis=1)),
    "metric_name": pd.DataFrame({"metric_name": ["x", "y"] * 100, "value": hits(200, 0.5)}),
    "index": twice("index", ("dense", "sparse")),
    "trial": twice("trial", ("gpt-4", "gpt-5")),
    "instruction": rivals(instruction=[f"Write a poem on theme {i // 2}." for i in range(200)]),
    "patient_type": clustered("patient_type", ids(80)).assign(a=np.repeat(hits(80, 0.5), 6)),
    "rep": rivals(test_name=np.repeat(ids(100), 2), rep=[1, 2] * 100),
    "top_p": rivals(top_p=0.95),
    "is_valid": rivals(is_valid=True),
    "accuracy": pd.DataFrame({"accuracy": hits(99, 0.3), "overlap": np.linspace(0.9, 1, 99)}),
    "net_f1": pd.DataFrame({"net_f1": hits(99, 0.3), "net_recall": hits(99, 0.9)}),
    "expert": rivals(expert=np.where(np.arange(200) % 3, np.nan, hits(200, 0.5, 4))),
    "phase": twice("phase", ("dev", "holdout"), seed=7),
    "temp": twice("temp", (0.2, 0.7), epoch=1),
    "run": twice("run", ("before", "after")),
    "max_tokens": twice("max_tokens", (256, 1024)),
    "cot": twice("cot", (0, 1)).drop(columns="model").rename(columns={"score": "net"}),
    "fold_name": attempts(
        epoch=counter, fold_name=lambda _, n: np.where(counter(_, n) < 2, "x", "y")
    ),
    "article": clustered("article", ids(80)),
    "speaker_id": clustered("speaker_id", range(12), 80),
    "scene": clustered("scene", np.arange(80) * 7).assign(model="m").rename(columns={"a": "score"}),
    "query": rivals(query=[f"Why {i // 2}?" for i in range(200)]),
}

ORDINARY = {
    "many classes": (rivals(1000, label=np.arange(1000) % 100), 1000),
    "large categories": (clustered("area", ids(25), 120), 3000),
    "small topics": (clustered("topic_name", ids(30), 40), 1200),
    "a batch that does not matter": (rivals(1000, batch=np.repeat(ids(100), 10)), 1000),
    "a user that does not matter": (rivals(1000, user_id=np.arange(1000) // 4), 1000),
    "one id for the run": (rivals(run_id="r7").drop(columns="id"), 200),
    "a few questions twice": (rivals(question=[f"Why {i % 195}?" for i in range(200)]), 200),
    "a few templates": (rivals(prompt=[f"style {i % 8}" for i in range(200)]), 200),
    "times that repeat": (
        rivals(ts=[f"12:{i // 2:03}" for i in range(200)]).drop(columns="id"),
        200,
    ),
    "times as numbers": (rivals(ts=1_700_000_000 + np.arange(200) * 7), 200),
    "an empty column": (rivals(remarks=np.nan), 200),
    "lettered models": (rivals().rename(columns={"a": "x", "b": "y"}), 200),
    "numbered models": (rivals().rename(columns={"a": "f1", "b": "f2"}), 200),
    "a run for each model": (
        rivals().melt("id", var_name="model").assign(run_id=lambda t: t.model + "-7"),
        200,
    ),
    "numbered completions": (
        attempts(completion_id=counter).rename(columns={"id": "task_id"}),
        100,
    ),
    "a constant that loses": (rivals(never=0), 200),
    "models named for their scores": (rivals().rename(columns={"a": "a_acc", "b": "b_acc"}), 200),
    "graded beside a truth": (
        pd.DataFrame({"label": hits(50, 0.5), "correct": hits(50, 0.8, 1)}),
        50,
    ),
    "samples of an id": (attempts(sample=counter), 100),
    "attempts under another name": (attempts(sample_idx=counter), 100),
    "attempts with outputs": (
        attempts(
            epoch=counter,
            choice=lambda rng, n: rng.choice(list("ABCD"), n),
            length=lambda rng, n: rng.integers(20, 400, n),
        ),
        100,
    ),
    "scores that follow a length": (
        pd.DataFrame({"id": ids(4000), "model": "m", "length": np.arange(4000) // 10 + 20}).assign(
            score=(np.random.default_rng(0).random(4000) < np.linspace(0.95, 0.2, 4000)) * 1
        ),
        4000,
    ),
}


def commands_in(message):
    return [shlex.split(line)[1:] for line in message.splitlines() if line.startswith("    bayes")]


@pytest.mark.parametrize("column", AMBIGUOUS)
def test_a_second_reading_is_refused_and_each_printed_command_settles_it(cli, tmp_path, column):
    AMBIGUOUS[column].sample(frac=1, random_state=0).to_csv(tmp_path / "my table.csv", index=False)
    refused = cli("certify", tmp_path / "my table.csv", "--json")
    assert refused.status == 2
    assert column in refused.err.splitlines()[0]
    results = [cli(*command) for command in commands_in(refused.err)]
    assert [ran.err for ran in results if ran.status] == []
    assert len({(ran.json["n"], ran.json["best"], ran.json["bound"]) for ran in results}) > 1


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_table_needs_no_options(name):
    table, n = ORDINARY[name]
    result = bb.certify(table)
    assert result.n == n
    assert bb.verify(result, table)


def test_a_constant_wins_in_the_direction_asked_for():
    assert bb.certify(rivals(cap=1.0), lower_is_better=True).best == "b"
    with pytest.raises(AmbiguousError, match="never"):
        bb.certify(rivals(never=0), lower_is_better=True)


def test_a_count_of_rows_is_no_candidate_under_any_name():
    table = pd.DataFrame({"No.": range(1, 101), "a": hits(100, 0.3)})
    assert bb.certify(table).best == "a"
    assert bb.verify(bb.certify(table), table)
    with pytest.raises(AmbiguousError, match="goes up by one"):
        bb.certify(table, score_range=(0, 100))


@pytest.mark.parametrize("name", ["seed_1", "run2", "epoch_30", "random", "generation"])
def test_scores_under_a_name_like_a_counters_are_a_candidate(name):
    assert bb.certify(rivals(**{name: hits(200, 0.9, 4)})).best == name


@pytest.mark.parametrize("marks", ["NY", "✗✓"])
def test_two_marks_are_a_fail_and_a_pass(marks):
    result = bb.certify(rivals(c=[marks[hit] for hit in hits(200, 0.9, 4)]))
    assert (result.best, result.estimate) == ("c", pytest.approx(0.9))


def test_a_confidence_alone_is_no_score():
    table = pd.DataFrame({"grade": ["C", "I"] * 50, "confidence": np.linspace(0.9, 1, 100)})
    with pytest.raises(AmbiguousError, match="confidence"):
        bb.certify(table)


def test_a_rate_is_not_divided_again():
    table = pd.DataFrame({"wer": np.linspace(0, 0.2, 50), "words": 20})
    with pytest.raises(AmbiguousError, match="divide it again"):
        bb.certify(table, per="words", lower_is_better=True)


def test_the_index_that_dask_writes_is_no_candidate(tmp_path):
    dd.from_pandas(rivals(), npartitions=3).to_parquet(tmp_path)
    assert bb.certify(tmp_path).candidates == bb.certify(rivals()).candidates


def test_runs_must_measure_the_same_thing_on_the_same_questions():
    old = pd.DataFrame({"id": ids(50), "question": ids(50), "acc": hits(50, 0.5)})
    assert bb.compare(old, old).verdict == "undecided"
    with pytest.raises(bb.InputError, match="different measures: acc, f1"):
        bb.compare(old, old.rename(columns={"acc": "f1"}))
    with pytest.raises(AmbiguousError, match="not asked the same questions"):
        bb.compare(old, old.assign(question=ids(50)[::-1]))


def test_runs_in_a_column_without_a_role_are_pointed_out():
    table = twice("prompt_version", ("v1", "v2")).drop(columns="model")
    with pytest.raises(AmbiguousError, match="model='prompt_version'"):
        bb.compare(table, old="v1", new="v2")


def test_a_harm_at_the_end_of_every_name_needs_a_direction():
    assert bb.certify({"net": [0, 1], "net_no_bias": [1, 1]}).best == "net_no_bias"
    with pytest.raises(AmbiguousError, match="lower_is_better"):
        bb.certify({"old_refused": [0, 1], "new_refused": [1, 1]})


def test_the_users_word_settles_a_role():
    table = rivals(label=1, t=hits(200, 0.7, 5))
    assert bb.certify(table, column=["label", "t"]).best == "label"
    assert bb.certify(rivals(oracle=1), baseline="oracle").best == "a"
    assert bb.certify({"a": hits(50, 0.5), "sure": [1] * 50}).best == "sure"


@pytest.mark.parametrize(
    "name",
    [
        "latency",
        "response_time",
        "wall ms",
        "price_usd",
        "n_failures",
        "hallucinated",
        "is_wrong",
        "churn_rate",
    ],
)
def test_a_cost_needs_a_direction(name):
    with pytest.raises(AmbiguousError, match="lower_is_better"):
        bb.certify({name: [0.1, 0.2]})


@pytest.mark.parametrize(
    "name", ["ms-marco-mini", "time-llm", "priceless", "toxic-bert", "harmless"]
)
def test_a_name_that_only_holds_such_a_word_is_a_model(name):
    assert bb.certify({name: [0.1, 0.2]}).best == name


@pytest.mark.parametrize("model", [{}, {"model": "m"}])
def test_files_that_hold_the_same_ids_are_not_repeats(cli, tmp_path, model):
    for name, size in (("x", 60), ("y", 90), ("z", 200)):
        table = pd.DataFrame({"id": ids(size), "judged": hits(size, 0.5, size)} | model)
        table.to_parquet(tmp_path / f"{name}.parquet")
    refused = cli("certify", tmp_path, "--json")
    assert "different files" in refused.err
    per_file, *_ = commands_in(refused.err)
    assert cli(*per_file).json["tried"] == 3


def test_files_of_numbered_attempts_are_repeats(tmp_path):
    for seed in range(3):
        table = pd.DataFrame({"id": ids(50), "seed": seed, "net": hits(50, 0.5, seed)})
        table.to_csv(tmp_path / f"{seed}.csv", index=False)
    assert bb.certify(tmp_path).n == 50


def test_row_numbers_that_start_again_are_a_question(cli, tmp_path):
    parts = [pd.DataFrame({"a": hits(80, 0.5, seed)}) for seed in range(3)]
    pd.concat(parts).to_csv(tmp_path / "joined.csv")
    commands = commands_in(cli("certify", tmp_path / "joined.csv", "--json").err)
    assert [cli(*command).json["n"] for command in commands] == [240, 80]


def test_a_frames_row_numbers_show_copies_but_not_parts():
    one, other = (pd.DataFrame({"a": hits(80, 0.5, seed)}) for seed in range(2))
    assert bb.certify(pd.concat([one] * 3)).bound == bb.certify(one).bound
    assert bb.certify(one.sample(900, replace=True, random_state=0)).n == 80
    assert bb.certify(pd.concat([one, other])).n == 160
    assert bb.certify(pd.concat([one * 0 + 1] * 2)).n == 160


def test_a_sample_holds_whole_groups_whatever_the_order(monkeypatch, rng):
    monkeypatch.setattr(samples, "MOST_ROWS", 100)
    keys = np.repeat(rng.integers(2**63, size=300).astype(np.uint64), 7)

    def sampled(order, parts):
        each = (
            samples.GroupSample(k, k[:, None], np.zeros((len(k), 1)))
            for k in np.array_split(keys[order], parts)
        )
        return sorted(sum(each, next(each)).trimmed().keys)

    assert sampled(np.arange(2100), 1) == sampled(rng.permutation(2100), 9) == sorted(keys)[:98]


def test_clusters_are_found_in_a_shuffled_table_larger_than_the_sample(monkeypatch):
    monkeypatch.setattr(samples, "MOST_ROWS", 1000)
    with pytest.raises(AmbiguousError, match="article"):
        bb.certify(clustered("article", ids(5000), 4).sample(frac=1, random_state=0))


def test_chance_alone_makes_no_clusters():
    for seed in range(60):
        rare = hits(400, (0.01, 0.1, 0.5)[seed % 3], seed)
        table = pd.DataFrame({"id": ids(400), "shelf": np.repeat(ids(100), 4), "a": rare})
        assert bb.certify(table).n == 400


def test_a_printed_command_keeps_hostile_names_as_text(cli, tmp_path):
    rivals(**{"$(touch x); \x1b[2J": 1}).to_csv(tmp_path / "t.csv", index=False)
    refused = cli("certify", tmp_path / "t.csv")
    assert "\x1b" not in refused.err
    assert "--ignore $'\\x24\\x28" in refused.err


def test_the_report_shows_the_reading():
    report = str(bb.certify(attempts(epoch=counter, note=lambda _, n: [""] * n)))
    assert "Read 400 rows as 100 examples" in report
    for part in ("model: model", "attempt: epoch", "id: id", "score: score", "not used: note"):
        assert part in report


def test_the_cells_of_a_race_are_no_sample():
    with pytest.raises(bb.InputError, match="not a random sample"):
        bb.certify(rivals(chosen_by_race="yes"), column="a")
