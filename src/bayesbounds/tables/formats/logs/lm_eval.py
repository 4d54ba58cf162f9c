"""lm-evaluation-harness: samples_TASK_DATE.jsonl, with results_DATE.json beside it."""

import re
from collections import defaultdict
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from bayesbounds.tables import limits
from bayesbounds.tables.formats.byte_sources import TextSource
from bayesbounds.tables.formats.logs.decoding import Fields, decode_lines, field_of, read_beside
from bayesbounds.tables.formats.logs.runs import Attempts, Figure, Metric, Run
from bayesbounds.tables.formats.logs.settings import model_settings, spelled

_FILE_NAME = re.compile(
    r"(?:.*?samples_)?(.*?)(?:_(\d{4}-\d\d-\d\dT[\d.-]*\d))?(?:\.jsonl)?(?:\.gz)?", re.DOTALL
)
_NUMBER = re.compile(rb"[-\d]|true|false|null")
_LOG_LIKELIHOOD = "perplexity"  # Its figure and direction are a perplexity's, but its rows are not.
_NOT_METRICS = frozenset(
    "doc_id doc target arguments resps filtered_resps filter metrics doc_hash prompt_hash "  # noqa: SIM905
    "target_hash".split()
)


class _Sample(Struct, gc=False):
    doc_id: int | str
    filter: str | None = None  # Named, as are the metrics, from version 0.4.7.
    metrics: tuple[str, ...] = ()
    doc_hash: str | None = None
    target_hash: str | None = None


class _Config(Struct):
    model: Any = None
    model_args: str | dict[str, Any] | None = None
    model_sha: Any = None
    gen_kwargs: Any = None


class _Task(Struct):
    num_fewshot: int | None = None
    metric_list: list[dict[str, Any]] | None = None
    filter_list: list[dict[str, Any]] | None = None


class _Results(Struct):
    model_name: str | None = None
    results: dict[str, dict[str, Any]] = {}
    higher_is_better: dict[str, dict[str, Any] | None] = {}
    config: _Config = field(default_factory=_Config)
    configs: dict[str, _Task] = {}
    system_instruction: str | None = None
    chat_template_sha: str | None = None


def is_sample(fields: Fields) -> bool:
    return "doc_id" in fields and bool({"filtered_resps", "doc_hash"} & fields.keys())


def read(text: TextSource, first: Fields, known: dict[Path, Any]) -> Run:
    """The file has a row for each document and filter. `first` is its first row."""
    path = Path(text.name)
    parts = _FILE_NAME.fullmatch(path.name)
    task, date = parts.groups() if parts else (path.name, None)
    results, notes = _results(path, date, known)
    if date is None and task not in results.higher_is_better and len(results.higher_is_better) == 1:
        (task,) = results.higher_is_better
    names, samples = _samples(text, first, results.higher_is_better.get(task) or {})
    metrics = []
    for name, rows in _by_filter(samples, _filter_names(results, task)).items():
        attempts = Attempts.at([str(row.doc_id) for row in rows])
        for place, metric in enumerate(names):
            values = [*map(attrgetter(f"score_{place}"), rows)]
            if any(value is not None for value in values):
                metrics.append(_metric(results, task, metric, name, attempts, values))
    examples = [str(row.doc_id) for row in samples]
    hashes = {
        "document hash": {
            e: r.doc_hash for e, r in zip(examples, samples, strict=True) if r.doc_hash
        },
        "target hash": {
            e: r.target_hash for e, r in zip(examples, samples, strict=True) if r.target_hash
        },
    }
    config = results.config
    method = {
        "backend": config.model,
        "num_fewshot": results.configs.get(task, _Task()).num_fewshot,
        "system_instruction": results.system_instruction,
        "chat_template": results.chat_template_sha and results.chat_template_sha[:8],
    }
    commit = str(config.model_sha)[:8] if config.model_sha else None
    return Run(
        tool="lm-evaluation-harness",
        source=text.name,
        model=results.model_name or path.resolve().parent.name,
        tag=date or str(path),
        settings=model_settings(_arguments(config.model_args)) | {"commit": commit},
        method=spelled(method | _arguments(config.gen_kwargs)),
        task=task,
        attempts=Attempts.at(list(dict.fromkeys(examples))),
        metrics=metrics,
        questions=hashes,
        notes=notes,
    )


