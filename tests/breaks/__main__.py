"""Break each share of δ and each KL term in turn, and check that a test notices.

    python -m tests.breaks [MODULE ...]

Each module here lists BREAKS: a name, a source file, its right text, the broken text, and a test.
The breaks are made in a copy of the source.
"""

import os
import pkgutil
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[2]
TESTS_FAILED = 1


def status_of(tests, source):
    command = [sys.executable, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", *tests]
    env = os.environ | {"PYTHONPATH": str(source), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True).returncode


def is_noticed(source, file, right, broken, test):
    path = source / "bayesbounds" / file
    text = path.read_text(encoding="utf-8")
    if text.count(right) != 1:
        sys.exit(f"{file} must hold this text once: {right}")
    path.write_text(text.replace(right, broken), encoding="utf-8")
    try:
        return status_of([test], source) == TESTS_FAILED
    finally:
        path.write_text(text, encoding="utf-8")


def main(wanted):
    modules = [m.name for m in pkgutil.iter_modules([Path(__file__).parent]) if m.name[0] != "_"]
    breaks = [b for name in wanted or modules for b in import_module(f"tests.breaks.{name}").BREAKS]
    missed = 0
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "src")
        shutil.copytree(ROOT / "src", source, ignore=shutil.ignore_patterns("*.pyc"))
        if status_of(sorted({test for *_, test in breaks}), source):
            sys.exit("The tests that these breaks name do not pass on the unbroken source.")
        for name, *change in breaks:
            noticed = is_noticed(source, *change)
            missed += not noticed
            print("noticed" if noticed else "MISSED ", name, flush=True)
    print(f"{len(breaks) - missed} of {len(breaks)} breaks fail a test.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
