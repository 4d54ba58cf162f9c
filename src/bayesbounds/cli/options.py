"""Options that the commands share. It imports nothing heavy, to keep help quick."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from bayesbounds.errors import InputError
from bayesbounds.tables.options import ReadOptions
from bayesbounds.wording import quoted

AS_FOUND = ReadOptions()
DONE, NOT_MET, BAD_INPUT, UNDECIDED, FAILED = 0, 1, 2, 3, 4

File = Annotated[str, Parameter(help="The table to read; - for standard input.")]
Files = Annotated[str, Parameter(help="Tables, logs or folders to read; - for standard input.")]
Reading = Annotated[ReadOptions, Parameter(name="*", group=Group("Reading files", sort_key=9))]
Direction = Annotated[
    bool | None,
    Parameter(negative="--higher-is-better", help="Which way is good; by default, higher."),
]
Baseline = Annotated[
    str | None, Parameter(help="Bound the lead over this candidate, chosen beforehand.")
]
TwoSided = Annotated[bool, Parameter(help="Bound the optimistic side too.")]
Id = Annotated[list[str] | None, Parameter(help="The column that names an example; repeatable.")]
Column = Annotated[
    list[str] | None,
    Parameter(help="A candidate's column, whatever its name; repeatable."),
]
Model = Annotated[
    str | None, Parameter(help="In a long table, the column that names the candidate.")
]
GroupColumn = Annotated[
    str | None, Parameter(help="Count each value of this column as one observation.")
]
Repeats = Annotated[
    Literal["mean", "first"] | None, Parameter(help="How to use an example's repeated rows.")
]
SkipUnscored = Annotated[
    bool, Parameter(help="Leave out examples that no candidate has a score for.")
]
Confidence = Annotated[float, Parameter(help="The chance that everything stated is true.")]
ScoreRange = Annotated[
    tuple[float, float], Parameter(help="The lowest and highest possible score: LOW HIGH.")
]
AtLeast = Annotated[float | None, Parameter(help="Exit 0 only if this much is guaranteed.")]
AtMost = Annotated[float | None, Parameter(help="Exit 0 only if at most this is guaranteed.")]
Prior = Annotated[
    list[str] | None,
    Parameter(help="Weights fixed before seeing the data, as NAME=WEIGHT,NAME=WEIGHT,…"),
]
Ignore = Annotated[list[str] | None, Parameter(help="A column to leave unread; repeatable.")]
Json = Annotated[bool, Parameter(help="Print the result as JSON, and nothing else.")]
Markdown = Annotated[bool, Parameter(help="Print a short comment, fit for a pull request.")]
Output = Annotated[Path | None, Parameter(help="Save the certificate to this file.")]
Plot = Annotated[Path | None, Parameter(help="Draw the result in this .png, .svg or .pdf file.")]
State = Annotated[
    Path | None, Parameter(help="Resume from this file if it exists, and save to it.")
]
NewRows = Annotated[
    bool, Parameter(help="Count every row, even if the state seems to have seen it.")
]
PerFile = Annotated[bool, Parameter(help="Take each file as one candidate.")]
Scheduler = Annotated[str | None, Parameter(help="Run on the Dask cluster at this address.")]


def named_weights(option: str, entries: Sequence[str] | None) -> dict[str, float] | None:
    """Parse NAME=WEIGHT pairs, separated by commas or given one to an option."""
    if entries is None:
        return None
    weights: dict[str, float] = {}
    for entry in entries:
        for pair in entry.split(",") if entry.count("=") > 1 and _all_pairs(entry) else [entry]:
            name, _, weight = (part.strip() for part in pair.rpartition("="))
            if not name or not _is_number(weight) or name in weights:
                raise InputError(
                    f"{option} takes NAME=WEIGHT, once for each name; got {quoted(pair)}."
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
