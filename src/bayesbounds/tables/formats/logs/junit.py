"""JUnit XML, as pytest writes it. A test is an example, and a pass is 1."""

from collections import Counter
from pathlib import Path
from xml.parsers import expat

from bayesbounds.errors import InputError
from bayesbounds.tables import limits
from bayesbounds.tables.formats.byte_sources import ByteSource
from bayesbounds.tables.formats.logs.runs import Attempts, Figure, Metric, NoTableError, Run
from bayesbounds.wording import counted, quoted

_ROOTS = ("testsuites", "testsuite")
_FAULTS = ("failure", "error")
_RETRIES = ("flakyFailure", "flakyError")  # As Maven's Surefire writes them.
_CHUNK = 2**20
_UNKNOWN_TESTS = ("collection failure", "internal error")

type _Test = tuple[int, str, str]  # A suite's number, a class and a name.


def read(source: ByteSource) -> Run:
    """Entities can only be declared in a DOCTYPE, which is refused, so none is ever expanded."""
    report = _Report(source.name)
    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = report.doctype
    parser.StartElementHandler, parser.EndElementHandler = report.start, report.end
    size = 0
    try:
        for chunk, _ in source.chunks(_CHUNK):
            parser.Parse(chunk if size else chunk.lstrip(b" \t\r\n"))
            size += len(chunk)
            limits.check_document(source.name, size)
        parser.Parse(b"", True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise InputError(f"{source.name} is not readable XML: {error}.") from None
    return report.run()


class _Report:
    """The outcomes in a file, gathered as it is parsed.

    pytest writes a test twice if its teardown fails too, and once more for each rerun, which
    looks like a pass. So a test passes only if none of its entries in a suite says otherwise.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.open: list[str] = []
        self.suites: list[tuple[int, dict[str, str], Counter[str]]] = []
        self.suite_count = self.expected_failures = 0
        self.scores: dict[_Test, float | None] = {}
        self.rerun: set[_Test] = set()
        self.test: _Test | None = None
        self.faulty = False
        self.stated: Counter[str] = Counter()

    def doctype(self, root: str, *_: object) -> None:
        self._check_root(root)
        raise InputError(f"{self.name} has a DOCTYPE, which JUnit reports do not. Remove it.")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self.open:
            self._check_root(tag)
        elif len(self.open) >= limits.MOST_NESTING:
            raise limits.too_deep(self.name)
        if tag == "testcase" or tag in _ROOTS:
            self._begin(tag, attributes)
        elif self.open[-1] == "testcase" and self.test is not None:
            self._outcome(tag, attributes, self.test)
        self.open.append(tag)

    def end(self, tag: str) -> None:
        self.open.pop()
        if tag in _ROOTS:
            _, attributes, found = self.suites.pop()
            if found["testcase"] and not found["suite"]:
                self._check_counts(attributes, found)

    def run(self) -> Run:
        attempts = Attempts.at([f"{group}::{name}" for _, group, name in self.scores])
        ran = self.stated["tests"] - self.stated["skipped"]
        figure = None
        if ran > 0:
            excuse = "the report's totals count subtests, teardowns or expected failures otherwise"
            figure = Figure(1 - self.stated["faults"] / ran, excuse=excuse)
        notes = []
        if self.expected_failures:
            notes.append(f"{self.name} has {counted(self.expected_failures, 'xfail')}, scored 0.")
        if rerun := sum(self.scores[test] == 1 for test in self.rerun):
            notes.append(
                f"{self.name} has {counted(rerun, 'test')} that passed after more than one run. "
                "The bound is on passing within the reruns allowed, and not on passing at once."
            )
        metric = Metric("passed", attempts, [*self.scores.values()], figure, higher_is_better=True)
        return Run(
            tool="JUnit",
            source=self.name,
            model="",
            tag=Path(self.name.removesuffix(".gz")).stem,
            attempts=attempts,
            metrics=[metric] if self.scores else [],
            default_metric=metric.name,
            labels={
                "class": {e: e.partition("::")[0] for e in attempts.examples},
                "function": {e: e.partition("[")[0] for e in attempts.examples},
            },
            notes=tuple(notes),
        )

    def _check_root(self, tag: str) -> None:
        if tag not in _ROOTS:
            raise NoTableError(
                f"{self.name} is XML, but no JUnit report: its root is {quoted(tag)}."
            )

    def _begin(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _ROOTS:
            if self.suites:
                self.suites[-1][2]["suite"] += 1
            self.suite_count += 1
            self.suites.append((self.suite_count, attributes, Counter()))
            return
        if "name" not in attributes:
            raise InputError(
                f"{self.name} has a test with no name, as pytest writes when it is interrupted. "
                "The tests that never ran are not in it: run them all again."
            )
        number, suite, found = self.suites[-1]
        found["testcase"] += 1
        self.test = (number, attributes.get("classname", suite.get("name", "")), attributes["name"])
        if self.test in self.scores:
            self.rerun.add(self.test)
        self.scores.setdefault(self.test, 1.0)
        self.faulty = False
        limits.check_attempts(self.name, len(self.scores))

    def _outcome(self, tag: str, attributes: dict[str, str], test: _Test) -> None:
        found = self.suites[-1][2]
        if tag in _FAULTS:
            if attributes.get("message") in _UNKNOWN_TESTS:
                raise InputError(
                    f"{self.name} reports the {attributes['message']} of {quoted(test[2])}, so an "
                    "unknown number of tests never ran. Fix that, and run them again."
                )
            found["faults"] += 1
            found["faulty tests"] += not self.faulty
            self.scores[test], self.faulty = 0.0, True
        elif tag == "skipped" and attributes.get("type") == "pytest.xfail":
            # It ran and failed. Skipping it would keep the ones that pass, and drop the rest.
            self.scores[test] = 0.0
            self.expected_failures += 1
        elif tag == "skipped" and self.scores[test]:
            self.scores[test] = None
        elif tag in _RETRIES:
            self.rerun.add(test)

    def _check_counts(self, attributes: dict[str, str], found: Counter[str]) -> None:
        """Some writers count faults, and some the tests that have any."""
        if "failures" not in attributes:
            return
        stated = {key: int(attributes.get(key) or 0) for key in ("tests", "skipped", "errors")}
        faults = int(attributes["failures"] or 0) + stated["errors"]
        if not found["faulty tests"] <= faults <= found["faults"]:
            raise InputError(
                f"{self.name} says that {quoted(attributes.get('name', 'a suite'))} has "
                f"{faults:,} failures and errors, but lists {found['faults']:,}. If it was edited "
                "or cut short, use the original."
            )
        self.stated.update(stated, faults=faults)
