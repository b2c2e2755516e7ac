"""The exact test for a likelihood that has no finite maximum.

The maximum is infinite when some direction d moves no row's η except those of rows whose response
is at an end of its range, and moves those toward that end (Albert and Anderson, 1984; Santos Silva
and Tenreyro, 2010, for counts). The fit shows which rows could be such. Directions that leave the
other rows alone form a space that is small or falls into small parts, and `cones` searches each.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from rmle.arrays import Floats, Integers
from rmle.engine.cones import Verdict, cleaned, judge, judge_in_memory
from rmle.engine.irls import SLIGHT
from rmle.engine.layout import Spread
from rmle.engine.linear_programs import Rows
from rmle.engine.observations import Block, Observations
from rmle.engine.problem import Problem
from rmle.engine.rank import column_lengths, find_rank
from rmle.families.family import Family

_FITTED_EXACTLY = 1e-6
_ROUNDING = 1e-12
_MOST_KINDS, _MOST_CELLS, _CELLS_AT_ONCE = 100_000, 30_000_000, 4_000_000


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
        family, y = self.family, block.outcome.y
        mu, sides = family.link_functions.linkinv(block.eta(self.spread)), family.sides(y)
        arrived = np.abs(y - mu) < _FITTED_EXACTLY
        sides *= arrived | (sides * block.x.times(self.spread_step) > SLIGHT)
        if family.variance_functions.mu_range[0] == -np.inf:
            # Squared errors stay finite at an end, so its neighbours can drag any row there.
            slack = _FITTED_EXACTLY * np.abs(y - mu)
            sides = np.where(sides, sides, family.sides(mu - slack) + family.sides(mu + slack))
        return sides * (block.prior_weights() > 0)


class _Kinds(NamedTuple):
    """One suspect for each way of moving, told apart by `keys`, and how many move that way."""

    keys: Any
    counts: Any
    sides: Floats
    predictors: list[Any]

    def distinct(self) -> _Kinds:
        keys, firsts, kinds = np.unique(self.keys, return_index=True, return_inverse=True)
        predictors = [predictor[..., firsts] for predictor in self.predictors]
        return _Kinds(keys, np.bincount(kinds, self.counts), self.sides[firsts], predictors)


@dataclass(frozen=True, slots=True)
class _Space:
    """Directions `null` that move only suspects. `lengths` are those of the model's columns."""

    observations: Observations
    suspects: _Suspects
    null: Floats
    lengths: Floats

    def rounding(self, directions: Floats) -> Floats:
        return _ROUNDING * (np.abs(directions) @ self.lengths)[:, None]

    def mover(self, directions: Floats) -> Any:
        """Gives the suspects of a block that move at all, their sides, and their moves."""
        suspects, rounding = self.suspects, self.rounding(directions)
        spread = self.observations.layout.spread(directions)

        def on_block(block: Block) -> Any:
            sides, moves = suspects(block), block.x.times(spread)
            moves *= np.abs(moves) > rounding
            rows = np.flatnonzero((sides != 0) & moves.any(axis=0))
            return rows, sides[rows], moves[:, rows] * sides[rows]

        return on_block

    def streamed(self) -> Rows:
        mover = self.mover(self.null)

        def rows_of(block: Block) -> Floats:
            rows, _, moves = mover(block)
            return np.column_stack([moves.T, np.ones(len(rows))])

        return lambda task, combine: self.observations.fold(
            lambda block: task(rows_of(block)), combine, expands=len(self.null) > 30
        )

    def kinds(self) -> _Kinds | None:
        """`None` if there are too many. Rows that three random directions move alike are alike."""
        mover = self.mover(np.random.default_rng(0).normal(size=(3, len(self.null))) @ self.null)

        def on_block(block: Block) -> _Kinds:
            rows, sides, moves = mover(block)
            moves = (moves / np.linalg.norm(moves, axis=0)).round(13)
            picked = [predictor[..., block.rows][..., rows] for predictor in block.part.predictors]
            return _Kinds(moves[0] + 1j * moves[1], np.ones(len(rows)), sides, picked).distinct()

        def merge(left: _Kinds, right: _Kinds) -> _Kinds:
            if len(left.keys) > _MOST_KINDS:
                return left
            joined = [np.append(*pair) for pair in zip(left[:3], right[:3])]
            picked = [np.append(a, b, axis=-1) for a, b in zip(left.predictors, right.predictors)]
            return _Kinds(joined[0], joined[1], joined[2], picked).distinct()

        kinds = self.observations.fold(on_block, merge)
        return None if len(kinds.keys) > _MOST_KINDS else kinds

    def moves_of(self, kinds: _Kinds) -> Any:
        """The sparse (kinds × directions) matrix of moves, unless it is too full to be held."""
        null, rounding, pieces = sparse.csr_array(self.null), self.rounding(self.null), []
        at_once, n_kinds = _CELLS_AT_ONCE // len(self.lengths), len(kinds.keys)
        for start in range(0, n_kinds, at_once):
            rows = slice(start, min(start + at_once, n_kinds))
            moves = null @ self.observations.design.expand(kinds.predictors, rows)
            moves *= (np.abs(moves) > rounding) * kinds.sides[rows]
            pieces.append(sparse.csr_array(moves.T))
            if sum(piece.nnz for piece in pieces) > _MOST_CELLS:
                return None
        return sparse.vstack(pieces, format="csr")


