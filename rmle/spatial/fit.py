"""A fitted spatial regression: its components, its verbs and its printed form."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rmle import formatting, generics
from rmle.arrays import Floats, Mask
from rmle.companions.tidying import glance, likelihood_columns, tidy
from rmle.criteria import LogLik, confint_default
from rmle.language.calls import ModelCall
from rmle.spatial.estimation import Estimate
from rmle.spatial.weights import Weights


@dataclass(frozen=True, repr=False, eq=False)
class Sarlm(generics.Printed, generics.Abbreviated):
    """What `lagsarlm` and `errorsarlm` return, with spatialreg's names for the components.

    `type` is "lag", "mixed" (a lag model with lagged predictors) or "error". `names` are those of
    the formula's columns and then of their lags, and `lag_of` maps the second kind to the first.
    `places` says where the rows lie in `index`, which under "na.exclude" has others too.
    """

    call: ModelCall
    type: str
    names: tuple[str, ...]
    kept: Mask
    lag_of: dict[int, int]
    y: Floats
    index: pd.Index
    places: Mask
    listw: Weights
    estimate: Estimate

    @property
    def spatial_name(self) -> str:
        return "lambda" if self.type == "error" else "rho"

    @property
    def rho(self) -> float:
        """The coefficient of the lagged response."""
        return self._spatial("rho", self.estimate.rho)

    @property
    def rho_se(self) -> float:
        return self._spatial("rho", math.sqrt(self.estimate.covariance[0, 0]))

    @property
    def lambda_(self) -> float:
        """The coefficient of the lagged errors."""
        return self._spatial("lambda", self.estimate.rho)

    @property
    def lambda_se(self) -> float:
        return self._spatial("lambda", math.sqrt(self.estimate.covariance[0, 0]))

    @property
    def coefficients(self) -> pd.Series:
        """The regression coefficients alone. `coef` puts the spatial one before them."""
        return pd.Series(self.estimate.beta, self.aliased.index[self.kept], copy=True)

    @property
    def rest_se(self) -> pd.Series:
        """The standard errors of `coefficients`."""
        return pd.Series(np.sqrt(np.diag(self.estimate.covariance)[1:]), self.coefficients.index)

    @property
    def aliased(self) -> pd.Series:
        """Which columns were left out, as combinations of earlier ones."""
        return pd.Series(~self.kept, self.names)

    @property
    def s2(self) -> float:
        """The maximum likelihood estimate of the error variance."""
        return self.estimate.s2

    @property
    def SSE(self) -> float:
        return self.s2 * len(self.y)

    @property
    def LL(self) -> float:
        return self.estimate.loglik

    @property
    def parameters(self) -> int:
        """The number estimated, counting the spatial coefficient and the variance."""
        return len(self.estimate.beta) + 2

    @property
    def logLik_lm_model(self) -> LogLik:
        """The log-likelihood of the same regression with no spatial coefficient."""
        return LogLik(self.estimate.ols_loglik, self.parameters - 1, len(self.y))

    @property
    def AIC_lm_model(self) -> float:
        return -2 * self.estimate.ols_loglik + 2 * (self.parameters - 1)

    @property
    def interval(self) -> Floats:
        """The interval that was searched for the spatial coefficient."""
        return np.array(self.estimate.interval)

    @property
    def residuals(self) -> pd.Series:
        """The estimates of the independent errors e."""
        return self._by_row(self.estimate.residuals)

    @property
    def fitted_values(self) -> pd.Series:
        """The response less the residuals, which takes the neighbours' responses as known."""
        return self._by_row(self.y - self.estimate.residuals)

    @cached_property
    def LMtest(self) -> float | None:
        """For a lag model, the score statistic for spatial correlation left in the residuals."""
        if self.type == "error":
            return None
        operator, found = self.listw.operator, self.estimate
        weights = operator.matrix
        score = found.residuals @ (weights @ found.residuals) / found.s2
        variance = (weights * (weights + weights.T)).sum()
        variance -= operator.mixed_trace(found.rho) ** 2 * found.covariance[0, 0]
        return float(score**2 / variance) if variance > 0 else math.nan

    def _by_row(self, values: Floats) -> pd.Series:
        padded = np.full(len(self.index), np.nan)
        padded[self.places] = values
        return pd.Series(padded, self.index)

    def _spatial(self, name: str, value: float) -> float:
        if name != self.spatial_name:
            other = "lambda_" if name == "rho" else "rho"
            raise AttributeError(f"this {self.type} model has no {name}; use .{other}")
        return value


@generics.coef.register
def _coefficients(object: Sarlm) -> pd.Series:
    names = [object.spatial_name, *object.coefficients.index]
    return pd.Series(np.append(object.estimate.rho, object.estimate.beta), names)


@generics.vcov.register
def _covariance(object: Sarlm) -> pd.DataFrame:
    names = _coefficients(object).index
    return pd.DataFrame(object.estimate.covariance, names, names, copy=True)


@generics.logLik.register
def _log_likelihood(object: Sarlm) -> LogLik:
    return LogLik(object.LL, object.parameters, len(object.y))


@generics.nobs.register
def _observations(object: Sarlm) -> int:
    return len(object.y)


@generics.deviance.register
def _deviance(object: Sarlm) -> float:
    return object.SSE


@generics.residuals.register
def _residuals(object: Sarlm) -> pd.Series:
    return object.residuals


@generics.fitted.register
def _fitted(object: Sarlm) -> pd.Series:
    return object.fitted_values


generics.confint.register(Sarlm, confint_default)


@tidy.register
def _tidy(x: Sarlm, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
    # broom puts rho first, but lambda last.
    table = tidy.dispatch(object)(x, conf_int, conf_level)
    return table.iloc[np.roll(table.index, -(x.type == "error"))].reset_index(drop=True)


@glance.register
def _glance(x: Sarlm) -> pd.DataFrame:
    r_squared = np.corrcoef(x.y, x.fitted_values[x.places])[0, 1] ** 2
    row = {"r.squared": r_squared, **likelihood_columns(x), "deviance": x.SSE, "nobs": len(x.y)}
    return pd.DataFrame([row])[["r.squared", "AIC", "BIC", "deviance", "logLik", "nobs"]]


@generics.render.register
def _fit_text(fit: Sarlm) -> str:
    return (
        f"\nCall:\n{fit.call}\nType: {fit.type} \n\n"
        f"Coefficients:\n{formatting.vector_text(_coefficients(fit))}\n\n"
        f"Log likelihood: {formatting.format_number(fit.LL)} "
    )
