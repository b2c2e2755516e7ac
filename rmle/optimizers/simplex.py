"""Nelder and Mead's search: algorithm 19 of Nash, *Compact Numerical Methods* (1990)."""

from __future__ import annotations

import numpy as np

from rmle.arrays import Floats
from rmle.optimizers.problem import Control, Problem, Search

_DEGENERATE = 10


class _Simplex:
    """The vertices, one to a row, with their values and a count of evaluations."""

    def __init__(self, problem: Problem, start: Floats, control: Control) -> None:
        self.problem, self.control = problem, control
        self.step = 0.1 * float(np.abs(start).max()) or 0.1
        self.vertices = np.vstack([start, start + self.step * np.eye(len(start))])
        self.values = [problem.value(start)] * len(self.vertices)
        self.evaluations, self.best = 1, 0
        # R's first measure is ten times the true one, so the first shrink always counts as one.
        self.size = 10 * self.step * len(start)

    def evaluate(self, point: Floats) -> float:
        self.evaluations += 1
        return self.problem.finite_value(point)

    def evaluate_vertices(self) -> None:
        for j, vertex in enumerate(self.vertices):
            if j != self.best:
                self.values[j] = self.evaluate(vertex)

    def rank(self) -> int:
        """Note the best vertex and return the worst. In a tie the old best stays."""
        values, worst = self.values, self.best
        for j, value in enumerate(values):
            if value < values[self.best]:
                self.best = j
            if value > values[worst]:
                worst = j
        return worst

    def move(self, worst: int) -> str:
        """Try to replace the worst vertex, and return R's name for what happened."""
        vertices, values, control = self.vertices, self.values, self.control
        total = np.add.accumulate(np.vstack([-vertices[worst], vertices]))[-1]
        centroid = total / len(total)
        reflected = (1.0 + control.alpha) * centroid - control.alpha * vertices[worst]
        f_reflected = self.evaluate(reflected)
        improved = f_reflected < values[worst]
        leads = f_reflected < values[self.best]
        if improved:
            vertices[worst], values[worst] = reflected, f_reflected
        if leads:
            trial = control.gamma * reflected + (1 - control.gamma) * centroid
        else:
            trial = (1 - control.beta) * vertices[worst] + control.beta * centroid
        f_trial = self.evaluate(trial)
        accepted = f_trial < values[worst]
        if accepted:
            vertices[worst], values[worst] = trial, f_trial
        if leads:
            return "EXTENSION" if accepted else "REFLECTION"
        if improved:
            return "LO-REDUCTION"
        return "HI-REDUCTION" if accepted else "SHRINK"

    def shrink(self) -> bool:
        """Draw every vertex towards the best, and say whether the simplex is now smaller."""
        anchor = self.vertices[self.best].copy()
        self.vertices = self.control.beta * (self.vertices - anchor) + anchor
        before, self.size = self.size, float(np.abs(self.vertices - anchor).sum())
        return self.size < before


def nelder_mead(problem: Problem, start: Floats, control: Control) -> Search:
    """Minimise until the vertices' values agree, or `maxit` evaluations have been made."""
    if control.maxit <= 0:
        return Search(start, problem.value(start), 0, None, 0)
    simplex = _Simplex(problem, start, control)
    tolerance = control.reltol * (abs(simplex.values[0]) + control.reltol)
    if control.trace:
        print("  Nelder-Mead direct search function minimizer")
        print(f"function value for initial parameters = {simplex.values[0]:f}")
        print(f"  Scaled convergence tolerance is {tolerance:g}")
        print(f"Stepsize computed as {simplex.step:f}")
    action, code = "BUILD", 0
    while True:
        if action in ("BUILD", "SHRINK"):
            simplex.evaluate_vertices()
        worst = simplex.rank()
        high, low = simplex.values[worst], simplex.values[simplex.best]
        if high <= low + tolerance or low <= control.abstol:
            break
        if control.trace:
            print(f"{action:<16}{simplex.evaluations:4d} {high:f} {low:f}")
        action = simplex.move(worst)
        if action == "SHRINK" and not simplex.shrink():
            if control.trace:
                print("Polytope size measure not decreasing")
            code = _DEGENERATE
            break
        if simplex.evaluations > control.maxit:
            break
    if control.trace:
        print("Exiting from Nelder Mead minimizer")
        print(f"    {simplex.evaluations} function evaluations used")
    code = 1 if simplex.evaluations > control.maxit else code
    best = simplex.best
    return Search(simplex.vertices[best], simplex.values[best], simplex.evaluations, None, code)
