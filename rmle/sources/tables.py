"""Rows in memory: a snapshot of the user's data, converted a column at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from rmle.language.conversion import from_narwhals, from_pandas, to_value
from rmle.language.interchange import narwhals
from rmle.language.values import Value
from rmle.sources.source import Source

T = TypeVar("T")

# From pandas 3 on, a shallow copy is a snapshot: whoever writes to a column copies it first.
_COPY_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


class Table(Source):
    """Named columns that nothing else can change. It is its own single partition.

    `n_rows` is `None` when the columns need not be of one length, as in a dict.
    """

    def __init__(
        self,
        names: Collection[str],
        read: Callable[[str], Value],
        n_rows: int | None,
        index: pd.Index | None = None,
    ) -> None:
        self._names, self._read = names, read
        self._converted: dict[str, Value] = {}
        self.n_rows, self.index = n_rows, index

    @property
    def names(self) -> Collection[str]:
        return self._names

    def column(self, name: str) -> Value:
        if name not in self._converted:
            self._converted[name] = self._read(name)
        return self._converted[name]

    def sample(self, names: Collection[str]) -> Table:
        return self

    def fold(
        self,
        task: Callable[[Table], T | None],
        combine: Callable[[T, T], T],
        names: Collection[str],
    ) -> T | None:
        return task(self)

    def collect(
        self, task: Callable[[Table], Any], names: Collection[str], n_rows: int | None = None
    ) -> Any:
        return task(self)

    def only(self, names: Collection[str]) -> Table:
        kept = {name: self.column(name) for name in self.names if name in names}
        table = Table(list(kept), kept.__getitem__, self.n_rows, self.index)
        table.dropped_names = self._left_out(names)
        return table


def no_table() -> Table:
    """What stands in for `data` when every variable comes from the caller."""
    return Table((), dict[str, Value]().__getitem__, None)


def pandas_table(frame: pd.DataFrame, copy: bool = not _COPY_ON_WRITE) -> Table:
    frame = frame.copy(deep=copy)
    names = list(map(str, frame.columns.tolist()))
    places = dict(zip(names, range(len(names))))
    if len(places) < len(names):
        places.update((name, -1) for name, count in Counter(names).items() if count > 1)
    return Table(places, partial(_read_pandas, frame, places), len(frame.index), frame.index)


def _read_pandas(frame: pd.DataFrame, places: Mapping[str, int], name: str) -> Value:
    if places[name] < 0:
        raise ValueError(f"the data have more than one column named '{name}'; rename one of them")
    # The public ways build a Series, which for a few columns is a third of a small fit. This
    # method has been in pandas since 1.3, and the tests run on the oldest and newest release.
    array = frame._get_column_array(places[name])
    if isinstance(array, np.ndarray) and array.dtype.kind in "fiu":
        return np.ascontiguousarray(array, dtype=np.float64)
    return from_pandas(frame.iloc[:, places[name]], name)


def mapping_table(columns: Mapping[Any, Any]) -> Table:
    """A dict of columns. Each is copied now, but one that is no column matters only if used."""
    keys = {str(key): key for key in columns}
    values: dict[str, Value | Exception] = {}
    indexes = RowOrder(None)
    for name, key in keys.items():
        indexes.check(columns[key], name)
        try:
            values[name] = to_value(columns[key], name)
        except TypeError as error:
            values[name] = error.with_traceback(None)
        except (ValueError, OverflowError) as error:
            values[name] = ValueError(f"'{name}' cannot be read as a column: {error}")
    return Table(keys, partial(_read_mapping, values), None, indexes.index)


def _read_mapping(values: Mapping[str, Value | Exception], name: str) -> Value:
    value = values[name]
    if isinstance(value, Exception):
        raise value
    return value


def as_table(data: Any) -> Table:
    """A snapshot of a data frame of any library, a dict of columns or a structured array.

    One row of a frame will do, and so will a list of rows that are dicts.
    """
    if isinstance(data, pd.DataFrame):
        return pandas_table(data)
    if isinstance(data, Mapping):
        return mapping_table(data)
    if isinstance(data, pd.Series) and data.index.inferred_type == "string":
        return pandas_table(data.astype(object).to_frame().T)
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        return pandas_table(pd.DataFrame(data), copy=False)
    if isinstance(data, (np.ndarray, np.void)) and data.dtype.names:
        return mapping_table({name: data[name] for name in data.dtype.names})
    nw = narwhals()
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(
            "'data' must be a data frame, a dict of columns, a structured array or a path, "
            f"not an object of type '{type(data).__name__}'"
        )
    frame = frame.clone()
    return Table(
        dict.fromkeys(frame.columns), lambda name: from_narwhals(frame[name], name), len(frame)
    )


class RowOrder:
    """Watches the indexes of the Series in one model, since rows are matched by position."""

    def __init__(self, index: pd.Index | None) -> None:
        self.index, self._owner = index, "the data"

    def check(self, column: object, name: str) -> None:
        if not isinstance(column, (pd.Series, pd.DataFrame)):
            return
        if self.index is None:
            self.index, self._owner = column.index, f"'{name}'"
        elif _in_another_order(self.index, column.index):
            raise ValueError(
                f"the index of '{name}' shows that its rows are in another order than those of "
                f"{self._owner}. Align them with .reindex(), or pass .to_numpy() to match rows "
                "by position"
            )


def _in_another_order(first: pd.Index, second: pd.Index) -> bool:
    if len(first) != len(second) or first.equals(second):
        return False
    if first.is_unique and second.is_unique:
        positions = first.get_indexer(second)
        return bool((np.diff(positions[positions >= 0]) < 0).any())
    return bool(first.isin(second).all() and second.isin(first).all())
