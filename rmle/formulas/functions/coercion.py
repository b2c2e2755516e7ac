"""Turning one kind of value into another: numbers, text and dates."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from rmle.arrays import Floats
from rmle.formulas.functions.elementwise import enter_unary, new_nans
from rmle.formulas.functions.registry import r_function
from rmle.formulas.levels import with_learnt_levels
from rmle.formulas.variables import Variable
from rmle.language.times import Times, times
from rmle.language.values import (
    Factor,
    Matrix,
    Value,
    as_labels,
    as_times,
    counted_from_one,
    is_factor,
    numbers,
    parse_number,
)


def codes_if_factor(x: Variable) -> Variable:
    """A factor's codes from 1, as R's arithmetic sees them; anything else as it is."""
    return with_learnt_levels(x).map(_codes) if is_factor(x.value) else x


def _codes(x: Factor) -> Floats:
    return counted_from_one(x.codes)


@r_function("as.numeric", "as.double")
def as_numeric(x: Variable) -> Variable:
    return _whole_if_wide(codes_if_factor(x)).map(_read_numbers, _unreadable)


def _whole_if_wide(x: Variable) -> Variable:
    is_wide = isinstance(x.value, Matrix) and len(x.value.values) > 1
    return x.blocked("the columns of a matrix are put end to end") if is_wide else x


def _read_numbers(x: Value) -> Floats:
    if isinstance(x, Factor):
        return x.look_up([parse_number(level) for level in x.levels], np.nan)
    return numbers(x).ravel()


def _unreadable(result: Value, x: Value) -> str | None:
    return "NAs introduced by coercion" if isinstance(x, Factor) and new_nans(result, x) else None


@r_function("as.integer")
def as_integer(x: Variable) -> Variable:
    return as_numeric(x).map(np.trunc)


def as_text(x: Value) -> Factor:
    return replace(as_labels(x), ordered=False, is_text=True, contrasts=None)


enter_unary("as.character", as_text)


@r_function("as.vector")
def as_vector(x: Variable) -> Variable:
    if isinstance(x.value, Factor):
        return x.map(as_text)
    return as_numeric(x) if isinstance(x.value, (Matrix, Times)) else x


@r_function("unclass")
def unclass(x: Variable) -> Variable:
    return as_numeric(x) if isinstance(x.value, Times) else codes_if_factor(x)


@r_function("as.Date")
def as_date(x: Variable, format: str | None = None, *, origin: Variable | None = None) -> Variable:
    start = 0.0
    if origin is not None and not isinstance(x.value, (Factor, Times)):
        if len(origin.whole()) != 1:
            raise ValueError("'origin' must be one date")
        start = as_times(origin.value, is_date=True)[0]
    return x.map(partial(_days, format=format, start=start))


def _days(x: Value, format: str | None, start: float) -> Times:
    return times(np.floor(numbers(as_times(x, True, None, format))) + start, is_date=True)


@r_function("as.POSIXct")
def as_stamp(x: Variable, *, format: str | None = None) -> Variable:
    zone = x.value.zone if isinstance(x.value, Times) else None
    return x.map(partial(as_times, is_date=False, zone=zone, format=format))
