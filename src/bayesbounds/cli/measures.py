"""The options of certify and compare that say what is measured."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Group, Parameter

_TABLE = """\
| `--measure` | of | it is |
|---|---|---|
| accuracy | labels | the share that is right (the default with a truth) |
| precision | labels | the share of flagged rows that are positive |
| recall | labels | the share of positive rows that are flagged |
| specificity | labels | the share of other rows that are not flagged |
| f1 | labels | the harmonic mean of precision and recall |
| macro-f1 | labels | the classes' average F1 |
| balanced-accuracy | labels | the classes' average recall |
| auc | probabilities | the chance that a positive outranks a negative |
| brier | probabilities | the mean squared error; lower is better |
| median, p95, p99.9… | scores | that percentile; it needs no range |
| pass@K | repeats | the chance of a pass within K tries |
"""


@dataclass(frozen=True, kw_only=True)
class MeasureOptions:
    """What to bound in place of the mean score.

    Args:
        truth: The column of true labels. The other columns are then predictions: labels, or
            probabilities of the positive label.
        measure: One from the table above.
        positive: The label that is flagged, unless the labels are 0/1 or true/false.
        macro: Average over the slices of this column equally.
        weight: Weigh each example by this column.
        max_weight: The most that --weight or --per could ever be in one row.
        per: Bound the total of the scores over the total of this column.
        clip: Bound the mean of the values clipped to --score-range.
    """

    truth: str | None = None
    measure: str | None = None
    positive: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    macro: str | None = None
    weight: str | None = None
    max_weight: float | None = None
    per: str | None = None
    clip: bool = False


THE_MEAN = MeasureOptions()
Measuring = Annotated[
    MeasureOptions, Parameter(name="*", group=Group("Measures", sort_key=2, help=_TABLE))
]
