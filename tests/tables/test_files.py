"""A file as people save it gives the clean file's result, or a message that names the cause."""

import gzip
import io
import json
import re
import zipfile

import openpyxl
import pandas as pd
import pytest

import bayesbounds as bb
from bayesbounds.tables import limits

FRAME = pd.DataFrame(
    {
        "example": [f"{i:03}" for i in range(11)] + ["7"],
        "topic": ["café", 'a "b",\nc', "x"] * 4,
        "graded": [0.125, 0.5, None, 1, 0.875, 0.25] * 2,
        "passé": [1, 0, 1, 1] * 3,
    }
)
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")


def respelled(**columns):
    return FRAME.assign(**columns).to_csv(index=False)


def workbook(*sheets):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"S{number}")
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


SPLIT = json.loads(FRAME.to_json(orient="split", index=False))
ROWS = [SPLIT["columns"], *SPLIT["data"]]
VARIANTS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "separator line": "sep=|\n" + FRAME.to_csv(index=False, sep="|"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Results for March\n\n" + CLEAN,
    "padded title": "Results,,,\nExported,2024-03-01,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n003", "\n\n,,,\n  \n003") + ",,,\n",
    "spaces and case": CLEAN.replace("example,topic,graded", " Example , TOPIC, graded "),
    "footnote": CLEAN + "\nSource: our own runs\n",
    "pandas index": FRAME.to_csv(),
    "NA": FRAME.to_csv(index=False, na_rep="n/a"),
    "percent": respelled(graded=[f"{100 * v:g}%" if v == v else "" for v in FRAME.graded]),
    "words": respelled(passé=["TRUE", "false", "yes", "Pass"] * 3),
    "json lines": FRAME.to_json(orient="records", lines=True),
    "json records": FRAME.to_json(orient="records", indent=1),
    "mlflow": json.dumps(SPLIT),
    "wandb": json.dumps({"_type": "table", "ncols": 4, **SPLIT}),
    "parquet": FRAME.to_parquet(),
    "xlsx": workbook(
        [["Read me"], ["Just words"]], [["Title"], [], *ROWS, [], ["Total", None, 5.5, 9]]
    ),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_result(write, variant):
    found, expected = bb.certify(write("data", VARIANTS[variant])), bb.certify(FRAME)
    assert (found.n, found.candidates, found.digest) == (12, expected.candidates, expected.digest)


def test_standard_input(cli, monkeypatch):
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(VARIANTS["gzip"])))
    )
    assert cli("certify", "-", "--json").json["bound"] == bb.certify(FRAME).bound


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("id,a\n", "no examples"),
        ("id,a,b\n1,1,0\n\n2,1\n", "row 4 is ragged"),
        ('id,a,note\n1,1,"hi\n2,0,x\n3,0,y\n', "row 2: a cell starts with a quote"),
        ('id\ta\tnote\n1\t1\t"hi\n2\t0\t"ho\n3\t0\ty\n', "row 2: a cell starts with a quote"),
        ("id,a,b,c,d\n1,0,0,1,0\nid,a,b,d,c\n2,0,0,0,1\n", "row 3"),
        ("id,a,A\n1,1,0\n", "repeated column name"),
        ("q1,1,0\nq2,0,1\n", "no header"),
        ("0.5\n0.7\n", "no header"),
        ("correct\nincorrect\ncorrect\n", "no header"),
        ("pass\npass\n", "no header"),
        ("Results\n0,1\n1,1\n", "no header"),
        ("id\ta\n1\t1,000\n", "decimals or thousands"),
        ("id;a\n1;0,5\n2;0.25\n3;0,75\n", "decimal mark"),
        ("id,a\n1,1\n,0\n", "row 3, column 'id' is empty"),
        ('{"a": 1}\n{"a": \n', "row 2 is not valid JSON"),
        ('{"a": 1, "a": 0}\n{"a": 1}\n', "repeated key"),
        ('{"columns": ["a", "b"], "data": [[1]]}', "ragged"),
        (VARIANTS["gzip"][:-20], "Cannot read"),
        (VARIANTS["parquet"][:-20], "Parquet"),
        (workbook(ROWS, ROWS), "--sheet"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
    ],
    ids=lambda value: repr(value)[:24] if isinstance(value, str) else "",
)
def test_a_fault_is_refused_by_name(write, content, cause):
    with pytest.raises(bb.InputError, match=cause):
        bb.certify(write("data", content))


