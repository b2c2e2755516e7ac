"""Calling the user's own Python functions from a formula."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Integers
from rmle.formulas.levels import with_learnt_levels
from rmle.formulas.variables import Apply, Variable, apply, constant
from rmle.language.conversion import to_pandas, to_value
from rmle.language.times import Times
from rmle.language.values import (
    Factor,
    Matrix,
    Value,
    as_labels,
    is_factor,
    is_missing,
    joined,
    numbers,
    plain,
)
from rmle.sources.source import SAMPLE_ROWS
from rmle.sources.tables import Table

_TRIAL_ROWS = 200


@dataclass(frozen=True)
class Opaque:
    """An object of the caller's that is no column, such as a fit. Only Python can use it."""

    content: Any

    def __len__(self) -> int:
        return 1


@dataclass(frozen=True)
class ForeignCall:
    """A Python function on R's values: a factor goes in as a Series, all else as arrays."""

    function: Callable[..., Any]
    name: str
    tags: tuple[str | None, ...]
    varies: tuple[bool, ...]

    def __call__(self, *values: Any) -> Value:
        return to_value(self.run(*values), f"the result of {self.name}()")

    def run(self, *values: Any) -> Any:
        given = list(zip(self.tags, map(_to_python, values, self.varies)))
        positional = [value for tag, value in given if not tag]
        keywords = {tag.replace(".", "_"): value for tag, value in given if tag}
        try:
            result = self.function(*positional, **keywords)
        except Exception as error:
            raise ValueError(f"{self.name}() raised {type(error).__name__}: {error}") from error
        if result is None:
            raise ValueError(f"{self.name}() returned None; it must return its result")
        return result

    @property
    def obstacle(self) -> str:
        return f"the value of {self.name}() for a row depends on the other rows"

    def check_new_rows(self, result: Value, *values: Value) -> None:
        """New rows can show what the old did not, such as that gaps are filled with the mean."""
        n_rows = max(len(value) for value, varies in zip(values, self.varies) if varies)
        if len(result) != n_rows or not _works_row_by_row(self, values, result):
            raise ValueError(f"{self.obstacle}; store its result as a column of the data")


def named_if_lambda(value: Any, name: str) -> Any:
    """A lambda's twin, whose name makes pickle's error say which it is; anything else as it is.

    An error of our own would also stop `deepcopy`, joblib and Dask, which can copy a lambda.
    """
    if not isinstance(value, FunctionType) or value.__name__ != "<lambda>":
        return value
    twin = FunctionType(
        value.__code__, value.__globals__, name, value.__defaults__, value.__closure__
    )
    twin.__kwdefaults__ = value.__kwdefaults__
    twin.__qualname__ = f"<{name} in the formula is a lambda; define it with def>"
    return twin


def _to_python(value: Value | Opaque | None, varies: bool) -> Any:
    if isinstance(value, Opaque):
        return value.content
    if isinstance(value, Times):
        return value.clock()
    if value is None or not (varies or len(value) != 1 or isinstance(value, Matrix)):
        single = plain(value)
        return int(single) if isinstance(single, float) and single.is_integer() else single
    column = to_pandas(value)
    return pd.Series(column) if is_factor(value) else column


def call_foreign(
    function: Callable[..., Any],
    name: str,
    arguments: Sequence[Variable],
    tags: Sequence[str | None],
) -> Variable:
    # A categorical's codes have to mean the same in every partition.
    arguments = [with_learnt_levels(a) if _is_streamed_factor(a) else a for a in arguments]
    # A shorter vector of the caller's, such as knots, is a setting that new data need not have.
    n_rows = max((len(argument.value) for argument in arguments if argument.columns), default=0)
    arguments = [constant(a.value) if a.columns and len(a.value) < n_rows else a for a in arguments]
    call = ForeignCall(function, name, tuple(tags), tuple(bool(a.columns) for a in arguments))
    result = apply(call, arguments)
    if not isinstance(result.recipe, Apply):
        return result
    if len(result.value) == 1 < n_rows:
        result.blocked(f"{name}() sums up a whole column")
        return constant(result.value)
    values = [argument.value for argument in arguments]
    if (
        len(result.value) != n_rows
        or not _works_row_by_row(call, values, result.value)
        or not _works_in_every_partition(call, arguments, result)
    ):
        return result.blocked(call.obstacle)
    return replace(result, recipe=replace(result.recipe, check=call.check_new_rows))


def _is_streamed_factor(variable: Variable) -> bool:
    return variable.stream is not None and is_factor(variable.value)


def _works_row_by_row(call: ForeignCall, arguments: Sequence[Value], whole: Value) -> bool:
    """Whether the function gives some rows the same values alone as among all the others."""
    per_row = [varies and len(value) == len(whole) for value, varies in zip(arguments, call.varies)]
    if isinstance(call.function, np.ufunc) and call.function.signature is None:
        return all(
            cut or value is None or len(value) == 1 for value, cut in zip(arguments, per_row)
        )
    columns = [value for value, cut in zip(arguments, per_row) if cut]
    for rows in _trial_rows([whole, *columns]):
        values = [value[rows] if cut else value for value, cut in zip(arguments, per_row)]
        try:
            part = call(*values)
        except (ValueError, TypeError):
            return False  # it fails on a few rows and not on all, so it needs the others
        if not _same(part, whole[rows]):
            return False
    return True


def _works_in_every_partition(
    call: ForeignCall, arguments: Sequence[Variable], result: Variable
) -> bool:
    """The same test of a stream, with the sample's rows put before those of each partition.

    The sample alone shows nothing if a column is constant there, as in files split by year.
    """
    if result.stream is None or isinstance(call.function, np.ufunc):
        return True
    recipes, samples = [a.recipe for a in arguments], [a.value for a in arguments]

    def on_table(table: Table) -> bool:
        values = [
            _stacked(sample, recipe(table)) if varies else sample
            for sample, recipe, varies in zip(samples, recipes, call.varies)
        ]
        with np.errstate(all="ignore"):
            whole = call(*values)
            fits = len(whole) == SAMPLE_ROWS + (table.n_rows or 0)
            return fits and _works_row_by_row(call, values, whole)

    return result.stream.fold(on_table, min, result.columns) in (True, None)


def _stacked(first: Any, second: Any) -> Value:
    if isinstance(first, Matrix):
        return Matrix(np.hstack([first.values, numbers(second)]), first.names)
    return joined([first, second])


def _trial_rows(columns: Sequence[Value]) -> Iterator[Integers]:
    """Scattered rows in reverse, and single rows: among them each column's extremes and a gap."""
    n_rows = len(columns[0])
    if n_rows < 2:
        return
    yield np.arange(n_rows - 1, -1, -max(2, n_rows // _TRIAL_ROWS))
    rows = {0, n_rows // 2, n_rows - 1}
    for column in columns:
        size = column.codes if isinstance(column, Factor) else np.atleast_2d(numbers(column))[0]
        size = np.nan_to_num(size)
        rows |= {int(size.argmin()), int(size.argmax()), int(is_missing(column).argmax())}
    for row in sorted(rows):
        yield np.array([row])


def _same(first: Value, second: Value) -> bool:
    if isinstance(first, Factor) or isinstance(second, Factor):
        return as_labels(first).labels() == as_labels(second).labels()
    left, right = numbers(first), numbers(second)
    return left.shape == right.shape and np.allclose(left, right, 1e-10, 0, equal_nan=True)
