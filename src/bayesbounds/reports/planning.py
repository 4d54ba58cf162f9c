"""A plan, in words and as a table."""

from bayesbounds.batch.planning import Plan
from bayesbounds.reports.frames import FrameColumns, columns_of
from bayesbounds.reports.layout import Report
from bayesbounds.reports.numbers import Style, confidence_words
from bayesbounds.wording import counted


def describe(plan: Plan) -> Report:
    basis = "your guess" if plan.pilot is None else f"a pilot of {counted(plan.pilot, 'example')}"
    if plan.disagree is None:
        assumed = f"a value near {plan.estimate:.4g}"
    else:
        assumed = f"two equally good runs that differ on {_percent(plan.disagree)} of the examples"
    return [
        _answer(plan),
        [
            f"This is an estimate, not a guarantee. It rests on {assumed}, from {basis}.",
            "Fix the number before you look at the scores; to stop early, use monitor.",
        ],
    ]


def _answer(plan: Plan) -> list[str]:
    size, terms = f"About {counted(plan.n, 'example')}", confidence_words(plan.confidence)
    if plan.job == "certify" or plan.candidates > 1:
        terms += f", {counted(plan.candidates, 'candidate')}"
    if plan.power is None:
        return [
            f"{size} should bring the bound within {plan.margin:g} of the observed value "
            f"({terms}).",
            "A gate set that far below the true value passes about half the time; see --power.",
        ]
    often = f"{_percent(plan.power)} of the time ({terms})"
    if plan.job == "certify":
        return [f"{size} should pass a gate set {plan.margin:g} short of the true value {often}."]
    if plan.disagree is not None:
        return [
            f"{size} should let a harmless change pass compare --margin {plan.margin:g} {often}."
        ]
    return [
        f"{size} should bring compare's lower end within {plan.margin:g} of the true lead {often}."
    ]


def _percent(share: float) -> str:
    return Style(percent=True).exactly(share)


def tabulate(plan: Plan) -> FrameColumns:
    return {name: cells for name, cells in columns_of([plan]).items() if name != "shares"}
