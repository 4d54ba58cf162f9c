"""The one place where a table's columns get their roles.

A job declares the roles that it needs, and never looks at names itself. The rules are:

1. The user's word settles a role, whatever the columns are called.
2. A name only suggests a role; the values must agree with it.
3. Where two readings would give different results and nothing settles which, raise
   `AmbiguousError` with the evidence and the options for each.
4. An ordinary table needs no options.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bayesbounds.core.checks import as_names
from bayesbounds.errors import InputError, Reading
from bayesbounds.tables.names import RACE_MARK
from bayesbounds.tables.table import Table
from bayesbounds.wording import quoted

type Said = Mapping[str, Any]

NOT_USED = "not used"


@dataclass(frozen=True)
class Role:
    """Something that a job needs from a table.

    Attributes:
        name: What a report calls it.
        option: The keyword with which the user names its columns, if there is one.
        find: Picks its columns among those that are still free, if the user named none.
        check: Raises if the table has another reading. It runs once every role has its columns.
        is_exclusive: Whether a column that has this role can have no other such role.
    """

    name: str
    option: str | None = None
    find: Callable[[Columns], Iterable[str]] | None = None
    check: Callable[[Columns], None] | None = None
    is_exclusive: bool = False


@dataclass
class Columns:
    """A table's columns by role.

    Attributes:
        said: The user's options, by keyword.
        ignored: The columns that the user said to leave unread.
    """

    table: Table
    said: Said
    ignored: tuple[str, ...] = ()
    by_role: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def __getitem__(self, role: Role) -> tuple[str, ...]:
        return self.by_role.get(role.name, ())

    def one(self, role: Role) -> str | None:
        """The column of a role that takes at most one."""
        return next(iter(self[role]), None)

    def is_stated(self, role: Role) -> bool:
        """Whether the user named this role's columns."""
        return bool(role.option and as_names(self.said.get(role.option)))

    @property
    def is_settled(self) -> bool:
        """Whether a certificate has fixed the reading already, so that nothing is asked again."""
        return bool(self.said.get("settled"))

    @property
    def is_version_1(self) -> bool:
        """Whether that certificate is of version 1, which took names at their word."""
        return bool(self.said.get("version_1"))

    @property
    def free(self) -> list[str]:
        """The columns that have no role so far, and are not ignored."""
        taken = {*self.ignored}.union(*self.by_role.values())
        return [column for column in self.table.columns if column not in taken]

    def named(self, names: Iterable[str]) -> list[str]:
        """The free columns that go by these names, in the order of the names."""
        found = self.table.named(names)
        free = set(self.free) if found else ()
        return [column for column in found if column in free]

    def adding(self, meaning: str, option: str, *columns: str) -> Reading:
        """The reading in which a repeatable option also names these columns."""
        return Reading(meaning, {option: [*as_names(self.said.get(option)), *columns]})

    def account(self) -> dict[str, tuple[str, ...]]:
        """Each role that has columns, and then the columns that have none."""
        roles = self.by_role | {NOT_USED: (*self.ignored, *self.free)}
        return {name: columns for name, columns in roles.items() if columns}


def resolve(table: Table, roles: Sequence[Role], said: Said) -> Columns:
    """Give these roles their columns: first those that the user named, then the rest in order.

    `said` has the user's options by keyword, with "ignore" for columns to leave unread.
    """
    if table.named([RACE_MARK]):
        raise InputError(
            f"{table.name} holds the cells that a race chose to score, which are not a random "
            "sample. Use the race's own certificate."
        )
    said = _with_stated(table, said)
    ignored = [table.find(name, "--ignore") for name in as_names(said.get("ignore"))]
    columns = Columns(table, said, tuple(dict.fromkeys(ignored)))
    stated = [role for role in roles if columns.is_stated(role)]
    for role in stated:
        names, flag = as_names(said[str(role.option)]), f"--{role.option}".replace("_", "-")
        columns.by_role[role.name] = tuple(dict.fromkeys(table.find(name, flag) for name in names))
    _check_one_role_each(columns, [role for role in stated if role.is_exclusive])
    for role in roles:
        if role.name not in columns.by_role and role.find is not None:
            columns.by_role[role.name] = tuple(role.find(columns))
    for role in roles:
        if role.check is not None:
            role.check(columns)
    return columns


def _with_stated(table: Table, said: Said) -> Said:
    """What a log states counts as the user's word. Its own reader has applied --metric."""
    stated = {o: c for o, c in table.stated.items() if o == "metric" or not said.get(o)}
    return dict(said) | stated


def _check_one_role_each(columns: Columns, roles: Sequence[Role]) -> None:
    options = dict.fromkeys(columns.ignored, "ignore")
    for role in roles:
        for column in columns[role]:
            if (other := options.setdefault(column, str(role.option))) != role.option:
                raise InputError(
                    f"The column {quoted(column)} is given to both --{other} and --{role.option}."
                )
