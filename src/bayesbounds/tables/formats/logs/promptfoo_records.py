"""The parts of promptfoo's output that are read."""

from typing import Any

from msgspec import Struct, field


class Provider(Struct, gc=False):
    id: str = ""
    label: str | None = None


class Prompt(Struct, gc=False):
    label: Any = None
    raw: Any = None


class Case(Struct, gc=False):
    vars: dict[str, Any] | None = None
    description: Any = None
    asserts: Any = field(name="assert", default=None)
    options: dict[str, Any] | None = None


class Result(Struct, gc=False, rename="camel"):
    provider: Provider
    success: bool
    score: float | None = None
    prompt: Prompt | None = None
    test_case: Case | None = None
    vars: dict[str, Any] | None = None
    test_idx: int | None = None
    prompt_idx: int | None = None
    repeat_group_id: str | None = None
    failure_reason: int | None = None
    named_scores: dict[str, Any] | None = None


class Totals(Struct, rename="camel"):
    score: float | None = None
    test_pass_count: int = 0
    test_fail_count: int = 0
    test_error_count: int = 0
    named_scores: dict[str, float | None] = {}
    named_scores_count: dict[str, float | None] = {}
    named_score_weights: dict[str, float | None] = {}


class Column(Struct):
    metrics: Totals | None = None


class Config(Struct, rename="camel"):
    base_path: str | None = None
