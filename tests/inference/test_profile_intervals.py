"""Profile limits lie where the deviance has risen by χ², also where R finds none."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

from rmle import binomial, coef, confint, confint_default, gaussian, glm, model_matrix, poisson
from rmle.inference.submodels import MOST_ROWS_FOR_R_STARTS

CUTOFF = special.ndtri(0.975)
pytestmark = pytest.mark.filterwarnings(
    "ignore:No finite maximum|glm.fit|The maximum is on|step size"
)


def binary(n_rows, seed, strength):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"x": rng.normal(size=n_rows), "g": rng.integers(0, 2, n_rows)})
    return d.assign(y=rng.binomial(1, special.expit(strength * (d.x + d.g))))


def logistic_root(fit, column, value):
    """The root of the rise in deviance at one coefficient, by an optimiser that is not rmle's."""
    x = model_matrix(fit).to_numpy() * (2 * fit.y.to_numpy() - 1)[:, None]
    others, offset = np.delete(x, column, axis=1), x[:, column] * value

    def deviance(beta):
        eta = others @ beta + offset
        return 2 * np.logaddexp(0, -eta).sum(), -2 * special.expit(-eta) @ others

    least = optimize.minimize(deviance, np.zeros(others.shape[1]), jac=True, tol=1e-9).fun
    return np.sqrt(abs(least - fit.deviance))


@pytest.mark.parametrize(
    ("n_rows", "seed", "strength", "tolerance"),
    [
        (200, 0, 1, 1e-3),
        (2 * MOST_ROWS_FOR_R_STARTS, 0, 1, 1e-4),
        *((14, seed, 4, 0.05) for seed in range(6)),
    ],
)
def test_limits_meet_the_cutoff(n_rows, seed, strength, tolerance):
    fit = glm("y ~ x + g", binomial, binary(n_rows, seed, strength))
    for (column, _), limit in np.ndenumerate(confint(fit).to_numpy()):
        if np.isinf(limit):
            assert logistic_root(fit, column, 50 * np.sign(limit)) < CUTOFF
        else:
            assert logistic_root(fit, column, limit) == pytest.approx(CUTOFF, abs=tolerance)


def test_only_successes_bound_the_intercept_from_below():
    lower, upper = confint(glm("y ~ 1", binomial, {"y": np.ones(20)}))
    assert -40 * np.log(special.expit(lower)) == pytest.approx(CUTOFF**2, rel=1e-6)
    assert upper == np.inf


def test_an_interval_ends_on_the_boundary():
    d = {"y": [0, 0, 0, 0, 3, 5, 4, 6], "g": [0, 0, 0, 0, 1, 1, 1, 1]}
    lower, upper = confint(glm("y ~ g", poisson("identity"), d), "(Intercept)")
    assert lower == pytest.approx(0, abs=1e-6)
    assert upper == pytest.approx(CUTOFF**2 / 8, rel=1e-4)  # the deviance of four zeros is 8μ


def test_an_aliased_column_has_no_limits_and_changes_no_others():
    d = binary(100, 1, 1)
    limits = confint(glm("y ~ x + I(2 * x) + g", binomial, d))
    assert limits.loc["I(2 * x)"].isna().all()
    np.testing.assert_allclose(limits.dropna(), confint(glm("y ~ x + g", binomial, d)), rtol=1e-4)


def test_a_gaussian_profile_is_the_wald_interval():
    fit = glm("x ~ g + y", gaussian, binary(30, 2, 1))
    pd.testing.assert_frame_equal(confint(fit, level=0.8), confint_default(fit, level=0.8))


def test_a_fit_that_was_stopped_short_is_refused():
    d = binary(200, 3, 2)
    fit = glm("y ~ x + g", binomial, d, maxit=1)
    assert abs(coef(fit).x - coef(glm("y ~ x + g", binomial, d)).x) > 0.1
    with pytest.raises(ValueError, match="found a better solution"):
        confint(fit)