def _results(
    path: Path, date: str | None, known: dict[Path, Any]
) -> tuple[_Results, tuple[str, ...]]:
    """The results file of the same date. The only other in the folder still names the model."""
    matching = [*path.parent.glob(f"*_{date}.json")] or [*path.parent.glob("*results_*.json")]
    if len(matching) != 1:
        return _Results(), (f"No results_*.json is beside {path}; its folder names the model.",)
    results = read_beside(matching[0], _Results, known)
    if date is not None and date not in matching[0].name:
        note = f"{path} has no results file of its own date; {matching[0].name} names the model."
        return msgspec.structs.replace(results, results={}), (note,)
    return results, ()


def _samples(
    text: TextSource, first: Fields, declared: dict[str, Any]
) -> tuple[list[str], list[Any]]:
    """Each metric is a key of the row, so the rows are read again if a later one names another."""
    named = field_of(text.name, first, "metrics", list[str])
    numbers = (key for key, value in first.items() if _NUMBER.match(value))
    guesses = dict.fromkeys(named or [*numbers, *declared])
    names = [key for key in guesses if key not in _NOT_METRICS]
    while True:
        limits.check_columns(text.name, len(names))
        samples = decode_lines(text, _sample_type(tuple(names)))
        listed = {name: None for each in {row.metrics: None for row in samples} for name in each}
        if not (new := [key for key in listed if key not in names and key not in _NOT_METRICS]):
            return names, samples
        names += new


@lru_cache(maxsize=64)
def _sample_type(metrics: tuple[str, ...]) -> type[Any]:
    keys = {f"score_{place}": name for place, name in enumerate(metrics)}
    fields = [(key, Any, None) for key in keys]
    return msgspec.defstruct("Sample", fields, bases=(_Sample,), rename=keys, gc=False)


def _filter_names(results: _Results, task: str) -> list[str]:
    """In the order in which the harness applies them."""
    if listed := results.configs.get(task, _Task()).filter_list:
        return [str(each.get("name")) for each in listed]
    keys = results.results.get(task, {})
    return list(dict.fromkeys(key.partition(",")[2] for key in keys if "," in key))


def _by_filter(samples: list[Any], names: list[str]) -> dict[str | None, list[Any]]:
    """Where rows name no filter, a document's second row is the second filter's, and so on."""
    groups: dict[Any, list[Any]] = defaultdict(list)
    if all(row.filter is not None for row in samples):
        for row in samples:
            groups[row.filter].append(row)
        return groups
    for row, turn in zip(samples, Attempts.at([r.doc_id for r in samples]).epochs, strict=True):
        groups[f"unnamed-{turn}"].append(row)
    if len(names) == 1:
        return {names[0]: samples}
    if len(names) == len(groups):
        return dict(zip(names, groups.values(), strict=True))
    return groups if len(groups) > 1 or names else {None: samples}


def _metric(
    results: _Results, task: str, name: str, used: str | None, attempts: Attempts, values: list[Any]
) -> Metric:
    reported = results.results.get(task, {})
    definitions = results.configs.get(task, _Task()).metric_list or ()
    aggregation = next((d.get("aggregation") for d in definitions if d.get("metric") == name), None)
    direction = (results.higher_is_better.get(task) or {}).get(name)
    excuse = None
    if name == _LOG_LIKELIHOOD:
        direction, excuse = True, "that is a perplexity, and its rows are log-likelihoods"
    elif aggregation not in (None, "mean", "nanmean"):
        excuse = "the task aggregates this metric by something other than the mean"
    full_name = None if used is None else f"{name},{used}"
    figure = None
    if isinstance(value := reported.get(full_name or ""), int | float):
        rows = reported.get("sample_len")
        figure = Figure(value, rows=rows if isinstance(rows, int) else None, excuse=excuse)
    higher_is_better = direction if isinstance(direction, bool) else None
    return Metric(name, attempts, values, figure, higher_is_better, full_name, used)


def _arguments(given: Any) -> dict[str, Any]:
    """Older versions keep the command line's "key=value,key=value"."""
    if isinstance(given, str):
        pairs = (pair.partition("=") for pair in given.split(","))
        return {key.strip(): value for key, sign, value in pairs if sign}
    return given if isinstance(given, dict) else {}
