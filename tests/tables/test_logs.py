import json
import zipfile

import pytest

import bayesbounds as bb

DATE = "2025-01-02T03-04-05.678"


def lm_eval_run(write, model, scores, *, filters=("none",), target="t", higher=True, task="toy"):
    rows = [
        {
            "doc_id": doc,
            "filter": name,
            "metrics": ["acc"],
            "doc_hash": f"{task} {doc}",
            "target_hash": target,
            "acc": score * (name != "strict"),
        }
        for name in filters
        for doc, score in scores.items()
    ]
    write(
        f"{model}/results_{DATE}.json",
        json.dumps({"model_name": f"org/{model}", "higher_is_better": {task: {"acc": higher}}}),
    )
    return write(f"{model}/samples_{task}_{DATE}.jsonl", "\n".join(map(json.dumps, rows)))


def estimates(result):
    return {candidate.name: candidate.estimate for candidate in result.candidates}


def test_lm_eval_runs_join_by_id_with_their_names_and_direction(write, tmp_path):
    lm_eval_run(write, "a", {0: 1, 1: 0, 2: 0, 3: 0}, higher=False)
    lm_eval_run(write, "b", {3: 1, 2: 1, 1: 0, 0: 1}, higher=False)
    result = bb.certify(tmp_path)
    assert (result.best, estimates(result)) == ("org/a", {"org/a": 0.25, "org/b": 0.75})
    assert (
        bb.certify(tmp_path, baseline="org/b").bound
        == bb.certify(
            {"a": [1, 0, 0, 0], "b": [1, 0, 1, 1]}, baseline="b", lower_is_better=True
        ).bound
    )


def test_lm_eval_tasks_of_one_model_are_one_candidate(write, tmp_path):
    for task in ("x", "y"):
        lm_eval_run(write, "a", {0: 1, 1: 0}, task=task)
    assert [(s.name, s.n) for s in bb.certify(tmp_path, by="task").slices] == [("x", 2), ("y", 2)]


def test_lm_eval_asks_which_filter(write):
    path = lm_eval_run(write, "a", {0: 1, 1: 1}, filters=("strict", "flexible"))
    with pytest.raises(bb.InputError, match="--filter with one of: flexible, strict"):
        bb.certify(path)
    assert (bb.certify(path, filter="strict").estimate, bb.certify(path, filter="flexible").n) == (
        0,
        2,
    )


def test_lm_eval_runs_on_different_data_are_refused(write):
    with pytest.raises(bb.InputError, match="hash differs"):
        bb.certify([lm_eval_run(write, "a", {0: 1}), lm_eval_run(write, "b", {0: 1}, target="u")])


HEADER = {
    "status": "success",
    "eval": {
        "task": "toy",
        "model": "m",
        "dataset": {"sample_ids": [1, 2, 3]},
        "config": {"epochs": 2},
    },
}
SAMPLES = [
    {
        "id": example,
        "epoch": epoch,
        "target": "t",
        "scores": {"match": {"value": grade}, "judge": {"value": {"style": 0.5}}},
    }
    for (example, epoch), grade in {
        (1, 1): "C",
        (1, 2): "P",
        (2, 1): "I",
        (2, 2): "N",
        (3, 1): "C",
    }.items()
]


@pytest.mark.parametrize("form", ["json", "finished", "interrupted"])
def test_inspect_grades_epochs_and_lost_attempts(write, form):
    path = write("log.json", json.dumps(HEADER | {"samples": SAMPLES}))
    if form != "json":
        members = {"header.json": HEADER, "summaries.json": SAMPLES}
        if form == "interrupted":
            members = {"_journal/start.json": HEADER} | {
                f"samples/{i}.json": s for i, s in enumerate(SAMPLES)
            }
        with zipfile.ZipFile(
            path := path.with_suffix(".eval"), "w", zipfile.ZIP_ZSTANDARD
        ) as archive:
            for name, content in members.items():
                archive.writestr(name, json.dumps(content))
    with pytest.raises(bb.InputError, match=r"--metric with one of: judge\.style, match"):
        bb.certify(path)
    result = bb.certify(path, metric="match")
    assert (result.best, result.n, result.missing) == ("m", 3, {"m": 1})
    assert result.estimate == pytest.approx(2.5 / 6)


def test_promptfoo_repeats_are_one_example_and_errors_are_missing(write):
    rows = [
        {
            "testIdx": 2 * test + repeat,
            "promptIdx": column,
            "provider": {"id": "echo"},
            "prompt": {"label": label},
            "vars": {"q": test},
            "success": True,
            "score": 1 - column / 2,
            "failureReason": 2 * (test == 3 and column == 1),
        }
        for test in range(4)
        for repeat in range(2)
        for column, label in enumerate(["short", "long"])
    ]
    result = bb.certify(write("out.json", json.dumps({"results": {"version": 3, "results": rows}})))
    assert (result.n, estimates(result)) == (4, {"echo | short": 1, "echo | long": 0.375})


def test_tracked_tables_are_one_candidate_for_each_run(write, tmp_path):
    for run, data in (("first", [[1, 0], [2, 1]]), ("second", [[2, 1], [1, 1]])):
        write(
            f"{run}/artifacts/table.json",
            json.dumps({"columns": ["example", "score"], "data": data}),
        )
    assert estimates(bb.certify(tmp_path)) == {"second": 1, "first": 0.5}


def test_lm_eval_perplexity_rows_are_log_likelihoods(write, tmp_path):
    for model, value in (("good", -0.5), ("bad", -6)):
        path = lm_eval_run(write, model, {0: value}, higher=False)
        for file in path.parent.iterdir():
            file.write_text(file.read_text().replace('"acc"', '"perplexity"'))
    assert bb.certify(tmp_path, score_range=(-100, 0)).best == "org/good"


def test_a_rerun_of_one_task_among_several_is_refused(write, tmp_path):
    path = lm_eval_run(write, "a", {0: 1}, task="x")
    lm_eval_run(write, "a", {0: 1}, task="y")
    write(path.with_name(path.name.replace("2025", "2026")), path.read_text())
    with pytest.raises(bb.InputError, match="more often than others"):
        bb.certify(tmp_path)
