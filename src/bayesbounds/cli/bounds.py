"""bayesbounds bounds"""

from typing import Annotated

from bayesbounds.cli import options as o
from bayesbounds.cli.outputs import check_outputs, plot_at
from bayesbounds.cli.running import show


def bounds(
    *,
    n: Annotated[int, o.option(o.CLAIM)],
    mean: Annotated[float, o.option(o.CLAIM)],
    variance: Annotated[float | None, o.option(o.CLAIM)] = None,
    kl: Annotated[float | None, o.option(o.CLAIM)] = None,
    confidence: o.Confidence = 0.95,
    two_sided: o.TwoSided = False,
    json: o.Json = False,
    markdown: o.Markdown = False,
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
    show(result, json, markdown)
    return o.DONE
