"""What one cell of text means: a number, a missing value, or text."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from bayesbounds.errors import InputError
from bayesbounds.wording import quoted

MISSING = frozenset(
    [
        "",
        "na",
        "n/a",
        "#n/a",
        "<na>",
        "n.a.",
        "nan",
        "-nan",
        "null",
        "none",
        "nil",
        "\\n",
        "-",
        "–",
        "—",
    ]
)
_TRUE = ("true", "yes", "pass", "passed", "correct")
_FALSE = ("false", "no", "fail", "failed", "incorrect")
_OPPOSITE = dict(zip(_TRUE + _FALSE, _FALSE + _TRUE, strict=True))
_WORDS = {
    **dict.fromkeys(_TRUE, 1.0),
    **dict.fromkeys(_FALSE, 0.0),
    **dict.fromkeys(["inf", "+inf", "infinity"], math.inf),
    **dict.fromkeys(["-inf", "-infinity"], -math.inf),
}
_MATCH_RESULTS = {
    **dict.fromkeys(["win", "won"], 1.0),
    **dict.fromkeys(["tie", "tied", "draw"], 0.5),
    **dict.fromkeys(["loss", "lose", "lost"], 0.0),
}
_MARKS = {**dict.fromkeys("y✓✔✅", 1.0), **dict.fromkeys("n✗✘❌", 0.0)}
_NUMERIC_SHARE = 0.2
_SPACERS = " '’\u00a0\u202f"
_ONE_GROUP = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")  # 1,234 or 1.234


def _pattern(mark: str, grouper: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{grouper}{_SPACERS}]\d{{3}})+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?", re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_PLAIN = {
    ".": str.maketrans("", "", "," + _SPACERS),
    ",": str.maketrans(",", ".", "." + _SPACERS),
}


@dataclass(frozen=True)
class Spelling:
    """How a table writes numbers.

    Attributes:
        mark: The decimal mark.
        doubted: Marks for which a number such as 1,234 or 1.234 could be read either way.
    """

    mark: str = "."
    doubted: str = ","

    @classmethod
    def infer(cls, cells: Collection[str], separator: str, stated: str | None) -> Spelling:
        """From the user's word, or else from the cells that only one mark can explain."""
        if stated is not None:
            return cls("," if stated == "comma" else ".", "")
        marked = [cell for cell in cells if "," in cell]
        if not marked:  # Then one sure decimal point settles it, and the rest need no look.
            marked = [*islice((cell for cell in cells if _marks_of(cell) == ["."]), 1)]
        else:
            marked += [cell for cell in cells if "." in cell and "," not in cell]
        votes = dict.fromkeys(".,", 0)
        for fits in map(_marks_of, marked):
            if len(fits) == 1:
                votes[fits[0]] += 1
        if any(votes.values()):
            mark = "," if votes[","] and separator == ";" else max(votes, key=votes.__getitem__)
            return cls(mark, "," if mark == "." else ".") if all(votes.values()) else cls(mark, "")
        return cls(",", ".,") if separator == ";" else cls()

    def number(self, cell: str, percent_of: float = 1) -> float:
        """The cell's value, NaN if it is missing. Raises InputError if it is anything else."""
        text = _bare(cell)
        if text in MISSING:
            return math.nan
        if text in _WORDS:
            return _WORDS[text]
        if text in _MATCH_RESULTS:
            return _MATCH_RESULTS[text]
        if text in _MARKS:
            return _MARKS[text]
        digits = text.removesuffix("%").rstrip()
        if (grouped := _ONE_GROUP.fullmatch(digits)) and grouped[1] in self.doubted:
            raise InputError(
                f"{quoted(cell)} could have decimals or thousands. Pass --decimal point or "
                "--decimal comma."
            )
        if _PATTERNS[self.mark].fullmatch(digits):
            plain = digits.translate(_PLAIN[self.mark])
            if digits == text or percent_of == 100:
                return float(plain)
            return float(plain) / 100 if "e" in plain else float(plain + "e-2")
        if is_number(cell):
            raise InputError(
                f"{quoted(cell)} does not use the decimal mark {self.mark!r} that the file seems "
                "to use. Use one mark throughout, and name it with --decimal point or comma."
            )
        raise InputError(
            f"{quoted(cell)} is not a number. Correct the cell, empty it if the value is missing, "
            "or leave the column out with --ignore."
        )


def is_missing(cell: str) -> bool:
    return _bare(cell) in MISSING


def is_number(cell: str) -> bool:
    """Whether the cell is a number, in any spelling."""
    if cell.isascii() and cell.replace(".", "", 1).isdecimal():
        return True
    text = _bare(cell).removesuffix("%").rstrip()
    return bool(_PATTERNS["."].fullmatch(text) or text in _WORDS or _PATTERNS[","].fullmatch(text))


def mostly_numbers(cells: Sequence[str]) -> bool:
    """Whether enough of a column's cells are numbers that text among them is a fault.

    Win, tie and loss count as numbers only together: alone, "loss" may name a metric. So do Y
    and N, or ticks and crosses, in a column that holds nothing else.
    """
    if cells and is_number(cells[0]) and (len(cells) < 5 or is_number(cells[-1])):
        return True
    present = Counter(text for text in map(_bare, cells) if text not in MISSING)
    if {_MARKS.get(text) for text in present} == {0.0, 1.0}:
        return True
    results = {_MATCH_RESULTS.get(text) for text in present}
    is_match = results == {1.0} or len(results - {None}) > 1
    numbers = sum(
        count
        for text, count in present.items()
        if (is_match and text in _MATCH_RESULTS) or is_number(text)
    )
    return numbers >= _NUMERIC_SHARE * present.total()


def match_results(cells: Iterable[str]) -> set[float]:
    """The values of a column that holds nothing but wins, ties and losses. Any other has none."""
    words = set(map(_bare, cells)) - MISSING
    return {_MATCH_RESULTS[word] for word in words} if words <= _MATCH_RESULTS.keys() else set()


def is_name(cell: str, below: Iterable[str]) -> bool:
    """Whether the cell is text. "Correct" is, above values that are spelled in another way."""
    word = _bare(cell)
    if word in _MATCH_RESULTS:
        return not any(_bare(other) in _MATCH_RESULTS for other in below)
    if word not in _OPPOSITE:
        return not is_number(cell)
    values = {_bare(other) for other in below} - MISSING
    if not values:
        return word in ("correct", "passed")
    return values != {word} and _OPPOSITE[word] not in values


def as_text(value: object) -> str:
    """A value from a workbook or from JSON, as the cell that a CSV file would hold."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value).encode(errors="replace").decode()


@lru_cache(maxsize=2**15)
def plain_name(name: str) -> str:
    """A column's name without letter case, and with "_" between its words."""
    return re.sub(r"[\s_-]+|(?<=[a-z])(?=[A-Z])", "_", name.strip()).casefold()


def _marks_of(cell: str) -> list[str]:
    """The decimal marks with which the cell is a number."""
    text = _bare(cell).removesuffix("%").rstrip()
    return [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(text)]


def _bare(cell: str) -> str:
    return cell.strip().lower().replace("−", "-")
