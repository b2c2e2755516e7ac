"""Which columns are combinations of earlier ones, whatever their units."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from rmle.arrays import Floats, Integers, Mask
from rmle.engine.least_squares import Triangle, affords_qr, cholesky, sweep, weighted_qr
from rmle.engine.observations import Block, Observations
from rmle.engine.refinement import leftovers, refine, weak_columns
from rmle.sources.threads import add

# A column is aliased when a combination cancels to this fraction of its terms: a few hundred
# rounding errors. The tenth power in NIST's Filip problem is a thousand times further off.
_ROUNDING = 1e-13
_SINGLE_PRECISION = 1e-7
_SOLVABLE = 1e-11


class Rank(NamedTuple):
    """The independent columns, and the rows of `null` span the combinations that vanish."""

    kept: Integers
    null: Floats

    @property
    def aliased(self) -> Integers:
        """The column in which each combination ends, with a 1. The other combinations lack it."""
        return self.null.shape[1] - 1 - (self.null[:, ::-1] != 0).argmax(axis=1)


def find_rank(
    observations: Observations, counts: Callable[[Block], Mask], columns: Integers | None
) -> Rank:
    """The rank of `columns` on the rows that count. Of dependent columns, the later one goes."""

    def weigh(block: Block) -> Any:
        return counts(block).astype(float), np.zeros(len(block)), None

    gram = sweep(observations, weigh, True, add).gram
    assert gram is not None
    columns = np.arange(len(gram)) if columns is None else columns
    empty = gram.diagonal()[columns] == 0
    present = columns[~empty]
    found = _by_cholesky(observations, counts, gram, present) or _by_qr(
        observations, weigh, present
    )
    units = np.zeros((np.count_nonzero(empty), len(gram)))
    units[np.arange(len(units)), columns[empty]] = 1
    return Rank(found.kept, np.vstack([found.null, units]))


def column_lengths(observations: Observations) -> Floats:
    """Their lengths on the rows that carry weight, or 1 for a column that is zero there."""
    sums = observations.fold(lambda block: block.x.gram(np.sign(block.prior_weights())), add)
    squares = observations.layout.gram(sums).diagonal()
    return np.sqrt(np.where(squares > 0, squares, 1))


def _null_vectors(triangle: Triangle, effects: Floats, aliased: Integers) -> Floats:
    """Each aliased column less its projection on the earlier columns that are kept."""
    assert triangle.columns is not None
    null = -triangle.solve(effects * (triangle.columns[:, None] < aliased)).T
    null[np.arange(len(aliased)), aliased] = 1
    return null


def _by_cholesky(
    observations: Observations, counts: Callable[[Block], Mask], gram: Floats, columns: Integers
) -> Rank | None:
    """X'X shows the suspects, and a pass over the rows proves them. No factor is expanded."""
    is_weak = weak_columns(gram, columns)
    kept, suspects = columns[~is_weak], columns[is_weak]
    null, is_proved = np.zeros((len(suspects), len(gram))), np.zeros(len(suspects), dtype=bool)
    triangle = cholesky(gram, kept, _SOLVABLE)
    if triangle and len(suspects):
        null = _null_vectors(triangle, triangle.effects(gram[:, suspects]), suspects)
        squares, scores = leftovers(observations, counts, null)
        # What rounding in X'X left in the span of the earlier columns is no part of the residual.
        effects = triangle.effects(scores) * (kept[:, None] < suspects)
        null -= triangle.solve(effects).T
        allowed = _ROUNDING * (np.abs(null) @ np.sqrt(gram.diagonal()))
        is_proved = squares - np.square(effects).sum(axis=0) <= np.square(allowed)
    if triangle and is_proved.all():
        return Rank(kept, null)
    if affords_qr(observations):
        return None
    vanishing = np.where(_single_precision_columns(observations), _SINGLE_PRECISION, _ROUNDING)
    rest = refine(observations, counts, gram, np.setdiff1d(columns, suspects[is_proved]), vanishing)
    return Rank(rest.kept, np.vstack([null[is_proved], rest.null])) if rest else None


def _by_qr(observations: Observations, weigh: Any, columns: Integers) -> Rank:
    whole = weighted_qr(observations, weigh, columns)[:-1, :-1]
    lengths = np.hypot.reduce(whole, axis=0)
    n_rows = np.flatnonzero(whole.any(axis=1))[-1] + 1
    whole = whole[:n_rows] / lengths
    kept, coarse = np.arange(len(columns)), None
    while True:
        upper: Any = np.linalg.qr(whole[:, kept[:n_rows]], mode="r")
        pivots = np.abs(upper.diagonal())
        upper[np.diag_indices_from(upper)] = np.where(pivots > 0, upper.diagonal(), 1e-30)
        # Column j of R⁻¹ is the combination that ends in column j, over its residual.
        dependent = ~(np.abs(lapack.dtrtri(upper)[0]).sum(axis=0) < 1 / _ROUNDING)
        if (close := (pivots < _SINGLE_PRECISION) & ~dependent).any():
            coarse = _single_precision_columns(observations)[columns] if coarse is None else coarse
            dependent |= close & coarse[kept[:n_rows]]
        if not dependent.any():
            break
        kept = np.delete(kept, dependent.argmax())
    kept = kept[:n_rows]
    aliased = np.setdiff1d(np.arange(len(columns)), kept)
    upper = np.linalg.qr(whole[:, np.append(kept, aliased)], mode="r")[: len(kept)]
    upper *= lengths[np.append(kept, aliased)]
    triangle = Triangle(upper[:, : len(kept)], columns[kept], observations.layout.n_columns)
    if not len(aliased):
        return Rank(columns, np.zeros((0, triangle.n_columns)))
    return Rank(columns[kept], _null_vectors(triangle, upper[:, len(kept) :], columns[aliased]))


def _single_precision_columns(observations: Observations) -> Mask:
    """Columns of fractions that were stored as float32, and so are exact to seven digits only."""
    layout = observations.layout

    def on_block(block: Block) -> Any:
        x = layout.dense.expand(block.part.predictors, block.rows)
        finer = np.abs(x - x.astype(np.float32)) > _ROUNDING * np.abs(x)
        return finer.sum(axis=1), (x != np.rint(x)).sum(axis=1)

    n_finer, n_fractions = observations.fold(on_block, add)
    coarse = np.zeros(layout.n_columns, dtype=bool)
    coarse[layout.dense_columns if layout.slots else ...] = (n_finer == 0) & (n_fractions > 0)
    return coarse
