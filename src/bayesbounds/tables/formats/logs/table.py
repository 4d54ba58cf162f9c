"""Runs of evaluation tools, joined by example id into one long table."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from bayesbounds.core.arrays import Ints
from bayesbounds.errors import InputError
from bayesbounds.tables.arrow import from_numpy, take_text, to_batch
from bayesbounds.tables.cells import Spelling
from bayesbounds.tables.formats.logs.candidates import candidate_names, check_overlap
from bayesbounds.tables.formats.logs.choosing import choose_metrics
from bayesbounds.tables.formats.logs.figures import check_figures, scores_of
from bayesbounds.tables.formats.logs.questions import (
    Example,
    check_same_questions,
    find_groups,
    split_tasks,
)
from bayesbounds.tables.formats.logs.runs import Metric, Run
from bayesbounds.tables.head import HEAD_ROWS, Head
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Batch, Piece, Request, Table
from bayesbounds.wording import listed, quoted

_BATCH_ROWS = 2**16


@dataclass(kw_only=True)
class LogTable(Table):
    """A row for each candidate's attempt at an example.

    Attributes:
        candidates_by_path: The candidates found under each path, spelt as the user gave it.
        sources: Each run's file.
        run_of_row: Each row's place in `sources`.
    """

    candidates_by_path: dict[str, tuple[str, ...]]
    rows: Any = field(repr=False)
    sources: list[str]
    run_of_row: Ints = field(repr=False)

    def pieces(self, request: Request) -> Iterator[Piece]:
        for start in range(0, len(self.rows), _BATCH_ROWS):
            yield partial(self._batch, request, start)

    def _batch(self, request: Request, start: int) -> Batch:
        rows = self.rows.slice(start, _BATCH_ROWS)
        origin, share = np.arange(start, start + len(rows)), len(rows) / len(self.rows)
        return to_batch(rows, request, Spelling(), self._locate, origin, progress=share)

    def _locate(self, row: int) -> str:
        example, task = (self.rows[column][row].as_py() for column in ("example", "task"))
        place = quoted(example.removeprefix(f"{task}/"))
        return f"{self.sources[self.run_of_row[row]]}, example {place}"


def runs_table(runs: Sequence[Run], options: ReadOptions, every_attempt: bool) -> LogTable:
    """The runs as rows of example, model, task, epoch and score."""
    sources = list(dict.fromkeys(run.source for run in runs))
    name = sources[0] + (f" and {len(sources) - 1} more" if len(sources) > 1 else "")
    runs, notes = _without_retried(runs)
    families = [run.task for run in runs]
    runs = split_tasks(runs)
    metrics = choose_metrics(name, runs, options, every_attempt)
    scores = [scores_of(run, metric) for run, metric in zip(runs, metrics, strict=True)]
    check_same_questions(runs)
    candidates = candidate_names(runs, by_log=options.run_names == "logs")
    check_overlap(runs, candidates, families)
    notes += [note for run in runs for note in run.notes]
    notes += [note for metric in metrics for note in metric.notes]
    notes += check_figures(runs, metrics, scores) + _joining_notes(runs, candidates)

    layout = _Layout(runs, metrics)
    columns = {
        "example": layout.by_example("/".join),
        "model": layout.by_run(candidates),
        "task": layout.by_run([run.task for run in runs]),
        "epoch": from_numpy(np.concatenate([m.attempts.epochs for m in metrics]).astype(np.int64)),
    }
    for label in dict.fromkeys(label for run in runs for label in run.labels):
        known = {(r.task, key): v for r in runs for key, v in r.labels.get(label, {}).items()}
        columns[label] = layout.by_example(defaultdict(str, known).__getitem__)
    stated = {"id": ("example",), "model": ("model",)}
    if (groups := find_groups(runs, families)) is not None:
        group = _unused(groups.column, "cluster", columns)
        columns[group] = layout.by_example(groups.of.__getitem__)
        stated["group"] = (group,)
        notes += groups.notes
    score = _unused(", ".join(dict.fromkeys(metric.name for metric in metrics)), "score", columns)
    columns[score] = from_numpy(np.concatenate(scores))
    rows = pa.RecordBatch.from_pydict(columns)
    start = rows.slice(0, HEAD_ROWS).to_pydict()
    by_path: dict[str, dict[str, None]] = defaultdict(dict)
    for run, candidate in zip(runs, candidates, strict=True):
        by_path[run.given][candidate] = None
    return LogTable(
        name,
        Head({column: column for column in start}, start.__getitem__),
        notes=list(dict.fromkeys(notes)),
        lower_is_better=_lower_is_better(name, metrics),
        stated=stated | {"metric": (score,)},
        metric_name=_metric_name(runs, metrics),
        candidates_by_path={path: tuple(names) for path, names in by_path.items()},
        rows=rows,
        sources=[run.source for run in runs],
        run_of_row=layout.run_of_row,
    )


class _Layout:
    """Spreads what is known of each run or example over the rows."""

    def __init__(self, runs: Sequence[Run], metrics: Sequence[Metric]) -> None:
        places: dict[Example, int] = {}
        last: dict[str, tuple[Sequence[str], Ints]] = {}
        parts = []
        for run, metric in zip(runs, metrics, strict=True):
            examples = metric.attempts.examples
            if run.task not in last or last[run.task][0] != examples:
                found = [places.setdefault((run.task, e), len(places)) for e in examples]
                last[run.task] = examples, np.array(found, np.int64)
            parts.append(last[run.task][1])
        self.examples = list(places)
        self.example_of_row = np.concatenate(parts)
        self.run_of_row = np.repeat(np.arange(len(runs)), [len(part) for part in parts])

    def by_run(self, texts: Sequence[str]) -> Any:
        return take_text(_text_array(texts), self.run_of_row)

    def by_example(self, text: Callable[[Example], str]) -> Any:
        return take_text(_text_array([*map(text, self.examples)]), self.example_of_row)


def _text_array(texts: Sequence[str]) -> Any:
    """Made from buffers, since `pyarrow.array` imports pandas."""
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(
        len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))
    )


def _unused(name: str, suffix: str, columns: dict[str, Any]) -> str:
    name = name.strip()
    return f"{name} {suffix}" if name.casefold() in map(str.casefold, columns) else name


def _without_retried(runs: Sequence[Run]) -> tuple[list[Run], list[str]]:
    """A retry writes a new log, which takes in the samples that the failed one had finished."""
    finished = {run.lineage for run in runs if run.finished and run.lineage}
    kept = [run for run in runs if run.finished or run.lineage not in finished]
    retried = [run.source for run in runs if not run.finished and run.lineage in finished]
    return kept, [f"Replaced by a retry, so skipped: {listed(retried)}."] if retried else []


def _joining_notes(runs: Sequence[Run], candidates: Sequence[str]) -> list[str]:
    shards: dict[tuple[str, str], list[str]] = defaultdict(list)
    sizes: dict[str, set[str]] = defaultdict(set)
    for run, candidate in zip(runs, candidates, strict=True):
        shards[candidate, run.task].append(run.source)
        sizes[run.task].update(run.attempts.examples)
    notes = []
    if joined := [source for sources in shards.values() if len(sources) > 1 for source in sources]:
        notes.append(f"With no example in common, so joined as parts of a run: {listed(joined)}.")
    if len({len(examples) for examples in sizes.values()}) > 1:
        notes.append(
            "Larger tasks weigh more here, so the score can differ from an average of the tasks' "
            "figures. --macro task weighs them alike."
        )
    return notes


def _lower_is_better(name: str, metrics: Sequence[Metric]) -> bool | None:
    stated = {metric.higher_is_better for metric in metrics} - {None}
    if len(stated) > 1:
        names = listed(dict.fromkeys(metric.name for metric in metrics))
        raise InputError(f"The runs in {name} disagree on whether higher is better in: {names}.")
    return not stated.pop() if stated else None


def _metric_name(runs: Sequence[Run], metrics: Sequence[Metric]) -> str:
    """The metrics as their tools write them, without a filter or reducer that does nothing."""
    tasks: dict[str, dict[str, None]] = defaultdict(dict)
    for run, metric in zip(runs, metrics, strict=True):
        if run.metrics:
            tasks[metric.label.removesuffix(",none").removesuffix("/mean")][run.task] = None
    if len(tasks) == 1:
        return next(iter(tasks))
    return "; ".join(f"{label} for {listed(names)}" for label, names in tasks.items())
