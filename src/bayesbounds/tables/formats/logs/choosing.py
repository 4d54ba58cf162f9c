"""Which metric each run is read by."""

from collections.abc import Sequence
from dataclasses import replace

from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.tables.formats.logs.runs import Metric, Run
from bayesbounds.tables.options import ReadOptions
from bayesbounds.wording import listed, quoted

_MOST_READINGS = 8


def choose_metrics(
    name: str, runs: Sequence[Run], options: ReadOptions, every_attempt: bool
) -> list[Metric]:
    """A metric for each run. All runs of one task get the same."""
    if every_attempt:
        runs = [*map(_by_attempt, runs)]
    scored = [run for run in runs if run.metrics]
    if not scored:
        raise InputError(f"{name} holds no scores.")
    _check_wanted(name, scored, options)
    wanted = options.metrics or _unasked(name, scored)
    by_task: dict[str, tuple[Run, Metric]] = {}
    chosen = {}
    for run in scored:
        chosen[id(run)] = metric = _metric_of(run, wanted, options)
        other, usual = by_task.setdefault(run.task, (run, metric))
        if not _alike(usual, metric):
            raise InputError(
                f"{other.source} scores the task {quoted(run.task)} by {quoted(usual.label)}, and "
                f"{run.source} by {quoted(metric.label)}, so they cannot be compared. Pass a "
                "--metric that both have, or leave one out."
            )
    first = chosen[id(scored[0])]
    return [chosen.get(id(run)) or _unscored(run, first.name) for run in runs]


def _by_attempt(run: Run) -> Run:
    metrics = [metric for metric in run.metrics if not metric.is_reduced]
    return replace(run, metrics=metrics, default_metric=run.pass_metric or run.default_metric)


def _unscored(run: Run, name: str) -> Metric:
    return Metric(name, run.attempts, [None] * len(run.attempts.examples))


def _alike(first: Metric, second: Metric) -> bool:
    """Old logs do not name their filter."""
    known = first.full_name and second.full_name
    return first.label == second.label if known else first.name == second.name


def _names(run: Run) -> list[str]:
    return list(dict.fromkeys(metric.name for metric in run.metrics))


def _check_wanted(name: str, runs: Sequence[Run], options: ReadOptions) -> None:
    metrics = [metric for run in runs for metric in run.metrics]
    filters = {metric.filter for metric in metrics if metric.filter}
    if options.filter is not None and options.filter not in filters:
        advice = f"Pass --filter with one of: {listed(sorted(filters))}."
        raise InputError(
            f"{name} has no filter {quoted(options.filter)}. "
            + (advice if filters else "It names no filters, so leave --filter out.")
        )
    names = {metric.name for metric in metrics}
    for wanted in options.metrics:
        if wanted not in names and all(wanted != metric.label for metric in metrics):
            raise InputError(
                f"{name} has no metric {quoted(wanted)}. Pass --metric with one of: "
                f"{listed(sorted(names))}."
            )


def _unasked(name: str, runs: Sequence[Run]) -> tuple[str, ...]:
    """The only metric there is, or none if every run has a default."""
    if all(run.default_metric for run in runs):
        return ()
    offers = [_names(run) for run in runs]
    names = list(dict.fromkeys(metric for offer in offers for metric in offer))
    if len(names) == 1:
        return (names[0],)
    readings = [
        Reading(f"{quoted(metric)} is the score", {"metric": metric})
        for metric in names
        if all(metric in offer for offer in offers)
    ]
    advice = f"Pass --metric with one of: {listed(sorted(names))}."
    if not readings:
        firsts = list(dict.fromkeys(offer[0] for offer in offers))
        readings = [Reading("each task's first metric is its score", {"metric": firsts})]
        advice = f"Repeat --metric until each task has one, from: {listed(sorted(names))}."
    raise AmbiguousError(f"{name} has several metrics. {advice}", *readings[:_MOST_READINGS])


def _metric_of(run: Run, wanted: Sequence[str], options: ReadOptions) -> Metric:
    for name in wanted or [str(run.default_metric)]:
        if found := [metric for metric in run.metrics if name in (metric.name, metric.label)]:
            return _filtered(run, found, options.filter)
    raise InputError(
        f"{run.source} has no metric {listed(map(quoted, wanted))}. Repeat --metric to add one of "
        f"its own ({listed(_names(run))}), or leave that file out."
    )


def _filtered(run: Run, found: list[Metric], wanted: str | None) -> Metric:
    """Tasks differ in their filters, so one that has a single filter keeps it."""
    by_filter = {metric.filter: metric for metric in found if metric.filter}
    if len(by_filter) < 2:
        return found[0]
    if wanted in by_filter:
        return by_filter[wanted]
    choices = f"--filter with one of: {listed(sorted(by_filter))}"
    if wanted is not None:
        raise InputError(
            f"{run.source} has no filter {quoted(wanted)}. Pass {choices}; or give each task its "
            f"own, as in --metric {found[0].label}."
        )
    raise AmbiguousError(
        f"{run.source} has a row for each of several filters. Pass {choices}.",
        *(Reading(f"the filter is {quoted(name)}", {"filter": name}) for name in by_filter),
    )
