"""No Series is matched by position where it has an index."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import bayesbounds as bb
from bayesbounds.tables.aligning import aligned

SERIES = pd.Series([1, 0, 0.5], index=["a", "b", "c"])


def test_rows_follow_the_first_index():
    _, frame, columns, scalar, nothing = aligned(
        y=SERIES, X=SERIES[::-1].to_frame("x"), more={"z": SERIES.sort_values()}, k=2, w=None
    )
    assert frame.x.tolist() == columns["z"].tolist() == [1, 0, 0.5]
    assert (scalar, nothing) == (2, None)


def test_equal_indexes_change_nothing_even_with_repeats():
    twice, array = pd.concat([SERIES, SERIES]), np.arange(6)
    found = aligned(a=array, b=twice, c=twice * 2)
    assert found[0] is array
    assert found[1] is twice


@pytest.mark.parametrize(
    ("others", "cause"),
    [
        ({"x": SERIES.reset_index(drop=True)}, "only y has the label 'a'"),
        ({"x": SERIES.reindex([*"abcd"])}, "only x has the label 'd'"),
        ({"x": SERIES.set_axis([*"aab"])}, "x repeats the label 'a'"),
        ({"x": SERIES[::-1], "w": {"p": [1, 2, 3]}}, r"w\['p'\] has none"),
    ],
)
def test_what_cannot_be_matched_is_refused(others, cause):
    with pytest.raises(bb.InputError, match=cause):
        aligned(y=SERIES, **others)


def test_a_dict_of_columns_is_joined_by_label():
    result = bb.certify({"x": SERIES, "y": SERIES[::-1]}, baseline="x")
    assert result.estimate == 0
    with pytest.raises(bb.InputError, match="has none"):
        bb.certify({"x": SERIES, "y": SERIES[::-1], "z": [0, 0, 1]})


def test_rows_that_are_series_are_matched_by_label():
    assert bb.certify([SERIES, SERIES[::-1]]).digest == bb.certify([SERIES, SERIES]).digest


def test_a_lazy_frame_is_read_without_a_warning(recwarn):
    assert bb.certify(pl.LazyFrame({"a": [1, 0]})).n == 2
    assert not recwarn
