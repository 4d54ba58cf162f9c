"""Breaks of certify's and compare's shares of δ, and of the localised prior."""

SHARES = "tests/batch/test_shares.py::test_"
LOCALISED = "tests/batch/test_localised.py::test_"
COMPARE = "tests/batch/test_compare.py::test_"
PAIRS = SHARES + "the_winner_pays_for_every_ordered_pair"
SLICES = SHARES + "slices_and_their_sides_share_half"
LEADS = SHARES + "a_lead_pays_for_the_others_or_for_the_pairs"
POINT_KL = SHARES + "pac_bayes_bounds_pay_the_log_of_the_number_of_candidates"
WEIGHTS = LOCALISED + "rivals_at_middling_distances_get_the_stated_weights"
WINS = "tests/batch/test_ranks.py::test_the_number_of_wins_that_separates_a_pair"
CLAIMS, CONTEST, METHODS = "batch/claims.py", "batch/contest.py", "claims/methods.py"
PRIOR = "inequalities/localised.py"

BREAKS = [
    ("a point's KL", METHODS, "- log_of(terms.prior))", "- log_of(terms.prior) / 2)", POINT_KL),
    (
        "the exact tail's prior",
        METHODS,
        "round_down(terms.prior * terms.delta)",
        "round_down(np.sign(terms.prior) * terms.delta)",
        SHARES + "each_side_has_half",
    ),
    (
        "betting's prior",
        METHODS,
        "stakes(terms.prior,",
        "stakes(np.sign(terms.prior),",
        SHARES + "betting_pays_for_the_choice_as_a_smaller_delta_would",
    ),
    ("two sides", CLAIMS, "_claim: sides}", "_claim: 1}", SHARES + "each_side_has_half"),
    ("the slices' number", CLAIMS, "sides * len(self.slice_keys)", "sides", SLICES),
    ("the slices' sides", CLAIMS, "sides * len(self.slice_keys)", "len(self.slice_keys)", SLICES),
    (
        "the winner's charge in its leads",
        CLAIMS,
        "contest.pair_prior(leader, rivals)",
        "contest.prior_against(leader)[rivals]",
        PAIRS,
    ),
    ("the pairs' share", CLAIMS, "prior, self._pairs_level)", "prior, 0.05)", PAIRS),
    ("a pair's prior", CONTEST, "rival * leader / rest", "2 * rival * leader / rest", PAIRS),
    ("those that were tried", CONTEST, "1 / settings.tried", "1 / len(self.names)", PAIRS),
    (
        "a baseline that was picked after a look",
        CLAIMS,
        "if settings.has_pairs and contest.baseline is not None:",
        "if False:",
        LEADS,
    ),
    ("the ranks' level", CLAIMS, "= self._pairs_level *", "= 2 * self._pairs_level *", WINS),
    ("the ranks' sign test", "batch/pairs.py", "losses + 1, 1 / 2", "losses + 0.5, 1 / 2", WINS),
    (
        "the localised lower share",
        PRIOR,
        "= 0.95, 0.05",
        "= 1.0, 0.05",
        LOCALISED + "tied_candidates_share_nineteen_twentieths_of_delta",
    ),
    ("the localised upper share", PRIOR, "= 0.95, 0.05", "= 0.95, 0.1", WEIGHTS),
    (
        "the localised floor",
        PRIOR,
        "= 0.2, 2.25, 2.0",
        "= 0.1, 2.25, 2.0",
        LOCALISED + "distant_rivals_keep_a_fifth_of_their_share",
    ),
    ("what counts as near", PRIOR, "= 0.2, 2.25, 2.0", "= 0.2, 2.0, 2.0", WEIGHTS),
    ("how the cap fades", PRIOR, "= 0.2, 2.25, 2.0", "= 0.2, 2.25, 1.8", WEIGHTS),
    ("the least gaps", PRIOR, "- z_upper(safe_means, w)", "- _z(safe_means, n)", WEIGHTS),
    (
        "localising a partial table",
        "batch/settings.py",
        "not (is_partial or is_among_pairs",
        "not (is_among_pairs",
        LOCALISED + "where_it_does_not_apply_the_exact_tail_stands_alone",
    ),
    (
        "localising the flattering end",
        CLAIMS,
        "mixture=False))",
        "mixture=False), True)",
        LOCALISED + "the_flattering_end_and_the_pairs_are_not_localised",
    ),
    (
        "compare's two sides",
        CLAIMS,
        "_claim: sides}",
        "_claim: 1}",
        COMPARE + "each_end_has_half_of_delta",
    ),
    (
        "compare's slices",
        CLAIMS,
        "sides * len(self.slice_keys)",
        "sides",
        COMPARE + "each_slice_has_a_verdict_and_can_be_made_to_count",
    ),
    (
        "the end that passes a change",
        "batch/comparison.py",
        "if lower >= -margin:",
        "if upper >= -margin:",
        COMPARE + "each_verdict_has_its_words_and_its_exit_status",
    ),
    (
        "the plan's two sides for compare",
        "batch/planning.py",
        "two_sided or is_comparison",
        "two_sided",
        COMPARE + "at_the_planned_size_an_equal_run_passes_as_often_as_planned",
    ),
]
