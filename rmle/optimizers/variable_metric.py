"""BFGS with a backtracking search: algorithm 21 of Nash, *Compact Numerical Methods* (1990)."""

from __future__ import annotations

import math

import numpy as np

from rmle.arrays import Floats
from rmle.optimizers.problem import Control, Problem, Search, dot, is_same_point

STEP_REDUCTION = 0.2
ACCEPTABLE_DECREASE = 1e-4


def variable_metric(problem: Problem, start: Floats, control: Control) -> Search:
    """Minimise by BFGS, going back to steepest descent when stuck and every 2n steps."""
    x, size = start, len(start)
    best = problem.value(x)
    if control.maxit == 0:
        return Search(x, best, 1, 1, 0)
    if control.trace:
        print(f"initial  value {best:f} ")
    gradient = problem.gradient(x)
    evaluations = iteration = restarted_at = 1
    while True:
        if restarted_at == iteration:
            inverse_hessian = np.eye(size)
        direction = -dot(inverse_hessian, gradient)
        slope = dot(direction, gradient)
        progressed = False
        if slope < 0:
            x, value, length, tries = backtrack(problem, x, best, direction, slope)
            evaluations += tries
            change = abs(value - best) if value > control.abstol else 0.0
            enough = change > control.reltol * (abs(best) + control.reltol)
            progressed = enough and length > 0
            if progressed or (not enough and math.isfinite(value)):
                best = value
        if progressed:
            previous, gradient = gradient, problem.gradient(x)
            iteration += 1
            if not _update(inverse_hessian, length * direction, gradient - previous):
                restarted_at = iteration
        if control.trace and iteration % control.REPORT == 0:
            print(f"iter{iteration:4d} value {best:f}")
        if iteration >= control.maxit or (not progressed and restarted_at == iteration):
            break
        if not progressed or iteration - restarted_at > 2 * size:
            restarted_at = iteration
    converged = iteration < control.maxit
    if control.trace:
        print(f"final  value {best:f} ")
        print("converged" if converged else f"stopped after {iteration} iterations")
    return Search(x, best, evaluations, iteration, 0 if converged else 1)


def backtrack(
    problem: Problem, x: Floats, best: float, direction: Floats, slope: float, length: float = 1.0
) -> tuple[Floats, float, float, int]:
    """The last point and value tried, the step length (0 if none would do) and the tries made."""
    value, tries = best, 0
    while length > 0:
        point = x + length * direction
        if is_same_point(x, point):
            return point, value, 0.0, tries
        value = problem.value(point)
        tries += 1
        if math.isfinite(value) and value <= best + slope * length * ACCEPTABLE_DECREASE:
            return point, value, length, tries
        length *= STEP_REDUCTION
    return x, best, 0.0, tries


def _update(inverse_hessian: Floats, step: Floats, change: Floats) -> bool:
    """Apply the BFGS formula in place, unless it would spoil positive definiteness."""
    curvature = dot(step, change)
    if not curvature > 0:
        return False
    image = dot(inverse_hessian, change)
    weight = 1.0 + dot(image, change) / curvature
    terms = np.outer(weight * step, step) - np.outer(image, step) - np.outer(step, image)
    # Rounding differs across the diagonal, so one triangle stands for both.
    inverse_hessian += np.where(np.tri(len(step), dtype=bool), terms, terms.T) / curvature
    return True
