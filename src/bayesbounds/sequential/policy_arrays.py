"""A log that a program passes as arrays, whose roles are explicit."""

from dataclasses import replace
from typing import Any

import numpy as np

from bayesbounds.core.checks import as_floats
from bayesbounds.errors import InputError
from bayesbounds.sequential.policy_log import actions_in
from bayesbounds.tables.aligning import aligned
from bayesbounds.tables.cells import as_text
from bayesbounds.tables.columns.policies import PolicyColumns, action_key
from bayesbounds.tables.formats.arrays import ArrayTable
from bayesbounds.tables.formats.header import column_names
from bayesbounds.tables.opening import open_table
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Request, Table

_ALL_ROWS = ReadOptions(last_row="example")


def array_log(
    rewards: Any, logged: Any, targets: Any, actions: Any, ids: Any, groups: Any
) -> tuple[Table, PolicyColumns]:
    """The arrays as one table. Series and frames are matched by their indexes."""
    rewards, logged, targets, actions, ids, groups = aligned(
        rewards=rewards, logged=logged, targets=targets, actions=actions, id=ids, group=groups
    )
    names, chances = _chances(targets, actions)
    numbers = {"rewards": as_floats("rewards", rewards), "logged": as_floats("logged", logged)}
    if not numbers["logged"].ndim:
        numbers["logged"] = np.broadcast_to(numbers["logged"], numbers["rewards"].shape)
    keys = {name: key for name, key in (("(id)", ids), ("(group)", groups)) if key is not None}
    for name, vector in (numbers | keys).items():
        if np.shape(vector) not in ((len(chances),), (len(chances), 1)):
            raise InputError(
                f"{name.strip('()')} needs one entry for each of the {len(chances):,} rows of "
                f"targets; got shape {np.shape(vector)}."
            )
    header = column_names("The log", [*numbers, *names])
    values = np.column_stack([*numbers.values(), chances])
    columns = PolicyColumns("rewards", "logged", chances=names)
    if not keys:
        return ArrayTable("The log", {name: [] for name in header}, values=values), columns
    by_name = dict(zip(header, values.T, strict=True)) | {n: np.ravel(k) for n, k in keys.items()}
    return open_table(by_name, "The log", _ALL_ROWS), replace(
        columns, ids=() if ids is None else ("(id)",), group=None if groups is None else "(group)"
    )


def _chances(targets: Any, actions: Any) -> tuple[tuple[str, ...], Any]:
    """The targets' names, and each one's probability of the logged action."""
    source = open_table(targets, "targets", _ALL_ROWS)
    index = {"(index)", *map(str, getattr(getattr(targets, "index", None), "names", ()))}
    names = tuple(name for name in source.columns if name not in index)
    if actions is None:
        return names, source.read(Request(names, keep_empty=True)).numbers
    taken = [action_key(as_text(action)) for action in np.asarray(actions).ravel().tolist()]
    if isinstance(source, ArrayTable):
        source = open_table(dict(zip(names, source.values.T, strict=True)), "targets")
    batch = source.read(Request((), names, keep_empty=True))
    if len(taken) != len(batch):
        raise InputError(f"There are {len(taken):,} actions but {len(batch):,} rows of targets.")
    chosen = np.column_stack([actions_in(batch, name) for name in names])
    return names, (chosen == np.array(taken, object)[:, None]) * 1.0
