"""Fisher scoring along R's path: its start, its step halving and its stopping rule."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from rmle.arrays import Floats
from rmle.engine.least_squares import Triangle
from rmle.engine.problem import Problem, State
from rmle.formatting import format_number
from rmle.sources.progress import print_above

# A step is slight if it moves no coefficient by this part of its standard error, and no η by this.
SLIGHT = 0.01


@dataclass(frozen=True, slots=True)
class Control:
    """R's `glm.control`. What is left as `None` has R's value, unless the fit needs more."""

    epsilon: float | None = None
    maxit: int | None = None
    trace: bool = False

    def tolerance(self, deviance: float) -> float:
        """The change in deviance under which R stops."""
        return (self.epsilon or 1e-8) * (abs(deviance) + 0.1)

    def as_written(self) -> str:
        given = {"epsilon": self.epsilon, "maxit": self.maxit, "trace": self.trace and "TRUE"}
        return f"glm.control({', '.join(f'{k} = {v}' for k, v in given.items() if v)})"


DEFAULT_CONTROL = Control()


@dataclass(slots=True, eq=False)
class Path:
    """Where an iteration ended.

    `triangle` has the weights of the state `weighted`, which in R is the one before the last.
    `last` is the last state that was evaluated, and `effects` describe the step from there.
    """

    coefficients: Floats
    deviance: float
    triangle: Triangle
    weighted: State
    last: State
    effects: Floats
    iterations: int
    converged: bool
    descended: bool = True
    warnings: list[str] = field(default_factory=list)


def follow(
    problem: Problem, state: State, triangle: Triangle, effects: Floats, control: Control
) -> Path | None:
    """Iterate from `state`, whose step is given. `None` means that R would stop with an error."""
    family, most = problem.family, control.maxit or 25
    warnings: list[str] = []
    descended = True
    for iteration in range(1, most + 1):
        weighted, deviance = state, state.measures.deviance
        coefficients = state.coefficients + triangle.solve(effects)
        promised = math.inf if state.initial else float(effects.dot(effects))
        seems_last = promised < 0.8 * control.tolerance(deviance)
        if seems_last and family.is_canonical and _leaves_little(problem, state, promised):
            # Such a step keeps its promise and ends level, so no pass is needed to see that.
            deviance, converged, effects = deviance - promised, True, np.zeros(len(effects))
        else:
            needs_gram = not (seems_last or family.has_constant_weights or iteration == most)
            trial = problem.after_least_squares(state, triangle, effects)
            trial = trial or _halved(problem, state, coefficients, needs_gram, most, warnings)
            if trial is None:
                return None
            state, change = trial, trial.measures.deviance - deviance
            coefficients, deviance = state.coefficients, state.measures.deviance
            converged = abs(change) < control.tolerance(deviance)
            descended &= change < 0 or converged or weighted.initial
            if converged or iteration == most or family.has_constant_weights:
                effects = triangle.effects(state.sums.score)
            else:
                triangle, effects = problem.factorize(state)
        if control.trace:
            print_above(f"Deviance = {format_number(deviance)} Iterations - {iteration}")
        if converged:
            break
    return Path(
        coefficients, deviance, triangle, weighted, state, effects, iteration, converged,
        descended, warnings,
    )  # fmt: skip


def _leaves_little(problem: Problem, state: State, promised: float) -> bool:
    """Whether the Newton step after this one is sure to be slight.

    A step that promises d moves no η by more than m = √(d/w), for the lightest weight w. Under a
    canonical link a weight then changes by a factor of at most eᵐ, so for m² ≤ 0.2 the deviance
    falls by d to within a sixth, the next step promises under m²d, and no row is separated.
    """
    slight = SLIGHT**2 * problem.dispersion(state)
    if problem.family.is_linear:
        return promised <= slight
    lightest = state.measures.lightest
    return promised < 0.2 * lightest and promised**2 <= slight * lightest


def _halved(
    problem: Problem,
    state: State,
    coefficients: Floats,
    with_gram: bool,
    most: int,
    warnings: list[str],
) -> State | None:
    """The state at `coefficients`, pulled back by halves toward `state` until it is usable."""
    for _ in range(most + 1):
        trial = problem.at(coefficients, with_gram)
        if trial.usable:
            return trial
        if state.initial or not np.isfinite(coefficients).all():
            break
        finite = math.isfinite(trial.measures.deviance)
        warning = "step size truncated" + (": out of bounds" if finite else " due to divergence")
        if warning not in warnings:
            warnings.append(warning)
        coefficients = (coefficients + state.coefficients) / 2
    return None
