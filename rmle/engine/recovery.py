"""Finding the maximum where R's path does not.

This is Newton's method with a line search, from a start that is known to be valid. Where the
valid η have an edge, a barrier that is weakened in stages keeps the rows inside (Fiacco and
McCormick, 1968), so that a maximum on the edge is reached from within.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rmle.arrays import Floats
from rmle.engine.checks import has_run_away, on_plateau
from rmle.engine.edges import distances, flat_eta, is_on_edge, valid_start
from rmle.engine.irls import Path
from rmle.engine.newton import Barrier, descend, exact_deviance
from rmle.engine.problem import Problem

MOST_ITERATIONS = 500
_BARRIER_STAGES = (1e-2, 1e-4, 1e-6, 1e-8, 1e-10)


class Recovery(NamedTuple):
    """`least` is the exact deviance. That of a model with one mean gives it a scale."""

    path: Path
    on_edge: bool
    least: float
    flat_deviance: float


def recover(problem: Problem, path: Path | None, most: int) -> Recovery:
    """Maximise from the end of R's `path` if it was going well, and else from a flat model."""
    level = flat_eta(problem)
    flat = valid_start(problem, level)
    flat_deviance = flat.measures.deviance

    def afresh() -> Recovery:
        return _from(problem, flat.coefficients, flat_deviance, level, flat_deviance, most)

    if path is None or has_run_away(problem, path):
        return afresh()
    if not (deviance := exact_deviance(problem, path.coefficients)) < flat_deviance:
        return afresh()
    # R may have stuck fast on an edge, which a barrier method leaves only slowly.
    inward = 0.01 if problem.family.has_edge else 0.0
    start = path.coefficients + inward * (flat.coefficients - path.coefficients)
    found = _from(problem, start, deviance, level, flat_deviance, most)
    went_smoothly = found.path.converged and path.descended and not path.warnings
    is_sound = went_smoothly and not on_plateau(problem, found.path)
    if is_sound and not has_run_away(problem, found.path):
        return found
    other = afresh()
    return other if other.least <= found.least * (1 + 1e-9) else found


def _from(
    problem: Problem, start: Floats, deviance: float, level: float, flat_deviance: float, most: int
) -> Recovery:
    family, coefficients, iterations = problem.family, start, 0
    reach = min((d.item() for _, d in distances(family, np.array([level]))), default=math.inf) / 10
    earlier, stiffness = coefficients, None
    for stage in _BARRIER_STAGES if family.has_edge else (0.0,):
        strength = stage * max(deviance, 1e-6 * flat_deviance, 1e-300) / problem.n_used
        barrier = Barrier(strength, stiffness or strength, reach)
        before, deviance_before, stiffness = coefficients, deviance, strength
        coefficients, deviance, taken, converged = descend(
            problem, coefficients, barrier, most - iterations, flat_deviance
        )
        iterations += taken
        # A stage that stalls in rounding says nothing about which rows are closing in on an edge.
        if not (taken and math.isclose(deviance, deviance_before, rel_tol=1e-14)):
            earlier = before
    state = problem.at(coefficients)
    triangle, effects = problem.factorize(state)
    found = Path(
        coefficients, state.measures.deviance, triangle, state, state, effects, max(iterations, 1),
        converged,
    )  # fmt: skip
    return Recovery(
        found, is_on_edge(problem, coefficients, earlier, reach), deviance, flat_deviance
    )
