"""Reading and checking `listw`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rmle.spatial.operators import DenseOperator, Operator, SparseOperator

# Dense arithmetic is the quicker up to this many regions, or above this share of links.
_MOST_FOR_DENSE = 300
_DENSE_SHARE = 0.2


@dataclass(frozen=True)
class Weights:
    """A private copy of a weights matrix, and its regions' labels if it came with any."""

    operator: Operator
    labels: pd.Index | None

    @property
    def islands(self) -> Any:
        """The positions of the regions that have no neighbours."""
        return np.flatnonzero(abs(self.operator.matrix).sum(axis=1) == 0)

    @property
    def is_row_standardised(self) -> bool:
        return np.allclose(np.delete(self.operator.matrix.sum(axis=1), self.islands), 1)

    def equals(self, other: Weights) -> bool:
        ours, theirs = self.operator.matrix, other.operator.matrix
        return ours.shape == theirs.shape and abs(ours - theirs).max() <= 1e-12 * abs(ours).max()


def read_weights(listw: Any) -> Weights:
    """From an array, a DataFrame, a scipy sparse matrix, or a libpysal `W` or `Graph`."""
    labels, given = None, listw
    if isinstance(listw, pd.DataFrame):
        labels = listw.index
        if labels.is_unique and set(labels) == set(listw.columns):
            listw = listw[labels]
    elif sparse.issparse(getattr(listw, "sparse", None)):
        ids = getattr(listw, "unique_ids", getattr(listw, "id_order", None))
        labels, listw = None if ids is None else pd.Index(ids), listw.sparse
    try:
        if sparse.issparse(listw):
            matrix = sparse.csr_array(listw, dtype=float, copy=True)
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
        else:
            matrix = np.array(listw, dtype=float)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.ndim != 2:
        raise TypeError(
            "'listw' must be a square matrix of numbers, dense or scipy sparse, or a libpysal "
            f"weights object, not this '{type(given).__name__}'"
        )
    _check_entries(matrix)
    size = matrix.shape[0]
    links = matrix.nnz if sparse.issparse(matrix) else np.count_nonzero(matrix)
    if not links:
        raise ValueError("'listw' is all zeros: no region has any neighbours")
    if size <= _MOST_FOR_DENSE or links > _DENSE_SHARE * size**2:
        return Weights(
            DenseOperator(matrix.toarray() if sparse.issparse(matrix) else matrix), labels
        )
    return Weights(SparseOperator(sparse.csc_array(matrix)), labels)


def _check_entries(matrix: Any) -> None:
    rows, columns = matrix.shape
    if rows != columns:
        raise ValueError(
            f"'listw' must be square, with a row and column per region, not {rows} by {columns}"
        )
    faulty = np.flatnonzero(~np.isfinite(abs(matrix).sum(axis=1)))
    if len(faulty):
        raise ValueError(
            f"'listw' has a missing or infinite weight in row {faulty[0] + 1}. Row-standardising "
            "does that to a region with no neighbours: leave its row as zeros, with "
            "zero_policy=True. Inverse distances need a diagonal of zeros"
        )
