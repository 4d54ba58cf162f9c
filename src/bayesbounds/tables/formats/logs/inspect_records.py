"""The parts of an Inspect log that are read, named as in `inspect_ai.log`."""

from typing import Any

from msgspec import Raw, Struct, field


class Score(Struct, gc=False):
    value: Any = None


class Content(Struct, gc=False):
    type: str = "text"
    text: str = ""


class Message(Struct, gc=False):
    role: str = "user"
    content: str | list[Content] = ""


class Sample(Struct, gc=False):
    """A whole sample, or an archive's summary of it."""

    id: int | str
    epoch: int = 1
    input: str | list[Message] = ""
    target: str | list[str] = ""
    choices: list[str] | None = None
    scores: dict[str, Score] | None = None
    metadata: Raw = Raw(b"{}")
    invalidation: Any = None


class Reduced(Struct, gc=False):
    sample_id: int | str | None = None
    value: Any = None


class Reduction(Struct):
    scorer: str
    samples: list[Reduced]
    reducer: str | None = None


class Statistic(Struct):
    name: str = ""
    value: float | None = None
    params: dict[str, Any] = {}


class Result(Struct):
    """The statistics of one scorer, or of one key of its scores, under one reducer."""

    name: str
    scorer: str | None = None
    reducer: str | None = None
    metrics: dict[str, Statistic] = {}


class Headline(Struct):
    scorer: str | None = None
    score: str | None = None
    metric: str | None = None
    reducer: str | None = None


class Results(Struct):
    total_samples: int = 0
    scores: list[Result] = []
    headline: Headline | None = None


class Dataset(Struct):
    name: str | None = None
    location: str | None = None
    sample_ids: list[int | str] | None = None


class Config(Struct):
    epochs: int | None = None
    epochs_reducer: list[str] | None = None
    message_limit: int | None = None
    token_limit: int | None = None
    time_limit: float | None = None


class Scorer(Struct):
    metrics: Any = None


class Spec(Struct):
    task: str
    model: str
    task_id: str | None = None
    task_version: int | str = 0
    task_args: dict[str, Any] = {}
    solver: str | None = None
    solver_args: dict[str, Any] | None = None
    model_args: dict[str, Any] = {}
    model_generate_config: dict[str, Any] = {}
    model_roles: dict[str, Any] | None = None
    dataset: Dataset = field(default_factory=Dataset)
    config: Config = field(default_factory=Config)
    scorers: list[Scorer] | None = None
    metrics: Any = None
    headline_metric: Headline | None = None


class Step(Struct):
    solver: str
    params: dict[str, Any] | None = None


class Plan(Struct):
    steps: list[Step] = []
    config: dict[str, Any] = {}


class Log(Struct):
    eval: Spec
    status: str = "started"
    invalidated: bool = False
    plan: Plan = field(default_factory=Plan)
    results: Results | None = None
    samples: list[Sample] | None = None
    reductions: list[Reduction] | None = None
