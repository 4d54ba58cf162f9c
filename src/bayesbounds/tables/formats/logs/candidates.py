"""Which runs belong to one candidate, and what it is called."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from bayesbounds.errors import InputError
from bayesbounds.tables.formats.logs.runs import Run
from bayesbounds.tables.formats.logs.settings import short
from bayesbounds.wording import listed, quoted

_LONGEST_DETAIL = 100


def candidate_names(runs: Sequence[Run], by_log: bool) -> list[str]:
    """Each run's model, followed by whatever tells it from the model's other runs.

    With `by_log`, that is the run's tag wherever the tag is enough.
    """
    names = [""] * len(runs)
    for model, places in _places([run.model for run in runs]).items():
        same_name = [runs[place] for place in places]
        details = _settings_labels(same_name)
        for settings, inner in _places(details).items():
            more = _rerun_labels([same_name[place] for place in inner])
            for place, label in zip(inner, more, strict=True):
                details[place] = _joined(settings, label)
        tags = [*map(_full_tag, same_name)]
        pairs = set(zip(tags, details, strict=True))
        if by_log and 1 < len(set(details)) == len(set(tags)) == len(pairs):
            details = tags
        for place, detail in zip(places, details, strict=True):
            if model:
                names[place] = f"{model} ({detail})" if detail else model
            else:
                names[place] = detail or _file_or_folder(same_name)
    return names


def check_overlap(runs: Sequence[Run], names: Sequence[str], families: Sequence[str]) -> None:
    """Refuse a candidate that shares no example with its rivals on a task, or with any at all."""
    examples: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    entrants: dict[str, set[str]] = defaultdict(set)
    for run, name, family in zip(runs, names, families, strict=True):
        examples[run.task][name].update(run.attempts.examples)
        entrants[family].add(name)
    joined = {
        name
        for by_name in examples.values()
        for name, own in by_name.items()
        if any(other != name and not own.isdisjoint(theirs) for other, theirs in by_name.items())
    }
    for run, name, family in zip(runs, names, families, strict=True):
        if name not in joined and len(entrants[family]) > 1:
            raise InputError(
                f"{run.source} has no example in common with the runs of "
                f"{listed(sorted(entrants[family] - {name}))}: its questions differ. Run every "
                "candidate on the same questions, or certify each alone."
            )
    if not joined and len(set(names)) > 1:
        ran = dict.fromkeys(f"{name} ran {run.task}" for run, name in zip(runs, names, strict=True))
        raise InputError(
            f"No two candidates ran the same task: {listed(ran)}. Run every candidate on the same "
            "tasks, or certify each alone."
        )


def _places(labels: Sequence[str]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, label in enumerate(labels):
        places[label].append(place)
    return places


def _joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def _full_tag(run: Run) -> str:
    return _joined(run.tag, run.part)


def _settings_labels(runs: Sequence[Run]) -> list[str]:
    """The settings in which runs of one name differ."""
    keys = sorted({key for run in runs for key in run.settings})
    values = {key: {run.settings.get(key, "") for run in runs} for key in keys}
    differing = [key for key in keys if len(values[key]) > 1 and None not in values[key]]
    return [
        short(
            _joined(*(f"{key}={run.settings[key]}" for key in differing if key in run.settings)),
            _LONGEST_DETAIL,
        )
        for run in runs
    ]


def _method_labels(runs: Sequence[Run]) -> list[str]:
    """What each run did that not every run of its task did."""
    methods = [{*run.method, *run.arguments} for run in runs]
    usual = {
        task: set.intersection(*(methods[place] for place in places))
        for task, places in _places([run.task for run in runs]).items()
    }
    return [
        short(_joined(*sorted(method - usual[run.task])), _LONGEST_DETAIL)
        for run, method in zip(runs, methods, strict=True)
    ]


def _rerun_labels(runs: Sequence[Run]) -> list[str]:
    """The fewest candidates into which one model's runs fall, with no example run twice."""
    if not _overlap(runs):
        return [""] * len(runs)
    ways = [labels for labels in _ways_to_split(runs) if _is_sound(runs, labels)]
    if not ways:
        raise InputError(
            f"{quoted(runs[0].model)} ran some tasks more often than others, so its runs do not "
            "join into candidates. Give each candidate a folder of its own, or keep one run of "
            f"each task among: {listed(run.source for run in runs)}."
        )
    return min(ways, key=lambda labels: len(set(labels)))


def _ways_to_split(runs: Sequence[Run]) -> Iterator[list[str]]:
    methods = _method_labels(runs)
    origins = [
        [run.tag for run in runs],
        [*map(_full_tag, runs)],
        [run.given for run in runs],
        [str(Path(run.source).parent) for run in runs],
        [run.source for run in runs],
        [_joined(run.source, run.part) for run in runs],
    ]
    yield methods
    yield from origins
    for origin in origins:
        yield [*map(_joined, methods, origin, strict=True)]


def _is_sound(runs: Sequence[Run], labels: Sequence[str]) -> bool:
    """Each candidate must have the same tasks, unless the user gave each its own folder."""
    parts = [[runs[place] for place in places] for places in _places(labels).values()]
    as_given = all(
        label == run.given != run.source for run, label in zip(runs, labels, strict=True)
    )
    same_tasks = len({frozenset(run.task for run in part) for part in parts}) == 1
    return (same_tasks or as_given) and not any(map(_overlap, parts))


def _overlap(runs: Sequence[Run]) -> bool:
    """Whether two runs share an example. Shards of one run do not."""
    if len(runs) == 1:
        return False
    seen: dict[str, set[str]] = defaultdict(set)
    for run in runs:
        if not seen[run.task].isdisjoint(run.attempts.examples):
            return True
        seen[run.task].update(run.attempts.examples)
    return False


def _file_or_folder(runs: Sequence[Run]) -> str:
    """A name for runs whose logs name no model."""
    if len(runs) == 1:
        return runs[0].tag
    return Path(runs[0].source).resolve().parent.name or runs[0].tag
