"""Functions that build vectors, index them or run along them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rmle.arrays import Floats, Integers
from rmle.conditions import listing
from rmle.formulas.functions.registry import r_function, whole_number
from rmle.formulas.variables import Variable, constant
from rmle.language.values import Factor, Logical, Matrix, Value, as_labels, numbers, plain

LONGEST_VECTOR = 50_000_000


def checked_length(length: float) -> int:
    if not 0 <= length <= LONGEST_VECTOR:
        raise ValueError(f"a vector made in a formula has at most {LONGEST_VECTOR:,} elements")
    return int(length)


def along_rows(function: Callable[[Any], Value], x: Variable, name: str) -> Variable:
    """Apply a function whose value for a row depends on the other rows."""
    return x.blocked(f"{name} makes the value for a row depend on the other rows").map(function)


@r_function("c")
def combine(*parts: Variable) -> Variable:
    values = [part.whole() for part in parts if part.value is not None]
    if not values:
        return constant(None)
    if any(isinstance(value, Factor) for value in values):
        factors = [as_labels(value) for value in values]
        levels = tuple(dict.fromkeys(level for factor in factors for level in factor.levels))
        codes = np.concatenate([factor.recoded(levels) for factor in factors])
        return constant(Factor(codes, levels, is_text=any(f.is_text for f in factors)))
    joined = np.concatenate([numbers(value).ravel() for value in values])
    return constant(Logical(joined) if all(isinstance(v, Logical) for v in values) else joined)


@r_function(":")
def colon(start: Any, stop: Any) -> Variable:
    if not (isinstance(start, float) and isinstance(stop, float)):
        raise TypeError("':' makes a range of two numbers here; for factors use interaction()")
    return seq(start, stop)


@r_function("seq")
def seq(
    from_: float = 1, to: float | None = None, by: float | None = None, length_out: Any = None
) -> Variable:
    if length_out is not None:
        count = checked_length(length_out)
        if to is not None:
            return constant(np.linspace(from_, to, count))
        return constant(from_ + (by or 1) * np.arange(count, dtype=float))
    if to is None:
        from_, to = 1, from_
    step = by or (1 if to >= from_ else -1)
    count = checked_length(np.floor((to - from_) / step + 1e-10) + 1)
    return constant(from_ + step * np.arange(count, dtype=float))


@r_function("seq_len")
def seq_len(length_out: float) -> Variable:
    return seq(length_out=length_out)


@r_function("rep")
def rep(x: Variable, times: Any = 1, each: float = 1, length_out: Any = None) -> Variable:
    value = x.whole()
    checked_length(len(value) * each * np.max(times))
    rows = np.repeat(np.arange(len(value)), whole_number(each, "each", 0))
    if length_out is not None:
        return constant(value[np.resize(rows, checked_length(length_out))])
    if np.ndim(times):
        return constant(value[np.repeat(rows, times.astype(int))])
    return constant(value[np.tile(rows, whole_number(times, "times", 0))])


def positions(index: Value, length: int) -> Integers:
    """The places, from 0, that an R index picks: a condition, or numbers counted from 1."""
    wanted = numbers(index).ravel()
    if np.isnan(wanted).any():
        raise ValueError("an index cannot have missing values")
    if isinstance(index, Logical):
        if len(wanted) == 0 or length % len(wanted):
            raise ValueError(f"a condition of length {len(wanted)} cannot index {length} values")
        return np.flatnonzero(np.resize(wanted, length))
    if (wanted == 0).any():
        raise ValueError(
            "an index of 0: R counts from 1. Add 1 to positions, or give a logical condition"
        )
    if (wanted < 0).all() and len(wanted):
        return np.setdiff1d(np.arange(length), (-wanted - 1).astype(np.intp))
    outside = wanted[(wanted < 1) | (wanted >= length + 1)]
    if len(outside):
        raise ValueError(f"the index {outside[0]:g} is out of bounds: count from 1 to {length}")
    return wanted.astype(np.intp) - 1


@r_function("[", "[[")
def index(x: Variable, i: Variable, j: Variable | None = None) -> Variable:
    if j is not None:
        if not isinstance(x.value, Matrix):
            raise TypeError("only a matrix takes two indices")
        if j.value is not None:
            x = x.map(partial(_columns, places=_column_places(x.value, j.whole())))
    if i.value is None:
        return x
    rows = positions(i.whole(), len(x.whole()))
    return along_rows(partial(_rows, places=rows), x, "indexing")


def _column_places(matrix: Matrix, wanted: Value) -> Integers:
    if not isinstance(wanted, Factor):
        return positions(wanted, len(matrix.values))
    places = wanted.recoded(matrix.names or ())
    if (places < 0).any():
        raise ValueError(f"no column {plain(wanted)!r} among {listing(matrix.names or ())}")
    return places


def _columns(x: Matrix, places: Integers) -> Value:
    if len(places) == 1:
        return x.values[places[0]]
    return Matrix(x.values[places], x.names and tuple(x.names[place] for place in places))


def _rows(x: Value, places: Any) -> Value:
    return x[places]


@r_function("head")
def head(x: Variable, n: float = 6) -> Variable:
    return along_rows(partial(_rows, places=slice(int(n))), x, "head()")


@r_function("tail")
def tail(x: Variable, n: float = 6) -> Variable:
    return along_rows(partial(_rows, places=slice(-int(n), None)), x, "tail()")


@r_function("rev")
def rev(x: Variable) -> Variable:
    return along_rows(partial(_rows, places=np.arange(len(x.whole()))[::-1]), x, "rev()")


@r_function("diff")
def diff(x: Variable, lag: float = 1, differences: float = 1) -> Variable:
    step = whole_number(lag, "lag", 1)
    for _ in range(min(whole_number(differences, "differences", 1), len(x.whole()))):
        x = along_rows(partial(_difference, lag=step), x, "diff()")
    return x


def _difference(x: Value, lag: int) -> Floats:
    values = numbers(x)
    return values[lag:] - values[:-lag]


@r_function("cumsum")
def cumsum(x: Variable) -> Variable:
    return along_rows(np.cumsum, x.map(numbers), "cumsum()")


@r_function("seq_along")
def seq_along(x: Variable) -> Variable:
    return along_rows(_count_rows, x, "seq_along()")


def _count_rows(x: Value) -> Floats:
    return np.arange(1.0, len(x) + 1)


@r_function("rank")
def rank(x: Variable) -> Variable:
    return along_rows(_average_ranks, x, "rank()")


def _average_ranks(x: Value) -> Floats:
    _, inverse, counts = np.unique(
        numbers(x), return_inverse=True, return_counts=True, equal_nan=False
    )
    return (np.cumsum(counts) - (counts - 1) / 2)[inverse]


@r_function("which")
def which(x: Variable) -> Variable:
    return constant(np.flatnonzero(numbers(x.whole()) == 1) + 1.0)
