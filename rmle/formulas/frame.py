"""The model frame: a schema applied to a source of rows."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from rmle.conditions import suggestion, warn
from rmle.formulas.foreign import named_if_lambda
from rmle.formulas.schema import Input, Part, Schema
from rmle.formulas.variables import Zeros
from rmle.language.conversion import to_pandas
from rmle.language.values import Matrix
from rmle.sources.opening import open_source
from rmle.sources.source import Source
from rmle.sources.tables import Table

T = TypeVar("T")


@dataclass(slots=True)
class Frame:
    """The rows of a model. Rows in memory are evaluated once, as `part`; others on every pass.

    `kept` is what the formula took from the caller, and `index` labels the rows of a table.
    With `pads`, results by row have NaN for the rows that were dropped as incomplete.
    """

    schema: Schema
    source: Source
    part: Part | None
    n_rows: int
    n_missing: int = 0
    pads: bool = False
    index: pd.Index | None = None
    kept: Mapping[str, Any] = field(default_factory=dict)
    columns_read: frozenset[str] = frozenset()

    def needing(self, used: Collection[int]) -> Frame:
        """The same rows, of which a pass need read only the predictors at these places."""
        return self if self.part else replace(self, schema=self.schema.needing(used))

    def fold(self, task: Callable[[Part], T | None], combine: Callable[[T, T], T]) -> T:
        """`task` of each part that has rows, combined in order."""
        schema = self.schema

        def on_table(table: Table) -> T | None:
            part = schema.part(schema.read(table))
            part.index = table.index
            return task(part) if part.n_rows else None

        total = (
            task(self.part) if self.part else self.source.fold(on_table, combine, schema.columns())
        )
        assert total is not None, "a frame has rows"
        return total

    def per_row(
        self, task: Callable[[Part], Any], columns: Sequence[str] | None = None, pad: bool = True
    ) -> Any:
        """`task`'s value for each row as a Series, or its (rows × columns) values as a DataFrame.

        It is lazy if the source is. `task` returns a new array, or a dict of columns.
        """
        schema, pad = self.schema, pad and self.pads
        if self.part:
            return _labelled(task(self.part), self.part, self.index, columns, pad)

        def on_table(table: Table) -> Any:
            part = schema.part(schema.read(table))
            return _labelled(task(part), part, table.index, columns, pad)

        return self.source.collect(on_table, schema.columns(), self.n_rows or None)

    @property
    def counts_from_zero(self) -> bool:
        """Whether pandas merely numbered the rows, which R's text then numbers from 1."""
        index = self.index
        return index is None or (pd.api.types.is_integer_dtype(index) and index.min() == 0)

    def dropped_rows(self) -> pd.Series | None:
        """The places in the subset, from 1, of the rows that were dropped as incomplete."""
        if not self.n_missing:
            return None
        if self.part is None or self.part.complete is None:
            raise ValueError("the dropped rows of streamed data cannot be listed in bounded memory")
        dropped = replace(self.part, complete=~self.part.complete)
        return _labelled(np.flatnonzero(~self.part.complete) + 1, dropped, self.index, None, False)

    def to_pandas(self) -> Any:
        """R's model frame: a column for each variable, and one for each column of a matrix."""
        schema = self.schema

        def columns(part: Part) -> dict[str, Any]:
            variables = [(schema.response, part.response)] if schema.response else []
            variables += zip(schema.predictors, part.predictors)
            variables += [(schema.extras[name], array) for name, array in part.extras.items()]
            table: dict[str, Any] = {}
            for each, array in variables:
                value, label = each.decode(array), _unquoted(each.label)
                if isinstance(value, Matrix):
                    names = value.names or range(1, len(array) + 1)
                    labels = [f"{label}.{name}" for name in names] if len(array) > 1 else [label]
                    table.update(zip(labels, array.copy()))
                else:
                    table[label] = to_pandas(value)
            if part.offset is not None:
                label = schema.offsets[0].label if len(schema.offsets) == 1 else "(offset)"
                table[label] = part.offset.copy()
            return table

        return self.per_row(columns, pad=False)

    def for_new_data(self, newdata: Any, keep_missing: bool = False) -> Frame:
        """The predictors and offsets of other rows, evaluated as those of this frame were."""
        source = open_source(newdata)
        used = self.schema.terms.variables_in_terms()
        predictors = [
            # A variable whose terms were all removed, as in `. - id`, need not be supplied.
            each if i in used else Input(each.label, Zeros(), frozenset())
            for i, each in enumerate(self.schema.predictors)
        ]
        schema = Schema(self.schema.terms, None, predictors, self.schema.offsets)
        schema.keeps_missing = keep_missing
        _check_new_data(schema, source)
        if not isinstance(source, Table):
            return Frame(schema, source, None, 0, pads=True)
        notes: set[str] = set()
        part = schema.part(schema.read(source, notes))
        for note in sorted(notes):
            warn(note)
        return Frame(schema, source, part, part.n_rows, pads=True, index=source.index)

    def __getstate__(self) -> dict[str, Any]:
        # These come first, so that pickle meets a lambda under its name before it does in a recipe.
        state = {"kept": {name: named_if_lambda(value, name) for name, value in self.kept.items()}}
        state |= {name: getattr(self, name) for name in self.__slots__ if name != "kept"}
        return state | {"source": self.source.only(self.columns_read)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)


def _unquoted(label: str) -> str:
    return label[1:-1] if re.fullmatch("`[^`]*`", label) else label


def _check_new_data(schema: Schema, source: Source) -> None:
    for each in schema.inputs():
        if each.obstacle:
            raise ValueError(
                f"{each.label} cannot be worked out for 'newdata': {each.obstacle}. "
                "Store it as a column of the data, and fit with that column"
            )
        for name in sorted(each.columns):
            if name not in source.names:
                way_out = "Fit with data= and bare column names." if "$" in name else "Add it."
                raise ValueError(
                    f"'newdata' has no column '{name}', which the model needs."
                    + (suggestion(name, source.names) or f" {way_out}")
                )


def _labelled(
    values: Any, part: Part, index: pd.Index | None, columns: Sequence[str] | None, pad: bool
) -> Any:
    n_chosen = part.n_rows if part.complete is None else len(part.complete)
    if part.chosen is not None:
        index = pd.Index(part.chosen) if index is None else index[part.chosen]
    elif index is None or len(index) != n_chosen:
        index = pd.RangeIndex(n_chosen)
    if part.complete is not None and pad:
        padded = np.full((n_chosen, *values.shape[1:]), np.nan)
        padded[part.complete] = values
        values = padded
    elif part.complete is not None:
        index = index[part.complete]
    if isinstance(values, np.ndarray) and values.ndim == 1:
        return pd.Series(values, index.view(), copy=False)
    return pd.DataFrame(values, index.view(), columns, copy=False)
