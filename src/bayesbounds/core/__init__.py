"""Numerics that every bound rests on: kl, the compression lemma and safe rounding."""

from bayesbounds.core.binary_kl import binary_kl, kl_lower, kl_upper
from bayesbounds.core.chernoff import (
    Cgf,
    bennett,
    chernoff_deviation,
    chernoff_tail,
    conjugate,
    e_minus_two,
    hoeffding,
)
from bayesbounds.core.gaussian import (
    Gaussian,
    Quadratic,
    gaussian_cumulant,
    gaussian_gibbs,
    gaussian_kl,
    gaussian_slack,
)
from bayesbounds.core.lemma import (
    compression_bound,
    cumulant,
    fenchel_potential,
    gibbs_posterior,
    kl_divergence,
    max_entropy_posterior,
    slack,
)
from bayesbounds.core.recipe import recipe_bound, recipe_budget

__all__ = [
    "Cgf",
    "Gaussian",
    "Quadratic",
    "bennett",
    "binary_kl",
    "chernoff_deviation",
    "chernoff_tail",
    "compression_bound",
    "conjugate",
    "cumulant",
    "e_minus_two",
    "fenchel_potential",
    "gaussian_cumulant",
    "gaussian_gibbs",
    "gaussian_kl",
    "gaussian_slack",
    "gibbs_posterior",
    "hoeffding",
    "kl_divergence",
    "kl_lower",
    "kl_upper",
    "max_entropy_posterior",
    "recipe_bound",
    "recipe_budget",
    "slack",
]
