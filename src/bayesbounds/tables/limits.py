"""Limits on input. docs/files.md states them."""

import zipfile

from bayesbounds.errors import InputError

MOST_COLUMNS = 100_000
MOST_ROW_BYTES = 32 * 2**20
MOST_NESTING = 64
MOST_DOCUMENT_BYTES = 2**30  # What is read whole: a JSON document, a workbook, a log's member.
MOST_ATTEMPTS = 10_000_000  # Rows in one evaluation log.
MOST_SHEET_CELLS = 50_000_000
FREE_GZIP_BYTES, MOST_GZIP_RATIO = 256 * 2**20, 200


def check_columns(name: str, count: int) -> None:
    if count > MOST_COLUMNS:
        raise InputError(f"{name} has {count:,} columns; the limit is {MOST_COLUMNS:,}.")


def check_row(name: str, size: int) -> None:
    if size > MOST_ROW_BYTES:
        raise InputError(
            f"{name} has a row longer than the limit of {MOST_ROW_BYTES >> 20} MiB. Is a quote "
            "left open, or is this not a table?"
        )


def check_document(name: str, size: int) -> None:
    if size > MOST_DOCUMENT_BYTES:
        raise InputError(
            f"{name} unpacks to more than the limit of {MOST_DOCUMENT_BYTES >> 30} GiB for a file "
            "that is read whole. Export its scores as CSV, JSON Lines or Parquet."
        )


def check_members(name: str, members: list[zipfile.ZipInfo]) -> None:
    check_document(name, sum(member.file_size for member in members))


def check_attempts(name: str, count: int) -> None:
    if count > MOST_ATTEMPTS:
        raise InputError(f"{name} has more than the limit of {MOST_ATTEMPTS:,} attempts in a log.")


def too_deep(name: str) -> InputError:
    return InputError(f"{name} nests deeper than the limit of {MOST_NESTING} levels.")
