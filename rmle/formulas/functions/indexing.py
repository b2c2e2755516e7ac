"""R's square brackets."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rmle.arrays import Floats, Integers
from rmle.conditions import listing
from rmle.formulas.functions.coercion import codes_if_factor
from rmle.formulas.functions.registry import r_function
from rmle.formulas.variables import Variable, constant
from rmle.language.values import (
    Factor,
    Logical,
    Matrix,
    Value,
    as_vector,
    joined,
    numbers,
    plain,
)

_NA = Logical(np.array([np.nan]))


def positions(index: Value, length: int) -> Integers:
    """The places, from 0, that an R index picks: a condition, or numbers counted from 1."""
    wanted = numbers(index).ravel()
    if np.isnan(wanted).any():
        raise ValueError("an index cannot have missing values; put which() around a condition")
    if isinstance(index, Logical):
        if len(wanted) == 0 or length % len(wanted):
            raise ValueError(f"a condition of length {len(wanted)} cannot index {length} values")
        return np.flatnonzero(np.resize(wanted, length))
    if (wanted == 0).any():
        raise ValueError(
            "an index of 0: R counts from 1. Add 1 to positions, or give a logical condition"
        )
    if (wanted < 0).all() and len(wanted):
        return np.setdiff1d(np.arange(length), np.minimum(-wanted, length + 1).astype(np.intp) - 1)
    outside = wanted[(wanted < 1) | (wanted >= length + 1)]
    if len(outside):
        raise ValueError(f"the index {outside[0]:g} is out of bounds: count from 1 to {length}")
    return wanted.astype(np.intp) - 1


def along_rows(function: Callable[[Any], Value], x: Variable, name: str) -> Variable:
    """Apply a function whose value for a row depends on the other rows."""
    return x.blocked(f"{name} makes the value for a row depend on the other rows").map(function)


def pick_rows(x: Variable, places: Any, name: str) -> Variable:
    """Some rows of x. A single value is a summary, such as `x[1]`, which the fit keeps."""
    picked = along_rows(partial(_rows, places=places), x, name)
    return constant(picked.value) if len(picked.value) == 1 else picked


def _rows(x: Value, places: Any) -> Value:
    return x[places]


def with_missing(x: Value) -> Value:
    """The vector with NA after its last element, where the place -1 finds it."""
    if isinstance(x, Factor):
        return Factor(np.append(x.codes, -1), x.levels, x.ordered, x.is_text)
    return joined([x, _NA])


@r_function("[", "[[")
def index(
    x: Variable, i: Variable | None = None, j: Variable | None = None, *, labels_: Any = ()
) -> Variable:
    if len(labels_) > 2:
        return _index_matrix(x, i, j)
    if i is None:
        return x
    x = x.map(as_vector) if isinstance(x.value, Matrix) else x
    is_table = not x.columns or (x.stream is None and len(x.value) != len(i.value))
    if i.columns and not i.obstacle and is_table and not isinstance(i.value, Logical):
        return codes_if_factor(i).map(partial(_look_up, table=with_missing(x.value)))
    return pick_rows(x, positions(codes_if_factor(i).whole(), len(x.whole())), "indexing")


def _look_up(wanted: Value, table: Value) -> Value:
    """As in `c(10, 20, 30)[group]`, which works row by row."""
    from_one: Floats = numbers(as_vector(wanted))
    known = ~np.isnan(from_one)
    if (from_one < 0).any():
        raise ValueError("a column that is used as an index cannot have negative values")
    places = np.full(len(from_one), -1)
    places[known] = positions(from_one[known], len(table) - 1)
    return table[places]


def _index_matrix(x: Variable, i: Variable | None, j: Variable | None) -> Variable:
    if not isinstance(x.value, Matrix):
        raise TypeError("only a matrix takes two indices")
    places = np.arange(len(x.value.values)) if j is None else _column_places(x.value, j.whole())
    if not 0 < len(places) <= 2 * len(x.value.values):
        raise ValueError(f"this picks {len(places)} columns of {len(x.value.values)}")
    x = x.map(partial(_columns, places=places))
    if i is None:
        return x
    rows = pick_rows(x, positions(i.whole(), len(x.whole())), "indexing")
    return constant(numbers(rows.value).ravel()) if len(rows.value) == 1 else rows


def _column_places(matrix: Matrix, wanted: Value) -> Integers:
    if not isinstance(wanted, Factor):
        return positions(wanted, len(matrix.values))
    places = wanted.recoded(matrix.names or ())
    if (places < 0).any():
        absent = plain(wanted[places < 0][:1])
        raise ValueError(f"no column {absent!r} among {listing(matrix.names or ()) or 'no names'}")
    return places


def _columns(x: Value, places: Integers) -> Value:
    if not isinstance(x, Matrix) or places.max() >= len(x.values):
        raise ValueError(f"a matrix of at least {places.max() + 1} columns is needed")
    if len(places) == 1:
        return x.values[places[0]]
    return Matrix(x.values[places], x.names and tuple(x.names[place] for place in places))
