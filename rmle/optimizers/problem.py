"""What `optim`'s methods share: their settings, the scaled problem and the record of a search."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from rmle.arrays import Floats

Objective: TypeAlias = Callable[[Floats], float]
Gradient: TypeAlias = Callable[[Floats], Floats]
EPSILON = sys.float_info.epsilon
LARGEST = sys.float_info.max


class NonFiniteDifference(ValueError):
    """The objective has no finite value at a point that a finite difference needs."""


@dataclass(frozen=True)
class Control:
    """R's `control` list. `parscale` and `ndeps` are one number or one for each parameter."""

    trace: int = 0
    fnscale: float = 1.0
    parscale: Any = 1.0
    ndeps: Any = 1e-3
    maxit: int = 100
    abstol: float = -math.inf
    reltol: float = math.sqrt(EPSILON)
    alpha: float = 1.0
    beta: float = 0.5
    gamma: float = 2.0
    REPORT: int = 10
    warn_1d_NelderMead: bool = True
    type: int = 1
    lmm: int = 5
    factr: float = 1e7
    pgtol: float = 0.0
    tmax: int = 10
    temp: float = 10.0


@dataclass(frozen=True)
class Search:
    """Where a method stopped, how many values and gradients it took, and R's code for why."""

    par: Floats
    value: float
    evaluations: int | None
    gradients: int | None
    convergence: int
    message: str | None = None


class Problem:
    """`fn / fnscale` as a function of `par / parscale`, which is what the methods minimise."""

    def __init__(
        self,
        fn: Objective,
        gr: Gradient | None,
        size: int,
        control: Control,
        lower: Any = -math.inf,
        upper: Any = math.inf,
    ) -> None:
        self.fn, self.gr, self.fnscale = fn, gr, control.fnscale
        self.parscale: Floats = np.full(size, control.parscale, dtype=float)
        self.ndeps: Floats = np.full(size, control.ndeps, dtype=float)
        # A negative parscale turns the box over.
        ends = lower / self.parscale, upper / self.parscale
        self.lower: Floats = np.minimum(*ends)
        self.upper: Floats = np.maximum(*ends)

    def value(self, x: Floats) -> float:
        return self.fn(x * self.parscale) / self.fnscale

    def finite_value(self, x: Floats) -> float:
        """The value, or R's stand-in for one that is not finite."""
        value = self.value(x)
        return value if math.isfinite(value) else 1e35

    def gradient(self, x: Floats) -> Floats:
        """The user's gradient, or central differences that stay inside the bounds."""
        if self.gr is not None:
            return self.gr(x * self.parscale) * self.parscale / self.fnscale
        slopes = np.zeros(len(x))
        for i, step in enumerate(self.ndeps.tolist()):
            slopes[i] = self._slope(x, i, step)
            if not math.isfinite(slopes[i]):
                slopes[i] = self._slope_near_edge(x, i, step)
        return slopes

    def _slope(self, x: Floats, i: int, step: float) -> float:
        centre, point = x[i], x.copy()
        high, low, rise, fall = centre + step, centre - step, step, step
        if high > self.upper[i]:
            high, rise = self.upper[i], self.upper[i] - centre
        if low < self.lower[i]:
            low, fall = self.lower[i], centre - self.lower[i]
        if rise + fall == 0:
            return 0.0
        point[i] = high
        above = self.value(point)
        point[i] = low
        return (above - self.value(point)) / (rise + fall)

    def _slope_near_edge(self, x: Floats, i: int, step: float) -> float:
        """A slope well inside the domain, for a parameter so small that R's step leaves it."""
        for power in range(1, 13):
            shorter = step / 10**power
            if abs(shorter) < 1e-10 * abs(x[i]):
                break
            if math.isfinite(self._slope(x, i, shorter)):
                return self._slope(x, i, shorter / 100)
        raise NonFiniteDifference(
            f"non-finite finite-difference value [{i + 1}]: the objective is not finite next to "
            f"{x[i] * self.parscale[i]:g}. Give bounds, start further inside its domain, or use "
            "the parameter's logarithm"
        )


def dot(a: Floats, b: Floats) -> Any:
    """`a @ b`, added from left to right, so that a search takes the same path on any BLAS."""
    return np.add.accumulate(a * b, axis=-1).T[-1]


def is_same_point(a: Floats, b: Floats) -> bool:
    """Nash's test that a step changes no parameter: it is lost when added to ten."""
    return bool((10.0 + a == 10.0 + b).all())
