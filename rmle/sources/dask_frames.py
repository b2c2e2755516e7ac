"""A Dask DataFrame as a source: tasks go to its partitions, and only their sums come back."""

from __future__ import annotations

import copy
import sys
import uuid
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial, reduce
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from rmle.conditions import listing, require
from rmle.language.values import Factor, Logical, Value, is_missing, kind_of
from rmle.sources.checksums import Checksums, add_checksums, checksums
from rmle.sources.dask_files import blaming, folders_behind
from rmle.sources.progress import one_pass, ticking
from rmle.sources.source import SAMPLE_ROWS, Source, combine_optional
from rmle.sources.tables import Table, pandas_table
from rmle.sources.threads import serially, single_threaded_blas

T = TypeVar("T")

_FAN_IN = 8
# As pandas names the kinds of Python objects that are text in memory too.
_TEXT_KINDS = ("string", "bytes", "time", "mixed", "mixed-integer", "empty")


def is_dask_frame(data: object) -> bool:
    module = sys.modules.get("dask.dataframe")
    return module is not None and isinstance(data, module.DataFrame)


class DaskSource(Source):
    """Each pass is one computation on the active scheduler, and must see the rows of the first."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame.copy()  # assigning to a column changes a collection in place
        self._keys = {str(key): key for key in frame.columns}
        self._samples: dict[str, Value] = {}
        self._seen: Checksums = {}
        self._folders = folders_behind(frame)
        self.made_text = _made_text(frame)

    @property
    def names(self) -> Collection[str]:
        return self._keys

    def _projected(self, names: Collection[str]) -> Any:
        # With no column at all, a reader may lose count of the rows.
        keys = [key for name, key in self._keys.items() if name in names]
        return self._frame[keys or list(self._frame.columns[:1])]

    def sample(self, names: Collection[str]) -> Table:
        if wanted := [name for name in names if name not in self._samples]:
            frame, first = self._projected(wanted), partial(_first_values, wanted)
            with blaming(self._folders, wanted):
                found = _reduced(frame.partitions[0], first, _more_telling)
                if frame.npartitions > 1 and not all(map(_is_telling, found.values())):
                    found = _reduced(frame, first, _more_telling)
            self._samples |= found
        n_rows = len(next(iter(self._samples.values()), ()))
        return Table(names, self._samples.__getitem__, n_rows)

    def _no_rows(self, names: Collection[str]) -> dict[str, Value]:
        """The kinds of the columns that have been sampled, as values with no rows."""
        return {name: self._samples[name][:0] for name in names if name in self._samples}

    def fold(
        self,
        task: Callable[[Table], T | None],
        combine: Callable[[T, T], T],
        names: Collection[str],
    ) -> T | None:
        on_partition = partial(_checked, task, list(names), self._no_rows(names))
        with one_pass(), blaming(self._folders, names):
            sums, total = _reduced(self._projected(names), on_partition, partial(_merged, combine))
            self._compare_with_earlier_passes(sums)
        return total

    def _compare_with_earlier_passes(self, sums: Checksums) -> None:
        changed = [key for key in sums if self._seen.get(key, sums[key]) != sums[key]]
        if changed:
            single = sorted(key[0] for key in changed if len(key) == 1)
            what = "the number of rows" if () in changed else listing(single or changed[0])
            raise ValueError(
                f"the Dask DataFrame has changed since it was first read (see {what}), and a "
                "model reads it again for each result. If its files were rewritten, fit again; "
                "if it draws random numbers, call .persist() on it or save it first"
            )
        self._seen |= sums

    def collect(
        self, task: Callable[[Table], Any], names: Collection[str], n_rows: int | None = None
    ) -> Any:
        frame, job = self._projected(names), _Job(partial(_in_kinds, task, self._no_rows(names)))
        empty = job(_meta(frame))
        return frame.map_partitions(job, meta=empty, enforce_metadata=False)

    def only(self, names: Collection[str]) -> DaskSource:
        narrow = copy.copy(self)
        frame = self._projected(names)
        # An expression holds its inputs whole, but its tasks hold only the columns that they need.
        with _dask().config.set({"dataframe.convert-string": False}):
            narrow._frame = _dask("dask.dataframe").from_delayed(
                _tasks(frame), _meta(frame), frame.divisions, verify_meta=False
            )
        narrow._keys = {name: key for name, key in self._keys.items() if name in names}
        narrow._samples = {name: self._samples[name] for name in self._samples.keys() & set(names)}
        narrow.dropped_names = self._left_out(names)
        return narrow


def _dask(module: str = "dask") -> Any:
    return require(module, "dask", "A Dask DataFrame")


def _made_text(frame: Any) -> set[str]:
    """The columns of Python's numbers, dates or logicals, all of which `from_pandas` spells out."""
    return {
        str(name)
        for step in frame.expr.walk()
        if type(step).__name__.startswith("FromPandas") and step.frame.ndim == 2
        for name, column in step.frame.items()
        if column.dtype == object and pd.api.types.infer_dtype(column) not in _TEXT_KINDS
    }


