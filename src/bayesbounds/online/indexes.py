"""The times that pandas keeps in an index or as periods, in a form that tables read as times."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayesbounds.online.wanted import Wanted


def with_index(source: Any, outcomes: Any, wanted: Wanted) -> Any:
    """Columns that share an index, as a frame that has it. Others come back as they are.

    An array takes the outcomes' index only if that shows its rows to be out of time order.
    """
    members = list(source.values()) if isinstance(source, Mapping) else []
    indexes = [one.index for one in (*members, outcomes) if hasattr(one, "iloc")]
    if wanted.is_untimed or not indexes or not all(map(indexes[0].equals, indexes)):
        return source
    import pandas as pd

    index = indexes[0]
    if members:
        is_plain = index.names == [None] and index.dtype.kind in "iu"
        if is_plain or any(np.shape(one) != index.shape for one in members):
            return source
        columns = {str(name): getattr(one, "array", one) for name, one in source.items()}
        return pd.DataFrame(columns, index=index)
    is_dated = isinstance(index, pd.DatetimeIndex | pd.PeriodIndex)
    is_array = isinstance(source, np.ndarray) and source.ndim == 2 and len(source) == len(index)
    if is_dated and is_array and not index.is_monotonic_increasing:
        return pd.DataFrame(source, index=index)
    return source


def with_periods_spelled(source: Any, wanted: Wanted) -> Any:
    """A pandas frame with its periods as text such as 2024-01. Arrow would make them counts."""
    if not (hasattr(source, "iloc") and hasattr(source, "columns")) or wanted.is_untimed:
        return source
    if hasattr(source, "to_delayed"):
        return source
    import pandas as pd

    def spelled(values: Any) -> Any:
        if not isinstance(values.dtype, pd.PeriodDtype):
            return values
        periods = pd.PeriodIndex(values)
        if _are_counted(periods.dropna(), wanted.last_time):
            return values
        is_yearly = periods.freqstr.startswith("Y")  # A year alone would look like any number.
        text = (periods.start_time if is_yearly else periods).astype(str)
        return text.where(periods.notna(), "")

    frame = source.copy(deep=False)
    for place, kind in enumerate(source.dtypes):
        if isinstance(kind, pd.PeriodDtype):
            frame.isetitem(place, spelled(source.iloc[:, place]).array)
    if isinstance(index := source.index, pd.MultiIndex):
        frame.index = index.set_levels([*map(spelled, index.levels)])
    else:
        frame.index = spelled(index)
    return frame


def _are_counted(periods: Any, last_time: float | None) -> bool:
    """Whether a state's last time is a count of periods, as in version 1, rather than seconds."""
    if last_time is None or not len(periods):
        return False
    seconds = periods[0].start_time.timestamp()
    return bool(abs(last_time - periods[0].ordinal) < min(abs(last_time - seconds), 1e6))
