"""The roles in a monitor's table: a column for each candidate or, with arms, for each metric."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from bayesbounds.core.arrays import Ints
from bayesbounds.core.scale import Scale
from bayesbounds.errors import AmbiguousError, Reading
from bayesbounds.tables import names
from bayesbounds.tables.columns import hints
from bayesbounds.tables.columns.arms import check_no_arms
from bayesbounds.tables.columns.doubts import check_evidence
from bayesbounds.tables.columns.evidence import MOST_WATCHED, Evidence, Witness
from bayesbounds.tables.columns.ids import ATTEMPT, ID
from bayesbounds.tables.columns.resolver import Columns, Role, Said
from bayesbounds.tables.columns.samples import GroupSample, numbered
from bayesbounds.tables.columns.scores import (
    CANDIDATES,
    GROUP,
    METRIC,
    MODEL,
    measured_in,
    score_columns,
    scores_of,
)
from bayesbounds.tables.table import Batch, Table
from bayesbounds.wording import quoted

ONE_ROW_EACH = (
    "A unit that returns is not new evidence. Make one row for each, with its first result or its "
    "result over a window of fixed length; in pandas, table.groupby(UNIT, sort=False).first()."
)

ARM = Role("arm", "arm", is_exclusive=True)
TIME = Role("time")
_OPTIONS = ("column", "id", "arm", "ignore", "baseline", "prior")
_IN_A_TEST = ("is the baseline", "mean reward")
_ARM_IN_SAMPLE = 2  # After the column's own number, and the mean of both of those.
_LARGE_GROUP, _FEWEST_LARGE_GROUPS = 50, 8


@dataclass(frozen=True)
class MonitorColumns:
    """A monitor's columns. Plain values have `scores` alone, and no `resolved` table."""

    scores: tuple[str, ...]
    ids: tuple[str, ...] = ()
    arm: str | None = None
    model: str | None = None
    time: str | None = None
    has_arms: bool = False
    resolved: Columns | None = None

    @cached_property
    def witness(self) -> Witness | None:
        if self.resolved is None:
            return None
        watched = _IN_A_TEST if self.has_arms else self.scores
        return Witness(self.resolved, watched, allows_drift=True)

    @property
    def are_guessed(self) -> bool:
        """Whether these are rival candidates that nobody has named."""
        return self.witness is not None and self.witness.guesses_scores and len(self.scores) > 1

    @property
    def measured(self) -> list[str]:
        """Every name that says what the scores measure."""
        return list(self.scores) if self.resolved is None else measured_in(self.resolved)

    @cached_property
    def ids_may_restart(self) -> bool:
        """Whether the id may only number the rows of each input, and so name no unit."""
        if self.resolved is None or len(self.ids) != 1:
            return False
        table, column = self.resolved.table, self.ids[0]
        if column in table.named(["id"]):
            cells = table.head[column]
            return any(cells == [*map(str, range(at, at + len(cells)))] for at in (0, 1))
        return column in table.named(names.ROW_NUMBER_NAMES)

    @property
    def text(self) -> tuple[str, ...]:
        """The columns that each batch must hold as text."""
        watched = () if self.witness is None else self.witness.grouping
        return tuple(filter(None, (*self.ids, self.arm, self.model, *watched)))

    def evidence(self, batch: Batch, arms: Ints | None) -> Evidence:
        """A unit that returns keeps its arm, so the arm is evidence as a score is."""
        if self.witness is None:
            return Evidence()
        if arms is not None and self.witness.grouping:
            numbers = np.column_stack([arms == 0, batch.numbers.mean(axis=1)])
            batch = replace(batch, columns=self.witness.scores, numbers=numbers)
        return self.witness.gather(batch)

    def check_candidates(self, evidence: Evidence, scale: Scale) -> None:
        if self.witness is not None:
            check_evidence([self.witness], evidence, scale)

    def check_units(self, evidence: Evidence, scale: Scale) -> None:
        if self.witness is None:
            return
        try:
            check_evidence([self.witness], replace(evidence, extents={}), scale)
        except AmbiguousError as error:
            readings = (reading for reading in error.readings if "id" not in reading.options)
            raise AmbiguousError(f"{error.evidence} {ONE_ROW_EACH}", *readings) from None
        for column, sample in evidence.groups.items():
            if self.has_arms and _keeps_to_one_arm(sample.trimmed()):
                raise AmbiguousError(
                    f"In {self.witness.columns.table.name}, the many rows that share a value of "
                    f"{quoted(column)} also share an arm, so the arm seems to have been drawn once "
                    f"for each value. {ONE_ROW_EACH}",
                    self.witness.columns.adding(
                        "each row's arm was drawn afresh", "ignore", column
                    ),
                )

    def if_not_ids(self) -> tuple[Reading, ...]:
        if self.resolved is None or not self.ids:
            return ()
        return (without_ids(self.resolved, "every row is a different unit"),)

    def one_model(self, batch: Batch, before: str | None) -> str | None:
        """The model that all rows so far name. Two models' rows must not be pooled."""
        if self.resolved is None or self.model is None or not len(batch):
            return before
        from bayesbounds.tables.arrow import categories

        found, rows = categories(batch.text[self.model])
        first = found[0] if before is None else before
        for code, other in enumerate(found):
            if other != first:
                place = batch.place(int(np.argmax(rows == code)), self.model)
                raise AmbiguousError(
                    f"{place} names a second model: {quoted(other)} after {quoted(first)}. Monitor "
                    "each model's rows apart, or give each a column. If they are arms drawn at "
                    "random, use --arm and --arms.",
                    self.resolved.adding("you want the mean over all rows", "ignore", self.model),
                )
        return first

    def account(self) -> dict[str, tuple[str, ...]]:
        """The roles, alike whether the user, a state or a guess gave them."""
        if self.resolved is None:
            return {}
        roles = self.resolved.account()
        scores = roles.pop(CANDIDATES.name, ()) + roles.pop(METRIC.name, ())
        first = {role.name: roles.pop(role.name) for role in (ARM, MODEL, ID) if role.name in roles}
        several = "metrics" if self.has_arms else CANDIDATES.name
        return first | {several if len(scores) > 1 else METRIC.name: scores} | roles


