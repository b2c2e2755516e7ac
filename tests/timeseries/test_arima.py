import pickle

import numpy as np
import pandas as pd
import pytest

from rmle import arima, arima_sim, coef, confint, fitted, logLik, nobs, predict, residuals, vcov
from rmle.conditions import RWarning
from rmle.criteria import AIC


def simulated(seed=0, n=120, **model):
    shocks = np.random.default_rng(seed).normal
    return arima_sim(model or {"ar": 0.6, "ma": 0.3}, n, rand_gen=lambda size: shocks(size=size))


def errors(fit):
    return np.sqrt(np.diag(vcov(fit)))


Y = simulated()
TIME = np.arange(120.0)


@pytest.mark.parametrize("scale", [1e-9, 1e-4, 1e6, 1e12])
def test_units_change_only_the_mean(scale):
    plain, scaled = arima(Y + 2, [1, 0, 1]), arima((Y + 2) * scale, [1, 0, 1])
    assert (abs(coef(scaled) / [1, 1, scale] - coef(plain)) < 0.02 * errors(plain)).all()
    assert errors(scaled) / [1, 1, scale] == pytest.approx(errors(plain), rel=0.011)


def test_the_level_of_a_differenced_series_is_irrelevant():
    walk = np.cumsum(Y)
    near, far = arima(walk, [1, 1, 1]), arima(walk + 1e8, [1, 1, 1])
    assert coef(far).to_numpy() == pytest.approx(coef(near), abs=1e-4)
    assert predict(far, 3).pred.to_numpy() - 1e8 == pytest.approx(predict(near, 3).pred, abs=1e-3)


def test_the_likelihood_is_that_of_the_differenced_series():
    # R counts one of the first 14 values here, as its prediction variance is under 1e4.
    fit = arima(Y, [1, 2, 0], {"order": [0, 1, 0], "period": 12})
    differenced = arima(np.diff(Y[12:] - Y[:-12], 2), [1, 0, 0], include_mean=False)
    assert fit.loglik == pytest.approx(differenced.loglik, abs=1e-3)
    assert nobs(fit) == 106


def test_the_first_value_counts_when_a_root_is_near_one():
    walk, ar = np.cumsum(Y), 0.99999
    fit = arima(walk, [1, 0, 0], include_mean=False, fixed=[ar], transform_pars=False)
    squares = (1 - ar**2) * walk[0] ** 2 + np.sum((walk[1:] - ar * walk[:-1]) ** 2)
    expected = -60 * (np.log(2 * np.pi * squares / 120) + 1) + np.log(1 - ar**2) / 2
    assert fit.loglik == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(8))
def test_no_longer_search_does_better(seed):
    series = simulated(seed, 300, ar=[0.5, 0.2], ma=-0.4)
    fit = arima(series, [2, 0, 1], method="ML")
    longer = arima(series, [2, 0, 1], method="ML", optim_control={"reltol": 1e-14, "maxit": 2000})
    assert fit.loglik > longer.loglik - 1e-3


def test_leaves_the_saddle_at_zero_when_every_other_value_is_missing():
    fit = arima(np.where(TIME % 2, np.nan, Y), [1, 0, 0])
    assert coef(fit)["ar1"] ** 2 == pytest.approx(coef(arima(Y[::2], [1, 0, 0]))["ar1"], abs=2e-3)


@pytest.mark.parametrize("method", ["Nelder-Mead", "CG", "L-BFGS-B"])
def test_other_optimisers_reach_the_same_maximum(method):
    fit = arima(Y, [1, 0, 1], method="ML", optim_method=method)
    assert fit.loglik == pytest.approx(arima(Y, [1, 0, 1]).loglik, abs=1e-3)


def test_a_given_maxit_is_final():
    with pytest.warns(RWarning, match="optim gave code = 1"):
        assert arima(Y, [1, 0, 1], method="ML", optim_control={"maxit": 3}).code == 1


def test_goes_on_from_a_conditional_fit_just_outside_the_stationary_region():
    series = TIME + 0.008 * TIME**2 + Y
    with pytest.warns(RWarning, match="non-stationary AR part from CSS"):
        fit = arima(series, [1, 0, 0])
    assert fit.loglik == arima(series, [1, 0, 0], method="ML").loglik


def test_an_explosive_conditional_fit_forecasts_by_its_recursion():
    series = 1.05**TIME + Y
    fit = arima(series, [1, 0, 0], include_mean=False, method="CSS")
    ar, ahead = coef(fit)["ar1"], predict(fit, 2)
    assert ahead.pred.to_numpy() == pytest.approx(series[-1] * ar ** np.array([1, 2]))
    assert ahead.se.to_numpy() ** 2 == pytest.approx(fit.sigma2 * np.array([1, 1 + ar**2]))


def test_forecasts_carry_on_the_season_across_a_gap():
    series = np.where(TIME == 116, np.nan, Y)
    fit = arima(series, seasonal={"order": [0, 1, 0], "period": 4})
    ahead = predict(fit, 5)
    assert ahead.pred.to_numpy() == pytest.approx(Y[[112, 117, 118, 119, 112]])
    assert ahead.se.to_numpy() ** 2 / fit.sigma2 == pytest.approx([2, 1, 1, 1, 3])


