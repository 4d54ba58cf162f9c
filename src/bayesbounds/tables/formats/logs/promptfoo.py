"""promptfoo's JSON and JSON Lines output. A candidate is a provider with a prompt."""

import json
from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import msgspec

from bayesbounds.errors import InputError
from bayesbounds.tables.formats.byte_sources import TextSource
from bayesbounds.tables.formats.logs.decoding import (
    Fields,
    decode_fields,
    decode_lines,
    field_of,
    opens,
)
from bayesbounds.tables.formats.logs.promptfoo_records import Case, Column, Config, Result, Totals
from bayesbounds.tables.formats.logs.runs import Attempts, Figure, Metric, Run
from bayesbounds.tables.formats.logs.settings import mark, short

_PROVIDER_ERROR = 2
_OWN_METRICS = ("score", "success")
_REDACTED, _STRIPPED = "[REDACTED]", "[prompt stripped]"
_as_json = json.JSONEncoder(sort_keys=True).encode


def is_result(fields: Fields) -> bool:
    return {"provider", "success"} <= fields.keys() and bool({"vars", "testCase"} & fields.keys())


def read_lines(text: TextSource) -> list[Run]:
    return _runs(text.name, decode_lines(text, Result), [], ran_once=False, base=None)


def read_document(name: str, fields: Fields, whole_paths: bool) -> list[Run]:
    """The runs under results.results, or none if this is not promptfoo's output.

    Unless `whole_paths`, a variable's file is known by its path from the configuration's folder,
    so that runs in two checkouts match.
    """
    options = fields
    if opens(fields.get("results"), b"{"):
        fields = decode_fields(name, fields["results"])
    if not opens(fields.get("results"), b"["):
        return []
    first = next(iter(field_of(name, fields, "results", list[msgspec.Raw]) or ()), None)
    if first is None or not opens(first, b"{") or not is_result(decode_fields(name, first)):
        return []
    runtime = field_of(name, options, "runtimeOptions", dict[str, Any])
    config = field_of(name, options, "config", Config)
    return _runs(
        name,
        field_of(name, fields, "results", list[Result]) or [],
        field_of(name, fields, "prompts", list[Column]) or [],
        ran_once=runtime is not None and runtime.get("repeat") in (None, 1),
        base=None if whole_paths or config is None else config.base_path,
    )


def _runs(
    name: str, results: list[Result], totals: list[Column], ran_once: bool, base: str | None
) -> list[Run]:
    results.sort(key=lambda row: (row.test_idx or 0, row.prompt_idx or 0))
    tests = _Tests(name, results, ran_once, base)
    columns: dict[tuple[str, str, int | None], list[int]] = defaultdict(list)
    for place, row in enumerate(results):
        label = " ".join(str((row.prompt and row.prompt.label) or "").split())
        columns[row.provider.label or row.provider.id, label, row.prompt_idx].append(place)
    prompts = {label for _, label, _ in columns}
    runs = []
    for (provider, label, index), places in columns.items():
        rows = [results[place] for place in places]
        attempts = Attempts.at([tests.examples[place] for place in places])
        questions = {"list of assertions": {e: tests.asserts[e] for e in attempts.examples}}
        if tests.numbered:
            questions[f"text for the prompt {short(label)!r}"] = {
                example: text
                for example, row in zip(attempts.examples, rows, strict=True)
                if example in tests.numbered and (text := _rendered(row))
            }
        stated = totals[index].metrics if index is not None and 0 <= index < len(totals) else None
        note = f"{name} hides its tests' variables, so they are known by their order."
        runs.append(
            Run(
                tool="promptfoo",
                source=name,
                model=provider if len(prompts) == 1 else f"{provider} | {short(label)}",
                tag=Path(name).stem,
                part=f"column {'' if index is None else index}",
                attempts=attempts,
                metrics=_metrics(rows, attempts, stated),
                default_metric="score",
                pass_metric="success",
                questions=questions,
                notes=(note,) if tests.numbered else (),
            )
        )
    return runs


