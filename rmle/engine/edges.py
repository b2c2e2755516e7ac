"""The region of valid η: a start inside it, and whether a fit lies on its edge."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rmle.arrays import Floats
from rmle.engine import linear_programs
from rmle.engine.irls import SLIGHT
from rmle.engine.least_squares import Triangle, factorize, sweep
from rmle.engine.observations import Block
from rmle.engine.problem import Problem, State
from rmle.families.family import Family
from rmle.sources.threads import add


def distances(family: Family, eta: Floats) -> list[tuple[float, Floats]]:
    """For each finite end of the valid η, the direction away from it and each row's distance."""
    ends = zip((1.0, -1.0), family.eta_range)
    return [(sign, sign * (eta - end)) for sign, end in ends if math.isfinite(end)]


def room_at(family: Family, eta: float) -> float:
    """The distance from one η to the nearest edge."""
    low, high = family.eta_range
    return min(eta - low, high - eta)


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


def is_on_edge(problem: Problem, coefficients: Floats, earlier: Floats, reach: float) -> bool:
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


def flat_eta(problem: Problem) -> float:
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


def fit_eta(problem: Problem, aim: Callable[[Block], tuple[Any, Any]]) -> tuple[Triangle, Floats]:
    """The change of coefficients that comes nearest to the moves of η and weights in `aim`."""

    def weigh(block: Block) -> Any:
        moves, weights = aim(block)
        weights = weights * np.sign(block.prior_weights())
        return weights, weights * moves, None

    sums = sweep(problem.observations, weigh, True, add)
    triangle, effects = factorize(problem.observations, weigh, sums, problem.columns)
    return triangle, triangle.solve(effects)


def valid_start(problem: Problem, level: float) -> State:
    """The least-squares fit of a constant η or, if that is not valid, a valid point toward it."""
    spread = problem.observations.layout.spread(problem.held)
    triangle, change = fit_eta(problem, lambda block: (level - block.eta(spread), 1.0))
    flat = problem.held + change
    if (state := problem.at(flat, with_gram=False)).usable:
        return state
    if problem.family.has_edge and len(triangle.upper):
        # Where the columns can make a constant, a shift along it is all that one edge needs.
        shift = fit_eta(problem, lambda block: (1.0, 1.0))[1][None]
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
    spread, spread_directions = layout.spread(flat), layout.spread(directions)
    size = problem.observations.fold(lambda block: np.abs(block.eta(spread)).max(), max)
    # Beside large offsets, a tiny margin would be lost in rounding.
    margin = max(room_at(family, level), 1e-6 * size)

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
    for side in 10.0 ** np.arange(13):
        bounds = [*[(-side, side)] * len(directions), (-1, 1)]
        if (solution := linear_programs.maximise(constraints, objective, bounds)) is not None:
            return flat + margin * solution[:-1] @ directions
    return None
