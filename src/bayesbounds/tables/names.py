"""What columns are for, judged by their names as `plain_name` spells them."""

import re
from collections.abc import Sequence

from bayesbounds.tables.cells import plain_name


def _names(words: str) -> tuple[str, ...]:
    return tuple(words.split())


ID_NAMES = _names(
    "example example_id id question_id doc_id sample_id item_id qid instance_id problem_id "
    "test_id case_id sample item uid uuid key"
)
QUESTION_NAMES = _names("question input text")
ROW_NUMBER_NAMES = _names("index idx row row_id # unnamed:_0 (column_1) (index)")
TIME_NAMES = _names("t time timestamp date datetime ds round period day week month")
CALENDAR_NAMES = _names("year quarter weekday day_of_week hour minute")
ATTEMPT_NAMES = _names("epoch repeat rep repetition attempt try trial")
REPEAT_NAMES = (*ATTEMPT_NAMES, "seed", "run")
MODEL_NAMES = _names(
    "model candidate model_name model_id system checkpoint method variant provider run_name llm"
)
SCORE_NAMES = _names(
    "score value correct is_correct acc accuracy exact_match em f1 bleu rouge pass passed success "
    "result reward rating metric loss error"
)
OUTPUT_NAMES = _names(
    "output response completion answer prediction label target gold truth y_true note notes "
    "comment comments"
)
CATEGORY_NAMES = _names("category subject topic domain language split fold group doc")


def _words(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Words count wherever they stand in a name.
NUMBERING_WORDS = _words("id idx index no nr num number n text key uid")
ATTEMPT_WORDS = _words(
    "epoch repeat rep repetition replicate attempt try trial seed run sample generation rollout "
    "iteration iter draw completion"
)
QUESTION_WORDS = _words("question q query input prompt example problem item instance sentence")
OUTPUT_WORDS = _words(
    "output response completion answer prediction pred predicted generated reasoning explanation "
    "rationale note comment finish stop status error message trace token latency duration cost"
)
TRUTH_NAMES = _names("class outcome")
TRUTH_WORDS = _words("y label truth true gold golden target actual expected answer gt groundtruth")
TRUTH_QUALIFIERS = _words(
    "ground class value correct is human labels targets answers test val valid train obs"
)
PREDICTION_WORDS = _words("pred prediction predicted proba prob probability hat yhat")
CATEGORY_WORDS = _words(
    "category categorie subcategory subject topic domain language lang locale task subtask subset "
    "dataset benchmark split type kind class clas genre intent difficulty level country region tag"
)
GRADE_WORDS = _words("correct acc accuracy match em pass passed success loss error reward")
PROBABILITY_WORDS = _words("score p prob proba probability confidence")
MEASURE_WORDS = _words(
    "score correct acc accuracy exact match em f1 bleu rouge rougel rouge1 rouge2 chrf precision "
    "recall pass passed success result reward rating loss error confidence prob probability "
    "latency duration cost tokens similarity relevance relevancy faithfulness toxicity perplexity "
    "wer cer errors edits substitutions deletions insertions hits"
)
RATE_WORDS = _words("wer cer ter rate ratio pct percent percentage fraction")
METRIC_NAMES = _names("metric metric_name measure measure_name")
MEASURE_QUALIFIERS = _words("is s ms sec seconds usd n num total mean norm answer feedback metrics")
RACE_MARK = "chosen_by_race"

_DESCRIPTIVE = frozenset(
    ID_NAMES
    + QUESTION_NAMES
    + ROW_NUMBER_NAMES
    + TIME_NAMES
    + CALENDAR_NAMES
    + REPEAT_NAMES
    + OUTPUT_NAMES
    + CATEGORY_NAMES
    + ("prompt", "task", "step")
)
_LOSS_WORDS = re.compile(
    r"(?<![a-z])(loss(es)?|logloss|err(or)?s?|r?mse|mae|mape|wer|cer|nll|brier|costs?|risk"
    r"|latency|latencies|duration|elapsed|ttft|perplexity|ppl)(?![a-z])"
    r"|(?<![a-z])((run)?time(_s)?|secs?|seconds|ms|delay|price|usd|dollars|tokens|toxicity|distance"
    r"|regret|fail(ed|ures?)?)\)?$"
)
# What is counted when it goes badly. These count as a name's last word: toxic-bert is a model.
_HARMS = re.compile(
    r"(?<![a-z])((wrong|incorrect|invalid|mistake|hallucinat|refus|toxic|unsafe|harm(?!less|on)"
    r"|jailbr|timeout|timed_out|crash|violat|defect|bias|leak|miss(ed|es)|false_(pos|neg)|churn"
    r"|bounce|unsub|refund|cancel|complain|abandon|fraud|adverse|death|mortal)[a-z]*"
    r"|attack_success|asr|ter|f[pn]r|fdr|bugs?)(_(rate|score|count|flag))?$"
)
_ASKING = re.compile(r"^(is|has|was|did|n|num)_")
_TOTAL_WORDS = (
    r"((grand |sub|sub-)?totals?|sum|summe|gesamt|all|overall|mean|average|avg|mittelwert|moyenne"
    r"|median|std|stdev|std dev)"
)
TOTALS_LABEL = rf"^{_TOTAL_WORDS}([ _](score|accuracy|row)| \(.*\))?[:.]?$"


def is_descriptive(column: str) -> bool:
    """Whether the column identifies or describes a row, so that it holds no scores."""
    name = plain_name(column)
    return name in _DESCRIPTIVE or name.endswith(("_id", "_idx", "_index")) or "unnamed:" in name


def is_total(text: str) -> bool:
    return re.match(TOTALS_LABEL, text.strip().lower()) is not None


def sounding_like_losses(measured: Sequence[str]) -> list[str]:
    """The names that suggest that lower is better. Among other names, net_no_bias is a model."""
    plain = {name: plain_name(name) for name in measured}
    are_all_harms = all(map(_HARMS.search, plain.values()))
    return [
        name
        for name, text in plain.items()
        if are_all_harms or _LOSS_WORDS.search(text) or _HARMS.match(_ASKING.sub("", text))
    ]
