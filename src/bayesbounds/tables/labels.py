"""Labels as people type them, each held as one float: 1, 1.0, True and true are the same label."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np

from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.checks import all_within
from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.tables.cells import Spelling, as_text, is_missing, is_number
from bayesbounds.wording import listed, quoted

MOST_CLASSES = 100_000
_DECIMAL = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)
_EXACT_INTEGERS = 2**53
_BOOLEANS = {"true": 1.0, "false": 0.0}
# Beside other words, as in none, mild and severe, these are labels and not missing values.
_MAYBE_LABELS = ("none", "nil", "-", "–", "—")
_FEW_CLASSES, _MOST_LOOKED_UP = 4, 2**16


def exact_code(label: str) -> float:
    """A number's own value, or a hash of the text that is far above any number in use."""
    if _DECIMAL.fullmatch(label) and abs(float(label)) < _EXACT_INTEGERS:
        return float(label) + 0.0
    if label.casefold() in _BOOLEANS:
        return _BOOLEANS[label.casefold()]
    hashed = blake2b(label.encode(errors="replace"), digest_size=6).digest()
    return math.ldexp(2**48 + int.from_bytes(hashed), 300)


def loose_code(label: str) -> float:
    """As `exact_code`, in any letter case, and with yes and no, or pass and fail, as 1 and 0."""
    if label.isalpha() and is_number(label) and math.isfinite(value := Spelling().number(label)):
        return value
    return exact_code(label.casefold())


@dataclass(frozen=True)
class Classes:
    """The labels that a truth holds, and which of them is the positive one.

    Attributes:
        names: Each class's spelling by its code, in order of code.
        coding: `loose_code`, unless that would merge two of the classes.
        positive: The positive label's code, if it was given or the labels are 0 and 1.
    """

    names: Mapping[float, str]
    coding: Callable[[str], float]
    positive: float | None

    @classmethod
    def of(cls, labels: Iterable[object], positive: object = None) -> Classes:
        """From the distinct values of a truth, among which missing ones may be.

        >>> Classes.of(["1.0", 0, "", True]).names
        {0.0: '0', 1.0: '1.0'}
        """
        spelled = sorted({as_text(label).strip() for label in labels})
        if len(spelled) > MOST_CLASSES:
            raise too_many_classes()
        present = [label for label in spelled if not is_missing(label)]
        if not all(map(is_number, present)):
            present += [label for label in spelled if label.casefold() in _MAYBE_LABELS]
        is_loose = len(set(map(loose_code, present))) == len(set(map(exact_code, present)))
        coding = loose_code if is_loose or _only_yes_and_no(present) else exact_code
        names = dict(sorted({coding(label): label for label in reversed(present)}.items()))
        is_binary = names.keys() <= {0, 1}
        if positive is None:
            return cls(names, coding, 1.0 if is_binary else None)
        code = coding(as_text(positive).strip())
        if code not in names and not (is_binary and code in (0, 1)):
            raise InputError(
                f"--positive {quoted(positive)} is not among the truth's labels: "
                f"{listed(names.values())}."
            )
        return cls(names, coding, code)

    @property
    def positive_code(self) -> float:
        """`positive`, for a use that cannot do without it."""
        if self.positive is not None:
            return self.positive
        labels = sorted(self.names.values())
        evidence = (
            f"The truth's labels are {listed(labels)}, so --positive must say which one is flagged."
        )
        if len(self.names) > _FEW_CLASSES:
            raise InputError(evidence)
        readings = (
            Reading(f"{quoted(name)} is the positive label", {"positive": name}) for name in labels
        )
        raise AmbiguousError(evidence, *readings)

    @property
    def positive_name(self) -> str:
        return self.names.get(self.positive_code, as_text(self.positive_code))

    @property
    def is_zero_one(self) -> bool:
        """Whether a label is also the probability of the positive one."""
        return self.positive == 1 and self.names.keys() <= {0, 1}

    def code(self, label: str) -> float:
        """The code of a cell of text, or NaN if it is missing."""
        code = self.coding(label)
        return math.nan if code not in self.names and is_missing(label) else code

    def codes(self, text: Any) -> Floats:
        """`code` for each cell of an Arrow array of trimmed text."""
        from bayesbounds.tables.arrow import categories

        labels, rows = categories(text)
        return np.array([self.code(label) for label in labels], dtype=float)[rows]

    def places(self, codes: Floats) -> Ints:
        """Each code's place among the classes, or −1 if it is none of them."""
        known = self._codes
        if self._by_whole_number is not None:
            whole = np.fmax(np.fmin(codes, known[-1] + 1), -1).astype(np.int64)
            return np.where(whole == codes, self._by_whole_number[whole], -1)
        nearest = np.searchsorted(known[:-1], codes)
        return np.where(known[nearest] == codes, nearest, -1)

    def holds(self, codes: Floats) -> Flags:
        """Which codes are those of a class."""
        if len(self.names) > _FEW_CLASSES:
            return np.asarray(self.places(codes) >= 0)
        return np.asarray(np.logical_or.reduce([codes == code for code in self.names]))

    def holds_all(self, codes: Floats) -> bool:
        """Whether every code is that of a class. It is quick where they count up by one."""
        known = self._codes
        if self._by_whole_number is None or known[-1] - known[0] >= len(known):
            return bool(self.holds(codes).all())
        return all_within(codes, known[0], known[-1]) and np.array_equal(codes, np.floor(codes))

    @cached_property
    def _codes(self) -> Floats:
        return np.array([*self.names], dtype=float)

    @cached_property
    def _by_whole_number(self) -> Ints | None:
        """For classes that are small whole numbers, a table that is quicker than a search."""
        known = self._codes
        if known[0] < 0 or known[-1] > _MOST_LOOKED_UP or np.any(known % 1):
            return None
        table = np.full(int(known[-1]) + 2, -1)
        table[known.astype(np.int64)] = np.arange(len(known))
        return table


