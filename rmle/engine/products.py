"""Dense matrix products of a block, arranged for the cache."""

from __future__ import annotations

import threading

import numpy as np

from rmle.arrays import Floats
from rmle.families.variances import Weights

PIECE = 512
_WIDEST_FOR_PIECES = 40
_CACHE_LINE = 8
_buffers = threading.local()


def scratch(purpose: str, n_columns: int, n_rows: int) -> Floats:
    """This thread's (columns × rows) buffer, valid until it is next asked for the same purpose.

    Each column starts on a cache line, and an odd number of lines apart from the last, so that
    columns which are read together do not compete for the same places in the cache.
    """
    stride = (-(-n_rows // _CACHE_LINE) | 1) * _CACHE_LINE
    size = n_columns * stride
    buffer = getattr(_buffers, purpose, None)
    if buffer is None or len(buffer) < size:
        buffer = np.empty(size + _CACHE_LINE)
        buffer = buffer[-buffer.ctypes.data // 8 % _CACHE_LINE :]
        setattr(_buffers, purpose, buffer)
    return buffer[:size].reshape(n_columns, stride)[:, :n_rows]


def weighted_gram(columns: Floats, weights: Weights) -> Floats:
    """X'WX, for X given as (columns × rows)."""
    n_columns, n_rows = columns.shape
    if n_rows <= PIECE:
        return (columns * weights).dot(columns.T)
    weighted = scratch("weighted", n_columns, n_rows)
    if n_columns > _WIDEST_FOR_PIECES and np.min(weights) >= 0:
        # numpy sends the product of an array with its own transpose to syrk, for half the work.
        np.multiply(columns, np.sqrt(weights), out=weighted)
        return weighted @ weighted.T
    np.multiply(columns, weights, out=weighted)
    return _product_in_pieces(weighted, columns)


def _product_in_pieces(left: Floats, right: Floats) -> Floats:
    """left · right'. BLAS has a faster kernel for small products, which skips packing them."""
    n_rows = left.shape[1]
    if len(left) * right.size <= 1_000_000:
        return left @ right.T
    whole = n_rows - n_rows % PIECE
    total = np.matmul(
        left[:, :whole].reshape(len(left), -1, PIECE).transpose(1, 0, 2),
        right[:, :whole].reshape(len(right), -1, PIECE).transpose(1, 2, 0),
    ).sum(axis=0)
    return total if whole == n_rows else total + left[:, whole:] @ right[:, whole:].T
