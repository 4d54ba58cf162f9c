"""Breaks of the regret bounds, and of the rule that no outcome is used early."""

AUTO = "tests/online/test_auto.py::test_"
QUANTILES = "tests/online/test_quantiles.py::test_"
NAMED = "tests/online/test_closed_forms.py"
FIRST_ROUND = "the_bound_after_one_round_has_a_closed_form"

BREAKS = [
    ("AdaHedge's KL", "online/rules/adahedge.py", "memory.kl(q)", "memory.kl(q) / 2", NAMED),
    ("Bayes' KL", "online/rules/bayes.py", "memory.kl(q)", "memory.kl(q) / 2", NAMED),
    ("Hedge's KL", "online/rules/hedge.py", "memory.kl(q)", "memory.kl(q) / 2", NAMED),
    ("BOA's prior", "online/rules/boa.py", '"wealth"] / memory.prior', '"wealth"]', NAMED),
    ("Fixed Share's prior", "online/rules/fixed_share.py", " * memory.prior", "", NAMED),
    ("ML-Poly's prior", "online/rules/ml_poly.py", " / memory.prior", "", NAMED),
    (
        "the top rule's KL",
        "online/rules/auto.py",
        "1 + math.log(_LEARNERS) / _TOP_SCALE",
        "1",
        AUTO + FIRST_ROUND,
    ),
    (
        "the top rule's KL, for quantiles",
        "online/quantile_stack.py",
        "math.log(_TOP_PRIOR[-1])",
        "math.log(_TOP_PRIOR[0])",
        QUANTILES + FIRST_ROUND,
    ),
    (
        "the realised part",
        "online/learner.py",
        " + self.realised(q), ledger",
        ", ledger",
        NAMED,
    ),
    (
        "a nowcast's own outcome",
        "online/series.py",
        "np.minimum(origins, np.nextafter(earliest, -np.inf))",
        "origins",
        "tests/online/test_reading.py::test_no_forecast_learns_from_after_its_origin_or_from_its_"
        "own_time",
    ),
]
