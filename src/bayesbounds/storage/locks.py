"""One run at a time on a state, so that no run's rows are lost."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bayesbounds.errors import InputError, MachineError
from bayesbounds.storage.atomic import PathLike

PATIENCE_SECONDS = 10.0


@contextmanager
def locked(path: PathLike | None) -> Iterator[None]:
    """Hold a state from before it is read until after it is saved. None holds nothing.

    A second run waits for `PATIENCE_SECONDS`, and is then refused. The system frees the lock of a
    run that is killed, and the next run deletes the files that it left.
    """
    if path is None:
        yield
        return
    from filelock import FileLock, Timeout

    state = Path(os.path.realpath(path))
    if not state.parent.is_dir():
        raise InputError(f"Cannot write {path}: its folder does not exist.")
    marker = state.with_name(f".{state.name}.lock")
    try:
        lock = FileLock(marker).acquire(PATIENCE_SECONDS)
    except Timeout:
        raise InputError(
            f"{path} is in use by another run, so nothing was counted. Try again once that ends."
        ) from None
    except OSError as error:
        kind = InputError if isinstance(error, PermissionError) else MachineError
        raise kind(f"Cannot lock {path}: {error.strerror or error}.") from None
    with lock:
        try:
            for draft in state.parent.glob(f".{glob.escape(state.name)}.*.draft*"):
                draft.unlink(missing_ok=True)
            yield
        finally:
            # filelock notices that a waiter's file was deleted, and opens a new one.
            with suppress(OSError):
                marker.unlink()
