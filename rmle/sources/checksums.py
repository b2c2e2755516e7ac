"""Checksums that show whether two passes saw the same rows, in whatever order and partitions."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np

from rmle.language.values import Factor, Value, numbers
from rmle.sources.tables import Table

# By the names of the columns that each covers. That of no columns is the number of rows.
Checksums: TypeAlias = dict[tuple[str, ...], int]

_MODULUS = 1 << 64
_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_ROWS_IN_CACHE = 16_384


def checksums(table: Table, names: Collection[str]) -> Checksums:
    """A sum for each column, and one over whole rows that notices values changing places."""
    n_rows, ordered = table.n_rows or 0, tuple(sorted(names))
    columns = [_bits(table.column(name)) for name in ordered]
    sums = np.zeros(len(columns) + 1, dtype=np.uint64)
    for start in range(0, n_rows if columns else 0, _ROWS_IN_CACHE):
        rows = np.zeros(min(_ROWS_IN_CACHE, n_rows - start), dtype=np.uint64)
        parts = []
        for column in columns:
            folded = _folded(column[start : start + _ROWS_IN_CACHE])
            parts.append(folded.sum())
            rows += folded
            rows *= _ODD
        sums += np.array([*parts, _folded(_folded(rows) * _ODD).sum()])
    keys = [*((name,) for name in ordered), ordered]
    # With one column or none the keys coincide, and the earlier sum is the one to keep.
    return dict(reversed([((), n_rows), *zip(keys, sums.tolist())]))


def add_checksums(left: Checksums, right: Checksums) -> Checksums:
    return {key: (left[key] + right[key]) % _MODULUS for key in left}


def _bits(value: Value) -> Any:
    if isinstance(value, Factor):
        return value.hashes()
    return numbers(value).view(np.uint64)


def _folded(bits: Any) -> Any:
    """Whole numbers differ only in a float's high bits, which a sum would carry out of the word."""
    folded = bits >> _HALF
    folded ^= bits
    return folded
