"""Breaks of the bounds on votes, margins, sampled losses and hold-outs."""

SHARES = "tests/models/test_shares.py::test_"
COPIES = "tests/models/test_copies.py::test_"
WRAPPED = "tests/models/test_certified.py::test_"
VOTE = SHARES + "a_votes_shares_and_divergences"
MARGIN = SHARES + "the_margin_pays_half_the_squared_length"
SAMPLED = SHARES + "the_sampled_loss_pays_for_its_draws_its_rows_and_its_divergence"

BREAKS = [
    ("the tandem's 2 KL", "inequalities/tandem.py", "2 * _kl(rho)", "_kl(rho)", VOTE),
    ("the first order's KL", "inequalities/tandem.py", "), _kl(rho),", "), 0.0,", VOTE),
    ("the tandem's 4", "inequalities/tandem.py", "4 * mean", "2 * mean", VOTE),
    ("the first order's 2", "inequalities/tandem.py", "2 * mean", "mean", VOTE),
    ("a vote's halves", "batch/votes.py", "share.spend()", "2 * share.spend()", VOTE),
    (
        "a forest's least count",
        "batch/votes.py",
        "tally.rows.min()",
        "tally.rows.max()",
        SHARES + "a_forest_pays_for_its_least_count_of_unseen_rows",
    ),
    (
        "a hold-out's δ",
        "models/holdout.py",
        "exact_tail(~wrong, delta)",
        "exact_tail(~wrong, 2 * delta)",
        SHARES + "a_hold_out_spends_delta_once",
    ),
    (
        "a wrapped model's δ",
        "models/measuring.py",
        "else self.confidence,",
        "else 2 * self.confidence - 1,",
        WRAPPED + "a_perfect_model_spends_delta_once",
    ),
    (
        "the shares of classes that a reserve lacks",
        "models/measuring.py",
        "self.confidence) * held",
        "self.confidence)",
        WRAPPED + "a_class_that_the_reserve_lacks_counts_as_zero",
    ),
    ("the margin's KL", "models/gaussian_margin.py", "loss, n, kl,", "loss, n, kl / 2,", MARGIN),
    ("the margin's 2", "models/gaussian_margin.py", "min(2 * stochastic", "min(stochastic", MARGIN),
    (
        "the margin's share for priors",
        "models/gaussian_margin.py",
        "spend_on_each(self.priors)",
        "spend()",
        SHARES + "the_margin_pays_for_each_of_its_priors",
    ),
    ("the sampled loss's KL", "inequalities/sampled.py", "(q, n, kl,", "(q, n, 0.0,", SAMPLED),
    ("the sampled certificate's KL", "batch/sampled.py", "rows, kl,", "rows, kl / 2,", SAMPLED),
    ("the draws' share", "inequalities/sampled.py", "total * share", "total", SAMPLED),
    ("the rows' share", "inequalities/sampled.py", "total * (1 - share)", "total", SAMPLED),
    ("the sampled certificate's shares", "batch/sampled.py", "1 - share", "1", SAMPLED),
    (
        "the bound on distinct rows",
        "models/copies.py",
        "badness(distinct) <= badness(as_given)",
        "True",
        COPIES + "oversampled_coin_flips_are_not_certified",
    ),
    (
        "the bound on all rows",
        "models/copies.py",
        "badness(distinct) <= badness(as_given)",
        "False",
        COPIES + "a_common_row_keeps_its_weight",
    ),
    (
        "the class mix of distinct rows",
        "models/copies.py",
        "np.logical_and.accumulate(is_served)",
        "is_served",
        COPIES + "an_oversampled_class_does_not_drop_out_of_the_bound",
    ),
]
