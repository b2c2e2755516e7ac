"""R's accessors for `lm` and `glm` fits."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rmle.caller import Caller
from rmle.conditions import match_arg, warn
from rmle.criteria import LogLik
from rmle.engine.observations import Observations
from rmle.families.family import Family
from rmle.formulas.design import build_design
from rmle.formulas.evaluate import Scope
from rmle.formulas.frame import Frame
from rmle.formulas.learning import learn_frame
from rmle.generics import (
    coef,
    deviance,
    df_residual,
    family,
    fitted,
    formula,
    logLik,
    model_frame,
    model_matrix,
    nobs,
    sigma,
    vcov,
    weights,
)
from rmle.models.fit import GlmFit, LinearFit, Regression, labels
from rmle.models.rows import FittedRows
from rmle.sources.opening import open_source


def shown_dispersion(fit: Regression, dispersion: float | None = None) -> float:
    """The dispersion that the user gave, or the fit's own with R's warning about zero weights."""
    if dispersion is not None:
        if not 0 < dispersion < math.inf:
            raise ValueError(f"'dispersion' must be a positive number, not {dispersion!r}")
        return float(dispersion)
    estimated = fit.family.dispersion is None and fit.df_residual > 0
    if isinstance(fit, GlmFit) and estimated and fit.n_used < fit.frame.n_rows:
        warn("observations with zero weight not used for calculating dispersion")
    return fit.dispersion


@coef.register
def _(object: Regression, complete: bool = True) -> pd.Series:
    return object.coefficients if complete else object.coefficients.dropna()


@vcov.register
def _(object: Regression, complete: bool = True, dispersion: float | None = None) -> pd.DataFrame:
    covariance = object.unscaled_covariance * shown_dispersion(object, dispersion)
    names, columns = object.design.names, object.solution.triangle.columns
    if columns is not None and complete:
        covariance, estimated = np.full((len(names), len(names)), np.nan), covariance
        covariance[np.ix_(columns, columns)] = estimated
    index = labels(names if complete else object.estimated_names)
    return pd.DataFrame(covariance, index, index, copy=False)


@logLik.register
def _(object: Regression) -> LogLik:
    # For a GLM, R counts rows of weight zero here, and so in BIC, though not in `nobs`.
    n_rows = object.frame.n_rows if isinstance(object, GlmFit) else object.n_used
    return LogLik(object.log_likelihood, object.n_parameters, n_rows)


@nobs.register
def _(object: Regression) -> int:
    return object.n_used


@deviance.register
def _(object: Regression) -> float:
    return object.deviance


@df_residual.register
def _(object: Regression) -> int:
    return object.df_residual


@sigma.register
def _(object: Regression) -> float:
    return math.sqrt(object.dispersion)


@fitted.register
def _(object: Regression) -> Any:
    return object.means(pad=True)


@family.register
def _(object: Regression) -> Family:
    return object.family


@formula.register
def _(object: Regression) -> str:
    return object.formula


@weights.register
def _(object: Regression, type: str = "prior") -> Any:
    is_prior = match_arg("type", type, ("prior", "working")) == "prior"
    if isinstance(object, LinearFit) and not object.is_weighted:
        return None
    task = FittedRows.prior_weights if is_prior else FittedRows.working_weights
    return object.per_row(task, pad=True)


@model_matrix.register
def _(object: Regression, data: Any = None) -> Any:
    if data is None:
        return object.x
    return Observations(object.frame.for_new_data(data), object.design).model_matrix()


def _frame_of(formula: str, data: Any, env: Mapping[str, Any] | None, **arguments: Any) -> Frame:
    scope = Scope(open_source(data), Caller().variables if env is None else env)
    return learn_frame(formula, scope, keeps_unused_levels=True, **arguments)


@model_matrix.register
def _(
    object: str,
    data: Any = None,
    contrasts_arg: Mapping[str, Any] | None = None,
    *,
    env: Mapping[str, Any] | None = None,
) -> Any:
    frame = _frame_of(object, data, env)
    return Observations(frame, build_design(frame.schema, contrasts_arg)).model_matrix()


@model_frame.register
def _(object: Regression) -> Any:
    return object.model


@model_frame.register
def _(
    object: str,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    *,
    env: Mapping[str, Any] | None = None,
) -> Any:
    return _frame_of(object, data, env, subset=subset, na_action=na_action).to_pandas()
