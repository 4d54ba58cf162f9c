"""Each exported formula to 60 digits. The suites find arguments and adversaries by their names."""

import mpmath as mp

from tests.references import kl_inverse


def xi(n):
    if n > 3000:  # The same sum, as an integral.
        root = mp.sqrt(n)
        curve = lambda u: mp.exp(n * mp.log1p(u / root) - u * root)  # noqa: E731
        return root * mp.quad(curve, [0, 2, 5, 10, 20, 40])
    return mp.fsum(
        mp.binomial(n, k) * (mp.mpf(k) / n) ** k * (mp.mpf(n - k) / n) ** (n - k)
        for k in range(n + 1)
    )


xi = mp.memoize(xi)


def kl_constant(n, constant):
    return {"exact": xi, "maurer": lambda n: 2 * mp.sqrt(n), "seeger": lambda n: n + 1}[constant](
        int(n)
    )


def azuma(squared_ranges, delta, two_sided):
    return mp.sqrt(squared_ranges * mp.log((1 + two_sided) / delta) / 2)


def pac_bayes_azuma(squared_ranges, kl, delta, c, lam, two_sided):
    confidence = mp.log((1 + two_sided) / delta)
    if lam is not None:
        return (kl + confidence) / lam + lam * squared_ranges / 8
    rates = (c**i * mp.sqrt(8 * confidence / squared_ranges) for i in range(250))
    return min(
        (kl + confidence + (i + 1) * mp.ln2) / r + r * squared_ranges / 8
        for i, r in enumerate(rates)
    )


def pac_bayes_bernstein(variance, n, kl, delta, c, lam, two_sided, extra=1):
    confidence, spread = mp.log((1 + two_sided) / delta), (mp.e - 2) * variance
    if lam is not None:
        return (kl + confidence) / lam + lam * spread
    nu = mp.log((mp.e - 2) * n / confidence) / 2 / mp.log(c)
    budget = kl + confidence + mp.log(max(1, mp.ceil(nu) + extra))
    return (1 + c) * mp.sqrt(spread * budget) if budget <= spread else 2 * budget


def bernstein(variance, n, delta, c, lam, two_sided):
    return pac_bayes_bernstein(variance, n, 0, delta, c, lam, two_sided, extra=0)


def pac_bayes_kl(mean, n, kl, delta, constant, side):
    return kl_inverse(mean, (kl + mp.log(kl_constant(n, constant) / delta)) / n, side == "upper")


def kl_bound(mean, n, delta, constant, side):
    return pac_bayes_kl(mean, n, 0, delta, constant, side)


def pinsker(q, budget, side):
    return min(q + mp.sqrt(budget / 2), 1) if side == "upper" else max(q - mp.sqrt(budget / 2), 0)


def refined_pinsker(q, budget, side):
    reach = mp.sqrt(2 * q * budget)
    return min(q + reach + 2 * budget, 1) if side == "upper" else max(q - reach, 0)


def sampled_loss_bound(mean, draws, n, kl, delta, constant, sampling_share):
    raised = kl_inverse(mean, -mp.log(delta * sampling_share) / draws, 1)
    return pac_bayes_kl(raised, n, kl, delta * (1 - sampling_share), constant, "upper")


REFERENCES = {
    function.__name__: function
    for function in (
        azuma,
        pac_bayes_azuma,
        bernstein,
        pac_bayes_bernstein,
        kl_bound,
        pac_bayes_kl,
        kl_constant,
        pinsker,
        refined_pinsker,
        sampled_loss_bound,
    )
}

# Exports that are not formulas of summary statistics, and the file that tests each.
TESTED_APART = {
    "Posterior": "test_posteriors.py",
    "best_azuma_posterior": "test_posteriors.py",
    "best_bernstein_posterior": "test_posteriors.py",
    "best_kl_posterior": "test_posteriors.py",
    "bernoulli_bound": "test_comparison.py",
    "exact_tail": "test_exact_tail.py",
    "sum_squared_ranges": "test_precision.py",
}
