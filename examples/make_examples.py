"""Write the example tables, from data that scikit-learn ships: python examples/make_examples.py

The digits are UCI's Optical Recognition of Handwritten Digits (Alpaydin and Kaynak). The diabetes
data are from Efron, Hastie, Johnstone and Tibshirani, "Least Angle Regression" (2004).
"""

import csv
from pathlib import Path

import numpy as np
from bandit import play
from sklearn.datasets import load_diabetes, load_digits
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bayesbounds.models import score_table


def write(name, columns):
    with Path(__file__).with_name(name).open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))


def digit_scores():
    """1 where a classifier reads a digit that it was not trained on correctly."""
    images, digits = load_digits(return_X_y=True)
    train, test = np.split(np.random.default_rng(0).permutation(len(digits)), [600])
    models = {
        "svm": SVC(gamma=0.001),
        "knn": KNeighborsClassifier(3),
        "extra_trees": ExtraTreesClassifier(random_state=0),
        "random_forest": RandomForestClassifier(random_state=0),
        "logistic": LogisticRegression(max_iter=5000),
        "naive_bayes": GaussianNB(),
        "tree": DecisionTreeClassifier(random_state=0),
    }
    fitted = {name: model.fit(images[train], digits[train]) for name, model in models.items()}
    scores = score_table(fitted, images[test], digits[test])
    return {"example": test, "label": digits[test]} | {n: s.astype(int) for n, s in scores.items()}


def diabetes_forecasts():
    """Four regressors' predictions of disease progression, for unseen patients."""
    features, progression = load_diabetes(return_X_y=True)
    models = {
        "ridge": Ridge(0.1),
        "knn": KNeighborsRegressor(),
        "forest": RandomForestRegressor(random_state=0),
        "tree": DecisionTreeRegressor(random_state=0),
    }
    forecasts = {
        name: model.fit(features[:100], progression[:100]).predict(features[100:]).round(1)
        for name, model in models.items()
    }
    return {"t": range(1, len(progression) - 99), "y": progression[100:].astype(int)} | forecasts


def bandit_log():
    """A simulated bandit's decisions among three arms, and a target that always takes the last."""
    actions, rewards, logged = play(
        np.array([0.3, 0.4, 0.6]), 2000, np.random.default_rng(0), floor=0.1
    )
    return {
        "action": actions,
        "reward": rewards,
        "logged": logged.round(6),
        "always_2": [2] * len(actions),
    }


if __name__ == "__main__":
    write("digits_scores.csv", digit_scores())
    write("diabetes_forecasts.csv", diabetes_forecasts())
    write("bandit_log.csv", bandit_log())
