"""Whether a column ties examples together, so that they are fewer observations than they seem."""

import numpy as np

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.digest import mix
from bayesbounds.errors import AmbiguousError, Reading
from bayesbounds.tables.columns import hints
from bayesbounds.tables.columns.ids import ID
from bayesbounds.tables.columns.resolver import Columns
from bayesbounds.tables.columns.samples import GroupSample, means_by, numbered
from bayesbounds.wording import quoted

_FEWEST_GROUPS, _LARGEST_GROUP = 20, 50
_FEWEST_QUESTIONS, _REPEATED_SHARE = 5, 0.1
_LEAST_INFLATION, _LEAST_Z, _SHUFFLES, _MOST_TESTED = 0.1, 3.5, 2000, 8192
_TIGHT_LIKENESS, _TIGHT_GROUP = 0.35, 10
_TREND_STEPS = 8


def check_not_clustered(columns: Columns, column: str, sample: GroupSample, has_ids: bool) -> None:
    """Refuse if this column's values repeat as questions do, or mark groups of like scores.

    The sample's label is the example's id. Its values are the column's own number, then scores.
    """
    keys, values = sample.keys, sample.values
    if has_ids and len(keys):
        examples = numbered(mix(keys) + sample.labels[:, 0])
        keys, values = keys[np.unique(examples, return_index=True)[1]], means_by(examples, values)
    groups = numbered(keys)
    sizes = np.bincount(groups)
    if len(keys) - len(sizes) <= 0:
        return
    if _is_repeated_question(columns, column, sizes):
        sign = "seems to hold the examples themselves, but its values repeat"
    elif _has_like_groups(columns, column, groups, values):
        sign = "puts the examples in groups whose scores are alike"
    else:
        return
    readings = [
        Reading("rows that share its value are related", {"group": column}),
        Reading("it names the example", {"id": [column]}),
    ]
    raise AmbiguousError(
        f"In {columns.table.name}, {quoted(column)} {sign} (about {len(keys) / len(sizes):.2g} "
        "to a value). Related rows are less evidence than independent ones.",
        *(reading for reading in readings if reading.options.keys() <= columns.said.keys()),
        columns.adding("every row was drawn independently", "ignore", column),
    )


def _is_repeated_question(columns: Columns, column: str, sizes: Ints) -> bool:
    """A few prompts are templates, and a few questions that come twice are ordinary."""
    if len(sizes) > (1 - _REPEATED_SHARE) * sizes.sum():
        return False
    if hints.is_question(column):
        is_template = "prompt" in hints.words(column)
        return len(sizes) >= (_FEWEST_GROUPS if is_template else _FEWEST_QUESTIONS)
    table = columns.table
    prose = [
        other
        for other in (*columns.free, *columns[ID])
        if not (table.holds_numbers(other) or hints.is_output(other) or hints.is_category(other))
        and hints.holds_sentences(table, other)
    ]
    return prose == [column] and len(sizes) >= _FEWEST_GROUPS


def _has_like_groups(columns: Columns, column: str, groups: Ints, values: Floats) -> bool:
    sizes = np.bincount(groups)
    is_category = hints.is_category(column)
    is_id = hints.is_named_as_id(columns.table, column) and not is_category
    if not is_id:
        small = sizes[groups] <= (_TIGHT_GROUP if is_category else _LARGEST_GROUP)
        if len(sizes) < _FEWEST_GROUPS or 2 * small.sum() < len(groups):
            return False
        groups, values = groups[small], values[small]
    for scores in values[:, 1:].T:
        known = np.isfinite(scores)
        order = np.lexsort([scores[known], groups[known]])[:_MOST_TESTED]
        own, scores, sizes_of = groups[known][order], scores[known][order], values[known, 0][order]
        if len(scores) < _FEWEST_GROUPS:
            continue
        rest = scores - scores.mean() if is_id else _less_trend(scores, sizes_of)
        if _likeness(own, rest) > (_TIGHT_LIKENESS if is_category else 0):
            return True
    return False


def _less_trend(scores: Floats, amounts: Floats) -> Floats:
    """Scores that merely follow an amount, such as a length, form no clusters by it."""
    if not np.isfinite(amounts).all():
        return np.asarray(scores - scores.mean())
    edges = np.quantile(amounts, np.linspace(0, 1, _TREND_STEPS + 1)[1:-1])
    steps = np.searchsorted(edges, amounts)
    return np.asarray(scores - means_by(steps, scores[:, None])[steps, 0])


def _likeness(groups: Ints, centred: Floats) -> float:
    """The correlation within groups, or 0 if it is slight or a shuffle of the rows reaches it."""
    sizes = np.bincount(groups)
    pairs, spread = float(sizes @ (sizes - 1)), float(centred @ centred)
    if not pairs or spread <= 1e-18 * len(centred):
        return 0.0

    def inflation(values: Floats) -> float:
        """By how much the groups raise the variance of the mean."""
        sums = np.bincount(groups, values)
        return float(sums @ sums) / spread - 1

    seen = inflation(centred)
    if seen < max(_LEAST_INFLATION, _LEAST_Z * np.sqrt(2 * pairs) / len(centred)):
        return 0.0
    rng = np.random.default_rng(0)
    if any(inflation(rng.permutation(centred)) >= seen - 1e-9 for _ in range(_SHUFFLES)):
        return 0.0
    return seen * len(centred) / pairs
