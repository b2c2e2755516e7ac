"""Functions that build vectors, or run along them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from rmle.arrays import Floats, Integers
from rmle.formatting import sort_text
from rmle.formulas.functions.factors import interaction
from rmle.formulas.functions.indexing import along_rows, pick_rows, with_missing
from rmle.formulas.functions.registry import checked_length, r_function, whole_number
from rmle.formulas.variables import Variable, constant
from rmle.language.values import (
    Factor,
    Logical,
    Matrix,
    Value,
    as_vector,
    is_factor,
    is_missing,
    joined,
    kind_of,
    numbers,
    vector_numbers,
)


@r_function("c")
def combine(*parts: Variable, labels_: Sequence[str]) -> Variable:
    if not parts:
        return constant(None)
    sizes = [p.value.values.size if isinstance(p.value, Matrix) else len(p.value) for p in parts]
    if sizes == [len(parts[0].value)]:
        return parts[0].map(as_vector)
    checked_length(sum(sizes))
    return constant(joined([part.whole() for part in parts]))


@r_function(":")
def colon(start: Variable, stop: Variable) -> Variable:
    if is_factor(start.value) and is_factor(stop.value):
        return interaction(start, stop, sep=":", lex_order=True)
    if any(len(end.value) != 1 or end.stream for end in (start, stop)):
        raise TypeError("':' makes a range of two numbers here; to multiply, write *")
    return _steps(vector_numbers(start.value)[0], vector_numbers(stop.value)[0], None)


@r_function("seq", "seq.int")
def seq(
    from_: Variable | None = None,
    to: float | None = None,
    by: float | None = None,
    length_out: float | None = None,
    along_with: Variable | None = None,
) -> Variable:
    if along_with is not None:
        length_out = len(along_with.whole())
    start = None
    if from_ is not None:
        if len(from_.whole()) != 1:
            if (to, by, length_out) != (None, None, None):
                raise ValueError("'from' must be one number")
            return seq_along(from_)
        start = vector_numbers(from_.value)[0]
    if length_out is None:
        if to is None and by is None:
            start, to = 1, start
        return _steps(1 if start is None else start, 1 if to is None else to, by)
    steps = np.arange(checked_length(np.ceil(length_out)), dtype=float)
    if start is not None and to is not None:
        if by is not None:
            raise ValueError("too many arguments: give three of from, to, by and length.out")
        return constant(np.linspace(start, to, len(steps)))
    by = 1 if by is None else by
    if to is not None:
        return constant(to - by * steps[::-1])
    return constant((1 if start is None else start) + by * steps)


def _steps(start: float, stop: float, by: float | None) -> Variable:
    step = (1 if stop >= start else -1) if by is None else by
    if not (math.isfinite(start) and math.isfinite(stop)):
        raise ValueError(f"a range needs finite ends, not {start:g} and {stop:g}")
    if start == stop:
        return constant(np.array([start], dtype=float))
    if not (stop - start) * step > 0:
        raise ValueError(f"steps of {step:g} do not lead from {start:g} to {stop:g}")
    count = checked_length(np.floor((stop - start) / step + 1e-10) + 1)
    values = start + step * np.arange(count, dtype=float)
    return constant(np.minimum(values, stop) if step > 0 else np.maximum(values, stop))


@r_function("seq_len")
def seq_len(length_out: int) -> Variable:
    return seq(length_out=length_out)


@r_function("rep")
def rep(
    x: Variable, times: Floats | None = None, length_out: float | None = None, each: int = 1
) -> Variable:
    value = as_vector(x.whole())
    checked_length(len(value) * whole_number(each, "each", 1))
    rows = np.repeat(np.arange(len(value)), each)
    if length_out is not None:
        return constant(value[_cycled(rows, checked_length(length_out))])
    counts = np.ones(1) if times is None else np.floor(times)
    if len(counts) not in (1, len(rows)) or not (counts >= 0).all():
        raise ValueError(f"'times' must be one count, or one for each of the {len(rows)} values")
    total = checked_length(counts.sum() * (len(rows) if len(counts) == 1 else 1))
    if len(counts) == 1:
        return constant(value[_cycled(rows, total)])
    return constant(value[np.repeat(rows, counts.astype(int))])


def _cycled(rows: Integers, length: int) -> Integers:
    return np.tile(rows, -(-length // len(rows)))[:length] if len(rows) else rows


@r_function("head")
def head(x: Variable, n: int = 6) -> Variable:
    return pick_rows(x, slice(n), "head()")


@r_function("tail")
def tail(x: Variable, n: int = 6) -> Variable:
    return pick_rows(x, slice(-n, None) if n else slice(0), "tail()")


@r_function("rev")
def rev(x: Variable) -> Variable:
    return pick_rows(x.map(as_vector), np.arange(len(x.whole()))[::-1], "rev()")


def _enter_shift(name: str, direction: int) -> None:
    @r_function(f"dplyr::{name}")
    def _(x: Variable, n: int = 1) -> Variable:
        places = np.arange(len(x.whole())) + direction * whole_number(n, "n", 0)
        places[(places < 0) | (places >= len(places))] = -1
        return pick_rows(x.map(as_vector).map(with_missing), places, f"{name}()")


_enter_shift("lag", -1)
_enter_shift("lead", 1)


@r_function("diff")
def diff(x: Variable, lag: int = 1, differences: int = 1) -> Variable:
    lag, order = whole_number(lag, "lag", 1), whole_number(differences, "differences", 1, 50)
    return along_rows(partial(_differences, lag=lag, order=order), x, "diff()")


def _differences(x: Value, lag: int, order: int) -> Value:
    values = numbers(x)
    for _ in range(order):
        values = values[..., lag:] - values[..., :-lag]
    return Matrix(values, x.names) if isinstance(x, Matrix) else values


def _enter_running(name: str, function: np.ufunc) -> None:
    @r_function(name)
    def _(x: Variable) -> Variable:
        return along_rows(partial(_running, function), x, f"{name}()")


def _running(function: np.ufunc, x: Value) -> Floats:
    return function.accumulate(vector_numbers(x))


_enter_running("cumsum", np.add)
_enter_running("cumprod", np.multiply)
_enter_running("cummax", np.maximum)
_enter_running("cummin", np.minimum)


@r_function("seq_along", "time")
def seq_along(x: Variable) -> Variable:
    return along_rows(_count_rows, x, "counting the rows")


def _count_rows(x: Value) -> Floats:
    return np.arange(1.0, len(x) + 1)


def _sort_keys(x: Value) -> Floats:
    """Numbers that are in the order of the values."""
    if not isinstance(x, Factor):
        return vector_numbers(x)
    codes = x.recoded(tuple(sort_text(x.levels))) if x.is_text else x.codes
    return np.where(codes < 0, np.nan, codes)


def _order(x: Value, decreasing: bool) -> Integers:
    return np.argsort(-_sort_keys(x) if decreasing else _sort_keys(x), kind="stable")


@r_function("order")
def order(x: Variable, *, decreasing: bool = False) -> Variable:
    return constant(_order(x.whole(), decreasing) + 1.0)


@r_function("sort")
def sort(x: Variable, decreasing: bool = False) -> Variable:
    value = as_vector(x.whole())
    places = _order(value, decreasing)
    return pick_rows(x.map(as_vector), places[~is_missing(value)[places]], "sort()")


@r_function("unique")
def unique(x: Variable) -> Variable:
    value = as_vector(x.whole())
    keys = value.codes if isinstance(value, Factor) else numbers(value)
    return constant(value[~pd.Index(keys).duplicated()])


@r_function("rank")
def rank(x: Variable) -> Variable:
    return along_rows(_average_ranks, x, "rank()")


def _average_ranks(x: Value) -> Floats:
    """Missing values come last, in the order of their rows."""
    keys = _sort_keys(x)
    ranks, missing = pd.Series(keys).rank().to_numpy(copy=True), np.isnan(keys)
    ranks[missing] = np.arange(len(keys) - missing.sum(), len(keys)) + 1
    return ranks


@r_function("which")
def which(x: Variable) -> Variable:
    if not isinstance(x.value, Logical):
        raise TypeError(f"which() needs a condition, but this is {kind_of(x.value)}")
    return constant(np.flatnonzero(numbers(x.whole()) == 1) + 1.0)
