"""A log of decisions: rewards, the logger's probabilities, and what each target would have done."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from bayesbounds.certificate import Account
from bayesbounds.core.arrays import Floats
from bayesbounds.core.digest import column_keys, digest_rows
from bayesbounds.errors import InputError
from bayesbounds.sequential.keys import filled, id_hashes
from bayesbounds.sequential.policy_ids import RepeatedIds
from bayesbounds.sequential.rounds import Rounds, grouped
from bayesbounds.sequential.settings import PolicySettings
from bayesbounds.tables.columns.evidence import Evidence
from bayesbounds.tables.columns.policies import (
    PolicyColumns,
    action_key,
    action_name,
    policy_columns,
)
from bayesbounds.tables.formats.header import column_names
from bayesbounds.tables.table import Batch, Request, Table
from bayesbounds.wording import applicable, counted, quoted

UNIFORM = "uniform"
_LEAST_LOGGED = 1e-100
_NO_ACTION = 'Fill in the action. Where a target would take no action, write one such as "nothing".'


@dataclass(frozen=True)
class _Part:
    batch: Batch
    rounds: Rounds
    targets: Floats
    digest: int


class PolicyLog:
    """A table read as rounds. `first_pass` checks it, and sets `rows` and `digest`.

    Attributes:
        names: The targets: those with probabilities, those with actions, and then the uniform one.
    """

    def __init__(
        self, table: Table, settings: PolicySettings, columns: PolicyColumns | None = None
    ) -> None:
        self.table, self.settings = table, settings
        self.columns = columns = columns or policy_columns(table, structs.asdict(settings))
        uniform = [UNIFORM] if settings.uniform else []
        self.names = column_names(table.name, [*columns.chances, *columns.choices, *uniform])
        self.is_grouped = columns.group is not None
        self.rows = self.digest = self._totals = 0
        self._actions: set[str] = set()
        self._spans = np.array([[np.inf], [-np.inf]]).repeat(len(self.names), axis=1)
        actions = (columns.action, *columns.choices) if columns.choices or uniform else ()
        self._text = tuple(filter(None, actions))
        numbers = (columns.reward, columns.logged, *columns.chances)
        percent = 1 if settings.read_as_version_1 else settings.scale.percent_of
        self._request = Request(numbers, self._text, percent_of={columns.reward: percent})

    def first_pass(self) -> Iterator[Rounds]:
        columns, evidence, repeated = self.columns, Evidence(), RepeatedIds(self.columns)
        request = replace(self._request, text=tuple(dict.fromkeys((*self._text, *columns.keys))))
        rounds, groups = [], []
        for part in self.table.map(request, self._part):
            batch = part.batch
            self.rows, self._totals = self.rows + len(batch), self._totals + batch.totals
            self.digest += part.digest
            self._spans[0] = np.minimum(self._spans[0], part.targets.min(axis=0, initial=np.inf))
            self._spans[1] = np.maximum(self._spans[1], part.targets.max(axis=0, initial=-np.inf))
            evidence += columns.evidence(batch, part.rounds.rewards, part.rounds.weights)
            if columns.group is not None:
                groups.append(id_hashes(batch, (columns.group,)))
                rounds.append(part.rounds)
            if columns.ids:
                repeated.add(batch, groups[-1] if groups else None)
            if not self.is_grouped:
                yield part.rounds
        repeated.finish()
        columns.check_rounds(evidence)
        if self.is_grouped and self.rows:
            yield grouped(rounds, np.concatenate(groups))

    def again(self) -> Iterator[Rounds]:
        return self.table.map(self._request, lambda batch: self._part(batch).rounds)

    def constant(self, name: str) -> float | None:
        """The probability that this target gave in every row, if it was always the same."""
        least, most = self._spans[:, self.names.index(name)]
        return float(least) if least == most else None

    def account(self) -> Account | None:
        roles = self.columns.account()
        return Account(roles=roles, rows=self.rows) if roles else None

    def notes(self) -> tuple[str, ...]:
        said = {f"{counted(self._totals, 'totals row')} left out.": self._totals}
        return (*self.table.notes, *applicable(said))

    def _part(self, batch: Batch) -> _Part:
        rewards, logged, chances = np.split(batch.numbers, [1, 2], axis=1)
        self._check_numbers(batch, rewards, logged, chances)
        targets = np.hstack([chances, *self._agreements(batch)])
        cells, names = [rewards, logged, targets], ["", " ", *self.names]
        if self.columns.group is not None:
            cells.append((id_hashes(batch, (self.columns.group,)) >> np.uint64(11))[:, None] * 1.0)
            names.append("  ")
        digest = digest_rows(np.hstack(cells), column_keys(names))
        rounds = Rounds.of(np.array(self.settings.scale.to_unit(rewards)), targets / logged)
        return _Part(batch, rounds, targets, digest)

    def _check_numbers(
        self, batch: Batch, rewards: Floats, logged: Floats, chances: Floats
    ) -> None:
        (low, high), least = self.settings.score_range, self.settings.least_probability
        batch.refuse(
            np.isnan(rewards),
            "is not a reward. Write 0 if it means that nothing was earned, or the worst possible "
            "reward if it is unknown.",
            [self.columns.reward],
        )
        batch.refuse(
            np.isnan(chances),
            "is not a probability. Write 0 if the target would never take the logged action or, "
            "if the column is no target, --ignore it.",
            self.columns.chances,
        )
        batch.refuse(
            ~((rewards >= low) & (rewards <= high)),
            f"is not a reward from {low:g} to {high:g}. Correct it, or pass --score-range LOW "
            "HIGH.",
            [self.columns.reward],
        )
        batch.refuse(
            ~((logged >= _LEAST_LOGGED) & (logged <= 1)),
            "is not a logged probability above 0 and at most 1.",
            [self.columns.logged],
        )
        batch.refuse(
            logged < (least or 0) * (1 - 1e-12),
            f"is below --least-probability {least}.",
            [self.columns.logged],
        )
        batch.refuse(
            ~((chances >= 0) & (chances <= 1)),
            "is not a probability from 0 to 1. If the column holds actions, name it with "
            "--target-action; if it is no target, --ignore it.",
            self.columns.chances,
        )

    def _agreements(self, batch: Batch) -> Iterator[Floats]:
        """The probability of the logged action under each target that has no column of them."""
        action, uniform = self.columns.action, self.settings.uniform
        if action in self._text:
            key = action_name if self.settings.read_as_version_1 else action_key
            taken = actions_in(batch, str(action), key)
            for name in self.columns.choices:
                yield np.asarray(actions_in(batch, name, key) == taken, float)[:, None]
            if uniform:
                self._actions.update(taken.tolist())
                if len(self._actions) > uniform:
                    raise InputError(
                        f"--uniform {uniform} is fewer than the actions in {quoted(action)}."
                    )
        if uniform:
            yield np.full((len(batch), 1), 1 / uniform)


def actions_in(batch: Batch, column: str, key: Callable[[str], str] = action_key) -> Any:
    from bayesbounds.tables.arrow import categories

    names, rows = categories(filled(batch, column, _NO_ACTION))
    return np.array([*map(key, names)], dtype=object)[rows]
