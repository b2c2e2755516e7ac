"""Newton's method with a line search, on the exact deviance plus a barrier at any edge."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from rmle.arrays import Floats
from rmle.engine.edges import distances
from rmle.engine.layout import Spread
from rmle.engine.least_squares import Triangle, cholesky, factorize, least_rcond, sweep
from rmle.engine.observations import Block
from rmle.engine.problem import Problem
from rmle.families.family import Family, Outcome
from rmle.sources.threads import add

_MOST_HALVINGS = 80
# Two digits of a step are enough, since the line search checks it.
_SOLVABLE = 1e-14
# As a part of a row's mean deviance. Along a flatter direction, a step would be all rounding.
_LEAST_CURVATURE = 1e-14


class Barrier(NamedTuple):
    """`strength` times -log(u) + u - 1, where u is a row's distance from an edge over `reach`.

    It is zero beyond u = 1, so that it never pushes a row to infinity. Its curvature takes the
    strength of the stage before, `stiffness`, which makes a stage's first step land on target.
    """

    strength: float
    stiffness: float
    reach: float


def descend(
    problem: Problem, coefficients: Floats, barrier: Barrier, most: int, flat_deviance: float
) -> tuple[Floats, float, int, bool]:
    """Newton steps to the minimum of deviance plus barrier; also how many, and whether it ended."""
    observations = problem.observations
    # Separated data have no minimum, and a deviance that falls to zero has to stop somewhere.
    floor = 1e-24 * flat_deviance
    if problem.family.dispersion:
        floor = max(1e-10, 1e-13 * flat_deviance)

    def at(point: Floats, barrier: Barrier, with_gram: bool, least: float | None = None) -> Any:
        weigh = _Newton(problem.family, observations.layout.spread(point), barrier, least)
        return weigh, sweep(observations, weigh, with_gram, add)

    sums = at(coefficients, barrier, True)[1]
    for iteration in range(most):
        objective, deviance = sums.totals
        if triangle := cholesky(sums.gram, problem.columns, least_rcond(observations)):
            effects = triangle.effects(sums.score)
        else:
            least = _LEAST_CURVATURE * deviance / problem.n_used
            weigh, convex = at(coefficients, barrier, True, least)
            if triangle := _blended(problem, sums.gram, convex.gram):
                effects = triangle.effects(sums.score)
            else:
                triangle, effects = factorize(observations, weigh, convex, problem.columns)
        step, promised = triangle.solve(effects), effects @ effects
        scale = min(deviance / problem.n_used, problem.family.dispersion or math.inf)
        if promised <= max(1e-12 * scale, floor * (not barrier.strength), barrier.strength / 100):
            return coefficients, deviance, iteration, True
        barrier = barrier._replace(stiffness=barrier.strength)
        step = _restrained(problem, coefficients, step)
        for halving in range(_MOST_HALVINGS):
            sums = at(coefficients + step, barrier, with_gram=halving == 0)[1]
            if sums.totals[0] < objective:
                break
            step, promised = step / 2, promised / 2
            if not promised > 1e-15 * (abs(objective) + flat_deviance):
                return coefficients, deviance, iteration, True  # the rest is lost in rounding
        else:
            return coefficients, deviance, iteration, False
        coefficients = coefficients + step
        if objective - sums.totals[0] < 1e-14 * objective:
            return coefficients, sums.totals[1], iteration + 1, True
        if halving:
            sums = at(coefficients, barrier, True)[1]
    return coefficients, sums.totals[1], most, False


def _blended(problem: Problem, observed: Floats, convex: Floats) -> Triangle | None:
    """Where the deviance curves downward, the nearer to the true curvature the longer the step."""
    if (observed.diagonal() < 0.99 * convex.diagonal()).any():
        for share in (0, 0.003, 0.03, 0.1, 0.3, 0.6):
            blend = observed + share * (convex - observed)
            if triangle := cholesky(blend, problem.columns, _SOLVABLE):
                return triangle
    return None


def _restrained(problem: Problem, coefficients: Floats, step: Floats) -> Floats:
    """As much of the step as stays short of any edge, and does not drown η in rounding.

    Where the deviance is nearly straight, a Newton step is huge.
    """
    family, layout = problem.family, problem.observations.layout
    spread, spread_step = layout.spread(coefficients), layout.spread(step)

    def on_block(block: Block) -> Any:
        eta, moves = block.eta(spread), block.x.times(spread_step)
        used_up = [(-sign * moves / distance).max() for sign, distance in distances(family, eta)]
        return np.array([np.abs(eta).max(), np.abs(moves).max(), max(used_up, default=0)])

    size, move, used_up = problem.observations.fold(on_block, np.maximum)
    if used_up >= 1:
        step, move = step * (0.9 / used_up), move * (0.9 / used_up)
    return step * min(1, (20 + 3 * size) / move) if family.has_unitless_eta else step


def exact_deviance(problem: Problem, coefficients: Floats) -> float:
    """R's deviance has a ceiling for each row, since its probabilities stop short of 0 and 1."""
    family, spread = problem.family, problem.observations.layout.spread(coefficients)
    return problem.observations.fold(
        lambda block: _terms(family, block.outcome, block.eta(spread)).deviance, add
    )


