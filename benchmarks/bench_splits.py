"""How often an A/B test of equal arms ever finds an effect, when its split is fair or is not."""

import numpy as np

import bayesbounds as bb
from benchmarks.harness import Row

DELTA, ROWS, LOOKS = 0.05, 40_000, 100
TRIALS = {"small": 20, "large": 100, "10x": 1000}
# The stated split; then the true split and everyone's rate, in the first half and in the second.
SPLITS = {
    "fair, 2 arms": ([1, 1], [1, 1], [1, 1], 0.05, 0.05),
    "48:52, 2 arms": ([1, 1], [52, 48], [52, 48], 0.05, 0.05),
    "48:52, 2 arms, rate 25%": ([1, 1], [52, 48], [52, 48], 0.25, 0.25),
    "ramped, 2 arms": ([7, 3], [9, 1], [5, 5], 0.05, 0.15),
    "gently ramped, 2 arms": ([1, 1], [52, 48], [48, 52], 0.05, 0.15),
    "fair, 3 arms": ([1, 1, 1], [1, 1, 1], [1, 1, 1], 0.05, 0.05),
    "48:52, 3 arms": ([1, 1, 1], [52, 48, 50], [52, 48, 50], 0.05, 0.05),
    "ramped, 3 arms": ([6, 2, 2], [8, 1, 1], [4, 3, 3], 0.05, 0.15),
}


def trial(rng, stated, early, late, early_rate, late_rate):
    """Whether any look found an effect, and whether the split test failed."""
    watch = bb.Monitor(1 - DELTA, arms=dict(enumerate(np.divide(stated, sum(stated)))))
    for look in range(LOOKS):
        split, rate = (early, early_rate) if look < LOOKS / 2 else (late, late_rate)
        arm = rng.choice(len(split), ROWS // LOOKS, p=np.divide(split, sum(split)))
        watch.update(rng.random(len(arm)) < rate, arm)
        now = watch.snapshot()
        if now.failed_split or any(c.lower > 0 or c.upper < 0 for c in now.candidates):
            return now.failed_split is None, now.failed_split is not None
    return False, False


def run(context):
    rng, trials = np.random.default_rng(0), max(TRIALS[size] for size in context.sizes)
    for case, plan in SPLITS.items():
        found, stopped = np.mean([trial(rng, *plan) for _ in range(trials)], axis=0)
        said = (
            f"false effects in {found:.1%} of {trials:,} tests (target {DELTA:.0%}); "
            f"the split test stopped {stopped:.1%}"
        )
        yield Row("A/B test", "Python", case, None, said, met=found <= DELTA)