def distinct_numbers(values: Floats) -> list[float]:
    """The distinct values, found quickly where they are zeros and ones."""
    ones = np.count_nonzero(values == 1)
    if ones == np.count_nonzero(values):
        return [label for label, count in ((0.0, len(values) - ones), (1.0, ones)) if count]
    return [*np.unique(values).tolist()]


def is_positive(truth: Any, positive: object = None) -> Floats:
    """1 where the truth is the positive label, 0 where it is another, NaN where it is missing.

    Args:
        truth: Labels, as an array, a list, a Series or Arrow text.
        positive: Needed unless the labels are 0 and 1, or true and false.

    >>> is_positive(["cat", "Dog", None], "dog").tolist()
    [0.0, 1.0, nan]
    """
    if getattr(getattr(truth, "dtype", None), "kind", "O") in "biuf" and type(truth) is np.ndarray:
        codes = truth.astype(float, copy=False)
        classes = Classes.of(distinct_numbers(codes), positive)
    else:
        from bayesbounds.tables.arrow import categories
        from bayesbounds.tables.opening import open_table
        from bayesbounds.tables.table import Request

        table = open_table({"truth": truth}, "truth")
        if "truth" in table.numeric:
            numbers = table.read(Request(("truth",), keep_empty=True)).numbers
            return is_positive(numbers[:, 0], positive)
        text = table.read(Request((), ("truth",), keep_empty=True)).text["truth"]
        classes = Classes.of(categories(text)[0], positive)
        codes = classes.codes(text)
    flags: Floats = (codes == classes.positive_code).astype(float)
    flags[np.isnan(codes)] = np.nan
    return flags


def too_many_classes() -> InputError:
    return InputError(
        f"The truth has more than the limit of {MOST_CLASSES:,} different labels. If it is a "
        "quantity, work out each row's error and certify that as a score."
    )


def _only_yes_and_no(labels: list[str]) -> bool:
    """Whether these are two answers in any letter case, such as Yes, yes and NO."""
    return set(map(loose_code, labels)) <= {0, 1}