def curves_downward(problem: Problem, coefficients: Floats) -> bool:
    """Whether some row's deviance is concave there, which leaves room for other minima."""
    family, spread = problem.family, problem.observations.layout.spread(coefficients)

    def on_block(block: Block) -> bool:
        eta = block.eta(spread)
        terms = _terms(family, block.outcome, eta)
        return bool((_curvatures(family, block.outcome, eta, terms) < -0.01 * terms.expected).any())

    return problem.observations.fold(on_block, max)


class _Terms(NamedTuple):
    """A block's deviance, its rows' Fisher weights and scores, and the scale of each one's η."""

    deviance: float
    expected: Any
    scores: Floats
    scale: Any


def _terms(family: Family, outcome: Outcome, eta: Floats) -> _Terms:
    link, (y, weights, _) = family.link_functions, outcome
    if not (link.logs and family.has_exact_tails):
        mu = link.linkinv(eta)
        room = np.minimum(np.abs(mu), family.variance_functions.mu_range[1] - mu)
        expected, scores = family.working(outcome, eta, mu)
        return _Terms(
            family.deviance(outcome, mu), expected, scores, room / np.abs(link.mu_eta(eta))
        )
    weights = np.ones(len(y)) if weights is None else weights
    below, above, slope = link.logs(eta)
    # The bound keeps clear of subnormal numbers, which are very slow.
    up, down = (np.exp(np.maximum(slope - tail, -200)) for tail in (below, above))
    halves = -y * below - (1 - y) * above
    if (y * (1 - y)).any():
        halves -= special.entr(y) + special.entr(1 - y)
    scores = weights * (y * up - (1 - y) * down)
    return _Terms(2 * float(weights @ halves), weights * up * down, scores, 1 + np.abs(eta))


@dataclass(frozen=True, slots=True)
class _Newton:
    """Weights from the observed curvature, kept above any `least`, with the barrier's added."""

    family: Family
    spread: Spread
    barrier: Barrier
    least: float | None

    def __call__(self, block: Block) -> tuple[Floats, Floats, Any]:
        family, outcome, eta = self.family, block.outcome, block.eta(self.spread)
        deviance, expected, scores, scale = terms = _terms(family, outcome, eta)
        weights = _curvatures(family, outcome, eta, terms)
        if self.least is not None:
            weights = np.maximum(np.abs(weights), 1e-6 * expected)
            if family.has_unitless_eta:
                floor = self.least * np.sign(block.prior_weights()) / np.square(1 + np.abs(eta))
                weights = np.maximum(weights, floor)
            if family.has_exact_tails:
                # A row far on the wrong side pulls with no curvature to say how far to go.
                weights = np.maximum(weights, 1e-3 * np.abs(scores) / scale)
        objective, (strength, stiffness, reach) = deviance, self.barrier
        for sign, distance in distances(family, eta):
            rows = np.flatnonzero(~(distance >= reach))
            near, weights = distance[rows] / reach, weights + np.zeros(len(eta))
            objective += 2 * strength * (near - 1 - np.log(near)).sum()
            scores[rows] += sign * strength * (1 / near - 1) / reach
            weights[rows] += stiffness / np.square(distance[rows])
        return weights, scores, (objective, deviance)


def _curvatures(family: Family, outcome: Outcome, eta: Floats, terms: _Terms) -> Any:
    """The observed weights, from a difference of scores so that any link will serve."""
    if family.is_canonical:
        return terms.expected
    below, above = eta - 1e-4 * terms.scale, eta + 1e-4 * terms.scale
    weights = (_scores(family, outcome, below) - _scores(family, outcome, above)) / (above - below)
    return np.where(np.isfinite(weights), weights, terms.expected)


def _scores(family: Family, outcome: Outcome, eta: Floats) -> Floats:
    if family.has_exact_tails:
        return _terms(family, outcome, eta).scores
    return family.working(outcome, eta, family.link_functions.linkinv(eta)).scores
