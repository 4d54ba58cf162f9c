"""JUnit XML."""

import pytest

import bayesbounds as bb
from tests.logs.made import estimates, junit, notes, saved

PASSED = "<testcase classname='c' name='fine'/>"


def with_outcome(outcome):
    return f"<testcase classname='c' name='other'>{outcome}</testcase>"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.xml"


@pytest.mark.parametrize(
    ("outcome", "estimate", "missing"),
    [
        ("<system-out>failure</system-out>", 1, 0),
        ("<failure/>", 0.5, 0),
        ("<error/>", 0.5, 0),
        ("<skipped/>", 0.5, 1),
        ("<skipped type='pytest.xfail'/>", 0.5, 0),
    ],
)
def test_outcomes(path, outcome, estimate, missing):
    result = bb.certify(junit(path, PASSED + with_outcome(outcome)))
    assert (result.n, result.estimate, result.missing.get("run", 0)) == (2, estimate, missing)


def test_a_skipped_test_can_be_left_out(path):
    result = bb.certify(junit(path, PASSED + with_outcome("<skipped/>")), skip_unscored=True)
    assert (result.n, result.estimate) == (1, 1)


@pytest.mark.parametrize("body", [PASSED * 2, with_outcome("<flakyFailure/>")])
def test_a_pass_on_a_rerun_is_disclosed(path, body):
    result = bb.certify(junit(path, body))
    assert result.n == 1
    assert "1 test that passed after more than one run" in notes(result)


def test_a_failure_is_not_undone_by_a_later_entry(path):
    assert bb.certify(junit(path, with_outcome("<failure/>") + with_outcome(""))).estimate == 0


def test_one_name_in_two_classes_is_two_tests(path):
    assert bb.certify(junit(path, PASSED + PASSED.replace("'c'", "'d'"))).n == 2


def test_a_test_in_two_suites_is_repeated(path):
    suites = (f"<testsuite>{with_outcome(each)}</testsuite>" for each in ("", "<failure/>"))
    result = bb.certify(junit(path, "".join(suites)))
    assert (result.n, result.estimate) == (1, 0.5)


def test_parameters_can_be_grouped_by_function(logs):
    assert bb.certify(logs / "pytest/old.xml", group="function").n == 4


def test_files_are_candidates_unless_they_share_no_test(tmp_path):
    junit(tmp_path / "a.xml", PASSED)
    junit(tmp_path / "b.xml", with_outcome("<failure/>"))
    assert estimates(bb.certify(tmp_path)) == {tmp_path.name: 0.5}
    junit(tmp_path / "b.xml", PASSED + with_outcome(""))
    assert estimates(bb.certify(tmp_path)) == {"b": 1, "a": 0.5}


@pytest.mark.parametrize(
    ("body", "totals", "message"),
    [
        (with_outcome("<error message='collection failure'/>"), "", "never ran"),
        ("<testcase time='0'/>", "", "interrupted"),
        (PASSED, "tests='2' failures='1'", "edited or cut short"),
        ("<testcase", "", "not readable XML"),
        ("<a>" * 100, "", "limit of 64"),
        ("", "", "holds no scores"),
    ],
)
def test_an_incomplete_report_is_refused(path, body, totals, message):
    with pytest.raises(bb.InputError, match=message):
        bb.certify(junit(path, body, totals))


def test_no_entity_is_expanded(path):
    text = "<!DOCTYPE testsuite [<!ENTITY a 'b'>]><testsuite><testcase name='&a;'/></testsuite>"
    with pytest.raises(bb.InputError, match="DOCTYPE"):
        bb.certify(saved(path, text))


def test_other_xml_in_a_folder_is_skipped(path, tmp_path):
    junit(path, PASSED)
    saved(tmp_path / "coverage.xml", "<?xml version='1.0'?><coverage/>")
    assert "coverage.xml" in notes(bb.certify(tmp_path))
