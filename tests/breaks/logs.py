"""Ways of counting a log's rows as more evidence than they are."""

LOGS = "tables/formats/logs/"

BREAKS = [
    (
        "a log's clusters are not stated",
        LOGS + "table.py",
        'stated["group"] = (group,)',
        "pass",
        "tests/logs/test_inspect.py::test_clusters_are_groups",
    ),
    (
        "a question under two tasks counts twice",
        LOGS + "questions.py",
        "shared = list(_shared_questions(runs))",
        "shared = []",
        "tests/logs/test_lm_eval.py::test_a_question_under_two_tasks_counts_once",
    ),
    (
        "an example that lost an epoch is reduced over the others",
        LOGS + "inspect_scores.py",
        "None if e in lacking else score",
        "score",
        "tests/logs/test_inspect.py::test_a_lost_epoch_leaves_no_reduced_score",
    ),
    (
        "the tool's figure is not checked",
        LOGS + "figures.py",
        "_TOLERANCE = 1e-6",
        "_TOLERANCE = 1",
        "tests/logs/test_inspect.py::test_a_figure_is_matched_explained_or_refused",
    ),
    (
        "a test's later entry undoes its failure",
        LOGS + "junit.py",
        "self.scores.setdefault(self.test, 1.0)",
        "self.scores[self.test] = 1.0",
        "tests/logs/test_junit.py::test_a_failure_is_not_undone_by_a_later_entry",
    ),
]
