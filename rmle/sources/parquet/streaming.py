"""The source that reads a Parquet file, or a folder of them, anew on every pass."""

from __future__ import annotations

import copy
import os
import threading
from collections.abc import Callable, Collection, Iterator
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from rmle.language.values import Value
from rmle.sources.parquet.columns import Column, settle_column
from rmle.sources.parquet.file import File, files_in
from rmle.sources.parquet.folder import Folder
from rmle.sources.progress import one_pass, pulse
from rmle.sources.source import SAMPLE_ROWS, Source, combine_optional
from rmle.sources.tables import Table
from rmle.sources.threads import fold_items

T = TypeVar("T")

MOST_COLLECTED = 50_000_000  # values in a result that has some for each row: 400 MB
_CELLS_PER_BATCH = 1_000_000
_FEWEST_ROWS, _MOST_ROWS = 4096, 131_072
# A thread holds about 4 MB of pages for each column, so many cores must not all read at once.
_MOST_OPEN_COLUMNS = 128


class ParquetSource(Source):
    """Nothing is kept between passes but the footers, so memory does not grow with the rows."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._folder = Folder.at(path)
        self._names = {name: None for file in self._files for name in file.names}
        self._columns: dict[str, Column] = {}
        self._samples: dict[str, Value] = {}

    @cached_property
    def _files(self) -> list[File]:
        return files_in(self._folder)

    @property
    def _n_rows(self) -> int:
        return self._files[-1].first_row + self._files[-1].n_rows

    @property
    def names(self) -> Collection[str]:
        return self._names

    def _settled(self, names: Collection[str]) -> dict[str, Column]:
        for name in sorted(set(names) - self._columns.keys()):
            self._columns[name] = settle_column(name, self._files)
        return {name: self._columns[name] for name in sorted(names)}

    def sample(self, names: Collection[str]) -> Table:
        if wanted := self._settled(set(names) - self._samples.keys()):
            self._folder.check_unchanged()
            file = self._files[0]
            if file.n_rows:
                first = next(_tables(file, next(file.runs(1)), wanted, SAMPLE_ROWS, False))
                rows = np.arange(SAMPLE_ROWS) % (first.n_rows or 1)
                self._samples |= {name: first.column(name)[rows] for name in wanted}
            else:
                self._samples |= {name: column.missing(0) for name, column in wanted.items()}
        return Table(names, self._samples.__getitem__, SAMPLE_ROWS if self._n_rows else 0)

    def fold(
        self,
        task: Callable[[Table], T | None],
        combine: Callable[[T, T], T],
        names: Collection[str],
    ) -> T | None:
        return self._fold(task, combine, names, labelled=False)

    def _fold(
        self,
        task: Callable[[Table], T | None],
        combine: Callable[[T, T], T],
        names: Collection[str],
        labelled: bool,
    ) -> T | None:
        self._folder.check_unchanged()
        columns = self._settled(names)
        width = max(len(names), 1)
        size = min(max(_CELLS_PER_BATCH // width, _FEWEST_ROWS), _MOST_ROWS)
        runs = [(file, groups) for file in self._files for groups in file.runs(size)]
        ended, n_read = threading.Event(), 0

        def on_run(run: tuple[File, range]) -> T | None:
            nonlocal n_read
            total = None
            for table in _tables(*run, columns, size, labelled):
                if ended.is_set():
                    break
                try:
                    result = task(table)
                except (ValueError, TypeError) as error:
                    error.add_note(f"The rows are in '{run[0].path}'.")
                    raise
                total = combine_optional(combine, total, result)
                n_read += table.n_rows or 0
                pulse(f"{n_read / self._n_rows:.0%} of this pass")
            return total

        try:
            with one_pass():
                total = fold_items(on_run, combine, runs, max(_MOST_OPEN_COLUMNS // (width + 2), 2))
        except Exception:
            self._folder.check_unchanged()  # a file that is being rewritten can fail in any way
            raise
        finally:
            ended.set()  # after an error or Ctrl-C, other threads may be deep in a row group
        self._folder.check_unchanged()
        return total

    def collect(
        self, task: Callable[[Table], Any], names: Collection[str], n_rows: int | None = None
    ) -> Any:
        columns = self._settled(names)
        empty = task(Table(names, lambda name: columns[name].missing(0), 0, pd.RangeIndex(0)))
        n_values = (n_rows or self._n_rows) * (empty.shape[1] if empty.ndim == 2 else 1)
        if n_values > MOST_COLLECTED:
            raise ValueError(
                f"this result has {n_values:,} values, which cannot be done in bounded memory: "
                f"from Parquet files the limit is {MOST_COLLECTED:,}. Give the data as "
                "dask.dataframe.read_parquet(path) for a lazy result, or predict a file at a time"
            )
        pieces = self._fold(lambda table: [task(table)], list.__iadd__, names, labelled=True) or []
        return pd.concat([piece for piece in pieces if len(piece)] or [empty])

    def only(self, names: Collection[str]) -> ParquetSource:
        narrow = copy.copy(self)
        narrow._names = {name: None for name in self.names if name in names}
        narrow.dropped_names = self._left_out(names)
        narrow._columns, narrow._samples = {}, {}
        # Footers hold values from every column, and they can be read again.
        vars(narrow).pop("_files", None)
        return narrow


def _tables(
    file: File, groups: range, columns: dict[str, Column], size: int, labelled: bool
) -> Iterator[Table]:
    stored = [name for name, column in columns.items() if column.is_stored(file)]
    text = [name for name in stored if columns[name].is_stored_text(file)]
    wanted = stored + file.index_names if labelled else stored
    for rows, batch in file.batches(groups, wanted, size, text):
        index = file.labels(rows, batch) if labelled else _LateLabels(file, groups, rows)
        if rows:
            yield Table(columns, partial(_read, columns, file, batch), len(rows), index)


def _read(columns: dict[str, Column], file: File, batch: Any, name: str) -> Value:
    return columns[name].read(file, batch)


class _LateLabels:
    """Stands in for a batch's index, which is read only if a message has to name a row."""

    def __init__(self, file: File, groups: range, rows: range) -> None:
        self._file, self._groups, self._rows = file, groups, rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, place: int) -> object:
        file, row = self._file, self._rows[place]
        batches = file.batches(self._groups, file.index_names, _MOST_ROWS)
        rows, batch = next(pair for pair in batches if row in pair[0])
        return file.labels(rows, batch)[row - rows.start]
