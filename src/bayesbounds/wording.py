"""Small pieces of messages and notes."""

from collections.abc import Iterable, Mapping

_MOST_LISTED = 12
_LONGEST_QUOTE = 80


def quoted(value: object) -> str:
    """A user's text in quotes, shortened to fit in a message."""
    return repr(_shortened(str(value)))


def listed(names: Iterable[object]) -> str:
    """The first few names, separated by commas."""
    texts = [_shortened(str(name)) for name in names]
    rest = len(texts) - _MOST_LISTED
    return ", ".join(texts[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def _shortened(text: str) -> str:
    """Both ends are kept, since paths and the names of runs differ at their ends."""
    half = _LONGEST_QUOTE // 2
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:half]}…{text[-half:]}"


def counted(count: int, singular: str, plural: str | None = None) -> str:
    """For example, "1 row" or "1,200 rows"."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def applicable(said: Mapping[str, object]) -> tuple[str, ...]:
    """The sentences whose conditions hold."""
    return tuple(sentence for sentence, applies in said.items() if applies)
