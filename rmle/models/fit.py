"""Fitted regressions, with R's components. What is not needed for the fit waits until asked for."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.engine.irls import Control
from rmle.engine.observations import Block, Observations
from rmle.engine.solve import Solution, solve
from rmle.families.family import Family, Totals
from rmle.formulas.contrasts import default_contrasts
from rmle.formulas.design import Design
from rmle.formulas.frame import Frame
from rmle.formulas.terms import Terms
from rmle.generics import Abbreviated, Printed
from rmle.language.calls import ModelCall
from rmle.models.null_model import deviance_of_mean, deviance_of_offset
from rmle.models.rows import FittedRows, Predictor
from rmle.sources.threads import add


@lru_cache(maxsize=256)
def _index(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names, dtype=str)


def labels(names: Any) -> pd.Index:
    """An index of names. Building one costs a tenth of a small fit, so they are shared."""
    return _index(tuple(names)).view()


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Printed, Abbreviated):
    """What `lm` and `glm` fits share.

    `arguments` are those of the call but the formula and data, with arrays replaced by the names
    under which the frame keeps them. `n_used` counts the rows of positive weight.
    """

    call: ModelCall
    arguments: Mapping[str, Any]
    family: Family
    control: Control
    observations: Observations
    solution: Solution
    n_used: int
    # What `step` adds to the fit that it ends with.
    anova: Any = field(default=None, kw_only=True)
    keep: Any = field(default=None, kw_only=True)

    @property
    def frame(self) -> Frame:
        return self.observations.frame

    @property
    def design(self) -> Design:
        return self.observations.design

    @property
    def terms(self) -> Terms:
        return self.frame.schema.terms

    @property
    def formula(self) -> str:
        return self.terms.text

    @property
    def coefficients(self) -> pd.Series:
        estimates = self.solution.coefficients.copy()
        if self.solution.triangle.columns is not None:
            estimates[~self.solution.estimated] = np.nan
        return pd.Series(estimates, labels(self.design.names), copy=False)

    @property
    def estimated_names(self) -> list[str]:
        """The names of the coefficients that are not aliased."""
        names, columns = self.design.names, self.solution.triangle.columns
        return names if columns is None else [names[column] for column in columns]

    @property
    def rank(self) -> int:
        return self.solution.rank

    @property
    def df_residual(self) -> int:
        return self.n_used - self.rank

    @property
    def deviance(self) -> float:
        return float(self.solution.deviance)

    @property
    def assign(self) -> np.ndarray:
        """For each column, the number of its term: 0 for the intercept."""
        widths = [len(term.names) for term in self.design.terms]
        return np.repeat(np.arange(len(widths)) + (not self.design.has_intercept), widths)

    @property
    def xlevels(self) -> dict[str, list[str]]:
        inputs = self.frame.schema.predictors
        return {e.label: list(e.levels) for e in inputs if e.levels and not e.is_logical}

    @property
    def contrasts(self) -> dict[str, Any]:
        """For each factor, the name of its contrasts or the matrix that was given."""
        given = self.arguments.get("contrasts") or {}
        chosen = {
            each.label: given.get(each.label.strip("`"), each.contrasts)
            for each in self.frame.schema.predictors
            if each.levels
        }
        ordered = {each.label for each in self.frame.schema.predictors if each.ordered}
        return {
            label: default_contrasts(label in ordered) if choice is None else copy(choice)
            for label, choice in chosen.items()
        }

    @property
    def na_action(self) -> pd.Series | None:
        """The numbers, from 1, of the rows dropped for missing values, under the rows' labels."""
        return self.frame.dropped_rows()

    @property
    def x(self) -> Any:
        """The model matrix."""
        return self.observations.model_matrix()

    @property
    def model(self) -> Any:
        return self.frame.to_pandas()

    @cached_property
    def predictor(self) -> Predictor:
        """What turns a block into its `FittedRows`. Tasks hold this, and never the fit."""
        return Predictor.of(self.family, self.observations.layout, self.solution)

    def total(
        self,
        task: Callable[[FittedRows], Any],
        combine: Callable[[Any, Any], Any] = add,
        expands: bool = False,
    ) -> Any:
        """`task` of each block of fitted rows, added up in one pass."""
        predictor = self.predictor
        with np.errstate(all="ignore"):
            return self.observations.fold(lambda block: task(predictor(block)), combine, expands)

    def total_for_summary(
        self, task: Callable[[FittedRows], Any], combine: Callable[[Any, Any], Any]
    ) -> Any:
        """Like `total`. The first such pass also gives sums that would each cost a stream one."""
        if self._late_sums:
            return self.total(task, combine)
        of_rows, totals = self.family.log_likelihood, self._totals(self.solution)

        def on_rows(rows: FittedRows) -> Any:
            likelihood = of_rows(rows.block.outcome, rows.mu, totals) if of_rows else math.nan
            return task(rows), np.array([likelihood, _pearson(rows)])

        total, sums = self.total(on_rows, lambda a, b: (combine(a[0], b[0]), a[1] + b[1]))
        self._late_sums.update(zip(("log_likelihood", "pearson"), sums.tolist()))
        return total

    @cached_property
    def _late_sums(self) -> dict[str, float]:
        return {}

    def _totals(self, solution: Solution) -> Totals:
        return Totals(solution.deviance, self.weighted_sums[0], self.n_used)

    def per_row(
        self,
        task: Callable[[FittedRows], Floats],
        columns: Any = None,
        pad: bool = False,
        expands: bool = False,
    ) -> Any:
        """`task`'s value for each fitted row. With `pad`, `na.exclude` puts dropped rows back."""
        predictor = self.predictor
        return self.observations.per_row(
            lambda block: task(predictor(block)), columns, pad, expands
        )

    def means(self, pad: bool) -> Any:
        mean = self.family.mean
        if mean is None:
            return self.per_row(lambda rows: rows.mu, pad=pad)
        dispersion = self.dispersion
        return self.per_row(lambda rows: mean(rows.mu, dispersion), pad=pad)

    @property
    def fitted_values(self) -> Any:
        return self.means(pad=False)

    @property
    def residuals(self) -> Any:
        """The working residuals, as in R; `residuals(fit)` offers the other kinds."""
        return self.per_row(FittedRows.working_residuals)

    @property
    def y(self) -> Any:
        scale = self.family.response_scale
        return self.per_row(
            lambda rows: rows.block.part.response[rows.block.rows] if scale else rows.y
        )

    @property
    def offset(self) -> Any:
        has_offset = bool(self.frame.schema.offsets)
        return self.observations.per_row(Block.offsets, pad=False) if has_offset else None

    @cached_property
    def dispersion(self) -> float:
        """The family's fixed value, or Pearson's χ² over the residual degrees of freedom."""
        if self.family.dispersion is not None:
            return self.family.dispersion
        if self.df_residual <= 0:
            return math.nan
        pearson = self.solution.pearson
        if pearson is None:
            pearson = self._late_sums.get("pearson") or self.total(_pearson)
        return float(pearson / self.df_residual)

    @cached_property
    def unscaled_covariance(self) -> Floats:
        """(X'WX)⁻¹ for the coefficients that are not aliased. It is read-only."""
        with self.observations.working_alone():
            inverse = self.solution.triangle.inverse()
        inverse.setflags(write=False)
        return inverse

    def refit(
        self,
        design: Design | None = None,
        *,
        start: Floats | None = None,
        held: Mapping[int, float] | None = None,
    ) -> Solution:
        """Solve again on the evaluated columns, under another design or with coefficients held."""
        observations = self.observations if design is None else self.observations.under(design)
        control = Control(self.control.epsilon, self.control.maxit)
        return solve(observations, self.family, self.n_used, control, start, held)

    def log_likelihood_of(self, observations: Observations, solution: Solution) -> float:
        """The log-likelihood of a solution on this fit's rows; NaN for a quasi family."""
        family, of_rows = self.family, self.family.log_likelihood
        if of_rows is None:
            return math.nan
        totals = self._totals(solution)
        predictor = Predictor.of(family, observations.layout, solution)
        with np.errstate(all="ignore"):
            return float(
                observations.fold(
                    lambda block: of_rows(block.outcome, predictor(block).mu, totals), add
                )
            )

    @cached_property
    def log_likelihood(self) -> float:
        known = self._late_sums.get("log_likelihood")
        return known or self.log_likelihood_of(self.observations, self.solution)

    @property
    def n_parameters(self) -> int:
        return self.rank + self.family.n_scale_parameters

    @property
    def _outcomes(self) -> Observations:
        """The rows for a pass that needs no predictors, which a stream then need not read."""
        observations = self.observations
        return observations if self.frame.part else observations.under(self.design.keeping([]))

    @cached_property
    def weighted_sums(self) -> tuple[float, float]:
        """The sum of the prior weights, and that of the response times them."""
        return self._outcomes.fold(_weighted_sums, add)

    @cached_property
    def null_deviance(self) -> float:
        """The deviance with only the intercept and the offset, where the model has them."""
        if not self.design.has_intercept:
            return deviance_of_offset(self._outcomes, self.family)
        if self.frame.schema.offsets:
            # A `maxit` that suits the model would leave this one short, and no warning shows.
            null = self.observations.under(self.design.keeping([]))
            return float(
                solve(null, self.family, self.n_used, Control(self.control.epsilon)).deviance
            )
        weight, total = self.weighted_sums
        return deviance_of_mean(self._outcomes, self.family, total / weight)

    @property
    def df_null(self) -> int:
        return self.n_used - self.design.has_intercept


