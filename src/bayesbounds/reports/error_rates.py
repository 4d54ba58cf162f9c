"""Certificates on an error rate, in words."""

from functools import singledispatch

from bayesbounds.batch.sampled import SampledCertificate
from bayesbounds.batch.votes import VoteCertificate
from bayesbounds.certificate import Certificate, ModelCertificate
from bayesbounds.claims.measures import measure_named
from bayesbounds.reports.frames import FrameColumns
from bayesbounds.reports.layout import Report
from bayesbounds.reports.numbers import Style, confidence_words
from bayesbounds.reports.selection import METHOD_NAMES, Wording
from bayesbounds.wording import counted, quoted

_FIELDS = ("method", "n", "estimate", "bound", "confidence")
_METHOD_NAMES = METHOD_NAMES | {
    "first-order": "the first-order bound (PAC-Bayes-kl)",
    "tandem": "the tandem bound (PAC-Bayes-kl on pairs)",
    "margin": "the PAC-Bayes margin bound",
}


@singledispatch
def describe(result: Certificate) -> Report:
    raise NotImplementedError


@describe.register
def _vote(result: VoteCertificate) -> Report:
    style = _style(result)
    return _report(
        result,
        "The vote's true error rate",
        f"Its {counted(len(result.weights), 'voter')} err on {style.nearest(result.estimate)} of "
        "their unseen rows, on average.",
    )


@describe.register
def _model(result: ModelCertificate) -> Report:
    if result.measure != "error":
        return _measured(result)
    style = _style(result)
    details = [
        f"It erred on {style.nearest(result.estimate)} of the {counted(result.n, 'row')} used for "
        "the bound."
    ]
    if result.stochastic_bound is not None:
        details.append(
            "With weights drawn from the posterior each time, the rate is at most "
            f"{style.up(result.stochastic_bound)}."
        )
    return _report(result, "The true error rate of predict", *details)


def _measured(result: ModelCertificate) -> Report:
    measure = measure_named(result.measure)
    subject = f"The model's true {measure.noun}"
    if result.positive is not None:
        subject += f" for the label {quoted(result.positive)}"
    observed = (
        f"It was {_style(result).nearest(result.estimate)} on "
        f"{counted(result.n, 'reserved observation')}."
    )
    return _report(result, subject, observed, is_upper=bool(measure.lower_is_better))


@describe.register
def _sampled(result: SampledCertificate) -> Report:
    return _report(
        result,
        "The true loss of a network drawn from the posterior",
        f"{counted(result.draws, 'draw')} averaged {_style(result).nearest(result.estimate)} on "
        f"{counted(result.n, 'row')}.",
    )


def _style(result: Certificate) -> Style:
    return Style.resolving(result.bound, percent=True)


def _report(result: Certificate, subject: str, *details: str, is_upper: bool = True) -> Report:
    words, name = Wording(_style(result)), _METHOD_NAMES.get(result.method, result.method)
    bound = words.ends(None, result.bound) if is_upper else words.ends(result.bound, None)
    answer = f"{subject} is {bound} ({confidence_words(result.confidence)})."
    method = f"Method: {name}, with n = {result.n:,} and KL = {round(result.kl, 6):.4g}."
    opening = [answer, "This bound says nothing."] if result.vacuous else [answer]
    return [[*opening, *details], result.notes, [*result.assumptions, method]]


def tabulate(result: Certificate) -> FrameColumns:
    """One row. A vote has one for each voter, with its weight."""
    row = {name: getattr(result, name) for name in _FIELDS}
    if not isinstance(result, VoteCertificate):
        return {name: [value] for name, value in row.items()}
    voters = {"voter": list(result.weights), "weight": list(result.weights.values())}
    return voters | {name: [value] * len(result.weights) for name, value in row.items()}