class _Tests:
    """Which test each result belongs to. A repeat has an index of its own, so that cannot say.

    A test is named by its variables. Tests that share them get a mark of their description and
    assertions as well, and tests whose variables are hidden get a number.
    """

    def __init__(self, name: str, results: list[Result], ran_once: bool, base: str | None) -> None:
        slots = [
            place if row.test_idx is None else row.test_idx for place, row in enumerate(results)
        ]
        keys = [row.repeat_group_id or slot for row, slot in zip(results, slots, strict=True)]
        firsts = dict(zip(reversed(keys), reversed(results), strict=True))
        kinds: dict[str, dict[tuple[str, str, Hashable], list[Any]]] = defaultdict(dict)
        for key in dict.fromkeys(keys):
            row = firsts[key]
            test = row.test_case or Case()
            variables = _variables(row)
            shown = _as_json(variables or [test.description, test.asserts])
            if base and '"file://' in shown:
                shown = shown.replace(_as_json(f"file://{base}")[:-1], '"file://.')
            hidden: Hashable = None
            if not variables or _REDACTED in shown:
                once = ran_once and (test.options or {}).get("repeat") in (None, 1)
                hidden = key if once or row.repeat_group_id else _rendered(row) or _STRIPPED
            detail = (str(test.description), _asserts(test), hidden)
            kinds[shown].setdefault(detail, []).append(key)
        self.asserts: dict[str, Hashable] = {}
        self.numbered: set[str] = set()
        names: dict[str | int, str] = {}
        for shown, details in kinds.items():
            for number, (detail, members) in enumerate(details.items(), 1):
                description, asserts, hidden = detail
                if hidden == _STRIPPED and len(members) > 1:
                    raise InputError(
                        f"{name} hides its tests' variables and prompts, so tests cannot be told "
                        "from repeats. Write it again with a newer promptfoo as JSON, or without "
                        "PROMPTFOO_STRIP_TEST_VARS, or give each test a description."
                    )
                example = short(shown)
                if len(details) > 1 and hidden is None:
                    example += f" #{mark(description + asserts)}"
                elif len(details) > 1:
                    example += f" #{number}"
                    self.numbered.add(example)
                self.asserts[example] = asserts
                names |= dict.fromkeys(members, example)
        self.examples = [names[key] for key in keys]


def _variables(row: Result) -> dict[str, Any]:
    given = (row.test_case and row.test_case.vars) or row.vars or {}
    return {key: value for key, value in given.items() if not key.startswith("__")}


def _asserts(test: Case) -> str:
    return msgspec.json.encode(test.asserts or [], order="sorted").decode()


def _rendered(row: Result) -> str | None:
    """The prompt with the test's variables filled in, unless that is hidden too."""
    text = str((row.prompt and row.prompt.raw) or _STRIPPED)
    return None if text == _STRIPPED or _REDACTED in text else text


def _metrics(rows: list[Result], attempts: Attempts, totals: Totals | None) -> list[Metric]:
    """promptfoo counts a provider's error as a failure. Here it is a missing score."""
    ran = [row.failure_reason != _PROVIDER_ERROR for row in rows]
    totals = totals or Totals()
    count = totals.test_pass_count + totals.test_fail_count + totals.test_error_count
    own: dict[str, tuple[list[Any], float | None]] = {
        "score": ([row.score for row in rows], totals.score),
        "success": ([row.success for row in rows], totals.test_pass_count),
    }
    aside = (
        "promptfoo's score gives credit for each assertion that holds. Its headline figure is "
        "the pass rate: for that, pass --metric success."
    )
    metrics = [
        Metric(
            name,
            attempts,
            [value if known else None for value, known in zip(values, ran, strict=True)],
            Figure(total / count, values, count) if count and total is not None else None,
            notes=(aside,) if name == "score" else (),
        )
        for name, (values, total) in own.items()
    ]
    named = [
        (row.named_scores or {}) if known else {} for row, known in zip(rows, ran, strict=True)
    ]
    for name in {name: None for scores in named for name in scores}:
        values = [scores.get(name) for scores in named]
        total = totals.named_scores.get(name)
        weight = totals.named_score_weights.get(name) or totals.named_scores_count.get(name)
        excuse = None
        if weight != sum(value is not None for value in values):
            excuse = "promptfoo weighs assertions, and here each test counts once"
        figure = Figure(total / weight, excuse=excuse) if weight and total is not None else None
        metrics.append(
            Metric(f"named.{name}" if name in _OWN_METRICS else name, attempts, values, figure)
        )
    return metrics