def find_separation(problem: Problem, coefficients: Floats, step: Floats) -> Separation | None:
    """Test at coefficients whose deviance is nearly the least, given the next `step` from them."""
    observations, layout = problem.observations, problem.observations.layout
    suspects = _Suspects(problem.family, layout.spread(coefficients), layout.spread(step))
    if not observations.fold(lambda block: suspects(block).any(), max):
        return None
    rank = find_rank(
        observations,
        lambda block: (block.prior_weights() > 0) & (suspects(block) == 0),
        problem.columns,
    )
    if not len(null := rank.null):
        return None
    lengths = column_lengths(observations)
    scales = np.abs(null) @ lengths
    null = cleaned(null * lengths / scales[:, None]) / lengths
    guesses = np.array([step, coefficients, coefficients + 10 * step])[:, rank.aliased] * scales
    unknown, needed = np.zeros((2, len(lengths)), dtype=bool)
    n_rows, suffice = 0, True
    for columns, verdict in _verdicts(_Space(observations, suspects, null, lengths), guesses):
        if verdict:
            unknown[columns], needed[columns] = verdict.unknown, verdict.needed
            n_rows, suffice = n_rows + verdict.n_rows, suffice and verdict.needed_suffice
    infinite = needed if suffice else unknown
    found = Separation(np.flatnonzero(infinite), np.flatnonzero(unknown & ~infinite), n_rows)
    return found if infinite.any() else None


def _verdicts(space: _Space, guesses: Floats) -> Iterator[tuple[Any, Verdict | None]]:
    """The columns and the verdict of each set of directions that shares no row or column."""
    from scipy.sparse.csgraph import connected_components  # ordinary fits never come here

    basis, kinds = space.null * space.lengths, space.kinds()
    if kinds and not len(kinds.keys):
        return
    moves = space.moves_of(kinds) if kinds else None
    if kinds and moves is not None:
        links = sparse.hstack([moves.T != 0, sparse.csr_array(basis != 0)], format="csr")
        n_parts, parts = connected_components(sparse.block_array([[None, links], [links.T, None]]))
        of_direction, of_row, of_column = np.split(parts, np.cumsum([len(basis), moves.shape[0]]))
        sizes = np.bincount(of_direction, minlength=n_parts)
        if (sizes * np.bincount(of_row, minlength=n_parts)).max() <= _MOST_CELLS:
            for part in np.flatnonzero(sizes):
                directions, rows, columns = (
                    np.flatnonzero(each == part) for each in (of_direction, of_row, of_column)
                )
                own = np.column_stack([moves[rows][:, directions].toarray(), kinds.counts[rows]])
                own_basis = basis[np.ix_(directions, columns)]
                yield columns, judge_in_memory(own, own_basis, guesses[:, directions])
            return
    yield slice(None), judge(space.streamed(), basis, guesses)
