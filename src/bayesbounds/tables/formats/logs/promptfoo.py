"""promptfoo's JSON and JSON Lines output. A candidate is a provider with a prompt."""

import json
from collections import Counter
from hashlib import blake2b
from pathlib import Path
from typing import Any

from bayesbounds.tables.formats.byte_sources import damaged
from bayesbounds.tables.formats.logs.runs import Run, Scored

_PROVIDER_ERROR = 2
_LONGEST_LABEL = 40


def is_result(record: Any) -> bool:
    return (
        isinstance(record, dict)
        and {"provider", "success"} <= record.keys()
        and bool({"vars", "testCase"} & record.keys())
    )


def results_of(document: Any) -> list[Any]:
    """The rows under results.results, or none if this is not promptfoo's output."""
    while isinstance(document, dict):
        document = document.get("results")
    return document if isinstance(document, list) and document and is_result(document[0]) else []


def read(name: str, results: list[Any]) -> list[Run]:
    """An example is known by its variables, since repeats of a test get new test indices."""
    columns: dict[tuple[str, str, str], list[Scored]] = {}
    attempts: Counter[tuple[tuple[str, str, str], str]] = Counter()
    with damaged(name, "promptfoo output"):
        for result in sorted(results, key=lambda row: row.get("testIdx", 0)):
            provider, prompt = result["provider"], result.get("prompt") or {}
            label = " ".join(str(prompt.get("label") or "").split())
            column = (
                str(provider.get("label") or provider["id"]),
                label,
                str(result.get("promptIdx", "")),
            )
            example = _example(result)
            attempts[column, example] += 1
            failed = result.get("failureReason") == _PROVIDER_ERROR
            scores = (
                {}
                if failed
                else {
                    "score": result["score"],
                    "success": result["success"],
                    **(result.get("namedScores") or {}),
                }
            )
            columns.setdefault(column, []).append(
                Scored(example, attempts[column, example], scores)
            )
    prompts = {label for _, label, _ in columns}
    return [
        Run(
            name,
            provider if len(prompts) == 1 else f"{provider} | {_short(label)}",
            f"{Path(name).stem}, column {index}",
            "test",
            rows,
            default_metric="score",
        )
        for (provider, label, index), rows in columns.items()
    ]


def _example(result: dict[str, Any]) -> str:
    case = result.get("testCase") or {}
    given = case.get("vars") or result.get("vars") or {}
    variables = {key: value for key, value in given.items() if not key.startswith("__")}
    return _short(
        json.dumps(variables or [case.get("description"), case.get("assert")], sort_keys=True)
    )


def _short(text: str) -> str:
    """The text, or its start and a hash of the whole."""
    if len(text) <= _LONGEST_LABEL:
        return text
    mark = blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()
    return f"{text[:_LONGEST_LABEL]}…{mark}"
