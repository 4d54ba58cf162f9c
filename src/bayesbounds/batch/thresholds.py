"""`threshold`: where to cut a classifier's scores, with a guarantee on what is flagged."""

from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from bayesbounds.batch.flagging import Flagging
from bayesbounds.batch.scored_rows import read_scored
from bayesbounds.batch.sources import Settled
from bayesbounds.batch.targets import TARGETS
from bayesbounds.batch.threshold_settings import ThresholdSettings, as_table, is_plain
from bayesbounds.certificate import Certificate, Gate
from bayesbounds.claims.budget import Budget
from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import as_names
from bayesbounds.storage import PathLike
from bayesbounds.tables.options import ReadOptions
from bayesbounds.wording import applicable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_POINTS_A_CLASS = 30


class OperatingPoint(msgspec.Struct, frozen=True):
    """What one threshold did on the rows. A rate with no rows under it is None."""

    threshold: float
    precision: float | None
    recall: float | None
    false_positive_rate: float | None
    flagged: float | None


class ThresholdCertificate(Certificate, frozen=True, kw_only=True, tag="bayesbounds.threshold"):
    """A threshold at which a target surely holds. `bound` is the target, if it is met.

    Attributes:
        target: "precision", "recall" or "false_positive_rate".
        threshold: Flag scores at or above it. None if no threshold is safe.
        precision, recall, false_positive_rate: What was observed at the threshold. `estimate` is
            the one that is the target.
        flagged: The share of rows that the threshold flags.
        best_target: If no threshold is safe, the best target that could be tried on fresh rows.
        positive: The label that should be flagged.
        curve: What was observed at other thresholds, with no guarantee.
    """

    version: int = 1

    estimate: float | None  # type: ignore[assignment]
    target: str
    threshold: float | None
    precision: float | None
    recall: float | None
    false_positive_rate: float | None
    flagged: float | None
    best_target: float | None
    positive: str
    settings: ThresholdSettings
    curve: tuple[OperatingPoint, ...]

    reported_in = "thresholds"

    def plot(self, path: PathLike | None = None) -> Figure:
        """Draw the trade-off and the chosen threshold, and save it if a path is given."""
        figure: Figure = self._reports().plot(self, path)
        return figure


def threshold(
    scores: Any,
    truth: Any,
    *,
    precision: float | str | None = None,
    recall: float | str | None = None,
    false_positive_rate: float | str | None = None,
    confidence: float = 0.95,
    positive: object = None,
    score_range: tuple[float, float] = (0, 1),
    column: str | None = None,
    id: Any = None,
    group: Any = None,
    ignore: str | list[str] | None = None,
    skip_unscored: bool = False,
    **reading: Any,
) -> ThresholdCertificate:
    """Choose the threshold that surely meets one target on future rows like these.

    Args:
        scores: One model's scores on rows that it was not fitted on, higher for the positive
            label. Or a table that holds them: a path, a frame or a dict of columns.
        truth: The rows' labels, or the name of their column. Series are matched by index.
        precision: At least this share of flagged rows must be positive.
        recall: At least this share of positive rows must be flagged.
        false_positive_rate: At most this share of negative rows may be flagged.
        confidence: The chance that the threshold meets the target.
        positive: The label to flag, unless the labels are 0 and 1, or true and false.
        score_range: For a precision, the range that scores can take: (0, 100) for percentages,
            (-inf, inf) for logits, (-inf, 0) for log-probabilities.
        column: The column of scores, if the table has several.
        id: What names each example, as columns or values. Its repeats count once together.
        group: What marks related rows, as a column or values. Each group counts once.
        ignore: Columns to leave unread.
        skip_unscored: Leave out rows that have no truth.
        reading: The fields of `ReadOptions`.

    >>> rng = np.random.default_rng(0)
    >>> scores = rng.random(5000)
    >>> result = threshold(scores, rng.random(5000) < scores, precision=0.8)
    >>> round(result.threshold, 2), round(result.precision, 2)
    (0.67, 0.83)
    """
    if is_plain(scores):  # An array has no row of totals.
        reading = {"last_row": "example"} | reading
    options = ReadOptions.of(reading)
    table, said = as_table(scores, column=column or options.metric, truth=truth, id=id, group=group)
    settings = ThresholdSettings.checked(
        {"precision": precision, "recall": recall, "false_positive_rate": false_positive_rate},
        confidence,
        score_range,
        positive,
        ignore=as_names(ignore),
        skip_unscored=skip_unscored,
        reading=options,
        **said,
    )
    return threshold_with(table, settings)


