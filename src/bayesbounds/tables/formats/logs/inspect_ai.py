"""Inspect logs: .eval archives and .json documents."""

import zipfile
from pathlib import Path
from typing import Any

from bayesbounds.errors import InputError
from bayesbounds.tables import limits
from bayesbounds.tables.formats import json_files
from bayesbounds.tables.formats.byte_sources import ByteSource, damaged
from bayesbounds.tables.formats.logs.runs import Run, Scored
from bayesbounds.wording import applicable

_GRADES = {"C": 1.0, "I": 0.0, "P": 0.5, "N": 0.0}
_MOST_ATTEMPTS = 10_000_000


def is_log(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("eval"), dict)


def read_archive(source: ByteSource) -> Run:
    """A finished log has a header and summaries; an interrupted one has a journal and samples."""
    with damaged(source.name, "Inspect log"), zipfile.ZipFile(source.path) as archive:

        def member(name: str) -> Any:
            limits.check_document(source.name, archive.getinfo(name).file_size)
            return json_files.parse(f"{source.name}, {name}", archive.read(name).decode())

        names = set(archive.namelist())
        header = member("header.json" if "header.json" in names else "_journal/start.json")
        if "summaries.json" in names:
            samples = member("summaries.json")
        else:
            samples = (member(name) for name in sorted(names) if name.startswith("samples/"))
        return read_document(source.name, {**header, "samples": samples})


def read_document(name: str, log: dict[str, Any]) -> Run:
    """Attempts that were planned but have no score, such as errors, are missing."""
    with damaged(name, "Inspect log"):
        spec = log["eval"]
        planned = (spec.get("dataset") or {}).get("sample_ids") or []
        epochs = (spec.get("config") or {}).get("epochs") or 1
        if len(planned) * epochs > _MOST_ATTEMPTS:
            raise InputError(f"{name} plans more than the limit of {_MOST_ATTEMPTS:,} attempts.")
        rows = {
            (str(example), epoch): Scored(str(example), epoch, {})
            for example in planned
            for epoch in range(1, epochs + 1)
        }
        for sample in log.get("samples") or []:
            example, epoch = str(sample["id"]), int(sample.get("epoch", 1))
            target = sample.get("target")
            fingerprint = str([target] if isinstance(target, str) else target)
            if not target and isinstance(sample.get("input"), str):
                fingerprint = sample["input"][:200]
            rows[example, epoch] = Scored(example, epoch, _scores(sample), fingerprint)
        status = log.get("status", "started")
        reducers = (spec.get("config") or {}).get("epochs_reducer") or ["mean"]
        said = {
            f"{name} has the status {status}.": status != "success",
            f"{name} has samples that are marked as invalidated.": log.get("invalidated"),
            f"Inspect reduced the epochs in {name} otherwise; here they are averaged.": reducers
            != ["mean"],
        }
        notes = applicable(said)
        return Run(
            name,
            str(spec["model"]),
            Path(name).stem,
            str(spec["task"]),
            list(rows.values()),
            notes=notes,
        )


def _scores(sample: dict[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for scorer, score in (sample.get("scores") or {}).items():
        value = score["value"]
        values |= (
            {f"{scorer}.{k}": v for k, v in value.items()}
            if isinstance(value, dict)
            else {scorer: value}
        )
    return {name: _GRADES.get(v, v) if isinstance(v, str) else v for name, v in values.items()}
