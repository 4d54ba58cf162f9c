"""Folders of evaluation logs, beside parsing their JSON alone with the standard library.

Each log repeats the records of one that its tool wrote. An archive's transcripts are never opened,
so they are left out, and the peer is not charged for them.
"""

import json
import shutil
import zipfile
from functools import partial
from pathlib import Path

import numpy as np

import bayesbounds as bb
from bayesbounds.tables.opening import open_tables
from benchmarks.harness import Cost, Row, command, in_python, process, seconds

SAMPLES = Path(__file__).parents[1] / "tests" / "samples" / "logs"
SHAPES = {"small": (2, 200), "large": (50, 2000)}
TARGET = 1 / 2
PEER = "json.loads alone"
PARSE = """
import json, pathlib, sys, zipfile

def parse(folder):
    for path in pathlib.Path(folder).iterdir():
        if path.suffix == ".eval":
            with zipfile.ZipFile(path) as archive:
                [json.loads(archive.read(member)) for member in archive.namelist()]
        elif path.suffix == ".jsonl":
            [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        else:
            json.loads(path.read_bytes())

if __name__ == "__main__":
    parse(sys.argv[1])
"""


def sample(pattern):
    return min(SAMPLES.glob(pattern)).read_text(encoding="utf-8")


def records(failed, passed, passes):
    """A record for each score, as JSON, with its number in the place of "#" and of each @."""
    texts = [json.dumps(record).replace('"#"', "@") for record in (failed, passed)]
    return [texts[score].replace("@", str(number)) for number, score in enumerate(passes)]


def holding(document, rows):
    """The document as JSON, with the rows in the place of "ROWS"."""
    return json.dumps(document).replace('"ROWS"', f"[{','.join(rows)}]")


def lm_eval(folder, number, passes):
    date = f"2027-01-01T00-00-00.{number:06}"
    row = json.loads(sample("lm_eval/old/*/samples_picks*").partition("\n")[0])
    row |= {"doc_id": "#", "doc_hash": row["doc_hash"] + "@"}
    rows = records(row | {"acc": 0.0}, row | {"acc": 1.0}, passes)
    (folder / f"samples_picks_{date}.jsonl").write_text("\n".join(rows))
    results = json.loads(sample("lm_eval/old/*/results*")) | {"model_name": f"model {number}"}
    results["results"]["picks"] |= {"acc,none": np.mean(passes), "sample_len": len(passes)}
    (folder / f"results_{date}.json").write_text(json.dumps(results))


def inspect_parts(header, row, number, passes):
    header["eval"] |= {"model": f"model {number}", "task_id": str(number)}
    header["eval"]["dataset"]["sample_ids"] = [*range(len(passes))]
    header["results"]["scores"][0]["metrics"]["accuracy"]["value"] = np.mean(passes)
    row |= {"id": "#", "input": "What is @+1?"}
    failed, passed = ({"match": row["scores"]["match"] | {"value": grade}} for grade in "IC")
    return header, records(row | {"scores": failed}, row | {"scores": passed}, passes)


def inspect_archive(folder, number, passes):
    with zipfile.ZipFile(min(SAMPLES.glob("inspect/arguments/*"))) as archive:
        header, rows = (json.loads(archive.read(f"{m}.json")) for m in ("header", "summaries"))
    header, rows = inspect_parts(header, rows[0], number, passes)
    with zipfile.ZipFile(folder / f"{number}.eval", "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("header.json", json.dumps(header))
        archive.writestr("summaries.json", holding("ROWS", rows))


def inspect_document(folder, number, passes):
    """Without its events, which would fill a gigabyte and are quick to skip."""
    log = json.loads(sample("inspect/document/*"))
    log, rows = inspect_parts(log, log["samples"][0] | {"events": []}, number, passes)
    (folder / f"{number}.json").write_text(holding(log | {"samples": "ROWS"}, rows))


def promptfoo(folder, number, passes):
    log, passed = json.loads(sample("promptfoo/old.json")), sum(passes)
    row = log["results"]["results"][0]
    row |= {"testIdx": "#", "vars": {"a": "#"}, "provider": {"id": f"model {number}"}}
    row["testCase"]["vars"] = row["vars"]
    rows = records(*(row | {"score": s, "success": bool(s)} for s in (0, 1)), passes)
    totals = {"score": passed, "testPassCount": passed, "testFailCount": len(passes) - passed}
    log["results"] |= {"results": "ROWS", "prompts": [{"metrics": totals}]}
    (folder / f"{number}.json").write_text(holding(log, rows))


def deepeval(folder, number, passes):
    run, passed = json.loads(sample("deepeval/old/*")), sum(passes)
    row = run["testCases"][0] | {"name": "test_case_@", "input": "What is @+1?"}
    rows = records(row | {"success": False}, row | {"success": True}, passes)
    run |= {"testCases": "ROWS", "testPassed": passed, "testFailed": len(passes) - passed}
    run["hyperparameters"] = {"model": f"model {number}"}
    (folder / f"{number}.json").write_text(holding(run, rows))


WRITERS = {
    "lm-evaluation-harness": lm_eval,
    "Inspect .eval": inspect_archive,
    "Inspect .json": inspect_document,
    "promptfoo": promptfoo,
    "DeepEval": deepeval,
}


def rows_for(folder, case, target):
    names = {"__name__": "peer"}
    exec(PARSE, names)
    peer = seconds(partial(names["parse"], folder), 3)
    reading = Cost(seconds(partial(open_tables, folder, "logs"), 3), 0)
    whole = in_python(partial(bb.certify, folder), 2)
    reading = Cost(reading.seconds, whole.peak_mb)
    yield Row("read", "Python", case, reading, "", PEER, peer, target)
    yield Row("certify", "Python", case, whole, "", PEER, peer)
    peer = process("-c", PARSE, folder, repeats=2).seconds
    yield Row("certify", "command", case, command("certify", folder, repeats=2), "", PEER, peer)


def run(context):
    rng, folder = np.random.default_rng(0), context.scratch / "logs"
    for size in filter(SHAPES.__contains__, context.sizes):
        logs, samples = SHAPES[size]
        for tool, write in WRITERS.items():
            folder.mkdir()
            for number in range(logs):
                write(folder, number, (rng.random(samples) < 0.7).tolist())
            case = f"{logs} logs × {samples:,}, {tool}"
            yield from rows_for(folder, case, TARGET if size == "large" else None)
            shutil.rmtree(folder)
