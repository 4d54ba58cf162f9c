"""Open a race's state to go on with it, and refuse one that belongs to another race."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from bayesbounds.errors import InputError
from bayesbounds.racing.course import Course
from bayesbounds.racing.entries import Candidates, Examples
from bayesbounds.racing.state import Header, Journal, appending, read_state, write_state
from bayesbounds.storage import PathLike, check_same_settings, restoring
from bayesbounds.storage.locks import locked
from bayesbounds.wording import listed


@contextmanager
def resumed(
    path: PathLike | None, fresh: Course, seed: int | None
) -> Iterator[tuple[Course, Journal | None]]:
    """The race that a state holds, or the fresh one in a new state."""
    if path is None:
        yield fresh, None
        return
    with locked(path):
        if not Path(path).exists() or not Path(path).stat().st_size:
            write_state(path, fresh.header(), [])
        state = read_state(path)
        stored, wanted = state.header.settings, fresh.settings
        candidates = in_stored_order(path, state.header, fresh.candidates)
        check_examples(path, state.header, fresh.examples)
        if seed is None:
            wanted = msgspec.structs.replace(wanted, seed=stored.seed)
        if not state.entries and not state.header.asked:  # A wrong range can still be put right.
            stored = wanted
            write_state(path, msgspec.structs.replace(state.header, settings=wanted), [])
            state = read_state(path)
        may_change = {"tolerance": wanted.tolerance, "budget": wanted.budget}
        if bool(stored.lower_is_better) == bool(wanted.lower_is_better):
            may_change["lower_is_better"] = wanted.lower_is_better
        check_same_settings(path, msgspec.structs.replace(stored, **may_change), wanted)
        course = Course(candidates, fresh.examples, wanted)
        with restoring(path):
            course.restore(state.entries)
        with appending(path, state.size) as journal:
            yield course, journal


def in_stored_order(path: object, header: Header, candidates: Candidates) -> Candidates:
    """The candidates as a state lists them. Other candidates are refused."""
    if sorted(header.candidates) != sorted(candidates.names):
        raise InputError(
            f"{path} is a race of the candidates {listed(header.candidates)}, not "
            f"{listed(candidates.names)}. Give the same candidates, or start a new state."
        )
    return Candidates([candidates.items[candidates.index(name)] for name in header.candidates])


def check_examples(path: object, header: Header, examples: Examples) -> None:
    """Refuse a state that was made for other examples."""
    if header.n != examples.n:
        raise InputError(
            f"{path} is a race on {header.n:,} examples, not {examples.n:,}. Give the "
            "same examples, or start a new state."
        )
    if header.examples != examples.digest:
        raise InputError(
            f"{path} is a race on other examples, or on these in another order. Give the same "
            "examples, or start a new state."
        )
