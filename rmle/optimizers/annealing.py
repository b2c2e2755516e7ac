"""Simulated annealing with Bélisle's cooling schedule (J. Appl. Prob. 29, 1992)."""

from __future__ import annotations

import math

import numpy as np

from rmle.arrays import Floats
from rmle.optimizers.problem import Control, Problem, Search
from rmle.rng import rnorm, runif

# e - 1, to seven places as in R.
_OFFSET = 1.7182818


def annealing(problem: Problem, start: Floats, control: Control) -> Search:
    """The best of `maxit` points on a Metropolis walk that draws from R's random stream."""
    x = best_x = start
    value = best = problem.value(x)
    if control.trace:
        print(f"sann objective function values\ninitial       value {best:f}")
    for tried in range(1, control.maxit):
        stage, place = divmod(tried - 1, control.tmax)
        temperature = control.temp / math.log(stage * control.tmax + 1 + _OFFSET)
        if problem.gr is None:
            trial = x + 1.0 / control.temp * temperature * np.asarray(rnorm(len(x)))
        else:
            trial = problem.gr(x * problem.parscale) / problem.parscale
        f_trial = problem.finite_value(trial)
        if f_trial <= value or runif(1) < np.exp(-(f_trial - value) / temperature):
            x, value = trial, f_trial
            if value <= best:
                best_x, best = x, value
        stage_ends = place == control.tmax - 1 or tried == control.maxit - 1
        if control.trace and stage_ends and (stage + 1) % control.REPORT == 0:
            print(f"iter {tried:8d} value {best:f}")
    if control.trace:
        print(f"final         value {best:f}")
        print(f"sann stopped after {max(control.maxit - 1, 0)} iterations")
    return Search(best_x, best, control.maxit, None, 0)
