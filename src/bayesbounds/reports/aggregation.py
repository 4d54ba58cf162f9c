"""Combined forecasts, in words and as a picture."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.online.hindsight import Mixture
from bayesbounds.online.result import Aggregation
from bayesbounds.online.scorecard import Scorecard
from bayesbounds.reports.figures import drawing, label
from bayesbounds.reports.layout import Grid, Report, more_rows
from bayesbounds.reports.numbers import Style
from bayesbounds.storage import PathLike
from bayesbounds.wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_SHOWN, _DRAWN, _MOST_POINTS = 6, 9, 1500


def describe(result: Aggregation) -> Report:
    settings, cards = result.settings, result.series
    experts, rounds = counted(len(result.experts), "expert"), counted(len(result.weights), "round")
    read = f"Combined {experts} over {rounds}"
    read += f" in {len(cards):,} series" * (len(cards) > 1) + f", with {settings.loss} loss."
    resumed = f"With the state's, the results cover {counted(result.rounds, 'scored round')}."
    mixture = result.quick_mixture()
    body = (
        describe_series(next(iter(cards.values())), mixture)
        if len(cards) == 1
        else _many_series(result, mixture)
    )
    caveats = ["The bound holds for any sequence of outcomes."]
    if settings.delay and settings.rule != "auto":
        caveats.append("It includes what the delay actually cost.")
    if any(card.has_gaps for card in cards.values()):
        caveats.append("An expert with gaps is compared only on the rounds in which it spoke.")
        caveats += ["Its bound includes the top rule's realised regret on those rounds."] * (
            settings.rule == "auto"
        )
    return [
        [read, *result.notes, *[resumed] * result.is_resumed],
        *body,
        *_open_forecasts(result),
        [" ".join(caveats), f"Rule: {settings.rule} ({result.formula})."],
    ]


def describe_series(card: Scorecard, mixture: Mixture | None) -> Report:
    if not card.rounds:
        return [["No outcome yet, so the weights are the prior's."]]
    best, losses = card.best_expert, card.expert_losses
    top = sorted(card.next_weights.items(), key=lambda item: -abs(item[1]))[:_SHOWN]
    style = Style.resolving(card.loss / 10)
    rows = [
        [name, f"{weight:.1%}", style.nearest(losses.get(name, np.nan))] for name, weight in top
    ]
    return [
        [
            f"Mean loss {style.nearest(card.loss)}.",
            regret_words(f"the best expert, {best},", card.regret, card.regret_bound),
        ],
        _comparison(card.loss, card.average_loss, losses[best], mixture),
        Grid(["expert", "weight now", "mean loss"], rows),
        more_rows(len(card.next_weights) - _SHOWN),
    ]


def regret_words(rival: str, regret: float, bound: float) -> str:
    style = Style.resolving(max(abs(bound), 1e-9))
    ahead = " Below 0, the combination did better." * (regret < -1e-6 * abs(bound))
    return (
        f"Total regret against {rival} is {style.nearest(regret)}; "
        f"its proven bound is {style.up(bound)}.{ahead}"
    )


def _comparison(loss: float, average: float, expert: float, mixture: Mixture | None) -> Grid:
    style = Style.resolving(loss / 10)
    rivals = {"combined": loss, "plain average": average, "best expert, in hindsight": expert}
    rivals |= {} if mixture is None else {"best fixed mixture, in hindsight": mixture.loss}
    return Grid(
        ["forecast", "mean loss"], [[name, style.nearest(value)] for name, value in rivals.items()]
    )


def _many_series(result: Aggregation, mixture: Mixture | None) -> Report:
    rows = []
    for name, card in list(result.series.items())[:_SHOWN]:
        style = Style.resolving(card.regret_bound)
        loss = Style.resolving(card.loss).nearest(card.loss)
        rows.append(
            [name, card.best_expert, loss, style.nearest(card.regret), style.up(card.regret_bound)]
        )
    rest = len(result.series) - _SHOWN
    return [
        [regret_words("each series' best expert", result.regret, result.regret_bound)],
        _comparison(result.loss, result.average_loss, result.best_expert_loss, mixture),
        Grid(["series", "best expert", "mean loss", "regret", "bound"], rows, left=(0, 1)),
        more_rows(rest),
    ]


def _open_forecasts(result: Aggregation) -> Report:
    upcoming = result.open_forecasts(_SHOWN)
    rows = [
        [where, ", ".join(f"{value:.6g}" for value in np.atleast_1d(values))]
        for where, values in upcoming
    ]
    return [Grid(["no outcome yet", "forecast"], rows)] if rows else []


def plot(
    title: str, experts: Sequence[str], weights: Floats, path: Floats, file: PathLike | None
) -> Figure:
    rounds = np.arange(len(weights))[:: 1 + len(weights) // _MOST_POINTS]
    heaviest = np.argsort(-np.abs(weights).sum(axis=0))[:_DRAWN]
    bands, names = list(weights[rounds][:, heaviest].T), [label(experts[k]) for k in heaviest]
    if len(experts) > _DRAWN:
        bands.append(weights[rounds].sum(axis=1) - np.sum(bands, axis=0))
        names.append(f"{len(experts) - _DRAWN} others")
    colours = ["C0", "C1", "C2", "C3", "C4", "C5", "C6", "C8", "C9", "0.85"]
    with drawing(file, height=6) as figure:
        above, below = figure.subplots(2, sharex=True)
        if weights.min(initial=0) >= 0:
            drawn = above.stackplot(rounds + 1 + path[0, 0], bands, colors=colours)
            above.set_ylim(0, 1)
        else:
            drawn = [
                above.plot(rounds + 1 + path[0, 0], band, color=c)[0]
                for band, c in zip(bands, colours, strict=False)
            ]
        above.legend(drawn, names, loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8)
        above.set(ylabel="weight", title=label(title))
        below.plot(path[0], path[2], color="C3", label="proven bound")
        below.plot(path[0], path[1], color="C0", label="regret")
        below.axhline(0, color="0.3", linewidth=0.8)
        below.set(xlabel="round", ylabel="total loss less the best expert's")
        below.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8)
        below.margins(x=0)
    return figure
