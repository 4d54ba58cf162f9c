"""Race scikit-learn classifiers, each predicting only the digits that the race asks it for.

    python examples/race_models.py

The digits are UCI's Optical Recognition of Handwritten Digits (Alpaydin and Kaynak).
"""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import bayesbounds as bb

images, digits = load_digits(return_X_y=True)
train, test = np.split(np.random.default_rng(0).permutation(len(digits)), [600])
models = {
    "svm": SVC(gamma=0.001),
    "narrow_svm": SVC(gamma=0.005),
    "knn_25": KNeighborsClassifier(25),
    "naive_bayes": GaussianNB(),
    "tree": DecisionTreeClassifier(random_state=0),
}
for model in models.values():
    model.fit(images[train], digits[train])


def is_right(name, row):
    return models[name].predict(images[[row]])[0] == digits[row]


print(bb.race(is_right, models, test, seed=0))  # The seed only makes this output repeatable.
