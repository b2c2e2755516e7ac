"""Comparisons, conditions and choices, in which NA is a third truth value."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rmle.arrays import Floats
from rmle.formatting import sort_text
from rmle.formulas.functions.coercion import codes_if_factor
from rmle.formulas.functions.elementwise import calculate, elementwise, enter_binary, enter_unary
from rmle.formulas.functions.registry import r_function
from rmle.formulas.levels import learn_levels
from rmle.formulas.variables import Variable
from rmle.language.times import Times
from rmle.language.values import (
    Factor,
    Logical,
    Matrix,
    Value,
    as_labels,
    as_times,
    as_vector,
    is_factor,
    is_missing,
    numbers,
    vector_numbers,
)

_COMPARISONS: dict[str, Callable[..., Any]] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


def _enter_comparison(name: str, function: Callable[..., Any]) -> None:
    @r_function(name)
    def _(x: Variable, y: Variable) -> Variable:
        factors = [v for v in (x, y) if is_factor(v.value)]
        if name in ("==", "!=") or not factors:
            return elementwise(partial(_compare, function, None), [x, y])
        if not all(factor.value.ordered for factor in factors):
            raise TypeError(f"'{name}' is not meaningful for a factor that is not ordered")
        orders = set(map(learn_levels, factors))
        if len(orders) > 1:
            raise TypeError("level sets of factors are different, so they have no common order")
        return elementwise(partial(_compare, function, orders.pop()), [x, y])


for _name, _function in _COMPARISONS.items():
    _enter_comparison(_name, _function)


def _in_one_unit(x: Value, y: Value) -> tuple[Value, Value]:
    """If either holds times, the other is read as times too: `day > "2020-01-31"` works."""
    dated = [value for value in (x, y) if isinstance(value, Times)]
    if not dated:
        return x, y
    finer = min(dated, key=lambda value: (value.is_date, value.zone is None))
    return as_times(x, finer.is_date, finer.zone), as_times(y, finer.is_date, finer.zone)


def _compare(
    function: Callable[..., Any], order: tuple[str, ...] | None, x: Value, y: Value
) -> Value:
    """Compare numbers, or labels by their place in `order` (by default the alphabet)."""
    x, y = _in_one_unit(x, y) if order is None else (x, y)
    if isinstance(x, Factor) or isinstance(y, Factor):
        by_alphabet = order is None and function not in (np.equal, np.not_equal)
        if by_alphabet and not (isinstance(x, Factor) and isinstance(y, Factor)):
            if is_missing(x).all() or is_missing(y).all():
                return Logical(is_missing(x) + np.full(len(y), np.nan))
            raise TypeError(
                "text is compared with a number, which would go by the alphabet; convert it with "
                "as.numeric() or as.Date()"
            )
        x, y = as_labels(x), as_labels(y)
        labels = {*x.levels, *y.levels}
        order = order or tuple(sort_text(labels) if by_alphabet else labels)
        x, y = (np.where(c < 0, np.nan, c) for c in (x.recoded(order), y.recoded(order)))
    return _as_flags(calculate(partial(_known, function), x, y))


def _known(function: Callable[..., Any], x: Floats, y: Floats) -> Floats:
    return np.where(np.isnan(x) | np.isnan(y), np.nan, function(x, y))


def _as_flags(ones: Value) -> Value:
    """A wide matrix stays one, so that `rowSums(x > 0)` counts."""
    is_wide = isinstance(ones, Matrix) and len(ones.values) > 1
    return ones if is_wide else Logical(vector_numbers(ones))


def _truth(value: Value) -> Floats:
    return np.abs(np.sign(vector_numbers(value)))


def _not(x: Value) -> Logical:
    return Logical(1 - _truth(x))


def _and(x: Value, y: Value) -> Logical:
    left, right = _truth(x), _truth(y)
    return Logical(np.where((left == 0) | (right == 0), 0.0, left * right))


def _or(x: Value, y: Value) -> Logical:
    return _not(_and(_not(x), _not(y)))


def _xor(x: Value, y: Value) -> Logical:
    return Logical(np.abs(_truth(x) - _truth(y)))


def _as_logical(x: Value) -> Logical:
    if isinstance(x, Factor):
        spellings = dict.fromkeys(["TRUE", "true", "True", "T"], 1.0)
        spellings |= dict.fromkeys(["FALSE", "false", "False", "F"], 0.0)
        return Logical(x.look_up([spellings.get(level, np.nan) for level in x.levels], np.nan))
    return Logical(_truth(x))


def _holds(test: Callable[..., Any], x: Value) -> Value:
    return _as_flags(calculate(lambda values: test(values).astype(float), x))


def _is_na(x: Value) -> Value:
    return Logical(is_missing(x).astype(float)) if isinstance(x, Factor) else _holds(np.isnan, x)


enter_unary("!", _not)
enter_unary("as.logical", _as_logical)
enter_unary("is.finite", partial(_holds, np.isfinite))
enter_unary("is.infinite", partial(_holds, np.isinf))
enter_unary("is.na", _is_na)
enter_binary("&", _and)
enter_binary("|", _or)
enter_binary("xor", _xor)


@r_function("ifelse")
def ifelse(test: Variable, yes: Variable, no: Variable) -> Variable:
    # R gives a factor's codes here, which is rarely meant, but it is what R prints.
    branches = [codes_if_factor(yes), codes_if_factor(no)]
    if not test.columns and len(test.value) == 1 and any(len(b.value) > 1 for b in branches):
        raise ValueError("the condition has one value, so R would give only one; make it a column")
    has_labels = any(isinstance(branch.value, Factor) for branch in branches)
    return elementwise(_choose_labels if has_labels else _choose, [test, *branches])


def _choose(test: Value, yes: Value, no: Value) -> Value:
    truth = _truth(test)
    chosen = np.where(truth == 1, vector_numbers(yes), vector_numbers(no))
    chosen = np.where(np.isnan(truth), np.nan, chosen)
    return Logical(chosen) if isinstance(yes, Logical) and isinstance(no, Logical) else chosen


def _choose_labels(test: Value, yes: Value, no: Value) -> Factor:
    truth, yes, no = _truth(test), as_labels(yes), as_labels(no)
    levels = tuple(dict.fromkeys(yes.levels + no.levels))
    codes = np.where(truth == 1, yes.recoded(levels), no.recoded(levels))
    return Factor(np.where(np.isnan(truth), -1, codes), levels, is_text=True)


@r_function("match")
def match(x: Variable, table: Variable) -> Variable:
    return x.map(partial(_places, table=as_vector(table.whole())))


@r_function("%in%", "is.element")
def member(x: Variable, table: Variable) -> Variable:
    return match(x, table).map(_is_na).map(_not)


def _places(x: Value, table: Value) -> Floats:
    """The first place, from 1, of each value in `table`. NA matches NA."""
    x, table = _in_one_unit(as_vector(x), table)
    if isinstance(x, Factor) or isinstance(table, Factor):
        x, labels = as_labels(x), as_labels(table).labels()
        first = {label: len(labels) - back for back, label in enumerate(reversed(labels))}
        return x.look_up([first.get(v, np.nan) for v in x.levels], first.get(None, np.nan)) * 1.0
    values = numbers(x)
    distinct, places = np.unique(numbers(table), return_index=True)
    at = np.searchsorted(distinct, values)
    nearest = np.append(distinct, np.nan)[at]
    found = (nearest == values) | (np.isnan(nearest) & np.isnan(values))
    return np.where(found, np.append(places + 1.0, np.nan)[at], np.nan)
