"""A race, in words and as a picture."""

from typing import TYPE_CHECKING

from bayesbounds.racing.race import Race
from bayesbounds.racing.result import RaceCandidate, RaceCertificate
from bayesbounds.reports.figures import drawing, label
from bayesbounds.reports.frames import FrameColumns, columns_of
from bayesbounds.reports.layout import Grid, Paragraph, Report, more_rows
from bayesbounds.reports.numbers import confidence_words
from bayesbounds.reports.reading import reading_words
from bayesbounds.reports.selection import Wording
from bayesbounds.storage import PathLike
from bayesbounds.wording import applicable, counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN, _DRAWN = 10, 30
_ENDINGS = {
    "budget": "Undecided: the budget ran out.",
    "examples": "Undecided: the examples ran out.",
}


def describe(result: Race | RaceCertificate) -> Report:
    if isinstance(result, Race):
        result = result.certificate()
    settings = result.settings
    words = Wording.fitting(result.shortfall or settings.scale.span / 100, settings.scale)
    size = f"{counted(result.n, 'example')} × {counted(len(result.candidates), 'candidate')}"
    direction = "lower" if settings.lower_is_better else "higher"
    return [
        _answer(result, words),
        _table(result, words),
        more_rows(len(result.candidates) - _SHOWN),
        [*reading_words(result.read, f"{size}; {direction} is better"), *result.notes],
        [
            "The losers stopped early, so this table does not rank them.",
            *result.assumptions,
            f"Method: betting (Ville's inequality), in the order of seed {settings.seed}.",
        ],
    ]


def _answer(result: RaceCertificate, words: Wording) -> Paragraph:
    settings = result.settings
    where = "in the population" if settings.population else f"on {_these(result.n)}"
    terms = confidence_words(result.confidence)
    if not result.shortfall:
        claim = f"No other candidate is better {where} ({terms})."
    else:
        most = words.style.up(result.shortfall)
        claim = f"No other candidate is better by more than {most} {where} ({terms})."
    observed = _observed(result.candidates[0], words)
    if result.decided:
        opening = f"{'Winner' if result.shortfall else 'Best'}: {result.best}, observed {observed}."
    else:
        ending = _ENDINGS.get(result.ended_by or "", "Undecided: the race is not finished.")
        opening = f"{ending} Ahead: {result.best}, observed {observed}."
    nothing = "That bound says nothing: it is the worst possible score."
    return [
        opening,
        claim,
        f"Its {'true' if settings.population else 'mean'} score is {words.guarantee(result)}.",
        *applicable({nothing: result.vacuous}),
        f"Scored {_cost(result)}.",
    ]


def _these(n: int) -> str:
    return "this example" if n == 1 else f"these {n:,} examples"


def _cost(result: RaceCertificate) -> str:
    share = 100 * result.cells / result.all_cells
    return f"{result.cells:,} of {result.all_cells:,} cells ({share:.{1 if share >= 1 else 3}f}%)"


def _observed(candidate: RaceCandidate, words: Wording) -> str:
    return words.style.nearest(candidate.estimate) if candidate.n else "nothing"


def _table(result: RaceCertificate, words: Wording) -> Grid:
    header = ["candidate", "cells", *words.header(result.candidates[0])]
    rows = [
        [c.name, f"{c.cells:,}", _observed(c, words), *words.cells(c)[1:]]
        for c in result.candidates[:_SHOWN]
    ]
    if result.failed:
        header.append("no score")
        for row, candidate in zip(rows, result.candidates, strict=False):
            row.append(f"{candidate.failed:,}")
    return Grid(header, rows)


def tabulate(result: Race | RaceCertificate) -> FrameColumns:
    return result.scored_cells() if isinstance(result, Race) else columns_of(result.candidates)


def plot(result: RaceCertificate, path: PathLike | None) -> Figure:
    winner, *others = result.candidates
    drawn = [winner, *sorted(others, key=lambda c: -c.cells)][:_DRAWN]
    rows, cells = range(len(drawn)), [c.cells for c in drawn]
    with drawing(path, height=1.6 + 0.26 * len(drawn)) as figure:
        axes = figure.subplots()
        axes.barh(rows, result.n, color="0.92", label="not needed" if result.decided else "left")
        bars = axes.barh(rows, cells, color="C0", label="scored")
        role = "winner" if result.decided else "ahead"
        axes.barh(0, winner.cells, color="C1", label=f"scored, {role}")
        axes.bar_label(bars, [f"{count:,}" for count in cells], padding=3, fontsize=9)
        axes.set_yticks(rows, [label(c.name) for c in drawn])
        axes.set(xlabel="examples", xlim=(0, 1.1 * result.n), ylim=(len(drawn) - 0.4, -0.6))
        axes.grid(visible=False)
        title = f"The race scored {_cost(result)}"
        if len(drawn) < len(result.candidates):
            title += f"; the {_DRAWN} costliest of {len(result.candidates):,}"
        axes.set_title(title, fontsize=11)
        figure.legend(loc="outside lower center", ncols=3)
    return figure
