"""The profile likelihood of a fit by `mle`, and its intervals."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rmle.arrays import Floats
from rmle.conditions import refuse_unsupported, warn
from rmle.criteria import chosen_parameters, interval_labels
from rmle.formatting import matrix_text
from rmle.generics import Printed, confint, render
from rmle.likelihood.fitting import Mle
from rmle.likelihood.interpolation import profile_limits
from rmle.optimizers import optim
from rmle.optimizers.brent import brent_root
from rmle.optimizers.objective import exploring
from rmle.optimizers.problem import Objective
from rmle.optimizers.skipped_rows import keeping_nan

_ALPHA = 0.01
_MOST_STEPS = 100


@dataclass(frozen=True, repr=False, eq=False)
class MleProfile(Printed):
    """`profile` has a table for each parameter: the signed root `z`, and all the parameters."""

    profile: dict[str, pd.DataFrame]
    fit: Mle


@np.errstate(all="ignore")
def profile(fitted: Mle, which: Any = None, alpha: float = _ALPHA, **others: Any) -> MleProfile:
    """Hold each parameter of an `mle` fit at R's grid of values, and fit the others again.

    Args:
        fitted: A fit by `mle`.
        which: The parameters, by name or by position from 1; all by default.
        alpha: The profile reaches the limits of an interval at level `1 - alpha`.

    The result has `confint` and `plot`.
    """
    refuse_unsupported("profile", others)
    if not isinstance(fitted, Mle):
        raise TypeError(
            f"profile() needs a fit from mle(), not a {type(fitted).__name__}; "
            "confint() profiles a glm by itself"
        )
    if not 0 < alpha < 1:
        raise ValueError(f"'alpha' must lie between 0 and 1, such as 0.01, not {alpha!r}")
    traced = _traced(fitted, which, alpha)
    return MleProfile({name: each.table() for name, each in traced.items()}, fitted)


@render.register
def _(result: MleProfile) -> str:
    return "\n".join(
        f"${name}\n{matrix_text(table.to_numpy(), list(map(str, table.index)), table.columns)}\n"
        for name, table in result.profile.items()
    )


def _traced(fit: Mle, parm: Any, alpha: float) -> dict[str, _Profile]:
    names, f = list(fit.coef.index), exploring(keeping_nan(fit.kept_likelihood("a profile")))
    if not math.isclose(f(fit.coef.to_numpy()), fit.min, rel_tol=1e-6, abs_tol=1e-6):
        raise ValueError(
            f"'minuslogl' no longer gives {fit.min:g} at the estimate: the data that it "
            "reads have changed, or the fit did not converge. Fit it again"
        )
    reach = -float(special.ndtri(alpha / 2))
    return {n: _Profile(f, fit, names.index(n), reach) for n in chosen_parameters(names, parm)}


@confint.register
def _(object: MleProfile, parm: Any = None, level: float = 0.95) -> Any:
    return confint(object.fit, list(object.profile) if parm is None else parm, level)


@confint.register
@np.errstate(all="ignore")
def _(object: Mle, parm: Any = None, level: float = 0.95) -> pd.DataFrame | pd.Series:
    labels = interval_labels(level)
    cutoffs = special.ndtri((1 + np.array([-level, level])) / 2)
    traced = _traced(object, parm, _ALPHA)
    rows = [each.limits(cutoffs) for each in traced.values()]
    if len(rows) == 1:
        return pd.Series(rows[0], index=labels)
    return pd.DataFrame(rows, index=list(traced), columns=labels)


class _Profile:
    """The signed root of the deviance along one parameter, with the others fitted again."""

    def __init__(self, f: Objective, fit: Mle, index: int, reach: float) -> None:
        self.f, self.fit, self.index = f, fit, index
        self.estimate: Floats = fit.coef.to_numpy()
        self.centre = float(self.estimate[index])
        self.error = float(np.sqrt(fit.vcov.iloc[index, index]))
        self.ends = [float(bound[index]) for bound in fit.bounds]
        self.z = {self.centre: 0.0}
        self.others = {self.centre: np.delete(self.estimate, index)}
        if not self.error > 0:
            warn(f"'{fit.coef.index[index]}' has no standard error, so it cannot be profiled")
            return
        # R goes out to `reach` in what would be five steps if the likelihood were normal.
        for side in (-1, 1):
            self.walk(side * self.error * reach / 5, reach)

    def table(self) -> pd.DataFrame:
        rows = [
            [z, *np.insert(self.others.get(value, np.empty(0)), self.index, value)]
            for value, z in sorted(self.z.items())
        ]
        columns = ["z", *(f"par.vals.{name}" for name in self.fit.coef.index)]
        return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1), columns)

    def limits(self, cutoffs: Floats) -> list[float]:
        """R's interpolated limits, or exact ones where those are missing or visibly off."""
        if not self.error > 0:
            return [math.nan, math.nan]
        values, z = np.array(sorted(self.z.items())).T
        return [
            limit if abs(self.root(limit) - cutoff) <= 0.01 else self.exact_limit(cutoff)
            for limit, cutoff in zip(profile_limits(values, z, cutoffs).tolist(), cutoffs)
        ]

    def walk(self, stride: float, reach: float) -> None:
        """Visit R's points on one side: whole strides, then finer ones if those were too few."""
        steps, z = 0, 0.0
        while abs(z) < reach and steps < _MOST_STEPS - 1:
            z = self.root(self.centre + (steps + 1) * stride)
            steps += not math.isnan(z)
        if not abs(z) >= reach:
            for part in (0.2, 0.4, 0.6, 0.8, 0.9):
                if not abs(self.root(self.centre + (steps + part) * stride)) <= reach:
                    break
        elif len(self.z) < 5:
            for step in range(1, steps):
                self.root(self.centre + (step + 0.5) * stride)

    def root(self, value: float) -> float:
        """The signed root at `value`; NaN if that is out of bounds or has no likelihood."""
        if not self.ends[0] <= value <= self.ends[1]:
            return math.nan
        if value not in self.z:
            rise = 2 * (self.refit(value) - self.fit.min)
            if not math.isfinite(rise):
                return math.nan
            if rise < -0.01:
                raise ValueError(
                    "profiling has found a better solution, so original fit had not converged; "
                    f"fit again from {self.fit.coef.index[self.index]} = {value:g}"
                )
            self.z[value] = math.copysign(math.sqrt(max(rise, 0.0)), value - self.centre)
        return self.z[value]

    def refit(self, value: float) -> float:
        def held(others: Floats) -> float:
            return self.f(np.concatenate([others[: self.index], [value], others[self.index :]]))

        if len(self.estimate) == 1:
            return held(np.empty(0))
        lower, upper = (np.delete(bound, self.index) for bound in self.fit.bounds)
        method = "L-BFGS-B" if np.isfinite(self.fit.bounds).any() else "BFGS"
        nearest = min(self.others, key=lambda seen: abs(seen - value))
        errors = np.delete(np.sqrt(np.abs(np.diag(self.fit.vcov))), self.index)
        # R starts every refit from the estimate. Where that fails, a neighbour is a safer start.
        for start, scale in ((self.others[self.centre], 1.0), (self.others[nearest], errors)):
            try:
                found = optim(
                    start,
                    held,
                    method=method,
                    lower=lower,
                    upper=upper,
                    control={"parscale": scale},
                )
            except ValueError:
                continue
            if found.convergence == 0 or scale is errors:
                self.others[value] = np.asarray(found.par)
                return found.value
        return math.nan

    def exact_limit(self, cutoff: float) -> float:
        """Bracket the cutoff by doubling, or by halving back from a dead end, then solve."""
        inside, stride = self.centre, cutoff * self.error
        for _ in range(40):
            trial = min(max(inside + stride, self.ends[0]), self.ends[1])
            z = self.root(trial)
            if abs(z) >= abs(cutoff):
                misses = self.root(inside) - cutoff, z - cutoff
                return brent_root(
                    lambda x: self.root(x) - cutoff, (inside, trial), misses, 1e-7 * self.error, 50
                ).location
            if trial == inside:
                break
            inside, stride = (inside, stride / 4) if math.isnan(z) else (trial, stride * 2)
        return math.nan
