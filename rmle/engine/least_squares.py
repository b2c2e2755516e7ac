"""One weighted least-squares step: by Cholesky when that is accurate, and by QR otherwise."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy.linalg import lapack

from rmle.arrays import Floats, Integers
from rmle.engine.observations import Block, Observations
from rmle.engine.refinement import refine
from rmle.families.variances import Weights
from rmle.sources.threads import add

# Gives a block's weights and scores (weight times residual), then any totals to be added up.
Weigh: TypeAlias = Callable[[Block], tuple[Weights, Floats, Any]]

# Cholesky loses the digits of the scaled X'WX's condition number, so this leaves eight or more.
WELL_CONDITIONED = 1e-7
# QR expands every column. Past this many operations, six digits from Cholesky have to do.
_AFFORDABLE_QR, _USABLY_CONDITIONED = 2e7, 1e-10


@dataclass(slots=True, eq=False)
class Sums:
    """X'Wr, X'WX if it was asked for, and the totals of the function that gave W and r."""

    score: Floats
    gram: Floats | None
    totals: Any


@dataclass(slots=True, eq=False)
class Triangle:
    """The upper triangular R with R'R = X'WX, on the `columns` in use (`None` for all)."""

    upper: Floats
    columns: Integers | None
    n_columns: int

    def effects(self, score: Floats) -> Floats:
        """R⁻ᵀ score. Its squared length is the fall in deviance that a full step promises."""
        score = score if self.columns is None else score[self.columns]
        return lapack.dtrtrs(self.upper, score, 0, 1)[0] if len(score) else score

    def solve(self, effects: Floats) -> Floats:
        """The step R⁻¹ effects, with zeros for the columns that are not in use."""
        step = lapack.dtrtrs(self.upper, effects)[0] if len(effects) else effects
        if self.columns is None:
            return step
        whole = np.zeros((self.n_columns, *step.shape[1:]))
        whole[self.columns] = step
        return whole

    def size_of(self, coefficients: Floats) -> float:
        """The length that √W Xβ would have if none of its terms cancelled."""
        in_use = coefficients if self.columns is None else coefficients[self.columns]
        return float(np.abs(in_use) @ np.linalg.norm(self.upper, axis=0))

    def root(self) -> Floats:
        """The (all columns × columns in use) matrix A with AA' = (X'WX)⁻¹."""
        root = np.zeros((self.n_columns, len(self.upper)))
        if len(self.upper):
            # A solve with many right sides wakes BLAS's threads, which can take milliseconds.
            rows = slice(None) if self.columns is None else self.columns
            root[rows] = np.triu(lapack.dtrtri(self.upper)[0])
        return root

    def inverse(self) -> Floats:
        """(X'WX)⁻¹ on the columns in use."""
        if not len(self.upper):
            return self.upper.copy()
        root = lapack.dtrtri(self.upper)[0]
        return root.dot(root.T)


def sweep(
    observations: Observations, weigh: Weigh, with_gram: bool, combine: Callable[[Any, Any], Any]
) -> Sums:
    """One pass over the rows. `combine` adds up the totals of `weigh`."""

    def on_block(block: Block) -> Any:
        weights, scores, totals = weigh(block)
        x = block.x
        return x.transposed_times(scores), x.gram(weights) if with_gram else [], totals

    def add_blocks(left: Any, right: Any) -> Any:
        return add(left[0], right[0]), add(left[1], right[1]), combine(left[2], right[2])

    score, gram, totals = observations.fold(on_block, add_blocks)
    layout = observations.layout
    return Sums(layout.vector(score), layout.gram(gram) if with_gram else None, totals)


def cholesky(gram: Floats, columns: Integers | None, least_rcond: float) -> Triangle | None:
    """The factor of X'WX, unless its columns, each scaled to length 1, are too nearly dependent."""
    chosen = gram if columns is None else gram[np.ix_(columns, columns)]
    if not len(chosen):
        return Triangle(chosen, columns, len(gram))
    upper, failed = lapack.dpotrf(chosen)
    if failed or not _is_conditioned(upper, chosen.diagonal(), least_rcond):
        return None
    return Triangle(upper, columns, len(gram))


def _is_conditioned(upper: Floats, squares: Floats, least_rcond: float) -> bool:
    # With a unit diagonal, the least eigenvalue is over the determinant divided by e. For a few
    # columns that settles it at a third of the cost of LAPACK's estimate.
    root = math.prod(upper.diagonal().tolist())
    if 0 < 100 * least_rcond * math.prod(squares.tolist()) < root * root < math.inf:
        return True
    return lapack.dpocon(upper / np.sqrt(squares), 1.0)[0] > least_rcond


def affords_qr(observations: Observations) -> bool:
    layout = observations.layout
    is_wide = bool(layout.slots) and layout.n_columns > 60
    return not is_wide or observations.frame.n_rows * layout.n_columns**2 <= _AFFORDABLE_QR


def least_rcond(observations: Observations) -> float:
    is_affordable = not observations.layout.slots or affords_qr(observations)
    return WELL_CONDITIONED if is_affordable else _USABLY_CONDITIONED


def qr_upper(*matrices: Floats) -> Any:
    """The R of a QR decomposition of the matrices, one above another."""
    return np.linalg.qr(np.vstack(matrices) if matrices[1:] else matrices[0], mode="r")


def stacked_qr(observations: Observations, rows_of: Callable[[Block], Floats]) -> Floats:
    """The R of a QR decomposition of all blocks' (columns × rows) arrays, one above another."""
    return observations.fold(lambda block: qr_upper(rows_of(block).T), qr_upper, expands=True)


def weighted_qr(observations: Observations, weigh: Weigh, columns: Integers | None) -> Floats:
    """The square R of √W [X r], whose last column holds the effects."""

    def rows_of(block: Block) -> Floats:
        weights, scores, _ = weigh(block)
        roots = np.sqrt(np.broadcast_to(weights, len(block)))
        x = block.x.expanded()
        x = x if columns is None else x[columns]
        x *= roots
        return np.vstack([x, np.divide(scores, roots, out=np.zeros(len(roots)), where=roots > 0)])

    upper = stacked_qr(observations, rows_of)
    return np.pad(upper, ((0, upper.shape[1] - len(upper)), (0, 0)))


def factorize(
    observations: Observations, weigh: Weigh, sums: Sums, columns: Integers | None
) -> tuple[Triangle, Floats]:
    """The triangle and the effects of the step that `sums` describe, which may take a pass."""
    assert sums.gram is not None
    if triangle := cholesky(sums.gram, columns, least_rcond(observations)):
        return triangle, triangle.effects(sums.score)
    if not affords_qr(observations):
        in_use = np.arange(len(sums.score)) if columns is None else columns
        if refined := refine(observations, lambda block: weigh(block)[0], sums.gram, in_use):
            triangle = Triangle(refined.upper, columns, len(sums.score))
            return triangle, triangle.effects(sums.score)
    upper = weighted_qr(observations, weigh, columns)
    return Triangle(np.asfortranarray(upper[:-1, :-1]), columns, len(sums.score)), upper[:-1, -1]
