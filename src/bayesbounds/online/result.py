"""The result of `aggregate`."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesbounds import storage
from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.checks import Weights
from bayesbounds.display import Displayed
from bayesbounds.errors import InputError
from bayesbounds.online import hindsight, notes, quantiles
from bayesbounds.online.arguments import blended
from bayesbounds.online.forecasts import Forecasts
from bayesbounds.online.hindsight import Mixture
from bayesbounds.online.learner import rule_of
from bayesbounds.online.open_rounds import OpenRounds
from bayesbounds.online.scorecard import Regret, total_realised
from bayesbounds.online.series import Series, SeriesRun, as_span
from bayesbounds.online.settings import CUSTOM, Recipe
from bayesbounds.online.state import AggregatorState, SeriesState

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_QUICK_CELLS, _QUICK_SERIES = 500_000, 20


class Aggregation(Displayed):
    """Forecasts, weights and regret. Over many series, losses pool and regrets and bounds add.

    A round is a row of a wide table, or one task at one time in a long table.

    Attributes:
        predictions: The combined forecast for each round, in the input's order. For quantiles,
            rounds × levels, with NaN for a level that no expert gave.
        weights: Rounds × experts, as used for each forecast.
        experts: The experts' names. For quantiles under `auto`, the last is "plain median".
        classes: For probabilities of several classes, the order of a prediction's entries.
        levels: For quantiles, the same.
        series: Each series' `Scorecard`. A lone series, or a pool, has the name "".
        rounds: The number of rounds with an outcome, those of a resumed state included.
        total_loss: The combined forecast's loss over them. For quantiles, a round's loss is the
            mean over its levels.
        loss: The same for a round, on average.
        average_loss: The mean loss of the plain average of the forecasts.
        read: Which column had which role, if the forecasts came from a table.
    """

    reported_in = "aggregation"

    def __init__(
        self,
        forecasts: Forecasts,
        settings: Recipe,
        prepared: list[Series],
        runs: list[SeriesRun],
        saved: AggregatorState | None,
    ) -> None:
        self.forecasts, self.settings, self.read = forecasts, settings, forecasts.account
        self.experts, self.classes = forecasts.experts, forecasts.classes
        self.levels = forecasts.levels
        self.prepared, self.runs, self._saved = prepared, runs, saved
        self.series = {one.name: done.scorecard for one, done in zip(prepared, runs, strict=True)}
        self.at: Ints | slice = prepared[0].rows
        issued = runs[0].issued
        if not isinstance(self.at, slice):
            rows = np.concatenate([np.asarray(one.rows) for one in prepared])
            order = as_span(np.argsort(rows, kind="stable"))
            self.at = as_span(rows[order])
            issued = np.concatenate([done.issued for done in runs])[order]
        self.weights = issued[:, : len(self.experts)]
        if settings.has_median:
            self.predictions = issued[:, len(self.experts) :]
        else:
            self.predictions = blended(self.weights, forecasts.values[self.at], settings.loss)
        if forecasts.medians is not None:
            lacking = np.isnan(forecasts.medians[self.at])
            shaped = self.predictions.reshape(lacking.shape)
            self.predictions = quantiles.uncrossed(np.where(lacking, np.nan, shaped))
        # A state's open rounds come last. They are scored and written, but are no input's rows.
        self._at, self._weights, self._predictions = self.at, self.weights, self.predictions
        if forecasts.own_rounds < len(forecasts.outcomes):
            own = slice(int(np.searchsorted(self._rounds, forecasts.own_rounds)))
            self.at, self.weights = self._rounds[own], self.weights[own]
            self.predictions = self.predictions[own]
        cards = self.series.values()
        self.rounds = sum(card.rounds for card in cards)
        self.total_loss = sum(card.total_loss for card in cards)
        self.loss = self.total_loss / max(self.rounds, 1)
        self.average_loss = self._pooled([card.average_loss for card in cards])

    @property
    def rows(self) -> Ints:
        """The input's rows that `predictions` are for: all but those that a state had seen.

        In a long table, each is the first row of its round.
        """
        form = self.forecasts.long_form
        return (np.arange(len(self.forecasts.outcomes)) if form is None else form.rows)[self.at]

    @property
    def regret(self) -> float:
        """The total loss less the best expert's."""
        return sum(card.regret for card in self.series.values())

    @property
    def regret_bound(self) -> float:
        """The bound on `regret`, for the rule, gaps and delays of this run."""
        return sum(card.regret_bound for card in self.series.values())

    @property
    def realised(self) -> float | None:
        """The part of `regret_bound` that was measured on this run; None if all is proven."""
        return total_realised([card.realised for card in self.series.values()])

    @property
    def best_expert(self) -> str | None:
        """The best expert in hindsight; None if the series differ on it."""
        names = {card.best_expert for card in self.series.values()}
        return names.pop() if len(names) == 1 else None

    @property
    def best_expert_loss(self) -> float:
        """The best expert's mean loss over its own rounds, choosing anew for each series."""
        return self._pooled([c.expert_losses.get(c.best_expert, 0.0) for c in self.series.values()])

    @property
    def median_loss(self) -> float | None:
        """For quantiles, the mean loss of the plain median at each level."""
        return float(self._tallies[0]) / max(self.rounds, 1) if self.levels else None

    @property
    def coverage(self) -> list[quantiles.Coverage]:
        """For quantiles, how often each central interval held the outcome."""
        return quantiles.coverages(self.levels, self._tallies) if self.levels else []

    @cached_property
    def best_mixtures(self) -> dict[str, Mixture]:
        """Each series' best fixed convex blend in hindsight, computed when first asked for."""
        if self.is_resumed:
            raise InputError(
                "The best mixture needs all rows, and a resumed state does not keep them."
            )
        return {one.name: hindsight.best_mixture(one.start, one.rounds) for one in self.prepared}

    @property
    def best_mixture(self) -> Mixture:
        """The best fixed convex blend. Over many series: the mean weights and the pooled loss."""
        found = self.best_mixtures.values()
        weights = {name: float(np.mean([m.weights[name] for m in found])) for name in self.experts}
        return Mixture(weights, self._pooled([mixture.loss for mixture in found]))

    @property
    def is_resumed(self) -> bool:
        return any(one.start.issued for one in self.prepared)

    @property
    def notes(self) -> list[str]:
        """What was done to the input."""
        read, recipe = self.forecasts, self.settings
        return [
            *read.notes,
            *notes.timing_notes(read, recipe, self.prepared, self.runs),
            *notes.round_notes(read, recipe, self._at, self._weights),
            *notes.changed_notes(read, self._at, self._predictions),
            *notes.state_notes(read, self.prepared, self._saved.series if self._saved else ()),
        ]

    @property
    def formula(self) -> str:
        return str(rule_of(self.settings).FORMULA)

    @cached_property
    def state(self) -> AggregatorState:
        """The state after this run, for a run that was given a `state` file."""
        series = {} if self._saved is None else dict(self._saved.series)
        is_settled = np.zeros(len(self.forecasts.outcomes), bool)
        for one, done in zip(self.prepared, self.runs, strict=True):
            series[one.name] = SeriesState.of(done.kept, one.history)
            is_settled[
                np.arange(one.settled) if isinstance(one.rows, slice) else one.rows[: one.settled]
            ] = True
        counts = is_settled[self._at]
        tallies = self._tally(np.flatnonzero(counts)).tolist() if self.levels else []
        waits = self._oldest_first[~counts[self._oldest_first]]
        kept = OpenRounds.of(self.forecasts, self._rounds[waits], self._predictions[waits])
        return AggregatorState.of(self.runs[0].kept, self.classes, series, tuple(tallies), kept)

    @property
    def covers_blends(self) -> bool:
        """Whether the bound against weights q also holds against the forecasts blended by q."""
        settings = self.settings
        is_late = settings.delay or settings.pool or self.forecasts.origins is not None
        gaps = any(card.has_gaps for card in self.series.values())
        return bool(
            rule_of(settings).COVERS_BLENDS and not (is_late or gaps or settings.loss == CUSTOM)
        )

    def regret_against(self, q: Weights) -> Regret:
        """The regret against the experts' losses averaged under q, and its bound."""
        pairs = [card.regret_against(q) for card in self.series.values()]
        return Regret(sum(pair.regret for pair in pairs), sum(pair.bound for pair in pairs))

    def quick_mixture(self) -> Mixture | None:
        """`best_mixture` if it is known already or quick to find, else None."""
        is_small = self.forecasts.values.size <= _QUICK_CELLS and len(self.series) <= _QUICK_SERIES
        wanted = "best_mixtures" in vars(self) or (
            is_small and not (self.is_resumed or self.levels)
        )
        return self.best_mixture if wanted and self.rounds else None

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return dict(self._reports().fields_of(self))

    def write(self, path: storage.PathLike) -> None:
        """Write the combined forecasts as .csv, .tsv or .parquet, in the form of the input.

        After a resumed run, they are added to those that the file holds, and the rounds that the
        state kept open are brought up to date.
        """
        from bayesbounds.online.output import output_columns, write_output

        read, saved = self.forecasts, self._saved
        order = self._oldest_first if len(self.weights) < len(self._weights) else slice(None)
        issued = self._predictions[order], self._weights[order]
        columns = output_columns(read, as_span(self._rounds[order]), *issued, self.settings)
        knows_open = saved is not None and saved.open_rounds is not None
        write_output(path, read, columns, saved is not None, knows_open)

    def columns(self) -> dict[str, Any]:
        """The columns that `to_frame` gives, for the input's rounds."""
        from bayesbounds.online.output import output_columns

        return output_columns(
            self.forecasts, self.at, self.predictions, self.weights, self.settings
        )

    def plot(self, path: storage.PathLike | None = None) -> Figure:
        """Draw the first series' weights over time, and its regret or its fan of quantiles."""
        figure: Figure = self._reports("aggregation_plots").plot(self, path)
        return figure

    @property
    def _rounds(self) -> Ints:
        """All that this run issued."""
        return np.arange(len(self.forecasts.outcomes))[self._at]

    @property
    def _oldest_first(self) -> Ints:
        """An order for those, in which the state's open rounds come before the input's."""
        return np.roll(np.arange(len(self._weights)), -len(self.weights))

    @cached_property
    def _tallies(self) -> Floats:
        return self._tally(slice(None))

    def _tally(self, chosen: Ints | slice) -> Floats:
        """The state's tallies, with those of some of this run's rounds."""
        read = self.forecasts
        values = read.values[self._at][chosen, :, : len(self.experts) - self.settings.has_median]
        spoke = ~np.isnan(values)
        with np.errstate(invalid="ignore"):
            averages = values.sum(axis=2, where=spoke) / spoke.sum(axis=2)
        rivals = [self._predictions[chosen], np.asarray(read.medians)[self._at][chosen], averages]
        tallies = quantiles.tally(self.levels, rivals, read.outcomes[self._at][chosen])
        return tallies if self._saved is None else tallies + self._saved.tallies

    def _pooled(self, means: list[float]) -> float:
        pairs = zip(means, self.series.values(), strict=True)
        return sum(mean * card.rounds for mean, card in pairs if card.rounds) / max(self.rounds, 1)
