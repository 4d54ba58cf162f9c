"""What a score certificate says was done to the input, and what it assumes."""

import numpy as np

from bayesbounds.batch.examples import Tally
from bayesbounds.batch.measured.notes import measure_assumptions, measure_notes, missing_words
from bayesbounds.batch.measured.options import refusal_of_repeats
from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.batch.sources import Sources
from bayesbounds.certificate import Account
from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.tables.columns.resolver import NOT_USED
from bayesbounds.tables.columns.scores import METRIC, TRUTH
from bayesbounds.wording import applicable, counted, listed, quoted


def check_shared(names: tuple[str, ...], tally: Tally) -> None:
    """Refuse candidates that have no example in common."""
    if np.any(tally.absent) and not tally.shared:
        absent = np.asarray(tally.absent)
        own = absent.sum() // (len(names) - 1) - absent
        counts = listed(f"{name} has {count:,}" for name, count in zip(names, own, strict=True))
        raise InputError(
            f"No example id appears for two candidates ({counts}). Spell the ids alike everywhere "
            "(7 is not 7.0 or 007), or name their column with --id."
        )


def check_repeats(settings: ScoreSettings, names: tuple[str, ...], tally: Tally) -> None:
    """Refuse repeats whose plain average could mislead, unless the user said how to treat them."""
    if settings.repeats != "first" and not settings.averages_repeats and np.any(tally.differing):
        raise refusal_of_repeats(settings)
    if settings.repeats is not None or not np.any(tally.differing):
        return
    fewest, most, differing = np.broadcast_arrays(tally.fewest, tally.most, tally.differing)
    for at in np.flatnonzero(differing & (fewest < most))[:1]:
        raise AmbiguousError(
            f"{quoted(names[at])} has unequal numbers of differing repeats: {fewest[at]:.0f} to "
            f"{most[at]:.0f} rows for an example id. Retrying until a pass does that, and inflates "
            "the average.",
            Reading("only each example's first attempt counts", {"repeats": "first"}),
            Reading("the number of attempts did not depend on the scores", {"repeats": "mean"}),
        )


def account(sources: Sources, rows: int) -> Account:
    """Which column had which role, and what the scores measure."""
    roles: dict[str, dict[str, None]] = {}
    for source in sources.each:
        if not source.table.is_array:
            for role, columns in source.columns.account().items():
                roles.setdefault(role, {}).update(dict.fromkeys(columns))
    unused = roles.pop(NOT_USED, None)
    if unused:
        roles[NOT_USED] = unused
    scored = (source for source in sources.each if not source.columns[TRUTH])
    metrics = {s.table.metric_name or s.columns.one(METRIC): None for s in scored}
    return Account(
        roles={role: tuple(sorted(columns)) for role, columns in roles.items()},
        rows=rows,
        metric=", ".join(filter(None, metrics)) or None,
    )


def notes(sources: Sources, settings: ScoreSettings, tally: Tally, n: int) -> tuple[str, ...]:
    """What was done to the input."""
    missing, scale = int(np.sum(tally.missing)), settings.cell_scale
    rival = settings.baseline is not None or settings.has_pairs or settings.two_sided
    treatment = "they were averaged" if settings.averages_repeats else "only the first was used"
    hint = " (see --skip-unscored)" if settings.truth is None else ""
    fate = "skipped" if settings.skips_unscored else f"counted against every one{hint}"
    otherwise = f" (as {scale.best:g} for a rival or an optimistic end)" if rival else ""
    said = {
        missing_words(settings, missing, rival)
        or f"{counted(missing, 'missing score')} counted as {scale.worst:g}{otherwise}.": missing,
        f"{counted(tally.unscored, 'example')} that no candidate has a score for: "
        f"{fate}.": tally.unscored,
        f"{counted(tally.repeated, 'example')} had repeated rows; {treatment}.": (
            tally.repeated and not settings.needs_every_attempt
        ),
        f"{counted(tally.examples, 'example')} form {counted(n, 'group')} by {settings.group}; "
        "the bound is on the mean of group means.": settings.group is not None,
        f"{counted(tally.totals, 'totals row')} left out.": tally.totals,
        f"Excluded, but still counted in the choice: {listed(settings.exclude)}.": settings.exclude,
    }
    read = dict.fromkeys(note for source in sources.each for note in source.table.notes)
    return (*read, *measure_notes(sources, settings, tally), *applicable(said))


def assumptions(sources: Sources, settings: ScoreSettings) -> tuple[str, ...]:
    """What must be true for the guarantee to hold."""
    units = "examples" if settings.group is None else "groups"
    first = sources.each[0]
    said = {
        f"Assumes independent {units} like your future ones, their number fixed in advance, and "
        "candidates fixed before seeing them.": True,
        "There is no id column, so a repeated example could not be noticed.": (
            not first.ids and not first.table.is_array and settings.group is None
        ),
        f"Assumes that the baseline {settings.baseline} was chosen before looking; if not, use "
        "--against-all.": settings.baseline is not None and not settings.has_pairs,
        "Candidates tuned on these examples are not covered by --exclude or --tried: they need "
        "fresh examples.": settings.exclude or settings.tried is not None,
        "Assumes that --column was not chosen by the scores; to leave out a candidate that you "
        "looked at, use --exclude.": settings.column and any(s.columns.free for s in sources.each),
        "Assumes that the prior was fixed before seeing the scores.": settings.prior is not None,
        "The bound is for scored examples only.": settings.skip_unscored,
        f"Assumes a true variance of at most {settings.variance_bound} for every candidate.": (
            settings.variance_bound is not None
        ),
    }
    return (*applicable(said), *measure_assumptions(settings))
