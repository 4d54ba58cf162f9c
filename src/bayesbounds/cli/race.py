"""bayesbounds race"""

import sys
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from bayesbounds.cli import options as o
from bayesbounds.cli.outputs import Output, certificate_at, check_outputs, plot_at, state_at
from bayesbounds.cli.running import deliver
from bayesbounds.errors import InputError, flag_of
from bayesbounds.reports.layout import printable

_RACE = Group("The race", sort_key=0)


def race(
    examples: str,
    /,
    *command: str,
    candidate: Annotated[list[str] | None, o.option(_RACE)] = None,
    tolerance: Annotated[o.Level, o.option(_RACE)] = None,
    budget: Annotated[int | None, o.option(_RACE)] = None,
    replay: Annotated[bool, o.option(_RACE)] = False,
    seed: Annotated[int | None, o.option(_RACE)] = None,
    population: Annotated[bool, o.option(o.CLAIM), Parameter(negative="--no-population")] = False,
    confidence: o.Confidence = 0.95,
    score_range: o.ScoreRange = (0, 1),
    lower_is_better: o.Direction = None,
    workers: Annotated[int | None, o.option(o.RUNNING)] = None,
    timeout: Annotated[float | None, o.option(o.RUNNING)] = None,
    retries: Annotated[int, o.option(o.RUNNING)] = 2,
    keep_going: Annotated[bool, o.option(o.RUNNING)] = False,
    state: o.State = None,
    column: o.Column = None,
    id: o.Id = None,
    model: o.Model = None,
    group: o.GroupColumn = None,
    ignore: o.Ignore = None,
    repeats: o.Repeats = None,
    skip_unscored: o.SkipUnscored = False,
    per_file: o.PerFile = False,
    json: o.Json = False,
    markdown: o.Markdown = False,
    output: o.Output = None,
    plot: o.Plot = None,
    export: Annotated[Path | None, o.option(o.RESULT)] = None,
    reading: o.Reading = o.AS_FOUND,
) -> int:
    """Find the best candidate without paying to score them all.

    COMMAND starts once for each cell, with no shell. It reads `{"candidate": NAME, "example":
    {COLUMN: VALUE}}` on standard input, and prints a score. Exit 3 means undecided.

    Example: bayesbounds race tasks.csv --candidate a --candidate b --state s.jsonl -- ./score

    Args:
        examples: A table with a row for each example; with --replay, a table of scores.
        command: After `--`, the program that scores a cell; with --replay, more tables.
        candidate: A name to give to the command; repeatable.
        tolerance: Accept a candidate that is this close to the best: 0.01 or 1%. By default, 0.
        budget: The most cells to score, with those that the state already holds.
        replay: Look up the scores in a finished table, to see what a race would have cost.
        seed: The seed of the random order; by default a fresh one, which is stored.
        population: Make the claim about the examples' population, not just about them.
        workers: How many cells to score at a time; by default 1, or 32 in a replay.
        timeout: The seconds after which the command is stopped, and the try has failed.
        retries: How many more times to try a cell that fails.
        keep_going: Count a cell that still fails against every claim, and go on.
        export: Write the scored cells to this .csv, .tsv or .parquet file.
    """
    from bayesbounds.racing.exporting import is_export

    inputs = [examples, *command] if replay else [examples]
    cells = Output(export, "a race's cells", is_export)
    check_outputs(inputs, state_at(state), certificate_at(output), plot_at(plot), cells)
    shared: dict[str, Any] = {
        "tolerance": tolerance or 0,
        "population": population,
        "budget": budget,
        "seed": seed,
        "state": state,
        "confidence": confidence,
        "score_range": score_range,
        "lower_is_better": lower_is_better,
        "export": export,
    }
    if workers is not None:
        shared["workers"] = workers
    of_scores: dict[str, Any] = {
        "column": column,
        "model": model,
        "group": group,
        "repeats": repeats,
        "skip_unscored": skip_unscored,
        "per_file": per_file,
    }
    if replay:
        from bayesbounds.racing.replay import replay as run_replay

        of_table: dict[str, Any] = of_scores | {"id": id, "ignore": ignore} | asdict(reading)
        result = run_replay(inputs, candidates=candidate, **shared, **of_table)
    else:
        from bayesbounds.racing import running
        from bayesbounds.racing.command import Command
        from bayesbounds.racing.example_files import read_examples
        from bayesbounds.racing.workers import CellError

        _check_live(command, candidate, of_scores)
        with closing(Command(command, running.checked_timeout(timeout))) as score:
            rows = read_examples(examples, population, reading, {"id": id, "ignore": ignore})
            try:
                result = running.race(
                    score, candidate or [], rows, retries=retries, keep_going=keep_going, **shared
                )
            except CellError as error:
                print("Failed:", printable(str(error)), file=sys.stderr)
                return o.FAILED
            except KeyboardInterrupt:
                if state is not None and state.exists():
                    advice = f"The scores so far are in {state}: run again to resume."
                    print("Stopped.", printable(advice), file=sys.stderr)
                raise
    deliver(result, json, output, markdown)
    if plot is not None:
        result.plot(plot)
    return o.DONE if result.decided else o.UNDECIDED


def _check_live(
    command: tuple[str, ...], candidates: list[str] | None, of_scores: dict[str, Any]
) -> None:
    if not command:
        raise InputError(
            "Give the program that scores a cell after --, as in: bayesbounds race tasks.csv "
            "--candidate a --candidate b -- python score.py. For a table of scores, add --replay."
        )
    if len(candidates or ()) < 2:
        raise InputError("A race needs two candidates or more: give --candidate NAME for each.")
    for name, value in of_scores.items():
        if value:
            raise InputError(f"{flag_of(name)} describes a table of scores: add --replay.")
