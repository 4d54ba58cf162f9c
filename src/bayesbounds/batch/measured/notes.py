"""What a certificate says of its measure: how predictions were read, and what is covered."""

from bayesbounds.batch.examples import Tally
from bayesbounds.batch.measured.predicting import Predicting
from bayesbounds.batch.scoring import Remark
from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.batch.sources import Sources
from bayesbounds.claims.measures.balanced_accuracy import BalancedAccuracy
from bayesbounds.claims.measures.f1 import F1
from bayesbounds.claims.measures.macro_f1 import MacroF1
from bayesbounds.claims.measures.pass_at_k import PassAtK
from bayesbounds.claims.measures.precision import Precision
from bayesbounds.claims.measures.recall import Recall
from bayesbounds.tables.formats.header import check_distinct
from bayesbounds.wording import applicable, counted, listed, quoted


def measure_notes(sources: Sources, settings: ScoreSettings, tally: Tally) -> tuple[str, ...]:
    """What was done to the input for the measure's sake."""
    low, high = settings.score_range
    clipped, strays, slices = (_noted(tally, what) for what in ("clipped", "stray", "slice"))
    check_distinct("slices", slices)
    measure, statistic = settings.named_measure, settings.statistic
    has_leads = settings.baseline is not None or settings.has_pairs
    fate = "not flagged" if isinstance(measure, Precision | Recall | F1) else "wrong"
    said = {
        f"Values were clipped to the range {low:g} to {high:g}, which changed "
        f"{_cells(clipped, 'value', sources)}. The bound is on the clipped values, and says "
        "nothing of the true ones beyond that range.": settings.clip,
        f"In none of the truth's classes, and so counted as {fate}: "
        f"{_cells(strays, 'prediction', sources)}.": strays,
        f"The average is over {counted(len(slices), 'slice')} of {settings.macro}, which count "
        "equally.": slices,
        f"Each example counts by its {settings.weight}.": settings.weight is not None,
        f"The rate is the total of the scores over the total of {settings.per}.": (
            settings.per is not None
        ),
        f"Each example's score is its chance of a pass in {getattr(measure, 'k', 1):,} of its "
        "tries.": isinstance(measure, PassAtK),
        f"A lead in {settings.noun} is one's lower bound less the other's upper bound, so it is "
        "wide.": has_leads and statistic is not None and not statistic.is_paired,
    }
    return (*_truth_notes(sources), *applicable(said))


def missing_words(settings: ScoreSettings, count: int, has_rival: bool) -> str | None:
    """How missing predictions were counted. None if the cells are scores."""
    if settings.truth is None:
        return None
    otherwise = " (as right for a rival or an optimistic end)" if has_rival else ""
    return f"{counted(count, 'missing prediction')} counted as wrong{otherwise}."


def measure_assumptions(settings: ScoreSettings) -> tuple[str, ...]:
    """What the measure's theorem needs, and what it covers."""
    said = {
        "The average covers only the classes that these rows hold.": isinstance(
            settings.statistic, MacroF1 | BalancedAccuracy
        ),
        "Assumes that the truth has no other class, however rare.": isinstance(
            settings.statistic, MacroF1
        ),
        f"The average covers only the values of {settings.macro} that these rows hold. Their sizes "
        "may be fixed, but must not depend on the scores.": settings.macro is not None,
        f"Assumes that {settings.weight or settings.per} can never exceed "
        f"{settings.max_weight or 0:g}.": settings.max_weight is not None,
    }
    return applicable(said)


def _truth_notes(sources: Sources) -> tuple[str, ...]:
    scorings = [getattr(source.scoring, "inner", source.scoring) for source in sources.each]
    if not isinstance(first := scorings[0], Predicting):
        return ()
    classes, measure = first.classes, first.measure
    given = dict.fromkeys(c for s in scorings if isinstance(s, Predicting) for c in s.probabilities)
    lines = [
        f"The truth has {counted(len(classes.names), 'class', 'classes')}: "
        f"{listed(sorted(classes.names.values()))}."
    ]
    if measure.needs_positive or (given and not classes.is_zero_one):
        lines[0] += f" The positive one is {quoted(classes.positive_name)}."
    if measure.reads == "rankings":
        lines.append("A higher value stands for a likelier positive.")
    elif measure.reads == "probabilities":
        lines.append("Predictions were read as probabilities of the positive label.")
    elif classes.is_zero_one:
        lines.append(f"A prediction of 0.5 or more stands for {quoted(classes.positive_name)}.")
    elif given:
        lines.append(
            f"Read as probabilities of that label, flagged at 0.5 or more: {listed(sorted(given))}."
        )
    if first.left_out:
        lines.append(f"{counted(first.left_out, 'row')} without a truth: skipped.")
    return tuple(lines)


def _noted(tally: Tally, what: Remark) -> dict[str, int]:
    return {name: count for (kind, name), count in sorted(tally.noted.items()) if kind == what}


def _cells(counts: dict[str, int], noun: str, sources: Sources) -> str:
    """For example, "5 values (a: 3, b: 2)"."""
    total = counted(sum(counts.values()), noun)
    if not counts or not sources.is_wide or len(sources.each[0].request.numbers) == 1:
        return total
    return f"{total} ({listed(f'{name}: {count:,}' for name, count in counts.items())})"
