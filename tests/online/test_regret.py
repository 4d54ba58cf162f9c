"""Every rule in `online/rules` keeps its bound, on sequences built to break it."""

import numpy as np
import pytest

import bayesbounds as bb
from bayesbounds.core import jit
from bayesbounds.online.learner import Learner
from bayesbounds.online.rules import RULES, rule_named

ROUNDS, EXPERTS = 400, 4


def options(rule):
    """What a rule needs to run on forecasts and outcomes in [0, 1]."""
    return {"rule": rule} | {"hedge": {"horizon": ROUNDS}, "bayes": {"loss": "log"}}.get(rule, {})


def loss_of(rule, forecasts, outcomes):
    return (
        -np.log(np.abs(1 - outcomes - forecasts))
        if rule == "bayes"
        else (forecasts - outcomes) ** 2
    )


def alternating_leader(rng, rule):
    forecasts = np.where(np.arange(ROUNDS)[:, None] % 2 == np.arange(EXPERTS) % 2, 0.01, 0.99)
    forecasts[0, 0] = 0.5
    return forecasts, np.zeros(ROUNDS)


def late_leader(rng, rule):
    forecasts = np.full((ROUNDS, EXPERTS), 0.02)
    forecasts[:100, 0], forecasts[100:, 1:] = 0.98, 0.98
    return forecasts, np.zeros(ROUNDS)


def growing_scale(rng, rule):
    spread = np.geomspace(1e-12, 0.49, ROUNDS)[:, None]
    return 0.5 + spread * rng.uniform(-1, 1, (ROUNDS, EXPERTS)), rng.integers(2, size=ROUNDS) * 1.0


def aimed_at_the_weights(rng, rule):
    live, forecasts = bb.Aggregator(EXPERTS, **options(rule)), np.empty((ROUNDS, EXPERTS))
    for row in forecasts:
        row[:] = np.where(live.weights >= np.median(live.weights), 0.99, 0.01)
        live.update(row, 0)
    return forecasts, np.zeros(ROUNDS)


def contrary_outcomes(rng, rule):
    live, forecasts = bb.Aggregator(**options(rule)), rng.uniform(0.01, 0.99, (ROUNDS, EXPERTS))
    outcomes = np.empty(ROUNDS)
    for t, row in enumerate(forecasts):
        outcomes[t] = live.predict(row) < 0.5
        live.update(outcomes[t])
    return forecasts, outcomes


SEQUENCES = [
    alternating_leader,
    late_leader,
    growing_scale,
    aimed_at_the_weights,
    contrary_outcomes,
]


def with_gaps(forecasts, rng):
    gappy = np.where(rng.random(forecasts.shape) < 0.2, np.nan, forecasts)
    gappy[: ROUNDS // 2, 0], gappy[-50:, 1], gappy[:, -1] = np.nan, np.nan, forecasts[:, -1]
    return gappy


def overshoot(result, expert_losses, own_losses):
    """The most by which a regret, counted from the forecasts, passes its bound."""
    gains = own_losses[:, None] - expert_losses
    if result.settings.screens:  # A wild forecast is a gap only where that adds to the regret.
        gains = np.where((result.weights == 0) & (gains <= 0), np.nan, gains)
    regrets = np.nansum(gains, axis=0)
    assert result.regret == pytest.approx(regrets.max(), rel=1e-7, abs=1e-9)
    rivals = [*np.eye(len(regrets)), *np.random.default_rng(0).dirichlet(np.ones(len(regrets)), 5)]
    return max(q @ regrets - result.regret_against(q).bound for q in rivals)


def played(rule, forecasts, outcomes, **more):
    result = bb.aggregate(forecasts, outcomes, **options(rule), **more)
    losses = (
        loss_of(rule, forecasts, outcomes[:, None]),
        loss_of(rule, result.predictions, outcomes),
    )
    return overshoot(result, *losses)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("sequence", SEQUENCES)
def test_regret_never_passes_its_bound(rule, sequence, rng):
    forecasts, outcomes = sequence(rng, rule)
    tables = [forecasts, with_gaps(forecasts, rng)][: 1 + rule_named(rule).ALLOWS_GAPS]
    for table in tables:
        for more in ({}, {"delay": 1}, {"delay": 30}, {"prior": [1e-6, 1, 2, 3]}):
            for stop in (1, 3, 101, ROUNDS) if table is forecasts else (ROUNDS,):
                assert played(rule, table[:stop], outcomes[:stop], **more) <= 0


@pytest.mark.parametrize("rule", RULES)
def test_the_suite_catches_a_bound_that_is_too_small(rule, rng, monkeypatch):
    true_bound = Learner.regret_bound
    monkeypatch.setattr(Learner, "regret_bound", lambda *a: true_bound(*a) / 1000)
    runs = [sequence(rng, rule) for sequence in SEQUENCES]
    assert max(played(rule, x[:stop], y[:stop]) for x, y in runs for stop in (3, ROUNDS)) > 0


@pytest.mark.parametrize("rule", [rule for rule in RULES if options(rule) == {"rule": rule}])
@pytest.mark.parametrize("seed", range(5))
def test_huge_outliers(rule, seed):
    rng = np.random.default_rng(seed)
    forecasts = rng.standard_cauchy((ROUNDS, EXPERTS)) * 10.0 ** rng.choice(
        [0, 9], (ROUNDS, EXPERTS), p=[0.99, 0.01]
    )
    assert played(rule, forecasts, rng.standard_cauchy(ROUNDS)) <= 0


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule_named(rule).COVERS_BLENDS])
@pytest.mark.parametrize("sequence", SEQUENCES)
def test_the_gradient_trick_covers_blended_forecasts(rule, sequence, rng):
    forecasts, outcomes = sequence(rng, rule)
    result = bb.aggregate(forecasts, outcomes, rule=rule)
    assert result.covers_blends
    regret = ROUNDS * (result.loss - result.best_mixture.loss)
    assert regret <= result.regret_against(result.best_mixture.weights).bound


