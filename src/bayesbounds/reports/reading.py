"""What was read as what, and what a gate judged, in words."""

from bayesbounds.certificate import Account, Gate
from bayesbounds.reports.layout import Paragraph
from bayesbounds.wording import counted, listed


def reading_words(read: Account | None, observations: str) -> Paragraph:
    """For example, "Read 800 rows as 80 examples × 3 candidates.", and each role's columns."""
    if read is None:
        return [f"Read {observations}."]
    roles = "; ".join(f"{role}: {listed(columns)}" for role, columns in read.roles.items())
    lines = [f"Read {counted(read.rows, 'row')} as {observations}."]
    if roles:
        lines.append(f"Columns read as {roles}.")
    if read.metric is not None:
        lines.append(f"The metric is {read.metric}.")
    return lines


def gate_words(gate: Gate | None) -> Paragraph:
    if gate is None:
        return []
    levels = {"at least": gate.at_least, "at most": gate.at_most}
    wanted = " and ".join(
        f"{side} {level:g}" for side, level in levels.items() if level is not None
    )
    if gate.met:
        return [f"Gate met: {gate.judged} is surely {wanted}."]
    return [f"Gate not met: these data do not show that {gate.judged} is {wanted}."]
