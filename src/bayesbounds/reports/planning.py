"""A plan, in words."""

from bayesbounds.batch.planning import Plan
from bayesbounds.reports.layout import Report
from bayesbounds.reports.numbers import confidence_words
from bayesbounds.wording import counted


def describe(plan: Plan) -> Report:
    basis = "your guess" if plan.pilot is None else f"a pilot of {counted(plan.pilot, 'example')}"
    return [
        [
            f"About {counted(plan.n, 'example')} should bring the bound within {plan.margin:g} of "
            f"the observed value ({confidence_words(plan.confidence)}, "
            f"{counted(plan.candidates, 'candidate')}).",
        ],
        [
            f"This is an estimate, not a guarantee. It rests on a value near {plan.estimate:.4g}, "
            f"from {basis}.",
            "Fix the number before you look at the scores; to stop early, use monitor.",
        ],
    ]
