"""Minima and roots in one variable: Brent, *Algorithms for Minimization without Derivatives*."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from rmle.optimizers.problem import EPSILON

GOLDEN_SECTION = (3.0 - math.sqrt(5.0)) * 0.5


@dataclass(frozen=True)
class Root:
    """A root, the steps taken to it, and the width of the last bracket."""

    location: float
    iterations: int
    precision: float
    converged: bool = True


class _Point(NamedTuple):
    x: float
    y: float


def brent_minimum(
    f: Callable[[float], float], lower: float, upper: float, tol: float = EPSILON**0.25
) -> float:
    """Where `f` is least, by golden sections and parabolas through the three best points."""
    first = lower + GOLDEN_SECTION * (upper - lower)
    # The lowest distinct points so far, the best first.
    leaders = [_Point(first, f(first))]
    step = allowance = 0.0
    while True:
        best = leaders[0]
        far_end = upper if best.x < (lower + upper) / 2 else lower
        resolution = math.sqrt(EPSILON) * abs(best.x) + tol / 3
        if abs(far_end - best.x) <= 2 * resolution:
            return best.x
        # A parabola is trusted only while its steps are under half of the one before last.
        jump = _step_to_vertex(*leaders) if len(leaders) == 3 else math.nan
        if allowance > max(resolution, 2 * abs(jump)) > abs(jump) and lower < best.x + jump < upper:
            crowded = min(best.x + jump - lower, upper - (best.x + jump)) < 2 * resolution
            allowance = abs(step)
            step = math.copysign(resolution, far_end - best.x) if crowded else jump
        else:
            allowance, step = abs(far_end - best.x), GOLDEN_SECTION * (far_end - best.x)
        x = best.x + (1 if step > 0 else -1) * max(abs(step), resolution)
        trial = _Point(x, f(x))
        leaders = sorted([trial, *leaders], key=lambda point: point.y)[:3]
        loser = best if leaders[0] is trial else trial
        lower, upper = (loser.x, upper) if loser.x < leaders[0].x else (lower, loser.x)


def _step_to_vertex(best: _Point, second: _Point, third: _Point) -> float:
    """How far from `best` the parabola through three points turns; NaN if they are in line."""
    near, far = second.x - best.x, third.x - best.x
    near_part, far_part = near * (third.y - best.y), far * (second.y - best.y)
    bend = 2 * (near_part - far_part)
    return (near * near_part - far * far_part) / bend if bend else math.nan


def brent_root(
    f: Callable[[float], float],
    ends: tuple[float, float],
    values: tuple[float, float],
    tol: float,
    maxiter: int,
) -> Root:
    """A root between `ends`, where `f` has `values` of opposite signs.

    The root stays between the `best` point and one `across` from it. A step follows the inverse
    interpolation of the latest points where that is safe, and otherwise halves the bracket.
    """
    across, best = map(_Point, ends, values)
    if 0 in values:
        return Root(ends[values.index(0)], 0, 0.0)
    previous = across
    for iteration in range(maxiter + 1):
        stride = abs(best.x - previous.x)
        if abs(across.y) < abs(best.y):
            previous, best, across = best, across, best
        width, resolution = across.x - best.x, 2 * EPSILON * abs(best.x) + tol / 2
        if abs(width) <= 2 * resolution or best.y == 0:
            return Root(best.x, iteration, abs(width))
        improving = stride >= resolution and abs(best.y) < abs(previous.y)
        step = _step_to_zero(best, previous, across) if improving else math.nan
        # It must stay in the nearer three quarters of the bracket, and the steps must be shrinking.
        if not (
            step * width >= 0 and abs(step) < min(0.75 * abs(width) - resolution / 2, stride / 2)
        ):
            step = width / 2
        x = best.x + math.copysign(max(abs(step), resolution), width)
        previous, best = best, _Point(x, f(x))
        if best.y and (best.y > 0) == (across.y > 0):
            across = previous
    return Root(best.x, maxiter, abs(across.x - best.x), converged=False)


def _step_to_zero(best: _Point, *others: _Point) -> float:
    """How far from `best` the Lagrange polynomial for x in terms of y puts y = 0."""
    nodes = dict.fromkeys([best, *others])
    if len({node.y for node in nodes}) < len(nodes):
        return math.nan
    return sum(
        (node.x - best.x) * math.prod(o.y / (o.y - node.y) for o in nodes if o != node)
        for node in nodes
    )
