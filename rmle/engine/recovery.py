"""Finding the maximum where R's path does not.

This is Newton's method with a line search, from a start that is known to be valid. Where the
valid η have an edge, a barrier that is weakened in stages keeps the rows inside (Fiacco and
McCormick, 1968), so that a maximum on the edge is reached from within.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rmle.arrays import Floats
from rmle.engine import linear_programs
from rmle.engine.irls import SLIGHT, Path
from rmle.engine.layout import Spread
from rmle.engine.least_squares import Triangle, cholesky, factorize, least_rcond, sweep
from rmle.engine.observations import Block
from rmle.engine.problem import Problem, State
from rmle.engine.rank import column_lengths
from rmle.families.family import Family, Outcome
from rmle.sources.threads import add

MOST_ITERATIONS = 500
_BARRIER_STAGES = (1e-2, 1e-4, 1e-6, 1e-8, 1e-10)
_MOST_HALVINGS = 80


class Recovery(NamedTuple):
    """`flat_deviance`, that of a model with one mean, gives a scale in the response's units."""

    path: Path
    on_edge: bool
    flat_deviance: float


class Barrier(NamedTuple):
    """`strength` times -log(u) + u - 1, where u is a row's distance from an edge over `reach`.

    It is zero beyond u = 1, so that it never pushes a row to infinity. Its curvature takes the
    strength of the stage before, `stiffness`, which makes a stage's first step land on target.
    """

    strength: float
    stiffness: float
    reach: float


def distances(family: Family, eta: Floats) -> list[tuple[float, Floats]]:
    """For each finite end of the valid η, the direction away from it and each row's distance."""
    ends = zip((1.0, -1.0), family.eta_range)
    return [(sign, sign * (eta - end)) for sign, end in ends if math.isfinite(end)]


def nears_edge(problem: Problem, coefficients: Floats, step: Floats) -> bool:
    """Whether some row is so near an edge that `step`, or rounding, is not slight beside that."""
    family, layout = problem.family, problem.observations.layout
    spread, spread_step = layout.spread(coefficients), layout.spread(step)

    def on_block(block: Block) -> bool:
        moves = np.abs(block.x.times(spread_step))
        return any(
            (moves > SLIGHT * distance).any() or distance.min() < 1e-13 * distance.max()
            for _, distance in distances(family, block.eta(spread))
        )

    return problem.observations.fold(on_block, max)


def _is_on_edge(problem: Problem, coefficients: Floats, earlier: Floats, reach: float) -> bool:
    """Whether a row has reached an edge, or closes in on it as fast as the barrier weakens."""
    family, layout = problem.family, problem.observations.layout
    spread, spread_earlier = layout.spread(coefficients), layout.spread(earlier)

    def on_block(block: Block) -> bool:
        def pull(eta: Floats) -> Floats:
            mu = family.link_functions.linkinv(eta)
            return np.abs(family.working(block.outcome, eta, mu).scores)

        eta, before = block.eta(spread), block.eta(spread_earlier)
        for sign, distance in distances(family, eta):
            is_close = (distance < 1e-8 * reach) | (sign * (before - eta) > distance / 2)
            # A row whose score grows without limit there can only ever be near the edge.
            near, nearer = (pull(eta + sign * (x * reach - distance)) for x in (1e-6, 1e-10))
            if (is_close & (nearer <= 2 * near)).any():
                return True
        return False

    return family.has_edge and problem.observations.fold(on_block, max)


def recover(problem: Problem, path: Path | None, most: int) -> Recovery:
    """Maximise from the end of R's `path` if it was going well, and else from a flat model."""
    level = _flat_eta(problem)
    flat = _valid_start(problem, level)
    flat_deviance = flat.measures.deviance

    def afresh() -> Recovery:
        return _from(problem, flat.coefficients, flat_deviance, level, flat_deviance, most)

    if path is None or not path.deviance < flat_deviance or has_run_away(problem, path):
        return afresh()
    # R may have stuck fast on an edge, which a barrier method leaves only slowly.
    inward = 0.01 if problem.family.has_edge else 0.0
    start = path.coefficients + inward * (flat.coefficients - path.coefficients)
    found = _from(problem, start, path.deviance, level, flat_deviance, most)
    if found.path.converged and path.descended and not on_plateau(problem, found.path):
        return found
    other = afresh()
    return other if other.path.deviance <= found.path.deviance * (1 + 1e-9) else found


