"""The line that says how a result fared at its gate."""

from typing import Any

from bayesbounds.reports.layout import Paragraph
from bayesbounds.reports.reading import gate_words


def gate_line(result: Any) -> Paragraph:
    """A proven regression must not read like a mere lack of proof."""
    if hasattr(result, "decision"):  # A monitor's report opens with its own verdict.
        return []
    gate = getattr(result, "gate", None)
    if gate is not None and getattr(result, "verdict", None) == "worse":
        return [
            f"Gate not met: these data refute that {gate.judged} is at least {gate.at_least:g}."
        ]
    return gate_words(gate)
