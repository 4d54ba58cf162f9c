"""Compute a race's certificate again, for `verify`."""

import os
from pathlib import Path
from typing import Any

from bayesbounds.batch.sources import Settled
from bayesbounds.errors import InputError
from bayesbounds.racing.course import Course
from bayesbounds.racing.entries import Candidates, Examples
from bayesbounds.racing.replay import replay_with
from bayesbounds.racing.result import RaceCertificate
from bayesbounds.racing.state import FORMAT, read_state
from bayesbounds.storage import format_of, restoring


def recompute(stated: RaceCertificate, data: Any) -> RaceCertificate:
    """From the race's state, which may have grown since, or from the table of a replay."""
    path = data[0] if isinstance(data, list | tuple) and len(data) == 1 else data
    is_file = isinstance(path, str | os.PathLike) and Path(path).is_file()
    if stated.settings.replayed is not None and not (is_file and format_of(path) == FORMAT):
        names = tuple(candidate.name for candidate in stated.candidates)
        return replay_with(Settled(data), stated.settings, names)
    if not isinstance(path, str | os.PathLike):
        raise InputError("A race's certificate is verified from one file: the race's state.")
    state = read_state(path)
    header, rule = state.header, stated.settings
    with restoring(path):
        course = Course(
            Candidates(header.candidates),
            Examples(header.n, digest=header.examples),
            header.settings.stopping_at(rule.tolerance, rule.budget),
        )
        course.restore(state.entries[: stated.cells])
    return course.certificate(is_over=stated.ended_by is not None)
