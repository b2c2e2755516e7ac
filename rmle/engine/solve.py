"""The engine's one entrance: follow R's path, check where it ends, and mend what is wrong."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from rmle.arrays import Floats, Mask
from rmle.engine.checks import is_level, separation_at
from rmle.engine.edges import no_valid_start
from rmle.engine.irls import DEFAULT_CONTROL, Control, Path, follow
from rmle.engine.least_squares import Triangle, cholesky, least_rcond
from rmle.engine.mending import mend
from rmle.engine.observations import Block, Observations
from rmle.engine.problem import Problem
from rmle.engine.rank import find_rank
from rmle.engine.separation import Separation
from rmle.families.family import Family
from rmle.families.links import EPSILON, LINKS, rounded_as_in_r

_MOST_CELLS_TO_FOLLOW_TWICE = 20_000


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
        if not (path and path.converged and is_level(problem, path, control)):
            solution = _solution(problem, *mend(problem, path, control, None))
        elif separation := separation_at(problem, path):
            solution = _solution(problem, *mend(problem, path, control, separation))
        else:
            return _solution(problem, path)
        if solution.separation and path and _shows_rounding(problem, path):
            return _with_rs_rounding(problem, solution, start, control)
        return solution


def _with_rs_rounding(
    problem: Problem, solution: Solution, start: Floats | None, control: Control
) -> Solution:
    """R's path again, with the link rounded as R rounds it, if it ends at the same deviance."""
    link = rounded_as_in_r(problem.family.link_functions)
    problem = replace(problem, family=replace(problem.family, link_functions=link))
    path = _follow_r(problem, start, replace(control, trace=False))[1]
    if path and abs(path.deviance - solution.deviance) <= 1e-3 * control.tolerance(path.deviance):
        return _solution(problem, path, separation=solution.separation)
    return solution


def _shows_rounding(problem: Problem, path: Path) -> bool:
    """Whether the table has digits that R owes to its rounding of 1 - μ, or its floor under μ."""
    family = problem.family
    if problem.n_used * len(problem.held) > _MOST_CELLS_TO_FOLLOW_TWICE:
        return False
    if family.link_functions is LINKS["log"]:
        return path.last.measures.lightest < EPSILON
    return bool(family.is_canonical and np.isfinite(family.variance_functions.mu_range).all())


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
    warnings = path.warnings
    if not path.converged:
        warnings = [*warnings, "glm.fit: algorithm did not converge"]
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
    (low, high), margin = family.variance_functions.mu_range, 10 * EPSILON

    def on_block(block: Block) -> bool:
        mu = family.link_functions.linkinv(block.eta(spread))
        return bool(mu.min() < low + margin or mu.max() > high - margin)

    return problem.observations.fold(on_block, max)
