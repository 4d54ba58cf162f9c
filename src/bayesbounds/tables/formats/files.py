"""Tell a file's format from its contents, and open it."""

import zipfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

from bayesbounds.errors import InputError
from bayesbounds.tables.formats.byte_sources import ByteSource, LiveSource, TextSource, damaged
from bayesbounds.tables.formats.folders import find_files, with_keys
from bayesbounds.tables.formats.logs.runs import Run, runs_table
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Table
from bayesbounds.wording import listed


class _NoTableError(InputError):
    """A JSON document that holds something else, as many do in a folder of logs."""


def open_files(
    paths: Sequence[str],
    options: ReadOptions,
    live: bool,
    progress: Callable[[float], None] | None,
) -> list[Table]:
    """Open files and folders. A file that was found in a folder may turn out to hold no table."""
    files = find_files(paths)
    tables: list[Table] = []
    runs: list[Run] = []
    skipped = []
    for file in files:
        try:
            opened = _open(ByteSource.open(file.path, live), options)
        except _NoTableError:
            is_companion = "results_" in file.path
            if not file.in_folder and (len(files) == 1 or not is_companion):
                raise
            if not is_companion:
                skipped.append(file.path)
            continue
        if isinstance(opened, Table):
            options.check_one_metric(opened.name)
            tables.append(with_keys(opened, file.keys))
        else:
            runs += [replace(run, given=file.given) for run in opened]
            if progress is not None:
                progress(1 / len(files))
    if runs:
        tables.append(runs_table(runs, options))
    if not tables:
        raise InputError(
            f"No table or log is among: {listed(file.path for file in files)}. For "
            "lm-evaluation-harness, run it with --log_samples."
        )
    if skipped:
        tables[0].notes.append(f"Not tables, so skipped: {listed(skipped)}.")
    return tables


def _open(source: ByteSource, options: ReadOptions) -> Table | list[Run]:
    start = source.head()
    if isinstance(source, LiveSource) and start.startswith((b"PAR1", b"PK\x03\x04", b"\x1f\x8b")):
        return _open(source.finished(), options)
    if start.startswith(b"PAR1"):
        from bayesbounds.tables.formats.columnar import ParquetTable

        return ParquetTable.open(source, options)
    if start.startswith(b"PK\x03\x04"):
        return _open_archive(source, options)
    text = TextSource.open(source, options.encoding)
    opening = "".join(text.start()[:200].split())
    if opening.startswith(("{", "[{", "[[", "[]")) or opening == "[":
        return _open_json(text, options)
    from bayesbounds.tables.formats.delimited import DelimitedTable

    return DelimitedTable.open(text, options)


def _open_archive(source: ByteSource, options: ReadOptions) -> Table | list[Run]:
    with damaged(source.name, "zip archive"), zipfile.ZipFile(source.path) as archive:
        members = archive.namelist()
    if {"header.json", "_journal/start.json"} & set(members):
        from bayesbounds.tables.formats.logs.inspect_ai import read_archive

        return [read_archive(source)]
    if any(member.startswith("xl/") for member in members):
        from bayesbounds.tables.formats.workbook import open_workbook

        return open_workbook(source, options)
    raise InputError(f"{source.name} is a zip archive, but no .xlsx or Inspect log. Unpack it.")


def _open_json(text: TextSource, options: ReadOptions) -> Table | list[Run]:
    from bayesbounds.tables.formats import json_files
    from bayesbounds.tables.formats.logs import inspect_ai, lm_eval, promptfoo

    if _is_json_lines(text):
        records = chain.from_iterable(block for block, _ in json_files.line_blocks(text))
        first = next(records)[1]
        if lm_eval.is_sample(first):
            return lm_eval.read(text, options)
        if promptfoo.is_result(first):
            return promptfoo.read(text.name, [first, *(record for _, record in records)])
        return json_files.JsonLinesTable.open(text, options)
    document = json_files.parse(text.name, text.read())
    if inspect_ai.is_log(document):
        return [inspect_ai.read_document(text.name, document)]
    if results := promptfoo.results_of(document):
        return promptfoo.read(text.name, results)
    if table := json_files.document_table(text.name, document, options):
        return table
    raise _NoTableError(
        f"{text.name} holds no per-example scores. Expected a list of objects, 'columns' and "
        "'data', an Inspect or promptfoo log, or lm-evaluation-harness samples_*.jsonl."
    )


def _is_json_lines(text: TextSource) -> bool:
    """Whether the first line is a whole object, and the file is not just that one document."""
    first, _, rest = text.start().lstrip().partition("\n")
    if text.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson")):
        return first.startswith("{")
    more = isinstance(text.source, LiveSource) or rest.lstrip().startswith("{")
    return more and first.startswith("{") and first.rstrip().endswith("}")
