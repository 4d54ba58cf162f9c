"""The rounds that await outcomes. A state keeps them, and the next run issues them again."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
import numpy as np

from bayesbounds import storage
from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.digest import cell_sums, column_keys
from bayesbounds.online.forecasts import Forecasts, Reopened
from bayesbounds.wording import counted, listed


class OpenRounds(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Rounds that were issued but not counted. Numbers are little-endian doubles.

    Attributes:
        series: The name of each round's series.
        text: Their labels, and the other columns that outcomes may be matched by.
        numbers: Their forecasts as read, outcomes, times, origins, stamps and combined forecasts.
    """

    series: tuple[str, ...] = ()
    text: dict[str, tuple[str, ...]] = {}
    numbers: tuple[bytes, bytes, bytes, bytes, bytes, bytes] = (b"",) * 6
    checksum: str = ""

    @classmethod
    def of(cls, read: Forecasts, rows: Ints, predictions: Floats) -> OpenRounds:
        if not len(rows):
            return cls()
        values = read.values if read.values_as_read is None else read.values_as_read
        columns = (values, read.outcomes, read.times, read.origins, read.stamps)
        parts = [*(np.empty(0) if c is None else c[rows] for c in columns), predictions]
        forecasts, outcomes, times, origins, stamps, issued = (
            part.astype("<f8").tobytes() for part in parts
        )
        return cls(
            series=tuple(_series_names(read)[rows].tolist()),
            text={name: _cells(text, rows) for name, text in (read.naming | read.labels).items()},
            numbers=(forecasts, outcomes, times, origins, stamps, issued),
            checksum=storage.checksum(*(part.ravel() for part in parts)),
        )

    def restore(self, path: storage.PathLike) -> Forecasts | None:
        """The rounds, with each one's forecasts in one row. None if there are none."""
        if not (count := len(self.series)):
            return None
        with storage.restoring(path):
            parts = [np.frombuffer(data, "<f8").astype(float) for data in self.numbers]
            lengths = {count, len(parts[1]), *map(len, self.text.values())}
            if storage.checksum(*parts) != self.checksum or len(lengths) > 1:
                raise ValueError("its checksum does not match")
        values, outcomes, *clocks, issued = parts
        kept = Forecasts(str(path), values.reshape(count, 1, -1), (), lambda *_: str(path))
        kept.outcomes, kept.issued = outcomes, issued.reshape(count, -1)
        kept.times, kept.origins, kept.stamps = (c if len(c) else None for c in clocks)
        names, kept.series = np.unique(self.series, return_inverse=True)
        kept.series_names = names.tolist()
        kept.labels = {name: _text(cells) for name, cells in self.text.items()}
        return kept


def with_kept(text: Any, kept: Forecasts, column: str, rows: Ints | slice = slice(None)) -> Any:
    """A column of the input's rounds, and then of these kept ones. It is blank if they lack it."""
    import pyarrow as pa

    own = kept.labels.get(column, _text([""] * len(kept.outcomes)))
    own = own[rows] if isinstance(rows, slice) else _text(_cells(own, rows))
    return pa.concat_arrays([text, own.cast(text.type)])


def reopen(read: Forecasts, kept: Forecasts) -> None:
    """Put the state's open rounds after the input's, but for those that the input has again."""
    count = len(read.outcomes)
    can_join = read.times is not None and kept.times is not None
    can_join &= (read.origins is None) == (kept.origins is None)
    rows = _places(read, kept, can_join)
    is_fed, absent = rows >= 0, np.flatnonzero(rows < 0)
    if can_join:  # An outcome that an earlier run gave need not be given again.
        known = read.outcomes[rows[is_fed]]
        read.outcomes = read.outcomes.copy()
        read.outcomes[rows[is_fed]] = np.where(np.isnan(known), kept.outcomes[is_fed], known)
    if can_join and len(absent):
        rows[absent] = count + np.arange(len(absent))
        _append(read, kept, absent)
        read.notes.append(f"The state adds {counted(len(absent), 'round')} that it kept open.")
    elif len(absent):
        rounds = listed(_described(kept, row) for row in absent.tolist())
        read.notes.append(
            f"Never to be learned from: {counted(len(absent), 'round')} of the last run, which had "
            f"no outcome and {'is' if len(absent) == 1 else 'are'} not in {read.name} "
            f"({rounds}). A state can keep such rounds "
            "only while the tables have the same columns of time."
        )
    read.reopened = Reopened(kept, rows, len(read.outcomes) - count)


