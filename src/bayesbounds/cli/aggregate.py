"""bayesbounds aggregate"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from bayesbounds.cli import options as o
from bayesbounds.cli.outputs import Output, check_outputs, plot_at, state_at
from bayesbounds.cli.running import show
from bayesbounds.errors import AmbiguousError, Reading

Loss = Literal["square", "absolute", "percentage", "pinball", "log", "brier", "density", "given"]

_HOW = o.option(Group("How to combine", sort_key=1))
_FOR_A_RULE = o.option(Group("Options of single rules", sort_key=7.5))
_TABLE, _RESULT = o.option(o.TABLE), o.option(o.RESULT)


def aggregate(
    file: o.File,
    /,
    *,
    loss: Annotated[Loss | None, _HOW] = None,
    quantile: Annotated[float | None, _HOW] = None,
    rule: Annotated[str, _HOW] = "auto",
    pool: Annotated[bool | None, _HOW, Parameter(negative="--no-pool")] = None,
    delay: Annotated[int, _HOW] = 0,
    prior: Annotated[list[str] | None, _HOW] = None,
    outcome: Annotated[str | None, _TABLE] = None,
    outcomes: Annotated[Path | None, _TABLE] = None,
    column: Annotated[list[str] | None, _TABLE] = None,
    time: Annotated[list[str] | None, _TABLE] = None,
    origin: Annotated[str | None, _TABLE] = None,
    series: Annotated[list[str] | None, _TABLE] = None,
    model: Annotated[str | None, _TABLE] = None,
    level: Annotated[str | None, _TABLE] = None,
    value: Annotated[str | None, _TABLE] = None,
    ignore: o.Ignore = None,
    against: Annotated[list[str] | None, _RESULT] = None,
    best_mixture: Annotated[bool, _RESULT] = False,
    json: o.Json = False,
    markdown: o.Markdown = False,
    output: Annotated[Path | None, _RESULT] = None,
    plot: o.Plot = None,
    beta: Annotated[float | None, _FOR_A_RULE] = None,
    horizon: Annotated[int | None, _FOR_A_RULE] = None,
    loss_range: Annotated[tuple[float, float] | None, _FOR_A_RULE] = None,
    share: Annotated[float | None, _FOR_A_RULE] = None,
    noise: Annotated[float | None, _FOR_A_RULE] = None,
    prior_variance: Annotated[float | None, _FOR_A_RULE] = None,
    state: o.State = None,
    new_rows: o.NewRows = False,
    scheduler: o.Scheduler = None,
    reading: o.Reading = o.AS_FOUND,
) -> int:
    """Combine forecasts as outcomes arrive, with a bound on the regret.

    The table has a row for each round, a column of outcomes and a column for each expert. Or it
    is a forecast hub's, with one quantile to a row.

    Example: bayesbounds aggregate forecasts.csv --outcome y --output combined.csv

    Args:
        loss: How forecasts are scored; by default square, or pinball for a hub. With given, the
            table holds losses; with density, each expert's density at the outcome.
        quantile: The one level to combine. Without it, pinball combines all that the table has.
        rule: auto, ml-poly, boa, fixed-share, adahedge, hedge, bayes or bayes-linear.
        pool: Learn one set of weights over all series; the default for a hub.
        delay: How many more rounds are forecast before a round's outcome is known.
        prior: The experts' weights at the start, as NAME=WEIGHT,NAME=WEIGHT,…
        outcome: The column of outcomes; by default y.
        outcomes: A second file, which has the outcomes by time and series.
        column: An expert's column, whatever its name, or a hub's model; repeatable.
        time: The column with the time that is forecast. Repeat it for a year, a month and so on.
        origin: The column that says when each forecast was made.
        series: A column that names a series; repeatable. By default unique_id, or a hub's task.
        model: In a long table, the column that names the model.
        level: In a long table, the column of quantile levels.
        value: In a long table, the column of forecasts.
        against: Also report the regret against these weights, as NAME=WEIGHT,…
        best_mixture: Find the best fixed mixture in hindsight, even for a large table.
        output: Write the combined forecasts to this .csv, .tsv or .parquet file. A resumed run
            adds to it.
        beta: For hedge, the factor by which a loss of 1 shrinks a weight.
        horizon: For hedge, the number of rounds to tune beta to.
        loss_range: For hedge, the least and greatest possible loss; by default 0 1.
        share: For fixed-share, the weight returned to the prior each round.
        noise: For bayes-linear, the variance of the outcome around the blend.
        prior_variance: For bayes-linear, the prior variance of each weight.
    """
    from bayesbounds.online import aggregating
    from bayesbounds.reports.aggregation import WithRival
    from bayesbounds.storage.locks import locked

    inputs = [file] if outcomes is None else [file, str(outcomes)]
    check_outputs(inputs, _forecasts_at(output), state_at(state), plot_at(plot))
    rival = o.named_weights("--against", against)
    with locked(state), _sparing(output):
        result = aggregating.aggregate(
            file,
            outcomes,
            loss=loss,
            quantile=quantile,
            rule=rule,
            pool=pool,
            delay=delay,
            prior=o.named_weights("--prior", prior),
            outcome=outcome,
            column=column,
            time=time,
            origin=origin,
            series=series,
            model=model,
            level=level,
            value=value,
            ignore=ignore,
            beta=beta,
            horizon=horizon,
            loss_range=loss_range,
            share=share,
            noise=noise,
            prior_variance=prior_variance,
            state=state,
            save=False,
            new_rows=new_rows,
            scheduler=scheduler,
            **asdict(reading),
        )
        shown = WithRival.of(result, rival)
        if best_mixture:
            _ = result.best_mixtures
        if state is not None:
            result.state.to_json()  # If it is too large, nothing is written.
        if plot is not None and len(result.weights):
            result.plot(plot)
        if output is not None:
            result.write(output)
        if state is not None:  # Last: once it is saved, these rows are not issued again.
            result.state.save(state)
    show(shown.to_dict() if json else shown, json, markdown)
    return o.DONE


@contextmanager
def _sparing(output: Path | None) -> Iterator[None]:
    """A command that starts a new state gets a new output, so that the issued forecasts stay."""
    try:
        yield
    except AmbiguousError as error:
        if output is None or not output.exists():
            raise
        paths = (output.with_stem(f"{output.stem}-{number}") for number in count(2))
        unused = {"output": str(next(path for path in paths if not path.exists()))}
        readings = (
            Reading(one.meaning, {**one.options, **unused}) if one.options.get("state") else one
            for one in error.readings
        )
        raise AmbiguousError(error.evidence, *readings) from None


def _forecasts_at(path: Path | None) -> Output:
    if path is None:
        return Output(None, "", lambda _: False)
    from bayesbounds.online.output import is_own_output
    from bayesbounds.tables.writing import check_table_path

    check_table_path(path)
    return Output(path, "combined forecasts", is_own_output)
