"""lighteval: details/MODEL/DATE/details_TASK_DATE.parquet, with results/MODEL/results_DATE.json."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from bayesbounds.errors import InputError
from bayesbounds.tables.formats.byte_sources import ByteSource, damaged
from bayesbounds.tables.formats.logs.decoding import read_beside
from bayesbounds.tables.formats.logs.runs import Attempts, Figure, Metric, Run
from bayesbounds.tables.formats.logs.settings import mark, model_settings, short

_FILE_NAME = re.compile(r"(?:details_)?(.*?)(?:_(\d{4}[\dT.-]*))?(?:\.parquet)?", re.DOTALL)
_SHOTS = re.compile(r"(.*)\|(\d+)")
_DOC = ("id", "query", "task_name", "choices", "gold_index")
_FLAT_DOC = {"example": "query", "choices": "choices", "gold_index": "gold_index", "gold": "gold"}


class _General(Struct):
    model_name: str | None = None
    model_sha: str | None = None
    model_config: Any = None


class _Task(Struct):
    metrics: Any = None
    metric: Any = None  # Its name in older versions.


class _Results(Struct):
    config_general: _General = field(default_factory=_General)
    results: dict[str, dict[str, Any]] = {}
    config_tasks: dict[str, _Task] = {}


def is_details(source: ByteSource, columns: set[str], structs: set[str]) -> bool:
    """From a Parquet file's columns, and those of them that are structs."""
    if {"doc", "metric"} <= structs and "model_response" in columns:
        return True
    is_flat = {"example", "full_prompt", "predictions", "metrics"} <= columns
    if is_flat and "metrics" not in structs:
        raise InputError(
            f"{source.name} is from an early lighteval, which saved its metrics as text. Export "
            "them as a table with a column of ids and a column of scores."
        )
    return is_flat


def read(source: ByteSource, known: dict[Path, Any]) -> Run:
    """A document has a row for each way in which it was put to the model, with its own metrics."""
    path = Path(source.name)
    parts = _FILE_NAME.fullmatch(path.name)
    full_task, date = parts.groups() if parts else (path.name, None)
    with damaged(source.name, "file of lighteval's details"):
        docs, scores = _columns(source.path)
        questions = _questions(docs)
    full_task = next(filter(None, docs.get("task_name", ())), full_task)
    shots = _SHOTS.fullmatch(full_task)
    examples = _examples(docs.get("id"), questions)
    results, model = _results(source.path, date, known)
    general = results.config_general
    settings = general.model_config if isinstance(general.model_config, dict) else {}
    note = f"No results file was found for {path}; its folder names the model."
    return Run(
        tool="lighteval",
        source=source.name,
        model=general.model_name or model,
        tag=date or path.stem,
        settings=model_settings(settings) | {"commit": (general.model_sha or "")[:8] or None},
        method=(f"num_fewshot={shots[2]}",) if shots else (),
        task=shots[1] if shots else full_task,
        attempts=Attempts.at(list(dict.fromkeys(examples))),
        metrics=[_metric(results, full_task, name, examples, v) for name, v in scores.items()],
        questions={"query or answer": dict(zip(examples, questions, strict=True))},
        notes=() if general.model_name else (note,),
    )


def _columns(path: Path) -> tuple[dict[str, list[Any]], dict[str, list[Any]]]:
    """The documents' fields and the scores. Responses, which are most of the file, stay unread."""
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(path)
    if "doc" in file.schema_arrow.names:
        names = {f"doc.{name}": name for name in _DOC}
        prefix = "metric"
    else:
        names, prefix = _FLAT_DOC, "metrics"
    table = file.read([*names, prefix]).flatten()
    columns = {name: table[name].to_pylist() for name in table.column_names}
    return (
        {names[name]: values for name, values in columns.items() if name in names},
        {name.removeprefix(f"{prefix}."): v for name, v in columns.items() if name not in names},
    )


def _questions(docs: dict[str, list[Any]]) -> list[str]:
    """The query with the text of its right answers."""
    blank = [None] * len(docs["query"])
    rows = zip(
        *(docs.get(name, blank) for name in ("query", "choices", "gold_index", "gold")), strict=True
    )
    questions = []
    for query, choices, indices, gold in rows:
        indices = indices if isinstance(indices, list) else [indices]
        golds = [choice for place, choice in enumerate(choices or ()) if place in indices]
        questions.append(f"{query}\n{golds or gold}")
    return questions


def _examples(ids: list[Any] | None, questions: list[str]) -> list[str]:
    """Older versions have no ids, and ids start again in each split of a task."""
    if ids is None or "" in ids or None in ids:
        return [short(" ".join(question.split())) for question in questions]
    if len(set(zip(ids, questions, strict=True))) == len(set(ids)):
        return [*map(str, ids)]
    return [f"{key} #{mark(question)}" for key, question in zip(ids, questions, strict=True)]


def _results(path: Path, date: str | None, known: dict[Path, Any]) -> tuple[_Results, str]:
    """The results of the same date, and the model's name as the folders give it."""
    folder = path.parent.parent if path.parent.name == date else path.parent
    places, model = [path.parent, folder], folder.name
    if top := next((above for above in folder.parents if above.name == "details"), None):
        model = folder.relative_to(top).as_posix()
        places.append(top.parent / "results" / model)
    for place in places:
        if (file := place / f"results_{date}.json").is_file():
            return read_beside(file, _Results, known), model
    return _Results(), model


def _metric(
    results: _Results, task: str, name: str, examples: list[str], values: list[Any]
) -> Metric:
    rows = [(e, value) for e, value in zip(examples, values, strict=True) if value is not None]
    rows += [(e, None) for e in sorted(set(examples).difference(e for e, _ in rows))]
    direction, aggregation = _definition(results, task, name)
    figure = None
    if isinstance(value := results.results.get(task, {}).get(name), int | float):
        excuse = "the task aggregates this metric by something other than the mean"
        figure = Figure(value, excuse=None if aggregation in (None, "mean") else excuse)
    return Metric(
        name,
        Attempts.at([example for example, _ in rows]),
        [value for _, value in rows],
        figure,
        direction if isinstance(direction, bool) else None,
    )


def _definition(results: _Results, task: str, name: str) -> tuple[Any, Any]:
    """A metric's direction and aggregation. A group of metrics gives each by name."""
    tasks = results.config_tasks
    config = tasks.get(task) or tasks.get(task.rpartition("|")[0]) or _Task()
    listed = config.metrics or config.metric
    for each in listed if isinstance(listed, list) else ():
        names = each.get("metric_name") if isinstance(each, dict) else None
        if name == names or (isinstance(names, list) and name in names):
            direction, aggregation = (
                value.get(name) if isinstance(value, dict) else value
                for value in (each.get("higher_is_better"), each.get("corpus_level_fn"))
            )
            return direction, aggregation
    return None, None
