"""What the functions that work row by row share: R's recycling, and their entry in the table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from rmle.formulas.functions.registry import r_function
from rmle.formulas.variables import Check, Variable, apply, constant
from rmle.language.values import Matrix, Value, is_missing, numbers

_BY_POSITION = "a constant vector is matched to rows by position"


def elementwise(
    function: Callable[..., Value], arguments: Sequence[Variable], check: Check | None = None
) -> Variable:
    """Apply `function` across arguments, recycling short constants as R does."""
    lengths = sorted({len(argument.value) for argument in arguments} - {1})
    patterns = [a for a in arguments if not a.columns and len(a.value) != 1]
    if patterns and (streamed := next((a for a in arguments if a.stream), None)):
        return streamed.blocked(_BY_POSITION)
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
    return result.blocked(_BY_POSITION) if patterns else result


def calculate(function: Callable[..., Any], *values: Value) -> Value:
    """A function of numbers, whose result is a matrix if any of the values is one."""
    matrices = [value for value in values if isinstance(value, Matrix)]
    if not matrices:
        return function(*map(numbers, values))
    widths = sorted({len(matrix.values) for matrix in matrices})
    if len(widths) > 1:
        raise ValueError(f"non-conformable arrays: {widths[0]} and {widths[-1]} columns")
    names = next((matrix.names for matrix in matrices if matrix.names), None)
    return Matrix(function(*map(numbers, values)), names)


def new_nans(result: Value, *values: Value) -> str | None:
    missing = is_missing(result)
    if missing.any() and (missing & ~reduce(np.logical_or, map(is_missing, values))).any():
        return "NaNs produced"
    return None


def enter_unary(name: str, function: Callable[[Any], Value], check: Check | None = None) -> None:
    @r_function(name)
    def _(x: Variable) -> Variable:
        return apply(function, [x], check)


def enter_binary(name: str, function: Callable[..., Value], check: Check | None = None) -> None:
    @r_function(name)
    def _(x: Variable, y: Variable) -> Variable:
        return elementwise(function, [x, y], check)


@r_function("I", "(", "offset")
def identity(x: Variable) -> Variable:
    return x