def _meta(frame: Any) -> pd.DataFrame:
    return _dask("dask.dataframe.utils").make_meta(frame)


def _tasks(frame: Any) -> list[Any]:
    # Tuning would join small partitions, and with them their categories, in no useful order.
    with _dask().config.set({"optimization.tune.active": False}):
        return frame.to_delayed()


class _Job:
    """A function as a Dask task. Dask has the threads, so it uses no more of its own."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._token = function, uuid.uuid4().hex
        self._floating_point_errors: Any = np.geterr()
        self.__name__ = "rmle"

    def __dask_tokenize__(self) -> str:
        """A new name, so that no result of an earlier pass is taken for this one's."""
        return self._token

    def __call__(self, *arguments: Any) -> Any:
        with serially(), single_threaded_blas(), np.errstate(**self._floating_point_errors):
            return self._function(*arguments)


def _reduced(frame: Any, task: Callable[[pd.DataFrame], T], combine: Callable[[T, T], T]) -> T:
    """`task` of each partition, combined in order up a tree whose shape no scheduler changes."""
    results = frame.map_partitions(_Job(task), meta=(None, object), enforce_metadata=False)
    level = _tasks(results)
    join = _dask().delayed(_Job(partial(_combined, combine)), pure=False)
    while len(level) > 1:
        level = [join(*level[start : start + _FAN_IN]) for start in range(0, len(level), _FAN_IN)]
    with ticking():
        return level[0].compute()


def _combined(combine: Callable[[T, T], T], first: T, *others: T) -> T:
    # `combine` may write to its first argument, which a worker keeps in case it must run again.
    return reduce(combine, copy.deepcopy(others), copy.deepcopy(first))


def _merged(combine: Callable[[T, T], T], left: Any, right: Any) -> tuple[Checksums, T | None]:
    return add_checksums(left[0], right[0]), combine_optional(combine, left[1], right[1])


def _checked(
    task: Callable[[Table], T | None],
    names: list[str],
    kinds: Mapping[str, Value],
    partition: pd.DataFrame,
) -> tuple[Checksums, T | None]:
    def on_table(table: Table) -> tuple[Checksums, T | None]:
        return checksums(table, names), task(table) if table.n_rows else None

    return _in_kinds(on_table, kinds, partition)


def _in_kinds(task: Callable[[Table], T], kinds: Mapping[str, Value], partition: pd.DataFrame) -> T:
    """`task` of a partition, each of whose columns is of the same kind as in the others."""
    table = pandas_table(partition, copy=False)

    def read(name: str) -> Value:
        if name not in table.names:
            raise ValueError(f"a partition of the Dask DataFrame has no column '{name}'")
        value = table.column(name)
        return _like(kinds[name], value, name) if name in kinds else value

    return task(Table(table.names, read, table.n_rows, table.index))


def _like(kind: Value, value: Value, name: str) -> Value:
    if isinstance(kind, Factor) and isinstance(value, Factor):
        return replace(value, ordered=kind.ordered, is_text=kind.is_text)
    if type(kind) is type(value):
        return value
    if not is_missing(value).all():
        raise TypeError(
            f"'{name}' is {kind_of(kind)} in one partition and {kind_of(value)} in another; "
            "give it one type with .astype()"
        )
    if isinstance(kind, Factor):
        return replace(kind, codes=np.full(len(value), -1, np.int8), levels=())
    values = np.full(len(value), np.nan)
    return Logical(values) if isinstance(kind, Logical) else values


def _first_values(names: list[str], partition: pd.DataFrame) -> dict[str, Value]:
    """A few rows of each column, from its first value on, since a missing one shows no kind."""
    found = {}
    for key in partition.columns:
        column = partition[[key]]
        if len(column):
            present = np.flatnonzero(column.notna().to_numpy().any(axis=1))[:SAMPLE_ROWS]
            column = column.iloc[np.resize(present, SAMPLE_ROWS)]
        found[str(key)] = pandas_table(column).column(str(key))
    if lacking := [name for name in names if name not in found]:
        raise ValueError(f"a partition of the Dask DataFrame has no column {listing(lacking)}")
    return found


def _is_telling(value: Value) -> bool:
    return not is_missing(value).all()


def _more_telling(left: dict[str, Value], right: dict[str, Value]) -> dict[str, Value]:
    return {
        name: max(left[name], right[name], key=lambda value: (_is_telling(value), len(value)))
        for name in left
    }
