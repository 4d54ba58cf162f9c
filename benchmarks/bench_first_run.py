"""Each command on its example, with an empty compile cache, beside `certify` on its own."""

from contextlib import chdir
from pathlib import Path

from benchmarks.harness import Row, first_run

ROOT = Path(__file__).parents[1]
_PREDICTIONS = "examples/cancer_predictions.csv --truth diagnosis --positive malignant"
_HUB = "examples/hub_forecasts.csv --outcomes examples/hub_outcomes.csv"
COMMANDS = {
    "certify": "certify examples/digits_scores.csv",
    "certify --mixture": "certify examples/digits_scores.csv --mixture",
    "certify --ranks": "certify examples/digits_scores.csv --ranks",
    "certify --measure": f"certify {_PREDICTIONS} --measure auc",
    "compare": "compare examples/digits_scores.csv --old logistic --new svm",
    "compare --measure": f"compare {_PREDICTIONS} --old naive_bayes --new logistic --measure f1",
    "race --replay": "race examples/digits_scores.csv --replay --seed 0",
    "threshold": f"threshold {_PREDICTIONS} --column logistic --precision 0.9",
    "plan": "plan examples/digits_scores.csv --baseline logistic --margin 0.005",
    "monitor": "monitor examples/digits_scores.csv",
    "monitor, gated": "monitor examples/digits_scores.csv --at-least 0.97",
    "policy": "policy examples/bandit_log.csv --target-action always_2 --uniform 3",
    "aggregate": "aggregate examples/diabetes_forecasts.csv --outcome y",
    "aggregate, quantiles": f"aggregate {_HUB}",
    "bounds": "bounds --n 1000 --mean 0.1 --variance 0.01",
}
_ROUNDS, _MOST_TIMES_CERTIFY = 5, 2


def run(context):
    if "small" not in context.sizes:
        return
    costs = {job: [] for job in COMMANDS}
    with chdir(ROOT):
        for _ in range(_ROUNDS):  # In turns, so that a busy spell slows every command alike.
            for job, line in COMMANDS.items():
                costs[job].append(first_run(context, *line.split()))
    least = {job: min(each, key=lambda cost: cost.seconds) for job, each in costs.items()}
    peer = least.pop("certify").seconds
    for job, cost in least.items():
        yield Row(job, "command", "first run", cost, "", "certify", peer, 1 / _MOST_TIMES_CERTIFY)
