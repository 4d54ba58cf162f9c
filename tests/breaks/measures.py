"""Breaks of the measures' shares of α, and of their constants."""

FORMULAS = "tests/measures/test_formulas.py::test_"
CLOSED = FORMULAS + "perfect_predictions_have_closed_forms"
TWO_STEPS = FORMULAS + "auc_takes_two_steps_where_one_class_is_rare"
PAIRED_F1 = FORMULAS + "a_paired_lead_in_f1"
UNPAIRED = FORMULAS + "an_unpaired_lead_gives_each_end_half"
MACRO = FORMULAS + "a_macro_average_is_where_its_bets_reach_one_over_alpha"
RATE = FORMULAS + "a_rate_is_the_root_of_its_tail_from_either_side"
RANK = FORMULAS + "a_percentile_takes_the_last_safe_rank"
OTHER_TAIL = FORMULAS + "a_percentile_from_above_uses_the_other_tail"
WEIGHTED = FORMULAS + "a_weighted_mean_is_the_root_of_its_tail"
CHOICE = "tests/measures/test_jobs.py::test_the_choice_and_the_slices_are_paid_for[f1]"

_BREAKS = [
    ("the choice", "base", "terms.prior * terms.delta", "terms.prior * 0 + terms.delta", CHOICE),
    ("precision's α", "precision", "tp + fp, alpha)", "tp + fp, 2 * alpha)", CLOSED),
    ("the classes' shares", "class_means", "alpha / len(counts)", "alpha", CLOSED),
    ("macro-F1's shares", "macro_f1", "alpha / len(tp)", "alpha", CLOSED),
    ("F1's count", "f1", "(tp, tp + errors,", "(2 * tp, 2 * tp + errors,", CLOSED),
    ("the share for the rival's F1", "f1", "= 0.05, 0.9", "= 0.1, 0.9", PAIRED_F1),
    ("the share for the lead in F1", "f1", "= 0.05, 0.9", "= 0.05, 1.0", PAIRED_F1),
    (
        "the shift by rows that were not seen",
        "f1",
        "floor = s.min(axis=2)",
        "floor = np.where(counts[:, None] > 0, s, np.inf).min(axis=2)",
        PAIRED_F1,
    ),
    ("AUC's count", "auc", "64), small, alpha)", "64), large, alpha)", CLOSED),
    ("AUC's first share", "auc", "alpha * math.sqrt(large) / roots", "alpha", TWO_STEPS),
    ("AUC's second share", "auc", "alpha * math.sqrt(small) / roots", "alpha", TWO_STEPS),
    ("an unpaired lead's halves", "unpaired", "(alpha / 2)", "(alpha)", UNPAIRED),
    ("the rival's half", "unpaired", "half.sum()", "alpha.sum()", UNPAIRED),
    ("a percentile's α", "percentile", "< alpha *", "< 2 * alpha *", RANK),
    ("a percentile's other tail", "percentile", "1 - self.q)", "self.q)", OTHER_TAIL),
    ("the bets' average", "macro", " - np.log(len(bets))", "", MACRO),
    ("the bets' cost", "macro", "gap - cost,", "gap - cost / 2,", MACRO),
    ("a weighted mean's α", "weighted", "alpha * active", "2 * alpha * active", WEIGHTED),
    ("a rate's α from below", "rate", "tail(m, alpha", "tail(m, 2 * alpha", RATE),
    ("a rate's α from above", "rate", "-minus_m, alpha", "-minus_m, 2 * alpha", RATE),
    (
        "pass@K without replacement",
        "pass_at_k",
        "r - c - tried, 0) / (r - tried)",
        "r - c, 0) / r",
        FORMULAS + "pass_at_k_counts_the_sets_of_tries_that_hold_a_pass",
    ),
]
BREAKS = [(name, f"claims/measures/{module}.py", *change) for name, module, *change in _BREAKS]
