"""Picking the old and the new run among the candidates that some sources hold."""

from collections.abc import Sequence
from dataclasses import replace

from bayesbounds.batch.contest import place_among
from bayesbounds.batch.sources import Source, Sources
from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.tables.cells import plain_name
from bayesbounds.tables.columns.scores import TRUTH
from bayesbounds.tables.table import Request
from bayesbounds.wording import listed, quoted

SIDES = ("old", "new")


def holdings_of(sources: Sources) -> list[Sequence[str]]:
    """The candidates in each source. Those of a long table take a pass over it."""
    if not any(source.model for source in sources.each):
        return [_held_by(source) for source in sources.each]
    found = list(replace(sources, progress=None).map(_held_by))
    return found if sources.frame is None else [candidates_in(found)]


def _held_by(source: Source) -> Sequence[str]:
    if (model := source.model) is None:
        return source.witness.scores if source.run is None else [source.run]
    from bayesbounds.tables.arrow import categories

    # Predictions may be words, which cannot be read as numbers until the truth's classes are known.
    request = Request((), (model,)) if source.columns[TRUTH] else source.request
    found = source.table.map(request, lambda batch: categories(batch.filled(model))[0])
    return candidates_in([*found])


def candidates_in(holdings: Sequence[Sequence[str]]) -> list[str]:
    return list(dict.fromkeys(name for held in holdings for name in held))


def narrowed(sources: Sources, holdings: list[Sequence[str]], kept: Sequence[str]) -> list[Source]:
    """The sources, without any other candidate's rows or columns."""
    each = []
    for source, held in zip(sources.each, holdings, strict=True):
        own = tuple(name for name in held if name in kept)
        if len(own) == len(held):
            each.append(source)
        elif own and source.model is not None:
            each.append(replace(source, only_models=own))
        elif own:
            each.append(replace(source, witness=replace(source.witness, scores=own), shared=()))
    return each


def pick_both(names: list[str], old: str | None, new: str | None, table: str) -> tuple[str, str]:
    if len(names) < 2 and (old is None or old != new):
        raise InputError(f"{table} holds one run only. Give the old run's source, then the new's.")
    if old is None and new is None and sorted(map(plain_name, names)) == sorted(SIDES):
        old, new = SIDES
    if old is None and new is None and len(names) == 2:
        raise AmbiguousError(
            f"{table} holds two runs, and nothing says which is the old one.",
            *(Reading(f"it is {quoted(a)}", {"old": a, "new": b}) for a, b in (names, names[::-1])),
        )
    if old is None and new is not None:
        new = pick_one(names, new, "new", table)
        return pick_one([name for name in names if name != new], None, "old", table), new
    old = pick_one(names, old, "old", table)
    new = pick_one(names if new else [name for name in names if name != old], new, "new", table)
    if old == new:
        raise InputError(f"--old and --new name the same run, {quoted(old)}.")
    return old, new


def pick_one(names: Sequence[str], wanted: str | None, side: str, table: str) -> str:
    if wanted is None and len(names) == 1:
        return names[0]
    if wanted is None:
        raise InputError(f"{table} holds several runs. Pass --{side} with one of: {listed(names)}.")
    return names[place_among(names, wanted, f"--{side}")]
