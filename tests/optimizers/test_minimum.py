"""Success means a minimum, and a Hessian gives right standard errors, in any units."""

import math
import warnings

import numpy as np
import pytest
from scipy import special

from rmle import dnorm, nlm, optim, optimHess
from rmle.conditions import RWarning

METHODS = ["nlm", "Nelder-Mead", "BFGS", "L-BFGS-B"]
off_the_domain = pytest.mark.filterwarnings("ignore:NaNs produced", "ignore:.*replaced by maximum")


def fit_by(method, f, start, **options):
    """The estimate, whether success is claimed, and the Hessian."""
    if method == "nlm":
        fit = nlm(f, start, **options)
        return fit.estimate, fit.code <= 2, fit.hessian
    fit = optim(start, f, method=method, **options)
    return fit.par, fit.convergence == 0, fit.hessian


def rosenbrock(x):
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def errors(hessian):
    return np.sqrt(np.diag(np.linalg.inv(hessian)))


@off_the_domain
@pytest.mark.parametrize("method", ["nlm", "Nelder-Mead", "BFGS"])
@pytest.mark.parametrize("scale", [1e-7, 1e-3, 1, 1e5, 1e9])
def test_normal_sample_in_any_units(method, scale):
    y = scale * np.random.default_rng(1).normal(3, 1, 100)
    estimate, success, hessian = fit_by(
        method, lambda p: -dnorm(y, *p, log=True).sum(), [2 * scale, 2 * scale], hessian=True
    )
    # Failure is allowed only where R reports it too.
    assert success or (method == "nlm" and scale < 1)
    if success:
        assert estimate == pytest.approx([y.mean(), y.std()], rel=0.01)
        assert errors(hessian) == pytest.approx(y.std() / np.sqrt([100, 200]), rel=0.01)


@pytest.mark.parametrize("seed", range(20))
def test_hessian_of_a_logit_with_a_shifted_and_scaled_predictor(seed):
    rng = np.random.default_rng(seed)
    z, scale, shift = rng.normal(size=200), 10 ** rng.uniform(-6, 6), 10 ** rng.uniform(0, 3)
    x = np.column_stack([np.ones(200), scale * (z + shift)])
    b = np.array([-shift, 1 / scale])
    mu = special.expit(z)
    y = rng.random(200) < mu
    hessian = optimHess(b, lambda p: np.sum(np.logaddexp(0, x @ p) - y * (x @ p)))
    assert errors(hessian) == pytest.approx(errors(x.T * (mu * (1 - mu)) @ x), rel=0.01)


@pytest.mark.parametrize("log", [np.log, math.log])
def test_hessian_when_the_usual_step_leaves_the_domain(log):
    hessian = optimHess([1e-4], lambda p: 1e5 * p[0] - 10 * log(p[0]))
    assert hessian.item() == pytest.approx(1e9, rel=0.01)


def test_sound_results_are_left_as_in_r():
    fit = optim([-1.2, 1], rosenbrock)
    assert fit.par == pytest.approx([1.00026013872567, 1.00050599930377], rel=1e-12)
    assert fit.counts["function"] == 195
    # The exact curvature is 0, which no step can confirm.
    assert optimHess([0.0], lambda p: p[0] ** 4).item() == pytest.approx(8e-6)


@pytest.mark.parametrize("method", METHODS)
def test_a_large_constant_does_not_end_the_search(method):
    estimate, success, _ = fit_by(method, lambda p: 1e10 + rosenbrock(p), [-1.2, 1])
    assert success
    assert rosenbrock(estimate) < 0.1


@pytest.mark.parametrize("method", METHODS)
def test_a_tiny_objective_does_not_end_the_search(method):
    estimate, success, _ = fit_by(method, lambda p: 1e-14 * rosenbrock(p), [-1.2, 1])
    assert success
    assert estimate == pytest.approx([1, 1], abs=1e-3)


@pytest.mark.parametrize("method", ["nlm", "BFGS", "CG", "L-BFGS-B"])
def test_a_saddle_is_left(method):
    estimate, success, _ = fit_by(method, lambda p: p[0] ** 2 + (p[1] ** 2 - 1) ** 2, [1, 0])
    assert success
    assert np.abs(estimate) == pytest.approx([0, 1], abs=1e-3)


@pytest.mark.parametrize("method", ["nlm", "BFGS"])
def test_no_minimum_is_no_success(method):
    with pytest.warns(RWarning, match="did not converge"):
        assert not fit_by(method, lambda p: p[0] ** 2 - p[1] ** 2, [1, 0])[1]


def test_going_on_keeps_within_bounds():
    def f(p):
        assert 0 <= p[0] <= 2e7 and p[1] >= 1e7
        return 1e3 + np.sum((p / 1e7 - 3) ** 2)

    fit = optim([1e7, 1e7], f, method="L-BFGS-B", lower=[0, 1e7], upper=[2e7, np.inf])
    assert fit.par == pytest.approx([2e7, 3e7], rel=1e-4)


def test_a_maximum_is_confirmed_too():
    fit = optim(
        [1e7, 1e7], lambda p: -np.sum((p / 1e7 - 3) ** 2), method="BFGS", control={"fnscale": -1}
    )
    assert fit.par == pytest.approx([3e7, 3e7], rel=1e-4)


def test_many_parameters():
    sizes = np.geomspace(1e7, 1e9, 60)
    fit = optim(sizes / 2, lambda p: np.sum((p / sizes - 1) ** 2), method="BFGS")
    assert fit.convergence == 0
    assert fit.par == pytest.approx(sizes, rel=1e-3)


def test_a_loose_tolerance_is_honoured():
    assert optim([-1.2, 1], rosenbrock, control={"reltol": 0.01}).value > 1
    assert nlm(rosenbrock, [-1.2, 1], steptol=0.1).minimum > 0.1


def test_the_check_leaves_warning_filters_as_they_were():
    before = list(warnings.filters)
    nlm(rosenbrock, [-1.2, 1], hessian=True)
    assert warnings.filters == before


@off_the_domain
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("units", [1e-9, 1e-6, 1e-3, 1e3])
def test_success_does_not_depend_on_the_units_of_the_objective(method, units):
    y = np.random.default_rng(2).normal(500, 30, 2000)
    best = np.array([y.mean(), y.std()])
    error = y.std() / np.sqrt([2000, 4000])
    estimate, success, _ = fit_by(
        method, lambda p: -units * dnorm(y, *p, log=True).sum(), best + [1.5, 0.3] * error
    )
    assert success
    assert np.abs((estimate - best) / error).max() < 0.2