@pytest.mark.parametrize("rule", ["adahedge", "auto", "ml-poly"])
def test_a_weight_that_underflowed_cannot_hide_a_gain(rule):
    losses = np.array([[0, 1]] * 2000 + [[6000, 0]])
    result = bb.aggregate(losses, loss="given", rule=rule)
    assert 1000 < result.regret <= result.regret_bound


LOSSES = {
    "absolute": lambda p, y: np.abs(p - y),
    "percentage": lambda p, y: np.abs(p - y) / np.abs(y),
    "pinball": lambda p, y: np.maximum(0.9 * (y - p), 0.1 * (p - y)),
    "not convex": lambda p, y: np.sqrt(np.abs(p - y)),
}


@pytest.mark.parametrize("rule", ["auto", "ml-poly", "adahedge"])
@pytest.mark.parametrize("name", LOSSES)
def test_other_losses(rule, name, rng):
    outcomes = rng.integers(1, 5, 150) * 1.0
    forecasts, loss = outcomes[:, None] + rng.integers(-2, 3, (150, 3)), LOSSES[name]
    given = {"not convex": {"loss": loss}, "pinball": {"loss": name, "quantile": 0.9}}
    with jit.compiling("always" if rule == "ml-poly" else "never"):
        result = bb.aggregate(forecasts, outcomes, rule=rule, **given.get(name, {"loss": name}))
    assert (
        overshoot(result, loss(forecasts, outcomes[:, None]), loss(result.predictions, outcomes))
        <= 0
    )


@pytest.mark.parametrize("rule", ["auto", "ml-poly", "adahedge"])
@pytest.mark.parametrize("loss", ["log", "brier"])
def test_several_classes(rule, loss, rng):
    chances, outcomes = rng.dirichlet([0.5] * 3, (200, 4)), rng.integers(3, size=200)
    chances[50:90, 1] = np.nan
    result = bb.aggregate(chances, outcomes, loss=loss, rule=rule, delay=2)
    happened = np.eye(3)[outcomes]

    def score(p, y):
        return -np.log((p * y).sum(axis=-1)) if loss == "log" else ((p - y) ** 2).sum(axis=-1)

    assert result.predictions.sum(axis=1) == pytest.approx(1)
    assert (
        overshoot(result, score(chances, happened[:, None]), score(result.predictions, happened))
        <= 0
    )


@pytest.mark.parametrize("rule", RULES)
def test_an_outcome_changes_no_forecast_before_it_is_known(rule, rng):
    forecasts, outcomes = contrary_outcomes(rng, rule)
    changed = np.where(np.arange(ROUNDS) == 20, 1 - outcomes, outcomes)
    for delay in (0, 3):
        before, after = (
            bb.aggregate(forecasts, y, delay=delay, **options(rule)) for y in (outcomes, changed)
        )
        assert np.flatnonzero(before.predictions != after.predictions)[0] == 21 + delay


