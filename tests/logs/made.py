"""Logs in each tool's layout, with only the fields that matter to a test."""

import json
import zipfile

import pyarrow as pa
from pyarrow import parquet


def estimates(result):
    return {candidate.name: candidate.estimate for candidate in result.candidates}


def notes(result):
    return " ".join(result.notes)


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def edit(path, change):
    """Apply `change` to a JSON file's value."""
    value = json.loads(path.read_text(encoding="utf-8"))
    change(value)
    return saved(path, value)


def lm_eval(folder, scores, task="toy", metric="acc", model="m", day=1, **more):
    """`scores` is a list, or one for each filter.

    `asked` starts each question, `named=False` is before version 0.4.7, and the rest are results.
    """
    by_filter = scores if isinstance(scores, dict) else {"none": scores}
    asked, is_named = more.pop("asked", task), more.pop("named", True)
    date, folder = f"2025-01-0{day}T03-04-05.678", folder / model
    rows = [
        {"doc_id": doc, "doc_hash": f"{asked} {doc}", "target_hash": "t", metric: score}
        | ({"filter": name, "metrics": [metric]} if is_named else {})
        for name, values in by_filter.items()
        for doc, score in enumerate(values)
    ]
    results = {"model_name": model, "higher_is_better": {task: {metric: True}}}
    saved(folder / f"results_{date}.json", results | more)
    return saved(folder / f"samples_{task}_{date}.jsonl", "\n".join(map(json.dumps, rows)))


def sample(number, value, epoch=1, **more):
    """One of Inspect's samples."""
    asked = {"id": number, "epoch": epoch, "input": f"question {number}", "target": "yes"}
    return asked | {"scores": {"match": {"value": value}}} | more


def graded(grades):
    """Samples from text such as "CI IC", a word for each sample and a letter for each epoch."""
    return [
        sample(number, grade, epoch)
        for number, word in enumerate(grades.split(), 1)
        for epoch, grade in enumerate(word, 1)
    ]


def statistics(reducer=None, **values):
    """The results in an Inspect log."""
    metrics = {name: {"name": name, "value": value} for name, value in values.items()}
    return {"scores": [{"name": "match", "reducer": reducer, "metrics": metrics}]}


def inspect(path, samples, spec=None, summaries=None, **more):
    """A document, or an archive if the path ends in .eval. One without results was interrupted."""
    header = {"status": "success", "eval": {"task": "toy", "model": "m"} | (spec or {})} | more
    if path.suffix == ".json":
        return saved(path, header | {"samples": samples})
    members = {f"samples/{each['id']}_epoch_{each['epoch']}.json": each for each in samples}
    if header["status"] == "started":
        members["_journal/start.json"] = header
    else:
        members |= {"header.json": header, "summaries.json": summaries or samples}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_ZSTANDARD) as archive:
        for name, content in members.items():
            archive.writestr(name, json.dumps(content))
    return path


def result(index, variables, score=1, test=None, **more):
    """One of promptfoo's results."""
    return {
        "testIdx": index,
        "promptIdx": 0,
        "provider": {"id": "echo"},
        "testCase": {"vars": variables} | (test or {}),
        "score": score,
        "success": score == 1,
    } | more


def promptfoo(path, results, **more):
    return saved(path, {"results": {"version": 3, "results": results}} | more)


def lighteval(path, scores, ids=None, queries=None, task="toy|0"):
    ids = ids or [*map(str, range(len(scores)))]
    rows = [
        {
            "doc": {"id": key, "query": query, "task_name": task},
            "metric": {"acc": score},
            "model_response": {"text": ["x"]},
        }
        for key, query, score in zip(ids, queries or ids, scores, strict=True)
    ]
    parquet.write_table(pa.Table.from_pylist(rows), path)
    return path


def deepeval(path, *cases, **more):
    return saved(path, {"testCases": cases, "metricsScores": []} | more)


def junit(path, body, totals=""):
    return saved(path, f"<testsuites><testsuite name='s' {totals}>{body}</testsuite></testsuites>")
