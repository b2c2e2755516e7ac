"""`glm_nb` reaches the joint maximum, and says so when θ has none."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

from rmle import coef, glm, glm_nb, logLik, poisson, summary, update


def simulate(theta, mean, n_rows=150, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n_rows)
    return pd.DataFrame({"x": x, "y": rng.poisson(rng.gamma(theta, mean * np.exp(x / 2) / theta))})


@pytest.mark.parametrize(("theta", "mean"), [(0.05, 1), (0.1, 500), (2, 4), (40, 90), (3, 1e6)])
def test_the_maximum_is_that_of_a_general_optimiser(theta, mean):
    d = simulate(theta, mean)
    fit = glm_nb("y ~ x", d)

    def minus_log_likelihood(p):
        odds = np.exp(p[0] + p[1] * d.x.to_numpy() - p[2])
        return -stats.nbinom.logpmf(d.y, np.exp(p[2]), 1 / (1 + odds)).sum()

    found = np.array([*coef(fit), np.log(fit.theta)])
    assert minus_log_likelihood(found) == pytest.approx(-logLik(fit))
    best = optimize.minimize(minus_log_likelihood, found + 0.1, method="Nelder-Mead")
    assert logLik(fit) > -best.fun - 1e-5
    step = np.array([0, 0, 0.01])
    curvature = np.diff([minus_log_likelihood(found + k * step) for k in (-1, 0, 1)], 2)[0] / 1e-4
    assert fit.SE_theta == pytest.approx(fit.theta / np.sqrt(curvature), rel=1e-2)


def test_weights_count_rows():
    d = simulate(2, 4).assign(w=np.arange(150) % 3)
    weighted, repeated = glm_nb("y ~ x", d, "w"), glm_nb("y ~ x", d.loc[d.index.repeat(d.w)])
    for name in ("theta", "SE_theta", "twologlik", "coefficients"):
        assert_allclose(getattr(weighted, name), getattr(repeated, name), rtol=1e-5)


@pytest.mark.parametrize("counts", [[2, 3, 4, 3] * 10, [5] * 40])
def test_counts_that_are_not_overdispersed_give_the_poisson_fit(counts):
    d = pd.DataFrame({"y": counts, "x": np.arange(40)})
    with pytest.warns(UserWarning) as caught:
        fit = glm_nb("y ~ x", d)
    assert str(caught[0].message) == "iteration limit reached"
    assert "theta is infinite" in str(caught[1].message)
    assert "theta is infinite" in str(summary(fit))
    assert_allclose(coef(fit), coef(glm("y ~ x", poisson, d)), atol=1e-6)


def test_update_estimates_theta_again_after_a_pickle():
    d = simulate(2, 4)
    fit = pickle.loads(pickle.dumps(glm_nb("y ~ x", d, link="sqrt")))
    smaller = update(fit, ". ~ 1")
    assert smaller.family.link == "sqrt"
    assert smaller.theta == pytest.approx(glm_nb("y ~ 1", d).theta, rel=1e-6)


def test_a_given_maxit_is_honoured():
    with pytest.warns(UserWarning) as caught:
        fit = glm_nb("y ~ x", simulate(2, 4), maxit=1)
    assert fit.th_warn == "alternation limit reached"
    assert fit.th_warn in [str(warning.message) for warning in caught]


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        ("I(0 * y) ~ x", {}, "every count is 0"),
        ("I(-y) ~ x", {}, "negative values"),
        ("y ~ x", {"init_theta": -1}, "'init_theta' must be a positive number"),
        ("y ~ x", {"family": poisson}, "does not support 'family'"),
    ],
)
def test_bad_input_is_named(formula, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        glm_nb(formula, simulate(2, 4), **arguments)
