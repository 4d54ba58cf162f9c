"""A log of decisions: rewards, the logger's probabilities, and what each target would have done."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import as_floats
from bayesbounds.core.digest import column_keys, digest_rows
from bayesbounds.core.scale import Scale
from bayesbounds.errors import InputError
from bayesbounds.tables import names as roles
from bayesbounds.tables.cells import as_text, is_missing, is_number, plain_name
from bayesbounds.tables.formats.arrays import ArrayTable
from bayesbounds.tables.formats.header import column_names
from bayesbounds.tables.opening import open_table
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Batch, Request, Table
from bayesbounds.wording import listed, quoted

_USUAL_NAMES = {
    "--reward": ("reward", "click", "conversion", "outcome", "score", "loss", "cost"),
    "--logged": (
        "logged",
        "propensity_score",
        "propensity",
        "pscore",
        "logged_probability",
        "probability",
        "prob",
    ),
    "--action": ("action", "item_id", "arm"),
}
_CONTEXT = ("position", "user_feature", "item_feature", "user_item_affinity")
_LEAST_LOGGED = 1e-100
UNIFORM = "uniform"


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """The options of a policy certificate, kept in it so that `verify` can repeat the run."""

    confidence: float = 0.95
    score_range: tuple[float, float] = (0.0, 1.0)
    lower_is_better: bool | None = None
    method: str = "betting"
    fixed_logger: bool = False
    least_probability: float | None = None
    mixture: bool = False
    two_sided: bool = False
    prior: dict[str, float] | list[float] | None = None
    reward: str | None = None
    logged: str | None = None
    action: str | None = None
    target: tuple[str, ...] = ()
    target_action: tuple[str, ...] = ()
    uniform: int | None = None
    ignore: tuple[str, ...] = ()
    reading: ReadOptions = ReadOptions()

    @property
    def bound_scale(self) -> Scale:
        return Scale.of(self.score_range, bool(self.lower_is_better))


@dataclass(frozen=True)
class Decisions:
    """Some rounds: rewards on [0, 1] as a column, and rounds × targets importance weights."""

    rewards: Floats
    weights: Floats
    digest: int
    totals: int


class Log:
    """A table read as decisions."""

    def __init__(self, table: Table, settings: Settings) -> None:
        from bayesbounds.tables.columns.layout import check_direction

        self.table, self.settings = table, settings
        self.reward = _column(table, settings.reward, "--reward")
        self.logged = _column(table, settings.logged, "--logged")
        if settings.lower_is_better is None:
            check_direction([self.reward])
        self.scale = settings.bound_scale
        has_actions = (
            settings.action or settings.target_action or table.named(_USUAL_NAMES["--action"])
        )
        self.action = (
            _column(table, settings.action, "--action")
            if has_actions and not table.is_array
            else None
        )
        self.chances = [table.find(name, "--target") for name in settings.target]
        self.choices = [table.find(name, "--target-action") for name in settings.target_action]
        if not (self.chances or self.choices or settings.uniform):
            self._guess_targets()
        self.names = column_names(
            table.name, [*self.chances, *self.choices, *[UNIFORM] * bool(settings.uniform)]
        )
        used = {self.reward, self.logged, self.action, *self.names}
        self.unused = [column for column in table.columns if column not in used]
        self._actions: set[str] = set()

    def batches(self) -> Iterator[Decisions]:
        text = (
            (self.action, *self.choices)
            if self.action and (self.choices or self.settings.uniform)
            else ()
        )
        request = Request((self.reward, self.logged, *self.chances), text, percent_of=1)
        return self.table.map(request, self._decisions)

    def _decisions(self, batch: Batch) -> Decisions:
        rewards, logged, chances = np.split(batch.numbers, [1, 2], axis=1)
        low, high, least = self.scale.low, self.scale.high, self.settings.least_probability
        batch.refuse(
            ~((rewards >= low) & (rewards <= high)),
            f"is not a reward from {low:g} to {high:g}. Correct it, or pass --score-range LOW "
            "HIGH.",
            [self.reward],
        )
        batch.refuse(
            ~((logged >= _LEAST_LOGGED) & (logged <= 1)),
            "is not a logged probability above 0 and at most 1.",
            [self.logged],
        )
        batch.refuse(
            logged < (least or 0) * (1 - 1e-12),
            f"is below --least-probability {least}.",
            [self.logged],
        )
        batch.refuse(
            ~((chances >= 0) & (chances <= 1)),
            "is not a probability from 0 to 1. If the column holds actions, name it with "
            "--target-action.",
            self.chances,
        )
        columns = [chances]
        if self.action in batch.text:
            taken = _actions(batch, str(self.action))
            columns += [
                np.asarray(_actions(batch, name) == taken, float)[:, None] for name in self.choices
            ]
            if self.settings.uniform:
                self._actions.update(taken.tolist())
                if len(self._actions) > self.settings.uniform:
                    raise InputError(
                        f"--uniform {self.settings.uniform} is fewer than the actions in "
                        f"{quoted(self.action)}."
                    )
        if self.settings.uniform:
            columns.append(np.full((len(batch), 1), 1 / self.settings.uniform))
        targets = np.hstack(columns)
        digest = digest_rows(
            np.hstack([rewards, logged, targets]), column_keys(["", " ", *self.names])
        )
        return Decisions(self.scale.to_unit(rewards), targets / logged, digest, batch.totals)

    def _guess_targets(self) -> None:
        """A column is a target if it holds probabilities, or actions like the logged ones."""
        table = self.table
        taken = {
            self.reward,
            self.logged,
            self.action,
            *(table.find(n, "--ignore") for n in self.settings.ignore),
        }
        actions = set(map(_action_name, table.head[self.action])) if self.action else set()
        for column in table.columns:
            is_target = plain_name(column) == "target"
            if (
                column in taken
                or plain_name(column).startswith(_CONTEXT)
                or (roles.is_descriptive(column) and not is_target)
            ):
                continue
            cells = {_action_name(cell) for cell in table.head[column] if not is_missing(cell)}
            if cells and cells <= {"0", "1"} and cells & actions:
                raise InputError(
                    f"{quoted(column)} could hold probabilities or actions. Name the targets with "
                    "--target (the probability of the logged action) or --target-action."
                )
            if 2 * len(cells & actions) > len(cells) and not any(
                "." in cell and is_number(cell) for cell in cells
            ):
                self.choices.append(column)
            elif table.holds_numbers(column):
                self.chances.append(column)
        if not (self.chances or self.choices):
            raise InputError(
                f"{table.name} has no target policy. Add a column for each, or pass --uniform N "
                "for "
                "the policy that picks one of N actions at random."
            )


def log_table(
    rewards: Any, logged: Any, targets: Any, actions: Any
) -> tuple[Table, tuple[str, ...]]:
    """Arrays as one table, and the targets' names."""
    vectors = [as_floats("rewards", rewards), as_floats("logged", logged)]
    if not vectors[1].ndim:
        vectors[1] = np.broadcast_to(vectors[1], vectors[0].shape)
    source = open_table(targets, "targets")
    index = {"(index)", *map(str, getattr(getattr(targets, "index", None), "names", ()))}
    names = tuple(name for name in source.columns if name not in index)
    if actions is None:
        chances = source.read(Request(names, keep_empty=True)).numbers
    else:
        taken = np.array(
            [_action_name(as_text(action)) for action in np.asarray(actions).ravel().tolist()]
        )
        if isinstance(source, ArrayTable):
            source = open_table(dict(zip(names, source.values.T, strict=True)), "targets")
        batch = source.read(Request((), names, keep_empty=True))
        if len(taken) != len(batch):
            raise InputError(
                f"There are {len(taken):,} actions but {len(batch):,} rows of targets."
            )
        chances = np.column_stack([_actions(batch, name) == taken for name in names]) * 1.0
    if any(vector.shape not in ((len(chances),), (len(chances), 1)) for vector in vectors):
        shapes = " and ".join(str(vector.shape) for vector in vectors)
        raise InputError(
            f"rewards and logged need one entry for each of the {len(chances):,} rows of targets; "
            f"got {shapes}."
        )
    head: dict[str, list[str]] = {
        name: [] for name in column_names("The log", ["rewards", "logged", *names])
    }
    return ArrayTable("The log", head, values=np.column_stack([*vectors, chances])), names


def _column(table: Table, name: str | None, option: str) -> str:
    if name is not None:
        return table.find(name, option)
    found = table.named((*_USUAL_NAMES[option], option.strip("-") + "s"))
    if not found:
        raise InputError(
            f"Name the column for {option}. {table.name} has: {listed(table.columns)}."
        )
    return found[0]


def _action_name(cell: str) -> str:
    """3 and 3.0 are one action."""
    text = cell.strip()
    return text[:-2] if text.endswith((".0", ",0")) and is_number(text) else text


def _actions(batch: Batch, column: str) -> Any:
    from bayesbounds.tables.arrow import categories

    names, rows = categories(batch.filled(column))
    return np.array([*map(_action_name, names)], dtype=object)[rows]
