"""A user's series and regressors as arrays, and what an index says about time."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.caller import Caller
from rmle.sources.tables import RowOrder

# The season of series finer than a month: weeks in a year, days in a week, hours in a day.
_SEASONS = {"W": 52, "D": 7, "B": 5, "h": 24}


@dataclass(frozen=True)
class Series:
    """Equally spaced values, NaN where one is missing, with their labels."""

    values: Floats
    index: pd.Index

    @property
    def per_year(self) -> int | None:
        """R's frequency, when the index holds months, quarters or years."""
        times = times_in_years(self.index)
        return None if times is None else round(1 / np.diff(times).min())

    @property
    def frequency(self) -> int | None:
        """The usual number of observations in a season, if the index tells."""
        step = _step(self.index)
        return self.per_year or _SEASONS.get(step.freqstr.split("-")[0] if step else "")

    def following(self, count: int) -> pd.Index:
        """Labels for the next `count` times: the index continued, or else positions."""
        index, ahead = self.index, np.arange(1, count + 1)
        if isinstance(index, pd.PeriodIndex):
            return index[-1:].repeat(count) + ahead * int(np.diff(index.asi8[-2:]).max(initial=1))
        if step := _step(index):
            return pd.date_range(index[-1], periods=count + 1, freq=step, name=index.name)[1:]
        if isinstance(index, pd.DatetimeIndex) and (per_year := self.per_year):
            months = (pd.DateOffset(months=12 // per_year * int(i)) for i in ahead)
            return pd.DatetimeIndex([index[-1] + later for later in months], name=index.name)
        if index.dtype.kind in "iuf" and len(index) > 1:
            steps = np.diff(index.to_numpy())
            if steps[0] > 0 and np.allclose(steps, steps[0]):
                return pd.Index(index[-1] + ahead * steps[0], name=index.name)
        return pd.RangeIndex(len(index), len(index) + count)


def _step(index: pd.Index) -> Any:
    """The regular spacing of a dated index, or `None`."""
    if not isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        return None
    return pd.DatetimeIndex(index, freq="infer").freq if index.freq is None else index.freq


def times_in_years(index: pd.Index) -> Floats | None:
    """R's `time(x)`, for dates whole months apart or for years with fractions; else `None`."""
    if len(index) < 2:
        return None
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        months = 12 * index.year.to_numpy() + index.month.to_numpy() - 1
        step = np.diff(months).min()
        return months // step * step / 12 if step > 0 and 12 % step == 0 else None
    if index.dtype.kind == "f":
        times = index.to_numpy(dtype=float)
        steps = np.diff(times)
        if 0 < steps[0] < 1 and np.allclose(steps * round(1 / steps[0]), 1, atol=1e-3):
            return times
    return None


def read_series(x: Any, argument: str = "x") -> Series:
    """A copy of one numeric series."""
    values = read_columns(x, argument)
    if values.shape[1] != 1:
        raise ValueError(
            f"only implemented for univariate time series, but '{argument}' has "
            f"{values.shape[1]} columns; pass one of them"
        )
    if not isinstance(x, pd.Series | pd.DataFrame):
        return Series(values[:, 0], pd.RangeIndex(len(values)))
    if isinstance(x.index, pd.DatetimeIndex | pd.PeriodIndex):
        _check_dates(x.index, argument)
    return Series(values[:, 0], x.index.copy(deep=True))


def _check_dates(index: pd.Index, argument: str) -> None:
    if not (index.is_monotonic_increasing and index.is_unique):
        raise ValueError(
            f"the dates of '{argument}' must increase, with none repeated or missing; "
            "use sort_index(), and keep one value for each date"
        )
    times = times_in_years(index)
    if times is not None:
        steps = np.diff(times)
        skips = np.flatnonzero(steps > 1.5 * steps.min())
        if len(skips):
            raise ValueError(
                f"the dates of '{argument}' skip from {index[skips[0]]} to {index[skips[0] + 1]}. "
                "Keep each missing time as NaN, with asfreq() or reindex()"
            )


def read_columns(given: Any, argument: str) -> Floats:
    """A copy of a vector, matrix, frame or dict as columns of numbers, NaN where missing."""
    if isinstance(given, Mapping):
        given = pd.DataFrame(given)
    if isinstance(given, pd.DataFrame):
        columns = [_numbers(column, f"{argument}${name}") for name, column in given.items()]
        return np.column_stack(columns) if columns else np.empty((len(given), 0))
    values = _numbers(given, argument)
    if values.ndim > 2:
        raise ValueError(f"'{argument}' must be a vector or matrix, not of shape {values.shape}")
    return values if values.ndim == 2 else values.reshape(-1, 1)


def _numbers(given: Any, argument: str) -> Floats:
    if isinstance(getattr(given, "dtype", None), pd.CategoricalDtype):
        raise TypeError(f"'{argument}' must be numeric, not a factor; use its dummy columns")
    cells = np.asarray(given)
    if np.ma.is_masked(given):
        cells = np.where(given.mask, np.nan, cells)
    if cells.dtype.kind not in "biuf":
        cells = np.where(pd.isna(cells), np.nan, np.asarray(given, dtype=object))
        for cell in cells.flat:
            if not isinstance(cell, Real | np.bool_):
                raise TypeError(f"'{argument}' must be numeric, but it holds {cell!r:.60}")
    values = cells.astype(float)
    if np.isinf(values).any():
        row = np.argwhere(np.isinf(np.atleast_1d(values)))[0, 0] + 1
        raise ValueError(f"'{argument}' is infinite in row {row}; use NaN for a missing value")
    return values


def column_names(given: Any, count: int, stem: str) -> list[str]:
    """R's names for regressors: their own, or else `stem`, numbered if there are several."""
    numbered = [stem] if count == 1 else [f"{stem}{i + 1}" for i in range(count)]
    return [str(label) for label in column_labels(given)] or numbered


def column_labels(given: Any) -> list[Any]:
    """The keys of a dict or the columns of a data frame; none for anything else."""
    return list(given if isinstance(given, Mapping) else getattr(given, "columns", ()))


def check_same_order(**arguments: Any) -> None:
    """Rows are matched by position, which is wrong if their labels come in another order."""
    order = RowOrder(None)
    for name, given in arguments.items():
        order.check(given, name)


def whole_number(argument: str, value: Any, least: int = 0) -> int:
    """`value` as an int, if it is a whole number of at least `least`."""
    if not (isinstance(value, Real) and float(value).is_integer() and float(value) >= least):
        raise ValueError(f"'{argument}' takes whole numbers of {least} or more, not {value!r}")
    return int(float(value))


def flag(argument: str, value: Any, default: bool) -> bool:
    """`value` as a bool, so that a string such as "FALSE" does not pass for true."""
    if value not in (None, True, False):
        raise ValueError(f"'{argument}' must be True or False, not {value!r}")
    return default if value is None else bool(value)


def name_of(given: Any, caller: Caller, default: str) -> str:
    """What R would call an argument: the caller's variable, or else the column's name."""
    own = given.name if isinstance(given, pd.Series) else None
    return caller.name_of(given, own if isinstance(own, str) and own else default)
