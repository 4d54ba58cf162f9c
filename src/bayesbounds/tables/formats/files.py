"""Tell a file's format from its contents, and open it."""

import zipfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bayesbounds.errors import InputError
from bayesbounds.tables.formats.byte_sources import ByteSource, LiveSource, TextSource, damaged
from bayesbounds.tables.formats.folders import find_files, with_keys
from bayesbounds.tables.formats.logs.runs import NoTableError, Run
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Table
from bayesbounds.wording import listed

type Opened = Table | list[Run]
type Known = dict[Path, Any]

_XML_OPENINGS = ("<?xml", "<!DOCTYPE", "<!--", "<testsuite")
_RESULTS_KEYS = {"configs", "config", "higher_is_better", "model_name", "config_general"}


class _ResultsFileError(NoTableError):
    """A run's totals, which are read with the files of samples that they belong to."""


def open_files(
    paths: Sequence[str],
    options: ReadOptions,
    live: bool,
    progress: Callable[[float], None] | None,
    every_attempt: bool,
) -> list[Table]:
    """Open files and folders. A file that was found in a folder may turn out to hold no table."""
    files = find_files(paths)
    tables: list[Table] = []
    runs: list[Run] = []
    skipped = []
    known: Known = {}
    reported = 0
    for done, file in enumerate(files, 1):
        opened: Opened = []
        try:
            opened = _open(ByteSource.open(file.path, live), options, known)
        except _ResultsFileError:
            if len(files) == 1 and not file.in_folder:
                raise
        except NoTableError:
            if not file.in_folder:
                raise
            skipped.append(file.path)
        if isinstance(opened, Table):
            options.check_one_metric(opened.name)
            tables.append(with_keys(opened, file.keys))
        else:
            runs += [replace(run, given=file.given) for run in opened]
        if runs and progress is not None:
            progress((done - reported) / len(files))
            reported = done
    if runs:
        from bayesbounds.tables.formats.logs.table import runs_table

        tables.append(runs_table(runs, options, every_attempt))
    if not tables:
        raise InputError(
            f"No table or log is among: {listed(file.path for file in files)}. Run "
            "lm-evaluation-harness with --log_samples, and lighteval with --save-details."
        )
    if skipped:
        tables[0].notes.append(f"Not tables, so skipped: {listed(skipped)}.")
    return tables


def _open(source: ByteSource, options: ReadOptions, known: Known) -> Opened:
    start = source.head()
    if isinstance(source, LiveSource) and start.startswith((b"PAR1", b"PK\x03\x04", b"\x1f\x8b")):
        return _open(source.finished(), options, known)
    if start.startswith(b"PAR1"):
        return _open_parquet(source, options, known)
    if start.startswith(b"PK\x03\x04"):
        return _open_archive(source, options)
    text = TextSource.open(source, options.encoding)
    beginning = text.start()
    opening = "".join(beginning[:200].split())
    if opening.startswith(("{", "[{", "[[", "[]")) or opening == "[":
        if _is_json_lines(text, beginning):
            return _open_json_lines(text, options, known)
        return _open_json(text, options)
    if opening.startswith(_XML_OPENINGS) or (opening[:1] == "<" and text.name.endswith(".xml")):
        from bayesbounds.tables.formats.logs import junit

        return [junit.read(source)]
    from bayesbounds.tables.formats.delimited import DelimitedTable

    return DelimitedTable.open(text, options)


def _open_parquet(source: ByteSource, options: ReadOptions, known: Known) -> Opened:
    from bayesbounds.tables.formats.columnar import ParquetTable
    from bayesbounds.tables.formats.logs import lighteval

    table = ParquetTable.open(source, options)
    stored = {route[0] for route in table.routes.values()}
    structs = {route[0] for route in table.routes.values() if len(route) > 1}
    return (
        [lighteval.read(source, known)] if lighteval.is_details(source, stored, structs) else table
    )


def _open_archive(source: ByteSource, options: ReadOptions) -> Opened:
    from bayesbounds.tables.formats.logs import inspect_ai

    with damaged(source.name, "zip archive"), zipfile.ZipFile(source.path) as archive:
        members = archive.namelist()
        if any(header in members for header in inspect_ai.HEADERS):
            return [inspect_ai.read_archive(source.name, archive)]
    if any(member.startswith("xl/") for member in members):
        from bayesbounds.tables.formats.workbook import open_workbook

        return open_workbook(source, options)
    raise InputError(f"{source.name} is a zip archive, but no .xlsx or Inspect log. Unpack it.")


def _open_json_lines(text: TextSource, options: ReadOptions, known: Known) -> Opened:
    from bayesbounds.tables.formats.json_files import JsonLinesTable
    from bayesbounds.tables.formats.logs import decoding, lm_eval, promptfoo

    first = decoding.decode_fields(*next(decoding.lines_of(text, 2**12)))
    if lm_eval.is_sample(first):
        return [lm_eval.read(text, first, known)]
    if promptfoo.is_result(first):
        return promptfoo.read_lines(text)
    return JsonLinesTable.open(text, options)


def _open_json(text: TextSource, options: ReadOptions) -> Opened:
    from bayesbounds.tables.formats import json_files
    from bayesbounds.tables.formats.header import OneRowHeaders
    from bayesbounds.tables.formats.logs import decoding, deepeval, inspect_ai, promptfoo

    name, document = text.name, text.read()
    is_object = document[:200].lstrip().startswith("{")
    fields = decoding.decode_fields(name, document) if is_object else {}
    if inspect_ai.is_log(fields):
        return [inspect_ai.read_document(name, document)]
    if deepeval.is_run(fields):
        return [deepeval.read(name, document, fields)]
    is_version_1 = isinstance(options, OneRowHeaders)  # Its digests are of the ids that it made.
    if runs := promptfoo.read_document(name, fields, whole_paths=is_version_1):
        return runs
    if "results" in fields and _RESULTS_KEYS & fields.keys() and "evalId" not in fields:
        raise _ResultsFileError(
            f"{name} holds a run's totals, and no per-example scores. Give the folder that has "
            "its samples_*.jsonl (lm-evaluation-harness) or its details (lighteval)."
        )
    if table := json_files.document_table(name, json_files.parse(name, document), options):
        return table
    raise NoTableError(
        f"{name} holds no per-example scores. Expected a list of objects, 'columns' and 'data', "
        "or a log from Inspect, promptfoo or DeepEval."
    )


def _is_json_lines(text: TextSource, beginning: str) -> bool:
    """Whether the first line is a whole object, and the file is not just that one document."""
    first, _, rest = beginning.lstrip().partition("\n")
    if text.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson")):
        return first.startswith("{")
    more = isinstance(text.source, LiveSource) or rest.lstrip().startswith("{")
    return more and first.startswith("{") and first.rstrip().endswith("}")
