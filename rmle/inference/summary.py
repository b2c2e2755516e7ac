"""The numbers in R's summary of an `lm` or a `glm`."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rmle.arrays import Floats
from rmle.conditions import warn
from rmle.families.family import Family
from rmle.generics import Abbreviated, Printed, coef, summary, vcov
from rmle.language.calls import ModelCall
from rmle.models.accessors import shown_dispersion
from rmle.models.fit import GlmFit, LinearFit, Regression, labels
from rmle.models.rows import FittedRows
from rmle.sources.progress import PASSES, Progress
from rmle.sources.quantiles import quantiles, streamed_quantiles

_QUARTILES = (0, 0.25, 0.5, 0.75, 1)
_MOST_DF_TO_LIST_RESIDUALS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Printed, Abbreviated):
    """`shown_residuals` are the five quantiles or, for a very small fit, every residual."""

    fit: Regression
    coefficients: pd.DataFrame
    dispersion: float
    shown_residuals: pd.Series | None
    show_correlation: bool

    @property
    def call(self) -> ModelCall:
        return self.fit.call

    @property
    def aliased(self) -> pd.Series:
        return self.fit.coefficients.isna()

    @property
    def df(self) -> np.ndarray:
        return np.array([self.fit.rank, self.fit.df_residual, len(self.fit.design.names)])

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        names = self.coefficients.index
        return pd.DataFrame(self.fit.unscaled_covariance, names, names, copy=True)

    @property
    def correlation(self) -> pd.DataFrame:
        scales = np.sqrt(self.fit.unscaled_covariance.diagonal())
        return self.cov_unscaled / np.outer(scales, scales)

    def to_frame(self) -> pd.DataFrame:
        return self.coefficients.copy()


@dataclass(frozen=True, eq=False, repr=False)
class LinearSummary(Summary):
    """R's `summary.lm`."""

    fit: LinearFit
    r_squared: float
    adj_r_squared: float
    fstatistic: pd.Series | None

    @property
    def sigma(self) -> float:
        return math.sqrt(self.dispersion)

    @property
    def residuals(self) -> Any:
        return self.fit.per_row(FittedRows.pearson_residuals)


@dataclass(frozen=True, eq=False, repr=False)
class GlmSummary(Summary):
    """R's `summary.glm`."""

    fit: GlmFit
    null_deviance: float
    aic: float

    @property
    def family(self) -> Family:
        return self.fit.family

    @property
    def deviance(self) -> float:
        return self.fit.deviance

    @property
    def df_residual(self) -> int:
        return self.fit.df_residual

    @property
    def df_null(self) -> int:
        return self.fit.df_null

    @property
    def iter(self) -> int:
        return self.fit.iter

    @property
    def cov_scaled(self) -> pd.DataFrame:
        return self.cov_unscaled * self.dispersion

    @property
    def deviance_resid(self) -> Any:
        return self.fit.per_row(FittedRows.deviance_residuals, pad=True)


def wald_table(estimates: Floats, errors: Floats, names: Any, df: float) -> pd.DataFrame:
    """Estimates with their t tests on `df` degrees of freedom, or z tests if that is infinite."""
    with np.errstate(all="ignore"):
        ratios = estimates / errors
    size = -np.abs(ratios)
    letter, tail = ("z", special.ndtr(size)) if math.isinf(df) else ("t", special.stdtr(df, size))
    columns = ["Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"]
    table = np.column_stack([estimates, errors, ratios, 2 * tail])
    return pd.DataFrame(table, labels(names), labels(columns), copy=False)


def _coefficient_table(fit: Regression, dispersion: float, df: float) -> pd.DataFrame:
    errors = np.sqrt(fit.unscaled_covariance.diagonal() * dispersion)
    estimates = fit.solution.coefficients[fit.solution.estimated]
    return wald_table(estimates, errors, fit.estimated_names, df)


def _shown_residuals(fit: Regression, residuals: Callable[[FittedRows], Floats]) -> pd.Series:
    if fit.df_residual <= _MOST_DF_TO_LIST_RESIDUALS:
        listed = fit.per_row(residuals, pad=isinstance(fit, GlmFit))
        return listed.compute() if hasattr(listed, "compute") else listed
    if fit.frame.part:
        every = np.concatenate(fit.total(lambda rows: [residuals(rows)], list.__iadd__))
        values = quantiles(every, _QUARTILES, in_place=True)
    else:
        total = fit.total_for_summary if isinstance(fit, GlmFit) else fit.total
        values = streamed_quantiles(
            lambda task, combine: total(lambda rows: task(residuals(rows)), combine), _QUARTILES
        )
    return pd.Series(values, labels(["Min", "1Q", "Median", "3Q", "Max"]))


@summary.register
def summarise_glm(
    object: GlmFit,
    dispersion: float | None = None,
    correlation: bool = False,
    *,
    show_residuals: bool = True,
) -> GlmSummary:
    is_known = dispersion is not None or object.family.dispersion is not None
    # A saturated model's residuals are only rounding, and R shows them as zeros.
    kind = FittedRows.deviance_residuals if object.df_residual else _zeros
    with Progress("summary", PASSES):
        shown = _shown_residuals(object, kind) if show_residuals else None
        dispersion = shown_dispersion(object, dispersion)
        null_deviance, aic = object.null_deviance, object.aic
    table = _coefficient_table(object, dispersion, math.inf if is_known else object.df_residual)
    return GlmSummary(object, table, dispersion, shown, correlation, null_deviance, aic)


def _zeros(rows: FittedRows) -> Floats:
    return np.zeros(len(rows.mu))


@summary.register
def _(object: LinearFit, correlation: bool = False) -> LinearSummary:
    variance, df_model = object.dispersion, object.rank - object.design.has_intercept
    explained, mean_square = _explained(object)
    if variance < 1e-30 * mean_square:
        warn("essentially perfect fit: summary may be unreliable")
    r_squared = adjusted = 0.0
    fstatistic = None
    if df_model:
        df_total = df_model + object.df_residual
        with np.errstate(all="ignore"):
            r_squared = explained / (explained + object.deviance)
            adjusted = 1 - (1 - r_squared) * np.divide(df_total, object.df_residual or np.nan)
            f_value = explained / df_model / variance
        fstatistic = pd.Series([f_value, df_model, object.df_residual], ["value", "numdf", "dendf"])
    return LinearSummary(
        object,
        _coefficient_table(object, variance, object.df_residual),
        variance,
        _shown_residuals(object, FittedRows.pearson_residuals),
        correlation,
        float(r_squared),
        float(adjusted),
        fstatistic,
    )


def _explained(fit: LinearFit) -> tuple[np.float64, float]:
    """The sum of squares that the terms explain, and the mean square of the fitted values."""
    triangle = fit.solution.triangle
    effects = triangle.upper @ fit.solution.coefficients[fit.solution.estimated]
    squares = np.square(effects)
    return squares[fit.design.has_intercept :].sum(), squares.sum() / fit.weighted_sums[0]


@coef.register
def _(object: Summary) -> pd.DataFrame:
    return object.to_frame()


@vcov.register
def _(object: Summary) -> pd.DataFrame:
    return object.cov_unscaled * object.dispersion
