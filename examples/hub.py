"""Make up the forecast hub that the manual uses: python examples/hub.py

Five models forecast weekly cases in three towns, one to three weeks ahead. One is well calibrated,
three share a bias, and one is noisy and joins late.
"""

from pathlib import Path
from statistics import NormalDist

import numpy as np
import pandas as pd

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
TOWNS = {"north": 400, "south": 150, "east": 40}
# Each model's bias and noise, as shares of the truth, and its first week.
MODELS = {
    "arima": (0.12, 0.06, 0),
    "baseline": (0.15, 0.10, 0),
    "boosted": (0.10, 0.08, 0),
    "seir": (0.0, 0.05, 0),
    "survey": (-0.05, 0.20, 5),
}
WEEKS, HORIZONS = 14, (1, 2, 3)


def make(seed=0):
    rng = np.random.default_rng(seed)
    days = pd.date_range("2025-11-01", periods=WEEKS + max(HORIZONS), freq="7D").date
    wave = 0.3 + np.exp(-(((np.arange(len(days)) - 8) / 4) ** 2))
    scores = np.array([NormalDist().inv_cdf(level) for level in LEVELS])
    forecasts, outcomes = [], []
    for town, size in TOWNS.items():
        cases = rng.poisson(size * wave)
        outcomes += [(days[week], town, cases[week]) for week in range(WEEKS)]
        for model, (bias, noise, first) in MODELS.items():
            for week in range(first, WEEKS):
                for horizon in HORIZONS:
                    spread = noise * horizon**0.5
                    centre = bias + spread * rng.normal()
                    values = cases[week + horizon] * np.exp(centre + spread * scores)
                    task = (model, days[week], days[week + horizon], horizon, town, "quantile")
                    forecasts += [
                        (*task, *pair) for pair in zip(LEVELS, values.round(1), strict=True)
                    ]
    names = "model_id origin_date target_end_date horizon location output_type output_type_id value"
    return (
        pd.DataFrame(forecasts, columns=names.split()),
        pd.DataFrame(outcomes, columns=["date", "location", "observation"]),
    )


if __name__ == "__main__":
    for table, name in zip(make(), ("hub_forecasts.csv", "hub_outcomes.csv"), strict=True):
        table.to_csv(Path(__file__).with_name(name), index=False)
