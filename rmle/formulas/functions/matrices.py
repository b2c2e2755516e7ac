"""Functions that make matrices and work across their columns."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from rmle.arrays import Floats
from rmle.formulas.functions.coercion import codes_if_factor
from rmle.formulas.functions.elementwise import elementwise
from rmle.formulas.functions.registry import r_function
from rmle.formulas.variables import Variable, constant
from rmle.language.values import Matrix, Value, as_vector, numbers

MOST_CELLS = 100_000_000
ALWAYS_ALLOWED_COLUMNS = 25


def check_cells(n_rows: int, width: int) -> None:
    if width > ALWAYS_ALLOWED_COLUMNS and n_rows * width > MOST_CELLS:
        raise ValueError(
            f"this matrix would have {width:,} columns of {n_rows:,} rows, and one made in a "
            f"formula has at most {MOST_CELLS:,} numbers; use fewer columns"
        )


def _grid(x: Value) -> Floats:
    return np.atleast_2d(numbers(x))


@r_function("cbind")
def cbind(*columns: Variable, labels_: Sequence[str]) -> Variable:
    columns = tuple(map(codes_if_factor, columns))
    values = [column.value for column in columns]
    check_cells(max(map(len, values)), sum(len(_grid(value)) for value in values))
    return elementwise(partial(_bind, tuple(labels_)), columns)


def _bind(labels: Sequence[str], *columns: Value) -> Matrix:
    names: list[str] = []
    for label, column in zip(labels, columns):
        if isinstance(column, Matrix):
            names += column.names or [""] * len(column.values)
        else:
            names.append(label)
    n_rows = next((len(column) for column in columns if len(column) != 1), 1)
    blocks = [np.broadcast_to(block, (len(block), n_rows)) for block in map(_grid, columns)]
    return Matrix(np.vstack(blocks), tuple(names) if any(names) else None)


@r_function("as.matrix")
def as_matrix(x: Variable) -> Variable:
    return x.map(partial(_bind, ("",)))


@r_function("drop")
def drop(x: Variable) -> Variable:
    return x.map(as_vector) if isinstance(x.value, Matrix) and len(x.value.values) == 1 else x


@r_function("ncol", "NCOL")
def ncol(x: Variable) -> Variable:
    return constant(np.array([len(x.value.values) if isinstance(x.value, Matrix) else 1.0], float))


@r_function("%*%")
def matrix_product(x: Variable, y: Variable) -> Variable:
    right, width = _grid(y.whole()), len(_grid(x.value))
    if right.shape[1] != width:
        raise ValueError(
            f"non-conformable arguments: {width} column(s) on the left and {right.shape[1]} "
            "row(s) on the right"
        )
    check_cells(len(x.value), len(right))
    names = y.value.names if isinstance(y.value, Matrix) else None
    return x.map(partial(_times, right=right, names=names))


def _times(x: Value, right: Floats, names: tuple[str, ...] | None) -> Matrix:
    return Matrix(right @ _grid(x), names)


@r_function("rowSums")
def row_sums(x: Variable, na_rm: bool = False) -> Variable:
    return x.map(partial(_row_sums, na_rm=na_rm))


@r_function("rowMeans")
def row_means(x: Variable, na_rm: bool = False) -> Variable:
    return x.map(partial(_row_means, na_rm=na_rm))


def _row_sums(x: Value, na_rm: bool) -> Floats:
    return np.nansum(_grid(x), axis=0) if na_rm else _grid(x).sum(axis=0)


def _row_means(x: Value, na_rm: bool) -> Floats:
    return _row_sums(x, na_rm) / (~np.isnan(_grid(x))).sum(axis=0)
