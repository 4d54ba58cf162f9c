"""DeepEval's test runs: test_run_DATE.json, and the latest run in .deepeval/."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from bayesbounds.tables.formats.logs.decoding import Fields, decode
from bayesbounds.tables.formats.logs.runs import Attempts, Figure, Metric, Run
from bayesbounds.tables.formats.logs.settings import mark, model_settings, short

_LATEST = "testRunData"
_DEFAULT_NAME = re.compile(r"(conversational_)?test_case_\w+")


class _Measured(Struct, gc=False):
    name: str
    score: float | None = None
    success: bool | None = None
    threshold: float | None = None
    error: str | None = None
    flaky: bool = False


class _Turn(Struct, gc=False):
    role: str = "user"
    content: str = ""


class _Trace(Struct, gc=False):
    """Only whether there is one matters."""


class _Case(Struct, gc=False, rename="camel"):
    name: str = ""
    input: str | None = None
    expected_output: str | None = None
    context: Any = None
    scenario: str | None = None
    expected_outcome: str | None = None
    turns: list[_Turn] | None = None
    success: bool | None = None
    metrics_data: list[_Measured] | None = None
    trace: _Trace | None = None


class _Scores(Struct):
    metric: str
    scores: list[float | None]


class _TestRun(Struct, rename="camel"):
    test_cases: list[_Case] = []
    conversational_test_cases: list[_Case] = []
    metrics_scores: list[_Scores] = []
    identifier: str | None = None
    hyperparameters: dict[str, Any] | None = None
    test_passed: int | None = None
    test_failed: int | None = None


def is_run(fields: Fields) -> bool:
    lists = {"testCases", "conversationalTestCases"} & fields.keys()
    return _LATEST in fields or (
        bool(lists) and bool({"metricsScores", "testPassed"} & fields.keys())
    )


def read(name: str, text: str, fields: Fields) -> Run:
    """A test case is an example, and cases that ask the same question are repeats of it."""
    run = decode(name, fields.get(_LATEST, text), _TestRun)
    cases = run.test_cases + run.conversational_test_cases
    questions = [*map(_question, cases)]
    attempts = Attempts.at(_examples(cases, questions))
    settings = dict(run.hyperparameters or {})
    model = next((settings.pop(key) for key in [*settings] if key.casefold() == "model"), None)
    passed, judged = run.test_passed or 0, (run.test_passed or 0) + (run.test_failed or 0)
    success = Metric(
        "success",
        attempts,
        [*map(_passed, cases)],
        Figure(passed / judged, [case.success for case in cases], judged) if judged else None,
        higher_is_better=True,
    )
    return Run(
        tool="DeepEval",
        source=name,
        model=str(model or ""),
        tag=run.identifier or Path(name).stem,
        settings=model_settings(settings),
        attempts=attempts,
        metrics=[success, *_metrics(run, cases, attempts)] if cases else [],
        default_metric="success",
        questions={
            "input or expected output": dict(zip(attempts.examples, questions, strict=True))
        },
    )


def _passed(case: _Case) -> bool | None:
    """DeepEval fails a case if its judge broke down. Here that alone leaves it without a score."""
    if case.success:
        return True
    failed = [each for each in case.metrics_data or () if each.success is False and not each.flaky]
    return None if failed and all(each.error for each in failed) else case.success


def _question(case: _Case) -> str:
    """A conversation is known by its scenario, or else by how the user opens it."""
    asked = case.input or case.scenario
    if not asked:
        asked = next((turn.content for turn in case.turns or () if turn.role == "user"), case.name)
    given = [case.expected_output or case.expected_outcome, case.context]
    return f"{short(asked)} #{mark(msgspec.json.encode(given))}"


def _examples(cases: list[_Case], questions: list[str]) -> list[str]:
    """A case's name, where it was given one that stands for its question alone."""
    if all(_DEFAULT_NAME.fullmatch(case.name) for case in cases):
        return questions
    pairs = {(case.name, question) for case, question in zip(cases, questions, strict=True)}
    names, asked = Counter(name for name, _ in pairs), Counter(question for _, question in pairs)
    return [
        case.name
        if case.name
        and names[case.name] == asked[question] == 1
        and not _DEFAULT_NAME.fullmatch(case.name)
        else question
        for case, question in zip(cases, questions, strict=True)
    ]


def _metrics(run: _TestRun, cases: list[_Case], attempts: Attempts) -> list[Metric]:
    measured: dict[str, list[_Measured]] = defaultdict(list)
    measured_on: dict[str, list[str]] = defaultdict(list)
    for example, case in zip(attempts.examples, cases, strict=True):
        for result in case.metrics_data or ():
            measured[result.name].append(result)
            measured_on[result.name].append(example)
    reported = {
        each.metric: [score for score in each.scores if score is not None]
        for each in run.metrics_scores
    }
    traced = any(case.trace is not None for case in cases)
    excuse = "that takes in the scores of spans within traces" if traced else None
    metrics = []
    for name, results in measured.items():
        rows, absent = attempts, []
        if (examples := measured_on[name]) != attempts.examples:
            absent = sorted(set(attempts.examples).difference(examples))
            rows = Attempts.at(examples + absent)
        values = [result.score for result in results] + [None] * len(absent)
        stated = reported.get(name)
        metrics.append(
            Metric(
                f"named.{name}" if name == "success" else name,
                rows,
                values,
                Figure(sum(stated) / len(stated), excuse=excuse) if stated else None,
                _higher_is_better(results),
            )
        )
    return metrics


def _higher_is_better(results: list[_Measured]) -> bool | None:
    """The log does not say, but shows on which side of the threshold a score passes."""
    sides = {
        result.success == (result.score > result.threshold)
        for result in results
        if result.success is not None
        and result.score is not None
        and result.threshold is not None
        and result.score != result.threshold
    }
    return sides.pop() if len(sides) == 1 else None
