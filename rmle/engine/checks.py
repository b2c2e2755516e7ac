"""Whether the end of a path is a maximum. As a rule, the last pass has given all that is needed."""

from __future__ import annotations

import math

import numpy as np

from rmle.arrays import Floats
from rmle.engine.edges import nears_edge
from rmle.engine.irls import SLIGHT, Control, Path
from rmle.engine.newton import exact_deviance
from rmle.engine.problem import Problem
from rmle.engine.rank import column_lengths
from rmle.engine.separation import Separation, find_separation


def is_level(problem: Problem, path: Path, control: Control) -> bool:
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
    return is_within_errors(problem, path, path.triangle.solve(path.effects))


def is_within_errors(problem: Problem, path: Path, change: Floats) -> bool:
    """Whether `change` moves no coefficient by more than a slight part of its standard error."""
    triangle = path.triangle
    in_use = slice(None) if triangle.columns is None else triangle.columns
    # A perfect fit has errors of zero, and there only rounding is left to compare with.
    rounding = (1e-12 if problem.df_residual else 1e-6) * triangle.size_of(path.coefficients)
    scale = max(SLIGHT * np.sqrt(problem.dispersion(path.last)), rounding)
    return bool((np.abs(change[in_use]) <= scale * np.sqrt(triangle.inverse().diagonal())).all())


def separation_at(problem: Problem, path: Path) -> Separation | None:
    if not problem.family.can_separate:
        return None
    lightest = path.last.measures.lightest
    # Under separation some η moves by about 1 at each step, and no η can move by over √(d/w).
    is_still = path.effects.dot(path.effects) <= SLIGHT**2 * lightest and lightest > 1e-14
    if is_still:
        return None
    return find_separation(problem, path.coefficients, path.triangle.solve(path.effects))


def has_run_away(problem: Problem, path: Path) -> bool:
    """Whether the coefficients are so large that an η without units is lost in their rounding."""
    if not problem.family.has_unitless_eta:
        return False
    size = np.abs(path.coefficients) @ column_lengths(problem.observations)
    return not size < 1e12 * math.sqrt(problem.n_used)


def on_plateau(problem: Problem, path: Path) -> bool:
    """Whether some mean may be so far out that its row's deviance has levelled off.

    A step can overshoot to there and never feel a pull back, if that deviance has a ceiling.
    """
    family, lightest = problem.family, path.last.measures.lightest
    if family.has_edge or family.has_constant_weights or family.is_canonical:
        return False
    if family.has_exact_tails:
        # Here the ceiling is only R's, which keeps probabilities 2e-16 away from 0 and 1.
        if lightest > 1e-9:
            return False
        excess = exact_deviance(problem, path.coefficients) - path.deviance
        return excess > 1e-4 + 1e-9 * path.deviance
    if lightest * problem.n_used > 1e-6 * path.deviance:
        return False
    far, further = (family.dev_resids(0.5, [1 / mu, mu]) for mu in (1e20, 1e40))
    return bool(np.isclose(far, further).any())
