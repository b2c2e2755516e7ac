"""One Parquet file: what its footer says, its batches of rows and their labels."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import pandas as pd

from rmle.conditions import require
from rmle.sources.files.formats import reading_as
from rmle.sources.files.options import FileError
from rmle.sources.parquet.folder import Folder
from rmle.sources.progress import pulse

# Without a buffer, pyarrow loads a row group's whole column before it gives the first batch.
_BUFFER_BYTES = 1 << 16
_UNNAMED_INDEX = "__null_dask_index__"


class File:
    """`keys` are the columns in the path, and `first_row` counts the rows of earlier files."""

    def __init__(self, path: str, keys: dict[str, str | None], first_row: int) -> None:
        self.path, self.keys, self.first_row = path, keys, first_row
        with self._opened(None) as opened:
            self.footer, self.schema = opened.metadata, opened.schema_arrow
            pandas = self.schema.pandas_metadata or {}
        self.n_rows: int = self.footer.num_rows
        sizes = (self.footer.row_group(g).num_rows for g in range(self.footer.num_row_groups))
        self.group_starts: list[int] = [0, *accumulate(sizes)]
        self.pandas_columns = {c.get("field_name"): c for c in pandas.get("columns", ())}
        index = pandas.get("index_columns", ())
        self.index_names = [name for name in index if name in self.schema.names]
        self._range = next((entry for entry in index if isinstance(entry, dict)), None)
        stored = [name for name in self.schema.names if name not in self.index_names]
        self.names = dict.fromkeys([*stored, *keys])

    @contextmanager
    def _opened(self, footer: Any, as_dictionaries: Sequence[str] = ()) -> Iterator[Any]:
        parquet = require("pyarrow.parquet", "parquet", "Reading Parquet files")
        try:
            with (
                reading_as("a Parquet file"),
                parquet.ParquetFile(
                    self.path,
                    metadata=footer,
                    read_dictionary=as_dictionaries,
                    buffer_size=_BUFFER_BYTES,
                    pre_buffer=False,
                    page_checksum_verification=True,
                ) as opened,
            ):
                yield opened
        except FileError as error:
            raise FileError(f"cannot read '{self.path}': {error}") from error.__cause__

    def batches(
        self, groups: range, names: Collection[str], size: int, as_dictionaries: Sequence[str] = ()
    ) -> Iterator[tuple[range, Any]]:
        """The places in the file of at most `size` rows at a time, with their named columns."""
        start = self.group_starts[groups.start]
        with self._opened(self.footer, as_dictionaries) as opened:
            for batch in opened.iter_batches(size, list(groups), list(names), use_threads=False):
                yield range(start, start + len(batch)), batch
                start += len(batch)
            if start != self.group_starts[groups.stop]:
                raise FileError("it is damaged: it holds fewer rows than its footer says")

    def runs(self, size: int) -> Iterator[range]:
        """The row groups, with small neighbours joined until they have `size` rows."""
        first, starts = 0, self.group_starts
        for end in range(1, len(starts)):
            n_rows = starts[end] - starts[first]
            if n_rows >= size or (n_rows and end == len(starts) - 1):
                yield range(first, end)
                first = end

    def is_all_null(self, name: str) -> bool:
        """Whether the footer shows that a column has no values, so that its type means nothing."""
        paths = [column.path for column in self.footer.schema]
        if name not in paths:
            return False
        groups = map(self.footer.row_group, range(self.footer.num_row_groups))
        counts = (group.column(paths.index(name)).statistics for group in groups)
        return sum(count.null_count or 0 for count in counts if count is not None) == self.n_rows

    def labels(self, rows: range, batch: Any) -> pd.Index:
        """The index that pandas stored or, failing that, the rows' places among all the files."""
        if self.index_names:
            names = [self.pandas_columns[name]["name"] for name in self.index_names]
            names = [None if name == _UNNAMED_INDEX else name for name in names]
            levels = [batch.column(name).to_pandas() for name in self.index_names]
            if len(levels) > 1:
                return pd.MultiIndex.from_arrays(levels, names=names)
            return pd.Index(levels[0]).rename(names[0])
        whole = range(self.first_row, self.first_row + self.n_rows)
        if self._range:
            stored = range(self._range["start"], self._range["stop"], self._range["step"])
            if len(stored) == self.n_rows and stored != range(self.n_rows):
                whole = stored
        name = self._range and self._range["name"]
        return pd.RangeIndex.from_range(whole[rows.start : rows.stop], name)


def files_in(folder: Folder) -> list[File]:
    folder.check_unchanged()
    files, n_rows = [], 0
    for path in folder.fingerprints:
        files.append(File(path, folder.keys(path), n_rows))
        n_rows += files[-1].n_rows
        pulse()
    # Writers leave files with no rows, and at times with no columns either.
    return [file for file in files if file.n_rows] or files
