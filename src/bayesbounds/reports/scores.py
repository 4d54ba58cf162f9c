"""A score certificate in words, as a table and as a picture."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from bayesbounds.batch.scores import ScoreCertificate
from bayesbounds.ranking import Ranked
from bayesbounds.reports.figures import drawing, label
from bayesbounds.reports.frames import FrameColumns
from bayesbounds.reports.intervals import MOST_DRAWN, ROW_HEIGHT, draw_intervals
from bayesbounds.reports.layout import Grid, Report
from bayesbounds.reports.numbers import confidence_words
from bayesbounds.reports.reading import reading_words
from bayesbounds.reports.selection import (
    METHOD_NAMES,
    RANDOM_DRAW,
    Wording,
    names_a_unit,
    weight_cells,
)
from bayesbounds.storage import PathLike
from bayesbounds.wording import applicable, counted, listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_NOTHING = "This bound says nothing: it is the worst possible value. More examples are needed."


def describe(result: ScoreCertificate) -> Report:
    settings = result.settings
    metric = None if result.read is None else result.read.metric
    has_unit = settings.truth is None and names_a_unit(metric, (c.name for c in result.candidates))
    are_shares = result.percent and not has_unit
    words = Wording.fitting(result.estimate - result.bound, settings.scale, are_shares)
    shown = len(result.candidates) + len(settings.exclude) + (settings.baseline is not None)
    observations = (
        f"{counted(result.n, 'example' if settings.group is None else 'group')} × "
        f"{counted(shown, 'candidate')}; {'lower' if settings.lower_is_better else 'higher'} is "
        "better"
    )
    title = "candidate" if settings.baseline is None else f"lead over {settings.baseline}"
    return [
        _answer(result, words),
        *words.table(title, result.candidates, _more_columns(result), settings.top),
        _ranks(result),
        *_pairs(result, words),
        *_slices(result, words),
        [*reading_words(result.read, observations), *result.notes],
        [*result.assumptions, f"Method: {METHOD_NAMES.get(result.method, result.method)}."],
    ]


def _answer(result: ScoreCertificate, words: Wording) -> list[str]:
    settings, observed = result.settings, words.style.nearest(result.estimate)
    among = result.tried - (settings.baseline is not None and not settings.has_pairs)
    terms = confidence_words(result.confidence)
    if among > 1:
        terms += f", allowing for the choice among {among:,}"
    who = "Best mixture: weights as below" if settings.mixture else f"Best: {result.best}"
    if settings.baseline is None:
        lines = [
            f"{who}, observed {observed}.",
            f"Its true {settings.noun} is {words.guarantee(result)} ({terms}).",
        ]
    else:
        verdict = "It surely beats" if result.bound > 0 else "These data do not show that it beats"
        lines = [
            f"{who}, observed lead {observed} over {settings.baseline}.",
            f"Its true {settings.lead_noun} is {words.guarantee(result)} ({terms}).",
            f"{verdict} {settings.baseline}.",
        ]
    return [*lines, *applicable({_NOTHING: result.vacuous, RANDOM_DRAW: settings.mixture})]


def _more_columns(result: ScoreCertificate) -> dict[str, dict[str, str]]:
    columns = {}
    if result.settings.ranks:
        columns["rank"] = {one.name: _rank_words(one) for one in result.candidates}
    if result.settings.mixture:
        columns["weight"] = weight_cells(result.weights)
    if result.missing:
        columns["missing"] = {name: f"{count:,}" for name, count in result.missing.items()}
    return columns


def _rank_words(one: Ranked) -> str:
    is_sure = one.best_rank == one.worst_rank
    return str(one.best_rank) if is_sure else f"{one.best_rank} to {one.worst_rank}"


def _ranks(result: ScoreCertificate) -> list[str]:
    if not result.settings.ranks:
        return []
    baseline = result.settings.baseline
    among = f"these {len(result.candidates):,}" + ("" if baseline is None else f" and {baseline}")
    contenders = [one.name for one in result.candidates if one.best_rank == 1]
    return [
        f"Ranks are among {among}, and hold together with the bounds.",
        f"Could be first: {listed(contenders) or baseline}.",
    ]


def _pairs(result: ScoreCertificate, words: Wording) -> Report:
    if not result.leads:
        return []
    verdict = [f"Surely beaten by {result.best}: {listed(result.beaten) or 'none'}."]
    if rest := [lead.name for lead in result.leads if lead.bound <= 0]:
        verdict.append(f"Too close to call: {listed(rest)}.")
    return [verdict, *words.table("its lead over", result.leads, {}, result.settings.top)]


def _slices(result: ScoreCertificate, words: Wording) -> Report:
    if not result.slices:
        return []
    header = [str(result.settings.by), "n", "best", *words.header(result.slices[0].winner)]
    rows = [[s.name, f"{s.n:,}", s.winner.name, *words.cells(s.winner)] for s in result.slices]
    return [
        ["By slice; these hold together with the bounds above."],
        Grid(header, rows, left=(0, 2)),
    ]


def tabulate(result: ScoreCertificate) -> FrameColumns:
    """A row for each candidate. With slices, one more for each in each, under `slice`."""
    settings = result.settings
    standings: list[Any] = [result, *result.slices]
    rows = [(standing, one) for standing in standings for one in standing.candidates]
    fields = ["name", "estimate", "bound", "lower", "upper"]
    if settings.ranks:
        fields += ["best_rank", "worst_rank"]
    columns = {field: [getattr(one, field, None) for _, one in rows] for field in fields}
    if settings.mixture:
        columns["weight"] = [standing.weights[one.name] for standing, one in rows]
    columns["n"] = [standing.n for standing, _ in rows]
    if result.slices:
        columns["slice"] = [None if standing is result else standing.name for standing, _ in rows]
    return columns


def plot(result: ScoreCertificate, path: PathLike | None) -> Figure:
    settings = result.settings
    most = settings.top or MOST_DRAWN
    drawn, slices = result.candidates[:most], result.slices[: max(most, MOST_DRAWN)]
    heights = [len(rows) + 1 for rows in (drawn, slices) if rows]
    widths = [3, 1] if settings.ranks else [1]
    with drawing(path, height=0.9 + 0.6 * len(heights) + ROW_HEIGHT * sum(heights)) as figure:
        grid = figure.add_gridspec(
            len(heights), len(widths), height_ratios=heights, width_ratios=widths
        )
        panels = [figure.add_subplot(grid[row, 0]) for row in range(len(heights))]
        for axes in panels[1:]:
            axes.sharex(panels[0])
        draw_intervals(panels[0], [label(one.name) for one in drawn], drawn)
        figure.legend(loc="outside lower center", ncols=2)
        if slices:
            names = [f"{label(s.name)}: {label(s.winner.name)}" for s in slices]
            draw_intervals(panels[1], names, [s.winner for s in slices])
            which = _some(len(slices), len(result.slices), "first", "slice")
            panels[1].set_title(
                f"{which} by {label(str(settings.by))}, each with its best", fontsize=10
            )
        if settings.ranks:
            count = len(result.candidates) + (settings.baseline is not None)
            _draw_ranks(figure.add_subplot(grid[0, 1], sharey=panels[0]), drawn, count)
        for axes in panels:
            if settings.baseline is None:
                axes.set_xlabel(label(settings.noun))
            else:
                axes.set_xlabel(f"{settings.lead_noun} over {label(settings.baseline)}")
                axes.axvline(0, color="0.3", linewidth=1)
        figure.suptitle(
            f"{_some(len(drawn), len(result.candidates), 'best', 'candidate')}; all bounds hold "
            f"together at {confidence_words(result.confidence)}",
            fontsize=11,
        )
    return figure


def _some(drawn: int, count: int, which: str, noun: str) -> str:
    return counted(count, noun) if drawn == count else f"The {which} {drawn} of {count:,} {noun}s"


def _draw_ranks(axes: Axes, drawn: Sequence[Ranked], count: int) -> None:
    best, worst = [one.best_rank or 1 for one in drawn], [one.worst_rank or count for one in drawn]
    lengths = [last - first + 0.8 for first, last in zip(best, worst, strict=True)]
    axes.barh(range(len(drawn)), lengths, 0.5, [first - 0.4 for first in best], color="C2")
    axes.set_xlim(0.4, max(worst) + 0.6)
    axes.locator_params(axis="x", integer=True, nbins=5)
    axes.tick_params(labelleft=False)
    axes.set_xlabel("possible ranks")
