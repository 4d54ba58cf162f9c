"""bayesbounds bounds"""

from bayesbounds.cli import options as o
from bayesbounds.cli.outputs import check_outputs, plot_at
from bayesbounds.cli.running import show


def bounds(
    *,
    n: int,
    mean: float,
    variance: float | None = None,
    kl: float | None = None,
    confidence: o.Confidence = 0.95,
    two_sided: o.TwoSided = False,
    json: o.Json = False,
    plot: o.Plot = None,
) -> int:
    """Compare the inequalities, to choose one before seeing the data.

    Example: bayesbounds bounds --n 1000 --mean 0.1 --variance 0.01 --plot bounds.png

    Args:
        n: The number of values, each in [0, 1].
        mean: The mean that you expect to observe.
        variance: A sure bound on one value's variance. A sample variance is not one.
        kl: The posterior's divergence from the prior, for the PAC-Bayes forms.
    """
    from bayesbounds.batch.survey import survey

    check_outputs([], plot_at(plot))
    result = survey(n, mean, variance=variance, kl=kl, confidence=confidence, two_sided=two_sided)
    if plot is not None:
        result.plot(plot)
    show(result, json)
    return o.DONE
