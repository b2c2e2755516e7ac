"""R's `optim` and `optimHess` on plain arrays, for models that must follow R's path exactly.

Nothing here checks its input or second-guesses the result:

    control = Control(parscale=scales, ndeps=1e-3, reltol=1e-8, maxit=100)
    found = search("BFGS", objective, start, control)
    hessian = difference_hessian(objective, found.par, control)
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from rmle.arrays import Floats
from rmle.optimizers.annealing import annealing
from rmle.optimizers.conjugate import conjugate_gradients
from rmle.optimizers.limited_memory import limited_memory
from rmle.optimizers.problem import Control, Gradient, Objective, Problem, Search
from rmle.optimizers.simplex import nelder_mead
from rmle.optimizers.variable_metric import variable_metric

METHODS: dict[str, Callable[[Problem, Floats, Control], Search]] = {
    "Nelder-Mead": nelder_mead,
    "BFGS": variable_metric,
    "CG": conjugate_gradients,
    "L-BFGS-B": limited_memory,
    "SANN": annealing,
}


def search(
    method: str,
    fn: Objective,
    start: Floats,
    control: Control,
    gr: Gradient | None = None,
    lower: Any = -math.inf,
    upper: Any = math.inf,
) -> Search:
    """Minimise `fn` from `start`, where it must be finite, as R's `optim` does."""
    problem = Problem(fn, gr, len(start), control, lower, upper)
    with np.errstate(all="ignore"):
        found = METHODS[method](problem, start / problem.parscale, control)
    return replace(found, par=found.par * problem.parscale, value=found.value * control.fnscale)


def difference_hessian(
    fn: Objective, par: Floats, control: Control, gr: Gradient | None = None
) -> Floats:
    """R's `optimHess`: central differences of the gradient, made symmetric."""
    problem = Problem(fn, gr, len(par), control)
    scale, x = problem.parscale, par / problem.parscale
    rows = np.empty((len(x), len(x)))
    with np.errstate(all="ignore"):
        # Unlike the gradient's own steps, these are `ndeps` in the units of `par`.
        for i, step in enumerate(problem.ndeps / scale):
            x[i] += step
            above = problem.gradient(x)
            x[i] -= 2 * step
            below = problem.gradient(x)
            x[i] += step
            rows[i] = control.fnscale * (above - below) / (2 * step * scale[i] * scale)
        return 0.5 * (rows + rows.T)
