"""Logs that each tool wrote itself, beside the figures that it printed."""

import pytest

import bayesbounds as bb
from tests.logs.made import estimates, notes

STRICT = {"metric": "exact_match", "filter": "strict"}
SUITE = {"metric": ["acc", "exact_match"], "filter": "flexible"}

FIGURES = [
    ("inspect/document", {}, 3, [2 / 3]),
    ("inspect/epochs", {}, 2, [11 / 18, 5 / 6]),
    ("inspect/reducers", {}, 6, [1 / 3]),
    ("inspect/reducers", {"metric": "match/pass_at_2"}, 6, [5 / 6]),
    ("inspect/reducers", {"metric": "match/pass_k_2"}, 6, [7 / 18]),
    ("inspect/reducers", {"metric": "match/max"}, 6, [1]),
    ("inspect/reducers", {"metric": "match/median"}, 6, [0.5]),
    ("inspect/arguments", {}, 7, [(3 * 0 + 4 * 0.75) / 7]),
    ("inspect/scorers", {}, 10, [(6 * 2 / 3 + 4 * 0.25) / 10]),
    ("inspect/rubric", {"metric": "rubric.style"}, 4, [0.25]),
    ("inspect/solvers", {}, 5, [0.6, 0.8]),
    ("inspect/shuffled", {}, 4, [0, 0.5]),
    ("inspect/retried", {}, 4, [1]),
    ("lm_eval/[on]*/*/samples_picks*", {}, 8, [0.25, 0.75]),
    ("lm_eval/[on]*/*/samples_sums*", STRICT, 8, [0.125, 0.25]),
    ("lm_eval/[on]*", SUITE, 16, [0.25, (0.75 + 0.875) / 2]),
    ("lm_eval/version_0.4.3/*/samples_sums*", STRICT, 8, [0.25]),
    ("lm_eval/version_0.4.3", SUITE, 16, [(0.75 + 0.875) / 2]),
    ("lighteval", {"metric": "acc"}, 10, [0.3, 0.5]),
    ("lighteval", {"metric": "em"}, 10, [0, 0]),
    ("promptfoo/[on]*", {"metric": "success"}, 6, [3 / 6, 5 / 6]),
    ("promptfoo/[on]*", {"metric": "right"}, 6, [3 / 6, 5 / 6]),
    ("promptfoo/[on]*", {}, 6, [4.5 / 6, 5.5 / 6]),
    ("deepeval/[on]*", {}, 8, [0.5, 0.875]),
    ("deepeval/[on]*", {"metric": "Distance"}, 8, [0.0625, 0.25]),
    ("pytest/reruns.xml", {}, 8, [7 / 8]),
]


def flags(options):
    lists = {key: [value] if isinstance(value, str) else value for key, value in options.items()}
    return [word for key, values in lists.items() for each in values for word in (f"--{key}", each)]


@pytest.mark.parametrize(("pattern", "options", "n", "figures"), FIGURES)
def test_the_observed_score_is_the_tools_own(logs, pattern, options, n, figures):
    result = bb.certify(sorted(logs.glob(pattern)), **options)
    assert result.n == n
    assert sorted(estimates(result).values()) == pytest.approx(figures)
    assert "The mean over examples is" in notes(result)
    assert "not checked" not in notes(result)


@pytest.mark.parametrize(
    ("path", "options", "theirs", "ours"),
    [
        ("inspect/error", {}, "Inspect reports 1 ", 3 / 4),
        ("inspect/invalidated", {}, "Inspect reports 0.5 ", 2 / 4),
        ("promptfoo/repeats.json", {"metric": "success"}, "promptfoo reports 0.666667 ", 8 / 12),
        ("deepeval/error", {}, "DeepEval reports 0.75 ", 6 / 8),
        ("deepeval/error", {"metric": "Distance"}, "DeepEval reports 0.0714286 ", 1.5 / 8),
        ("pytest/new.xml", {}, "JUnit reports 0.7 ", 7 / 11),
    ],
)
def test_the_report_says_that_scores_are_missing(logs, path, options, theirs, ours):
    result = bb.certify(logs / path, **options)
    assert result.estimate == pytest.approx(ours)
    assert theirs in notes(result)
    assert "because it has no score for" in notes(result)


@pytest.mark.parametrize(
    ("pattern", "options", "n", "lead"),
    [
        ("inspect/epochs/{}", {}, 2, 5 / 6 - 11 / 18),
        ("lm_eval/{}", SUITE, 16, 9 / 16),
        ("lighteval/{}", {"metric": "acc"}, 10, 0.2),
        ("promptfoo/{}.json", {"metric": "success"}, 6, 2 / 6),
        ("deepeval/{}", {}, 8, 3 / 8),
        ("pytest/{}.xml", {}, 11, 2 / 11),
    ],
)
def test_two_logs_are_compared(cli, logs, tmp_path, pattern, options, n, lead):
    paths, saved = [logs / pattern.format(side) for side in ("old", "new")], tmp_path / "c.json"
    found = cli("compare", *paths, *flags(options), "--json", "--output", saved).json
    assert (found["n"], found["estimate"]) == (n, pytest.approx(lead))
    assert bb.compare(*paths, **options).lower == found["lower"]
    assert bb.verify(saved, paths)


def test_a_comparison_names_the_clusters_that_changed(logs):
    assert "sums/sheet=0" in str(
        bb.compare(logs / "inspect/epochs/old", logs / "inspect/epochs/new")
    )


@pytest.mark.parametrize(
    ("path", "n", "estimate"),
    [
        ("inspect/reducers", 6, 5 / 6),
        ("inspect/epochs/old", 2, 8 / 9),
        ("promptfoo/repeats.json", 6, 4 / 6),
    ],
)
def test_pass_at_k_takes_every_epoch(logs, path, n, estimate):
    result = bb.certify(logs / path, measure="pass@2")
    assert (result.n, result.estimate) == (n, pytest.approx(estimate))
    assert bb.verify(result, logs / path)


def test_pass_at_k_compares_reduced_logs(copied, logs):
    result = bb.compare(logs / "inspect/reducers", copied("inspect/reducers"), measure="pass@2")
    assert (result.n, result.estimate) == (6, pytest.approx(0))


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("inspect", "inspect/solvers"),
        ("lm_eval", "lm_eval/[on]*/*/samples_sums*"),
        ("promptfoo", "promptfoo/[on]*"),
    ],
)
def test_the_first_releases_certificates_verify(logs, name, pattern):
    assert bb.verify(logs / f"certificates/{name}.v1.json", sorted(logs.glob(pattern)))


def test_its_certificate_of_a_misread_log_does_not(logs):
    verdict = bb.verify(logs / "certificates/misread.v1.json", logs / "inspect/epochs")
    assert "n is 6, but the data give 2" in verdict.differences


def test_progress_is_reported_after_each_log(logs):
    shares = []
    bb.certify(logs / "deepeval", progress=shares.append)
    assert shares[:3] == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize(
    "pattern",
    [
        "inspect/document/*",
        "inspect/rubric/*",
        "lm_eval/old/*/samples_picks*",
        "lighteval/old/**/*.parquet",
        "promptfoo/old.json",
        "deepeval/old/*",
        "pytest/old.xml",
    ],
)
def test_half_a_log_is_refused_by_name(cli, logs, write, pattern):
    (whole,) = logs.glob(pattern)
    content = whole.read_bytes()
    ran = cli("certify", write(whole.name, content[: len(content) // 2 + 9]))
    assert ran.status == 2
    assert whole.name in ran.err