def monitor_columns(table: Table, options: Said, metric: str | None) -> MonitorColumns:
    """Resolve a monitor's table. `options` has its settings by keyword."""
    said = {option: options[option] for option in _OPTIONS}
    has_arms = options["arms"] is not None
    said |= {"metric": metric, "is_stream": True, "one_candidate": has_arms}
    is_declared = has_arms or said["arm"] is not None
    columns = score_columns(
        table, said, [ARM if is_declared else replace(ARM, check=check_no_arms)]
    )
    _check_no_clusters(columns)
    columns.by_role.pop(ATTEMPT.name, None)  # Repeats are refused, so nothing numbers them.
    if not columns[MODEL]:
        named = columns.named(names.MODEL_NAMES)
        columns.by_role[MODEL.name] = tuple(c for c in named if not table.holds_numbers(c))[:1]
    times = (*columns.named(names.TIME_NAMES), *filter(hints.is_time, columns.free))
    columns.by_role[TIME.name] = times[:1]
    arm, model, time = map(columns.one, (ARM, MODEL, TIME))
    return MonitorColumns(scores_of(columns), columns[ID], arm, model, time, has_arms, columns)


def _check_no_clusters(columns: Columns) -> None:
    """A log may declare clusters. A stream cannot know when one of them is complete."""
    for column in columns.by_role.pop(GROUP.name, ()):
        if column not in columns.ignored:
            raise AmbiguousError(
                f"{columns.table.name} puts its examples in clusters by {quoted(column)}, and a "
                "monitor needs independent rows. Use certify or compare, which allow for clusters.",
                columns.adding("every row was drawn independently", "ignore", column),
            )


def _keeps_to_one_arm(sample: GroupSample) -> bool:
    """For groups so large that like scores would mark them as mere categories."""
    groups = numbered(sample.keys)
    sizes, in_baseline = np.bincount(groups), np.bincount(groups, sample.values[:, _ARM_IN_SAMPLE])
    shares = (in_baseline / sizes)[sizes > _LARGE_GROUP]
    inside, outside = int((shares == 1).sum()), int((shares == 0).sum())
    return min(inside, outside) > 1 and inside + outside >= max(
        _FEWEST_LARGE_GROUPS, 0.9 * len(shares)
    )


def without_ids(columns: Columns, meaning: str) -> Reading:
    options = columns.adding(meaning, "ignore", *columns[ID]).options
    return Reading(meaning, {**options, "id": None} if columns.is_stated(ID) else options)


def keys_of_version_1(table: Table, columns: MonitorColumns) -> list[tuple[str, ...]]:
    """The text columns that a state of version 1 may have hashed: ids, time, arm and model."""
    others = [c for c in table.columns if c not in columns.scores and c not in table.opaque]
    ids = [columns.ids, (), *((column,) for column in others[:MOST_WATCHED])]
    times, models = table.named(names.TIME_NAMES), table.named(names.MODEL_NAMES)
    return [
        tuple(dict.fromkeys(filter(None, (*own, time, columns.arm, model))))
        for own, time, model in product(ids, [*times, None], [*models, None])
    ]
