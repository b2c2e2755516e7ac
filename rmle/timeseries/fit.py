"""A fitted ARIMA model: its components, its verbs and its printed form."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rmle import formatting, generics
from rmle.companions.tidying import glance, likelihood_columns, tidy
from rmle.criteria import LogLik, confint_default
from rmle.language.calls import ModelCall
from rmle.timeseries.estimation import Estimate, Settings
from rmle.timeseries.orders import Orders
from rmle.timeseries.series import Series


@dataclass(frozen=True, repr=False, eq=False)
class Arima(generics.Printed, generics.Abbreviated):
    """What `arima` returns, with the components that R's result has."""

    call: ModelCall
    series: str
    data: Series
    orders: Orders
    regressors: tuple[str, ...]
    intercept: bool
    settings: Settings
    estimate: Estimate

    @property
    def coef(self) -> pd.Series:
        """The AR, MA, seasonal AR, seasonal MA and regression coefficients, fixed or not."""
        return pd.Series(self.estimate.coefficients, self._names, copy=True)

    @property
    def var_coef(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients that were estimated."""
        names = self._names[self.mask]
        return pd.DataFrame(self.estimate.covariance, names, names, copy=True)

    @property
    def mask(self) -> Any:
        """Which coefficients were estimated."""
        return np.isnan(self.settings.fixed)

    @property
    def sigma2(self) -> float:
        """The maximum likelihood estimate of the innovation variance."""
        return self.estimate.sigma2

    @property
    def loglik(self) -> float:
        """The log-likelihood of the differenced series; for "CSS", an approximation to it."""
        return self.estimate.loglik

    @property
    def aic(self) -> float:
        """Akaike's criterion, which is NaN for "CSS"."""
        likelihood = _log_likelihood(self)
        return -2 * likelihood + 2 * likelihood.df

    @property
    def arma(self) -> Any:
        """The orders p, q, P and Q, the period, and the orders d and D."""
        orders = self.orders
        return np.array([orders.p, orders.q, orders.P, orders.Q, orders.period, orders.d, orders.D])

    @property
    def residuals(self) -> pd.Series:
        """The one-step prediction errors, scaled to have variance `sigma2`."""
        return pd.Series(self.estimate.residuals, self.data.index, copy=True)

    @property
    def nobs(self) -> int:
        """The number of observations, less those missing or lost to differencing."""
        return self.estimate.nobs

    @property
    def n_cond(self) -> int:
        """The number of first observations on which "CSS" conditions."""
        return self.estimate.n_cond

    @property
    def code(self) -> int:
        """The optimiser's convergence code; 0 is success."""
        return self.estimate.code

    @cached_property
    def _names(self) -> pd.Index:
        return pd.Index([*self.orders.names(), *["intercept"] * self.intercept, *self.regressors])


@generics.coef.register
def _coefficients(object: Arima) -> pd.Series:
    return object.coef


@generics.vcov.register
def _covariance(object: Arima) -> pd.DataFrame:
    return object.var_coef


@generics.logLik.register
def _log_likelihood(object: Arima) -> LogLik:
    value = math.nan if object.settings.method == "CSS" else object.loglik
    return LogLik(value, int(object.mask.sum()) + 1, object.nobs)


@generics.nobs.register
def _observations(object: Arima) -> int:
    return object.nobs


@generics.residuals.register
def _residuals(object: Arima) -> pd.Series:
    return object.residuals


@generics.fitted.register
def _fitted(object: Arima) -> pd.Series:
    return object.data.values - object.residuals


@generics.summary.register
def _summary(object: Arima) -> Arima:
    # R has no summary of its own for these fits: the printed fit is all there is.
    return object


generics.confint.register(Arima, confint_default)


@tidy.register
def _tidy(x: Arima, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
    # broom makes no tests here, and gives a fixed coefficient a standard error of 0.
    table = tidy.dispatch(object)(x, conf_int, conf_level).drop(columns=["statistic", "p.value"])
    rows = pd.DataFrame({"term": list(x.coef.index), "estimate": x.coef.to_numpy()})
    return rows.merge(table, how="left").fillna(
        {"std.error": pd.Series(np.where(x.mask, np.nan, 0))}
    )


@glance.register
def _glance(x: Arima) -> pd.DataFrame:
    row = {"sigma": math.sqrt(x.sigma2), **likelihood_columns(x), "nobs": generics.nobs(x)}
    return pd.DataFrame([row])


@generics.render.register
def _fit_text(fit: Arima) -> str:
    lines = ["", "Call:", *fit.call.lines(75), ""]
    if len(fit.mask):
        lines += ["Coefficients:", _coefficients_text(fit)]

    def rounded(value: float) -> str:
        return formatting.format_number(formatting.round(value, 2))

    if fit.settings.method == "CSS":
        criteria = f"part log likelihood = {rounded(fit.loglik)}"
    else:
        criteria = f"log likelihood = {rounded(fit.loglik)},  aic = {rounded(fit.aic)}"
    variance = formatting.format_number(fit.sigma2, 4)
    return "\n".join([*lines, "", f"sigma^2 estimated as {variance}:  {criteria}"])


def _coefficients_text(fit: Arima) -> str:
    estimates = fit.coef
    if not fit.mask.any():
        return formatting.vector_text(formatting.round(estimates, 4), estimates.index, print_gap=2)
    errors = np.zeros(len(estimates))
    with np.errstate(invalid="ignore"):
        errors[fit.mask] = np.sqrt(np.diag(fit.estimate.covariance))
    table = formatting.round([estimates.to_numpy(), errors], 4)
    return formatting.matrix_text(table, ["", "s.e."], estimates.index, na_print="NaN", print_gap=2)
