"""Which runs asked the same questions, and which questions are not independent."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from bayesbounds.errors import InputError
from bayesbounds.tables.formats.logs.runs import Run
from bayesbounds.wording import counted, listed, quoted

type Example = tuple[str, str]  # A task, and an id within it.


@dataclass(frozen=True)
class Groups:
    """Each example's group, named after a cluster or a member, and what makes the groups."""

    column: str
    of: dict[Example, str]
    notes: list[str]


def split_tasks(runs: Sequence[Run]) -> list[Run]:
    """Arguments that change a task's questions make another task. Others belong to the method."""
    variants: dict[str, dict[tuple[str, ...], list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        variants[run.task][run.arguments].append(run)
    names: dict[tuple[str, tuple[str, ...]], str] = {}
    for task, by_arguments in variants.items():
        alike: list[list[Run]] = []
        for same in by_arguments.values():
            known = next((others for others in alike if _ask_alike(others[0], same[0])), None)
            if known is None:
                alike.append([*same])
            else:
                known += same
        for members, name in zip(alike, _task_names(task, alike), strict=True):
            names |= {(task, run.arguments): name for run in members}
    return [replace(run, task=names[run.task, run.arguments]) for run in runs]


def check_same_questions(runs: Sequence[Run]) -> None:
    """Refuse runs whose ids agree while their questions differ."""
    seen: dict[tuple[str, str], dict[str, Hashable]] = defaultdict(dict)
    for run in runs:
        for part, asked in run.questions.items():
            known = seen[run.task, part]
            if asked.items() <= known.items():
                continue
            for example, fingerprint in asked.items():
                if known.setdefault(example, fingerprint) != fingerprint:
                    first = next(
                        other
                        for other in runs
                        if other.task == run.task and example in other.questions.get(part, ())
                    )
                    raise InputError(
                        f"{first.source} and {run.source} disagree on example {quoted(example)}: "
                        f"its {part} differs, so they were not run on the same questions. Run "
                        "them again on one version of the task."
                    )


def find_groups(runs: Sequence[Run], families: Sequence[str]) -> Groups | None:
    """Examples are one observation if they share a declared cluster, or a question across tasks.

    `families` has each run's task as it was before `split_tasks`.
    """
    parents: dict[Example, Example] = {}

    def root(example: Example) -> Example:
        while (parent := parents.get(example, example)) != example:
            parents[example] = parents.get(parent, parent)
            example = parents[example]
        return example

    shared = list(_shared_questions(runs))
    kinds = list(dict.fromkeys(kind for run in runs for kind in run.clusters))
    if not shared and not kinds:
        return None
    clusters = _clusters(runs, families)
    for members in [*shared, *clusters.values()]:
        first, *others = sorted({root(member) for member in members})
        parents.update(dict.fromkeys(others, first))
    examples = {(run.task, example) for run in runs for example in run.attempts.examples}
    names = {root(example): "/".join(root(example)) for example in examples}
    names |= {root(min(clusters[name])): name for name in sorted(clusters, reverse=True)}
    of = {example: names[root(example)] for example in examples}
    notes = []
    if kinds:
        notes.append(f"The log puts examples in clusters by {listed(map(quoted, kinds))}.")
    if shared:
        tasks = sorted({task for members in shared for task, _ in members})
        notes.append(
            f"The tasks {listed(tasks)} have {counted(len(shared), 'question')} in common, and "
            "each question is one cluster."
        )
    if len(set(Counter(of.values()).values())) > 1:
        notes.append(
            "Clusters count alike whatever their size, so the score can differ from the tool's."
        )
    return Groups(kinds[0] if len(kinds) == 1 and not shared else "cluster", of, notes)


def _ask_alike(first: Run, second: Run) -> bool:
    """Whether two runs have ids in common, and the same question under each."""
    ours, theirs = _main_questions(first), _main_questions(second)
    if not ours or not theirs:  # One of them stopped before its first sample.
        return set(first.attempts.examples) == set(second.attempts.examples)
    common = ours.keys() & theirs.keys()
    return bool(common) and all(ours[example] == theirs[example] for example in common)


def _main_questions(run: Run) -> dict[str, Hashable]:
    return next(iter(run.questions.values()), {})


def _task_names(task: str, alike: list[list[Run]]) -> list[str]:
    """Each variant is named by the arguments that all its runs have, and not every other run."""
    if len(alike) == 1:
        return [task]
    everywhere = _common([run for members in alike for run in members])
    labels = [",".join(sorted(_common(members) - everywhere)) for members in alike]
    if len(set(labels)) < len(labels):
        labels = [",".join(sorted(set(members[0].arguments) - everywhere)) for members in alike]
    return [f"{task}({label})" for label in labels]


def _common(runs: Sequence[Run]) -> set[str]:
    return set.intersection(*(set(run.arguments) for run in runs))


def _shared_questions(runs: Sequence[Run]) -> Iterator[list[Example]]:
    """A question that a task itself repeats is paired off with its repeats in the other task."""
    by_task: dict[tuple[str, str], dict[str, Hashable]] = defaultdict(dict)
    for run in runs:
        by_task[run.pool, run.task] |= _main_questions(run)
    tasks = Counter(question for asked in by_task.values() for question in set(asked.values()))
    if max(tasks.values(), default=0) < 2:
        return
    places: dict[tuple[str, Hashable, int], list[Example]] = defaultdict(list)
    for (pool, task), asked in by_task.items():
        repeats: Counter[Hashable] = Counter()
        for example, question in sorted(asked.items()):
            repeats[question] += 1
            places[pool, question, repeats[question]].append((task, example))
    yield from (members for members in places.values() if len(set(members)) > 1)


def _clusters(runs: Sequence[Run], families: Sequence[str]) -> dict[str, set[Example]]:
    members: dict[str, set[Example]] = defaultdict(set)
    for run, family in zip(runs, families, strict=True):
        for kind, names in run.clusters.items():
            for example, name in names.items():
                members[f"{family}/{kind}={name}"].add((run.task, example))
    placed = set().union(*members.values())
    declared = {run.task: kind for run in runs for kind in run.clusters}
    for run in runs:
        for example in run.attempts.examples if run.task in declared else ():
            if (run.task, example) not in placed:
                raise InputError(
                    f"The task {quoted(run.task)} has clusters by {quoted(declared[run.task])}, "
                    f"but no log gives that of example {quoted(example)} in {run.source}. Finish "
                    "the run, with that metadata on every sample."
                )
    return members
