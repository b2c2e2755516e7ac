"""Conjugate gradients: algorithm 22 of Nash, *Compact Numerical Methods* (1990)."""

from __future__ import annotations

import math

import numpy as np

from rmle.arrays import Floats
from rmle.optimizers.problem import Control, Problem, Search, dot
from rmle.optimizers.variable_metric import backtrack

UPDATES = {1: "Fletcher Reeves", 2: "Polak Ribiere", 3: "Beale Sorenson"}
_STEP_GROWTH = 1.7


def conjugate_gradients(problem: Problem, start: Floats, control: Control) -> Search:
    """Minimise in cycles of n steps, until steepest descent at the start of one gains nothing."""
    x = origin = start
    best = problem.value(x)
    if control.maxit <= 0:
        return Search(x, best, 0, 0, 0)
    tolerance = control.reltol * len(x) * math.sqrt(control.reltol)
    if control.trace:
        print("  Conjugate gradients function minimizer")
        print(f"Method: {UPDATES[control.type]}")
        print(f"tolerance used in gradient test={tolerance:g}")
    evaluations, gradients, finished = 1, 0, False
    while not finished:
        direction = previous = np.zeros(len(x))
        length, cycle_start = 1.0, gradients
        for _ in range(len(x)):
            if control.trace:
                print(f"{gradients} {evaluations} {best:f}\nparameters {_wrapped(x)}")
            gradients += 1
            if gradients > control.maxit:
                # R pairs the last value with the point before it.
                return Search(origin, best, evaluations, gradients, 1)
            origin, gradient = x, problem.gradient(x)
            change = gradient - previous
            top = dot(gradient, gradient if control.type == 1 else change)
            bottom = dot(direction, change) if control.type == 3 else dot(previous, previous)
            previous, moved = gradient, False
            if top > tolerance:
                direction = direction * (top / bottom if bottom > 0 else 1.0) - gradient
                x, best, length, tries = _line_search(
                    problem, x, best, direction, dot(direction, gradient), length, control.trace
                )
                evaluations += tries
                moved, length = length > 0, min(_STEP_GROWTH * length, 1.0)
            if not moved:
                break
        finished = gradients == cycle_start + 1 and (not moved or best <= control.abstol)
    if control.trace:
        print("Exiting from conjugate gradients minimizer")
        print(f"    {evaluations} function evaluations used")
        print(f"    {gradients} gradient evaluations used")
    return Search(origin, best, evaluations, gradients, 0)


def _line_search(
    problem: Problem,
    x: Floats,
    best: float,
    direction: Floats,
    slope: float,
    length: float,
    trace: int,
) -> tuple[Floats, float, float, int]:
    """Backtrack to an acceptable point, then try once more between it and `x`."""
    point, value, length, tries = backtrack(problem, x, best, direction, slope, length)
    marks = "*" * (tries - (length > 0))
    if length == 0:
        value = best
    elif slope < 0:
        # R's parabola takes the two ends to be level, so its vertex is always half way.
        halfway = x - slope * length * length / (-2 * slope * length) * direction
        f_halfway = problem.value(halfway)
        tries += 1
        marks += " i< " if f_halfway < value else " i> "
        if f_halfway < value:
            point, value = halfway, f_halfway
    if trace:
        print(marks, end="")
    return point, value, length, tries


def _wrapped(x: Floats) -> str:
    lines = (x[first : first + 7] for first in range(0, len(x), 7))
    return "\n".join("".join(f"{value:10.5f} " for value in line) for line in lines)
