"""Checks of the options that say what is measured."""

from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.claims.measures.base import Statistic
from bayesbounds.claims.measures.pass_at_k import PassAtK
from bayesbounds.claims.measures.settings import UNSTATED_RANGE
from bayesbounds.core.checks import number
from bayesbounds.errors import AmbiguousError, InputError, Reading

_LEAST_WEIGHT, _MOST_WEIGHT = 1e-50, 1e50


def check_measure(settings: ScoreSettings) -> None:
    """Refuse options that contradict each other, or that the measure's theorem does not cover."""
    measure, statistic = settings.named_measure, settings.statistic
    name = "" if measure is None else f"--measure {measure.name}"
    averages = [f"--{o}" for o in ("macro", "weight", "per") if getattr(settings, o) is not None]
    has_truth, what = settings.truth is not None, " ".join(averages) or name
    if settings.max_weight is not None:
        number("max_weight", settings.max_weight, _LEAST_WEIGHT, _MOST_WEIGHT)
    reads_scores = measure is None or measure.reads == "scores"
    conflicts = {
        f"{name} needs --truth COLUMN, the column of true labels.": not (has_truth or reads_scores),
        f"{name} is a measure of scores, so it cannot go with --truth.": (
            has_truth and reads_scores and not isinstance(measure, PassAtK)
        ),
        "--positive names one of the truth's labels, so it needs --truth.": (
            settings.positive is not None and not has_truth
        ),
        "With --truth the measure has its own range, so drop --score-range and --clip.": (
            has_truth and (settings.clip or tuple(settings.score_range) != UNSTATED_RANGE)
        ),
        f"{name} cannot go with --clip, which bounds a mean.": settings.clip
        and measure is not None,
        f"Give only one of {' and '.join(averages)}.": len(averages) > 1,
        f"{what} averages a score for each example, and {name} has none.": (
            bool(averages) and isinstance(measure, Statistic)
        ),
        "--per divides a column of amounts, so it cannot go with --truth or --measure.": (
            settings.per is not None and measure is not None
        ),
        "--per needs amounts that are never negative: --score-range must start at 0 or above.": (
            settings.per is not None and settings.score_range[0] < 0
        ),
        "--weight needs --max-weight, the most that a weight could ever be. It must be known "
        "without looking at these rows.": settings.weight is not None and not settings.max_weight,
        "--max-weight goes with --weight or --per.": (
            settings.max_weight is not None and settings.weight is None and settings.per is None
        ),
        f"{what} has its own theorem, for single candidates. Drop --method and --mixture.": (
            statistic is not None
            and (settings.mixture or settings.method not in ("exact-tail", statistic.method))
        ),
        f"{what} cannot go with --group. {_why_not_groups(settings)}": (
            statistic is not None and settings.group is not None and not statistic.takes_groups
        ),
    }
    for message, applies in conflicts.items():
        if applies:
            raise InputError(message)
    own = None if measure is None else measure.lower_is_better
    if own is not None and settings.lower_is_better not in (None, own):
        raise InputError(
            f"For {name}, {'lower' if own else 'higher'} is better; drop the direction."
        )


def check_rate(settings: ScoreSettings) -> None:
    """Once the direction is known, refuse a lower end of a rate whose denominator has no cap."""
    if settings.per is None or settings.max_weight is not None:
        return
    cause = (
        f"A lower end for a rate needs --max-weight, the most that {settings.per} could ever be in "
        "one row, known without looking at these rows."
    )
    if settings.baseline is not None or settings.has_pairs or settings.two_sided:
        raise InputError(f"{cause} A lead, or two sides, needs that end.")
    if not settings.lower_is_better:
        raise InputError(f"{cause} If a lower rate is better, pass --lower-is-better instead.")


def refusal_of_repeats(settings: ScoreSettings) -> InputError:
    """For repeats that differ, where the measure's theorem has no place for them."""
    readings = [Reading("only each example's first attempt counts", {"repeats": "first"})]
    if settings.truth is None:
        readings.append(Reading("each example counts by its average", {"repeats": "mean"}))
    return AmbiguousError(
        f"Some examples have several rows that differ. The bound on {settings.noun} needs "
        "independent rows, and one example's repeats are not.",
        *readings,
    )


def _why_not_groups(settings: ScoreSettings) -> str:
    cause = "Its bound needs independent rows, and those of a group are not."
    if settings.per is not None:
        return f"{cause} Add up each group's rows into one, and give the caps for a whole group."
    return f"{cause} Keep one row of each group, or bound a mean such as accuracy or brier."
