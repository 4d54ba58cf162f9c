"""An Inspect log's scores, turned into numbers and reduced over epochs as Inspect does it."""

import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from bayesbounds.tables.formats.logs.inspect_records import Log, Result, Results, Sample
from bayesbounds.tables.formats.logs.runs import Attempts, Figure, Metric
from bayesbounds.wording import listed, quoted

type Key = tuple[str, str | None]  # A scorer, and a key if its scores are dictionaries.

_GRADES = {"C": 1.0, "I": 0.0, "P": 0.5, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_MEANS = ("accuracy", "mean")
_WITH_COUNT = re.compile(r"(.*)_(\d+)")
_REDUCERS: dict[str, Callable[[list[float], int], float | None]] = {
    "median": lambda scores, _: statistics.median(scores),
    "max": lambda scores, _: max(scores),
    "min": lambda scores, _: min(scores),
    "mode": lambda scores, _: statistics.mode(scores),
    "majority": lambda scores, _: next(
        (score for score, count in Counter(scores).items() if 2 * count > len(scores)), None
    ),
    "at_least": lambda scores, k: _passes(scores) >= k,
    "pass_at": lambda scores, k: 1 - _all_among(len(scores) - _passes(scores), len(scores), k),
    "pass_k": lambda scores, k: _all_among(_passes(scores), len(scores), k),
}


def reducers_of(log: Log) -> list[str]:
    """The reducers of epochs, the headline's first."""
    results = log.results or Results()
    names = [
        results.headline.reducer if results.headline else None,
        *(log.eval.config.epochs_reducer or ()),
        *(result.reducer for result in results.scores),
    ]
    return list(dict.fromkeys(filter(None, names))) or ["mean"]


def metrics_of(log: Log, attempts: Attempts, samples: Sequence[Sample | None]) -> list[Metric]:
    """A metric for each score under each reducer. Under the mean, epochs stay apart as rows."""
    invalid = [
        row for row, sample in enumerate(samples) if sample and sample.invalidation is not None
    ]
    metrics = []
    for key, values in _columns(samples):
        name = _name(key)
        scores, theirs, notes = _as_numbers(name, values)
        if invalid:
            scores = [*scores]
            for row in invalid:
                scores[row] = None
        for reducer in dict.fromkeys([*reducers_of(log), "mean"]):
            if reducer == "mean":
                rows, ours, counted, more = attempts, scores, theirs, notes
            else:
                rows, ours, counted = _reduced(log, key, reducer, attempts, scores, theirs)
                more = [
                    *notes,
                    f"Each example's epochs are reduced by {reducer}, as in Inspect. For their "
                    f"mean, pass --metric {name}/mean.",
                ]
            figure, asides = _figure(log, key, reducer, counted)
            metrics.append(
                Metric(
                    name,
                    rows,
                    ours,
                    figure,
                    full_name=f"{name}/{reducer}",
                    notes=(*more, *asides),
                    is_reduced=reducer != "mean",
                )
            )
    return metrics


def default_metric(log: Log, metrics: Sequence[Metric]) -> str | None:
    """The task's only score, or the one that it declares to be its headline."""
    names = {metric.name for metric in metrics}
    if log.eval.headline_metric and log.results and (headline := log.results.headline):
        names = names & {headline.scorer, f"{headline.scorer}.{headline.score}"} or names
    return names.pop() if len(names) == 1 else None


def _name(key: Key) -> str:
    return key[0] if key[1] is None else f"{key[0]}.{key[1]}"


def _columns(samples: Sequence[Sample | None]) -> Iterator[tuple[Key, list[Any]]]:
    scored = [(sample and sample.scores) or {} for sample in samples]
    for scorer in {scorer: None for scores in scored for scorer in scores}:
        values = [scores[scorer].value if scorer in scores else None for scores in scored]
        if dict not in set(map(type, values)):
            yield (scorer, None), values
            continue
        parts = [value if isinstance(value, dict) else {} for value in values]
        for key in {key: None for part in parts for key in part}:
            yield (scorer, key), [part.get(key) for part in parts]


def _number(text: str) -> float | None:
    """Inspect's `value_to_float`, but for None where that warns and gives 0."""
    if text in _GRADES or text.lower() in _WORDS:
        return _GRADES.get(text, _WORDS.get(text.lower()))
    try:
        return float(text) if math.isfinite(float(text)) else None
    except ValueError:
        return None


def _as_numbers(name: str, values: list[Any]) -> tuple[list[Any], list[Any], list[str]]:
    """The scores as they are read here and as Inspect counts them, and a note if those differ."""
    numbers = {text: _number(text) for text in {v for v in values if isinstance(v, str)}}
    scores = [numbers[value] if isinstance(value, str) else value for value in values]
    unknown = sorted(text for text, number in numbers.items() if number is None)
    if not unknown:
        return scores, scores, []
    if all(score is None for score in scores):  # These are labels, and no scores.
        return values, values, []
    theirs = [numbers[value] or 0.0 if isinstance(value, str) else value for value in values]
    note = (
        f"{quoted(name)} has values that are no grade, which Inspect counts as 0. Here they are "
        f"missing scores: {listed(map(quoted, unknown))}."
    )
    return scores, theirs, [note]


def _reduced(
    log: Log, key: Key, reducer: str, attempts: Attempts, scores: list[Any], theirs: list[Any]
) -> tuple[Attempts, list[Any], list[Any]]:
    """One score for each example: none if any epoch lacks one, where Inspect uses the others."""
    epochs: dict[str, list[Any]] = defaultdict(list)
    for example, score in zip(attempts.examples, theirs, strict=True):
        epochs[example] += [] if score is None else [score]
    lacking = {e for e, score in zip(attempts.examples, scores, strict=True) if score is None}
    reductions = (r for r in log.reductions or () if (r.scorer, r.reducer) == (key[0], reducer))
    if stored := next(reductions, None):  # It alone knows a custom reducer, or a pass mark.
        by_example = {str(sample.sample_id): sample.value for sample in stored.samples}
        values = [by_example.get(example) for example in epochs]
        values = [value.get(key[1]) if isinstance(value, dict) else value for value in values]
        counted = _as_numbers(_name(key), values)[1]
    else:  # An interrupted run stores none.
        counted = [_reduce(reducer, values) for values in epochs.values()]
    ours = [None if e in lacking else score for e, score in zip(epochs, counted, strict=True)]
    return Attempts.at(list(epochs)), ours, counted


def _reduce(reducer: str, scores: list[Any]) -> Any:
    """A reducer that is not known leaves a list, which is refused if it is asked for."""
    parts = _WITH_COUNT.fullmatch(reducer)
    name, count = (parts[1], int(parts[2])) if parts else (reducer, 0)
    if name not in _REDUCERS or not all(isinstance(score, int | float) for score in scores):
        return scores
    return _REDUCERS[name](scores, count) if len(scores) >= max(count, 1) else None


def _passes(scores: list[float]) -> int:
    return sum(score >= 1 for score in scores)


def _all_among(some: int, total: int, k: int) -> float:
    """The chance that k of `total` epochs, drawn without replacement, are all among `some`."""
    return math.comb(some, k) / math.comb(total, k)


def _figure(
    log: Log, key: Key, reducer: str, counted: list[Any]
) -> tuple[Figure | None, list[str]]:
    """The accuracy or mean that Inspect reported, or else its first statistic."""
    result = next((r for r in _results_of(log, key) if (r.reducer or "mean") == reducer), None)
    values = {
        name: statistic.value
        for name, statistic in (result.metrics.items() if result else ())
        if statistic.value is not None
    }
    if not values or result is None or log.results is None:
        return None, []
    headline = log.results.headline
    first = headline.metric if headline and headline.metric in values else next(iter(values))
    mean = next((name for name in values if name in _MEANS), None)
    if mean is None:
        excuse = f"that is its metric {quoted(first)}, which is not the mean of the scores"
        return Figure(values[first], counted, excuse=excuse), []
    unfinished = None if log.status == "success" else "the run did not finish"
    asides = []
    if first != mean:
        asides.append(f"Inspect's headline is {quoted(first)}, but what is bounded is {mean}.")
    return Figure(values[mean], counted, excuse=unfinished), asides


def _results_of(log: Log, key: Key) -> Iterator[Result]:
    scorer, part = key
    for result in log.results.scores if log.results else ():
        if (result.scorer or result.name) == scorer and result.name == (part or scorer):
            yield result
