"""Files that are replaced whole or not at all."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bayesbounds.errors import InputError, MachineError

type PathLike = str | os.PathLike[str]

_MACHINE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.ENOMEM, errno.EMFILE)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft path beside `path`; it replaces `path` only once it is written in full."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.draft{target.suffix}")
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is not a regular file.")
        draft.touch(exist_ok=False)
        try:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        kind = MachineError if error.errno in _MACHINE_FAULTS else InputError
        raise kind(f"Cannot write {path}: {error.strerror or error}.") from None
