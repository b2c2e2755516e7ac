"""Finding the maximum where R's path does not.

This is Newton's method with a line search, from a start that is known to be valid. Where the
valid η have an edge, a barrier that is weakened in stages keeps the rows inside (Fiacco and
McCormick, 1968), so that a maximum on the edge is reached from within.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from rmle.arrays import Floats
from rmle.engine.checks import has_run_away, on_plateau
from rmle.engine.edges import flat_eta, is_on_edge, room_at, valid_start
from rmle.engine.irls import Path
from rmle.engine.newton import Barrier, curves_downward, descend, exact_deviance
from rmle.engine.problem import Problem
from rmle.engine.restarts import reflected, scattered

MOST_ITERATIONS, _MOST_FOR_A_TRIAL = 500, 200
_MOST_CELLS_TO_SEARCH = 20_000
_BARRIER_STAGES = (1e-2, 1e-4, 1e-6, 1e-8, 1e-10)


class Recovery(NamedTuple):
    """`least` is the exact deviance. That of a model with one mean gives it a scale."""

    path: Path
    on_edge: bool
    least: float
    flat_deviance: float


class _Flat(NamedTuple):
    """A valid model whose η is as near to the one `level` as it can be."""

    level: float
    coefficients: Floats
    deviance: float


def recover(problem: Problem, path: Path | None, most: int) -> Recovery:
    """Maximise from the end of R's `path` if it was going well, and else from other starts too."""
    level = flat_eta(problem)
    state = valid_start(problem, level)
    flat = _Flat(level, state.coefficients, state.measures.deviance)
    continued = _continued(problem, path, flat, most) if path else None
    if path and continued and _is_sound(problem, path, continued.path):
        return continued
    best = _from(problem, flat.coefficients, flat.deviance, flat, most)
    if continued and not best.least <= continued.least * (1 + 1e-9):
        best = continued
    if _is_worth_searching(problem, best):
        for start in scattered(problem, flat.coefficients, level):
            found = _from(problem, start, flat.deviance, flat, min(most, _MOST_FOR_A_TRIAL))
            best = found if _is_better(problem, found, best) else best
    return _unstuck(problem, best, flat, most) if problem.family.wraps_around else best


def _continued(problem: Problem, path: Path, flat: _Flat, most: int) -> Recovery | None:
    if has_run_away(problem, path):
        return None
    if not (deviance := exact_deviance(problem, path.coefficients)) < flat.deviance:
        return None
    # R may have stuck fast on an edge, which a barrier method leaves only slowly.
    inward = 0.01 if problem.family.has_edge else 0.0
    start = path.coefficients + inward * (flat.coefficients - path.coefficients)
    return _from(problem, start, deviance, flat, most)


def _is_sound(problem: Problem, path: Path, continued: Path) -> bool:
    if path.warnings or not (path.descended and continued.converged):
        return False
    return not (on_plateau(problem, continued) or has_run_away(problem, continued))


def _is_worth_searching(problem: Problem, best: Recovery) -> bool:
    """Rival maxima are a trouble of small samples. A profile keeps to the maximum that it left."""
    if problem.n_used * len(problem.held) > _MOST_CELLS_TO_SEARCH or problem.held.any():
        return False
    return curves_downward(problem, best.path.coefficients)


def _is_better(problem: Problem, found: Recovery, best: Recovery) -> bool:
    is_lower = found.least < best.least - 1e-6 * best.least - 1e-9 * best.flat_deviance
    return is_lower and found.path.converged and not has_run_away(problem, found.path)


def _unstuck(problem: Problem, best: Recovery, flat: _Flat, most: int) -> Recovery:
    # A start well across is quick to converge, but may lie in a worse valley than one just across.
    for depth in (flat.level, 1e3 * flat.level):
        while (start := reflected(problem, best.path.coefficients, depth)) is not None:
            found = _from(problem, start, best.least, flat, most)
            if not found.least < best.least * (1 - 1e-9):
                break
            best = found
    return best


def _from(problem: Problem, start: Floats, deviance: float, flat: _Flat, most: int) -> Recovery:
    family, coefficients, iterations = problem.family, start, 0
    reach = room_at(family, flat.level) / 10
    earlier, stiffness = coefficients, None
    for stage in _BARRIER_STAGES if family.has_edge else (0.0,):
        strength = stage * max(deviance, 1e-6 * flat.deviance, 1e-300) / problem.n_used
        barrier = Barrier(strength, stiffness or strength, reach)
        before, deviance_before, stiffness = coefficients, deviance, strength
        coefficients, deviance, taken, converged = descend(
            problem, coefficients, barrier, most - iterations, flat.deviance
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
    on_edge = is_on_edge(problem, coefficients, earlier, reach)
    return Recovery(found, on_edge, deviance, flat.deviance)
