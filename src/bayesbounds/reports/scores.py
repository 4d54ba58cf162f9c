"""A score certificate, in words and as a picture."""

from typing import TYPE_CHECKING

from bayesbounds.batch.scores import ScoreCertificate
from bayesbounds.reports.figures import drawing, label
from bayesbounds.reports.layout import Grid, Report
from bayesbounds.reports.numbers import confidence_words
from bayesbounds.reports.selection import METHOD_NAMES, RANDOM_DRAW, Wording, weight_cells
from bayesbounds.storage import PathLike
from bayesbounds.wording import counted, listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_DRAWN = 30


def describe(result: ScoreCertificate) -> Report:
    settings = result.settings
    words = Wording.fitting(result.estimate - result.bound, settings.scale)
    shown = len(result.candidates) + len(settings.exclude) + (settings.baseline is not None)
    read = (
        f"Read {counted(result.n, 'example' if settings.group is None else 'group')} × "
        f"{counted(shown, 'candidate')}; {'lower' if settings.lower_is_better else 'higher'} is "
        "better."
    )
    extra = {"weight": weight_cells(result.weights)} if settings.mixture else {}
    if result.missing:
        extra["missing"] = {name: f"{count:,}" for name, count in result.missing.items()}
    title = "candidate" if settings.baseline is None else f"lead over {settings.baseline}"
    return [
        _answer(result, words),
        [read, *result.notes],
        *words.table(title, result.candidates, extra),
        *_pairs(result, words),
        *_slices(result, words),
        [*result.assumptions, f"Method: {METHOD_NAMES.get(result.method, result.method)}."],
    ]


def _answer(result: ScoreCertificate, words: Wording) -> list[str]:
    settings, observed = result.settings, words.style.nearest(result.estimate)
    among = result.tried - (settings.baseline is not None and not settings.against_all)
    terms = confidence_words(result.confidence) + f", allowing for the choice among {among:,}" * (
        among > 1
    )
    who = "Best mixture: weights as below" if settings.mixture else f"Best: {result.best}"
    if settings.baseline is None:
        lines = [
            f"{who}, observed {observed}.",
            f"Its true score is {words.guarantee(result)} ({terms}).",
        ]
    else:
        verdict = "It surely beats" if result.bound > 0 else "These data do not show that it beats"
        lines = [
            f"{who}, observed lead {observed} over {settings.baseline}.",
            f"Its true lead is {words.guarantee(result)} ({terms}).",
            f"{verdict} {settings.baseline}.",
        ]
    nothing = "This bound says nothing: it is the worst possible value. More examples are needed."
    return lines + [nothing] * result.vacuous + [RANDOM_DRAW] * settings.mixture


def _pairs(result: ScoreCertificate, words: Wording) -> Report:
    if not result.leads:
        return []
    rest = [lead.name for lead in result.leads if lead.bound <= 0]
    verdict = [f"Surely beaten by {result.best}: {listed(result.beaten) or 'none'}."]
    verdict += [f"Too close to call: {listed(rest)}."] * bool(rest)
    return [verdict, *words.table("its lead over", result.leads, {})]


def _slices(result: ScoreCertificate, words: Wording) -> Report:
    if not result.slices:
        return []
    header = [str(result.settings.by), "n", "best", *words.header(result.slices[0].winner)]
    rows = [[s.name, f"{s.n:,}", s.winner.name, *words.cells(s.winner)] for s in result.slices]
    return [
        ["By slice; these hold together with the bounds above."],
        Grid(header, rows, left=(0, 2)),
    ]


def plot(result: ScoreCertificate, path: PathLike | None) -> Figure:
    drawn, baseline = result.candidates[:_DRAWN], result.settings.baseline
    rows, observed = range(len(drawn)), [c.estimate for c in drawn]
    lower = [c.estimate if c.lower is None else c.lower for c in drawn]
    upper = [c.estimate if c.upper is None else c.upper for c in drawn]
    ends = [
        (end, row) for row, c in enumerate(drawn) for end in (c.lower, c.upper) if end is not None
    ]
    with drawing(path, height=1.8 + 0.26 * len(drawn)) as figure:
        axes = figure.subplots()
        axes.hlines(rows, lower, upper, color="C0", alpha=0.35, linewidth=5)
        axes.plot(observed, rows, "o", color="C0", label="observed")
        axes.plot(
            *zip(*ends, strict=True),
            "|",
            color="C3",
            markersize=12,
            markeredgewidth=2,
            label="guaranteed",
        )
        if baseline is not None:
            axes.axvline(0, color="0.3", linewidth=1)
        axes.set_yticks(rows, [label(c.name) for c in drawn])
        axes.set_ylim(len(drawn) - 0.4, -0.6)
        axes.set_xlabel("score" if baseline is None else f"lead over {label(baseline)}")
        count = len(result.candidates)
        which = (
            f"The best {_DRAWN} of {count:,} candidates"
            if count > _DRAWN
            else counted(count, "candidate")
        )
        axes.set_title(
            f"{which}; all bounds hold together at {confidence_words(result.confidence)}",
            fontsize=11,
        )
        figure.legend(loc="outside lower center", ncols=2)
    return figure
