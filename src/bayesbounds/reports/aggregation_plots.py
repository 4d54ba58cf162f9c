"""Combined forecasts as a picture: the weights, above the regret or a fan of quantiles."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.errors import InputError
from bayesbounds.online.quantiles import central_intervals
from bayesbounds.online.result import Aggregation
from bayesbounds.online.scorecard import Scorecard
from bayesbounds.online.series import Series
from bayesbounds.reports.figures import drawing, label
from bayesbounds.storage import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DRAWN, _MOST_POINTS, _CHECKPOINTS, _MOST_BANDS, _TICKS = 9, 1500, 150, 4, 5
_COLOURS = ("C0", "C1", "C2", "C3", "C4", "C5", "C6", "C8", "C9", "0.85")
_BESIDE = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "fontsize": 8}


def plot(result: Aggregation, path: PathLike | None) -> Figure:
    if not len(result.weights):
        raise InputError("There is nothing to draw: the state had counted every row.")
    with drawing(path, height=6) as figure:
        above, below = figure.subplots(2, sharex=True)
        if result.levels:
            _draw_quantiles(above, below, result)
        else:
            _draw_points(above, below, result)
        below.margins(x=0)
        below.legend(**_BESIDE)
    return figure


def _draw_points(above: Any, below: Any, result: Aggregation) -> None:
    first, run = next(p for p in zip(result.prepared, result.runs, strict=True) if len(p[0].rounds))
    rounds = first.start.issued + 1 + np.arange(len(run.issued))
    _draw_weights(above, rounds, run.issued, result.experts)
    if len(result.series) > 1:
        above.set(title=f"{label(first.name)}, the first of {len(result.series):,} series")
    issued, regret, bound, realised = _regret_path(first)
    is_proven = np.isnan(realised).all()
    below.plot(issued, bound, color="C3", label="proven bound" if is_proven else "bound")
    if not is_proven:
        below.plot(
            issued,
            bound - np.nan_to_num(realised),
            color="C3",
            linestyle=":",
            label="its proven part",
        )
    below.plot(issued, regret, color="C0", label="regret")
    below.axhline(0, color="0.3", linewidth=0.8)
    below.set(xlabel="round", ylabel="total loss less the best expert's")


def _draw_quantiles(above: Any, below: Any, result: Aggregation) -> None:
    read, (places, rounds) = result.forecasts, _first_series(result)
    x = np.arange(len(rounds)) if read.times is None else read.times[rounds]
    _draw_weights(above, x, result.weights[places], result.experts)
    if read.series is not None and len(read.series_names) > 1:
        name = label(read.series_names[read.series[rounds[0]]])
        above.set(title=f"{name}, the first of {len(read.series_names):,} series")
    quantiles, levels = result.predictions[places], result.levels
    intervals = central_intervals(levels)
    intervals = intervals[::-1][:: 1 + (len(intervals) - 1) // _MOST_BANDS or 1]
    for depth, (low, high) in enumerate(intervals):
        below.fill_between(
            x,
            quantiles[:, low],
            quantiles[:, high],
            color=np.array([0.82, 0.89, 0.96]) - 0.14 * depth * np.array([1.2, 0.9, 0.5]),
            linewidth=0,
            label=f"{100 * (levels[high] - levels[low]):.4g}% interval",
        )
    middle = int(np.argmin(np.abs(np.array(levels) - 0.5)))
    below.plot(x, quantiles[:, middle], color="navy", label=f"combined, level {levels[middle]:g}")
    medians = np.asarray(read.medians)[rounds, middle]
    below.plot(x, medians, color="C1", linestyle="--", linewidth=1, label="plain median")
    below.plot(x, read.outcomes[rounds], "k.", label="outcome")
    below.set(xlabel="round", ylabel=label(read.outcome_name))
    times = () if result.read is None else result.read.roles.get("time", ())
    if times:
        ticks = np.unique(np.linspace(0, len(rounds) - 1, _TICKS).astype(int))
        texts = [" ".join(read.labels[c][rounds[at]].as_py() for c in times) for at in ticks]
        below.set_xticks(x[ticks], [*map(label, texts)], fontsize=8)
        below.set(xlabel=label(" ".join(times)))


def _first_series(result: Aggregation) -> tuple[Ints, Ints]:
    """Its latest forecast for each time: the places in the result, and in the input."""
    read = result.forecasts
    rounds = np.arange(len(read.outcomes))[result.at]
    places = np.arange(len(rounds))
    if read.series is not None:
        places = places[read.series[rounds] == read.series[rounds[0]]]
    if read.times is not None:
        if read.origins is not None:
            places = places[np.argsort(-read.origins[rounds[places]], kind="stable")]
        places = places[np.unique(read.times[rounds[places]], return_index=True)[1]]
    places = places[-_MOST_POINTS:]
    return places, rounds[places]


def _draw_weights(axes: Any, x: Any, weights: Floats, experts: Sequence[str]) -> None:
    heaviest = np.argsort(-np.abs(weights).sum(axis=0))[:_DRAWN]
    stride = 1 + len(weights) // _MOST_POINTS
    x, weights = x[::stride], weights[::stride]
    bands, names = list(weights[:, heaviest].T), [label(experts[k]) for k in heaviest]
    if len(experts) > _DRAWN:
        bands.append(weights.sum(axis=1) - np.sum(bands, axis=0))
        names.append(f"{len(experts) - _DRAWN} others")
    if weights.min(initial=0) >= 0:
        drawn = axes.stackplot(x, bands, colors=_COLOURS)
        axes.set_ylim(0, 1)
    else:
        drawn = [axes.plot(x, band, color=c)[0] for band, c in zip(bands, _COLOURS, strict=False)]
    axes.legend(drawn, names, **_BESIDE)
    axes.set(ylabel="weight")


def _regret_path(series: Series) -> Floats:
    """Rounds issued, regret, bound and its realised part (or NaN) at checkpoints, by a rerun."""
    learner, done, path = series.start.copy(), 0, []
    for stop in np.unique(np.linspace(0, len(series.rounds), _CHECKPOINTS).astype(int)).tolist():
        learner.feed(series.rounds[done:stop])
        card, done = Scorecard(learner), stop
        realised = np.nan if card.realised is None else card.realised
        path.append((series.start.issued + stop, card.regret, card.regret_bound, realised))
    return np.array(path).T
