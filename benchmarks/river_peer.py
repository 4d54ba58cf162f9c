"""river's EWARegressor on given forecasts. Its script must not load bayesbounds."""

from river import base, ensemble


class Column(base.Regressor):
    def __init__(self, place):
        self.place = place

    def learn_one(self, x, y):
        """An expert's forecasts are given, so it learns nothing."""

    def predict_one(self, x):
        return x[self.place]


def with_river(rows, outcomes):
    model = ensemble.EWARegressor([Column(place) for place in range(len(rows[0]))])
    for row, outcome in zip(rows, outcomes, strict=True):
        model.predict_one(row)
        model.learn_one(row, outcome)
