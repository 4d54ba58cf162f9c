"""promptfoo."""

import pytest

import bayesbounds as bb
from tests.logs.made import edit, estimates, notes, promptfoo, result

HIDDEN = {"key": "[REDACTED]"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.json"


def test_repeats_are_one_example_and_errors_are_missing(path):
    rows = [
        result(2 * test + repeat, {"q": test}, 1 - column / 2, prompt={"label": label})
        | {"promptIdx": column, "failureReason": 2 * (test == 3 and column == 1)}
        for test in range(4)
        for repeat in range(2)
        for column, label in enumerate(["short", "long"])
    ]
    read = bb.certify(promptfoo(path, rows))
    assert (read.n, estimates(read)) == (4, {"echo | short": 1, "echo | long": 0.375})


@pytest.mark.parametrize("name", ["score", "success"])
def test_a_named_score_stands_beside_promptfoos_own(path, name):
    promptfoo(path, [result(0, {"q": 1}, 1, namedScores={name: 0.25})])
    assert bb.certify(path, metric=name).estimate == 1
    assert bb.certify(path, metric=f"named.{name}").estimate == 0.25


def test_the_report_names_the_metric_and_the_headline(path):
    report = str(bb.certify(promptfoo(path, [result(0, {"q": 1}, 0.5)])))
    assert "The metric is score" in report
    assert "--metric success" in report


@pytest.mark.parametrize(
    "tests",
    [
        [{"description": "tone"}, {"description": "facts"}],
        [{"assert": [{"value": 1}]}, {"assert": [{"value": 2}]}],
    ],
)
def test_tests_that_share_variables_stay_apart(path, tests):
    rows = [result(index, {"q": 1}, 1, test) for index, test in enumerate(tests * 3)]
    assert bb.certify(promptfoo(path, rows)).n == 2


@pytest.mark.parametrize("variables", [HIDDEN, {}])
def test_tests_with_hidden_variables_are_told_from_repeats(path, variables):
    def examples(field=None, **more):
        rows = [result(i, variables) | (field(i // 2) if field else {}) for i in range(6)]
        return bb.certify(promptfoo(path, rows, **more)).n

    assert examples(runtimeOptions={"repeat": 1}) == 6
    assert examples(lambda test: {"repeatGroupId": f"group {test}"}) == 3
    assert examples(lambda test: {"prompt": {"raw": f"Say {test}"}}) == 3
    with pytest.raises(bb.InputError, match="cannot be told from repeats"):
        examples(runtimeOptions={"repeat": 2})


def test_hidden_tests_in_another_order_are_refused(tmp_path):
    for name, texts in (("old", "ab"), ("new", "ba")):
        rows = [result(i, HIDDEN, prompt={"raw": text}) for i, text in enumerate(texts)]
        promptfoo(tmp_path / f"{name}.json", rows)
    with pytest.raises(bb.InputError, match="not run on the same questions"):
        bb.certify(tmp_path)


def test_a_changed_assertion_is_another_question(tmp_path):
    for name in ("old", "new"):
        rows = [result(0, {"q": 1}, 1, {"assert": [{"value": name}]})]
        promptfoo(tmp_path / f"{name}.json", rows)
    with pytest.raises(bb.InputError, match="assertions differs"):
        bb.compare(tmp_path / "old.json", tmp_path / "new.json")


def test_files_in_two_checkouts_are_the_same_test(tmp_path):
    for name in ("old", "new"):
        rows = [result(0, {"text": f"file:///ci/{name}/story.txt"}), result(1, {"text": "Hi"})]
        promptfoo(tmp_path / f"{name}.json", rows, config={"basePath": f"/ci/{name}"})
    assert bb.compare(tmp_path / "old.json", tmp_path / "new.json").n == 2


def test_runs_with_no_test_in_common_are_not_compared(tmp_path):
    paths = [promptfoo(tmp_path / f"{name}.json", [result(0, {"q": name})]) for name in "ab"]
    with pytest.raises(bb.InputError, match="in common"):
        bb.compare(*paths)


def test_a_log_without_its_failures_is_refused(copied):
    def drop_failures(log):
        log["results"]["results"] = [row for row in log["results"]["results"] if row["success"]]

    with pytest.raises(bb.InputError, match="cut short or edited"):
        bb.certify(edit(copied("promptfoo") / "old.json", drop_failures))


def test_json_lines_read_as_the_document_does(logs):
    lines, whole = (bb.certify(logs / f"promptfoo/repeats.{end}") for end in ("jsonl", "json"))
    assert lines.candidates == whole.candidates
    assert "not checked" in notes(lines)
