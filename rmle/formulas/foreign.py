"""Calling the user's own Python functions from a formula."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Integers
from rmle.formulas.levels import with_learnt_levels
from rmle.formulas.variables import Variable, apply, constant
from rmle.language.conversion import to_pandas, to_value
from rmle.language.values import Factor, Matrix, Value, as_labels, numbers, plain
from rmle.sources.source import SAMPLE_ROWS
from rmle.sources.tables import Table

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
    # A categorical's codes have to mean the same in every partition.
    arguments = [with_learnt_levels(a) if _is_streamed_factor(a) else a for a in arguments]
    call = ForeignCall(function, name, tuple(tags), tuple(bool(a.columns) for a in arguments))
    result = apply(call, arguments)
    if not result.columns:
        return result
    n_rows = max(len(argument.value) for argument in arguments if argument.columns)
    if len(result.value) == 1 < n_rows:
        result.blocked(f"{name}() sums up a whole column")
        return constant(result.value)
    values = [argument.value for argument in arguments]
    if (
        len(result.value) != n_rows
        or not _works_row_by_row(call, values, result.value)
        or not _works_in_every_partition(call, arguments, result)
    ):
        return result.blocked(f"the value of {name}() for a row depends on the other rows")
    return result


def _is_streamed_factor(variable: Variable) -> bool:
    value = variable.value
    return variable.stream is not None and isinstance(value, Factor) and not value.is_text


def _works_row_by_row(call: ForeignCall, arguments: Sequence[Value], whole: Value) -> bool:
    """Whether the function gives some rows the same values alone as among all the others."""
    per_row = [varies and len(value) == len(whole) for value, varies in zip(arguments, call.varies)]
    for rows in _trial_rows(whole):
        values = [value[rows] if cut else value for value, cut in zip(arguments, per_row)]
        try:
            part = call(*values)
        except Exception:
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
    if isinstance(first, Factor):
        levels = tuple(dict.fromkeys(first.levels + second.levels))
        codes = np.concatenate([first.recoded(levels), second.recoded(levels)])
        return replace(first, codes=codes, levels=levels)
    values = np.concatenate([numbers(first), numbers(second)], axis=-1)
    return values if isinstance(first, np.ndarray) else replace(first, values=values)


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
