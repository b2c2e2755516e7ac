"""The score of each cluster, in bounded memory however many clusters or rows there are.

HC2 and HC3 multiply a cluster's residuals s by f(H) = (I - H)^power, where H = ZZ'W is its block
of the hat matrix and Z its whitened rows. With g(λ) = (f(λ) - 1) / λ, that is both
I + Z g(Z'WZ) Z'W, which suits large clusters, and I + ZZ'√W g(√W ZZ'√W) √W, which suits small ones.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from rmle.arrays import Floats, Integers
from rmle.companions.clusters import cluster_keys
from rmle.companions.heteroscedastic import FULL_LEVERAGE
from rmle.companions.scores import score_factors
from rmle.diagnostics.effects import whitening
from rmle.models.fit import Regression
from rmle.models.rows import FittedRows

# Bell and McCaffrey (2002).
POWERS = {"HC2": -0.5, "HC3": -1.0}
# Clusters that would take more numbers than this are dealt out among several passes.
_CELLS_PER_PASS = 1 << 24
_CELLS_WORTH_MERGING = 1 << 20
_PRODUCTS_WORTH_A_CALL = 5000


@dataclass(slots=True)
class _Sums:
    """Sums by cluster, in pieces that may repeat a key until they are merged."""

    keys: list[Integers]
    sums: list[Floats]
    n_rows: int

    def add(self, other: _Sums) -> _Sums:
        self.keys += other.keys
        self.sums += other.sums
        self.n_rows += other.n_rows
        # Waiting until the pieces outweigh what is merged keeps the total work linear.
        waiting = sum(map(len, self.keys[1:]))
        if waiting > max(len(self.keys[0]), _CELLS_WORTH_MERGING // (self.sums[0].shape[1] + 1)):
            self.merged()
        return self

    def merged(self) -> Floats:
        if len(self.keys) > 1:
            codes, keys = pd.factorize(np.concatenate(self.keys))
            self.keys, self.sums = [keys], [_by_code(codes, len(keys), np.concatenate(self.sums))]
        return self.sums[0]


def _by_code(codes: Integers, count: int, values: Floats, weights: Floats | None = None) -> Floats:
    """The weighted sum of the rows of `values` that have each code."""
    size = len(codes)
    weights = np.ones(size) if weights is None else weights
    return sparse.csc_array((weights, codes, np.arange(size + 1)), shape=(count, size)) @ values


def _grams_by_code(codes: Integers, count: int, white: Floats) -> Floats:
    """Z'Z, flattened, over the rows that have each code."""
    cells = white.shape[1] ** 2
    if len(codes) * cells <= _PRODUCTS_WORTH_A_CALL * count:
        products = np.einsum("ij,ik->ijk", white, white, order="C")
        return _by_code(codes, count, products.reshape(len(codes), cells))
    pieces = np.split(white[np.argsort(codes)], np.cumsum(np.bincount(codes))[:-1])
    return np.array([(piece.T @ piece).ravel() for piece in pieces])


class _Turn(NamedTuple):
    """One of the `n_turns` shares of the clusters that the named variables form."""

    names: Sequence[str]
    number: int = 0
    n_turns: int = 1

    def rows_of(self, rows: FittedRows) -> tuple[Any, Integers, int]:
        """A block's rows in this share, their keys, and the number of its rows in all shares."""
        weights = rows.block.outcome.weights
        used: Any = slice(None) if weights is None or weights.all() else weights > 0
        keys = cluster_keys(rows.block, self.names, used)
        if self.n_turns == 1:
            return used, keys, len(keys)
        is_due = keys % self.n_turns == self.number
        return np.arange(len(rows.mu))[used][is_due], keys[is_due], len(keys)


def _turns(names: Sequence[str], n_cells: float) -> list[_Turn]:
    count = max(1, math.ceil(n_cells / _CELLS_PER_PASS))
    return [_Turn(names, number, count) for number in range(count)]


# Gives (clusters × numbers) from a block, the rows of it in use, their codes and the count.
_Summing = Callable[[FittedRows, Any, Integers, int], Floats]


def _sums(fit: Regression, turn: _Turn, summing: _Summing) -> Floats:
    def on_rows(rows: FittedRows) -> _Sums:
        used, keys, n_rows = turn.rows_of(rows)
        codes, distinct = pd.factorize(keys)
        return _Sums([distinct], [summing(rows, used, codes, len(distinct))], n_rows)

    total = fit.total(on_rows, _Sums.add, expands=True)
    if total.n_rows != fit.n_used:
        raise ValueError(
            f"the data now give {total.n_rows} rows where the fit used {fit.n_used}; "
            "pass the data that it was made from, or fit again"
        )
    return total.merged()


