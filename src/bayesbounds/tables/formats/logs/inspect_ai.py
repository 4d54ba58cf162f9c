"""Inspect logs: .eval archives and .json documents."""

import zipfile
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

from bayesbounds.errors import InputError
from bayesbounds.tables import limits
from bayesbounds.tables.formats.logs.decoding import Fields, decode, opens
from bayesbounds.tables.formats.logs.inspect_records import Log, Message, Reduction, Sample
from bayesbounds.tables.formats.logs.inspect_scores import (
    default_metric,
    metrics_of,
    reducers_of,
)
from bayesbounds.tables.formats.logs.runs import Attempts, Run
from bayesbounds.tables.formats.logs.settings import model_settings, spelled
from bayesbounds.wording import counted

HEADERS = ("header.json", "_journal/start.json")
_KEPT_INPUT, _KEPT_TARGET = 5120, 1000  # Summaries cut longer ones short.
_THINNED = ("...", "Key removed from summary (> 1k)")


def is_log(fields: Fields) -> bool:
    return "eval" in fields and opens(fields["eval"], b"{")


def read_document(name: str, text: str) -> Run:
    return _run(name, decode(name, text, Log))


def read_archive(name: str, archive: zipfile.ZipFile) -> Run:
    """A finished log has a header and summaries; an interrupted one has a journal and samples."""
    members = dict.fromkeys(archive.namelist())

    def member[Record](path: str, kind: type[Record]) -> Record:
        limits.check_document(name, archive.getinfo(path).file_size)
        return decode(f"{name}, {path}", archive.read(path), kind)

    log = member(next(path for path in HEADERS if path in members), Log)
    whole = [path for path in members if path.startswith("samples/") and path.endswith(".json")]
    log.samples = member("summaries.json", list[Sample]) if "summaries.json" in members else []
    if whole and (
        not log.samples
        or log.invalidated
        or _lacks_clusters(name, log)
        or (_may_lack_choices(log.samples) and member(whole[0], Sample).choices)
    ):
        log.samples = [member(path, Sample) for path in sorted(whole)]
    if reducers_of(log) != ["mean"] and "reductions.json" in members:
        log.reductions = member("reductions.json", list[Reduction])
    return _run(name, log)


def _run(name: str, log: Log) -> Run:
    """Attempts that were planned but have no score, such as errors, are missing."""
    spec = log.eval
    planned, epochs = spec.dataset.sample_ids or [], spec.config.epochs or 1
    limits.check_attempts(name, len(planned) * epochs)
    rows: dict[tuple[str, int], Sample | None] = {
        (example, epoch): None for example in map(str, planned) for epoch in range(1, epochs + 1)
    }
    rows |= {(str(sample.id), sample.epoch): sample for sample in log.samples or ()}
    attempts = Attempts([example for example, _ in rows], [epoch for _, epoch in rows])
    samples = {example: sample for (example, _), sample in rows.items() if sample is not None}
    metrics = metrics_of(log, attempts, list(rows.values()))
    notes = []
    if log.status != "success":
        notes.append(f"{name} has the status {log.status}.")
    if invalid := sum(sample.invalidation is not None for sample in log.samples or ()):
        notes.append(f"{name} has {counted(invalid, 'invalidated sample')}, left without a score.")
    elif log.invalidated:
        raise InputError(f"{name} is marked as invalidated, and does not say in which samples.")
    if log.results and len(rows) < log.results.total_samples:
        raise InputError(
            f"{name} holds {len(rows):,} of its run's {log.results.total_samples:,} samples, and "
            "does not list the others. Finish the run, with its samples logged."
        )
    is_named = spec.dataset.name or spec.dataset.location
    return Run(
        tool="Inspect",
        source=name,
        model=spec.model,
        tag=Path(name).stem,
        settings=model_settings(
            spec.model_args
            | spec.model_generate_config
            | {"solver": spec.solver, "solver_args": spec.solver_args}
        ),
        method=_method(log),
        task=spec.task,
        arguments=spelled(spec.task_args),
        attempts=attempts,
        metrics=metrics,
        default_metric=default_metric(log, metrics),
        questions={"input or target": {key: _question(s) for key, s in samples.items()}},
        pool="" if is_named else " ".join(metric.name for metric in metrics[:1]),
        clusters={key: _clusters(name, samples, key) for key in _cluster_keys(log)},
        lineage=spec.task_id,
        finished=log.status == "success",
        notes=tuple(notes),
    )


def _method(log: Log) -> tuple[str, ...]:
    spec, steps = log.eval, log.plan.steps
    return (
        *(f"solver={step.solver}" for step in steps),
        *(setting for step in steps for setting in spelled(step.params or {})),
        *spelled(model_settings(log.plan.config)),
        *spelled(
            {
                "version": spec.task_version,
                "roles": spec.model_roles,
                "message_limit": spec.config.message_limit,
                "token_limit": spec.config.token_limit,
                "time_limit": spec.config.time_limit,
            }
        ),
    )


def _question(sample: Sample) -> Hashable:
    """The same for a sample and its summary, and whatever the order of its choices."""
    asked = sample.input
    text = asked[:_KEPT_INPUT] if isinstance(asked, str) else _conversation(asked)
    targets = [sample.target] if isinstance(sample.target, str) else sample.target
    if not sample.choices:
        return hash((text, *[target[:_KEPT_TARGET] for target in targets]))
    by_letter = {chr(ord("A") + place): choice for place, choice in enumerate(sample.choices)}
    answers = [by_letter.get(target.upper(), target)[:_KEPT_TARGET] for target in targets]
    return hash((text, *sorted(answers), *sorted(sample.choices)))


def _conversation(messages: list[Message]) -> str:
    """Summaries put a word such as "(Image)" in the place of media. A system prompt is method."""
    texts = []
    for message in messages:
        if message.role == "system":
            continue
        if isinstance(message.content, str):
            texts.append(message.content)
        else:
            texts += [
                part.text if part.type == "text" else f"({part.type.capitalize()})"
                for part in message.content
            ]
    return "\n".join(text[:_KEPT_INPUT] for text in texts)


def _may_lack_choices(summaries: list[Sample]) -> bool:
    """Older versions left choices out of summaries, and a letter means nothing without them."""
    return summaries[0].choices is None and len(summaries[0].target) == 1


def _lacks_clusters(name: str, log: Log) -> bool:
    """Summaries thin out long metadata, and the oldest have none."""
    samples = {str(sample.id): sample for sample in log.samples or ()}
    for key in _cluster_keys(log):
        names = _clusters(name, samples, key)
        if len(names) < len(samples) or any(text.endswith(_THINNED) for text in names.values()):
            return True
    return False


def _cluster_keys(log: Log) -> list[str]:
    """The metadata that any metric, such as stderr(cluster=…), is told to cluster by."""
    spec, results = log.eval, log.results.scores if log.results else []
    declared = [
        spec.metrics,
        [scorer.metrics for scorer in spec.scorers or ()],
        [statistic.params for result in results for statistic in result.metrics.values()],
    ]
    return list(dict.fromkeys(_cluster_options(declared)))


def _cluster_options(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if isinstance(value.get("cluster"), str):
            yield value["cluster"]
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _cluster_options(item)


def _clusters(name: str, samples: dict[str, Sample], key: str) -> dict[str, str]:
    found = {}
    for example, sample in samples.items():
        metadata: Any = decode(name, sample.metadata, object)
        if isinstance(metadata, dict) and (value := metadata.get(key)) is not None:
            found[example] = str(
                int(value) if isinstance(value, float) and value % 1 == 0 else value
            )
    return found
