"""A solution with its rows, and the passes over them. None is made until it is asked for."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rmle.arrays import Floats
from rmle.engine.irls import Control
from rmle.engine.observations import Block, Observations
from rmle.engine.solve import Solution, solve
from rmle.families.family import Family, Totals
from rmle.formulas.design import Design
from rmle.formulas.frame import Frame
from rmle.models.null_model import deviance_of_mean, deviance_of_offset
from rmle.models.rows import FittedRows, Predictor
from rmle.sources.threads import add


@dataclass(frozen=True, eq=False, repr=False)
class Solved:
    """The numbers of a fit, with no names or call. `n_used` counts the rows of positive weight."""

    family: Family
    control: Control
    observations: Observations
    solution: Solution
    n_used: int

    @property
    def frame(self) -> Frame:
        return self.observations.frame

    @property
    def design(self) -> Design:
        return self.observations.design

    @property
    def rank(self) -> int:
        return self.solution.rank

    @property
    def df_residual(self) -> int:
        return self.n_used - self.rank

    @property
    def deviance(self) -> float:
        return float(self.solution.deviance)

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
        of_rows, totals = self.family.log_likelihood, self._totals

        def on_rows(rows: FittedRows) -> Any:
            likelihood = of_rows(rows.block.outcome, rows.mu, totals) if of_rows else math.nan
            return task(rows), np.array([likelihood, _pearson(rows)])

        total, sums = self.total(on_rows, lambda a, b: (combine(a[0], b[0]), a[1] + b[1]))
        self._late_sums.update(zip(("log_likelihood", "pearson"), sums.tolist()))
        return total

    @cached_property
    def _late_sums(self) -> dict[str, float]:
        return {}

    @property
    def _totals(self) -> Totals:
        return Totals(self.deviance, self.weighted_sums[0], self.n_used)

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

    @cached_property
    def log_likelihood(self) -> float:
        """NaN for a quasi family."""
        of_rows = self.family.log_likelihood
        if of_rows is None:
            return math.nan
        if known := self._late_sums.get("log_likelihood"):
            return known
        totals = self._totals
        return float(self.total(lambda rows: of_rows(rows.block.outcome, rows.mu, totals)))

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
            control = Control(self.control.epsilon)
            return float(solve(null, self.family, self.n_used, control).deviance)
        weight, total = self.weighted_sums
        return deviance_of_mean(self._outcomes, self.family, total / weight)


def _pearson(rows: FittedRows) -> float:
    return float(rows.working_weights() @ np.square(rows.working_residuals()))


def _weighted_sums(block: Block) -> tuple[float, float]:
    weights = block.prior_weights()
    return float(weights.sum()), float(weights @ block.outcome.y)
