"""Breaks of the guarantees on a threshold."""

TESTS = "tests/models/test_threshold.py::test_"
PRECISION = TESTS + "precision_needs_exactly_the_rows_that_its_weight_pays_for"
ORDER = TESTS + "recall_and_false_positives_take_the_exact_order_statistic"
GROUPS = TESTS + "repeating_every_row_adds_no_evidence"

BREAKS = [
    ("a threshold's δ", "batch/thresholds.py", ".spend()", ".spend() * 2", ORDER),
    (
        "the grid's weights",
        "inequalities/fallback.py",
        "w / math.fsum",
        "2 * w / math.fsum",
        PRECISION,
    ),
    (
        "a level kept after a failure",
        "inequalities/fallback.py",
        "            alpha = 0.0",
        "            pass",
        TESTS + "the_fallback_hands_on_a_level_only_after_a_pass",
    ),
    (
        "the binomial test's level",
        "batch/flagging.py",
        "[j] <= alpha",
        "[j] <= 2 * alpha",
        PRECISION,
    ),
    ("the order statistic's rank", "batch/flagging.py", "scores[k - 1]", "scores[k]", ORDER),
    ("the groups' level", "batch/flagging.py", "(x, alpha)", "(x, 2 * alpha)", GROUPS),
    (
        "the level of the groups' shortcut",
        "batch/flagging.py",
        "-math.log(alpha)",
        "-math.log(2 * alpha)",
        TESTS + "the_shortcut_for_groups_passes_just_at_its_closed_form",
    ),
    (
        "ties at a false-positive rate",
        "batch/targets.py",
        "_just_above(score, negatives.scores)",
        "score",
        TESTS + "a_tie_is_never_flagged_in_any_float_type_or_when_printed",
    ),
]
