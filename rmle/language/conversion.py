"""Python's columns as R's values, and back."""

from __future__ import annotations

from datetime import date, datetime
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rmle.formatting import as_character
from rmle.language.attached_contrasts import contrasts_of
from rmle.language.interchange import narwhals
from rmle.language.times import from_clock, times
from rmle.language.values import Factor, Logical, Matrix, Value, as_labels, coded, numbers, text

_SECOND = np.timedelta64(1, "s")
_NUMBERS = frozenset({"floating", "integer", "mixed-integer-float", "decimal", "empty"})
_NUMBER_TYPES = (Real, Decimal, np.bool_)
_WAY_OUT = "give numbers, logicals, text or dates"


def to_value(column: Any, name: str) -> Value:
    """A value that shares no memory with `column`, which its owner may go on to change."""
    if isinstance(column, str):
        return text([column])
    if isinstance(column, pd.DataFrame):
        parts = [from_pandas(part, name) for _, part in column.items()]
        is_named = not isinstance(column.columns, pd.RangeIndex)
        return _matrix(parts, name, tuple(map(str, column.columns)) if is_named else None)
    if isinstance(column, (pd.Series, pd.Index, pd.api.extensions.ExtensionArray)):
        return from_pandas(pd.Series(column, copy=True), name)
    if isinstance(column, np.ma.MaskedArray):
        column = np.where(np.ma.getmaskarray(column), np.array(None), column.data.astype(object))
    elif not isinstance(column, (np.ndarray, np.generic, float, int, list, tuple, range)):
        nw = narwhals()
        other = nw.from_native(column, eager_only=True, allow_series=True, pass_through=True)
        if isinstance(other, nw.Series):
            return from_narwhals(other, name)
        if isinstance(other, nw.DataFrame):
            parts = [from_narwhals(part, name) for part in other.iter_columns()]
            return _matrix(parts, name, tuple(other.columns))
    # A list may mix text with NaN or None, which numpy would turn into text too.
    dtype = object if isinstance(column, (list, tuple)) else None
    return _from_numpy(np.array(column, dtype=dtype, ndmin=1), name)


