"""A policy certificate, in words."""

from bayesbounds.core.scale import Scale
from bayesbounds.reports.frames import FrameColumns, columns_of
from bayesbounds.reports.layout import Paragraph, Report
from bayesbounds.reports.monitoring import direction_words
from bayesbounds.reports.numbers import confidence_words
from bayesbounds.reports.reading import reading_words
from bayesbounds.reports.selection import METHOD_NAMES, Wording, weight_cells
from bayesbounds.sequential.policies import PolicyCertificate
from bayesbounds.wording import applicable, counted


def describe(result: PolicyCertificate) -> Report:
    words = Wording.fitting(result.estimate - result.bound, Scale.of(result.settings.score_range))
    sizes = result.effective_sample_size
    extra = {
        "lead at least": {lead.name: words.style.down(lead.bound) for lead in result.leads},
        "effective n": {name: f"{size:,.0f}" for name, size in sizes.items()},
    }
    if result.mean_weight:
        extra["mean weight"] = {name: f"{mean:.3f}" for name, mean in result.mean_weight.items()}
    if result.settings.mixture:
        extra["share of mixture"] = weight_cells(result.weights)
    policies = counted(len(result.candidates), "target policy", "target policies")
    return [
        _answer(result, words),
        *words.table("policy", result.candidates, extra),
        [*reading_words(result.read, f"{counted(result.n, 'round')} × {policies}"), *result.notes],
        [*result.assumptions, f"Method: {METHOD_NAMES.get(result.method, result.method)}."],
    ]


def tabulate(result: PolicyCertificate) -> FrameColumns:
    names, leads = [c.name for c in result.candidates], {lead.name: lead for lead in result.leads}
    return columns_of(result.candidates) | {
        "lead": [leads[name].estimate for name in names],
        "lead_bound": [leads[name].bound for name in names],
        "effective_sample_size": [*map(result.effective_sample_size.get, names)],
        "mean_weight": [*map(result.mean_weight.get, names)],
    }


def _answer(result: PolicyCertificate, words: Wording) -> Paragraph:
    spell, count, mixture = words.style.nearest, len(result.candidates), result.settings.mixture
    terms = confidence_words(result.confidence)
    if count > 1:
        terms += f", allowing for the choice among {count:,}"
    who = "Best mixture: shares as below" if mixture else f"Best: {result.best}"
    verdict = "It surely beats" if result.lead.bound > 0 else "These data do not show that it beats"
    caveats = {
        "This bound says nothing: it is the worst possible value.": result.vacuous,
        "This bounds a random draw of one policy for each round.": mixture,
    }
    return [
        f"{who}, estimated {spell(result.estimate)}.",
        f"Its true value is {words.guarantee(result)} ({terms}).",
        f"Its lead over the logger's {spell(result.logged_value)} is estimated at "
        f"{spell(result.lead.estimate)}, and is {words.guarantee(result.lead)}.",
        f"{verdict} the logger's average over the log. That is not the logger's final policy, "
        "which may be better.",
        direction_words(result.settings, has_leads=True),
        *applicable(caveats),
    ]
