"""The exact test for a likelihood that has no finite maximum.

The maximum is infinite when some direction d moves no row's η except those of rows whose response
is at an end of its range, and moves those toward that end (Albert and Anderson, 1984; Santos Silva
and Tenreyro, 2010, for counts). The fit shows which rows could be such. Directions that leave the
other rows alone form a small space, and linear programs search it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from rmle.arrays import Floats, Integers
from rmle.engine.irls import SLIGHT
from rmle.engine.layout import Spread
from rmle.engine.least_squares import stacked_qr
from rmle.engine.linear_programs import TOLERANCE, maximise
from rmle.engine.observations import Block, Observations
from rmle.engine.problem import Problem
from rmle.engine.rank import find_rank
from rmle.families.family import Family
from rmle.sources.threads import add

_FITTED_EXACTLY = 1e-6
_STRICT = 100 * TOLERANCE
_MOST_TO_TELL_APART = 40


class Separation(NamedTuple):
    """The columns whose coefficients are infinite, and how many rows they fit exactly.

    `undetermined` are other columns about which the remaining rows say nothing.
    """

    infinite: Integers
    undetermined: Integers
    n_rows: int


@dataclass(frozen=True, slots=True)
class _Suspects:
    """Gives ±1 for a row that is still moving toward η = ±∞, or is as good as there; else 0."""

    family: Family
    spread: Spread
    spread_step: Spread

    def __call__(self, block: Block) -> Floats:
        y, eta = block.outcome.y, block.eta(self.spread)
        sides = self.family.sides(y) * (block.prior_weights() > 0)
        arrived = np.abs(y - self.family.link_functions.linkinv(eta)) < _FITTED_EXACTLY
        return sides * (arrived | (sides * block.x.times(self.spread_step) > SLIGHT))


@dataclass(frozen=True, slots=True)
class _Cone:
    """The suspects as unit rows a. A direction t @ `basis` is allowed if every a · t ≥ 0."""

    suspects: _Suspects
    basis: Floats

    def moves(self, block: Block) -> Floats:
        sides = self.suspects(block)
        rows = np.flatnonzero(sides)
        x = block.x.expanded(rows)
        moves = self.basis @ x
        is_real = np.abs(moves) > 1e-12 * (np.abs(self.basis) @ np.abs(x))
        return (moves * is_real * sides[rows])[:, is_real.any(axis=0)]

    def __call__(self, block: Block) -> Floats:
        moves = self.moves(block)
        return (moves / np.linalg.norm(moves, axis=0)).T


def find_separation(problem: Problem, coefficients: Floats, step: Floats) -> Separation | None:
    """Test at coefficients whose deviance is nearly the least, given the next `step` from them."""
    observations, layout = problem.observations, problem.observations.layout
    suspects = _Suspects(problem.family, layout.spread(coefficients), layout.spread(step))
    if not observations.fold(lambda block: suspects(block).any(), max):
        return None
    null = find_rank(
        observations,
        lambda block: (block.prior_weights() > 0) & (suspects(block) == 0),
        problem.columns,
    ).null
    if not len(null):
        return None
    lengths = _column_lengths(observations)
    null = _cleaned(null, lengths)
    # Make the suspects' moves orthonormal, so that no tolerance depends on the data's units.
    upper = stacked_qr(observations, _Cone(suspects, null).moves)
    if len(upper) < len(null) or not upper.diagonal().all():
        return None
    cone = _Cone(suspects, linalg.solve_triangular(upper, null, trans="T"))
    guesses = np.linalg.lstsq(
        (cone.basis * lengths).T, (np.array([step, coefficients]) * lengths).T
    )
    direction = _widest_direction(observations, cone, guesses[0].T)

    def split(block: Block) -> Any:
        rows = cone(block)
        stuck = rows[rows @ direction <= _STRICT]
        return len(rows) - len(stuck), stuck.T @ stuck

    n_rows, stuck = observations.fold(split, add, expands=True)
    if not n_rows:
        return None
    if stuck.any():
        free = linalg.null_space(stuck, rcond=1e-12)
        cone = _Cone(suspects, _cleaned(free.T @ cone.basis, lengths))
    unknown = np.flatnonzero(cone.basis.any(axis=0))
    infinite = _necessary(observations, cone, unknown)
    return Separation(infinite, np.setdiff1d(unknown, infinite), n_rows) if len(unknown) else None


def _column_lengths(observations: Observations) -> Floats:
    sums = observations.fold(lambda block: block.x.gram(1.0), add)
    return np.sqrt(observations.layout.gram(sums).diagonal())


def _cleaned(directions: Floats, lengths: Floats) -> Floats:
    """Directions without the entries that are only rounding."""
    sizes = np.abs(directions) * lengths
    return directions * (sizes > 1e-9 * sizes.max(axis=1, keepdims=True))


def _widest_direction(observations: Observations, cone: _Cone, guesses: Floats) -> Floats:
    """An allowed direction that moves every row that any allowed direction moves."""
    guesses = guesses / np.abs(guesses).max(axis=1, keepdims=True)
    least = observations.fold(
        lambda block: (cone(block) @ guesses.T).min(axis=0, initial=np.inf),
        np.minimum,
        expands=True,
    )
    if (least > _STRICT).any():
        return guesses[np.argmax(least > _STRICT)]
    direction = np.zeros(len(cone.basis))
    # Each round moves rows that the earlier ones left, so it adds a dimension.
    for _ in range(len(direction)):
        unmoved = observations.fold(_sum_of_unmoved(cone, direction), add, expands=True)
        size = np.abs(unmoved).max()
        constraints = _with_columns(cone, 0)
        found = (
            maximise(observations, constraints, unmoved / size, [(-1, 1)] * len(direction))
            if size
            else None
        )
        if found is None:
            break
        direction = direction + found
    return direction


def _sum_of_unmoved(cone: _Cone, direction: Floats) -> Callable[[Block], Floats]:
    def on_block(block: Block) -> Floats:
        rows = cone(block)
        return rows[rows @ direction <= _STRICT].sum(axis=0)

    return on_block


def _with_columns(cone: _Cone, *constants: float) -> Callable[[Block], Floats]:
    def constraints(block: Block) -> Floats:
        rows = cone(block)
        return np.hstack([rows, np.broadcast_to(constants, (len(rows), len(constants)))])

    return constraints


def _necessary(observations: Observations, cone: _Cone, unknown: Integers) -> Integers:
    """The columns without which the rows are not all separated, if those alone separate them."""
    size = len(cone.basis)
    if size in (0, 1) or len(unknown) > _MOST_TO_TELL_APART:
        return unknown

    def separates_without(columns: Any) -> bool:
        zero = cone.basis.T[columns]
        zero = np.column_stack(
            [zero / np.abs(zero).max(axis=1, keepdims=True), np.zeros(len(zero))]
        )
        margin, bounds = np.append(np.zeros(size), 1), [(-1, 1)] * (size + 1)
        return maximise(observations, _with_columns(cone, -1, 0), margin, bounds, zero) is not None

    needless = [column for column in unknown if separates_without([column])]
    if len(needless) > 1 and not separates_without(needless):
        return unknown
    return np.setdiff1d(unknown, needless)
