"""The banded computation against the dense covariance matrix that it stands for."""

import numpy as np
import pytest
from scipy import linalg, signal

from rmle.timeseries import polynomials
from rmle.timeseries.innovations import Innovations, PooledInnovations, informative
from rmle.timeseries.orders import Orders

KAPPA = 50.0


def dense_covariance(ar, ma, delta, n):
    weights = signal.lfilter(ma, ar, np.eye(1, 4000)[0])
    stationary = linalg.toeplitz([weights[: 4000 - lag] @ weights[lag:] for lag in range(n)])
    before = len(delta) - 1
    rows = linalg.convolution_matrix(delta, n + before, "valid")
    presample, undifference = rows[:, :before], np.linalg.inv(rows[:, before:])
    return undifference @ (stationary + KAPPA * presample @ presample.T) @ undifference.T


@pytest.mark.parametrize("seed", range(60))
def test_prediction_errors_are_those_of_the_dense_cholesky_factor(seed):
    rng, n = np.random.default_rng(seed), 30
    orders = Orders(*rng.integers(0, [3, 3, 3, 2, 2, 2]).tolist(), period=4)
    ar, ma = orders.expand(orders.constrained(rng.uniform(-1.2, 1.2, orders.size)))
    missing, series = rng.random(n) < 0.25 * (seed % 2), rng.normal(size=n)
    layout = Innovations(missing, orders.ar_lags, orders.ma_lags, orders.delta, KAPPA)
    whitener = layout.whitener(ar, ma)
    covariance = dense_covariance(ar, ma, orders.delta, n)[np.ix_(~missing, ~missing)]
    factor = np.linalg.cholesky(covariance)
    assert whitener.deviations[~missing] == pytest.approx(np.diag(factor), rel=1e-5)
    expected = np.linalg.solve(factor, series[~missing])
    assert whitener.standardize(series)[~missing] == pytest.approx(expected, rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("seed", range(30))
def test_dummies_for_the_gaps_give_the_same_likelihood(seed):
    rng, n = np.random.default_rng(seed), 40
    orders = Orders(*rng.integers(0, [3, 3, 3, 2, 2, 2]).tolist(), period=4)
    ar, ma = orders.expand(orders.constrained(rng.uniform(-1.2, 1.2, orders.size)))
    missing = (rng.random(n) < 0.3) & (np.arange(n) >= orders.differenced_lags)
    counted, series = informative(missing, orders.delta), rng.normal(size=n)
    assert PooledInnovations.suits(missing, orders.delta)

    def totals(kind):
        whitener = kind(missing, orders.ar_lags, orders.ma_lags, orders.delta, 1e6).whitener(ar, ma)
        errors = whitener.standardize(series)[counted]
        return errors @ errors, whitener.deviations[counted].prod()

    assert totals(PooledInnovations) == pytest.approx(totals(Innovations), rel=1e-6)


def test_a_season_missing_from_the_first_year_is_spent_in_the_second():
    missing = np.arange(12) == 2
    counted = informative(missing, polynomials.differencing(0, 1, 4))
    assert np.flatnonzero(~counted).tolist() == [0, 1, 2, 3, 6]


@pytest.mark.parametrize("seed", range(10))
def test_partial_autocorrelations_give_stationary_models_and_come_back(seed):
    partial = np.random.default_rng(seed).uniform(-0.95, 0.95, 1 + seed % 5)
    ar = polynomials.ar_from_partial(partial)
    assert polynomials.growth(polynomials.lag_polynomial(-ar)) < 1
    assert polynomials.partial_from_ar(ar) == pytest.approx(partial)


def test_inverting_a_moving_average_keeps_a_last_coefficient_of_zero():
    assert polynomials.invertible(np.array([2.0, 0.0])) == pytest.approx([0.5, 0.0])