def _sizes(fit: Regression, names: Sequence[str]) -> Floats:
    return _sums(
        fit,
        _Turn(names),
        lambda rows, used, codes, count: _by_code(codes, count, np.ones((len(codes), 1))),
    )


def clustered_gram(fit: Regression, names: Sequence[str], type: str) -> tuple[Floats, int]:
    """The whitened sum of the outer products of the clusters' scores, and how many there are."""
    gram, n_clusters = np.zeros((fit.rank, fit.rank)), 0
    with fit.observations.working_alone():
        if type not in POWERS:
            batches = _plain_scores(fit, names)
        elif ((sizes := _sizes(fit, names)) ** 3).mean() <= fit.rank**3:
            batches = _scores_of_small_clusters(fit, names, POWERS[type])
        else:
            batches = _scores_of_large_clusters(fit, names, POWERS[type], len(sizes))
        for scores in batches:
            gram += scores.T @ scores
            n_clusters += len(scores)
    return gram, n_clusters


def _plain_scores(fit: Regression, names: Sequence[str]) -> Iterator[Floats]:
    spread = whitening(fit)

    def summing(rows: FittedRows, used: Any, codes: Integers, count: int) -> Floats:
        white = rows.block.x.times(spread)[:, used].T
        return _by_code(codes, count, white, score_factors(rows)[used])

    fits_anyway = fit.n_used * fit.rank <= _CELLS_PER_PASS
    for turn in _turns(names, 0 if fits_anyway else len(_sizes(fit, names)) * fit.rank):
        yield _sums(fit, turn, summing)


def _gained(matrices: Floats, vectors: Floats, power: float) -> Floats:
    """g(A) v for each symmetric A and its v.

    Where an eigenvalue is 1, as with a dummy for the cluster, f is 0: the generalised inverse.
    """
    values, axes = np.linalg.eigh(matrices)
    values = np.clip(values, np.finfo(float).tiny ** 0.5, 1)
    with np.errstate(divide="ignore"):
        gains = np.where(values > FULL_LEVERAGE, -1, np.expm1(power * np.log1p(-values)) / values)
    return _times(axes, gains * _times(axes.mT, vectors))


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.einsum("gij,gj->gi", matrices, vectors)


def _scores_of_large_clusters(
    fit: Regression, names: Sequence[str], power: float, n_clusters: int
) -> Iterator[Floats]:
    spread, rank = whitening(fit), fit.rank

    def summing(rows: FittedRows, used: Any, codes: Integers, count: int) -> Floats:
        white, factors = rows.block.x.times(spread)[:, used].T, score_factors(rows)[used]
        weights = rows.working_weights()[used]
        return np.hstack(
            [
                _by_code(codes, count, white, factors),
                _by_code(codes, count, white, factors * weights),
                _grams_by_code(codes, count, white),
                _grams_by_code(codes, count, white * np.sqrt(weights)[:, None]),
            ]
        )

    for turn in _turns(names, n_clusters * 2 * rank * (rank + 1)):
        sums = _sums(fit, turn, summing)
        scores, weighted, plain, gram = np.split(sums, [rank, 2 * rank, rank * (rank + 2)], axis=1)
        shape = (len(sums), rank, rank)
        yield scores + _times(plain.reshape(shape), _gained(gram.reshape(shape), weighted, power))


def _scores_of_small_clusters(
    fit: Regression, names: Sequence[str], power: float
) -> Iterator[Floats]:
    spread = whitening(fit)
    for turn in _turns(names, 4 * fit.n_used * (fit.rank + 2)):

        def on_rows(rows: FittedRows, turn: _Turn = turn) -> list[tuple[Integers, Floats]]:
            used, keys, _ = turn.rows_of(rows)
            roots = np.sqrt(rows.working_weights())
            values = np.vstack([score_factors(rows), roots, rows.block.x.times(spread)])
            return [(keys, values[:, used].T)]

        keys, values = map(np.concatenate, zip(*fit.total(on_rows, list.__iadd__, expands=True)))
        codes, _ = pd.factorize(keys)
        sizes, order = np.bincount(codes), np.argsort(codes, kind="stable")
        starts = np.cumsum(sizes) - sizes
        for size in np.unique(sizes):
            batch = values[order[starts[sizes == size, None] + np.arange(size)]]
            factors, roots, white = batch[..., 0], batch[..., 1], batch[..., 2:]
            products = white @ white.mT
            hat = products * roots[:, None] * roots[..., None]
            change = _times(products, roots * _gained(hat, roots * factors, power))
            yield _times(white.mT, factors + change)
