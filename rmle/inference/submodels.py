"""Models that have some of the terms of a larger one, fitted on the same evaluated columns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import linalg

from rmle.arrays import Floats, Integers
from rmle.conditions import warn
from rmle.engine.least_squares import factorize, sweep
from rmle.engine.observations import Block, Observations
from rmle.engine.solve import Solution, solve
from rmle.families.family import Family
from rmle.formulas.design import Design
from rmle.models.fit import Regression
from rmle.models.rows import Predictor
from rmle.sources.progress import Progress
from rmle.sources.threads import add

# R's last digits depend on where its iteration starts. With more rows than this they no longer
# do, and a refit starts near its answer.
MOST_ROWS_FOR_R_STARTS = 10_000


@dataclass(frozen=True, slots=True, eq=False)
class Submodel:
    """A fit to some columns of a design. The vectors span that design, with zeros elsewhere."""

    estimated: Integers
    deviance: float
    coefficients: Floats
    weights_at: Floats | None

    @classmethod
    def of(cls, solution: Solution, columns: Integers, n_columns: int) -> Submodel:
        def widened(values: Floats) -> Floats:
            whole = np.zeros(n_columns)
            whole[columns] = values
            return whole

        earlier = None if solution.weights_at is None else widened(solution.weights_at)
        estimated = columns[solution.estimated]
        return cls(estimated, float(solution.deviance), widened(solution.coefficients), earlier)

    @property
    def rank(self) -> int:
        return len(self.estimated)


@dataclass(slots=True, eq=False)
class Submodels:
    """Fits to parts of the design of `observations`, with the family and control of `parent`.

    `whole` is the solution for all of that design, if it is known. A score test is worked out
    from the weights of R's last step, so `for_scores` has every refit take R's own steps.
    """

    parent: Regression
    observations: Observations
    n_used: int
    whole: Solution | None
    for_scores: bool = False
    _warned: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, fit: Regression, for_scores: bool = False) -> Submodels:
        return cls(fit, fit.observations, fit.n_used, fit.solution, for_scores)

    def full(self) -> Submodel:
        assert self.whole is not None
        n_columns = len(self.whole.coefficients)
        return Submodel.of(self.whole, np.arange(n_columns), n_columns)

    def fit(
        self, labels: Iterable[str], near: Floats | None = None, is_prefix: bool = False
    ) -> Submodel:
        """The model with the intercept and these terms, whose coefficients may be `near` some.

        In a prefix of the terms, the same columns are aliased as in the whole.
        """
        design, wanted = self.observations.design, set(labels)
        is_kept = [term.label in wanted or not term.variables for term in design.terms]
        columns = np.flatnonzero(np.repeat(is_kept, [len(term.names) for term in design.terms]))
        is_warm = (
            self.n_used > MOST_ROWS_FOR_R_STARTS and is_regular(self.parent) and not self.for_scores
        )
        if self.whole is not None and (is_warm or self.parent.family.is_linear):
            estimated = columns[self.whole.estimated[columns]]
            projected = _projected(self.whole, estimated)
            if self.parent.family.is_linear and (is_prefix or len(estimated) == len(columns)):
                return projected
            near = projected.coefficients
        start = near[columns] if is_warm and near is not None else None
        solution = self.solve(self.observations.under(design.keeping(wanted)), start)
        return Submodel.of(solution, columns, len(design.names))

    def fit_each(
        self, models: Sequence[Iterable[str]], near: Floats | None = None, is_prefix: bool = False
    ) -> list[Submodel]:
        fitted = []
        with Progress("refit", "models", len(models)) as progress:
            for labels in models:
                fitted.append(self.fit(labels, near, is_prefix))
                progress.advance()
        return fitted

    def solve(self, observations: Observations, start: Floats | None = None) -> Solution:
        control = replace(self.parent.control, trace=False)
        solution = solve(observations, self.parent.family, self.n_used, control, start)
        for message in solution.warnings:
            if message not in self._warned:
                self._warned.add(message)
                warn(message)
        return solution

    def score(self, smaller: Submodel, larger: Submodel) -> float:
        if smaller.rank == larger.rank:
            return 0.0
        return score_statistic(self.observations, self.parent.family, smaller, larger.estimated)


def is_regular(fit: Regression) -> bool:
    """Whether the fit is at an inner maximum, so that the deviance is near quadratic around it."""
    solution = fit.solution
    return bool(solution.converged) and not solution.on_edge and solution.separation is None


def _projected(whole: Solution, columns: Integers) -> Submodel:
    """The least of the quadratic deviance on some columns, from the triangle and with no pass."""
    upper, estimated = np.triu(whole.triangle.upper), np.flatnonzero(whole.estimated)
    is_kept = np.isin(estimated, columns)
    coefficients = np.zeros(len(whole.coefficients))
    lost = upper[:, ~is_kept] @ whole.coefficients[estimated[~is_kept]]
    if len(columns):
        factor = linalg.qr(np.column_stack([upper[:, is_kept], lost]), mode="r")[0]
        n = len(columns)
        shift = linalg.solve_triangular(factor[:n, :n], factor[:n, n], check_finite=False)
        coefficients[columns], lost = whole.coefficients[columns] + shift, factor[n:, n]
    return Submodel(columns, float(whole.deviance + lost @ lost), coefficients, None)


def score_statistic(
    observations: Observations, family: Family, at: Submodel, columns: Integers
) -> float:
    """Rao's U'I⁻¹U for `columns` at the coefficients of a smaller model, for a dispersion of 1."""
    spread = observations.layout.spread
    earlier = None if at.weights_at is None else spread(at.weights_at)
    predictor = Predictor(family, spread(at.coefficients), earlier)

    def weigh(block: Block) -> Any:
        rows = predictor(block)
        weights = np.array(rows.working_weights())
        return weights, weights * rows.working_residuals(), 0

    with np.errstate(all="ignore"):
        _, effects = factorize(observations, weigh, sweep(observations, weigh, True, add), columns)
    return float(effects @ effects)


def score_between(smaller: Regression, larger: Regression) -> float:
    """Rao's statistic for two separate fits, whose columns are set side by side for one pass."""
    frame, other = smaller.frame, larger.frame
    if (frame.part is None) != (other.part is None):
        raise ValueError('test="Rao" needs both fits made from the same data, or use test="LRT"')
    schema = replace(frame.schema, predictors=frame.schema.predictors + other.schema.predictors)
    part = None
    if frame.part and other.part:
        if not np.array_equal(frame.part.response, other.part.response):
            raise ValueError('test="Rao" needs the rows of the fits in one order; use test="LRT"')
        part = replace(frame.part, predictors=frame.part.predictors + other.part.predictors)
    shift, n_own = len(frame.schema.predictors), len(smaller.design.names)
    added = [
        replace(term, variables=tuple(variable + shift for variable in term.variables))
        for term in larger.design.terms
    ]
    design = Design([*smaller.design.terms, *added])
    both = Observations(
        replace(frame, schema=schema, part=part), design, smaller.observations.respond
    )
    at = Submodel.of(smaller.solution, np.arange(n_own), len(design.names))
    return score_statistic(
        both, smaller.family, at, n_own + np.flatnonzero(larger.solution.estimated)
    )
