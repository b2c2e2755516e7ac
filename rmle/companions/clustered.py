"""Covariances that allow any dependence within clusters: `vcovCL`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rmle.arrays import Floats, Integers
from rmle.companions.clusters import cluster_keys, with_clusters
from rmle.companions.heteroscedastic import FULL_LEVERAGE, gram_of_type
from rmle.companions.scores import labelled, score_factors, unwhitened, whitening
from rmle.conditions import match_arg
from rmle.diagnostics.influence import regression
from rmle.models.fit import LinearFit, Regression
from rmle.models.rows import FittedRows

# Clusters whose sums would take more numbers than this are dealt out among several passes.
_CELLS_PER_PASS = 1 << 24
_CELLS_WORTH_MERGING = 1 << 20
_PRODUCTS_WORTH_A_CALL = 5000
_MOST_WAYS = 8
# The power of I - H that corrects a cluster's residuals (Bell and McCaffrey 2002).
_POWERS = {"HC2": -0.5, "HC3": -1.0}


def vcovCL(
    x: Any,
    cluster: Any = None,
    type: str | None = None,
    sandwich: bool = True,
    fix: bool = False,
    *,
    cadjust: bool = True,
    multi0: bool = False,
    data: Any = None,
) -> pd.DataFrame:
    """A cluster-robust covariance of the coefficients, for one or several ways of clustering.

    Args:
        x: A fit of `lm`, `glm` or `glm_nb`.
        cluster: A formula such as `"~ firm + year"`, or a vector of labels, or a list, dict or
            data frame of them, for the rows of the data or those of the fit. By default each row
            is its own cluster.
        type: "HC0", "HC1", "HC2" or "HC3". The default is "HC1" for `lm`, and otherwise "HC0".
        sandwich: With `False`, return only the meat.
        fix: Set negative eigenvalues, which clustering in several ways can give, to zero.
        cadjust: Multiply by G / (G - 1) for G clusters.
        multi0: Use the plain HC0 meat for the intersection of all the ways.
        data: The fit's data, for a fit from a pickle or a column that was added since.

    Only clusters that have a row of positive weight in the fit are counted.
    """
    fit = regression("vcovCL", x)
    if type is None:
        type = "HC1" if isinstance(fit, LinearFit) else "HC0"
    type = match_arg("type", type, ("HC", "HC0", "HC1", *_POWERS))

    def adjusted(gram: Floats, n_clusters: int, is_last: bool) -> Floats:
        if n_clusters < 2:
            raise ValueError("'cluster' puts all the rows in one cluster; at least two are needed")
        ratio = n_clusters / (n_clusters - 1)
        gram = gram / ratio if type in _POWERS else gram
        # As in R, `multi0` leaves the last term unadjusted even when it is the only one.
        if multi0 and is_last:
            return gram
        df_factor = (fit.n_used - 1) / (fit.df_residual or math.nan) if type == "HC1" else 1
        return gram * df_factor * (ratio if cadjust else 1)

    def by_rows() -> tuple[Floats, int]:
        return gram_of_type(fit, type if type in _POWERS else "HC0")[0], fit.n_used

    if cluster is None:
        gram = adjusted(*by_rows(), is_last=True)
    else:
        carrying, ways = with_clusters(fit, cluster, data)
        if len(ways) > _MOST_WAYS:
            raise ValueError(f"'cluster' has {len(ways)} variables, and the limit is {_MOST_WAYS}")
        gram = np.zeros((fit.rank, fit.rank))
        # Inclusion and exclusion, after Cameron, Gelbach and Miller (2011).
        for size in range(1, len(ways) + 1):
            is_last = size == len(ways)
            for names in combinations(ways, size):
                is_by_rows = multi0 and is_last and size > 1
                term = by_rows() if is_by_rows else _clustered_gram(carrying, names, type)
                gram -= (-1) ** size * adjusted(*term, is_last)
    matrix = unwhitened(fit, gram, sandwich)
    if fix and np.isfinite(matrix).all():
        values, vectors = np.linalg.eigh(matrix)
        if (values < 0).any():
            matrix = (vectors * np.maximum(values, 0)) @ vectors.T
    return labelled(fit, matrix)


def meatCL(
    x: Any,
    cluster: Any = None,
    type: str | None = None,
    cadjust: bool = True,
    multi0: bool = False,
    *,
    data: Any = None,
) -> pd.DataFrame:
    """The meat of `vcovCL`."""
    return vcovCL(x, cluster, type, False, cadjust=cadjust, multi0=multi0, data=data)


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


# Gives (clusters × numbers) from a block, the rows of it in use, their codes and the count.
_Summing = Callable[[FittedRows, Any, Integers, int], Floats]


def _pass(
    fit: Regression, names: Sequence[str], summing: _Summing, turn: int = 0, turns: int = 1
) -> Floats:
    """The sums of each of the clusters that fall to this turn."""

    def on_rows(rows: FittedRows) -> _Sums:
        weights = rows.block.outcome.weights
        used: Any = slice(None) if weights is None or weights.all() else weights > 0
        keys = cluster_keys(rows.block, names, used)
        n_rows = len(keys)
        if turns > 1:
            is_due = keys % turns == turn
            used, keys = np.arange(len(rows.mu))[used][is_due], keys[is_due]
        codes, distinct = pd.factorize(keys)
        return _Sums([distinct], [summing(rows, used, codes, len(distinct))], n_rows)

    with fit.observations.working_alone():
        total = fit.total(on_rows, _Sums.add, expands=True)
    if total.n_rows != fit.n_used:
        raise ValueError(
            f"the data now give {total.n_rows} rows where the fit used {fit.n_used}; "
            "pass the data that it was made from, or fit again"
        )
    return total.merged()


def _clustered_gram(fit: Regression, names: Sequence[str], type: str) -> tuple[Floats, int]:
    """The whitened sum of the outer products of the clusters' scores, and how many there are."""
    spread, rank, power = whitening(fit), fit.rank, _POWERS.get(type)

    def summing(rows: FittedRows, used: Any, codes: Integers, count: int) -> Floats:
        white, factors = rows.block.x.times(spread)[:, used].T, score_factors(rows)[used]
        scores = _by_code(codes, count, white, factors)
        if power is None:
            return scores
        weights = rows.working_weights()[used]
        return np.hstack(
            [
                scores,
                _by_code(codes, count, white, factors * weights),
                _grams_by_code(codes, count, white),
                _grams_by_code(codes, count, white * np.sqrt(weights)[:, None]),
            ]
        )

    width = rank if power is None else 2 * rank * (rank + 1)
    turns = 1
    if fit.n_used * width > _CELLS_PER_PASS:
        counted = _pass(fit, names, lambda rows, used, codes, count: np.empty((count, 0)))
        turns = min(len(counted), math.ceil(len(counted) * width / _CELLS_PER_PASS))
    gram, n_clusters = np.zeros((rank, rank)), 0
    for turn in range(turns):
        sums = _pass(fit, names, summing, turn, turns)
        scores = sums if power is None else _corrected_scores(sums, rank, power)
        gram += scores.T @ scores
        n_clusters += len(scores)
    return gram, n_clusters


