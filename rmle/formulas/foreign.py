"""Calling the user's own Python functions from a formula."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Integers
from rmle.formulas.variables import Variable, apply, constant
from rmle.language.conversion import to_pandas, to_value
from rmle.language.values import Factor, Matrix, Value, as_labels, numbers, plain

_TRIAL_ROWS = 200


@dataclass(frozen=True)
class ForeignCall:
    """A Python function on R's values: numbers go in as arrays, labels as Series."""

    function: Callable[..., Any]
    name: str
    tags: tuple[str | None, ...]
    varies: tuple[bool, ...]

    def __call__(self, *values: Any) -> Value:
        given = list(zip(self.tags, map(_to_python, values, self.varies)))
        positional = [value for tag, value in given if not tag]
        keywords = {tag.replace(".", "_"): value for tag, value in given if tag}
        return to_value(self.function(*positional, **keywords), f"the result of {self.name}()")


def _to_python(value: Value | None, varies: bool) -> Any:
    if value is None or not (varies or len(value) != 1 or isinstance(value, Matrix)):
        single = plain(value)
        return int(single) if isinstance(single, float) and single.is_integer() else single
    column = to_pandas(value)
    return pd.Series(column) if isinstance(value, Factor) else column


def call_foreign(
    function: Callable[..., Any],
    name: str,
    arguments: Sequence[Variable],
    tags: Sequence[str | None],
) -> Variable:
    call = ForeignCall(function, name, tuple(tags), tuple(bool(a.columns) for a in arguments))
    result = apply(call, arguments)
    if not result.columns:
        return result
    n_rows = max(len(argument.value) for argument in arguments if argument.columns)
    if len(result.value) == 1 < n_rows:
        result.blocked(f"{name}() sums up a whole column")
        return constant(result.value)
    if len(result.value) != n_rows or not _works_row_by_row(call, arguments, result.value):
        return result.blocked(f"the value of {name}() for a row depends on the other rows")
    return result


def _works_row_by_row(call: ForeignCall, arguments: Sequence[Variable], whole: Value) -> bool:
    """Whether the function gives some rows the same values alone as among all the others."""
    per_row = [bool(a.columns) and len(a.value) == len(whole) for a in arguments]
    for rows in _trial_rows(whole):
        values = [a.value[rows] if cut else a.value for a, cut in zip(arguments, per_row)]
        try:
            part = call(*values)
        except Exception:
            return False  # it fails on a few rows and not on all, so it needs the others
        if not _same(part, whole[rows]):
            return False
    return True


def _trial_rows(whole: Value) -> Iterator[Integers]:
    """Scattered rows in reverse, and some single rows with the extremes among them."""
    n_rows = len(whole)
    if not n_rows:
        return
    yield np.arange(n_rows - 1, -1, -max(2, n_rows // _TRIAL_ROWS))
    size = whole.codes if isinstance(whole, Factor) else np.atleast_2d(numbers(whole))[0]
    size = np.nan_to_num(size)
    for row in {0, n_rows // 2, n_rows - 1, int(size.argmin()), int(size.argmax())}:
        yield np.array([row])


def _same(first: Value, second: Value) -> bool:
    if isinstance(first, Factor) or isinstance(second, Factor):
        return as_labels(first).labels() == as_labels(second).labels()
    left, right = numbers(first), numbers(second)
    return left.shape == right.shape and np.allclose(left, right, 1e-10, 0, equal_nan=True)
