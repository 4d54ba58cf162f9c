"""Write a simulated A/B test, in which 10% of users buy under control and 14% under the new page.

Run: python examples/make_ab_test.py
"""

import csv
from pathlib import Path

import numpy as np

USERS, RATES = 10_000, {"control": 0.10, "new": 0.14}

if __name__ == "__main__":
    rng = np.random.default_rng(1)
    arms = rng.choice(list(RATES), USERS)
    bought = rng.random(USERS) < [RATES[arm] for arm in arms]
    with Path(__file__).with_name("ab_test.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["user_id", "variant", "bought"])
        writer.writerows(zip(range(1, USERS + 1), arms, bought.astype(int), strict=True))
