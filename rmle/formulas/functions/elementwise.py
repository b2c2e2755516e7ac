"""Operators and functions whose value for a row depends on that row alone."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from scipy import special

from rmle.arrays import Floats
from rmle.formatting import round as r_round
from rmle.formatting import signif, sort_text
from rmle.formulas.functions.registry import r_function
from rmle.formulas.levels import with_learnt_levels
from rmle.formulas.variables import Check, Variable, apply, constant
from rmle.language.values import (
    Factor,
    Logical,
    Matrix,
    Value,
    as_labels,
    coded,
    is_missing,
    numbers,
    parse_number,
)

_MATH: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "acos": np.arccos,
    "acosh": np.arccosh,
    "asin": np.arcsin,
    "asinh": np.arcsinh,
    "atan": np.arctan,
    "atanh": np.arctanh,
    "ceiling": np.ceil,
    "cos": np.cos,
    "cosh": np.cosh,
    "digamma": special.digamma,
    "exp": np.exp,
    "expm1": np.expm1,
    "factorial": special.factorial,
    "floor": np.floor,
    "gamma": special.gamma,
    "lgamma": special.gammaln,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "plogis": special.expit,
    "pnorm": special.ndtr,
    "qlogis": special.logit,
    "qnorm": special.ndtri,
    "sign": np.sign,
    "sin": np.sin,
    "sinh": np.sinh,
    "sqrt": np.sqrt,
    "tan": np.tan,
    "tanh": np.tanh,
    "trunc": np.trunc,
}
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "%%": np.mod,
    "%/%": np.floor_divide,
    "atan2": np.arctan2,
}
_COMPARISONS: dict[str, Callable[..., Any]] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


def elementwise(
    function: Callable[..., Value], arguments: Sequence[Variable], check: Check | None = None
) -> Variable:
    """Apply `function` across arguments, recycling short constants as R does."""
    if any(argument.value is None for argument in arguments):
        raise TypeError("NULL or an empty argument cannot be used here")
    lengths = sorted({len(argument.value) for argument in arguments} - {1})
    patterns = [a for a in arguments if not a.columns and len(a.value) != 1]
    position = "a constant vector is matched to rows by position"
    if patterns and (streamed := next((a for a in arguments if a.stream), None)):
        return streamed.blocked(position)
    if len(lengths) > 1:
        longest = lengths[-1]
        if any(len(a.value) not in (1, longest) for a in arguments if a.columns) or any(
            not len(a.value) or longest % len(a.value) for a in patterns
        ):
            raise ValueError(f"the lengths differ: {lengths[0]} and {longest}")
        arguments = [
            constant(a.value[np.arange(longest) % len(a.value)]) if a in patterns else a
            for a in arguments
        ]
    result = apply(function, arguments, check)
    return result.blocked(position) if patterns else result


def _calculate(function: Callable[..., Any], *values: Value) -> Value:
    result = function(*map(numbers, values))
    matrix = next((value for value in values if isinstance(value, Matrix)), None)
    return result if matrix is None else Matrix(result, matrix.names)


def _new_nans(result: Value, *values: Value) -> str | None:
    missing = is_missing(result)
    if missing.any() and (missing & ~reduce(np.logical_or, map(is_missing, values))).any():
        return "NaNs produced"
    return None


def _enter_math(name: str, function: Callable[..., Any]) -> None:
    @r_function(name)
    def _(x: Variable) -> Variable:
        return elementwise(partial(_calculate, function), [x], _new_nans)


def _enter_arithmetic(name: str, function: Callable[..., Any]) -> None:
    @r_function(name)
    def _(x: Variable, y: Variable | None = None) -> Variable:
        operands = [constant(np.zeros(1)), x] if y is None else [x, y]
        return elementwise(partial(_calculate, function), operands)


def _enter_comparison(name: str, function: Callable[..., Any]) -> None:
    @r_function(name)
    def _(x: Variable, y: Variable) -> Variable:
        operands = [x, y]
        factors = [v for v in operands if isinstance(v.value, Factor) and not v.value.is_text]
        if name in ("==", "!=") or not factors:
            return elementwise(partial(_compare, function, None), operands)
        if not factors[0].value.ordered:
            raise TypeError(f"'{name}' is not meaningful for a factor that is not ordered")
        levels = with_learnt_levels(factors[0]).value.levels
        return elementwise(partial(_compare, function, levels), operands)


for _table, _enter in (
    (_MATH, _enter_math),
    (_ARITHMETIC, _enter_arithmetic),
    (_COMPARISONS, _enter_comparison),
):
    for _name, _function in _table.items():
        _enter(_name, _function)


def _compare(
    function: Callable[..., Any], order: tuple[str, ...] | None, x: Value, y: Value
) -> Value:
    """Compare numbers, or labels by their place in `order` (by default the alphabet)."""
    if isinstance(x, Factor) or isinstance(y, Factor):
        by_alphabet = order is None and function not in (np.equal, np.not_equal)
        if by_alphabet and not (isinstance(x, Factor) and isinstance(y, Factor)):
            raise TypeError(
                "text is compared with a number, which would go by the alphabet; convert it with "
                "as.numeric() or as.Date()"
            )
        x, y = as_labels(x), as_labels(y)
        labels = {*x.levels, *y.levels}
        order = order or tuple(sort_text(labels) if by_alphabet else labels)
        left, right = (np.where(c < 0, np.nan, c) for c in (x.recoded(order), y.recoded(order)))
    else:
        left, right = numbers(x), numbers(y)
    result = np.where(np.isnan(left) | np.isnan(right), np.nan, function(left, right))
    return Logical(result) if result.ndim == 1 else Matrix(result)


@r_function("^")
def power(x: Variable, y: Variable) -> Variable:
    return elementwise(partial(_calculate, _power), [x, y])


def _power(base: Floats, exponent: Floats) -> Floats:
    return base * base if exponent.size == 1 and exponent.item() == 2 else base**exponent


@r_function("log")
def log(x: Variable, base: Variable | None = None) -> Variable:
    if base is None:
        return elementwise(partial(_calculate, np.log), [x], _new_nans)
    return elementwise(partial(_calculate, _log_to_base), [x, base], _new_nans)


def _log_to_base(x: Floats, base: Floats) -> Floats:
    exact = {2.0: np.log2, 10.0: np.log10}.get(base.item()) if base.size == 1 else None
    return exact(x) if exact else np.log(x) / np.log(base)


@r_function("round")
def round_(x: Variable, digits: float = 0) -> Variable:
    return x.map(partial(_calculate, partial(r_round, digits=int(digits))))


@r_function("signif")
def significant(x: Variable, digits: float = 6) -> Variable:
    return x.map(partial(_calculate, partial(signif, digits=int(digits))))


@r_function("pmin")
def pmin(*values: Variable, na_rm: bool = False) -> Variable:
    return elementwise(
        partial(_calculate, partial(_across, np.fmin if na_rm else np.minimum)), values
    )


@r_function("pmax")
def pmax(*values: Variable, na_rm: bool = False) -> Variable:
    return elementwise(
        partial(_calculate, partial(_across, np.fmax if na_rm else np.maximum)), values
    )


def _across(function: Callable[..., Any], *values: Floats) -> Floats:
    return reduce(function, values)


def _truth(value: Value) -> Floats:
    values = numbers(value)
    if values.ndim != 1:
        raise TypeError("a condition cannot be a matrix; pick one column, as in x[, 1]")
    return np.abs(np.sign(values))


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
        spellings = {"true": 1.0, "t": 1.0, "false": 0.0, "f": 0.0}
        return Logical(x.look_up([spellings.get(v.lower(), np.nan) for v in x.levels], np.nan))
    return Logical(_truth(x))


def _is_na(x: Value) -> Logical:
    return Logical(is_missing(x).astype(float))


def _is_finite(x: Value) -> Logical:
    return Logical(np.isfinite(numbers(x)).astype(float))


def _as_character(x: Value) -> Factor:
    factor = as_labels(x)
    return Factor(factor.codes, factor.levels, is_text=True)


def _respell(function: Callable[[str], str], x: Value) -> Factor:
    factor = as_labels(x)
    return coded(factor.codes, [function(level) for level in factor.levels], is_text=True)


def _as_date(x: Value) -> Floats:
    if not isinstance(x, Factor):
        return numbers(x)
    days = np.array([level.replace("/", "-") for level in x.levels], dtype="M8[D]")
    return x.look_up(days.astype(float), np.nan)


def _enter_unary(name: str, function: Callable[[Value], Value]) -> None:
    @r_function(name)
    def _(x: Variable) -> Variable:
        return elementwise(function, [x])


def _enter_binary(name: str, function: Callable[[Value, Value], Value]) -> None:
    @r_function(name)
    def _(x: Variable, y: Variable) -> Variable:
        return elementwise(function, [x, y])


_enter_unary("!", _not)
_enter_unary("as.character", _as_character)
_enter_unary("as.Date", _as_date)
_enter_unary("as.logical", _as_logical)
_enter_unary("is.finite", _is_finite)
_enter_unary("is.na", _is_na)
_enter_unary("tolower", partial(_respell, str.lower))
_enter_unary("toupper", partial(_respell, str.upper))
_enter_unary("trimws", partial(_respell, str.strip))
_enter_binary("&", _and)
_enter_binary("|", _or)
_enter_binary("xor", _xor)


@r_function("I", "(", "offset")
def identity(x: Variable) -> Variable:
    return x


@r_function("as.numeric", "as.double")
def as_numeric(x: Variable) -> Variable:
    """A factor gives its codes from 1, as in R; text is read as numbers."""
    if isinstance(x.value, Factor) and not x.value.is_text:
        x = with_learnt_levels(x)
    return elementwise(_as_numeric, [x], _unreadable)


def _as_numeric(x: Value) -> Floats:
    if not isinstance(x, Factor):
        return numbers(x).ravel()
    if x.is_text:
        return x.look_up([parse_number(level) for level in x.levels], np.nan)
    return x.look_up(np.arange(1.0, len(x.levels) + 1), np.nan)


def _unreadable(result: Value, x: Value) -> str | None:
    return "NAs introduced by coercion" if isinstance(x, Factor) and _new_nans(result, x) else None


@r_function("as.integer")
def as_integer(x: Variable) -> Variable:
    return as_numeric(x).map(np.trunc)


@r_function("ifelse")
def ifelse(test: Variable, yes: Variable, no: Variable) -> Variable:
    # R gives a factor's codes here, which is rarely meant, but it is what R prints.
    branches = [
        as_numeric(v) if isinstance(v.value, Factor) and not v.value.is_text else v
        for v in (yes, no)
    ]
    return elementwise(_choose, [test, *branches])


def _choose(test: Value, yes: Value, no: Value) -> Value:
    truth = _truth(test)
    if isinstance(yes, Factor) or isinstance(no, Factor):
        yes, no = as_labels(yes), as_labels(no)
        levels = tuple(dict.fromkeys(yes.levels + no.levels))
        codes = np.where(truth == 1, yes.recoded(levels), no.recoded(levels))
        return Factor(np.where(np.isnan(truth), -1, codes), levels, is_text=True)
    chosen = np.where(np.isnan(truth), np.nan, np.where(truth == 1, numbers(yes), numbers(no)))
    return Logical(chosen) if isinstance(yes, Logical) and isinstance(no, Logical) else chosen


@r_function("%in%")
def member(x: Variable, table: Variable) -> Variable:
    return x.map(partial(_member, table=table.whole()))


def _member(x: Value, table: Value) -> Logical:
    takes_missing = is_missing(table).any()
    if isinstance(x, Factor) or isinstance(table, Factor):
        x, wanted = as_labels(x), set(as_labels(table).used_levels())
        return Logical(x.look_up([float(v in wanted) for v in x.levels], float(takes_missing)))
    found = np.isin(numbers(x), numbers(table)) | (is_missing(x) & takes_missing)
    return Logical(found.astype(float))


@r_function("cbind")
def cbind(*columns: Variable, labels_: Sequence[str]) -> Variable:
    columns = tuple(
        as_numeric(v) if isinstance(v.value, Factor) and not v.value.is_text else v for v in columns
    )
    return elementwise(partial(_bind, tuple(labels_)), columns)


def _bind(labels: Sequence[str], *columns: Value) -> Matrix:
    names: list[str] = []
    for label, column in zip(labels, columns):
        is_matrix = isinstance(column, Matrix)
        names += (column.names or [""] * len(column.values)) if is_matrix else [label]  # type: ignore[union-attr]
    n_rows = next((len(column) for column in columns if len(column) != 1), 1)
    blocks = [np.atleast_2d(numbers(column)) for column in columns]
    stacked = np.vstack([np.broadcast_to(block, (len(block), n_rows)) for block in blocks])
    return Matrix(stacked, tuple(names) if any(names) else None)


@r_function("as.matrix")
def as_matrix(x: Variable) -> Variable:
    return elementwise(partial(_bind, ("",)), [x])


@r_function("%*%")
def matrix_product(x: Variable, y: Variable) -> Variable:
    return x.map(partial(_times, right=np.atleast_2d(numbers(y.whole()))))


def _times(x: Value, right: Floats) -> Matrix:
    return Matrix(right @ np.atleast_2d(numbers(x)))


def _across_columns(function: Callable[..., Any], x: Value) -> Floats:
    return function(np.atleast_2d(numbers(x)), axis=0)


_enter_unary("rowMeans", partial(_across_columns, np.mean))
_enter_unary("rowSums", partial(_across_columns, np.sum))
