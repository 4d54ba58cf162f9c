"""Combined forecasts, in words and as JSON."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from bayesbounds.core.checks import Weights
from bayesbounds.display import Displayed
from bayesbounds.online.quantiles import MEDIAN
from bayesbounds.online.result import Aggregation
from bayesbounds.online.scorecard import Regret, total_realised
from bayesbounds.reports import scorecards
from bayesbounds.reports.layout import Grid, Paragraph, Report, more_rows
from bayesbounds.reports.numbers import Style
from bayesbounds.reports.reading import reading_words
from bayesbounds.reports.scorecards import SHOWN, regret_words
from bayesbounds.wording import counted

_TOTALS = (
    *("rounds", "loss", "total_loss", "average_loss", "best_expert"),
    *("regret", "regret_bound", "realised"),
)


@dataclass(frozen=True)
class WithRival(Displayed):
    """A result, with its regret against the user's weights if there are any."""

    result: Aggregation
    against: Regret | None = None
    realised: float | None = None

    @classmethod
    def of(cls, result: Aggregation, weights: Weights | None) -> WithRival:
        if weights is None:
            return cls(result)
        parts = [card.realised_against(weights) for card in result.series.values()]
        return cls(result, result.regret_against(weights), total_realised(parts))

    def report(self) -> Report:
        answer, *rest = describe(self.result)
        if self.against is None or isinstance(answer, Grid):
            return [answer, *rest]
        return [[*answer, regret_words("your weights", *self.against, self.realised)], *rest]

    def to_dict(self) -> dict[str, Any]:
        fields = fields_of(self.result)
        if self.against is not None:
            fields["against"] = self.against._asdict() | {"realised": self.realised}
        return fields


def describe(result: Aggregation) -> Report:
    return [
        *(_results(result) if result.rounds else [[scorecards.NO_OUTCOME]]),
        *_open_forecasts(result),
        _reading(result),
        _caveats(result),
    ]


def tabulate(result: Aggregation) -> dict[str, Any]:
    columns = result.columns().items()
    return {name: c if isinstance(c, np.ndarray) else c.to_pylist() for name, c in columns}


def fields_of(result: Aggregation) -> dict[str, Any]:
    mixture = result.quick_mixture()
    by_series = (*_TOTALS, "expert_losses", "expert_rounds", "next_weights")
    return {
        "rule": result.settings.rule,
        "loss_function": result.settings.loss,
        "pool": result.settings.pool,
        **{name: getattr(result, name) for name in (*_TOTALS, "best_expert_loss", "median_loss")},
        "coverage": [interval._asdict() for interval in result.coverage],
        **{name: getattr(result, name) for name in ("experts", "levels", "notes")},
        "read": msgspec.to_builtins(result.read),
        "best_mixture": None if mixture is None else mixture._asdict(),
        "series": {
            name: {key: getattr(card, key) for key in by_series}
            for name, card in result.series.items()
        },
        **{name: getattr(result, name) for name in ("rows", "predictions", "weights")},
    }


def _results(result: Aggregation) -> Report:
    cards = list(result.series.values())
    if len(cards) == 1:
        answer, rivals = list(scorecards.headline(cards[0])), scorecards.rivals_of(cards[0])
        details = scorecards.experts_table(cards[0])
    else:
        bounds = result.regret, result.regret_bound, result.realised
        answer = [
            f"Mean loss {Style.resolving(result.loss / 10).nearest(result.loss)}.",
            regret_words("each series' best expert", *bounds),
        ]
        rivals, details = {"plain average": result.average_loss}, _series_table(result)
        if all(card.expert_rounds[card.best_expert] == card.rounds for card in cards):
            rivals["best expert, in hindsight"] = result.best_expert_loss
    if (median := result.median_loss) is not None:
        share = f", which is {result.loss / median:.3f} of the plain median's." if median else "."
        answer[0] = answer[0].replace("Mean", "Mean pinball").removesuffix(".") + share
        rivals = {MEDIAN: median} | rivals
    if (mixture := result.quick_mixture()) is not None:
        rivals["best fixed mixture, in hindsight"] = mixture.loss
    return [answer, scorecards.comparison(result.loss, rivals), *_coverage(result), *details]


def _coverage(result: Aggregation) -> Report:
    rows = [
        [f"{100 * nominal:g}%", *(f"{share:.1%}" for share in shares)]
        for nominal, *shares in result.coverage
    ]
    header = ["coverage of interval", "combined", MEDIAN, "plain average"]
    return [Grid(header, rows)] if rows else []


def _series_table(result: Aggregation) -> Report:
    rows = []
    for name, card in list(result.series.items())[:SHOWN]:
        style = Style.resolving(card.regret_bound)
        loss = Style.resolving(card.loss).nearest(card.loss)
        best = card.best_expert if card.rounds else "no outcome yet"
        rows.append([name, best, loss, style.nearest(card.regret), style.up(card.regret_bound)])
    return [
        Grid(["series", "best expert", "mean loss", "regret", "bound"], rows, left=(0, 1)),
        more_rows(len(result.series) - SHOWN),
    ]


def _open_forecasts(result: Aggregation) -> Report:
    """The last few rounds without an outcome. Of many levels, the ends and the middle."""
    read, rows = result.forecasts, []
    rounds = np.arange(len(read.outcomes))[result.at]
    levels = sorted({0, len(result.levels) // 2, len(result.levels) - 1}) if result.levels else []
    for at in np.flatnonzero(np.isnan(read.outcomes[rounds]))[-SHOWN:].tolist():
        named = [text for text in read.labels.values() if len(text.unique()) > 1]
        labels = " ".join(text[rounds[at]].as_py() for text in named or read.labels.values())
        values = np.atleast_1d(result.predictions[at])
        cells = [f"{value:.6g}" for value in (values[levels] if levels else values)]
        rows.append(
            [labels or read.place(rounds[at], None), *(cells if levels else [", ".join(cells)])]
        )
    header = [f"{100 * result.levels[at]:g}%" for at in levels] or ["forecast"]
    return [Grid(["no outcome yet", *header], rows)] if rows else []


def _reading(result: Aggregation) -> Paragraph:
    read, settings = result.forecasts, result.settings
    shape = [counted(read.own_rounds, "round")]
    shape.append(counted(len(result.experts) - settings.has_median, "expert"))
    if result.levels:
        shape.append(counted(len(result.levels), "level"))
    observations = " × ".join(shape)
    if len(read.series_names) > 1:
        weights = "share one set of weights" if settings.pool else "each have their own weights"
        observations += f", in {len(read.series_names):,} series that {weights}"
    lines = [*reading_words(result.read, observations), *result.notes]
    if result.is_resumed:
        lines.append(
            f"With the state's, the results cover {counted(result.rounds, 'scored round')}."
        )
    return lines


def _caveats(result: Aggregation) -> Paragraph:
    settings = result.settings
    lines = ["The bound holds for any sequence of outcomes."]
    if any(card.has_gaps for card in result.series.values()):
        lines.append("An expert with gaps is compared only on the rounds in which it spoke.")
    loss = settings.loss if settings.quantile is None else f"pinball at {settings.quantile:g}"
    return [" ".join(lines), f"Loss: {loss}. Rule: {settings.rule} ({result.formula})."]