def has_run_away(problem: Problem, path: Path) -> bool:
    """Whether the coefficients are so large that an η without units is lost in their rounding."""
    if not 0 < problem.family.linkinv(0.0) < math.inf:
        return False
    size = np.abs(path.coefficients) @ column_lengths(problem.observations)
    return not size < 1e12 * math.sqrt(problem.n_used)


def on_plateau(problem: Problem, path: Path) -> bool:
    """Whether some mean may be so far out that its row's deviance has levelled off.

    A step can overshoot to there and never feel a pull back, if that deviance has a ceiling.
    """
    if problem.family.has_edge or problem.family.has_constant_weights:
        return False
    if path.last.measures.lightest * problem.n_used > 1e-6 * path.deviance:
        return False
    far, further = (problem.family.dev_resids(0.5, [1 / mu, mu]) for mu in (1e20, 1e40))
    return bool(np.isclose(far, further).any())


def _from(
    problem: Problem, start: Floats, deviance: float, level: float, flat_deviance: float, most: int
) -> Recovery:
    family, coefficients, iterations = problem.family, start, 0
    reach = min((d.item() for _, d in distances(family, np.array([level]))), default=math.inf) / 10
    earlier, stiffness = coefficients, None
    for stage in _BARRIER_STAGES if family.has_edge else (0.0,):
        strength = stage * max(deviance, 1e-6 * flat_deviance, 1e-300) / problem.n_used
        barrier = Barrier(strength, stiffness or strength, reach)
        earlier, stiffness = coefficients, strength
        coefficients, deviance, taken, converged = _descend(
            problem, coefficients, barrier, most - iterations, flat_deviance
        )
        iterations += taken
    state = problem.at(coefficients)
    triangle, effects = problem.factorize(state)
    found = Path(
        coefficients, state.measures.deviance, triangle, state, state, effects, max(iterations, 1),
        converged,
    )  # fmt: skip
    return Recovery(found, _is_on_edge(problem, coefficients, earlier, reach), flat_deviance)


def _descend(
    problem: Problem, coefficients: Floats, barrier: Barrier, most: int, flat_deviance: float
) -> tuple[Floats, float, int, bool]:
    """Newton steps to the minimum of deviance plus barrier; also how many, and whether it ended."""
    observations = problem.observations

    def at(point: Floats, barrier: Barrier, with_gram: bool, convex: bool = False) -> Any:
        weigh = _Newton(problem.family, observations.layout.spread(point), barrier, convex)
        return weigh, sweep(observations, weigh, with_gram, add)

    sums = at(coefficients, barrier, True)[1]
    for iteration in range(most):
        objective, deviance = sums.totals
        if triangle := cholesky(sums.gram, problem.columns, least_rcond(observations)):
            effects = triangle.effects(sums.score)
        else:
            convex = at(coefficients, barrier, True, convex=True)
            triangle, effects = factorize(observations, *convex, problem.columns)
        step, promised = triangle.solve(effects), effects @ effects
        scale = min(deviance / problem.n_used, problem.family.dispersion or math.inf)
        # Separated data have no minimum, and a deviance that falls to zero has to stop somewhere.
        floor = (
            max(1e-10, 1e-13 * flat_deviance)
            if problem.family.dispersion
            else 1e-24 * flat_deviance
        )
        if promised <= max(1e-12 * scale, floor * (not barrier.strength), barrier.strength / 100):
            return coefficients, deviance, iteration, True
        barrier = barrier._replace(stiffness=barrier.strength)
        for halving in range(_MOST_HALVINGS):
            sums = at(coefficients + step, barrier, with_gram=halving == 0)[1]
            if sums.totals[0] < objective:
                break
            step, promised = step / 2, promised / 2
            if not promised > 1e-15 * objective:
                return coefficients, deviance, iteration, True  # the rest is lost in rounding
        else:
            return coefficients, deviance, iteration, False
        coefficients = coefficients + step
        if halving:
            sums = at(coefficients, barrier, True)[1]
    return coefficients, sums.totals[1], most, False


@dataclass(frozen=True, slots=True)
class _Newton:
    """Weights from the observed curvature, kept positive if `convex`, with the barrier's added."""

    family: Family
    spread: Spread
    barrier: Barrier
    convex: bool

    def __call__(self, block: Block) -> tuple[Floats, Floats, Any]:
        family, outcome, eta = self.family, block.outcome, block.eta(self.spread)
        mu = family.link_functions.linkinv(eta)
        expected, scores = family.working(outcome, eta, mu)
        weights = expected if family.is_canonical else _curvature(family, outcome, eta, mu)
        weights = np.where(np.isfinite(weights), weights, expected)
        if self.convex:
            weights = np.maximum(np.abs(weights), 1e-6 * expected)
        deviance = objective = family.deviance(outcome, mu)
        strength, stiffness, reach = self.barrier
        for sign, distance in distances(family, eta):
            near = np.minimum(distance / reach, 1)
            objective += 2 * strength * (near - 1 - np.log(near)).sum()
            scores = scores + sign * strength * (1 / near - 1) / reach
            weights = weights + stiffness * (near < 1) / np.square(distance)
        return weights, scores, (objective, deviance)