def from_pandas(column: pd.Series, name: str) -> Value:
    """A value that may share memory with `column`."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return _from_numpy(column.values, name)
    if isinstance(dtype, pd.CategoricalDtype):
        labels = _category_labels(dtype.categories, name)
        contrasts = contrasts_of(dtype.categories)
        return coded(column.array.codes, labels, ordered=bool(dtype.ordered), contrasts=contrasts)
    if isinstance(dtype, pd.StringDtype):
        return _text(column)
    if dtype.kind in "biuf":
        values = column.to_numpy(np.float64, na_value=np.nan)
        return Logical(values) if dtype.kind == "b" else values
    if isinstance(dtype, pd.DatetimeTZDtype):
        universal = from_clock(column.dt.tz_convert(None).to_numpy(), is_date=False)
        return times(universal, False, dtype.tz)
    if isinstance(dtype, pd.PeriodDtype):
        has_time = column.array.freqstr.lstrip("0123456789") in ("h", "min", "s", "ms", "us", "ns")
        return from_clock(column.dt.start_time.to_numpy(), is_date=not has_time)
    if isinstance(dtype, pd.IntervalDtype):
        return from_pandas(column.astype("category"), name)
    if isinstance(dtype, pd.ArrowDtype):
        return from_pandas(column.array.__arrow_array__().to_pandas(), name)
    return _from_numpy(column.to_numpy(object), name)


def from_narwhals(column: Any, name: str) -> Value:
    """A column of any library that narwhals reads. Arrow memory may be a view, so it is copied."""
    if column.implementation.is_pyarrow():  # its own conversion keeps dates and levels as they are
        return to_value(column.to_native().to_pandas(), name)
    if not column.implementation.is_polars():
        return to_value(column.to_pandas(), name)
    # polars gives pandas columns only through pyarrow, which may not be installed.
    nw, dtype = narwhals(), column.dtype
    if dtype.is_numeric() or dtype == nw.Boolean:
        values = np.array(column.cast(nw.Float64).to_numpy(), dtype=np.float64)
        return Logical(values) if dtype == nw.Boolean else values
    if isinstance(dtype, nw.Enum):
        levels = tuple(map(str, dtype.categories))
        return Factor(_text(column.cast(nw.String).to_numpy()).recoded(levels), levels)
    if isinstance(dtype, nw.Datetime):
        return times(from_clock(column.to_numpy(), is_date=False), False, dtype.time_zone)
    # A Categorical has no order of its own, so it is text.
    return _from_numpy(column.to_numpy(), name)


def to_pandas(value: Value) -> Any:
    """A value as something that pandas takes for a column; a matrix is (rows × columns)."""
    if isinstance(value, Factor):
        if value.is_text:
            return np.array(value.labels(), dtype=object)
        return pd.Categorical.from_codes(value.codes, list(value.levels), value.ordered)
    if isinstance(value, Logical):
        flags = pd.arrays.BooleanArray(value.values == 1, np.isnan(value.values))
        return flags if flags.isna().any() else value.values == 1
    return value.values.T.copy() if isinstance(value, Matrix) else np.array(value)


def _from_numpy(array: np.ndarray, name: str) -> Value:
    kind = array.dtype.kind
    if array.ndim != 1:
        return _from_grid(array, name)
    if kind in "fiu":
        return np.ascontiguousarray(array, dtype=np.float64)
    if kind == "b":
        return Logical(array.astype(np.float64))
    if kind == "M":
        return from_clock(array, np.datetime_data(array.dtype)[0] in ("D", "W", "M", "Y"))
    if kind == "m":
        return array / _SECOND
    if kind in "US":
        return _text(array.astype(object))
    if kind in "OT":
        return _from_objects(array.astype(object, copy=False), name)
    raise TypeError(f"'{name}' has the type {array.dtype}; {_WAY_OUT}")


def _from_grid(array: np.ndarray, name: str) -> Matrix:
    if array.ndim != 2:
        raise TypeError(f"'{name}' has {array.ndim} dimensions; give a vector or a matrix")
    if array.dtype.kind in "fiub" and array.shape[1]:
        return Matrix(np.array(array.T, dtype=np.float64, order="C"))
    return _matrix([_from_numpy(column, name) for column in array.T], name, None)


def _from_objects(array: np.ndarray, name: str) -> Value:
    """Python objects, by what they are: numbers in an object column are numbers."""
    if pd.api.types.infer_dtype(array) == "string":
        return _text(array)
    missing = pd.isna(array)
    present = array[~missing]
    kind = pd.api.types.infer_dtype(present)
    types = set() if kind in _NUMBERS else set(map(type, present))
    values = np.full(len(array), np.nan)
    if kind in ("timedelta", "timedelta64"):
        values[~missing] = pd.to_timedelta(present).total_seconds()
        return values
    if all(issubclass(each, _NUMBER_TYPES) for each in types):
        values[~missing] = present.astype(np.float64)
        return Logical(values) if kind == "boolean" else values
    if types == {date}:
        return from_clock(np.where(missing, np.array(None), array).astype("M8[D]"), is_date=True)
    if types == {np.datetime64}:
        return _from_numpy(np.where(missing, np.array(None), array).astype("M8"), name)
    if kind in ("date", "datetime", "period", "interval"):
        if types == {date, datetime}:
            array = pd.to_datetime(array)
        typed = pd.Series(array.tolist())
        if typed.dtype == object and kind in ("date", "datetime"):  # they are of several zones
            typed = pd.to_datetime(typed, utc=True)
        if typed.dtype != object:
            return from_pandas(typed, name)
    for each in types if kind != "time" else ():
        if not issubclass(each, (str, bytes, *_NUMBER_TYPES)):
            raise TypeError(f"'{name}' holds a value of type '{each.__name__}'; {_WAY_OUT}")
    return _text(array)


def _text(column: Any) -> Factor:
    codes, distinct = pd.factorize(column)
    codes = codes.astype(np.min_scalar_type(-len(distinct) - 1))
    labels = np.asarray(distinct, dtype=object).tolist()
    if set(map(type, labels)) <= {str}:
        return Factor(codes, tuple(labels), is_text=True)
    return coded(codes, list(map(_label, labels)), is_text=True)


def _category_labels(categories: pd.Index, name: str) -> list[str]:
    entries = categories.tolist()
    if entries and isinstance(entries[0], (date, pd.Period)):
        # Spelt as the same times are in new data that are not categorical.
        return list(map(str, as_labels(to_value(categories, name)).labels()))
    return list(map(_label, entries))


def _label(entry: object) -> str:
    if isinstance(entry, (bool, np.bool_)):
        return "TRUE" if entry else "FALSE"
    if isinstance(entry, bytes):
        return entry.decode(errors="backslashreplace")
    return as_character(entry) if isinstance(entry, float) else str(entry)


def _matrix(columns: list[Value], name: str, names: tuple[str, ...] | None) -> Matrix:
    if not columns:
        raise TypeError(f"the matrix '{name}' has no columns")
    for place, column in enumerate(columns):
        if isinstance(column, Factor):
            odd = f"'{names[place]}'" if names else place + 1
            raise TypeError(f"the matrix '{name}' must hold only numbers, unlike its column {odd}")
    return Matrix(np.array([numbers(column) for column in columns]), names)