@pytest.mark.parametrize("rule", RULES)
def test_column_order_and_units_do_not_matter(rule, rng):
    forecasts, outcomes = rng.random((ROUNDS, EXPERTS)), rng.integers(2, size=ROUNDS)
    expected = bb.aggregate(forecasts, outcomes, **options(rule))
    turned = bb.aggregate(forecasts[:, ::-1], outcomes, **options(rule))
    assert turned.weights[:, ::-1] == pytest.approx(expected.weights, abs=1e-8)
    for unit in (1e-6, 1e6) if options(rule) == {"rule": rule} else ():
        scaled = bb.aggregate(forecasts * unit, outcomes * unit, rule=rule)
        assert scaled.weights == pytest.approx(expected.weights, abs=1e-8)
        assert scaled.regret_bound / unit**2 == pytest.approx(expected.regret_bound)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("delay", [0, 2])
def test_a_round_at_a_time_with_saves_is_the_whole_table(rule, delay, rng, tmp_path):
    forecasts, outcomes = rng.random((30, 3)), rng.integers(2, size=30)
    whole = bb.aggregate(forecasts, outcomes, delay=delay, **options(rule))
    live, predictions = bb.Aggregator(delay=delay, **options(rule)), []
    for t in range(30 + delay):
        if t < 30:
            predictions.append(live.predict(forecasts[t]))
        live.save(tmp_path / "state.json")
        live = bb.Aggregator.load(tmp_path / "state.json")
        if t >= delay:
            live.update(outcomes[t - delay])
    assert predictions == pytest.approx(whole.predictions, rel=1e-13)
    assert (live.regret, live.regret_bound) == (whole.regret, whole.regret_bound)


@pytest.mark.parametrize("rule", sorted(set(RULES) - {"bayes-linear"}))
@pytest.mark.parametrize("copies", [1, 7])
def test_one_expert_or_identical_ones_are_simply_followed(rule, copies, rng):
    forecasts = np.tile(rng.random((50, 1)), copies)
    result = bb.aggregate(forecasts, rng.integers(2, size=50), **options(rule))
    assert result.weights == pytest.approx(1 / copies)
    assert result.regret <= result.regret_bound < (1e-9 if rule not in ("hedge", "bayes") else 50)


def test_perfect_experts_leave_no_regret_above_the_bound(rng):
    outcomes = rng.random(100)
    result = bb.aggregate(np.tile(outcomes[:, None], 7), outcomes, rule="ml-poly", loss="absolute")
    assert result.regret <= result.regret_bound < 1e-12


def test_two_million_rounds(rng):
    forecasts = np.tile(rng.random((10_000, 2)), (200, 1))
    result = bb.aggregate(forecasts, np.resize(rng.random(9973), len(forecasts)))
    assert result.regret <= result.regret_bound < 0.01 * result.total_loss
    assert result.weights[-1].sum() == pytest.approx(1)


@pytest.mark.parametrize("rule", sorted(set(RULES) - {"hedge", "bayes-linear"}))
@pytest.mark.parametrize(
    "densities", [[1e-120, 1e-121], [0, 3e-300], [1e-305, 1e-310], [1, 1e-200]]
)
def test_tiny_densities(rule, densities):
    table = np.tile(densities, (60, 1))
    table[30:] = table[30:, ::-1] if min(densities) > 1e-250 else table[30:]
    result = bb.aggregate(table, loss="density", rule=rule)
    regret = (np.log(table.clip(5e-324)).sum(axis=0) - np.log(result.predictions).sum()).max()
    assert regret - 1e-6 <= result.regret <= result.regret_bound


def test_a_first_round_near_zero_cannot_break_the_linear_rule():
    forecasts = np.array([[0, 1e-16], [0, 2], [6, 1], [6, 4], [2, 7]])
    assert played("bayes-linear", forecasts, np.array([0.0, 0, 3, 2, 7])) <= 0


def test_a_huge_round_that_an_expert_missed_cannot_swallow_its_allowance():
    forecasts = np.array([[np.nan, np.nan, 1e10, -1e10]] + [[0, 1, np.nan, np.nan]] * 200)
    assert played("adahedge", forecasts, np.zeros(201), delay=100) <= 0


@pytest.mark.parametrize("rule", ["bayes", "adahedge", "auto"])
def test_an_issued_probability_never_rounds_to_certainty(rule):
    forecasts, outcomes = np.tile([1, 0.5], (101, 1)), np.arange(101) < 100
    result = bb.aggregate(forecasts, outcomes, loss="log", rule=rule)
    live = bb.Aggregator(loss="log", rule=rule)
    for row in forecasts[:-1]:
        live.update(row, 1)
    assert live.predict(forecasts[-1]) == result.predictions[-1] < 1
    assert -np.log(np.abs(~outcomes - result.predictions)).sum() <= result.total_loss + 1e-9
