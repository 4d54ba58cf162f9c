"""A policy certificate, in words."""

from bayesbounds.core.scale import Scale
from bayesbounds.reports.layout import Report
from bayesbounds.reports.numbers import confidence_words
from bayesbounds.reports.selection import METHOD_NAMES, Wording, weight_cells
from bayesbounds.sequential.policies import PolicyCertificate
from bayesbounds.wording import counted


def describe(result: PolicyCertificate) -> Report:
    settings, count = result.settings, len(result.candidates)
    words = Wording.fitting(result.estimate - result.bound, Scale.of(settings.score_range))
    spell = words.style.nearest
    terms = confidence_words(result.confidence) + f", allowing for the choice among {count:,}" * (
        count > 1
    )
    who = "Best mixture: weights as below" if settings.mixture else f"Best: {result.best}"
    verdict = "It surely beats" if result.lead.bound > 0 else "These data do not show that it beats"
    extra = {
        "lead at least": {lead.name: words.style.down(lead.bound) for lead in result.leads},
        "effective n": {
            name: f"{size:,.0f}" for name, size in result.effective_sample_size.items()
        },
    }
    extra |= {"weight": weight_cells(result.weights)} if settings.mixture else {}
    return [
        [
            f"Read {counted(result.n, 'round')} × "
            f"{counted(count, 'target policy', 'target policies')}. "
            f"The logger earned {spell(result.logged_value)}.",
            *result.notes,
        ],
        [
            f"{who}, estimated {spell(result.estimate)}.",
            f"Its true value is {words.guarantee(result)} ({terms}).",
            f"Its lead over the logger is estimated at {spell(result.lead.estimate)}, and is "
            f"{words.guarantee(result.lead)}. {verdict} the logger.",
            *["This bound says nothing: it is the worst possible value."] * result.vacuous,
            *["This bounds a random draw of one policy for each round."] * settings.mixture,
        ],
        *words.table("policy", result.candidates, extra),
        [*result.assumptions, f"Method: {METHOD_NAMES.get(result.method, result.method)}."],
    ]
