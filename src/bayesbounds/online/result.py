"""The result of `aggregate`."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesbounds import storage
from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.checks import Weights
from bayesbounds.display import Displayed
from bayesbounds.errors import InputError
from bayesbounds.online import hindsight
from bayesbounds.online.arguments import blended
from bayesbounds.online.forecasts import Forecasts
from bayesbounds.online.hindsight import Mixture
from bayesbounds.online.rules import rule_named
from bayesbounds.online.scorecard import Regret, Scorecard
from bayesbounds.online.series import Series, SeriesRun, as_span
from bayesbounds.online.settings import CUSTOM, Settings
from bayesbounds.online.state import AggregatorState, SeriesState
from bayesbounds.wording import applicable, counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_QUICK_CELLS, _QUICK_SERIES = 500_000, 20
_CHECKPOINTS = 150


class Aggregation(Displayed):
    """Forecasts, weights and regret. Over many series, losses pool and regrets and bounds add.

    Attributes:
        predictions: The combined forecast for each row, in the input's order.
        weights: Rows × experts, as used for each forecast.
        experts: The experts' names.
        classes: For probabilities of several classes, the order of a prediction's entries.
        series: Each series' `Scorecard`. A lone series has the name "".
        rounds: The number of rounds with an outcome, those of a resumed state included.
        total_loss: The combined forecast's loss over them.
        loss: The same for a round, on average.
        average_loss: The mean loss of the plain average of the forecasts.
    """

    def __init__(
        self,
        read: Forecasts,
        settings: Settings,
        prepared: list[Series],
        runs: list[SeriesRun],
        earlier: dict[str, SeriesState],
    ) -> None:
        self.settings = settings
        self.experts = read.experts
        self._read = read
        self._prepared = prepared
        self.series = {one.name: done.scorecard for one, done in zip(prepared, runs, strict=True)}
        self.classes = read.classes
        self._rows: Ints | slice = prepared[0].rows
        self.weights = runs[0].weights
        if not isinstance(self._rows, slice):
            rows = np.concatenate([np.asarray(one.rows) for one in prepared])
            order = as_span(np.argsort(rows, kind="stable"))
            self._rows = as_span(rows[order])
            self.weights = np.concatenate([done.weights for done in runs])[order]
        self.predictions = blended(self.weights, read.values[self._rows], settings.loss)
        self._runs, self._earlier = runs, earlier
        cards = self.series.values()
        self.rounds = sum(card.rounds for card in cards)
        self.total_loss = sum(card.total_loss for card in cards)
        self.loss = self.total_loss / max(self.rounds, 1)
        self.average_loss = self._pooled([card.average_loss for card in cards])

    @property
    def rows(self) -> Ints:
        """The input's rows that `predictions` are for: all but those that a state had seen."""
        return np.arange(len(self._read.outcomes))[self._rows]

    @property
    def regret(self) -> float:
        """The total loss less the best expert's."""
        return sum(card.regret for card in self.series.values())

    @property
    def regret_bound(self) -> float:
        """The proven bound on `regret`, for the rule, gaps and delays of this run."""
        return sum(card.regret_bound for card in self.series.values())

    @property
    def best_expert(self) -> str | None:
        """The best expert in hindsight; None if the series differ on it."""
        names = {card.best_expert for card in self.series.values()}
        return names.pop() if len(names) == 1 else None

    @property
    def best_expert_loss(self) -> float:
        """The best expert's mean loss, choosing anew for each series."""
        return self._pooled([c.expert_losses.get(c.best_expert, 0.0) for c in self.series.values()])

    @cached_property
    def best_mixtures(self) -> dict[str, Mixture]:
        """Each series' best fixed convex blend in hindsight, computed when first asked for."""
        if self.is_resumed:
            raise InputError(
                "The best mixture needs all rows, and a resumed state does not keep them."
            )
        return {one.name: hindsight.best_mixture(one.start, one.rounds) for one in self._prepared}

    @property
    def best_mixture(self) -> Mixture:
        """The best fixed convex blend. Over many series: the mean weights and the pooled loss."""
        found = self.best_mixtures.values()
        weights = {name: float(np.mean([m.weights[name] for m in found])) for name in self.experts}
        return Mixture(weights, self._pooled([mixture.loss for mixture in found]))

    @property
    def is_resumed(self) -> bool:
        return any(one.start.issued for one in self._prepared)

    @property
    def notes(self) -> list[str]:
        """What was done to the input."""
        read, skipped = self._read, sum(one.skipped for one in self._prepared)
        open_rows = int(np.isnan(read.outcomes[self._rows]).sum())
        said = {
            f"{counted(skipped, 'row')} skipped: the state had counted them.": skipped,
            f"{counted(open_rows, 'row')} without an outcome: forecast, but not scored.": open_rows,
            "An outcome is used only from the first cutoff at or after its time.": read.cutoffs
            is not None,
            "Rows that share a time are taken in turn; if their outcomes arrive together, use "
            "--delay.": (
                read.times is not None
                and read.cutoffs is None
                and not self.settings.delay
                and any(np.any(np.diff(read.times[one.rows]) == 0) for one in self._prepared)
            ),
        }
        return [*read.notes, *applicable(said)]

    @property
    def formula(self) -> str:
        return str(rule_named(self.settings.rule).FORMULA)

    @property
    def state(self) -> AggregatorState:
        """The state after this run, for a run that was given a `state` file."""
        kept = {
            one.name: done.state(one) for one, done in zip(self._prepared, self._runs, strict=True)
        }
        return AggregatorState(
            settings=self.settings,
            experts=self.experts,
            classes=self._read.classes,
            series=self._earlier | kept,
        )

    def open_forecasts(self, most: int) -> list[tuple[str, Floats]]:
        """The last few rows without an outcome, each with its combined forecast."""
        read, rows = self._read, self.rows
        found = []
        for at in np.flatnonzero(np.isnan(read.outcomes[rows]))[-most:].tolist():
            labels = " ".join(text[rows[at]].as_py() for text in read.labels.values())
            found.append((labels or read.place(rows[at], None), self.predictions[at]))
        return found

    @property
    def covers_blends(self) -> bool:
        """Whether the bound against weights q also holds against the forecasts blended by q."""
        exact = (
            self.settings.delay == 0 and self._read.cutoffs is None and self.settings.loss != CUSTOM
        )
        gaps = any(card.has_gaps for card in self.series.values())
        return bool(rule_named(self.settings.rule).COVERS_BLENDS and exact and not gaps)

    def regret_against(self, q: Weights) -> Regret:
        """The regret against the experts' losses averaged under q, and its bound."""
        pairs = [card.regret_against(q) for card in self.series.values()]
        return Regret(sum(pair.regret for pair in pairs), sum(pair.bound for pair in pairs))

    def quick_mixture(self) -> Mixture | None:
        """`best_mixture` if it is known already or quick to find, else None."""
        quick = self._read.values.size <= _QUICK_CELLS and len(self.series) <= _QUICK_SERIES
        wanted = "best_mixtures" in vars(self) or (quick and not self.is_resumed)
        return self.best_mixture if wanted and self.rounds else None

    reported_in = "aggregation"

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        totals = (
            "rounds",
            "loss",
            "total_loss",
            "average_loss",
            "best_expert",
            "regret",
            "regret_bound",
        )
        mixture = self.quick_mixture()
        return {
            "rule": self.settings.rule,
            "loss_function": self.settings.loss,
            **{
                name: getattr(self, name)
                for name in (*totals, "best_expert_loss", "experts", "notes")
            },
            "best_mixture": None if mixture is None else mixture._asdict(),
            "series": {
                name: {
                    key: getattr(card, key) for key in (*totals, "expert_losses", "next_weights")
                }
                for name, card in self.series.items()
            },
            **{name: getattr(self, name) for name in ("rows", "predictions", "weights")},
        }

    def write(self, path: storage.PathLike) -> None:
        """Write each row's labels, outcome, forecast and weights as .csv, .tsv or .parquet."""
        from bayesbounds.tables.arrow import take_text
        from bayesbounds.tables.writing import write_table

        read = self._read
        columns = {name: take_text(text, self._rows) for name, text in read.labels.items()}
        if self.settings.needs_outcomes and not read.classes:
            columns[read.outcome_name] = read.outcomes[self._rows]
        names = [f"prediction:{label}" for label in read.classes] or ["prediction"]
        columns |= dict(
            zip(names, self.predictions.reshape(len(self.weights), len(names)).T, strict=True)
        )
        columns |= {f"weight_{name}": self.weights[:, k] for k, name in enumerate(self.experts)}
        write_table(path, columns)

    def plot(self, path: storage.PathLike | None = None) -> Figure:
        """Draw the first series' weights over time, and its regret against the bound."""
        first = self._prepared[0]
        title = (
            ""
            if len(self.series) == 1
            else f"{first.name}, the first of {len(self.series):,} series"
        )
        figure: Figure = self._reports().plot(
            title, self.experts, self._runs[0].weights, _regret_path(first), path
        )
        return figure

    def _pooled(self, means: list[float]) -> float:
        pairs = zip(means, self.series.values(), strict=True)
        return sum(mean * card.rounds for mean, card in pairs if card.rounds) / max(self.rounds, 1)


def _regret_path(series: Series) -> Floats:
    """Rounds issued, regret and bound at some checkpoints, by running the series again."""
    learner, done, path = series.start.copy(), 0, []
    for stop in np.unique(np.linspace(0, len(series.rounds), _CHECKPOINTS).astype(int)).tolist():
        learner.feed(series.rounds[done:stop])
        card, done = Scorecard(learner), stop
        path.append((series.start.issued + stop, card.regret, card.regret_bound))
    return np.array(path).T
