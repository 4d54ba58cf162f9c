"""One module for each theorem: pure functions of summary statistics, rounded outward."""

from bayesbounds.inequalities.bernstein_freedman import bernstein, pac_bayes_bernstein
from bayesbounds.inequalities.comparison import bernoulli_bound
from bayesbounds.inequalities.gaffke import exact_tail
from bayesbounds.inequalities.hoeffding_azuma import azuma, pac_bayes_azuma, sum_squared_ranges
from bayesbounds.inequalities.kl import (
    kl_bound,
    kl_constant,
    pac_bayes_kl,
    pinsker,
    refined_pinsker,
)
from bayesbounds.inequalities.posteriors import (
    Posterior,
    best_azuma_posterior,
    best_bernstein_posterior,
    best_kl_posterior,
)
from bayesbounds.inequalities.sampled import sampled_loss_bound

__all__ = [
    "Posterior",
    "azuma",
    "bernoulli_bound",
    "bernstein",
    "best_azuma_posterior",
    "best_bernstein_posterior",
    "best_kl_posterior",
    "exact_tail",
    "kl_bound",
    "kl_constant",
    "pac_bayes_azuma",
    "pac_bayes_bernstein",
    "pac_bayes_kl",
    "pinsker",
    "refined_pinsker",
    "sampled_loss_bound",
    "sum_squared_ranges",
]
