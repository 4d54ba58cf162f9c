"""Runs of an evaluation tool, joined by example id into one long table."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from bayesbounds.errors import InputError
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Table
from bayesbounds.wording import listed, quoted


@dataclass(frozen=True)
class Scored:
    """One attempt at one example. `fingerprint` identifies the question and its target."""

    example: str
    epoch: int
    scores: dict[str, Any]
    fingerprint: str = ""


@dataclass(frozen=True)
class Run:
    """One model's results on one task. `tag` tells apart runs of the same model."""

    source: str
    model: str
    tag: str
    task: str
    rows: list[Scored]
    higher_is_better: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    default_metric: str | None = None
    given: str = ""


def choose(what: str, choices: Collection[str], wanted: str | None, source: str) -> str:
    """The only choice, or the one that the user named with --`what`."""
    if wanted in choices or (wanted is None and len(choices) == 1):
        return wanted or next(iter(choices))
    if not choices:
        raise InputError(f"{source} holds no scores.")
    problem = f"several {what}s" if wanted is None else f"no {what} {quoted(wanted)}"
    raise InputError(
        f"{source} has {problem}. Pass --{what} with one of: {listed(sorted(choices))}."
    )


def runs_table(runs: Sequence[Run], options: ReadOptions) -> Table:
    """The runs as rows of example, model, task, epoch and score."""
    from bayesbounds.tables.formats.logs.table import LogTable

    name = runs[0].source + (f" and {len(runs) - 1} more" if len(runs) > 1 else "")
    metrics = {metric for run in runs for row in run.rows for metric in row.scores}
    metric = choose("metric", metrics, options.single_metric or runs[0].default_metric, name)
    _check_same_examples(runs)
    rows, places = [], []
    by_path: dict[str, dict[str, None]] = {}
    for run, candidate in zip(runs, _candidate_names(runs), strict=True):
        by_path.setdefault(run.given, {})[candidate] = None
        if not any(metric in row.scores for row in run.rows) and any(r.scores for r in run.rows):
            raise InputError(f"{run.source} has no metric {quoted(metric)}. Leave that file out.")
        for row in run.rows:
            if isinstance(row.scores.get(metric), list | dict):
                raise InputError(
                    f"In {run.source}, {quoted(metric)} is not one number for each example, so its "
                    "mean cannot be certified. Pick another --metric."
                )
            example = f"{run.task}/{row.example}"
            rows.append([example, candidate, run.task, row.epoch, row.scores.get(metric)])
            places.append(f"{run.source}, example {quoted(row.example)}")
    described = ["example", "model", "task", "epoch"]
    column = f"{metric} score" if metric.casefold() in described else metric
    table = LogTable.of(name, [*described, column], rows, places)
    assert isinstance(table, LogTable)
    table.candidates_by_path = {path: tuple(names) for path, names in by_path.items()}
    table.notes += dict.fromkeys(note for run in runs for note in run.notes)
    directions = {
        run.higher_is_better.get(metric) is False
        for run in runs
        if isinstance(run.higher_is_better.get(metric), bool)
    }
    if len(directions) > 1:
        raise InputError(f"The runs in {name} disagree on whether higher {metric} is better.")
    table.lower_is_better = next(iter(directions), None)
    table.score_column = column
    return table


def _candidate_names(runs: Sequence[Run]) -> list[str]:
    """The model's name, with the run's tag or file where a model ran a task more than once."""
    names = [run.model for run in runs]
    for detail in ("tag", "source"):
        counts = Counter(zip(names, (run.task for run in runs), strict=True))
        repeated = {name for (name, _), count in counts.items() if count > 1}
        names = [
            f"{run.model} ({getattr(run, detail)})" if name in repeated else name
            for name, run in zip(names, runs, strict=True)
        ]
    tasks: dict[str, dict[str, set[str]]] = {}
    for name, run in zip(names, runs, strict=True):
        tasks.setdefault(run.model, {}).setdefault(name, set()).add(run.task)
    for model, variants in tasks.items():
        if len(set(map(frozenset, variants.values()))) > 1:
            sources = listed(run.source for run in runs if run.model == model)
            raise InputError(
                f"{quoted(model)} ran some tasks more often than others, so its runs do not join "
                f"into candidates. Keep one run of each task among: {sources}."
            )
    return names


def _check_same_examples(runs: Sequence[Run]) -> None:
    seen: dict[tuple[str, str], tuple[str, str]] = {}
    for run in runs:
        for row in filter(lambda row: row.fingerprint, run.rows):
            fingerprint, source = seen.setdefault(
                (run.task, row.example), (row.fingerprint, run.source)
            )
            if fingerprint != row.fingerprint:
                raise InputError(
                    f"{source} and {run.source} disagree on example {quoted(row.example)}: its "
                    "document or target hash differs, so they were not run on the same data. "
                    "Run them again on one version of the task."
                )
