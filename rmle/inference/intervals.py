"""`confint`: t intervals for an `lm`, and profile-likelihood intervals for a GLM."""

from __future__ import annotations

import math
from bisect import bisect
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rmle.arrays import Floats
from rmle.conditions import match_arg, warn
from rmle.criteria import chosen_parameters, interval_labels, wald_interval
from rmle.engine.least_squares import cholesky
from rmle.engine.problem import Problem
from rmle.engine.solve import Solution
from rmle.generics import coef, confint, vcov
from rmle.inference.submodels import MOST_ROWS_FOR_R_STARTS, Submodel, is_regular, score_statistic
from rmle.likelihood.interpolation import profile_limits
from rmle.models.accessors import shown_dispersion
from rmle.models.fit import GlmFit, LinearFit, labels
from rmle.optimizers.brent import brent_root
from rmle.sources.progress import Progress, print_above

# R's grid reaches its end in five steps if the likelihood is normal, and never takes over nine.
_STEPS_IF_NORMAL, _MOST_STEPS = 5, 9
# A limit that R reads off its spline stands, unless the signed root there is further off than this.
_LARGEST_MISS = 0.05
_FLAT = 1e-2
_MOST_DOUBLINGS, _MOST_TRIALS = 20, 120


@confint.register
def _(object: LinearFit, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    return wald_interval(coef(object), vcov(object), parm, level, object.df_residual)


@confint.register
@np.errstate(all="ignore")
def _(
    object: GlmFit, parm: Any = None, level: float = 0.95, trace: bool = False, test: str = "LRT"
) -> pd.DataFrame | pd.Series:
    columns, names = interval_labels(level), object.design.names
    by_score = match_arg("test", test, ("LRT", "Rao")) == "Rao"
    if object.family.response_scale and object.family.is_linear:
        # This is `lm` on another scale, whose t intervals are exact.
        return wald_interval(coef(object), vcov(object), parm, level, object.df_residual)
    chosen, dispersion = chosen_parameters(names, parm), shown_dispersion(object)
    limits = np.full((len(chosen), 2), np.nan)
    with Progress("profile", "coefficients", len(chosen)) as progress:
        for row, name in enumerate(chosen):
            column = names.index(name)
            if object.solution.estimated[column] and dispersion >= 0:
                if trace:
                    print_above(f"Parameter: {name}")
                limits[row] = _Profile(object, column, by_score).limits(level)
            progress.advance()
    if len(chosen) == 1:
        return pd.Series(limits[0], labels(columns))
    return pd.DataFrame(limits, labels(chosen), labels(columns))


def _reach(fit: GlmFit, level: float) -> float:
    """The signed root at which R's profile ends: that of a test at a quarter of 1 - level."""
    tail, df = 1 - (1 - level) / 8, fit.frame.n_rows - len(fit.design.names)
    is_normal = fit.family.family in ("binomial", "poisson") or df <= 0
    return float(special.ndtri(tail) if is_normal else special.stdtrit(df, tail))


@dataclass(eq=False)
class _Profile:
    """The signed root of the rise in deviance along one coefficient, the others fitted again."""

    fit: GlmFit
    column: int
    by_score: bool
    roots: dict[float, float] = field(default_factory=dict)
    invalid: set[float] = field(default_factory=set)
    trail: dict[float, Floats] = field(default_factory=dict)

    def __post_init__(self) -> None:
        solution = self.fit.solution
        self.estimated = np.flatnonzero(solution.estimated)
        self.centre = float(solution.coefficients[self.column])
        covariances = np.zeros(len(solution.coefficients))
        place = int(np.searchsorted(self.estimated, self.column))
        covariances[self.estimated] = self.fit.unscaled_covariance[place]
        self.error = math.sqrt(covariances[self.column] * self.fit.dispersion)
        # How the other estimates move with this one, to first order.
        self.slopes = covariances / covariances[self.column]
        self.aliased = dict.fromkeys(np.flatnonzero(~solution.estimated).tolist(), 0.0)
        self.roots[self.centre], self.trail[self.centre] = 0.0, solution.coefficients

    def limits(self, level: float) -> list[float]:
        cutoffs = special.ndtri((1 + np.array([-level, level])) / 2)
        if self.fit.family.is_linear or self.centre + self.error == self.centre:
            return list(self.centre + cutoffs * self.error)
        separation = self.fit.solution.separation
        if separation and self.column in separation.infinite:
            return [self._limit_of_infinite(cutoff) for cutoff in cutoffs]
        if separation and self.column in separation.undetermined:
            return [-math.inf, math.inf]
        reach = _reach(self.fit, level)
        step = reach / _STEPS_IF_NORMAL
        for side in (-1, 1):
            for count in range(1, _MOST_STEPS + 1):
                if not abs(self.root(self.centre + side * count * step * self.error)) < reach:
                    break
        values, roots = np.array(sorted(self.roots.items())).T
        limits = profile_limits(values, roots, cutoffs).tolist()
        # Roots that rise evenly leave a spline no room to go wrong, so it needs no check.
        is_even = bool((np.abs(np.diff(roots) / step - 1) < 0.4).all())
        return [
            limit
            if math.isfinite(limit) and (is_even or abs(self.root(limit) - cutoff) < _LARGEST_MISS)
            else self._solved_limit(cutoff, self.centre, self.error)
            for limit, cutoff in zip(limits, cutoffs)
        ]

    def _limit_of_infinite(self, cutoff: float) -> float:
        """The estimate and its error tell only where the iteration stopped, so search from 0."""
        # If the other columns separate the same rows, this one may have any value at all.
        if cutoff * self.centre > 0 or abs(self.root(0.0)) < _FLAT:
            return math.copysign(math.inf, cutoff)
        return self._solved_limit(cutoff, 0.0, abs(self.centre) / 1024)

    def _solved_limit(self, cutoff: float, origin: float, scale: float) -> float:
        """Where the root meets `cutoff`, or else the end of the valid region, finite or not."""

        def miss(value: float) -> float:
            return self.root(value) - cutoff

        near, is_bounded = origin, False
        if math.isnan(miss(near)):
            return math.nan
        stride = -math.copysign(scale, miss(near))
        # On a boundary the standard error may be next to nothing, and so is no guide to distance.
        farthest = math.inf if self.fit.boundary else scale * 2**_MOST_DOUBLINGS
        for _ in range(_MOST_TRIALS):
            far = near + stride
            if miss(near) * miss(far) <= 0:
                misses = miss(near), miss(far)
                return brent_root(miss, (near, far), misses, 1e-8 * abs(stride), 100).location
            is_bounded |= far not in self.roots
            near = far if far in self.roots else near
            stride *= 0.5 if is_bounded else 2
            if abs(stride) > farthest:
                return math.copysign(math.inf, stride)
            if abs(stride) < 1e-8 * max(scale, abs(near - origin)):
                break
        return near if is_bounded and self.fit.family.has_edge else math.nan

    def root(self, value: float) -> float:
        """The signed root at `value`; NaN if no valid model has that coefficient."""
        if value in self.roots:
            return self.roots[value]
        fit = self.fit
        if value in self.invalid or (found := self._refit(value)) is None:
            self.invalid.add(value)
            return math.nan
        rise = (found.deviance - fit.deviance) / fit.dispersion
        if rise < -1e-3 - 10 * fit.control.tolerance(fit.deviance) / fit.dispersion:
            raise ValueError(
                "profiling has found a better solution, so original fit had not converged; fit "
                f"again with a larger 'maxit', or from {fit.design.names[self.column]} = {value:g}"
            )
        if self.by_score:
            at = Submodel(self.estimated, found.deviance, found.coefficients, found.weights_at)
            rise = (
                score_statistic(fit.observations, fit.family, at, self.estimated) / fit.dispersion
            )
        if not math.isfinite(rise):
            return math.nan
        self.roots[value] = math.copysign(math.sqrt(max(rise, 0)), value - self.centre)
        self.trail[value] = found.coefficients
        return self.roots[value]

    def _refit(self, value: float) -> Solution | None:
        # With no inner maximum, no one start is safe from a first step that overshoots.
        starts = [self._start(value)] if is_regular(self.fit) else [None, *self._chord(value)]
        solutions = []
        for start in starts:
            with suppress(ValueError):
                held = self.aliased | {self.column: value}
                solutions.append(self.fit.refit(start=start, held=held))
        found = min(solutions, key=lambda solution: solution.deviance, default=None)
        if found and not (found.converged or found.separation):
            warn("glm.fit: algorithm did not converge at a point of the profile")
        return found

    def _chord(self, value: float) -> list[Floats]:
        """The coefficients at `value` on the line through its neighbours, if it has two."""
        seen = sorted(self.trail)
        if len(seen) < 2:
            return []
        place = min(max(bisect(seen, value), 1), len(seen) - 1)
        low, high = seen[place - 1], seen[place]
        part = (value - low) / (high - low)
        return [(1 - part) * self.trail[low] + part * self.trail[high]]

    def _start(self, value: float) -> Floats | None:
        fit = self.fit
        nearest = min(self.trail, key=lambda seen: abs(seen - value))
        known = self.trail[nearest]
        if fit.n_used > MOST_ROWS_FOR_R_STARTS and not self.by_score:
            # The parabola that leaves the estimate along `slopes` and passes through `known`.
            estimate, ahead, behind = (
                self.trail[self.centre],
                value - self.centre,
                nearest - self.centre,
            )
            bend = (known - estimate - behind * self.slopes) / behind**2 if behind else 0
            return estimate + ahead * self.slopes + ahead**2 * bend
        # R's first step is one of scoring from the means of the point before.
        sums = Problem(fit.observations, fit.family, fit.n_used, known).at(known).sums
        assert sums.gram is not None
        triangle = cholesky(sums.gram, self.estimated[self.estimated != self.column], 1e-13)
        if triangle is None:
            return None
        score = sums.score - sums.gram[self.column] * (value - nearest)
        return known + triangle.solve(triangle.effects(score))
