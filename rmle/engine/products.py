"""Dense matrix products of a block, arranged for the cache."""

from __future__ import annotations

import threading
from itertools import pairwise

import numpy as np

from rmle.arrays import Floats
from rmle.families.variances import Weights
from rmle.sources.threads import blas_has_small_kernels

# An odd number of cache lines, so that columns which are read together, a few pieces apart, do
# not compete for the same places in the cache.
PIECE = 504
_BAND = 10
_FEW_CELLS = 16_000
# The most columns for which products in pieces pay: on any BLAS, and on one with small kernels.
_WIDEST_FOR_PIECES = (10, 64)
_WIDEST_TO_TRANSPOSE = (7, 12)
_CACHE_LINE = 8
_buffers = threading.local()


def scratch(purpose: str, n_columns: int, n_rows: int) -> Floats:
    """This thread's (columns × rows) buffer, valid until it is next asked for the same purpose."""
    size = n_columns * n_rows
    buffer = getattr(_buffers, purpose, None)
    if buffer is None or len(buffer) < size:
        buffer = np.empty(size + _CACHE_LINE)
        buffer = buffer[-buffer.ctypes.data // 8 % _CACHE_LINE :]
        setattr(_buffers, purpose, buffer)
    return buffer[:size].reshape(n_columns, n_rows)


def weighted_gram(columns: Floats, weights: Weights) -> Floats:
    """X'WX, for X given as (columns × rows)."""
    n_columns, n_rows = columns.shape
    if n_columns * n_rows <= _FEW_CELLS:
        return (columns * weights).dot(columns.T)
    is_constant = isinstance(weights, float)
    if not _is_narrow(n_columns, _WIDEST_FOR_PIECES) and np.min(weights) >= 0:
        if not is_constant:
            columns = np.multiply(
                columns, np.sqrt(weights), out=scratch("weighted", *columns.shape)
            )
        # numpy sends the product of an array with its own transpose to syrk, for half the work.
        # `@` would hold the interpreter while the result is small, and so stall the other threads.
        return columns.dot(columns.T) * (weights if is_constant else 1.0)
    # Go by bands of a few columns, each against itself and the earlier ones: by symmetry, that is
    # enough. BLAS may have a faster kernel for small products, so the rows go in pieces.
    gram = np.empty((n_columns, n_columns))
    n_bands = max(1, n_columns // _BAND)
    for start, stop in pairwise(n_columns * k // n_bands for k in range(n_bands + 1)):
        band = columns[start:stop]
        # The first band is always copied: against itself it would go to syrk, slow at this width.
        if not (start and is_constant and weights == 1):
            band = np.multiply(band, weights, out=scratch("weighted", stop - start, n_rows))
        gram[start:stop, :stop] = product = _product_in_pieces(band, columns[:stop])
        gram[:start, start:stop] = product[:, :start].T
    return gram


def transposed(columns: Floats) -> Floats:
    """Finite (columns × rows) numbers as contiguous (rows × columns), in this thread's buffer."""
    n_columns, n_rows = columns.shape
    by_row = scratch("transposed", n_rows, n_columns)
    # numpy copies short rows one at a time. A product with the identity is faster.
    by_blas = n_columns > 1 and _is_narrow(n_columns, _WIDEST_TO_TRANSPOSE)
    whole = n_rows - n_rows % PIECE if by_blas else 0
    if whole:
        pieces = _pieces(columns[:, :whole]).mT
        np.matmul(pieces, np.eye(n_columns), out=by_row[:whole].reshape(pieces.shape))
    by_row[whole:] = columns[:, whole:].T
    return by_row


def _is_narrow(n_columns: int, widest: tuple[int, int]) -> bool:
    """The first look at BLAS costs many small fits, so it is taken only where it decides."""
    on_any, with_small_kernels = widest
    return n_columns <= on_any or (n_columns <= with_small_kernels and blas_has_small_kernels())


def _pieces(columns: Floats) -> Floats:
    return columns.reshape(len(columns), -1, PIECE).transpose(1, 0, 2)


def _product_in_pieces(left: Floats, right: Floats) -> Floats:
    n_rows = left.shape[1]
    whole = n_rows - n_rows % PIECE
    if whole <= PIECE:
        return left.dot(right.T)
    total = np.matmul(_pieces(left[:, :whole]), _pieces(right[:, :whole]).mT).sum(axis=0)
    return total if whole == n_rows else total + left[:, whole:] @ right[:, whole:].T
