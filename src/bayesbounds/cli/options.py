"""Options that the commands share. It imports nothing heavy, to keep help quick."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter, validators

from bayesbounds.errors import InputError
from bayesbounds.tables.options import ReadOptions
from bayesbounds.wording import quoted

AS_FOUND = ReadOptions()
DONE, NOT_MET, BAD_INPUT, UNDECIDED, FAILED = 0, 1, 2, 3, 4

# The sections of a command's help, in order.
CLAIM = Group("What to bound", sort_key=1)
GATE = Group("Gates", sort_key=3)
CHOICE = Group("The choice among candidates", sort_key=4)
TABLE = Group("What the table means", sort_key=6)
RESULT = Group("Results", sort_key=7)
RUNNING = Group("Running", sort_key=8)
FILES = Group("Reading files", sort_key=9)
_ONE_FORM = Group(show=False, validator=validators.mutually_exclusive)


def option(group: Group, help: str | None = None) -> Parameter:
    """An option in one section of the help. Without `help`, the command's docstring gives it."""
    return Parameter(group=group) if help is None else Parameter(group=group, help=help)


File = Annotated[str, Parameter(help="The table to read; - for standard input.")]
Files = Annotated[str, Parameter(help="Tables, logs or folders to read; - for standard input.")]
Reading = Annotated[ReadOptions, Parameter(name="*", group=FILES)]

Confidence = Annotated[float, option(CLAIM, "The chance that everything stated is true.")]
ScoreRange = Annotated[
    tuple[float, float], option(CLAIM, "The lowest and highest possible score: LOW HIGH.")
]
Direction = Annotated[
    bool | None,
    option(CLAIM, "Which way is good; by default, higher."),
    Parameter(negative="--higher-is-better"),
]
Baseline = Annotated[
    str | None, option(CLAIM, "Bound the lead over this candidate, chosen beforehand.")
]
TwoSided = Annotated[bool, option(CLAIM, "Bound the optimistic side too.")]
By = Annotated[str | None, option(CLAIM, "Also bound each slice of this column.")]

# A number, or a percentage that `claims.levels` puts in the scores' units.
Level = Annotated[float | str | None, Parameter(allow_leading_hyphen=True)]
AtLeast = Annotated[Level, option(GATE, "Exit 0 only if this much is guaranteed: 0.9 or 90%.")]
AtMost = Annotated[Level, option(GATE, "Exit 0 only if at most this is guaranteed.")]

Prior = Annotated[
    list[str] | None,
    option(CHOICE, "Weights fixed before seeing the data, as NAME=WEIGHT,NAME=WEIGHT,…"),
]

Column = Annotated[
    list[str] | None, option(TABLE, "A candidate's column, whatever its name; repeatable.")
]
Id = Annotated[list[str] | None, option(TABLE, "The column that names an example; repeatable.")]
Model = Annotated[
    str | None, option(TABLE, "In a long table, the column that names the candidate.")
]
GroupColumn = Annotated[
    str | None, option(TABLE, "Count each value of this column as one observation.")
]
Ignore = Annotated[list[str] | None, option(TABLE, "A column to leave unread; repeatable.")]
Repeats = Annotated[
    Literal["mean", "first"] | None, option(TABLE, "How to use an example's repeated rows.")
]
SkipUnscored = Annotated[
    bool,
    option(TABLE, "Leave out examples that no candidate has a score for, or that lack a truth."),
]
PerFile = Annotated[bool, option(TABLE, "Take each file as one candidate.")]

Json = Annotated[
    bool, Parameter(group=(RESULT, _ONE_FORM), help="Print the result as JSON, and nothing else.")
]
Markdown = Annotated[
    bool, Parameter(group=(RESULT, _ONE_FORM), help="Print a comment, fit for a pull request.")
]
Top = Annotated[int | None, option(RESULT, "How many rows of a long table to show.")]
Output = Annotated[
    Path | None, option(RESULT, "Save the certificate as JSON, or its report in a .md file.")
]
Plot = Annotated[Path | None, option(RESULT, "Draw the result in this .png, .svg or .pdf file.")]

State = Annotated[
    Path | None, option(RUNNING, "Resume from this file if it exists, and save to it.")
]
NewRows = Annotated[
    bool, option(RUNNING, "Count every row, even if the state seems to have seen it.")
]
Scheduler = Annotated[str | None, option(RUNNING, "Run on the Dask cluster at this address.")]


def named_weights(flag: str, entries: Sequence[str] | None) -> dict[str, float] | None:
    """Parse NAME=WEIGHT pairs, separated by commas or given one to an option."""
    if entries is None:
        return None
    weights: dict[str, float] = {}
    for entry in entries:
        for pair in entry.split(",") if entry.count("=") > 1 and _all_pairs(entry) else [entry]:
            name, _, weight = (part.strip() for part in pair.rpartition("="))
            weight = weight.removesuffix("%") + "e-2" if weight.endswith("%") else weight
            if not name or not _is_number(weight) or name in weights:
                raise InputError(
                    f"{flag} takes NAME=WEIGHT, once for each name; got {quoted(pair)}."
                )
            weights[name] = float(Fraction(weight))
    return weights


def _all_pairs(entry: str) -> bool:
    return all("=" in part for part in entry.split(","))


def _is_number(text: str) -> bool:
    try:
        float(Fraction(text))
    except ValueError, ArithmeticError:
        return False
    return True