def _pearson(rows: FittedRows) -> float:
    return float(rows.working_weights() @ np.square(rows.working_residuals()))


def _weighted_sums(block: Block) -> tuple[float, float]:
    weights = block.prior_weights()
    return float(weights.sum()), float(weights @ block.outcome.y)


@dataclass(frozen=True, eq=False, repr=False)
class LinearFit(Regression):
    """The result of `lm`."""

    @property
    def is_weighted(self) -> bool:
        return "weights" in self.frame.schema.extras

    @cached_property
    def weights_vary(self) -> bool:
        def ends(block: Block) -> set[float]:
            return {block.prior_weights().min(), block.prior_weights().max()}

        return self.is_weighted and len(self._outcomes.fold(ends, lambda a, b: a | b)) > 1

    @property
    def weights(self) -> Any:
        return self.per_row(FittedRows.prior_weights) if self.is_weighted else None


@dataclass(frozen=True, eq=False, repr=False)
class GlmFit(Regression):
    """The result of `glm`."""

    @property
    def iter(self) -> int:
        return self.solution.iterations

    @property
    def converged(self) -> bool:
        return bool(self.solution.converged)

    @property
    def boundary(self) -> bool:
        """Whether the maximum lies on the edge of the region of valid means."""
        return bool(self.solution.on_edge)

    @property
    def infinite(self) -> list[str]:
        """The coefficients that have no finite maximum-likelihood estimate."""
        separation = self.solution.separation
        return [self.design.names[column] for column in separation.infinite] if separation else []

    @property
    def aic(self) -> float:
        return 2 * self.n_parameters - 2 * self.log_likelihood

    @property
    def linear_predictors(self) -> Any:
        return self.per_row(lambda rows: rows.eta)

    @property
    def weights(self) -> Any:
        """The working weights, as in R; `weights(fit)` gives the prior ones."""
        return self.per_row(FittedRows.working_weights)

    @property
    def prior_weights(self) -> Any:
        return self.per_row(FittedRows.prior_weights)

    def caveats(self) -> list[str]:
        """What a reader of the coefficient table must be told, in a warning and in the summary."""
        notes = []
        if separation := self.solution.separation:
            names, others = self.infinite, len(separation.undetermined)
            verb = "coefficient of {} is" if len(names) == 1 else "coefficients of {} are"
            notes.append(
                f"No finite maximum exists: the {verb.format(', '.join(names))} infinite, since "
                f"{separation.n_rows} of the rows can be fitted exactly (separation). The table "
                "shows where the iteration stopped, and Wald tests of those are meaningless."
                + (f" So are those of {others} more, left undetermined." if others else "")
            )
        if self.boundary:
            notes.append(
                "The maximum is on the boundary of the valid region: some fitted means are at the "
                "end of their range, so the usual standard errors do not hold."
            )
        return notes
