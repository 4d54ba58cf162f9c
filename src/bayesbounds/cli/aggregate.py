"""bayesbounds aggregate"""

from dataclasses import asdict
from pathlib import Path
from typing import Literal

from bayesbounds.cli import options as o
from bayesbounds.cli.outputs import Output, check_outputs, plot_at, state_at
from bayesbounds.cli.running import show

Loss = Literal["square", "absolute", "percentage", "pinball", "log", "brier", "density", "given"]


def aggregate(
    file: o.File,
    /,
    *,
    outcome: str | None = None,
    loss: Loss = "square",
    rule: str = "auto",
    delay: int = 0,
    time: str | None = None,
    series: list[str] | None = None,
    ignore: o.Ignore = None,
    prior: o.Prior = None,
    against: list[str] | None = None,
    best_mixture: bool = False,
    quantile: float | None = None,
    beta: float | None = None,
    horizon: int | None = None,
    loss_range: tuple[float, float] | None = None,
    share: float | None = None,
    noise: float | None = None,
    prior_variance: float | None = None,
    state: o.State = None,
    new_rows: o.NewRows = False,
    json: o.Json = False,
    output: Path | None = None,
    plot: o.Plot = None,
    scheduler: o.Scheduler = None,
    reading: o.Reading = o.AS_FOUND,
) -> int:
    """Combine forecasts as outcomes arrive, with a bound on the regret.

    The table has a row for each round, a column of outcomes and a column for each expert.

    Example: bayesbounds aggregate forecasts.csv --outcome y --output combined.csv

    Args:
        outcome: The column of outcomes; by default y.
        loss: How forecasts are scored. With given, the table holds losses; with density, each
            expert's density at the outcome.
        rule: auto, ml-poly, boa, fixed-share, adahedge, hedge, bayes or bayes-linear.
        delay: How many more rounds are forecast before a round's outcome is known.
        time: The column that orders the rows; by default, one named like a time.
        series: The column whose values each get their own weights; by default unique_id.
            Repeatable.
        against: Also report the regret against these weights, as NAME=WEIGHT,…
        best_mixture: Find the best fixed mixture in hindsight, even for a large table.
        quantile: For the pinball loss; by default 0.5.
        beta: For hedge, the factor by which a loss of 1 shrinks a weight.
        horizon: For hedge, the number of rounds to tune beta to.
        loss_range: For hedge, the least and greatest possible loss; by default 0 1.
        share: For fixed-share, the weight returned to the prior each round.
        noise: For bayes-linear, the variance of the outcome around the blend.
        prior_variance: For bayes-linear, the prior variance of each weight.
        output: Write the forecasts and weights to this .csv, .tsv or .parquet file.
    """
    from bayesbounds.online import aggregating
    from bayesbounds.reports.aggregation import regret_words

    check_outputs(
        [file],
        Output(output, "a table of forecasts", lambda _: True),
        state_at(state),
        plot_at(plot),
    )
    rival = o.named_weights("--against", against)
    result = aggregating.aggregate(
        file,
        outcome,
        loss=loss,
        rule=rule,
        delay=delay,
        time=time,
        series=series,
        ignore=ignore,
        prior=o.named_weights("--prior", prior),
        quantile=quantile,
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
    pair = None if rival is None else result.regret_against(rival)
    if best_mixture:
        _ = result.best_mixtures
    if output is not None and (len(result.weights) or not output.exists()):
        result.write(output)
    if plot is not None and len(result.weights):
        result.plot(plot)
    if state is not None:  # Last: once it is saved, these rows are not issued again.
        result.state.save(state)
    if json:
        show(result.to_dict() | ({} if pair is None else {"against": pair._asdict()}), json)
    else:
        show(
            f"{result}" + ("" if pair is None else f"\n\n{regret_words('your weights', *pair)}"),
            json,
        )
    return o.DONE
