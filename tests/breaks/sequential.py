"""A monitor's and a policy's shares of δ, and the levels of their tests."""

_PINS = "tests/sequential/test_shares.py::test_"
_ARMS = _PINS + "arms_share_among_sides_arms_metrics_and_three_centres"
_POLICY = _PINS + "a_policy_shares_among_values_leads_and_optimistic_ends"
_WEIGHTS = _PINS + "weights_are_refused_at_one_in_a_thousand_among_the_targets"
_SPLIT = "tests/sequential/test_arms.py::test_the_split_test_is_the_beta_ratio_after_every_row"
_EVENTS = "side.spend_on_each(events)"

BREAKS = [
    (
        "a monitor's half for each side",
        "sequential/bets.py",
        _EVENTS,
        f"2 * {_EVENTS}",
        _PINS + "each_side_gets_half_and_each_candidate_its_prior",
    ),
    (
        "a monitor's prior",
        "sequential/bets.py",
        "np.repeat(weights, events)",
        "np.repeat(weights**0, events)",
        _PINS + "leads_share_among_the_candidates_but_the_baseline",
    ),
    (
        "a mixture's prior",
        "sequential/sequence.py",
        "self._stakes[:count])",
        "self._stakes[:count] + np.log(count))",
        _PINS + "a_mixture_of_equals_pays_for_no_choice",
    ),
    (
        "the rates' weights",
        "inequalities/betting.py",
        "return np.asarray(weights / weights.sum())",
        "return np.asarray(weights / weights.max())",
        _PINS + "each_side_gets_half_and_each_candidate_its_prior",
    ),
    ("the arms' third", "sequential/bets.py", _EVENTS, "side.spend_on_each(self.metrics)", _ARMS),
    (
        "the metrics' shares",
        "sequential/bets.py",
        _EVENTS,
        "side.spend_on_each(self.centres)",
        _ARMS,
    ),
    (
        "the interval about the arms' own means",
        "sequential/arms.py",
        ".min(axis=-1), 0) / 2",
        ".min(axis=-1), 0) * 0",
        _ARMS,
    ),
    ("the split test's odds", "sequential/split_test.py", "ODDS = 1000", "ODDS = 100", _SPLIT),
    (
        "a policy's half for its values",
        "sequential/policies.py",
        "share.spend()",
        "share.spend() * len(claims)",
        _POLICY,
    ),
    (
        "a policy's two-sided third",
        "sequential/policies.py",
        "share.spend()",
        "share.spend() * len(claims) / 2",
        _POLICY,
    ),
    (
        "a policy's prior",
        "sequential/policies.py",
        "BoundTerms(prior,",
        "BoundTerms(prior**0,",
        _POLICY,
    ),
    ("the weight test's odds", "sequential/weighting.py", "1 / ODDS)", "2 / ODDS)", _WEIGHTS),
    (
        "the weight test's share for each target",
        "sequential/weighting.py",
        "1 / len(suspects))",
        "1 / len(wealth))",
        _WEIGHTS,
    ),
]
