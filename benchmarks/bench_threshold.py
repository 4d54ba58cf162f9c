"""`threshold` beside scikit-learn's bare curve, and the recall that it gives up beside MAPIE's."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from mapie.risk_control import BinaryClassificationController
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import precision_recall_curve

import bayesbounds as bb
from benchmarks.harness import Row, command, in_python, process, seconds

ROWS = {"small": 2000, "large": 1_000_000, "10x": 10_000_000}
TARGETS = {"precision": 0.8, "recall": 0.9, "false_positive_rate": 0.05}
CALIBRATION_ROWS, PRECISIONS, REPEATS = (500, 2000, 8000), (0.7, 0.8, 0.9), 100
CURVE = "precision_recall_curve"
PEER_SCRIPT = f"""
import sys, pandas as pd
from sklearn.metrics import {CURVE}
table = pd.read_csv(sys.argv[1])
{CURVE}(table["label"], table["score"])
"""


def mapie_threshold(scores, truth, precision):
    controller = BinaryClassificationController(
        lambda p: np.column_stack([1 - p, p]), "precision", precision, confidence_level=0.95
    )
    with warnings.catch_warnings(action="ignore"):  # It warns when it finds none.
        return controller.calibrate(scores, truth).best_predict_param


def run(context):
    rng = np.random.default_rng(0)
    for size in context.sizes:
        rows = ROWS[size]
        scores = rng.beta(0.5, 1, rows)
        truth, case = (rng.random(rows) < scores).astype(int), f"{rows:,} rows"
        curve = seconds(partial(precision_recall_curve, truth, scores))
        wanted = None if size == "small" else 3
        for name, level in TARGETS.items():
            cost = in_python(partial(bb.threshold, scores, truth, **{name: level}))
            yield Row(f"threshold, {name}", "Python", case, cost, "", CURVE, curve, wanted)
        if size == "small":
            cost = in_python(partial(bb.threshold, scores, truth, precision=0.8))
            peer = seconds(partial(mapie_threshold, scores, truth, 0.8))
            yield Row("threshold, precision", "Python", case, cost, "", "MAPIE", peer, 2)
        path = context.scratch / f"{size}.csv"
        pd.DataFrame({"label": truth, "score": scores}).to_csv(path, index=False)
        cost = command("threshold", path, "--truth", "label", "--precision", 0.8)
        peer = process("-c", PEER_SCRIPT, path).seconds
        yield Row("threshold, precision", "command", case, cost, "", f"pandas and {CURVE}", peer, 2)
    if context.data:
        rng = np.random.default_rng(0)  # The result must not depend on the sizes asked for.
        yield recall_given_up(*adult_scores(context.data, rng), rng)


def adult_scores(folder, rng):
    """Boosted trees' probabilities on the half of the adult table that they were not fitted on."""
    table = pd.read_csv(folder / "classification" / "adult.csv.gz")
    y = table.pop("label").str.startswith(">").to_numpy()
    X = pd.get_dummies(table).to_numpy(float)
    fitted, rest = np.array_split(rng.permutation(len(y)), 2)
    model = HistGradientBoostingClassifier(random_state=0).fit(X[fitted], y[fitted])
    return model.predict_proba(X[rest])[:, 1], y[rest]


def recall_given_up(scores, truth, rng):
    """Those rows are the population. Each tool calibrates on samples of it, at 95% confidence."""
    precisions, recalls, _ = precision_recall_curve(truth, scores)
    lost, failures, runs = np.zeros(2), 0, 0
    for precision in PRECISIONS:
        best = recalls[precisions >= precision].max()
        for size in np.repeat(CALIBRATION_ROWS, REPEATS):
            rows = rng.integers(len(truth), size=size)
            ours = bb.threshold(scores[rows], truth[rows], precision=precision).threshold
            theirs = mapie_threshold(scores[rows], truth[rows].astype(int), precision)
            lost += [
                best - (0 if t is None else np.mean(scores[truth] >= t)) for t in (ours, theirs)
            ]
            failures += ours is not None and truth[scores >= ours].mean() < precision
            runs += 1
    ratio = lost[0] / lost[1]
    found = (
        f"gives up {lost[0] / runs:.3f} of recall, {ratio:.2f} of MAPIE's {lost[1] / runs:.3f}; "
        f"false in {failures} of {runs} runs"
    )
    return Row("threshold, precision", "Python", "adult", None, found, met=ratio <= 0.75)
