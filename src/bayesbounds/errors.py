"""The errors that users see."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

RANGES = ("score_range", "loss_range")  # The options that take two values.


class InputError(ValueError):
    """Input that is unreadable, ambiguous or outside a theorem's conditions."""


@dataclass(frozen=True)
class Reading:
    """One way to take an input, and the options that say so.

    Attributes:
        meaning: It follows the word "If", as in "it names the candidate".
        options: Keywords as Python takes them, with a list for an option that is repeated. They
            replace those that the user gave, and None takes one away.
    """

    meaning: str
    options: Mapping[str, object]

    def arguments(self, spell: Callable[[str], str] = str) -> Iterator[str]:
        """The options as a command line has them."""
        for name, value in self.options.items():
            flag = flag_of(name)
            if value is True:
                yield flag
            elif value is False:
                yield "--higher-is-better" if name == "lower_is_better" else flag_of(f"no_{name}")
            elif name in RANGES and isinstance(value, tuple):
                yield from (flag, *map(str, value))
            elif value is not None:
                for text in map(str, value if isinstance(value, list | tuple) else [value]):
                    yield from [f"{flag}={text}"] if text.startswith("-") else [flag, spell(text)]


def flag_of(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


class AmbiguousError(InputError):
    """Input with several readings that give different results. The command prints each in full."""

    def __init__(self, evidence: str, *readings: Reading) -> None:
        super().__init__(evidence, *readings)
        self.evidence, self.readings = evidence, readings

    def __str__(self) -> str:
        lines = [self.evidence]
        for reading in self.readings:
            keywords = ", ".join(f"{name}={value!r}" for name, value in reading.options.items())
            flags = " ".join(reading.arguments(repr))
            lines.append(f"  If {reading.meaning}, pass {keywords} ({flags}).")
        return "\n".join(lines)


class MachineError(OSError):
    """The machine failed, as when a disk is full. The input may be fine."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs the extra '{extra}' ({error}). In your checkout of bayesbounds, "
            f'run: pip install ".[{extra}]"'
        ) from error
