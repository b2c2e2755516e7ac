"""An evaluated expression, with the recipe that computes it again from other rows.

Whatever an expression learns from whole columns (a mean, knots, levels) is frozen into its
recipe, so a recipe works row by row. The training data, a partition of a file and `newdata` are
then all treated alike.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from rmle.arrays import Floats
from rmle.conditions import warn
from rmle.language.times import Times
from rmle.language.values import Matrix, Value, as_times, numbers
from rmle.sources.quantiles import quantiles, streamed_quantiles
from rmle.sources.source import Source
from rmle.sources.tables import Table

# Looks at a result and its arguments, and returns the text of a warning if one is due.
Check: TypeAlias = Callable[..., str | None]


@dataclass(frozen=True, slots=True, eq=False)
class Fixed:
    value: Any

    def __call__(self, table: Table, notes: set[str] | None = None) -> Any:
        return self.value


@dataclass(slots=True, eq=False)
class Column:
    name: str

    def __call__(self, table: Table, notes: set[str] | None = None) -> Value:
        return table.column(self.name)


class Zeros:
    """Stands in for a variable that no term uses."""

    def __call__(self, table: Table, notes: set[str] | None = None) -> Value:
        return np.broadcast_to(0.0, 1 if table.n_rows is None else table.n_rows)


@dataclass(frozen=True, slots=True, eq=False)
class Apply:
    function: Callable[..., Value]
    arguments: tuple[Recipe, ...]
    check: Check | None

    def __call__(self, table: Table, notes: set[str] | None = None) -> Value:
        """The value on these rows. Warnings are looked for only if `notes` can collect them."""
        values = [argument(table, notes) for argument in self.arguments]
        with np.errstate(all="ignore"):
            result = self.function(*values)
        if self.check and notes is not None and (note := self.check(result, *values)):
            notes.add(note)
        return result


Recipe: TypeAlias = Fixed | Column | Zeros | Apply


@dataclass(slots=True, eq=False)
class Variable:
    """`value` is the whole column, or just a sample of it when the rows come from a `stream`.

    `columns` are the names that the recipe reads; a constant reads none. `obstacle` says why the
    recipe cannot be used on other rows, if it cannot.
    """

    recipe: Recipe
    value: Any
    columns: frozenset[str] = frozenset()
    stream: Source | None = None
    obstacle: str | None = None

    def map(self, function: Callable[[Any], Value], check: Check | None = None) -> Variable:
        return apply(function, [self], check)

    def fold(self, task: Callable[[Any], Any], combine: Callable[[Any, Any], Any]) -> Any:
        """`task` of the whole column, which may be taken in pieces whose results are combined."""
        if self.stream is None:
            return task(self.value)
        recipe = self.recipe
        total = self.stream.fold(lambda table: task(recipe(table)), combine, self.columns)
        return task(self.value) if total is None else total

    def fold_present(self, task: Callable[[Floats], Any], combine: Any) -> Any:
        """Like `fold`, over the numbers that are not missing."""
        return self.fold(lambda value: task(_present(value)), combine)

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        if self.stream is None:
            return quantiles(_present(self.value), probabilities)
        return streamed_quantiles(self.fold_present, probabilities)

    def whole(self) -> Any:
        """The whole value, for a function that cannot work on pieces."""
        if self.stream is not None:
            raise ValueError(
                "this needs a whole column at once, which cannot be done in bounded memory; "
                "store its result as a column of the data"
            )
        return self.value

    def blocked(self, obstacle: str) -> Variable:
        if self.stream is not None:
            raise ValueError(
                f"{obstacle}, so it cannot be used on data that are read in parts; "
                "store its result as a column of the data"
            )
        return replace(self, obstacle=self.obstacle or obstacle) if self.columns else self


def constant(value: Any) -> Variable:
    return Variable(Fixed(value), value)


def data_column(name: str, value: Value, stream: Source | None) -> Variable:
    """The variable that reads a column. Other rows are brought to the unit and layout of these."""
    column = Variable(Column(name), value, frozenset([name]), stream)
    if isinstance(value, Times):
        return column.map(partial(as_times, is_date=value.is_date, zone=value.zone))
    if isinstance(value, Matrix) and value.names:
        return column.map(partial(_in_order, names=value.names))
    return column


def _in_order(value: Value, names: tuple[str, ...]) -> Value:
    if not isinstance(value, Matrix) or not value.names or value.names == names:
        return value
    if sorted(value.names) != sorted(set(names)):
        return value
    return Matrix(value.values[[value.names.index(name) for name in names]], names)


def apply(
    function: Callable[..., Value], arguments: Sequence[Variable], check: Check | None = None
) -> Variable:
    """The variable that `function` makes of the values of others, row by row."""
    values = [argument.value for argument in arguments]
    value = function(*values)
    varying = [argument for argument in arguments if argument.columns]
    stream = varying[0].stream if varying else None
    if check and stream is None and (note := check(value, *values)):
        warn(note)
    if not varying:
        return constant(value)
    return Variable(
        Apply(function, tuple(argument.recipe for argument in arguments), check),
        value,
        frozenset().union(*(argument.columns for argument in varying)),
        stream,
        next((argument.obstacle for argument in varying if argument.obstacle), None),
    )


def _present(value: Value) -> Floats:
    values = numbers(value).ravel()
    missing = np.isnan(values)
    return values[~missing] if missing.any() else values
