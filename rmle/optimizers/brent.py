"""Minima and roots in one variable: Brent, *Algorithms for Minimization without Derivatives*."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from rmle.optimizers.problem import EPSILON

GOLDEN_SECTION = (3.0 - math.sqrt(5.0)) * 0.5


@dataclass(frozen=True)
class Root:
    """A root, the steps taken to it, and the width of the last bracket."""

    location: float
    iterations: int
    precision: float
    converged: bool = True


def brent_minimum(
    f: Callable[[float], float], lower: float, upper: float, tol: float = EPSILON**0.25
) -> float:
    """Where `f` is least, by golden sections and parabolas through the three best points."""
    best = second = third = lower + GOLDEN_SECTION * (upper - lower)
    f_best = f_second = f_third = f(best)
    step = earlier_step = 0.0
    while True:
        middle = (lower + upper) * 0.5
        least_step = math.sqrt(EPSILON) * abs(best) + tol / 3.0
        if abs(best - middle) <= 2 * least_step - (upper - lower) * 0.5:
            return best
        p = q = limit = 0.0
        if abs(earlier_step) > least_step:
            r = (best - second) * (f_best - f_third)
            q = (best - third) * (f_best - f_second)
            p = (best - third) * q - (best - second) * r
            q = (q - r) * 2.0
            p, q = (-p, q) if q > 0 else (p, -q)
            limit, earlier_step = earlier_step, step
        if abs(p) < abs(q * 0.5 * limit) and q * (lower - best) < p < q * (upper - best):
            step = p / q
            if min(best + step - lower, upper - (best + step)) < 2 * least_step:
                step = least_step if best < middle else -least_step
        else:
            earlier_step = (upper if best < middle else lower) - best
            step = GOLDEN_SECTION * earlier_step
        trial = best + max(step, least_step) if step > 0 else best + min(step, -least_step)
        f_trial = f(trial)
        if f_trial <= f_best:
            lower, upper = (lower, best) if trial < best else (best, upper)
            third, second, best = second, best, trial
            f_third, f_second, f_best = f_second, f_best, f_trial
            continue
        lower, upper = (trial, upper) if trial < best else (lower, trial)
        if f_trial <= f_second or second == best:
            third, second, f_third, f_second = second, trial, f_second, f_trial
        elif f_trial <= f_third or third in (best, second):
            third, f_third = trial, f_trial


def brent_root(
    f: Callable[[float], float],
    ends: tuple[float, float],
    values: tuple[float, float],
    tol: float,
    maxiter: int,
) -> Root:
    """A root between `ends`, where `f` has `values` of opposite signs.

    In Brent's notation, `b` is the best point, `a` the one before, and `c` has the other sign.
    """
    (a, b), (fa, fb) = ends, values
    if fa == 0 or fb == 0:
        return Root(a if fa == 0 else b, 0, 0.0)
    c, fc = a, fa
    for iteration in range(maxiter + 1):
        last_step = b - a
        if abs(fc) < abs(fb):
            a, b, c, fa, fb, fc = b, c, b, fb, fc, fb
        least_step = 2 * EPSILON * abs(b) + tol / 2
        step = (c - b) / 2
        if abs(step) <= least_step or fb == 0:
            return Root(b, iteration, abs(c - b))
        if abs(last_step) >= least_step and abs(fa) > abs(fb):
            p, q = _interpolation(a, b, c, fa, fb, fc)
            if p < 0.75 * (c - b) * q - abs(least_step * q) / 2 and p < abs(last_step * q / 2):
                step = p / q
        if abs(step) < least_step:
            step = least_step if step > 0 else -least_step
        a, fa = b, fb
        b += step
        fb = f(b)
        if (fb > 0 and fc > 0) or (fb < 0 and fc < 0):
            c, fc = a, fa
    return Root(b, maxiter, abs(c - b), converged=False)


def _interpolation(
    a: float, b: float, c: float, fa: float, fb: float, fc: float
) -> tuple[float, float]:
    """The secant or inverse quadratic step from `b`, as a fraction whose top is not negative."""
    s = fb / fa
    if a == c:
        p, q = (c - b) * s, 1.0 - s
    else:
        q, r = fa / fc, fb / fc
        p = s * ((c - b) * q * (q - r) - (b - a) * (r - 1.0))
        q = (q - 1.0) * (r - 1.0) * (s - 1.0)
    return (p, -q) if p > 0 else (-p, q)
