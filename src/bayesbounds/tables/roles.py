"""What columns are for, judged by their names as `plain_name` spells them."""

import re

from bayesbounds.tables.cells import plain_name

ID_NAMES = (
    *("example", "example_id", "id", "question_id", "doc_id", "sample_id", "item_id", "qid"),
    *("instance_id", "problem_id", "test_id", "case_id", "sample", "item", "uid", "uuid", "key"),
)
QUESTION_NAMES = ("question", "input", "text")
ROW_NUMBER_NAMES = ("index", "idx", "row", "row_id", "#", "unnamed:_0", "(column_1)", "(index)")
TIME_NAMES = (
    "t",
    "time",
    "timestamp",
    "date",
    "datetime",
    "ds",
    "round",
    "period",
    "day",
    "week",
    "month",
)
REPEAT_NAMES = ("epoch", "repeat", "rep", "repetition", "attempt", "try", "trial", "seed", "run")
MODEL_NAMES = (
    *("model", "candidate", "model_name", "model_id", "system", "checkpoint", "method"),
    *("variant", "provider", "run_name", "llm"),
)
SCORE_NAMES = (
    *("score", "value", "correct", "is_correct", "acc", "accuracy", "exact_match", "pass"),
    *("passed", "success", "result", "reward", "rating", "metric", "loss", "error"),
)
_DESCRIPTIVE = frozenset(
    [
        *QUESTION_NAMES,
        *("prompt", "output", "response", "completion", "answer"),
        *("label", "target", "gold", "truth", "y_true", "prediction", "note", "notes", "comment"),
        *("comments", "category", "subject", "task", "split", "fold", "group", "step", "doc"),
        *ID_NAMES,
        *ROW_NUMBER_NAMES,
        *TIME_NAMES,
        *REPEAT_NAMES,
    ]
)
_LOSS_WORDS = re.compile(
    r"(?<![a-z])(loss(es)?|logloss|err(or)?s?|r?mse|mae|mape|wer|cer|nll|brier|cost|risk)(?![a-z])"
)
_TOTAL_WORDS = r"((grand |sub|sub-)?totals?|sum|summe|gesamt|mean|average|avg|overall|median|std)"
TOTALS_LABEL = rf"^{_TOTAL_WORDS}( (score|accuracy|row))?[:.]?$"


def is_descriptive(column: str) -> bool:
    """Whether the column identifies or describes a row, so that it holds no scores."""
    name = plain_name(column)
    return name in _DESCRIPTIVE or name.endswith(("_id", "_idx", "_index")) or "unnamed:" in name


def is_total(text: str) -> bool:
    return re.match(TOTALS_LABEL, text.strip().lower()) is not None


def sounds_like_loss(column: str) -> bool:
    return _LOSS_WORDS.search(re.sub("(?<=[a-z])(?=[A-Z])", " ", column).lower()) is not None