def test_verbs():
    series = pd.Series(Y, index=range(1900, 2020)).mask(TIME == 7)
    fit = arima(series, [1, 0, 2], fixed={"ma2": 0})
    assert list(vcov(fit)) == ["ar1", "ma1", "intercept"]
    assert confint(fit).isna().all(axis=1).tolist() == [False, False, True, False]
    assert (logLik(fit).df, nobs(fit), AIC(fit)) == (4, 119, fit.aic)
    pd.testing.assert_series_equal(fitted(fit) + residuals(fit), series)
    assert predict(fit, 2, se_fit=False).index.tolist() == [2020, 2021]
    assert np.isnan(logLik(arima(Y, [1, 0, 0], method="CSS")))


def test_a_fit_is_a_snapshot_and_pickles():
    series, trend = Y.copy(), TIME.copy()
    fit = arima(series, [1, 0, 0], xreg=trend)
    before = str(fit), str(predict(fit, newxreg=[120, 121]))
    series[:], trend[:] = 0, 0
    copy = pickle.loads(pickle.dumps(fit))
    assert (str(copy), str(predict(copy, newxreg=[120, 121]))) == before


def test_new_regressors_are_matched_by_name():
    fit = arima(Y, [1, 0, 0], xreg={"a": TIME, "b": np.sin(TIME)})
    swapped = predict(fit, newxreg=pd.DataFrame({"b": [0.5, 0.1], "a": [120, 121]}))
    assert swapped.pred.tolist() == predict(fit, 2, [[120, 0.5], [121, 0.1]]).pred.tolist()


def test_a_missing_regressor_is_a_gap():
    with_gap = arima(np.where(TIME == 9, np.nan, Y), [1, 0, 0], xreg=TIME)
    fit = arima(Y, [1, 0, 0], xreg=np.where(TIME == 9, np.nan, TIME))
    assert (nobs(fit), fit.loglik) == (119, pytest.approx(with_gap.loglik))


@pytest.mark.parametrize(
    ("index", "period", "following"),
    [
        (pd.period_range("2000-01", periods=120, freq="M"), 12, pd.Period("2010-01", "M")),
        (pd.date_range("2000-01", periods=120, freq="QE").tolist(), 4, pd.Timestamp("2030-03-31")),
        (pd.date_range("2000-01", periods=120, freq="D"), 7, pd.Timestamp("2000-04-30")),
        (2000 + TIME / 4, 4, 2030),
    ],
)
def test_the_index_gives_the_period_and_the_times_ahead(index, period, following):
    fit = arima(pd.Series(Y, index), seasonal=[1, 0, 0])
    assert (fit.arma[4], predict(fit).pred.index[0]) == (period, following)


MONTHLY = pd.Series(Y, pd.period_range("2000-01", periods=120, freq="M"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": Y[:3], "order": [2, 0, 1]}, "too few non-missing observations: 'x' has 3"),
        ({"x": []}, "too few"),
        ({"x": [np.nan] * 9}, "too few"),
        ({"order": [10**9, 10**9, 0]}, "too few"),
        ({"x": Y[:10], "seasonal": {"order": [1, 0, 0], "period": 12}}, "at lag 12"),
        ({"x": np.ones(50), "order": [1, 0, 0]}, "'x' is constant"),
        ({"x": [1, 2, np.inf, 3]}, "infinite in row 3"),
        ({"x": Y * 1e200}, "change its units"),
        ({"x": ["1", "2"]}, "must be numeric"),
        ({"x": np.ones((9, 2))}, "univariate"),
        ({"x": MONTHLY[::-1]}, "must increase"),
        ({"x": MONTHLY.drop(MONTHLY.index[5])}, "skip from 2000-05 to 2000-07"),
        ({"order": [1, 0]}, "length 3"),
        ({"order": [1.5, 0, 0]}, "whole numbers"),
        ({"seasonal": [0, 1, 1]}, "period is missing"),
        ({"seasonal": {"order": [0, 1, 1], "frequency": 4}}, "'frequency'"),
        ({"order": [1, 0, 0], "init": [1.2, None], "method": "ML"}, "non-stationary AR part"),
        ({"x": 1.05**TIME + Y, "order": [1, 0, 0]}, "non-stationary AR part from CSS"),
        ({"order": [1, 0, 0], "fixed": [0.5]}, "wrong length for 'fixed'"),
        ({"xreg": TIME[:50]}, "lengths of 'x' and 'xreg'"),
        ({"xreg": {"a": TIME, "b": 2 * TIME}}, "regressor 'b'"),
        ({"order": [0, 1, 0], "xreg": {"one": np.ones(120)}}, "'one', once differenced"),
        ({"x": MONTHLY, "xreg": MONTHLY[::-1] ** 2}, "another order"),
        ({"x": np.where(TIME == 9, np.nan, Y), "order": [0, 0, 1], "method": "CSS"}, "missing"),
        ({"method": "OLS"}, "'method' should be one of"),
        ({"include_mean": "FALSE"}, "True or False"),
        ({"optim_control": {"maxiter": 5}}, "maxiter"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        arima(**{"x": Y, **arguments})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "future values of 'a'"),
        ({"n_ahead": 3, "newxreg": [1, 2]}, "has 2 rows"),
        ({"n_ahead": 0, "newxreg": [1]}, "n_ahead"),
        ({"n_ahead": 10**12, "newxreg": [1]}, "2 GB"),
    ],
)
def test_bad_forecasts_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        predict(arima(Y, [1, 0, 0], xreg={"a": TIME}), **arguments)


@pytest.mark.parametrize("model", [{"ar": 1}, {"ar": 0.5, "order": [2, 0, 0]}, {"AR": 0.5}])
def test_bad_simulations_are_refused(model):
    with pytest.raises(ValueError, match=r"not stationary|inconsistent|any of"):
        arima_sim(model, 10)
