"""What any model gets from its log-likelihood and covariance: AIC, BIC and Wald intervals."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rmle.caller import Caller
from rmle.conditions import listing, suggestion, warn
from rmle.formatting import format_numbers
from rmle.generics import coef, logLik, vcov

__all__ = ["AIC", "BIC", "confint_default"]


class LogLik(float):
    """A log-likelihood, with its degrees of freedom and number of observations."""

    df: float
    nobs: int | None

    def __new__(cls, value: float, df: float = 0, nobs: int | None = None) -> LogLik:
        self = super().__new__(cls, value)
        self.df, self.nobs = df, nobs
        return self

    def __repr__(self) -> str:
        # A quasi-likelihood has no value, which R shows as NA.
        value = "NA" if math.isnan(self) else format_numbers([float(self)])[0]
        return f"'log Lik.' {value} (df={self.df:g})"


@logLik.register
def _(object: LogLik) -> LogLik:
    return object


def AIC(object: Any, *others: Any, k: float = 2) -> Any:
    """Akaike's criterion, `-2 logLik + k df`; for several fits, a table of `df` and `AIC`."""
    return _criterion("AIC", (object, *others), lambda likelihood: k)


def BIC(object: Any, *others: Any) -> Any:
    """Schwarz's criterion, `-2 logLik + log(n) df`; for several fits, a table."""
    return _criterion("BIC", (object, *others), lambda ll: math.log(ll.nobs or math.nan))


def _criterion(name: str, fits: Sequence[Any], penalty: Callable[[LogLik], float]) -> Any:
    likelihoods = [logLik(fit) for fit in fits]
    values = [-2 * ll + penalty(ll) * ll.df for ll in likelihoods]
    if len(fits) == 1:
        return values[0]
    if len({ll.nobs for ll in likelihoods} - {None}) > 1:
        warn("models are not all fitted to the same number of observations")
    caller = Caller()
    labels = [caller.name_of(fit, str(i)) for i, fit in enumerate(fits, 1)]
    return pd.DataFrame({"df": [ll.df for ll in likelihoods], name: values}, index=labels)


def chosen_parameters(names: Sequence[str], parm: Any) -> list[str]:
    """The names that R's `parm` picks: all, those named, or those at positions counted from 1."""
    if parm is None:
        return list(names)
    chosen = []
    for wanted in [parm] if np.ndim(parm) == 0 else parm:
        if isinstance(wanted, str):
            if wanted not in names:
                raise ValueError(
                    f"'{wanted}' is not among the coefficients {listing(names)}."
                    + suggestion(wanted, names)
                )
            chosen.append(str(wanted))
        elif wanted == int(wanted) and 1 <= wanted <= len(names):
            chosen.append(names[int(wanted) - 1])
        else:
            raise ValueError(f"parm = {wanted} is out of range: count from 1 to {len(names)}")
    return chosen


def interval_labels(level: float) -> list[str]:
    """The column names of a confidence interval: `2.5 %` and `97.5 %`."""
    if not 0 < level < 1:
        raise ValueError(f"'level' must lie between 0 and 1, such as 0.95, not {level!r}")
    tail = (1 - level) / 2
    percents = format_numbers([100 * tail, 100 * (1 - tail)], digits=3, scientific=False)
    return [f"{percent.strip()} %" for percent in percents]


def wald_interval(
    estimate: pd.Series, covariance: Any, parm: Any, level: float, df: float = math.inf
) -> pd.DataFrame:
    """Estimate ± quantile × standard error, from t on `df` degrees of freedom or the normal."""
    labels, upper = interval_labels(level), (1 + level) / 2
    quantile = special.ndtri(upper) if math.isinf(df) else special.stdtrit(df, upper)
    names = covariance.index if isinstance(covariance, pd.DataFrame) else estimate.index
    margin = quantile * pd.Series(np.sqrt(np.diag(covariance)), index=names)
    limits = pd.DataFrame({labels[0]: estimate - margin, labels[1]: estimate + margin})
    return limits.loc[chosen_parameters(list(estimate.index), parm)]


def confint_default(object: Any, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    """Wald intervals from `coef` and `vcov`, with normal quantiles, for any model."""
    return wald_interval(coef(object), vcov(object), parm, level)
