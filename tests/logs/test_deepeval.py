"""DeepEval."""

import json

import pytest

import bayesbounds as bb
from tests.logs.made import deepeval, edit, saved


def case(asked, success=True, **more):
    return {"name": "test_case_0", "input": asked, "success": success} | more


def test_cases_that_ask_the_same_are_repeats(tmp_path):
    cases = case("a"), case("a", False), case("b"), case("b")
    result = bb.certify(deepeval(tmp_path / "run.json", *cases))
    assert (result.n, result.estimate) == (2, 0.75)


def test_another_context_is_another_question(tmp_path):
    cases = [case("Sum this up.", context=[text]) for text in "ab"]
    assert bb.certify(deepeval(tmp_path / "run.json", *cases)).n == 2


def test_a_named_case_must_keep_its_question(tmp_path):
    paths = [deepeval(tmp_path / f"{q}.json", case(q, name="refund")) for q in "ab"]
    with pytest.raises(bb.InputError, match=r"'refund'.* not run on the same questions"):
        bb.compare(*paths)


def test_a_broken_judge_is_no_failure_unless_another_metric_failed(tmp_path):
    broken = {"name": "judge", "success": False, "error": "down"}
    failed = {"name": "match", "success": False, "score": 0}
    cases = case("a", False, metricsData=[broken]), case("b", False, metricsData=[broken, failed])
    result = bb.certify(deepeval(tmp_path / "run.json", *cases, case("c")))
    assert result.missing == {"run": 1}


def test_conversations_are_examples(tmp_path):
    talks = [{"turns": [{"role": "user", "content": q}], "success": q == "a"} for q in "ab"]
    result = bb.certify(deepeval(tmp_path / "run.json", conversationalTestCases=talks))
    assert (result.n, result.estimate) == (2, 0.5)


def test_a_metrics_direction_follows_its_threshold(logs):
    for metric, is_lower in (("Distance", True), ("Exact Match", False)):
        assert bb.certify(logs / "deepeval/old", metric=metric).settings.lower_is_better == is_lower


def test_the_latest_run_is_read(logs, tmp_path):
    run = json.loads(next((logs / "deepeval/old").iterdir()).read_text(encoding="utf-8"))
    path = saved(tmp_path / ".deepeval/.latest_test_run.json", {"testRunData": run})
    assert bb.certify(path).estimate == 0.5


def test_totals_that_the_cases_do_not_give_are_refused(copied):
    path = next(copied("deepeval/old").iterdir())
    with pytest.raises(bb.InputError, match=r"DeepEval reports 0\.75"):
        bb.certify(edit(path, lambda run: run.update(testPassed=6, testFailed=2)))
