"""Dates and time stamps: numbers that remember what they count."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats

_SECONDS_PER_DAY = 86_400
_EARLIEST, _LATEST = -62_135_596_800, 253_402_300_799  # the years 1 to 9999, in seconds
_WRITTEN = re.compile(r"\s*(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[ T](\d\d?):(\d\d)(?::(\d\d))?)?\s*")


class Times(np.ndarray[Any, Any]):
    """Days from 1970 if `is_date`, or else seconds. To arithmetic they are plain numbers.

    Without this mark, a column of time stamps would be compared with a date as seconds with days.
    `zone` is the time zone whose clocks show the stamps, if they have one.
    """

    is_date: bool
    zone: Any

    def __array_finalize__(self, source: Any) -> None:
        self.is_date, self.zone = getattr(source, "is_date", True), getattr(source, "zone", None)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]

    def __reduce__(self) -> tuple[Any, ...]:
        return times, (np.asarray(self), self.is_date, self.zone)

    def clock(self) -> Any:
        """What the local calendar and clock show, as `datetime64`."""
        seconds = np.asarray(self) * (_SECONDS_PER_DAY if self.is_date else 1)
        known = (seconds >= _EARLIEST) & (seconds <= _LATEST)
        shown = np.round(np.where(known, seconds, 0) * 1e6).astype(np.int64).view("M8[us]")
        shown[~known] = np.datetime64("NaT", "us")
        if self.zone is None:
            return shown
        return pd.DatetimeIndex(shown, tz="UTC").tz_convert(self.zone).tz_localize(None).to_numpy()

    def labels(self) -> list[str]:
        """As R spells them: `2020-01-31`, followed by the time of day unless that is midnight."""
        written = np.datetime_as_string(self.clock(), "D" if self.is_date else "us").tolist()
        return [
            each.removesuffix("T00:00:00.000000").removesuffix(".000000").replace("T", " ")
            for each in written
        ]

    def counted_as(self, is_date: bool, zone: Any) -> Times:
        """The same times in another unit. Those with no zone of their own are taken to be local."""
        if is_date == self.is_date and (zone is None) == (self.zone is None):
            return times(np.asarray(self), is_date, zone)
        return from_clock(self.clock(), is_date, zone)


def times(counts: Floats, is_date: bool, zone: Any = None) -> Times:
    marked = counts.view(Times)
    marked.is_date, marked.zone = is_date, zone
    return marked


def from_clock(shown: Any, is_date: bool, zone: Any = None) -> Times:
    """The times at which the clocks of `zone` show these `datetime64` values."""
    if zone is not None:
        summer = np.ones(len(shown), dtype=bool)  # of an hour that is repeated, take the first
        local = pd.DatetimeIndex(shown).tz_localize(zone, summer, "shift_forward")
        shown = local.tz_convert(None).to_numpy()
    unit = np.timedelta64(1, "D") if is_date else np.timedelta64(1, "s")
    return times((shown - np.datetime64(0, "D")) / unit, is_date, zone)


def read_clock(labels: Sequence[str], format: str | None = None) -> Any:
    """Text as `datetime64`. Blank text is missing."""
    return np.array([_read(each, format) if each.strip() else None for each in labels], "M8[us]")


def _read(label: str, format: str | None) -> datetime:
    try:
        if format is not None:
            return datetime.strptime(label.strip(), format).replace(tzinfo=None)
        if match := _WRITTEN.fullmatch(label):
            year, month, day, hour, minute, second = map(int, match.groups("0"))
            return datetime(year, month, day, hour, minute, second)
    except (ValueError, re.error):
        pass
    raise ValueError(
        f"'{label}' is not a date in the form {format or '%Y-%m-%d'}; mend it, or give the form, "
        'as in as.Date(x, "%d/%m/%Y")'
    )
