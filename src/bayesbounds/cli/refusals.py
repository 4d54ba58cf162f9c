"""An ambiguous input's readings, each as a command that is ready to paste."""

import shlex
from collections.abc import Sequence

from bayesbounds.errors import RANGES, AmbiguousError, Reading, flag_of
from bayesbounds.reports.layout import printable


def refusal_text(error: AmbiguousError, arguments: Sequence[str]) -> str:
    lines = [printable(error.evidence)]
    for reading in error.readings:
        command = " ".join(map(_quoted, _with_options(arguments, reading)))
        lines += [f"  If {printable(reading.meaning)}:", f"    bayesbounds {command}"]
    return "\n".join(lines)


def _with_options(arguments: Sequence[str], reading: Reading) -> list[str]:
    """The user's arguments, with the reading's options in place of any of those names."""
    options = reading.options
    end = arguments.index("--") if "--" in arguments else len(arguments)
    flags = {flag_of(name): name for name in options}
    kept, words = [], iter(arguments[:end])
    for word in words:
        name = flags.get(word.partition("=")[0])
        if name is None:
            kept.append(word)
        elif "=" not in word and not isinstance(options[name], bool):
            for _ in range(2 if name in RANGES else 1):
                next(words, None)
    return [*kept, *reading.arguments(), *arguments[end:]]


def _quoted(word: str) -> str:
    """Quoted for a POSIX shell. Control characters are spelled out, so none reaches a terminal."""
    if printable(word) == word:
        return shlex.quote(word)
    data = word.encode(errors="surrogateescape")
    return "$'" + "".join(f"\\x{byte:02x}" for byte in data) + "'"
