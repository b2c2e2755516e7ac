"""The verbs of a fit by `mle`, and of an `nlm` or `optim` result read as one."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rmle.conditions import warn
from rmle.criteria import LogLik, wald_interval
from rmle.formatting import format_number, matrix_text, vector_text
from rmle.generics import Printed, coef, confint, logLik, nobs, render, summary, vcov
from rmle.language.calls import ModelCall
from rmle.likelihood.fitting import Mle, covariance
from rmle.optimizers.results import NlmResult, OptimResult


@dataclass(frozen=True, repr=False, eq=False)
class MleSummary(Printed):
    """The table `coef` of estimates and standard errors, and `m2logL`, -2 log-likelihood."""

    call: ModelCall | None
    coef: pd.DataFrame
    m2logL: float

    @property
    def coefficients(self) -> pd.DataFrame:
        return self.coef

    def to_frame(self) -> pd.DataFrame:
        """The table of estimates and standard errors."""
        return self.coef.copy()


@summary.register(Mle)
@summary.register(NlmResult)
@summary.register(OptimResult)
def _(object: Mle | NlmResult | OptimResult) -> MleSummary:
    variances = vcov(object)
    if (np.diag(variances) < 0).any():
        warn("NaNs produced: the Hessian is not positive definite, as it is inside a maximum")
    with np.errstate(invalid="ignore"):
        errors = np.sqrt(np.diag(variances))
    table = pd.DataFrame({"Estimate": coef(object)[variances.index], "Std. Error": errors})
    return MleSummary(getattr(object, "call", None), table, -2 * logLik(object))


@render.register
def _(fit: Mle) -> str:
    estimates = vector_text(fit.fullcoef.to_numpy(), fit.fullcoef.index)
    return f"\nCall:\n{fit.call}\n\nCoefficients:\n{estimates}"


@render.register
def _(result: MleSummary) -> str:
    call = f"Call:\n{result.call}\n\n" if result.call else ""
    table = matrix_text(result.coef.to_numpy(), result.coef.index, result.coef.columns)
    return (
        f"Maximum likelihood estimation\n\n{call}Coefficients:\n{table}\n\n"
        f"-2 log L: {format_number(result.m2logL)} "
    )


@coef.register
def _(object: Mle, exclude_fixed: bool = False) -> pd.Series:
    return (object.coef if exclude_fixed else object.fullcoef).copy()


@coef.register
def _(object: MleSummary) -> pd.DataFrame:
    return object.to_frame()


@vcov.register
def _(object: Mle) -> pd.DataFrame:
    return object.vcov.copy()


@logLik.register
def _(object: Mle) -> LogLik:
    return LogLik(-object.min, len(object.coef), object.nobs)


@nobs.register
def _(object: Mle) -> float:
    return math.nan if object.nobs is None else object.nobs


@coef.register(NlmResult)
@coef.register(OptimResult)
def _(object: NlmResult | OptimResult) -> pd.Series:
    if isinstance(object, NlmResult):
        estimate, names = object.estimate, object.names
    else:
        estimate = np.asarray(object.par)
        names = list(object.par.index) if isinstance(object.par, pd.Series) else None
    labels = names or [f"p{i + 1}" for i in range(len(estimate))]
    return pd.Series(estimate, index=labels, copy=True)


@vcov.register(NlmResult)
@vcov.register(OptimResult)
def _(object: NlmResult | OptimResult) -> pd.DataFrame:
    if object.hessian is None:
        raise ValueError("this result has no Hessian; run the search again with hessian=True")
    if isinstance(object, NlmResult):
        # Code 3 usually means that the minimum was reached as closely as rounding allows.
        code, failed = object.code, object.code > 3
    else:
        code, failed = object.convergence, object.convergence != 0
    if failed:
        warn(f"the search did not converge (code {code}), so the standard errors may be wrong")
    return covariance(_sign(object) * np.asarray(object.hessian), list(coef(object).index))


@logLik.register(NlmResult)
@logLik.register(OptimResult)
def _(object: NlmResult | OptimResult) -> LogLik:
    value = object.minimum if isinstance(object, NlmResult) else object.value
    return LogLik(-_sign(object) * value, len(coef(object)))


@confint.register(NlmResult)
@confint.register(OptimResult)
def _(object: NlmResult | OptimResult, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    return wald_interval(coef(object), vcov(object), parm, level)


def _sign(result: NlmResult | OptimResult) -> float:
    """What turns the objective into a negative log-likelihood."""
    return -1.0 if isinstance(result, OptimResult) and result.maximised else 1.0
