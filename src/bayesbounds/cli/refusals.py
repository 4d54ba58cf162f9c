"""An ambiguous input's readings, each as a command that is ready to paste."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from bayesbounds.errors import AmbiguousError
from bayesbounds.reports.layout import printable

_VALUES_TAKEN = {"score_range": 2, "loss_range": 2}


def refusal_text(error: AmbiguousError, arguments: Sequence[str]) -> str:
    lines = [printable(error.evidence)]
    for reading in error.readings:
        command = " ".join(map(_quoted, _with_options(arguments, reading.options)))
        lines += [f"  If {printable(reading.meaning)}:", f"    bayesbounds {command}"]
    return "\n".join(lines)


def _with_options(arguments: Sequence[str], options: Mapping[str, object]) -> list[str]:
    """The user's arguments, with these options in place of any that they gave by those names."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    flags = {_flag(name): name for name in options}
    kept, words = [], iter(arguments[:end])
    for word in words:
        name = flags.get(word.partition("=")[0])
        if name is None:
            kept.append(word)
        elif "=" not in word and not isinstance(options[name], bool):
            for _ in range(_VALUES_TAKEN.get(name, 1)):
                next(words, None)
    added = [word for name, value in options.items() for word in _spelled(name, value)]
    return [*kept, *added, *arguments[end:]]


def _spelled(name: str, value: object) -> Iterator[str]:
    if value is True:
        yield _flag(name)
    elif value is False:
        yield "--higher-is-better" if name == "lower_is_better" else _flag(f"no_{name}")
    elif name in _VALUES_TAKEN and isinstance(value, tuple):
        yield from (_flag(name), *map(str, value))
    elif value is not None:
        for text in map(str, value if isinstance(value, list | tuple) else [value]):
            yield from [f"{_flag(name)}={text}"] if text.startswith("-") else [_flag(name), text]


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _quoted(word: str) -> str:
    """Quoted for a POSIX shell. Control characters are spelled out, so none reaches a terminal."""
    if printable(word) == word:
        return shlex.quote(word)
    data = word.encode(errors="surrogateescape")
    return "$'" + "".join(f"\\x{byte:02x}" for byte in data) + "'"
