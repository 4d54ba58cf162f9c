"""Write cancer_predictions.csv, from data that scikit-learn ships.

    python examples/make_predictions.py

The data are UCI's Breast Cancer Wisconsin (Diagnostic), by Wolberg, Street and Mangasarian.
"""

import numpy as np
from make_examples import write
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def cancer_predictions():
    """Three classifiers' probabilities that a tumour is malignant, for unseen patients."""
    features, is_benign = load_breast_cancer(return_X_y=True)
    train, test = np.split(np.random.default_rng(0).permutation(len(features)), [119])
    models = {
        "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
        "forest": RandomForestClassifier(random_state=0),
        "naive_bayes": GaussianNB(),
    }
    columns = {"id": test, "diagnosis": np.where(is_benign[test], "benign", "malignant")}
    for name, model in models.items():
        model.fit(features[train], is_benign[train])
        columns[name] = model.predict_proba(features[test])[:, 0].round(4)
    return columns


if __name__ == "__main__":
    write("cancer_predictions.csv", cancer_predictions())
