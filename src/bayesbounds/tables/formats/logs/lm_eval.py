"""lm-evaluation-harness: samples_TASK_DATE.jsonl, with results_DATE.json beside it."""

import re
from pathlib import Path
from typing import Any

from bayesbounds.tables.formats import json_files
from bayesbounds.tables.formats.byte_sources import ByteSource, TextSource, damaged
from bayesbounds.tables.formats.logs.runs import Run, Scored, choose
from bayesbounds.tables.options import ReadOptions

_FILE_NAME = re.compile(
    r"(?:.*?samples_)?(.*?)(?:_(\d{4}-\d\d-\d\dT[\d.-]*\d))?(?:\.jsonl)?(?:\.gz)?"
)
# Its stated direction is the aggregate's, but each row holds a log-likelihood.
_LOG_LIKELIHOODS = {"perplexity": True}
_NOT_METRICS = ("doc_id", "target")


def is_sample(record: dict[str, Any]) -> bool:
    return "doc_id" in record and bool({"filtered_resps", "doc_hash"} & record.keys())


def read(text: TextSource, options: ReadOptions) -> list[Run]:
    """The file has a row for each document and filter."""
    path = Path(text.name)
    parts = _FILE_NAME.fullmatch(path.name)
    task, date = parts.groups() if parts else (path.name, None)
    by_filter: dict[str, list[Scored]] = {}
    with damaged(text.name, "lm-evaluation-harness log"):
        for block, _ in json_files.line_blocks(text):
            for _, record in block:
                by_filter.setdefault(str(record.get("filter", "none")), []).append(_scored(record))
        wanted = options.filter if len(by_filter) > 1 else None  # Tasks differ in their filters.
        rows = by_filter[choose("filter", by_filter, wanted, text.name)]
        results = _results(path.parent, date)
        model = str(results.get("model_name") or path.resolve().parent.name)
        directions = results.get("higher_is_better") or {}
        if date is None and task not in directions and len(directions) == 1:
            (task,) = directions
        notes = (
            () if results else (f"No results_*.json is beside {path}; its folder names the model.",)
        )
        return [
            Run(
                text.name,
                model,
                date or str(path),
                task,
                rows,
                dict(directions.get(task) or {}) | _LOG_LIKELIHOODS,
                notes,
            )
        ]


def _scored(record: dict[str, Any]) -> Scored:
    metrics = record.get("metrics") or [
        key
        for key, value in record.items()
        if isinstance(value, int | float) and key not in _NOT_METRICS
    ]
    hashes = [str(record.get(key) or "") for key in ("doc_hash", "target_hash")]
    return Scored(
        str(record["doc_id"]), 1, {str(m): record.get(m) for m in metrics}, "".join(hashes)
    )


def _results(folder: Path, date: str | None) -> Any:
    """The results file of the same date, or else the only one in the folder."""
    matching = [*folder.glob(f"*_{date}.json")] or [*folder.glob("*results_*.json")]
    if len(matching) != 1:
        return {}
    name = str(matching[0])
    return json_files.parse(name, TextSource(ByteSource.open(name), "utf-8").read())
