"""Linear programs with a constraint for each row, solved by looking at only a few of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from rmle.arrays import Floats

# Runs a task on each of some arrays of rows, and combines the results.
Rows: TypeAlias = Callable[[Callable[[Floats], Any], Callable[[Any, Any], Any]], Any]

TOLERANCE = 1e-9


def in_memory(rows: Floats) -> Rows:
    return lambda task, _: task(rows)


def mapped(rows: Rows, change: Callable[[Floats], Floats]) -> Rows:
    return lambda task, combine: rows(lambda some: task(change(some)), combine)


def maximise(
    constraints: Rows,
    objective: Floats,
    bounds: Sequence[tuple[float, float]],
    zero: Floats | None = None,
    near: Floats | None = None,
) -> Floats | None:
    """The t that maximises objective · t, or `None` if that maximum is not positive.

    Each row [a, b] of `constraints` means a · t + b ≥ 0, and each row of `zero` times t is 0. This
    is Kelley's cutting-plane method: solve with the rows seen so far, then make a pass to fetch
    those that the solution breaks worst. It starts from those that are tightest at `near`.
    """
    from scipy.optimize import linprog  # slow to import, and ordinary fits never come here

    near = np.sign(objective) if near is None else near
    seen = _most_broken(constraints, np.append(near, 1), below=np.inf)
    while True:
        result = linprog(
            -objective,
            A_ub=-seen[:, :-1],
            b_ub=seen[:, -1],
            A_eq=zero,
            b_eq=None if zero is None else np.zeros(len(zero)),
            bounds=bounds,
            options={"primal_feasibility_tolerance": TOLERANCE / 10},
        )
        if not result.success or -result.fun <= 10 * TOLERANCE:
            return None
        broken = _most_broken(constraints, np.append(result.x, 1), below=-TOLERANCE)
        known = {row.tobytes() for row in seen}
        new = [row for row in broken if row.tobytes() not in known]
        if not new:
            return result.x
        seen = np.vstack([seen, *new])


def _most_broken(constraints: Rows, point: Floats, below: float) -> Floats:
    most = 50 + min(10 * len(point), 1000 + len(point))

    def worst(rows: Floats) -> Floats:
        slack = rows @ point
        order = np.argpartition(slack, most)[:most] if len(rows) > most else np.arange(len(rows))
        return rows[order[slack[order] < below]]

    return constraints(worst, lambda left, right: worst(np.vstack([left, right])))
