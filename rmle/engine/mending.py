"""The choice between R's answer and a recovered one, where R's has failed a check."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from rmle.engine.checks import has_run_away, is_within_errors, on_plateau, separation_at
from rmle.engine.irls import SLIGHT, Control, Path
from rmle.engine.newton import exact_deviance
from rmle.engine.problem import Problem
from rmle.engine.recovery import MOST_ITERATIONS, Recovery, recover
from rmle.engine.separation import Separation


class Ending(NamedTuple):
    """The path to report, and what is unusual about its maximum."""

    path: Path
    on_edge: bool = False
    separation: Separation | None = None


def mend(problem: Problem, path: Path | None, control: Control, known: Separation | None) -> Ending:
    """Find the maximum another way, and keep R's answer if it turns out to be as good."""
    family = problem.family
    if path and path.descended:
        if control.maxit is not None and not path.converged and not path.warnings:
            return Ending(path, separation=separation_at(problem, path))
        # An estimated dispersion leaves no scale but the deviance's own.
        scale = path.deviance + 0.1 * (family.dispersion or 0)
        levelled = path.effects.dot(path.effects) <= 1e-6 * scale
        is_safe = (levelled or not path.converged) and not (
            family.has_edge or on_plateau(problem, path) or has_run_away(problem, path)
        )
        found = (known or separation_at(problem, path)) if is_safe else None
        if found and (levelled or found.n_rows == problem.n_used):
            return Ending(path, separation=found)
    recovery = recover(problem, path, control.maxit or MOST_ITERATIONS)
    best, on_edge = recovery.path, recovery.on_edge
    separation = separation_at(problem, best)
    if path and not best.converged and control.maxit is not None:
        return Ending(replace(path, converged=False))
    if path and _will_do(problem, path, recovery, control, separation is not None):
        return Ending(path, on_edge, separation)
    if path and path.descended and control.maxit is None:
        best.iterations += path.iterations
    return Ending(best, on_edge, separation)


def _will_do(
    problem: Problem, path: Path, recovery: Recovery, control: Control, is_separated: bool
) -> bool:
    """Whether R's answer is as good as the recovered one."""
    best, dispersion = recovery.path, problem.dispersion(recovery.path.last)
    if problem.family.dispersion is None:
        # One wild row can make Pearson's estimate so large that any fit would seem as good.
        dispersion = min(dispersion, best.deviance / max(problem.df_residual, 1))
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
    return is_near and is_within_errors(problem, path, best.coefficients - path.coefficients)
