"""A likelihood to be maximised, and its state at given coefficients."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rmle.arrays import Floats, Integers
from rmle.engine.layout import Spread
from rmle.engine.least_squares import Sums, Triangle, Weigh, factorize, sweep
from rmle.engine.observations import Block, Observations
from rmle.families.family import Family
from rmle.families.variances import Weights

_FEWEST_ROWS_TO_SPARE_A_PASS, _MOST_CANCELLATION = 10_000, 1e4


@dataclass(slots=True)
class Measures:
    """What a pass totals: `lightest` is the least working weight, and `valid` is about η."""

    deviance: float
    pearson: float
    lightest: float
    valid: bool

    def merge(self, other: Measures) -> Measures:
        return Measures(
            self.deviance + other.deviance,
            self.pearson + other.pearson,
            min(self.lightest, other.lightest),
            self.valid and other.valid,
        )


@dataclass(slots=True, eq=False)
class State:
    """The model at `coefficients` or, if it is `initial`, at the starting means."""

    coefficients: Floats
    initial: bool
    weigh: Weigh
    sums: Sums
    measures: Measures

    @property
    def usable(self) -> bool:
        return self.measures.valid and math.isfinite(self.measures.deviance)


@dataclass(slots=True, eq=False)
class Problem:
    """Only the coefficients of `columns` (`None` for all) move; the others stay as in `held`."""

    observations: Observations
    family: Family
    n_used: int
    held: Floats
    columns: Integers | None = None

    @property
    def df_residual(self) -> int:
        return self.n_used - len(self.held if self.columns is None else self.columns)

    def at(self, coefficients: Floats | None, with_gram: bool = True) -> State:
        """The state at some coefficients or, for `None`, at the starting means."""
        initial = coefficients is None
        coefficients = self.held if coefficients is None else coefficients
        weigh = _Weigher(self.family, self.observations.layout.spread(coefficients), initial)
        sums = sweep(self.observations, weigh, with_gram, Measures.merge)
        return State(coefficients, initial, weigh, sums, sums.totals)

    def after_least_squares(
        self, state: State, triangle: Triangle, effects: Floats
    ) -> State | None:
        """The state at the end of a linear model's step, if that is known without a pass.

        The squared residuals are those before the step less the squared effects. That difference
        loses the digits by which the step's terms outweigh the residuals, so they must not by much.
        """
        if not self.family.is_linear or self.n_used < _FEWEST_ROWS_TO_SPARE_A_PASS:
            return None
        step = triangle.solve(effects)
        left = state.measures.pearson - float(effects.dot(effects))
        if not triangle.size_of(step) ** 2 < _MOST_CANCELLATION * left < math.inf:
            return None
        coefficients = state.coefficients + step
        weigh = _Weigher(self.family, self.observations.layout.spread(coefficients), False)
        measures = Measures(left, left, state.measures.lightest, True)
        sums = Sums(np.zeros(len(step)), state.sums.gram, measures)
        return State(coefficients, False, weigh, sums, measures)

    def factorize(self, state: State) -> tuple[Triangle, Floats]:
        if state.sums.gram is None:
            state = self.at(state.coefficients)
        return factorize(self.observations, state.weigh, state.sums, self.columns)

    def dispersion(self, state: State) -> float:
        """The dispersion that standard errors would have if the fit stopped at `state`."""
        if self.family.dispersion is not None:
            return self.family.dispersion
        return state.measures.pearson / self.df_residual if self.df_residual > 0 else 0.0


def starting_eta(family: Family, block: Block) -> Floats:
    extras, (y, weights, trials) = block.part.extras, block.outcome
    if "etastart" in extras:
        return extras["etastart"][block.rows]
    if "mustart" in extras:
        means = extras["mustart"][block.rows]
    else:
        # R starts `cbind(successes, failures)` from the counts alone, whatever their weights.
        weights = weights if trials is None else trials
        means = family.variance_functions.mustart(y, 1.0 if weights is None else weights)
    return family.link_functions.linkfun(means)


@dataclass(slots=True, eq=False)
class _Weigher:
    family: Family
    spread: Spread
    initial: bool

    def __call__(self, block: Block) -> tuple[Any, Floats, Measures]:
        family, outcome = self.family, block.outcome
        eta = starting_eta(family, block) if self.initial else block.eta(self.spread)
        mu = family.link_functions.linkinv(eta)
        weights, scores = family.working(outcome, eta, mu)
        lightest = weights if isinstance(weights, float) else weights.item(weights.argmin())
        valid = True
        if family.has_edge:
            low, high = family.eta_range
            valid = (low == -math.inf or eta.min() > low) and (high == math.inf or eta.max() < high)
        if self.initial:
            # The starting η is no Xβ, so the first step has to cover the gap between them too.
            if any(map(np.count_nonzero, self.spread)):
                eta = eta - block.eta(self.spread)
            elif block.offset is not None:
                eta = eta - block.offset
            scores = scores + weights * eta
        pearson = _pearson(weights, scores, lightest) if family.dispersion is None else 0.0
        return weights, scores, Measures(family.deviance(outcome, mu), pearson, lightest, valid)


def _pearson(weights: Weights, scores: Floats, lightest: float) -> float:
    if isinstance(weights, float):
        return scores.dot(scores) / weights
    return scores.dot(scores / (weights if lightest > 0 else np.where(weights > 0, weights, 1)))
