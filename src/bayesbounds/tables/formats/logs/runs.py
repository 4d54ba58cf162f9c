"""What every reader of logs returns: one model's results on one task."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from bayesbounds.errors import InputError


class NoTableError(InputError):
    """A document that holds no scores, as many do in a folder of logs."""


@dataclass(frozen=True)
class Attempts:
    """Each row's example, and which attempt at that example it is, from 1."""

    examples: Sequence[str]
    epochs: Sequence[int]

    @classmethod
    def at(cls, examples: Sequence[str]) -> Attempts:
        """Attempts that are numbered in the order given."""
        if len(set(examples)) == len(examples):
            return cls(examples, [1] * len(examples))
        counts: Counter[str] = Counter()
        epochs = []
        for example in examples:
            counts[example] += 1
            epochs.append(counts[example])
        return cls(examples, epochs)


@dataclass(frozen=True)
class Figure:
    """The result that the tool itself reported.

    Attributes:
        counted: Each row's score as the tool counted it, where that is not how it is read here.
        rows: How many rows the tool scored, if it says.
        excuse: Why the figure need not be the mean of the scores. It follows "because".
    """

    value: float
    counted: Sequence[Any] | None = None
    rows: int | None = None
    excuse: str | None = None


@dataclass(frozen=True)
class Metric:
    """One kind of score on a run's attempts, with None where there is none.

    Attributes:
        name: What --metric calls it.
        full_name: The name with its filter or reducer, which --metric takes too.
        notes: What a reader of the report should know, if this metric is the one used.
        is_reduced: Whether each example's attempts were made into one score.
    """

    name: str
    attempts: Attempts
    values: Sequence[Any]
    figure: Figure | None = None
    higher_is_better: bool | None = None
    full_name: str | None = None
    filter: str | None = None
    notes: tuple[str, ...] = ()
    is_reduced: bool = False

    @property
    def label(self) -> str:
        return self.full_name or self.name


@dataclass(frozen=True, kw_only=True)
class Run:
    """One model's results on one task.

    Attributes:
        source: The log's file.
        given: The path under which the user named it.
        model: The model's name, or "" if the log has none.
        tag: Tells apart runs that nothing else does: a date, or the file's name.
        part: Tells apart the runs of one file.
        settings: What makes another model under the same name. None is unknown.
        method: How the task was run, as "key=value". This differs from task to task, so it only
            tells apart runs of the same task.
        arguments: The task's arguments, which may change its questions or only its method.
        metrics: Where several share a name and have no filter, the first is the tool's headline.
        default_metric: The metric to use when the user names none.
        pass_metric: The metric that is a pass or a fail, if the default is not.
        questions: For each part of a question, such as its target, a fingerprint by example.
            The first part is enough to know the same question under another task.
        pool: Questions under two tasks are the same only if they come from the same pool.
        clusters: For each kind of cluster that the log declares, its name by example.
        labels: More columns, with a value by example.
        lineage: Shared by an unfinished run and the retry that replaced it.
    """

    tool: str
    source: str
    given: str = ""
    model: str
    tag: str
    part: str = ""
    settings: dict[str, str | None] = field(default_factory=dict)
    method: tuple[str, ...] = ()
    task: str = "test"
    arguments: tuple[str, ...] = ()
    attempts: Attempts
    metrics: list[Metric]
    default_metric: str | None = None
    pass_metric: str | None = None
    questions: dict[str, dict[str, Hashable]] = field(default_factory=dict)
    pool: str = ""
    clusters: dict[str, dict[str, str]] = field(default_factory=dict)
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    lineage: str | None = None
    finished: bool = True
    notes: tuple[str, ...] = ()
