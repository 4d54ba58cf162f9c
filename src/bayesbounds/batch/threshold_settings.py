"""The arguments of `threshold`: its settings, and its data as one table."""

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from bayesbounds.claims.levels import in_units
from bayesbounds.claims.settings import Settings
from bayesbounds.core.checks import as_names, failure_probability, number, within
from bayesbounds.core.scale import Scale
from bayesbounds.errors import InputError
from bayesbounds.tables.aligning import aligned
from bayesbounds.tables.cells import as_text
from bayesbounds.tables.opening import is_dask_frame, is_frame, is_path


class ThresholdSettings(Settings, frozen=True, kw_only=True):
    """Everything that a threshold depends on besides the data.

    Attributes:
        target: "precision", "recall" or "false_positive_rate".
        level: The value that it must reach.
    """

    target: str
    level: float
    truth: str
    positive: str | None = None
    skip_unscored: bool = False

    @classmethod
    def checked(
        cls,
        levels: Mapping[str, float | str | None],
        confidence: float,
        score_range: tuple[float, float],
        positive: object,
        **others: Any,
    ) -> Self:
        """From the user's arguments, with a level for just one of the targets."""
        given = {target: level for target, level in levels.items() if level is not None}
        if len(given) != 1:
            raise InputError("Give one target: --precision, --recall or --false-positive-rate.")
        ((target, level),) = given.items()
        level = in_units(target, level, Scale(0, 1))
        failure_probability(confidence)
        ends = within("score_range", score_range, -math.inf, math.inf).tolist()
        if np.shape(ends) != (2,) or not ends[0] < ends[1]:
            raise InputError(f"score_range must be a low end and a higher one; got {score_range}.")
        return cls(
            target=target,
            level=number(f"{target} (a fraction, such as 0.9)", level, 0, 1, "()"),
            confidence=float(confidence),
            score_range=(ends[0], ends[1]),
            positive=None if positive is None else as_text(positive),
            **others,
        )


def as_table(scores: Any, column: Any, **beside: Any) -> tuple[Any, dict[str, Any]]:
    """One table, and its columns by option. What is `beside` the scores is names or values.

    Plain scores become the column "score", and other values a column named for their option.
    """
    values = {option: given for option, given in beside.items() if _holds_values(option, given)}
    if is_plain(scores) and "truth" in values:
        scores, column = _as_one_column(scores), "score"
    if is_path(scores) or is_dask_frame(scores) or _is_list_of(scores, is_path):
        if values:
            option = next(iter(values))
            raise InputError(f"With a file or a Dask frame, {option} must name a column.")
    elif is_plain(scores):
        raise InputError("truth must hold each row's label, unless scores is a table.")
    else:
        scores, added = _joined(scores, values)
        beside |= added
    if beside["truth"] is None or len(as_names(column)) > 1:
        raise InputError("threshold needs one column of scores, and the truth.")
    return scores, {
        "column": as_names(column),
        "truth": str(beside["truth"]),
        "id": as_names(beside["id"]),
        "group": None if beside["group"] is None else str(beside["group"]),
    }


def is_plain(scores: Any) -> bool:
    """Whether these are the scores themselves, and no table."""
    is_table = is_frame(scores) or is_dask_frame(scores) or isinstance(scores, Mapping)
    return not (is_table or is_path(scores) or _is_list_of(scores, _is_record))


def _holds_values(option: str, given: Any) -> bool:
    if given is None or isinstance(given, str | int):
        return False
    return not (option == "id" and _is_list_of(given, lambda name: isinstance(name, str), most=8))


def _is_list_of(given: Any, test: Any, most: float = math.inf) -> bool:
    return isinstance(given, list | tuple) and 0 < len(given) <= most and all(map(test, given))


def _is_record(row: object) -> bool:
    return isinstance(row, Mapping)


def _as_one_column(scores: Any) -> Any:
    if hasattr(scores, "to_frame"):
        return scores.to_frame("score")
    if len(getattr(scores, "shape", ())) == 2 and scores.shape[1] == 1:
        scores = scores[:, 0]
    if np.ndim(scores) != 1:
        raise InputError(
            "scores must hold one number for each row. From predict_proba, pass the positive "
            "label's column, such as probabilities[:, 1]."
        )
    return {"score": scores}


def _joined(table: Any, values: dict[str, Any]) -> tuple[Any, dict[str, str]]:
    """The table with these columns added, and their names by option."""
    from bayesbounds.tables.formats.frames import PANDAS_INDEX, as_arrow

    if isinstance(table, list | tuple):
        keys = {key: None for record in table for key in record}
        table = {key: [record.get(key) for record in table] for key in keys}
    table, *columns = aligned(scores=table, **values)
    joined, names = as_arrow("scores", table), {}
    index = PANDAS_INDEX.format(0)
    if index in joined.column_names and getattr(getattr(table, "index", 0), "is_unique", False):
        joined = joined.drop_columns([index])  # It shows no repeats, and is slow to search.
    for option, column in zip(values, columns, strict=True):
        if getattr(column, "shape", ())[1:] == (1,):
            column = np.asarray(column)[:, 0]
        added = as_arrow(option, {option: column})[option]
        if len(added) != len(joined):
            raise InputError(
                f"scores and {option} differ in length: {len(joined):,} and {len(added):,}."
            )
        names[option] = f"{option} (given)" if option in joined.column_names else option
        joined = joined.append_column(names[option], added)
    return joined, names
