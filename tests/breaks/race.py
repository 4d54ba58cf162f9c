"""Breaks of the race's shares of δ, of its bettor, and of how it counts late and failed cells."""

BOARD, BETTOR = "racing/scoreboard.py", "racing/bettor.py"
TEST = "tests/racing/test_bounds.py::test_"
SHARES = "tests/racing/test_bounds.py::TestShares"
STEP = TEST + "no_step_without_replacement_gains_wealth_on_average"

BREAKS = [
    ("the race's δ", BOARD, "Budget.of(confidence)", "Budget.of(2 * confidence - 1)", SHARES),
    ("the leads' union", BOARD, "spend_on_each(count - 1)", "spend_on_each(count - 2)", SHARES),
    ("the scores' union", BOARD, "spend_on_each(count)", "spend_on_each(count - 1)", SHARES),
    ("the best's share", BOARD, "parts[_CEILING].spend()", "2 * parts[_CEILING].spend()", SHARES),
    ("Ville's threshold", BETTOR, "highest = (g - ell) / c", "highest = (g - ell / 2) / c", SHARES),
    ("a bet that sees its value", BETTOR, "(s + m0) / t,", "(s + y + m0) / t,", STEP),
    ("the mean of what is left", BETTOR, "c += lam * r", "c += lam", STEP),
    (
        "a population taken for these examples",
        BOARD,
        "self._size = None if population else n",
        "self._size = n",
        SHARES,
    ),
    (
        "sure bounds for a population",
        BOARD,
        "self.is_finite = n, not population",
        "self.is_finite = n, True",
        TEST + "scores_beyond_a_gap_count_only_in_the_sure_bounds",
    ),
    (
        "bets in order of arrival",
        BOARD,
        "if position == len(lane.prefix):",
        "if True:",
        "tests/racing/test_validity.py::test_false_claims_are_rare[near_ties-Slowly-population]",
    ),
    (
        "a failed cell in the bound from above",
        BOARD,
        "len(lane.prefix), failed_as=1.0)",
        "len(lane.prefix), failed_as=0.0)",
        "tests/racing/test_validity.py::test_an_early_outage_does_not_put_the_best_out",
    ),
    ("a rival's failed cell", BOARD, "stop, failed_as=1.0)", "stop, failed_as=0.0)", SHARES),
    ("a leader's failed cell", BOARD, "stop, failed_as=0.0)", "stop, failed_as=1.0)", SHARES),
    (
        "an exact mean with a failed cell",
        BOARD,
        "self.cells - self.failed - self.total",
        "self.cells - self.total",
        TEST + "a_complete_column_is_exact_unless_a_cell_failed",
    ),
    (
        "the table's own order",
        "racing/order.py",
        "if step:",
        "if False:",
        TEST + "every_order_is_equally_likely",
    ),
    (
        "the shortfall's units",
        "racing/result.py",
        "float(round_up(shortfall)) * settings.scale.span",
        "float(round_up(shortfall))",
        "tests/racing/test_asking.py::test_losses_on_another_range_mirror_scores",
    ),
]
