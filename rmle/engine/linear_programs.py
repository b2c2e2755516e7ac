"""Linear programs with a constraint for each row, solved by looking at only a few of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from rmle.arrays import Floats
from rmle.engine.observations import Block, Observations

TOLERANCE = 1e-9


def maximise(
    observations: Observations,
    constraints: Callable[[Block], Floats],
    objective: Floats,
    bounds: Sequence[tuple[float, float]],
    zero: Floats | None = None,
) -> Floats | None:
    """The t that maximises objective · t, or `None` if that maximum is not positive.

    `constraints` gives rows [a, b], each meaning a · t + b ≥ 0, and each row of `zero` times t is
    0. This is Kelley's cutting-plane method: solve with the rows seen so far, then make a pass to
    fetch those that the solution breaks worst.
    """
    from scipy.optimize import linprog  # slow to import, and ordinary fits never come here

    seen = np.zeros((0, len(objective) + 1))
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
        broken = _most_broken(observations, constraints, np.append(result.x, 1))
        grown = np.unique(np.vstack([seen, broken]), axis=0)
        if len(grown) == len(seen):
            return result.x
        seen = grown


def _most_broken(
    observations: Observations, constraints: Callable[[Block], Floats], point: Floats
) -> Floats:
    most = 50 + 10 * len(point)

    def worst(rows: Floats) -> Floats:
        slack = rows @ point
        order = np.argpartition(slack, most)[:most] if len(rows) > most else np.arange(len(rows))
        return rows[order[slack[order] < -TOLERANCE]]

    return observations.fold(
        lambda block: worst(constraints(block)),
        lambda left, right: worst(np.vstack([left, right])),
        expands=True,
    )
