"""Time the d, p and q functions beside scipy.stats, after checking that the answers agree."""

import argparse
import timeit

import numpy as np
import pandas as pd
from scipy import stats

import rmle


def cases(rng, n):
    """Each case is a name, rmle's call and scipy's."""
    z, u, g = rng.normal(size=n), rng.uniform(size=n), rng.gamma(3, size=n)
    mean = np.exp(1 + 0.3 * z)
    mixed_mean, large_mean = np.exp(6 + 2 * z), 1e5 * mean
    y, mixed, large = rng.poisson(mean), rng.poisson(mixed_mean), rng.poisson(large_mean)
    k, column = rng.binomial(20, u), pd.Series(y)
    return [
        ("dnorm", lambda: rmle.dnorm(z, 1, 2), lambda: stats.norm.pdf(z, 1, 2)),
        ("dnorm log", lambda: rmle.dnorm(z, u, 2, log=True), lambda: stats.norm.logpdf(z, u, 2)),
        ("dnorm log, sd[]", lambda: rmle.dnorm(z, u, g, True), lambda: stats.norm.logpdf(z, u, g)),
        ("dpois", lambda: rmle.dpois(y, 3), lambda: stats.poisson.pmf(y, 3)),
        ("dpois, Series", lambda: rmle.dpois(column, 3), lambda: stats.poisson.pmf(column, 3)),
        ("dpois log", lambda: rmle.dpois(y, mean, True), lambda: stats.poisson.logpmf(y, mean)),
        (
            "dpois log, mixed",
            lambda: rmle.dpois(mixed, mixed_mean, log=True),
            lambda: stats.poisson.logpmf(mixed, mixed_mean),
        ),
        (
            "dpois log, large",
            lambda: rmle.dpois(large, large_mean, log=True),
            lambda: stats.poisson.logpmf(large, large_mean),
        ),
        ("dbinom log", lambda: rmle.dbinom(k, 20, u, True), lambda: stats.binom.logpmf(k, 20, u)),
        (
            "dnbinom log",
            lambda: rmle.dnbinom(y, 2, u, log=True),
            lambda: stats.nbinom.logpmf(y, 2, u),
        ),
        ("dgamma log", lambda: rmle.dgamma(g, 3, log=True), lambda: stats.gamma.logpdf(g, 3)),
        ("dbeta log", lambda: rmle.dbeta(u, 2, 5, log=True), lambda: stats.beta.logpdf(u, 2, 5)),
        ("dt log", lambda: rmle.dt(z, 5, log=True), lambda: stats.t.logpdf(z, 5)),
        ("pnorm", lambda: rmle.pnorm(z), lambda: stats.norm.cdf(z)),
        ("pt", lambda: rmle.pt(z, 5), lambda: stats.t.cdf(z, 5)),
        ("pchisq", lambda: rmle.pchisq(g, 5), lambda: stats.chi2.cdf(g, 5)),
        ("qnorm", lambda: rmle.qnorm(u), lambda: stats.norm.ppf(u)),
        ("qt", lambda: rmle.qt(u, 5), lambda: stats.t.ppf(u, 5)),
        ("qchisq", lambda: rmle.qchisq(u, 5), lambda: stats.chi2.ppf(u, 5)),
        ("qpois", lambda: rmle.qpois(u, 5), lambda: stats.poisson.ppf(u, 5)),
    ]


def best_times(calls):
    """The least time of each call, over rounds that alternate between them."""
    number = max(1, int(0.005 / timeit.timeit(calls[0], number=1)))
    rounds = [
        [timeit.timeit(call, number=number) / number for call in calls]
        for _ in range(9 if number > 1 else 2)
    ]
    return np.min(rounds, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1_000_000])
    parser.add_argument("--only", default="", help="run the cases whose names start with this")
    options = parser.parse_args()
    print(f"{'case':18}{'values':>9}{'rmle, µs':>12}{'scipy, µs':>12}{'times as fast':>15}")
    for n in options.sizes:
        for name, ours, theirs in cases(np.random.default_rng(options.seed), n):
            if name.startswith(options.only):
                np.testing.assert_allclose(ours(), theirs(), rtol=1e-7, atol=1e-9, err_msg=name)
                own, peer = best_times([ours, theirs]) * 1e6
                print(f"{name:18}{n:9}{own:12.1f}{peer:12.1f}{peer / own:15.1f}")


if __name__ == "__main__":
    main()
