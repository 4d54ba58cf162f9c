"""Vote bounds beside the time to fit the forest, and every bound beside MajorityVoteBounds'."""

import json
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

import bayesbounds as bb
from bayesbounds.models import Certified, CertifiedForest, MarginClassifier, certify_forest
from benchmarks.harness import Row, in_python, seconds

SHAPES = {"small": (2000, 100), "large": (20_000, 1000), "10x": (200_000, 1000)}
FITTED_TREES = 20  # Fitting time is linear in the trees, so a larger forest's is scaled.
MARGIN_TARGETS = {"mushroom": 0.02, "phishing": 0.2}
FITTING = "fitting the forest"


def tandem_cost(predictions, labels, mask):
    with threadpool_limits(1):
        return in_python(
            partial(bb.certify_vote, predictions, labels, out_of_bag=mask, optimise=True)
        )


def by_hand(X, y):
    """What `Certified` does for an accuracy, with no check for copies."""
    X_fit, X_test, y_fit, y_test = train_test_split(X, y, test_size=0.2)
    right = LogisticRegression().fit(X_fit, y_fit).predict(X_test) == y_test
    return binomtest(int(right.sum()), len(right), alternative="greater").proportion_ci().low


def run(context):
    rng = np.random.default_rng(0)
    for size in context.sizes:
        rows, trees = SHAPES[size]
        X, y = make_classification(rows, random_state=0)
        forest = RandomForestClassifier(FITTED_TREES)
        fitting = seconds(partial(forest.fit, X, y), 2)
        draws = rng.integers(100, size=(2, rows, trees), dtype=np.int8)
        cost = tandem_cost(y.astype(np.int8)[:, None] ^ (draws[0] < 15), y, draws[1] < 37)
        yield Row(
            "tandem, optimised",
            "Python",
            f"{rows:,} × {trees:,} trees",
            cost,
            "",
            FITTING,
            fitting * trees / FITTED_TREES,
            1 / 0.03,
        )
        cost = in_python(partial(certify_forest, forest, X, y))
        yield Row(
            "certify_forest",
            "Python",
            f"{rows:,} × {FITTED_TREES} trees",
            cost,
            "",
            FITTING,
            fitting,
        )
        cost = in_python(partial(MarginClassifier().fit, X, y))
        peer = seconds(partial(LogisticRegression().fit, X, y))
        yield Row(
            "MarginClassifier", "Python", f"{rows:,} rows", cost, "", "logistic regression", peer
        )
        cost = in_python(partial(Certified(LogisticRegression()).fit, X, y))
        peer = seconds(partial(by_hand, X, y))
        yield Row("Certified", "Python", f"{rows:,} rows", cost, "", "split, fit, binomtest", peer)
    if context.data:
        peers = json.loads((context.data / "forests" / "majority_vote_bounds.json").read_text())
        for name, peer in peers.items():
            yield from real_data(context.data, name, peer)


def real_data(folder, name, peer):
    saved = np.load(folder / "forests" / f"{name}.npz")
    table = pd.read_csv(folder / "classification" / f"{name}.csv.gz")
    y, train, test = table.pop("label").to_numpy(), saved["train_rows"], saved["test_rows"]
    X = table.apply(
        lambda c: c if c.dtype.kind in "if" else pd.factorize(c, sort=True)[0]
    ).to_numpy()
    votes = saved["train_pred"].T, saved["train_y"], saved["oob_mask"].T

    def bound(method, **options):
        return bb.certify_vote(*votes[:2], out_of_bag=votes[2], method=method, **options).bound

    names = {"first-order": "PBkl", "tandem": "TND"}
    error = max(
        abs(bound(m, constant="maurer") - peer["uniform"][m.replace("-", "_")]) for m in names
    )
    ratios = [
        bound(m, optimise=True) / peer["optimised"][theirs]["bound"] for m, theirs in names.items()
    ]
    found = "uniform within {:.0e}; optimised {:.3f} and {:.3f} of the peer's".format(
        error, *ratios
    )
    fitting = seconds(partial(RandomForestClassifier(100).fit, X[train], y[train]), 2)
    yield Row(
        "tandem, optimised",
        "Python",
        name,
        tandem_cost(*votes),
        found,
        FITTING,
        fitting,
        1 / 0.03,
        error < 1e-9 and max(ratios) <= 1,
    )

    model = CertifiedForest(random_state=0, n_jobs=-1).fit(X[train], y[train])
    ours, error = model.certificate_.bound, 1 - model.score(X[test], y[test])
    theirs = peer["uniform"]["test_error"]
    found = (
        f"bound {ours:.2%} (peer {peer['best_bound']:.2%}); error {error:.2%} (peer {theirs:.2%})"
    )
    if "copies" in " ".join(model.certificate_.notes):
        stated = model.set_params(copies="independent").fit(X[train], y[train]).certificate_.bound
        found += f'; copies decided, and with copies="independent" it is {stated:.2%}'
    yield Row(
        "CertifiedForest",
        "Python",
        name,
        None,
        found,
        met=ours <= peer["best_bound"] / 2 and error <= theirs + 0.01,
    )
    if name in MARGIN_TARGETS:
        yield margins(pd.get_dummies(table.astype(str)).to_numpy(float), y, train, test, name)


def margins(X, y, train, test, name):
    kinds = [{}, {"reserve": 1}, {"method": "holdout"}]
    models = [MarginClassifier(random_state=0, **kind).fit(X[train], y[train]) for kind in kinds]
    logistic = LogisticRegression(max_iter=1000).fit(X[train], y[train])
    error, theirs = (1 - model.score(X[test], y[test]) for model in (models[0], logistic))
    bounds = [model.certificate_.bound for model in models]
    found = "bound {:.1%} (plain {:.1%}, held out {:.1%}); error {:.2%} (logistic {:.2%})".format(
        *bounds, error, theirs
    )
    return Row(
        "MarginClassifier",
        "Python",
        name,
        None,
        found,
        met=bounds[0] < MARGIN_TARGETS[name] and error <= theirs + 0.01,
    )