def threshold_with(data: Any, settings: ThresholdSettings) -> ThresholdCertificate:
    """`threshold` on a table, with the settings that a certificate stores."""
    scored, budget = read_scored(data, settings), Budget.of(settings.confidence)
    rows = Flagging.of(scored.scores, scored.is_positive, scored.groups)
    kind, level = TARGETS[settings.target], settings.level
    target = kind(rows, budget.split(kind.noun)[kind.noun].spend(), settings.score_range)
    found = target.threshold(level)
    observed = dict.fromkeys(OperatingPoint.__struct_fields__)
    if found is not None:
        observed = msgspec.structs.asdict(_points(rows, np.array([found]))[0])
    said = {
        "Positive rows mostly score below negative ones. Check that the scores are those of the "
        "positive label.": _is_reversed(rows),
        "No row here reaches this threshold.": observed["flagged"] == 0,
    }
    gate = Gate(
        judged=f"the true {kind.noun} at the threshold",
        at_least=None if kind.worst else level,
        at_most=level if kind.worst else None,
        met=found is not None,
    )
    return ThresholdCertificate(
        subject="threshold",
        method=kind.method,
        confidence=settings.confidence,
        n=rows.n,
        estimate=observed[kind.name],
        bound=kind.worst if found is None else level,
        vacuous=found is None,
        weights={},
        kl=0.0,
        assumptions=(
            f"Assumes independent {scored.unit}s like your future ones, on which the model was "
            "not fitted or chosen, and a target that was fixed before seeing them.",
        ),
        notes=(*scored.notes, *applicable(said)),
        digest=scored.digest,
        shares=budget.shares,
        read=scored.read,
        gate=gate,
        target=kind.name,
        best_target=target.best_level() if found is None else None,
        positive=scored.positive,
        settings=settings,
        curve=_points(rows, _spread_thresholds(rows, found)),
        **observed,  # type: ignore[arg-type]
    )


def threshold_again(stated: ThresholdCertificate, data: Any) -> ThresholdCertificate:
    """The certificate that this table gives with the stated one's settings, for `verify`."""
    return threshold_with(Settled(data, ()), stated.settings)


def _points(rows: Flagging, thresholds: Floats) -> tuple[OperatingPoint, ...]:
    right, wrong = rows.positives.flagged(thresholds), rows.negatives.flagged(thresholds)
    positives, negatives = rows.positives.total, rows.negatives.total
    return tuple(
        OperatingPoint(
            cut,
            _rate(hits, hits + alarms),
            _rate(hits, positives),
            _rate(alarms, negatives),
            _rate(hits + alarms, positives + negatives),
        )
        for cut, hits, alarms in zip(*np.array([thresholds, right, wrong]).tolist(), strict=True)
    )


def _rate(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _spread_thresholds(rows: Flagging, found: float | None) -> Floats:
    """The threshold found, and scores at even ranks of each class."""
    chosen = [np.array([] if found is None else [found])]
    for scores in (rows.positives.scores, rows.negatives.scores):
        if len(scores):
            chosen.append(scores[np.linspace(0, len(scores) - 1, _POINTS_A_CLASS).astype(int)])
    thresholds = np.unique(np.concatenate(chosen)) + 0.0
    return np.asarray(thresholds[np.isfinite(thresholds)])


def _is_reversed(rows: Flagging) -> bool:
    positives, negatives = rows.positives.scores, rows.negatives.scores
    if not len(positives) or not len(negatives):
        return False
    return bool(positives[len(positives) // 2] < negatives[len(negatives) // 4])
