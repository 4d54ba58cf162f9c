"""What a score certificate says was done to the input, and what it assumes."""

import numpy as np

from bayesbounds.batch.examples import Tally
from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.batch.sources import Sources
from bayesbounds.errors import InputError
from bayesbounds.wording import applicable, counted, listed, quoted


def check_repeats(
    sources: Sources, settings: ScoreSettings, names: tuple[str, ...], tally: Tally
) -> None:
    """Refuse repeats whose plain average could mislead, unless the user said how to treat them."""
    if len(names) > 1 and not tally.shared:
        raise InputError(
            "No example id appears for two candidates. Spell the ids alike everywhere (7 is not "
            "7.0 or 007), or name their column with --id."
        )
    if settings.repeats is not None or not np.any(tally.differing):
        return
    if tally.explained:
        layout = sources.each[0].layout
        remedies = [
            f"--model {quoted(label)} if that column names the candidate, or add it with --id if "
            "it is part of the id"
            for label in layout.labels
        ]
        remedies += ["--per-file if each file is a candidate"] * (len(sources.each) > 1)
        raise InputError(
            "Some example ids have several different scores, which may not be repeats. Pass "
            f"{'; '.join(remedies)}; or --repeats mean if they are repeats."
        )
    fewest, most, differing = np.broadcast_arrays(tally.fewest, tally.most, tally.differing)
    for at in np.flatnonzero(differing & (fewest < most))[:1]:
        raise InputError(
            f"{quoted(names[at])} has unequal numbers of differing repeats: {fewest[at]:.0f} to "
            f"{most[at]:.0f} rows for an example id. Retrying until a pass does that, and inflates "
            "the average. Pass --repeats first to use each example's first attempt, or --repeats "
            "mean if the number of attempts did not depend on the scores."
        )


def notes(sources: Sources, settings: ScoreSettings, tally: Tally, n: int) -> tuple[str, ...]:
    """What was done to the input."""
    unused = dict.fromkeys(column for source in sources.each for column in source.layout.unused)
    missing, scale = int(np.sum(tally.missing)), settings.scale
    rival = settings.baseline is not None or settings.against_all or settings.two_sided
    treatment = "only the first was used" if settings.repeats == "first" else "they were averaged"
    fate = (
        "skipped" if settings.skip_unscored else "counted against every one (see --skip-unscored)"
    )
    said = {
        f"{counted(missing, 'missing score')} counted as {scale.worst:g}"
        + f" (as {scale.best:g} for a rival or an optimistic end)" * rival
        + ".": missing,
        f"{counted(tally.unscored, 'example')} that no candidate has a score for: "
        f"{fate}.": tally.unscored,
        f"{counted(tally.repeated, 'example')} had repeated rows; {treatment}.": tally.repeated,
        f"{counted(tally.examples, 'example')} form {counted(n, 'group')} by {settings.group}; "
        "the bound is on the mean of group means.": settings.group is not None,
        f"{counted(tally.totals, 'totals row')} left out.": tally.totals,
        f"Excluded, but still counted in the choice: {listed(settings.exclude)}.": settings.exclude,
        f"Not candidates: {listed(unused)}.": unused,
    }
    read = dict.fromkeys(note for source in sources.each for note in source.table.notes)
    return (*read, *applicable(said))


def assumptions(sources: Sources, settings: ScoreSettings) -> tuple[str, ...]:
    """What must be true for the guarantee to hold."""
    units = "examples" if settings.group is None else "groups"
    first = sources.each[0]
    said = {
        f"Assumes independent {units} like your future ones, their number fixed in advance, and "
        "candidates fixed before seeing them.": True,
        "There is no id column, so a repeated example could not be noticed.": (
            not first.layout.ids and not first.table.is_array and settings.group is None
        ),
        f"Assumes that the baseline {settings.baseline} was chosen before looking; if not, use "
        "--against-all.": settings.baseline is not None and not settings.against_all,
        "Candidates tuned on these examples are not covered by --exclude or --tried: they need "
        "fresh examples.": settings.exclude or settings.tried is not None,
        "Assumes that the prior was fixed before seeing the scores.": settings.prior is not None,
        "The bound is for scored examples only.": settings.skip_unscored,
        f"Assumes a true variance of at most {settings.variance_bound} for every candidate.": (
            settings.variance_bound is not None
        ),
    }
    return applicable(said)