def _places(read: Forecasts, kept: Forecasts, by_time: bool) -> Ints:
    """Where the input has each kept round, or −1. Rounds without times go by their forecasts."""
    if not by_time:
        keys = column_keys([*map(str, range(read.values[0].size))])
        return _matched(
            read, kept, lambda one: [cell_sums(one.values.reshape(len(one.values), -1), keys)]
        )
    rows = _matched(read, kept, lambda one: [c for c in (one.times, one.origins) if c is not None])
    if (rows < 0).any() and read.labels.keys() <= kept.labels.keys():
        # The names of series, and times that come from horizons, depend on what else a file has.
        from bayesbounds.tables.arrow import categories, joined_cells

        both = [with_kept(text, kept, column) for column, text in read.labels.items()]
        codes = categories(joined_cells(both))[1]
        return np.where(rows < 0, _paired(codes, len(read.outcomes)), rows)
    return rows


def _matched(read: Forecasts, kept: Forecasts, keys: Callable[[Forecasts], list[Any]]) -> Ints:
    from bayesbounds.tables.columns.held import joint_codes, ranks

    pairs = zip(*([_series_names(one), *keys(one)] for one in (read, kept)), strict=True)
    codes = [ranks(np.concatenate(pair)) for pair in pairs]
    return _paired(joint_codes(codes, len(codes[0])), len(read.outcomes))


def _paired(codes: Ints, count: int) -> Ints:
    """For each code after the first `count`, a place of its own among those, or −1."""
    free: dict[int, list[int]] = {}
    for row in np.flatnonzero(np.isin(codes[:count], codes[count:])).tolist():
        free.setdefault(int(codes[row]), []).append(row)
    places = [free[code].pop() if free.get(code) else -1 for code in codes[count:][::-1].tolist()]
    return np.array(places[::-1], np.int64)


def _append(read: Forecasts, kept: Forecasts, rows: Ints) -> None:
    count, place = len(read.outcomes), read.place
    with storage.restoring(kept.name):
        values = kept.values[rows].reshape(len(rows), *read.values.shape[1:])
    read.values = np.concatenate([read.values, values])
    for name in ("outcomes", "times", "origins", "stamps"):
        if (own := getattr(read, name)) is not None:
            theirs = getattr(kept, name)
            theirs = np.zeros(len(kept.outcomes)) if theirs is None else theirs
            setattr(read, name, np.append(own, theirs[rows]))
    if read.series is not None:
        names = _series_names(kept)[rows].tolist()
        read.series_names = list(dict.fromkeys([*read.series_names, *names]))
        codes = {name: code for code, name in enumerate(read.series_names)}
        read.series = np.append(read.series, [codes[name] for name in names])
    for columns in (read.labels, read.naming):
        columns.update({name: with_kept(text, kept, name, rows) for name, text in columns.items()})
    read.place = lambda row, column: (
        place(row, column)
        if row < count
        else f"the state's round {_described(kept, int(rows[row - count]))}"
    )


def _described(kept: Forecasts, row: int) -> str:
    labels = [text[row].as_py() for text in kept.labels.values()]
    if kept.times is None:
        labels += ["forecasts", *(f"{value:g}" for value in kept.values[row, 0, :3])]
    return " ".join(labels)


def _series_names(read: Forecasts) -> Any:
    codes = np.zeros(len(read.outcomes), np.int64) if read.series is None else read.series
    return np.array(read.series_names)[codes]


def _cells(text: Any, rows: Ints) -> tuple[str, ...]:
    from bayesbounds.tables.arrow import take_text

    return tuple(take_text(text, rows).to_pylist())


def _text(cells: Sequence[str]) -> Any:
    import pyarrow as pa

    return pa.array(cells, pa.string())