def test_options_settle_what_is_ambiguous(write):
    assert bb.certify(write("a", "id\ta\n1\t1,000\n"), decimal="comma").estimate == 1
    assert bb.certify(write("b", workbook(ROWS, ROWS[:5])), sheet="s1").n == 4
    assert bb.certify(write("c", "a\n87%\n"), score_range=(0, 100)).estimate == 87
    assert bb.certify(write("d", "id,1000,2000\nx,0,1\n")).best == "2000"


def test_late_surprises_in_a_file_of_many_blocks(write, monkeypatch):
    monkeypatch.setattr("bayesbounds.tables.formats.delimited._LEAST_BLOCK", 70_000)
    rows = "id,note,a\n" + "".join(f'{i},"two\nlines",1\n' for i in range(30_000))
    assert bb.certify(write("a", rows + 'x,5" disk,0.4\ny,,no\n')).estimate == pytest.approx(
        30_000.4 / 30_002
    )
    with pytest.raises(bb.InputError, match="row 60002, column 'a'"):
        bb.certify(write("b", rows + "x,,oops\n"))
    late = write("c.jsonl", '{"a": 1}\n' * 900 + '{"a": 1, "late": 1}\n')
    assert bb.certify(late, column=["a", "late"]).tried == 2


def test_a_row_longer_than_the_parsers_parts_is_read(write):
    rows = "".join(f"{i},{'x' * (1_200_000 if i == 700 else 900)},1\n" for i in range(1500))
    assert bb.certify(write("a", "id,output,a\n" + rows)).n == 1500


def far_off_cell():
    with (
        zipfile.ZipFile(io.BytesIO(workbook(ROWS))) as source,
        zipfile.ZipFile(saved := io.BytesIO(), "w") as copy,
    ):
        for name in source.namelist():
            copy.writestr(name, re.sub(rb'r="D13"', b'r="XFD1048576"', source.read(name)))
    return saved.getvalue()


@pytest.mark.parametrize(
    ("content", "limit", "value"),
    [
        ("id,a\n" + '1,"' + "x" * 400_000, "MOST_ROW_BYTES", 100_000),
        (CLEAN, "MOST_COLUMNS", 3),
        ('{"a":' * 70 + "1" + "}" * 70 + '\n{"a": 1}\n', "MOST_NESTING", 64),
        ("[" * 200_000, "MOST_NESTING", 64),
        (gzip.compress(b"a\n" + b"1\n" * 10**6), "FREE_GZIP_BYTES", 10**5),
        (VARIANTS["xlsx"], "MOST_DOCUMENT_BYTES", 1000),
        (far_off_cell(), "MOST_SHEET_CELLS", limits.MOST_SHEET_CELLS),
    ],
    ids=lambda value: repr(value)[:24] if isinstance(value, str) else "",
)
def test_limits(write, monkeypatch, content, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(bb.InputError, match="limit"):
        bb.certify(write("data", content))


def test_percent_cells_in_a_workbook_are_not_read_on_a_scale_of_100(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["a"])
    book.active.append([0.87])
    book.active["A2"].number_format = "0%"
    book.save(tmp_path / "a.xlsx")
    assert bb.certify(tmp_path / "a.xlsx").estimate == 0.87
    with pytest.raises(bb.InputError, match="percentages"):
        bb.certify(tmp_path / "a.xlsx", score_range=(0, 100))


@pytest.mark.parametrize(
    ("content", "scores"),
    [
        ("correct\n0\n0\n1\n", [0, 0, 1]),
        ("correct\n0\ncorrect\n0\n1\n", [0, 0, 1]),
        ("Results\n\npass\nFalse\nTrue\n", [0, 1]),
        ("id,correct\n1,correct\n2,incorrect\n", [1, 0]),
        ("yes,no\n1,0\n0,0\n", [1, 0]),
        ("score\n0,5\n0,25\n1\n", [0.5, 0.25, 1]),
        (",0,1\n0,1,0\n1,1,0\n2,0,0\n", [1, 1, 0]),
    ],
)
def test_an_unusual_header_is_no_row(write, content, scores):
    result = bb.certify(write("data.csv", content))
    assert (result.n, result.estimate) == (len(scores), pytest.approx(sum(scores) / len(scores)))


@pytest.mark.parametrize(("content", "n"), [(b"correct\n0\n0\n", 2), (b"true\nfalse\n", 2)])
def test_a_truth_word_heads_a_pipe_only_above_other_spellings(monkeypatch, content, n):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(content))))
    assert bb.certify("-").n == n


def test_an_unknown_option_is_named():
    with pytest.raises(bb.InputError, match="no option 'at_least'"):
        bb.certify([1, 0], at_least=0.5)
