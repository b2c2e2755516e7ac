"""The method of `nlm`: Newton's, with a line search and secant updates.

Dennis and Schnabel, *Numerical Methods for Unconstrained Optimization and Nonlinear Equations*
(1983), whose algorithms are cited by number; Schnabel, Koontz and Weiss, ACM TOMS 11 (1985).
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rmle.arrays import Floats
from rmle.optimizers.factors import (
    Factor,
    Vector,
    add_outer_product,
    inner,
    newton_direction,
    positive_factor,
)
from rmle.optimizers.problem import EPSILON, LARGEST


@dataclass(frozen=True)
class Settings:
    """The arguments of R's `nlm` that steer the search."""

    typsize: Vector
    fscale: float
    ndigit: int
    gradtol: float
    stepmax: float
    steptol: float
    iterlim: float

    @property
    def noise(self) -> float:
        """The relative error in a value of the objective."""
        return max(10.0**-self.ndigit, EPSILON)

    def sizes(self, x: Vector) -> Vector:
        return [max(abs(value), typical) for value, typical in zip(x, self.typsize)]

    def relative(self, step: Vector, x: Vector) -> float:
        """The largest part of `step`, as a share of its parameter's size."""
        return max([abs(part) / size for part, size in zip(step, self.sizes(x))])


class Surface(NamedTuple):
    """The objective, which is always finite, and those of its derivatives that are known."""

    value: Callable[[Vector], float]
    gradient: Callable[[Vector], Vector] | None = None
    hessian: Callable[[Vector], Floats] | None = None


class Iterate(NamedTuple):
    """A point on the path. `code` is R's reason for stopping there, or 0 to go on."""

    iteration: int
    x: Vector
    value: float
    gradient: Vector
    step: Vector
    code: int = 0


class Breakdown(ArithmeticError):
    """The direction of search is not finite at the iterate that is the one argument."""


def newton(
    surface: Surface,
    start: Vector,
    settings: Settings,
    observe: Callable[[Iterate], None] = lambda iterate: None,
) -> Iterate:
    """Minimise from `start`. `observe` sees every iterate but the last, which is returned."""
    size, value = len(start), surface.value(start)
    here = Iterate(0, start, value, _gradient(surface, start, value, settings), [0.0] * size)
    if _is_flat(here, settings):
        return here._replace(code=1)
    factor = np.diag(1 / np.array(settings.typsize)).tolist()
    central, long_steps, iteration = False, 0, 0
    while True:
        observe(here)
        iteration += 1
        if surface.hessian:
            factor = positive_factor(surface.hessian(here.x), settings.typsize)
        found = _line_search(surface, here, newton_direction(factor, here.gradient), settings)
        if found is None and not surface.gradient and not central:
            # Near the minimum a forward difference may point uphill.
            central = True
            here = here._replace(gradient=_central_gradient(surface, here.x, settings))
            found = _line_search(surface, here, newton_direction(factor, here.gradient), settings)
        if found is None:
            return here._replace(iteration=iteration, code=3)
        x, value, longest = found
        if central:
            gradient = _central_gradient(surface, x, settings)
        else:
            gradient = _gradient(surface, x, value, settings)
        step = [new - old for new, old in zip(x, here.x)]
        before, here = here, Iterate(iteration, x, value, gradient, step)
        long_steps = long_steps + 1 if longest else 0
        if code := _stopping_code(here, long_steps, settings):
            return here._replace(code=code)
        if not surface.hessian:
            noise = settings.noise if surface.gradient else math.sqrt(settings.noise)
            _secant_update(factor, before, here, noise)


def _is_flat(here: Iterate, settings: Settings) -> bool:
    height = max(abs(here.value), settings.fscale)
    pairs = zip(here.gradient, settings.sizes(here.x))
    return all(abs(slope) * size / height <= settings.gradtol for slope, size in pairs)


def _stopping_code(here: Iterate, long_steps: int, settings: Settings) -> int:
    """A7.2.1."""
    if _is_flat(here, settings):
        return 1
    if settings.relative(here.step, here.x) <= settings.steptol:
        return 2
    if here.iteration >= settings.iterlim:
        return 4
    return 5 if long_steps >= 5 else 0


def _gradient(surface: Surface, x: Vector, value: float, settings: Settings) -> Vector:
    """The known gradient, or else forward differences (A5.6.3)."""
    if surface.gradient:
        return surface.gradient(x)
    share, point, slopes = math.sqrt(settings.noise), list(x), []
    for i, size in enumerate(settings.sizes(x)):
        point[i] = x[i] + share * size
        slopes.append((surface.value(point) - value) / (share * size))
        point[i] = x[i]
    return slopes