def _curvature(family: Family, outcome: Outcome, eta: Floats, mu: Floats) -> Floats:
    """Minus the derivative of each row's score, by differences, so that any link will serve."""
    link = family.link_functions
    room = np.minimum(np.abs(mu), family.variance_functions.mu_range[1] - mu)
    shift = 1e-4 * room / np.abs(link.mu_eta(eta))
    below, above = (
        family.working(outcome, moved, link.linkinv(moved)).scores
        for moved in (eta - shift, eta + shift)
    )
    return (below - above) / ((eta + shift) - (eta - shift))


def _flat_eta(problem: Problem) -> float:
    """The η of a model with one mean: the response's if that is valid, or else one of its size."""
    family = problem.family

    def on_block(block: Block) -> Any:
        y, weights = block.outcome.y, block.prior_weights()
        return np.array([y @ weights, np.abs(y) @ weights, weights.sum()])

    total, size, weight = problem.observations.fold(on_block, add)
    low, high = family.eta_range
    for mean in (total / weight, size / weight, 0.5, 1.0):
        if low < (eta := family.linkfun(mean)) < high:
            return eta
    raise ValueError(f"the {family.link} link gives no valid mean for the {family.family} family")


def _valid_start(problem: Problem, level: float) -> State:
    """The least-squares fit of a constant η or, if that is not valid, a valid point toward it."""
    observations, spread = problem.observations, problem.observations.layout.spread(problem.held)

    def fit_to(target: Callable[[Block], Any]) -> tuple[Triangle, Floats]:
        def weigh(block: Block) -> Any:
            weights = np.sign(block.prior_weights())
            return weights, weights * target(block), None

        sums = sweep(observations, weigh, True, add)
        triangle, effects = factorize(observations, weigh, sums, problem.columns)
        return triangle, triangle.solve(effects)

    triangle, change = fit_to(lambda block: level - block.eta(spread))
    flat = problem.held + change
    if (state := problem.at(flat, with_gram=False)).usable:
        return state
    if problem.family.has_edge and len(triangle.upper):
        # Where the columns can make a constant, a shift along it is all that one edge needs.
        shift = fit_to(lambda block: 1.0)[1][None]
        for directions in (lambda: shift, lambda: triangle.root().T * math.sqrt(problem.n_used)):
            inside = _inside(problem, flat, directions(), level)
            if inside is not None and (state := problem.at(inside, with_gram=False)).usable:
                return state
    raise no_valid_start(problem.family)


def no_valid_start(family: Family) -> ValueError:
    return ValueError(
        f"no valid set of coefficients has been found: with the {family.link} link, none gives "
        f"every row a valid {family.family} mean. Add an intercept, check the offset, or use "
        "another link"
    )


def _inside(problem: Problem, flat: Floats, directions: Floats, level: float) -> Floats | None:
    """Coefficients near `flat` that keep every row as far from the edges as `level`, if they can.

    Each of `directions` moves a typical η by 1.
    """
    family, layout = problem.family, problem.observations.layout
    margin = min(d.item() for _, d in distances(family, np.array([level])))
    spread, spread_directions = layout.spread(flat), layout.spread(directions)

    def rows_of(block: Block) -> Floats:
        moves = block.x.times(spread_directions)
        rows = [
            np.vstack([sign * moves, np.full(len(block), -1), distance / margin])
            for sign, distance in distances(family, block.eta(spread))
        ]
        return np.hstack(rows).T

    def constraints(task: Callable[[Floats], Any], combine: Callable[[Any, Any], Any]) -> Any:
        return problem.observations.fold(lambda block: task(rows_of(block)), combine, expands=True)

    objective = np.append(np.zeros(len(directions)), 1)
    # A linear program ends in a corner of its box, so the box is kept as small as will do.
    for size in 10.0 ** np.arange(13):
        bounds = [*[(-size, size)] * len(directions), (-1, 1)]
        if (solution := linear_programs.maximise(constraints, objective, bounds)) is not None:
            return flat + margin * solution[:-1] @ directions
    return None
