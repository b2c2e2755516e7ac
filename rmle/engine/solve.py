"""The engine's one entrance: follow R's path, check where it ends, and mend what is wrong."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from rmle.arrays import Floats, Mask
from rmle.engine.edges import nears_edge, no_valid_start
from rmle.engine.irls import DEFAULT_CONTROL, SLIGHT, Control, Path, follow
from rmle.engine.least_squares import Triangle, cholesky, least_rcond
from rmle.engine.newton import exact_deviance
from rmle.engine.observations import Block, Observations
from rmle.engine.problem import Problem
from rmle.engine.rank import find_rank
from rmle.engine.recovery import MOST_ITERATIONS, Recovery, has_run_away, on_plateau, recover
from rmle.engine.separation import Separation, find_separation
from rmle.families.family import Family


@dataclass(slots=True, eq=False)
class Solution:
    """A maximum. An aliased or dropped column has the coefficient 0, and is not in `triangle`.

    `weights_at` are the coefficients at which `triangle` was weighted, as R weights its standard
    errors: those before the last step, or `None` for the starting means. `pearson` is Pearson's
    χ² with those weights, if the last pass happened to give it.
    """

    coefficients: Floats
    triangle: Triangle
    deviance: float
    weights_at: Floats | None
    pearson: float | None
    iterations: int
    converged: bool
    on_edge: bool
    separation: Separation | None
    warnings: list[str]

    @property
    def rank(self) -> int:
        return len(self.triangle.upper)

    @property
    def estimated(self) -> Mask:
        if self.triangle.columns is None:
            return np.ones(len(self.coefficients), dtype=bool)
        return np.bincount(self.triangle.columns, minlength=len(self.coefficients)) > 0


def solve(
    observations: Observations,
    family: Family,
    n_used: int,
    control: Control = DEFAULT_CONTROL,
    start: Floats | None = None,
    held: Mapping[int, float] | None = None,
) -> Solution:
    """Maximise the likelihood of the `n_used` rows of positive weight.

    `held` fixes the coefficients of some columns, as a profile does; holding one at 0 drops it.
    """
    problem = Problem(observations, family, n_used, np.zeros(observations.layout.n_columns))
    if held:
        problem.held[list(held)] = list(held.values())
        problem.columns = np.setdiff1d(np.arange(len(problem.held)), list(held))
    with np.errstate(all="ignore"), observations.working_alone():
        if not len(problem.held):
            return _without_columns(problem)
        problem, path = _follow_r(problem, start, control)
        if not (path and path.converged and _is_level(problem, path, control)):
            solution = _mend(problem, path, control, None)
        elif separation := _separation(problem, path):
            solution = _mend(problem, path, control, separation)
        else:
            return _solution(problem, path)
        if solution.separation and _shows_rounding(problem):
            return _with_longer_formulas(problem, solution, start, control)
        return solution


def _with_longer_formulas(
    problem: Problem, solution: Solution, start: Floats | None, control: Control
) -> Solution:
    unfused = replace(problem.family.link_functions, canonical_for=None)
    problem = replace(problem, family=replace(problem.family, link_functions=unfused))
    path = _follow_r(problem, start, replace(control, trace=False))[1]
    if path and abs(path.deviance - solution.deviance) <= 1e-3 * control.tolerance(path.deviance):
        return _solution(problem, path, separation=solution.separation)
    return solution


def _shows_rounding(problem: Problem) -> bool:
    """Whether the table has digits that R owes to the rounding of 1 - μ in its longer formulas."""
    family, is_small = problem.family, problem.n_used * len(problem.held) <= 20_000
    is_bounded = np.isfinite(family.variance_functions.mu_range).all()
    return bool(is_small and is_bounded and family.is_canonical)


def _without_columns(problem: Problem) -> Solution:
    state = problem.at(problem.held)
    if not state.usable:
        raise no_valid_start(problem.family)
    triangle, effects = problem.factorize(state)
    deviance = state.measures.deviance
    return _solution(
        problem, Path(problem.held, deviance, triangle, state, state, effects, 0, True)
    )


def _follow_r(
    problem: Problem, start: Floats | None, control: Control
) -> tuple[Problem, Path | None]:
    """R's path, and the problem without its aliased columns."""
    observations = problem.observations
    state = problem.at(_with_held(problem, start))
    assert state.sums.gram is not None
    triangle = cholesky(state.sums.gram, problem.columns, least_rcond(observations))
    if triangle is None:
        rank = find_rank(observations, lambda block: block.prior_weights() > 0, problem.columns)
        if len(rank.null):
            if start is not None:
                # The columns that are kept take over the aliased ones' part of the starting η.
                start = start - start[rank.aliased] @ rank.null
            problem = replace(problem, columns=rank.kept)
            state = state if start is None else problem.at(_with_held(problem, start))
    if not (state.measures.valid and math.isfinite(sum(state.sums.score.tolist()))):
        return problem, None
    step = (triangle, triangle.effects(state.sums.score)) if triangle else problem.factorize(state)
    return problem, follow(problem, state, *step, control)


def _with_held(problem: Problem, start: Floats | None) -> Floats | None:
    if start is None or problem.columns is None:
        return start
    coefficients = problem.held.copy()
    coefficients[problem.columns] = start[problem.columns]
    return coefficients


def _is_level(problem: Problem, path: Path, control: Control) -> bool:
    """Whether the path ends level and inside the valid region; as a rule, for free."""
    family = problem.family
    if family.is_linear:
        return True
    if not _is_close(problem, path, control):
        return False
    if not path.descended or on_plateau(problem, path):
        return False
    if family.has_edge:
        step = path.triangle.solve(path.effects)
        if path.warnings or nears_edge(problem, path.coefficients, step):
            return False
    return True


