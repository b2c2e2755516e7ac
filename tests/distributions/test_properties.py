"""Identities that hold far beyond where stored answers reach."""

import math
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

from rmle import distributions as d

N = 60
CONTINUOUS = {
    "norm": ("mean", "sd"),
    "gamma": ("shape", "rate"),
    "exp": ("rate",),
    "chisq": ("df",),
    "t": ("df",),
    "f": ("df1", "df2"),
    "weibull": ("shape", "scale"),
    "logis": ("location", "scale"),
    "cauchy": ("location", "scale"),
}
NONCENTRAL = {"chisq": ("df", "ncp"), "t": ("df", "ncp"), "f": ("df1", "df2", "ncp")}
COUNTS = [
    ("pois", {"lambda_": 7.3}),
    ("pois", {"lambda_": 9000.0}),
    ("binom", {"size": 200, "prob": 0.3}),
    ("binom", {"size": 10**12, "prob": 3e-11}),
    ("nbinom", {"size": 2.5, "prob": 0.3}),
    ("nbinom", {"size": 1e10, "mu": 40}),
    ("geom", {"prob": 0.2}),
]


def functions(name):
    return (getattr(d, kind + name) for kind in "dpq")


@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize(("name", "names"), [*CONTINUOUS.items(), *NONCENTRAL.items()])
def test_quantile_inverts_area_and_density_is_its_slope(name, names, lower):
    rng = np.random.default_rng(1)
    density, area, quantile = functions(name)
    given = {key: 10 ** rng.uniform(0.7, 2, N) for key in names}
    log_p = -(10 ** rng.uniform(-2, 2.5 if name in ("exp", "cauchy") else 3.1, N))
    options = {"lower_tail": lower, "log_p": True, **given}
    x = quantile(log_p, **options)
    assert_allclose(area(x, **options), log_p, rtol=1e-10)
    step = 1e-6 * x
    slope = (area(x + step, **options) - area(x - step, **options)) / (2 * step)
    assert_allclose(abs(slope), np.exp(density(x, log=True, **given) - log_p), rtol=1e-5)


@pytest.mark.parametrize(("name", "given"), COUNTS)
def test_areas_are_sums_of_probabilities_beyond_underflow(name, given):
    density, area, _ = functions(name)
    counts = np.arange(30000.0)
    logs = density(counts, log=True, **given)
    lower, upper = np.logaddexp.accumulate(logs), np.logaddexp.accumulate(logs[::-1])[::-1]
    at = np.array([0, 1, 5, 33, 150, 199, 4000, 8700, 9500, 20000])
    for found, expected in [
        (area(at, log_p=True, **given), lower[at]),
        (area(at, lower_tail=False, log_p=True, **given), upper[at + 1]),
    ]:
        assert_allclose(found, expected, rtol=1e-11, atol=1e-11)


@pytest.mark.parametrize("log_p", [False, True])
@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize(("name", "given"), COUNTS)
def test_quantile_of_a_step_is_its_count(name, given, lower, log_p):
    _, area, quantile = functions(name)
    counts = quantile(np.random.default_rng(2).uniform(size=N), **given)
    options = {"lower_tail": lower, "log_p": log_p, **given}
    assert_array_equal(quantile(area(counts, **options), **options), counts)


@pytest.mark.parametrize(("name", "given"), COUNTS)
def test_shortcut_agrees_with_the_careful_route(name, given):
    density, _, _ = functions(name)
    counts = np.arange(200)
    careful = density(np.append(counts, np.nan), log=True, **given)[:-1]
    for quick in (counts, counts.astype(float), list(counts)):
        assert_allclose(density(quick, log=True, **given), careful, rtol=1e-13, atol=1e-12)


def test_binomial_against_exact_fractions():
    size, prob = 3000, Fraction(3, 8)
    for x in (700, 1125, 1600):
        exact = math.comb(size, x) * prob**x * (1 - prob) ** (size - x)
        assert d.dbinom(x, size, float(prob)) == pytest.approx(float(exact), rel=1e-12, abs=0)


def test_huge_poisson_counts_meet_the_normal_limit():
    assert d.dpois(1e30, 1e30) == pytest.approx(d.dnorm(0, 0, 1e15), rel=1e-14, abs=0)
    assert d.dpois(2.0**100 + 2.0**51, 2.0**100) == pytest.approx(d.dnorm(2) / 2**50, 1e-13, 0)
    assert d.ppois(2.0**100 - 2.0**53, 2.0**100) == pytest.approx(d.pnorm(-8), 1e-11, 0)


def test_beta_tails_against_a_power():
    x = np.array([1e-300, 1e-5, 0.3, 0.999])
    assert_allclose(d.pbeta(x, 5000, 1, log_p=True), 5000 * np.log(x), rtol=1e-13)
    assert_allclose(d.qbeta(5000 * np.log(x), 5000, 1, log_p=True), x, rtol=1e-12)


def test_quotients_that_leave_the_range_of_doubles():
    assert d.pt(-1e308, 1, log_p=True) == pytest.approx(-math.log(1e308) - math.log(math.pi))
    assert d.pf(1e308, 2000, 2, lower_tail=False, log_p=True) == pytest.approx(-math.log(1e308))
    assert d.pgamma(1e-200, 1, scale=1e200, log_p=True) == pytest.approx(-400 * math.log(10))
    assert d.dgamma(1e-200, 2, scale=1e200, log=True) == pytest.approx(-600 * math.log(10))


def test_a_shape_whose_square_overflows_gives_the_limit():
    assert d.pnbinom(7, 1e300, mu=7) == pytest.approx(d.ppois(7, 7), rel=1e-12)
    assert d.pf(2, 1e300, 7) == pytest.approx(d.pf(2, np.inf, 7), rel=1e-12)


def test_normal_log_density_has_rs_last_bits():
    rng = np.random.default_rng(3)
    x, mean, sd = rng.normal(size=500), rng.normal(size=500), rng.uniform(0.1, 9, 500)
    expected = [
        -(0.9189385332046728 + 0.5 * z * z + math.log(s)) for z, s in zip((x - mean) / sd, sd)
    ]
    assert_array_equal(d.dnorm(x, mean, sd, log=True), expected)


def test_noncentral_laws_in_closed_form():
    x, shift = np.array([1e-6, 4, 900, 1e4]), 30.0
    root = np.sqrt(x)
    upper = np.logaddexp(special.log_ndtr(shift - root), special.log_ndtr(-shift - root))
    found = d.pchisq(x, 1, shift**2, lower_tail=False, log_p=True)
    assert_allclose(found, upper, rtol=1e-12, atol=1e-150)
    assert d.pchisq(0, 0, 3) == pytest.approx(math.exp(-1.5))
    assert_allclose(d.pt(-x, 3.5, [0.0], log_p=True), d.pt(-x, 3.5, log_p=True), rtol=1e-12)