def _grams_by_code(codes: Integers, count: int, white: Floats) -> Floats:
    """Z'Z, flattened, over the rows that have each code."""
    cells = white.shape[1] ** 2
    if len(codes) * cells <= _PRODUCTS_WORTH_A_CALL * count:
        products = np.einsum("ij,ik->ijk", white, white, order="C")
        return _by_code(codes, count, products.reshape(len(codes), cells))
    pieces = np.split(white[np.argsort(codes)], np.cumsum(np.bincount(codes))[:-1])
    return np.array([(piece.T @ piece).ravel() for piece in pieces])


def _corrected_scores(sums: Floats, rank: int, power: float) -> Floats:
    """Z'(I - H)^power s for each cluster's block H = ZZ'W of the hat matrix, never forming H.

    For f(λ) = (1 - λ)^power and g(λ) = (f(λ) - 1) / λ, f(ZZ'W) = I + Z g(Z'WZ) Z'W. Where λ is 1,
    as with a dummy for the cluster, f is taken as 0: the generalised inverse.
    """
    scores, weighted, plain, gram = np.split(sums, [rank, 2 * rank, rank * (rank + 2)], axis=1)
    values, vectors = np.linalg.eigh(gram.reshape(len(sums), rank, rank))
    values = np.clip(values, np.finfo(float).tiny ** 0.5, 1)
    with np.errstate(divide="ignore"):
        gains = np.where(values > FULL_LEVERAGE, -1, np.expm1(power * np.log1p(-values)) / values)
    along = gains * np.einsum("gji,gj->gi", vectors, weighted)
    back = np.einsum("gij,gj->gi", vectors, along)
    return scores + np.einsum("gij,gj->gi", plain.reshape(vectors.shape), back)