def _is_close(problem: Problem, path: Path, control: Control) -> bool:
    """Whether one more step would be slight, or no more than the user's own `epsilon` allows."""
    promised = path.effects.dot(path.effects)
    if promised <= SLIGHT**2 * problem.dispersion(path.last):
        return True
    if control.epsilon is not None and promised <= 10 * control.tolerance(path.deviance):
        return True
    return _within_errors(problem, path, path.triangle.solve(path.effects))


def _within_errors(problem: Problem, path: Path, change: Floats) -> bool:
    triangle = path.triangle
    in_use = slice(None) if triangle.columns is None else triangle.columns
    # A perfect fit has errors of zero, and there only rounding is left to compare with.
    size = np.abs(path.coefficients[in_use]) @ np.linalg.norm(triangle.upper, axis=0)
    rounding = (1e-12 if problem.df_residual else 1e-6) * size
    scale = max(SLIGHT * np.sqrt(problem.dispersion(path.last)), rounding)
    return bool((np.abs(change[in_use]) <= scale * np.sqrt(triangle.inverse().diagonal())).all())


def _separation(problem: Problem, path: Path) -> Separation | None:
    if not problem.family.can_separate:
        return None
    lightest = path.last.measures.lightest
    # Under separation some η moves by about 1 at each step, and no η can move by over √(d/w).
    is_still = path.effects.dot(path.effects) <= SLIGHT**2 * lightest and lightest > 1e-14
    if is_still:
        return None
    return find_separation(problem, path.coefficients, path.triangle.solve(path.effects))


def _mend(
    problem: Problem, path: Path | None, control: Control, known: Separation | None
) -> Solution:
    """Find the maximum another way, and keep R's answer if it turns out to be as good."""
    family = problem.family
    if path and path.descended:
        if control.maxit is not None and not path.converged and not path.warnings:
            return _solution(problem, path, separation=_separation(problem, path))
        # An estimated dispersion leaves no scale but the deviance's own.
        scale = path.deviance + 0.1 * (family.dispersion or 0)
        levelled = path.effects.dot(path.effects) <= 1e-6 * scale
        is_safe = (levelled or not path.converged) and not (
            family.has_edge or on_plateau(problem, path) or has_run_away(problem, path)
        )
        found = (known or _separation(problem, path)) if is_safe else None
        if found and (levelled or found.n_rows == problem.n_used):
            return _solution(problem, path, separation=found)
    recovery = recover(problem, path, control.maxit or MOST_ITERATIONS)
    best, on_edge = recovery.path, recovery.on_edge
    separation = _separation(problem, best)
    if path and not best.converged and control.maxit is not None:
        return _solution(problem, replace(path, converged=False))
    is_right = bool(path and _will_do(problem, path, recovery, control, separation is not None))
    if path and is_right:
        return _solution(problem, path, on_edge, separation)
    if path and path.descended and control.maxit is None:
        best.iterations += path.iterations
    return _solution(problem, best, on_edge, separation)


def _will_do(
    problem: Problem, path: Path, recovery: Recovery, control: Control, is_separated: bool
) -> bool:
    """Whether R's answer is as good as the recovered one."""
    best, dispersion = recovery.path, problem.dispersion(recovery.path.last)
    excess = exact_deviance(problem, path.coefficients) - recovery.least
    asked = 10 * control.tolerance(path.deviance) if control.epsilon else 0
    if is_separated:
        # No fit reaches the least deviance, and the standard errors say nothing.
        unreached = 1e-6 * (recovery.flat_deviance + (problem.family.dispersion or 0))
        return excess <= max(unreached, asked, SLIGHT**2 * dispersion)
    if not path.converged or excess <= asked:
        return path.converged
    # Where R has run away its standard errors are huge, so the deviance has to agree as well.
    is_near = excess <= 0.01 * dispersion + control.tolerance(path.deviance)
    return is_near and _within_errors(problem, path, best.coefficients - path.coefficients)


def _solution(
    problem: Problem, path: Path, on_edge: bool = False, separation: Separation | None = None
) -> Solution:
    family, coefficients, deviance = problem.family, path.coefficients, path.deviance
    is_at_last = coefficients is path.last.coefficients
    if family.is_linear and is_at_last:
        # The step that is known already refines the solution, at no cost.
        coefficients = coefficients + path.triangle.solve(path.effects)
    pearson = None
    if family.is_linear:
        pearson = deviance
    elif family.dispersion is None and is_at_last:
        same_weights = family.has_constant_weights or path.weighted is path.last
        pearson = path.last.measures.pearson if same_weights else None
    warnings = (
        path.warnings if path.converged else [*path.warnings, "glm.fit: algorithm did not converge"]
    )
    if (
        family.edge_warning
        and (on_edge or separation or not path.last.measures.lightest > 1e-9)
        and _has_extremes(problem, path)
    ):
        warnings = [*warnings, family.edge_warning]
    return Solution(
        coefficients,
        path.triangle,
        deviance,
        None if path.weighted.initial else path.weighted.coefficients,
        pearson,
        path.iterations,
        path.converged,
        on_edge,
        separation,
        warnings,
    )


def _has_extremes(problem: Problem, path: Path) -> bool:
    """Whether some fitted mean is within R's ten rounding errors of an end of its range."""
    family, spread = problem.family, problem.observations.layout.spread(path.coefficients)
    (low, high), margin = family.variance_functions.mu_range, 10 * np.finfo(float).eps

    def on_block(block: Block) -> bool:
        mu = family.link_functions.linkinv(block.eta(spread))
        return bool(mu.min() < low + margin or mu.max() > high - margin)

    return problem.observations.fold(on_block, max)
