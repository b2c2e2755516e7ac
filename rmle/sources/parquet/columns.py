"""One kind for each column, whatever type each file gave it, and Arrow's arrays in that kind."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rmle.conditions import require
from rmle.language.conversion import from_pandas
from rmle.language.times import from_clock, times
from rmle.language.values import Factor, Logical, Value, coded
from rmle.sources.files.options import FileError
from rmle.sources.parquet.file import File

_NUMBERS, _LOGICALS, _TEXT, _CATEGORIES = "numbers", "logicals", "text", "categories"
_DATES, _STAMPS = "dates", "time stamps"


@dataclass(frozen=True)
class Column:
    """`by_file` has the value, for each file, of a column that is kept in the names of folders."""

    name: str
    kind: str
    ordered: bool
    by_file: dict[str, Value]

    def is_stored_text(self, file: File) -> bool:
        return self.is_stored(file) and _is_string(file.schema.field(self.name).type)

    def is_stored(self, file: File) -> bool:
        """Whether the values are in the file, and not in the name of its folder."""
        return file.path not in self.by_file

    def read(self, file: File, batch: Any) -> Value:
        if not self.is_stored(file):
            return self.by_file[file.path][np.zeros(len(batch), dtype=np.intp)]
        array, types = batch.column(self.name), _types()
        if array.null_count == len(array):
            return self.missing(len(array))
        if types.is_dictionary(array.type) and _is_string(array.type.value_type):
            value: Value = _labels(array, self.kind == _TEXT)
        elif self.kind == _NUMBERS and not types.is_decimal(array.type):
            return array.to_numpy(zero_copy_only=False).astype(np.float64, copy=False)
        elif types.is_date(array.type):
            value = from_clock(array.cast("date32").to_numpy(zero_copy_only=False), is_date=True)
        else:
            column = array.to_pandas(integer_object_nulls=True)
            is_factor = self.kind == _CATEGORIES
            value = from_pandas(column.astype("category") if is_factor else column, self.name)
        if isinstance(value, Factor):
            return replace(value, ordered=self.ordered, is_text=self.kind != _CATEGORIES)
        return value

    def missing(self, n_rows: int) -> Value:
        if self.kind in (_TEXT, _CATEGORIES):
            return Factor(np.full(n_rows, -1, np.int8), (), self.ordered, self.kind == _TEXT)
        values = np.full(n_rows, np.nan)
        if self.kind == _DATES:
            return times(values, is_date=True)
        return Logical(values) if self.kind == _LOGICALS else values


def check_each_has(name: str, files: Sequence[File]) -> None:
    for file in files:
        if name not in file.names:
            other = next(other for other in files if name in other.names)
            raise FileError(
                f"the file '{file.path}' has no column '{name}', though '{other.path}' has. "
                "Add the column, or leave the file out"
            )
        if file.schema.names.count(name) > 1:
            raise FileError(f"'{file.path}' has more than one column named '{name}'; rename one")


def settle_column(name: str, files: Sequence[File]) -> Column:
    """The column as all the files have it, or an error that names a file that differs."""
    check_each_has(name, files)
    keyed = [file for file in files if name not in file.schema.names]
    kinds = {file: _kind(file, name) for file in files if name in file.schema.names}
    by_file: dict[str, Value] = {}
    if keyed:
        kind, values = _keys(name, keyed)
        kinds |= dict.fromkeys(keyed, kind)
        by_file = {file.path: values[[place]] for place, file in enumerate(keyed)}
    if len(set(kinds.values())) > 1:
        kinds = {file: kind for file, kind in kinds.items() if not file.is_all_null(name)}
    examples = {kind: file for file, kind in reversed(kinds.items()) if kind != "null"}
    if examples.keys() == {_TEXT, _CATEGORIES}:
        del examples[_CATEGORIES]
    if len(examples) > 1:
        found = " but ".join(f"{kind} in '{file.path}'" for kind, file in examples.items())
        raise FileError(f"the column '{name}' holds {found}; store it as one type in all files")
    kind = next(iter(examples), _NUMBERS)
    typed = [file for file in kinds if kinds[file] == kind]
    return Column(
        name, kind, kind == _CATEGORIES and all(_is_ordered(f, name) for f in typed), by_file
    )


def _types() -> Any:
    return require("pyarrow.types", "parquet", "Reading Parquet files")


def _is_string(kind: Any) -> bool:
    return str(kind) in ("string", "large_string", "string_view")


def _pandas_type(file: File, name: str) -> str | None:
    return file.pandas_columns.get(name, {}).get("pandas_type")


def _polars_marks(file: File, name: str) -> bytes:
    return b" ".join(file.schema.field(name).metadata or ())


def _kind(file: File, name: str) -> str:
    stored, types = file.schema.field(name).type, _types()
    # Parquet gives back only text as a dictionary; of other categories, pandas leaves a note.
    if _pandas_type(file, name) == "categorical":
        return _CATEGORIES
    # A polars Categorical has no order of its own, so it is text, as it is in memory.
    if _is_string(stored) or b"_PL_CATEGORICAL" in _polars_marks(file, name):
        return _TEXT
    if types.is_dictionary(stored):
        return _CATEGORIES
    if types.is_integer(stored) or types.is_floating(stored) or types.is_decimal(stored):
        return _NUMBERS
    if types.is_boolean(stored):
        return _LOGICALS
    if types.is_date(stored):
        return _DATES
    if types.is_timestamp(stored):
        return _STAMPS
    return "durations" if types.is_duration(stored) else str(stored)


def _is_ordered(file: File, name: str) -> bool:
    if _pandas_type(file, name) == "categorical":
        return bool(file.pandas_columns[name]["metadata"]["ordered"])
    is_enum = b"_PL_ENUM" in _polars_marks(file, name)
    return file.schema.field(name).type.ordered and not is_enum


def _labels(array: Any, is_text: bool) -> Factor:
    codes = array.indices.cast("int32").fill_null(-1).to_numpy()
    dictionary = array.dictionary
    if is_text and len(dictionary) > len(codes):
        # The dictionary is that of the whole row group, and most of it is not needed here.
        used, codes = np.unique(np.append(codes, -1), return_inverse=True)
        dictionary, codes = dictionary.take(used[1:]), codes[:-1] - 1
    return coded(codes.astype(np.min_scalar_type(-len(dictionary) - 1)), dictionary.to_pylist())


def _keys(name: str, files: Sequence[File]) -> tuple[str, Value]:
    """The kind and the values of a key. A path is text, so the type has to be found again."""
    texts = pd.Series([file.keys[name] for file in files], dtype=object)
    present, written = texts.dropna(), _pandas_type(files[0], name)
    kind, column = _TEXT, texts
    if written not in ("unicode", "object"):
        numbers = pd.to_numeric(texts, errors="coerce")
        if numbers.count() == len(present) and not present.str.match(r"0\d").any():
            kind, column = _NUMBERS, numbers
        elif present.str.lower().isin(["true", "false"]).all():
            kind, column = _LOGICALS, texts.str.lower().map({"true": True, "false": False})
        elif present.str.fullmatch(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?").all():
            stamps = pd.to_datetime(texts, format="ISO8601", utc=True)
            is_date = written != "datetime" and present.str.len().max() == len("2000-01-01")
            kind, column = (_DATES, stamps.dt.date) if is_date else (_STAMPS, stamps)
    if written == "categorical":
        if _is_ordered(files[0], name) and kind == _TEXT:
            raise FileError(
                f"'{name}' was an ordered categorical, but the names of folders such as "
                f"'{files[0].path}' keep no order; partition the files by another column"
            )
        kind, column = (
            _CATEGORIES,
            column.astype(pd.CategoricalDtype(None, _is_ordered(files[0], name))),
        )
    return kind, from_pandas(column, name)
