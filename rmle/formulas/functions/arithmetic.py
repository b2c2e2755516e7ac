"""Arithmetic and mathematical functions."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from scipy import special

from rmle.arrays import Floats
from rmle.formatting import round as r_round
from rmle.formatting import signif
from rmle.formulas.functions.elementwise import (
    calculate,
    elementwise,
    enter_binary,
    enter_unary,
    new_nans,
)
from rmle.formulas.functions.registry import r_function
from rmle.formulas.variables import Variable, constant
from rmle.language.times import Times
from rmle.language.values import Value, marked_like


def _but_at_poles(function: Callable[[Floats], Floats], x: Floats) -> Floats:
    return np.where((x <= 0) & (x == np.floor(x)), np.nan, function(x))


def _of_next(function: Callable[[Floats], Floats], x: Floats) -> Floats:
    return function(x + 1)


def _power(base: Floats, exponent: Floats) -> Floats:
    return base * base if exponent.size == 1 and exponent.item() == 2 else base**exponent


_gamma = partial(_but_at_poles, special.gamma)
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
    "digamma": partial(_but_at_poles, special.digamma),
    "exp": np.exp,
    "expm1": np.expm1,
    "factorial": partial(_of_next, _gamma),
    "floor": np.floor,
    "gamma": _gamma,
    "lfactorial": partial(_of_next, special.gammaln),
    "lgamma": special.gammaln,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "sign": np.sign,
    "sin": np.sin,
    "sinh": np.sinh,
    "sqrt": np.sqrt,
    "tan": np.tan,
    "tanh": np.tanh,
    "trunc": np.trunc,
}
_OPERATORS: dict[str, Callable[..., Any]] = {
    "*": np.multiply,
    "/": np.divide,
    "^": _power,
    "%%": np.mod,
    "%/%": np.floor_divide,
    "atan2": np.arctan2,
}
for _name, _function in _MATH.items():
    enter_unary(_name, partial(calculate, _function), new_nans)
for _name, _function in _OPERATORS.items():
    enter_binary(_name, partial(calculate, _function))


@r_function("+")
def plus(x: Variable, y: Variable | None = None) -> Variable:
    if y is None:
        return x.map(partial(calculate, np.positive))
    return elementwise(partial(_shift, np.add), [x, y])


@r_function("-")
def minus(x: Variable, y: Variable | None = None) -> Variable:
    if y is None:
        return x.map(partial(calculate, np.negative))
    return elementwise(partial(_shift, np.subtract), [x, y])


def _shift(function: Callable[..., Any], x: Value, y: Value) -> Value:
    """A date plus a number is a date, and the gap between two dates is a number."""
    result = calculate(function, x, y)
    dated = _times_among(x, y)
    is_dated = len(dated) == 1 and isinstance(result, np.ndarray)
    return marked_like(np.asarray(result), dated[0]) if is_dated else result


def _times_among(*values: Value) -> list[Times]:
    dated = [value for value in values if isinstance(value, Times)]
    if len(dated) > 1 and len({value.is_date for value in dated}) > 1:
        raise TypeError(
            "a date counts days and a time stamp seconds, so they cannot be mixed; put as.Date() "
            "around the time stamp"
        )
    return dated


@r_function("log", "logb")
def log(x: Variable, base: Variable | None = None) -> Variable:
    if base is None:
        return x.map(partial(calculate, np.log), new_nans)
    return elementwise(partial(calculate, _log_to_base), [x, base], new_nans)


def _log_to_base(x: Floats, base: Floats) -> Floats:
    exact = {2.0: np.log2, 10.0: np.log10}.get(base.item()) if base.size == 1 else None
    return exact(x) if exact else np.log(x) / np.log(base)


@r_function("round")
def round_(x: Variable, digits: int = 0) -> Variable:
    return x.map(partial(calculate, partial(r_round, digits=digits)))


@r_function("signif")
def significant(x: Variable, digits: int = 6) -> Variable:
    return x.map(partial(calculate, partial(signif, digits=digits)))


@r_function("pmin")
def pmin(*values: Variable, na_rm: bool = False) -> Variable:
    return elementwise(partial(_extreme, np.fmin if na_rm else np.minimum), values)


@r_function("pmax")
def pmax(*values: Variable, na_rm: bool = False) -> Variable:
    return elementwise(partial(_extreme, np.fmax if na_rm else np.maximum), values)


def _extreme(function: Callable[..., Any], *values: Value) -> Value:
    result = calculate(lambda *arrays: reduce(function, arrays), *values)
    dated = _times_among(*values)
    return marked_like(result, dated[0]) if dated and isinstance(result, np.ndarray) else result


def _normal_density(z: Floats) -> Floats:
    return np.exp(-z * z / 2) / math.sqrt(2 * math.pi)


def _logistic_density(z: Floats) -> Floats:
    return special.expit(z) * special.expit(-z)


def _moved(kind: str, standard: Callable[..., Any], x: Floats, at: Floats, by: Floats) -> Floats:
    """The density, probability or quantile (`kind` d, p or q) at a location and scale."""
    by = np.where(by > 0, by, np.nan)
    if kind == "q":
        return at + by * standard(x)
    return standard((x - at) / by) / (by if kind == "d" else 1)


def _enter_distribution(kind: str, normal: Any, logistic: Any) -> None:
    def evaluate(standard: Any, x: Variable, at: Variable | None, by: Variable | None) -> Variable:
        arguments = [x, at or constant(np.zeros(1)), by or constant(np.ones(1))]
        return elementwise(partial(calculate, partial(_moved, kind, standard)), arguments, new_nans)

    @r_function(f"{kind}norm")
    def _(x: Variable, mean: Variable | None = None, sd: Variable | None = None) -> Variable:
        return evaluate(normal, x, mean, sd)

    @r_function(f"{kind}logis")
    def _(x: Variable, location: Variable | None = None, scale: Variable | None = None) -> Variable:
        return evaluate(logistic, x, location, scale)


_enter_distribution("d", _normal_density, _logistic_density)
_enter_distribution("p", special.ndtr, special.expit)
_enter_distribution("q", special.ndtri, special.logit)
