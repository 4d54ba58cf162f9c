"""A bandit that learns while it logs: the usual bound on its best arm fails, and ours holds.

Run: python examples/bandit.py
"""

import numpy as np

import bayesbounds as bb

ARMS, TRUE_VALUE, ROUNDS, RUNS = 10, 0.5, 500, 200


def play(means, rounds, rng, floor=0.02):
    """Mostly take the arm with the best record. Returns the actions, rewards and probabilities."""
    wins, pulls, log = np.ones(len(means)), np.full(len(means), 2.0), []
    for draw, luck in rng.random((rounds, 2)):
        chances = np.full(len(means), floor)
        chances[np.argmax(wins / pulls)] += 1 - floor * len(means)
        action = min(np.searchsorted(chances.cumsum(), draw), len(means) - 1)
        reward = int(luck < means[action])
        wins[action], pulls[action] = wins[action] + reward, pulls[action] + 1
        log.append((action, reward, chances[action]))
    return tuple(map(np.array, zip(*log, strict=True)))


def usual_bound(actions, rewards):
    """The best arm's mean reward, less 1.645 standard errors."""
    best = max((rewards[actions == arm] for arm in set(actions)), key=np.mean)
    return best.mean() - 1.645 * best.std() / np.sqrt(len(best))


def main():
    rng, failures = np.random.default_rng(0), np.zeros(2)
    for _ in range(RUNS):
        actions, rewards, logged = play(np.full(ARMS, TRUE_VALUE), ROUNDS, rng)
        always_one_arm = actions[:, None] == np.arange(ARMS)
        ours = bb.certify_policies(rewards, logged, always_one_arm).bound
        failures += np.array([usual_bound(actions, rewards), ours]) > TRUE_VALUE
    usual, certified = failures / RUNS
    print(f"Every arm is worth {TRUE_VALUE}. A 95% lower bound on the best one was above that in")
    print(
        f"{usual:.1%} of {RUNS} runs for the usual interval, and {certified:.1%} for bayesbounds."
    )


if __name__ == "__main__":
    main()
