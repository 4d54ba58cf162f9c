"""The roles in a log of decisions: the reward, what the logger did, and what each target would."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.tables import names
from bayesbounds.tables.cells import is_number, plain_name
from bayesbounds.tables.columns import hints
from bayesbounds.tables.columns.distributions import check_no_distribution
from bayesbounds.tables.columns.evidence import Evidence, Witness
from bayesbounds.tables.columns.ids import ID
from bayesbounds.tables.columns.likeness import check_not_clustered
from bayesbounds.tables.columns.monitors import without_ids
from bayesbounds.tables.columns.resolver import Columns, Role, Said, resolve
from bayesbounds.tables.columns.scores import GROUP, check_direction
from bayesbounds.tables.table import Batch, Table
from bayesbounds.wording import listed, quoted

# Usual names, the surest first. Two columns of one rank are a doubt.
_REWARDS = [["reward"], ["click", "conversion", "outcome", "score", "loss", "cost", "rewards"]]
_LOGGED = [
    ["logged"],
    ["propensity_score", "propensity", "pscore", "logged_probability"],
    ["probability", "prob"],
]
_ACTIONS = ["action", "item_id", "arm", "actions"]
_BOOLEANS = {"false": "0", "true": "1"}
_CONTEXT = ("position", "user_feature", "item_feature", "user_item_affinity")


def _by_name(option: str, ranks: list[list[str]]) -> Callable[[Columns], list[str]]:
    def find(columns: Columns) -> list[str]:
        table = columns.table
        for rank in ranks:
            found = [c for c in columns.named(rank) if table.holds_numbers(c)]
            if len(found) > 1 and not columns.is_settled:
                raise AmbiguousError(
                    f"In {table.name}, any of {listed(found)} could be the column for --{option}.",
                    *(Reading(f"it is {quoted(c)}", {option: c}) for c in found),
                )
            if found:
                return found[:1]
        raise _unnamed(table, option)

    return find


def _find_action(columns: Columns) -> list[str]:
    found = columns.named(_ACTIONS)
    if not found and columns[CHOICES]:
        raise _unnamed(columns.table, "action")
    return found[:1]


def _find_id(columns: Columns) -> list[str]:
    """A user or an item may come back. A column names the decisions if its first cells differ."""
    table = columns.table
    named = [c for c in columns.free if hints.is_named_as_id(table, c)]
    unique = [
        column
        for column in (*named, *columns.named(names.ROW_NUMBER_NAMES))
        if hints.distinct(table, column) == len(table.head[column])
    ]
    return [] if columns.is_settled else [*columns.named(["id"]), *unique][:1]


def _find_targets(columns: Columns) -> list[str]:
    """Columns of numbers, or of actions like the logged ones, unless some target is given."""
    table = columns.table
    if columns[CHANCES] or columns[CHOICES] or columns.said.get("uniform"):
        return []
    other_rewards = columns.named(_REWARDS[-1])
    found = [
        column
        for column in columns.free
        if not (plain_name(column).startswith(_CONTEXT) or column in other_rewards)
        and (plain_name(column) == "target" or not hints.describes_rows(table, column))
        and column not in table.opaque
        and (table.holds_numbers(column) or _holds_actions(columns, column))
    ]
    if not found:
        raise InputError(
            f"{table.name} has no target policy. Add a column for each, name one with --column, or "
            "pass --uniform N for the policy that picks one of N actions at random."
        )
    return found


REWARD = Role("reward", "reward", _by_name("reward", _REWARDS), is_exclusive=True)
LOGGED = Role("logged probability", "logged", _by_name("logged", _LOGGED), is_exclusive=True)
ACTION = Role("action", "action", _find_action)
CHANCES = Role("targets' probabilities", "target")
CHOICES = Role("targets' actions", "target_action")
TARGETS = Role("targets", "column", _find_targets, is_exclusive=True)
_ROLES = (REWARD, LOGGED, ACTION, GROUP, replace(ID, find=_find_id), CHANCES, CHOICES, TARGETS)


@dataclass(frozen=True)
class PolicyColumns:
    """A log's columns. Arrays have no `resolved` table.

    Attributes:
        chances: Each holds a target's probability of the logged action.
        choices: Each holds the action that a target would take.
        are_found: Whether the targets were guessed.
    """

    reward: str
    logged: str
    action: str | None = None
    chances: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    group: str | None = None
    are_found: bool = False
    resolved: Columns | None = None

    @property
    def ids_may_return(self) -> bool:
        """Whether the id was only guessed, so that it may name a user and not a decision."""
        if self.resolved is None or self.resolved.is_stated(ID) or not self.ids:
            return False
        return plain_name(self.ids[0]) != "id"

    @property
    def keys(self) -> tuple[str, ...]:
        """The text columns that tell, or might tell, which rows belong together."""
        watched = (column for witness in self._witnesses for column in witness.grouping)
        action = self.action if self.ids_may_return else None
        return tuple(filter(None, (*self.ids, self.group, action, *watched)))

    def evidence(self, batch: Batch, rewards: Floats, weights: Floats) -> Evidence:
        """Rows that were drawn together have like weights, even where their rewards differ."""
        found = Evidence()
        for witness in self._witnesses:
            if witness.grouping:
                # Rivals' weights may sum to a constant, so the first and the last stand for all.
                numbers = np.hstack([weights[:, [0, -1]], rewards])[:, : len(witness.scores)]
                found += witness.gather(replace(batch, columns=witness.scores, numbers=numbers))
        return found

    def check_rounds(self, evidence: Evidence) -> None:
        for column, sample in evidence.groups.items():
            if self.resolved is not None:
                check_not_clustered(self.resolved, column, sample.trimmed(), has_ids=False)

    def if_not_ids(self) -> list[Reading]:
        meaning = "each row is a decision drawn afresh"
        return [] if self.resolved is None else [without_ids(self.resolved, meaning)]

    def if_no_target(self, column: str) -> list[Reading]:
        if self.resolved is None or not self.are_found:
            return []
        return [self.resolved.adding("it is no policy", "ignore", column)]

    def account(self) -> dict[str, tuple[str, ...]]:
        return {} if self.resolved is None else self.resolved.account()

    @cached_property
    def _witnesses(self) -> list[Witness]:
        """Rewards may drift with time, so a time is judged by the weights alone."""
        if self.resolved is None:
            return []
        columns = self.resolved
        if self.ids_may_return:
            columns = replace(columns, by_role=columns.by_role | {ID.name: ()})
        timeless = (*columns.ignored, *(c for c in columns.free if not hints.is_time(c)))
        return [
            Witness(columns, ("first", "last", "reward"), allows_drift=True),
            Witness(replace(columns, ignored=timeless), ("first", "last")),
        ]


def policy_columns(table: Table, options: Said) -> PolicyColumns:
    """Resolve a log. `options` has its settings by keyword."""
    is_old = options["read_as_version_1"]
    said = {**options, "settled": is_old, "version_1": is_old, "explicit": True}
    columns = resolve(table, _ROLES, said)
    if options["lower_is_better"] is None and not columns.is_settled:
        check_direction(columns[REWARD])
    found = set(columns.by_role.pop(TARGETS.name))
    targets = [column for column in table.columns if column in found]
    choices = [column for column in targets if _holds_actions(columns, column)]
    chances = [column for column in targets if column not in choices]
    if not (columns.is_stated(TARGETS) or columns.is_settled):
        check_no_distribution(columns, targets, columns.one(ACTION))
    _check_kinds(columns, targets)
    columns.by_role[CHANCES.name] = tuple(dict.fromkeys((*columns[CHANCES], *chances)))
    columns.by_role[CHOICES.name] = tuple(dict.fromkeys((*columns[CHOICES], *choices)))
    return PolicyColumns(
        reward=columns[REWARD][0],
        logged=columns[LOGGED][0],
        action=columns.one(ACTION),
        chances=columns[CHANCES],
        choices=columns[CHOICES],
        ids=columns[ID],
        group=columns.one(GROUP),
        are_found=not columns.is_stated(TARGETS) and bool(targets),
        resolved=columns,
    )


def action_name(cell: str) -> str:
    """3 and 3.0 are one action."""
    text = cell.strip()
    return text[:-2] if text.endswith((".0", ",0")) and is_number(text) else text


def action_key(cell: str) -> str:
    """What is compared, for actions and for arms: True, true, 1 and 1.0 are all one."""
    name = action_name(cell)
    return _BOOLEANS.get(name.casefold(), name)


def _first_actions(columns: Columns, column: str | None) -> set[str]:
    return set(map(action_name, hints.filled_cells(columns.table, column))) if column else set()


def _holds_actions(columns: Columns, column: str) -> bool:
    cells, actions = (_first_actions(columns, c) for c in (column, columns.one(ACTION)))
    has_fractions = any("." in cell and is_number(cell) for cell in cells)
    return 2 * len(cells & actions) > len(cells) and not has_fractions


def _check_kinds(columns: Columns, targets: Sequence[str]) -> None:
    """Zeros and ones may be a rule's probabilities, or the actions 0 and 1."""
    actions = _first_actions(columns, columns.one(ACTION))
    for column in targets:
        cells = _first_actions(columns, column)
        is_unclear = cells <= {"0", "1"} and cells & actions
        if not (is_unclear or (_spelled_apart(cells, actions) and not columns.is_settled)):
            continue
        others = {"column": [c for c in targets if c != column] or None}
        readings = [
            columns.adding("it is a target's probability of the logged action", "target", column),
            columns.adding("it is the action that a target would take", "target_action", column),
        ]
        readings = [Reading(r.meaning, {**r.options, **others}) for r in readings]
        if not columns.is_stated(TARGETS):
            readings.append(columns.adding("it is no policy", "ignore", column))
        raise AmbiguousError(f"{quoted(column)} could hold probabilities or actions.", *readings)


def _spelled_apart(cells: set[str], actions: set[str]) -> bool:
    """Whether one has the booleans, and the other their numbers."""
    keys = set(map(action_key, cells | actions))
    return bool(cells and actions) and keys <= {"0", "1"} and not cells & actions


def _unnamed(table: Table, option: str) -> InputError:
    return InputError(f"Name the column for --{option}. {table.name} has: {listed(table.columns)}.")
