"""Python's columns as R's values, and back."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from rmle.formatting import as_character
from rmle.language.interchange import narwhals
from rmle.language.values import Factor, Logical, Matrix, Value, coded, text

_DAY, _SECOND = np.timedelta64(1, "D"), np.timedelta64(1, "s")
_NUMBERS = frozenset({"floating", "integer", "mixed-integer-float", "decimal", "empty"})


def to_value(column: Any, name: str) -> Value:
    """A value that shares no memory with `column`, which its owner may go on to change."""
    if isinstance(column, str):
        return text([column])
    if isinstance(column, pd.DataFrame):
        return _matrix(column.to_numpy(), name, tuple(map(str, column.columns)))
    if isinstance(column, (pd.Series, pd.Index, pd.api.extensions.ExtensionArray)):
        return from_pandas(pd.Series(column, copy=True), name)
    if isinstance(column, np.ma.MaskedArray):
        column = np.where(np.ma.getmaskarray(column), np.array(None), column.data.astype(object))
    elif not isinstance(column, (np.ndarray, np.generic, float, int, list, tuple, range)):
        nw = narwhals()
        series = nw.from_native(column, series_only=True, pass_through=True)
        if isinstance(series, nw.Series):
            return from_narwhals(series, name)
    # A list may mix text with NaN or None, which numpy would turn into text too.
    array = np.array(column, dtype=object if isinstance(column, (list, tuple)) else None, ndmin=1)
    if array.ndim == 2:
        return _matrix(array, name, None)
    if array.ndim > 2:
        raise TypeError(f"'{name}' has {array.ndim} dimensions; give a vector or a matrix")
    return _from_numpy(array, name)


def from_pandas(column: pd.Series, name: str) -> Value:
    """A value that may share memory with `column`."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return _from_numpy(column.values, name)
    if isinstance(dtype, pd.CategoricalDtype):
        labels = [_label(level) for level in dtype.categories.tolist()]
        return coded(column.array.codes, labels, ordered=bool(dtype.ordered))
    if dtype.kind in "biuf":
        values = column.to_numpy(np.float64, na_value=np.nan)
        return Logical(values) if dtype.kind == "b" else values
    if isinstance(dtype, pd.DatetimeTZDtype):
        return _from_numpy(column.dt.tz_convert(None).to_numpy(), name)
    if isinstance(dtype, pd.StringDtype):
        return _text(column)
    if isinstance(dtype, pd.ArrowDtype):
        nw = narwhals()
        return from_narwhals(nw.from_native(column, series_only=True).to_arrow(), name)
    return _from_numpy(column.to_numpy(object), name)


def from_narwhals(column: Any, name: str) -> Value:
    """A column of any library that narwhals reads. Arrow memory may be a view, so it is copied."""
    nw = narwhals()
    if not isinstance(column, nw.Series):
        return from_pandas(column.to_pandas(), name)
    if column.dtype.is_numeric() or column.dtype == nw.Boolean:
        values = np.array(column.cast(nw.Float64).to_numpy(), dtype=np.float64)
        return Logical(values) if column.dtype == nw.Boolean else values
    if column.dtype == nw.Enum:
        levels = tuple(map(str, column.dtype.categories))
        return Factor(_text(column.cast(nw.String).to_numpy()).recoded(levels), levels)
    if column.implementation.is_polars():
        # A polars Categorical has no order of its own, so it is text.
        return _from_numpy(column.to_numpy(), name)
    return from_pandas(column.to_pandas(), name)


def to_pandas(value: Value) -> Any:
    """A value as something that pandas takes for a column; a matrix is (rows × columns)."""
    if isinstance(value, Factor):
        if value.is_text:
            return np.array(value.labels(), dtype=object)
        return pd.Categorical.from_codes(value.codes, list(value.levels), value.ordered)
    if isinstance(value, Logical):
        flags = pd.arrays.BooleanArray(value.values == 1, np.isnan(value.values))
        return flags if flags.isna().any() else value.values == 1
    return value.values.T.copy() if isinstance(value, Matrix) else value.copy()


def _from_numpy(array: np.ndarray, name: str) -> Value:
    kind = array.dtype.kind
    if kind in "fiu":
        return np.ascontiguousarray(array, dtype=np.float64)
    if kind == "b":
        return Logical(array.astype(np.float64))
    if kind == "M":
        is_date = np.datetime_data(array.dtype)[0] in ("D", "W", "M", "Y")
        return (array - np.datetime64(0, "D")) / (_DAY if is_date else _SECOND)
    if kind == "m":
        return array / _SECOND
    if kind in "UST":
        return _text(array.astype(str) if kind == "S" else array.astype(object))
    if kind == "O":
        return _from_objects(array, name)
    raise TypeError(f"'{name}' has the type {array.dtype}; give numbers, logicals, text or dates")


def _from_objects(array: np.ndarray, name: str) -> Value:
    """Python objects, by what they are: numbers in an object column are numbers."""
    if pd.api.types.infer_dtype(array) == "string":
        return _text(array)
    missing = pd.isna(array)
    present = array[~missing]
    kind = pd.api.types.infer_dtype(present)
    values = np.full(len(array), np.nan)
    if kind in _NUMBERS or kind == "boolean":
        values[~missing] = present.astype(np.float64)
        return Logical(values) if kind == "boolean" else values
    if kind in ("date", "datetime", "datetime64"):
        stamps = pd.to_datetime(present, utc=True).tz_convert(None).to_numpy()
        values[~missing] = _from_numpy(stamps.astype("M8[D]") if kind == "date" else stamps, name)
        return values
    if kind == "timedelta":
        values[~missing] = pd.to_timedelta(present).total_seconds()
        return values
    for entry in present if kind.startswith(("mixed", "complex", "bytes")) else ():
        if not isinstance(entry, (str, int, float, np.number, np.bool_)):
            raise TypeError(
                f"'{name}' holds a value of type '{type(entry).__name__}'; "
                "give numbers, logicals, text or dates"
            )
    return _text(array)


def _text(column: Any) -> Factor:
    codes, distinct = pd.factorize(column)
    codes = codes.astype(np.min_scalar_type(-len(distinct) - 1))
    return coded(codes, [_label(entry) for entry in distinct.tolist()], is_text=True)


def _label(entry: object) -> str:
    if isinstance(entry, (bool, np.bool_)):
        return "TRUE" if entry else "FALSE"
    return as_character(entry) if isinstance(entry, float) else str(entry)


def _matrix(array: np.ndarray, name: str, names: tuple[str, ...] | None) -> Matrix:
    try:
        return Matrix(np.array(array.T, dtype=np.float64, order="C"), names)
    except (ValueError, TypeError) as error:
        raise TypeError(f"the matrix '{name}' must hold only numbers: {error}") from None
