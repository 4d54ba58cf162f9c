"""Each named rule's bound after one round, against the first of two experts."""

from math import exp, log, sqrt

import pytest

import bayesbounds as bb

# The forecasts 0 and 1 for an outcome of 0 have the linearised gains ½ and −½.
COLDNESS = sqrt(0.25 / (2 * log(4)))
SHARES_COST = 0.5 + COLDNESS * log((1 + exp(-1 / COLDNESS)) / 2) + COLDNESS * log(2)
BOUNDS = {
    "adahedge": ({}, 0.5 * (1 + log(2) / log(2))),
    "bayes": ({"loss": "log"}, log(2)),
    "boa": ({}, log(2) + 0.5),
    "fixed-share": ({}, SHARES_COST + COLDNESS * log(4)),
    "hedge": ({"beta": 0.5}, log(2) / 0.5),
    "ml-poly": ({}, sqrt(0.5 * (0.25 + 0.25) / 0.5)),
}


@pytest.mark.parametrize("rule", BOUNDS)
def test_one_round(rule):
    options, bound = BOUNDS[rule]
    assert bb.aggregate([[0, 1]], [0], rule=rule, **options).regret_bound == pytest.approx(bound)


def test_a_delay_adds_what_the_older_weights_lost():
    """The second round is issued with even weights, and charged for weights of 4 to 1."""
    late, prompt = (
        bb.aggregate([[0, 1]] * 2, [0, 0], rule="adahedge", loss="absolute", delay=delay)
        for delay in (1, 0)
    )
    assert (late.realised, prompt.realised) == (pytest.approx(0.5 - 0.2), None)
    assert late.regret_bound == pytest.approx(prompt.regret_bound + 0.3)
