"""Check a claim to have found a minimum, and go on to the minimum when the claim is false.

R's stopping rules depend on units, and its coarse gradients can vanish on a slope. The check is
Newton's method on the unit-free derivatives of `curvature`. It overrules a method only with a
point that is materially lower, so a sound result keeps every digit that R prints.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from rmle.arrays import Floats, Mask
from rmle.optimizers.curvature import BEND, Quadratic, axis_differences, first_steps, fit_quadratic
from rmle.optimizers.methods import search
from rmle.optimizers.problem import Control, Gradient, Objective

# The fall in a negative log-likelihood over the last tenth of a standard error.
_TENTH_OF_AN_ERROR = 0.005
# A fall that counts in any units, as a share of the objective.
_MATERIAL_SHARE = 5e-7
_MOST_STEPS = 200
# Above this many parameters a Hessian would cost more than the search that it checks.
_MOST_FOR_NEWTON = 50
_MOST_TO_RESCALE = 1000
_RUNAWAY = 1e30


@dataclass(frozen=True)
class Correction:
    """A materially lower point, what it took to reach it, and whether it is a minimum."""

    par: Floats
    value: float
    steps: int
    evaluations: int
    settled: bool


def correction(
    f: Objective,
    x: Floats,
    value: float,
    descent: float,
    bounds: tuple[Floats, Floats] | None = None,
    gradient: Gradient | None = None,
    leeway: float = 0.0,
) -> Correction | None:
    """`None` if `x` is as good as a minimum. `descent` is how far `f` fell on the way to it.

    A fall is material if it is over 5e-7 of `f`, whatever the units, and over the `leeway` that a
    coarse method needs. A large constant in `f` would hide one, so a fall that moves a parameter
    by over 1% need only be worth a tenth of a standard error.
    """
    # Near a minimum of zero, `f` itself is no measure of what could matter.
    share = max(_MATERIAL_SHARE * abs(value), leeway, 1e-10 * min(descent, 1.0)) or 1e-10
    least = max(min(share, _TENTH_OF_AN_ERROR), 1e-11 * abs(value))
    walk = _Walk(f, x, value, least, bounds)
    settled = walk.by_newton() if len(x) <= _MOST_FOR_NEWTON else walk.by_memory(gradient)
    fall = value - walk.value
    moved = (np.abs(walk.x - x) > 0.01 * np.abs(x)).any()
    if abs(walk.value) < fall:
        # Any fall to zero is large beside `f`, so it is measured against the whole descent.
        share = max(share, 1e-5 * descent)
    if fall > (max(least, min(share, _TENTH_OF_AN_ERROR)) if moved else share):
        return Correction(walk.x, walk.value, walk.steps, walk.evaluations, settled)
    return None


class _Walk:
    """A descent from a claimed minimum. `least` is the smallest fall that could matter."""

    def __init__(
        self,
        f: Objective,
        x: Floats,
        value: float,
        least: float,
        bounds: tuple[Floats, Floats] | None,
    ) -> None:
        self.f, self.x, self.value, self.least, self.bounds = f, x, value, least, bounds
        self.steps = self.evaluations = 0
        self.horizon = _RUNAWAY * (1 + np.abs(x).max())

    @property
    def aim(self) -> float:
        return max(BEND * abs(self.value), 1e-4 * self.least)

    def height(self, x: Floats) -> float:
        if self.bounds and ((x < self.bounds[0]) | (x > self.bounds[1])).any():
            return math.inf
        self.evaluations += 1
        value = self.f(x)
        return value if math.isfinite(value) else math.inf

    def inside(self, x: Floats) -> Floats:
        return np.clip(x, *self.bounds) if self.bounds else x

    def move(self, x: Floats) -> bool:
        """Go to `x`, or the nearest point in bounds, if it is lower."""
        x = self.inside(x)
        value = self.height(x)
        if value >= self.value:
            return False
        self.x, self.value = x, value
        return True

    def slide(self, step: Floats, halvings: int = 30) -> bool:
        """Take `step`, or that multiple of it which doubling or halving finds to be lowest."""
        origin = self.x
        for halved in range(halvings + 1):
            if self.move(origin + step):
                for _ in range(20):
                    step = step * (0.5 if halved else 2.0)
                    if not self.move(origin + step):
                        break
                return True
            step = step / 2
        return False

    def free_parameters(self) -> Mask:
        """Leave any bound that the function falls away from; say who is then off the bounds."""
        if not self.bounds:
            return np.ones(len(self.x), dtype=bool)
        for inward, bound in zip((1.0, -1.0), self.bounds):
            for i in np.flatnonzero(_touches(self.x, bound)):
                step = np.zeros(len(self.x))
                step[i] = inward * 1e-10 * (abs(self.x[i]) or 1e-4)
                for _ in range(10):
                    if abs(self.height(self.x + 100 * step) - self.value) > self.aim:
                        break
                    step *= 100
                self.slide(100 * step, halvings=7)
        return ~(_touches(self.x, self.bounds[0]) | _touches(self.x, self.bounds[1]))

    def by_newton(self) -> bool:
        """Descend until nothing is left to gain; False if there seems to be no end to it."""
        start, spanned = self.value, None
        while self.steps < _MOST_STEPS and np.abs(self.x).max() < self.horizon:
            free = self.free_parameters()
            if not free.any():
                return True
            if spanned is None or (free != spanned).any():
                basis, spanned = np.diag(first_steps(self.x))[:, free], free
            before = self.value
            model = fit_quadratic(self.height, self.x, self.value, basis, self.aim)
            basis, (step, promise, downhill) = model.basis, self.newton_step(model)
            # Once the claim is overruled, the new estimate deserves all its digits.
            overruled = start - self.value > self.least
            enough = self.aim * 1e-6 if overruled else self.least / 20
            if promise > enough:
                self.slide(step)
            if before - self.value <= enough and downhill is not None:
                _ = self.slide(downhill, halvings=8) or self.slide(-downhill, halvings=8)
            if before - self.value <= enough:
                if promise < self.least and self.is_smooth(model):
                    return True
                self.by_simplex(model)
                if before - self.value <= self.least / 20:
                    return True
                spanned = None
            self.steps += 1
        return False

    def newton_step(self, model: Quadratic) -> tuple[Floats, float, Floats | None]:
        """The step with every bend taken as upward, its promised fall, and any way off a saddle."""
        values, directions = model.spectrum()
        slopes = model.slopes @ directions
        lengths = -slopes / np.maximum(np.abs(values), 1e-8)
        downhill = None
        if values[0] < -1e-4:
            downhill = model.basis @ directions[:, 0] * math.sqrt(4 * self.least / -values[0])
        return model.basis @ (directions @ lengths), -0.5 * float(slopes @ lengths), downhill

    def is_smooth(self, model: Quadratic) -> bool:
        """Whether the model foretells the bend along a longer step than any it was fitted to."""
        weights = 3 * np.cos(np.arange(len(model.slopes)))
        step, foretold = model.basis @ weights, weights @ model.bends @ weights
        bend = self.height(self.x + step) + self.height(self.x - step) - 2 * self.value
        return bool(abs(bend - foretold) <= 0.1 * abs(foretold))

    def by_simplex(self, model: Quadratic) -> None:
        """Search without derivatives, which mislead at a kink or the edge of the domain."""
        origin, level = self.x, self.value
        axes = np.diag(np.maximum(np.abs(model.basis).max(axis=1) * 1e3, first_steps(origin) * 1e3))
        axes = axes[:, model.basis.any(axis=1)]
        found = search(
            "Nelder-Mead",
            lambda t: (self.height(origin + axes @ t) - level) / self.least,
            np.zeros(axes.shape[1]),
            Control(maxit=200 * axes.shape[1], reltol=0.01),
        )
        self.move(origin + axes @ found.par)

    def by_memory(self, gradient: Gradient | None) -> bool:
        """Start L-BFGS-B afresh, in units that give every parameter the same curvature."""
        scales, level = np.ones(len(self.x)), self.value
        if gradient is None or len(self.x) <= _MOST_TO_RESCALE:
            lengths, _ = axis_differences(self.height, self.x, level, self.aim)
            scales = lengths * math.sqrt(self.least / self.aim)
        control = Control(
            parscale=scales,
            fnscale=self.least,
            ndeps=math.sqrt(self.aim / self.least),
            factr=1e11,
            lmm=20,
            maxit=5 * _MOST_STEPS,
        )
        # The line search needs finite values, so a point outside the domain is merely high.
        ceiling = 1e3 * (abs(level) + self.least)
        found = search(
            "L-BFGS-B",
            lambda x: min(self.height(self.inside(x)) - level, ceiling),
            self.x,
            control,
            gradient,
            *(self.bounds or ()),
        )
        self.move(found.par)
        self.steps = found.gradients or 0
        return found.convergence != 1


def _touches(x: Floats, bound: Floats) -> Mask:
    # Scaling by `parscale` and back may leave a parameter a rounding error off its bound.
    return np.abs(x - bound) <= 1e-12 * np.abs(x)