def _central_gradient(surface: Surface, x: Vector, settings: Settings) -> Vector:
    """A5.6.4."""
    share, point, slopes = settings.noise ** (1 / 3), list(x), []
    for i, size in enumerate(settings.sizes(x)):
        point[i] = x[i] + share * size
        above = surface.value(point)
        point[i] = x[i] - share * size
        slopes.append((above - surface.value(point)) / (2 * share * size))
        point[i] = x[i]
    return slopes


def forward_hessian(
    f: Callable[[Vector], float], x: Vector, value: float, settings: Settings
) -> Floats:
    """The Hessian that R reports, from values alone (A5.6.2)."""

    def shifted(*axes: int) -> float:
        point = list(x)
        for axis in axes:
            point[axis] += steps[axis]
        return f(point)

    # R sizes these steps by x and not by |x|, so a negative parameter gets its typsize.
    share = settings.noise ** (1 / 3)
    steps = [(a + share * max(a, typical)) - a for a, typical in zip(x, settings.typsize)]
    near = [shifted(i) for i in range(len(x))]
    hessian = np.empty((len(x), len(x)))
    for i in range(len(x)):
        for j in range(i, len(x)):
            bend = (value - near[i]) + (shifted(i, j) - near[j])
            hessian[i, j] = hessian[j, i] = np.float64(bend) / (steps[i] * steps[j])
    return hessian


def _line_search(
    surface: Surface, here: Iterate, direction: Vector, settings: Settings
) -> tuple[Vector, float, bool] | None:
    """A lower point, its value and whether the step was the longest allowed (A6.3.1)."""
    if not all(map(math.isfinite, direction)):
        raise Breakdown(here)
    scaled = [part / typical for part, typical in zip(direction, settings.typsize)]
    length = math.sqrt(inner(scaled, scaled))
    if length > settings.stepmax:
        direction = [part * (settings.stepmax / length) for part in direction]
    slope, reach = inner(here.gradient, direction), settings.relative(direction, here.x)
    share, earlier = 1.0, None
    while True:
        point = [a + share * part for a, part in zip(here.x, direction)]
        value = surface.value(point)
        if value <= here.value + slope * 1e-4 * share:
            return point, value, share == 1 and length > 0.99 * settings.stepmax
        if not share * reach >= settings.steptol or share == 0:
            return None
        if value >= LARGEST:
            share, earlier = share * 0.1, None
            continue
        latest = np.float64(share), value - here.value
        guess = _interpolate(slope, latest, earlier)
        share, earlier = float(guess) if guess >= share * 0.1 else share * 0.1, latest


def _interpolate(
    slope: float, latest: tuple[float, float], earlier: tuple[float, float] | None
) -> float:
    """The minimum of the parabola, or the cubic, through the (share, rise) pairs tried."""
    share, rise = latest
    if earlier is None:
        # R fits this parabola as if the step were whole, even after backing off an infinite value.
        return -share * slope / ((rise - slope) * 2)
    old_share, old_rise = earlier
    excess, old_excess = rise - share * slope, old_rise - old_share * slope
    weight, old_weight = 1 / (share * share), 1 / (old_share * old_share)
    spread = 1 / (share - old_share)
    a = 3 * spread * (excess * weight - old_excess * old_weight)
    b = spread * (old_excess * share * old_weight - excess * old_share * weight)
    discriminant = b * b - a * slope
    if discriminant == b * b:
        # The rise is so steep that the slope is lost in rounding. R's iterates then back right off.
        return 0.0
    return min((np.sqrt(discriminant) - b) / a, share * 0.5)


def _secant_update(factor: Factor, before: Iterate, here: Iterate, noise: float) -> None:
    """The factored BFGS update (A9.4.2), in place. A step that shows no curvature is ignored."""
    step, change = here.step, [new - old for new, old in zip(here.gradient, before.gradient)]
    curvature = inner(step, change)
    image = [inner(row, step) for row in factor]
    modelled = inner(image, image)
    least = math.sqrt(EPSILON) * math.hypot(*step) * math.hypot(*change)
    if not (curvature >= least and curvature > 0 and modelled > 0):
        return
    ratio = math.sqrt(curvature / modelled)
    if here.iteration == 1:
        # The first matrix is a guess, so it takes its size from the first step.
        image = [ratio * part for part in image]
        factor[:] = [[ratio * entry for entry in row] for row in factor]
        ratio = 1.0
    expected = [inner(column, image) for column in zip(*factor)]
    if any(
        abs(seen - foreseen) >= noise * max(abs(old), abs(new))
        for seen, foreseen, old, new in zip(change, expected, before.gradient, here.gradient)
    ):
        surprise = [seen - ratio * foreseen for seen, foreseen in zip(change, expected)]
        add_outer_product(factor, [part * (ratio / curvature) for part in image], surprise)
