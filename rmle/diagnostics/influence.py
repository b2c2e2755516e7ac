"""Leverage, and what would change if a row were left out.

The formulas are those of Belsley, Kuh and Welsch (1980), with Williams's (1987) one-step versions
for a GLM. As in R, rows of weight zero are left out, and a measure that divides by 1 - h is NaN
for a row of leverage 1.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.conditions import match_arg
from rmle.diagnostics.effects import covariance_root, whitening
from rmle.engine.layout import Spread
from rmle.engine.least_squares import WELL_CONDITIONED
from rmle.generics import no_method
from rmle.models.accessors import shown_dispersion
from rmle.models.fit import LinearFit, Regression
from rmle.models.rows import FittedRows, squared_lengths

_ROUNDING = 16 * np.finfo(float).eps
_NEARLY_ONE = 0.999


@dataclass(frozen=True, slots=True)
class Leverage:
    """Gives the hat values of a block of `FittedRows`, and holds nothing of the data."""

    root: Spread
    tolerance: float

    @classmethod
    def of(cls, fit: Regression) -> Leverage:
        root, triangle = covariance_root(fit), fit.solution.triangle
        variances = np.square(root).sum(axis=0)[fit.solution.estimated]
        # The variance inflation factors add up to about the condition number of the scaled X'WX.
        # Rounding grows with it under Cholesky, and with its square root under QR.
        inflation = float(np.square(triangle.upper).sum(axis=0) @ variances)
        growth = min(inflation, max(1 / WELL_CONDITIONED, math.sqrt(inflation)))
        return cls(whitening(fit), _ROUNDING * growth)

    def __call__(self, rows: FittedRows) -> Floats:
        hat = squared_lengths(rows.block, self.root)
        hat *= rows.working_weights()
        near = np.flatnonzero(hat > _NEARLY_ONE)
        if len(near):
            # The weight of a probability close to 1 has only the digits that 1 - μ has left.
            top = rows.predictor.family.variance_functions.mu_range[1]
            tolerance = self.tolerance + _ROUNDING / np.abs(top - rows.mu[near])
            hat[near[hat[near] > 1 - tolerance]] = 1
        return hat


@dataclass(frozen=True, slots=True)
class Deletion:
    """The totals of a fit that the measures need. Each method takes a block and its hat values."""

    is_linear: bool
    has_known_scale: bool
    deviance: float
    df: int
    rank: int
    dispersion: float

    @classmethod
    def of(cls, fit: Regression) -> Deletion:
        # R goes by these names, and so studentizes `glm_nb` though its dispersion is fixed too.
        is_linear, is_known = (
            isinstance(fit, LinearFit),
            fit.family.family in ("binomial", "poisson"),
        )
        return cls(is_linear, is_known, fit.deviance, fit.df_residual, fit.rank, fit.dispersion)

    def residuals(self, rows: FittedRows) -> Floats:
        return rows.pearson_residuals() if self.is_linear else rows.deviance_residuals()

    def predictive(self, rows: FittedRows, hat: Floats) -> Floats:
        return self.residuals(rows) / _room(hat)

    def standard(self, rows: FittedRows, hat: Floats) -> Floats:
        return self.residuals(rows) / np.sqrt(self.dispersion * _room(hat))

    def standard_pearson(self, rows: FittedRows, hat: Floats) -> Floats:
        return rows.pearson_residuals() / np.sqrt(self.dispersion * _room(hat))

    def sigma(self, rows: FittedRows, hat: Floats) -> Floats:
        """The residual standard deviation without the row."""
        if self.df <= 1:
            return np.full(len(hat), np.nan)
        own = np.where(hat < 1, np.square(self.residuals(rows)) / (1 - hat), 0)
        return np.sqrt((self.deviance - own) / (self.df - 1))

    def student(self, rows: FittedRows, hat: Floats) -> Floats:
        residuals = self.residuals(rows)
        if self.is_linear:
            return residuals / (self.sigma(rows, hat) * np.sqrt(_room(hat)))
        squares = np.square(residuals) + hat * np.square(rows.pearson_residuals()) / _room(hat)
        signed = np.sign(residuals) * np.sqrt(squares)
        return signed if self.has_known_scale else signed / self.sigma(rows, hat)

    def cook(self, rows: FittedRows, hat: Floats) -> Floats:
        scale = self.dispersion * self.rank
        return np.square(rows.pearson_residuals() / _room(hat)) * hat / scale

    def dffits(self, rows: FittedRows, hat: Floats) -> Floats:
        return self.predictive(rows, hat) * np.sqrt(hat) / self.sigma(rows, hat)

    def covratio(self, rows: FittedRows, hat: Floats) -> Floats:
        ratio = np.square(self.sigma(rows, hat)) * self.df / self.deviance
        return ratio**self.rank / _room(hat)


def _room(hat: Floats) -> Floats:
    return np.where(hat < 1, 1 - hat, np.nan)


def regression(verb: str, model: Any) -> Regression:
    if not isinstance(model, Regression):
        no_method(verb, model)
    return model


def per_used_row(
    fit: Regression,
    measure: Callable[[FittedRows, Floats], Floats],
    columns: Sequence[str] | None = None,
    excluded: Any = math.nan,
) -> Any:
    """`measure` of each block and its hat values, on the rows of positive weight.

    The rows that `na.exclude` puts back have the value `excluded`, or one for each column.
    """
    leverage, frame = Leverage.of(fit), fit.frame
    if fit.n_used == frame.n_rows and (not frame.pads or np.isnan(excluded).all()):
        return fit.per_row(lambda rows: measure(rows, leverage(rows)), columns, pad=True)

    def beside_weights(rows: FittedRows) -> Floats:
        return np.vstack([rows.prior_weights(), measure(rows, leverage(rows))])

    def finish(table: pd.DataFrame) -> Any:
        table = table[table[0].to_numpy() != 0]
        values = table.to_numpy()
        values = np.where(np.isnan(values[:, :1]), excluded, values[:, 1:])
        if columns is None:
            return pd.Series(values[:, 0], table.index)
        return pd.DataFrame(values, table.index, columns)

    table = fit.per_row(beside_weights, range(2 if columns is None else 1 + len(columns)), pad=True)
    return finish(table) if isinstance(table, pd.DataFrame) else table.map_partitions(finish)


def coefficient_changes(fit: Regression, scaled: bool) -> Callable[[FittedRows, Floats], Floats]:
    """The measure behind `dfbeta`, or with `scaled` that behind `dfbetas`."""
    deletion, covariance = Deletion.of(fit), fit.unscaled_covariance
    combinations = np.zeros((fit.rank, len(fit.design.names)))
    units = np.sqrt(covariance.diagonal())[:, None] if scaled else 1
    combinations[:, fit.solution.estimated] = covariance / units
    spread = fit.observations.layout.spread(combinations)

    def changes(rows: FittedRows, hat: Floats) -> Floats:
        pull = np.where(hat < 1, deletion.predictive(rows, hat), 0)
        pull *= np.sqrt(rows.working_weights())
        return rows.block.x.times(spread) * (pull / deletion.sigma(rows, hat) if scaled else pull)

    return changes


def hatvalues(model: Any) -> Any:
    """Each row's leverage: the diagonal of the hat matrix, which adds up to the rank.

    As in R, a row of weight zero is left out, and one that `na.exclude` puts back has 0.
    """
    return per_used_row(regression("hatvalues", model), lambda rows, hat: hat, excluded=0.0)


def rstandard(model: Any, *, type: str | None = None) -> Any:
    """Residuals divided by their standard errors.

    For `glm`, `type` is "deviance" or "pearson". For `lm` it is "sd.1", or "predictive" for the
    errors of leave-one-out cross-validation, whose squares add up to PRESS.
    """
    deletion = Deletion.of(regression("rstandard", model))
    shown_dispersion(model)
    if deletion.is_linear:
        measures = {"sd.1": deletion.standard, "predictive": deletion.predictive}
    else:
        measures = {"deviance": deletion.standard, "pearson": deletion.standard_pearson}
    types = list(measures)
    return per_used_row(model, measures[match_arg("type", type or types[0], types)])


def rstudent(model: Any) -> Any:
    """Studentized residuals: each is scaled by a fit that leaves its own row out."""
    return per_used_row(model, Deletion.of(regression("rstudent", model)).student)


def cooks_distance(model: Any) -> Any:
    """Cook's distance: how far all the coefficients move when a row is left out."""
    shown_dispersion(regression("cooks_distance", model))
    return per_used_row(model, Deletion.of(model).cook)


def dffits(model: Any) -> Any:
    """How far a row's own fitted value moves when it is left out, in standard errors."""
    return per_used_row(model, Deletion.of(regression("dffits", model)).dffits)


def covratio(model: Any) -> Any:
    """The determinant of the coefficients' covariance without a row, over that with it."""
    return per_used_row(model, Deletion.of(regression("covratio", model)).covratio)


def dfbeta(model: Any) -> Any:
    """Each coefficient less its value without the row: a column for each that is not aliased."""
    changes = coefficient_changes(regression("dfbeta", model), scaled=False)
    return per_used_row(model, changes, model.estimated_names, excluded=0.0)


def dfbetas(model: Any) -> Any:
    """`dfbeta` in standard errors, with the scale estimated without the row."""
    changes = coefficient_changes(regression("dfbetas", model), scaled=True)
    return per_used_row(model, changes, model.estimated_names, excluded=0.0)
