"""The parts of the caller's objects that `$` and brackets reach: columns, keys and components."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from rmle.conditions import suggestion
from rmle.formulas.functions.indexing import positions
from rmle.language.interchange import narwhals
from rmle.language.values import Factor, Value

_COLUMNS = (np.ndarray, np.generic, Number, str, date, list, tuple, range, type(None))


def is_column(found: Any) -> bool:
    """Whether an object is data of its own, as a fit or a dict of settings is not."""
    return isinstance(found, _COLUMNS) or hasattr(type(found), "__array__")


def _frame(owner: Any) -> Any:
    if isinstance(owner, (Mapping, pd.DataFrame, pd.Series, *_COLUMNS)):
        return owner
    return narwhals().from_native(owner, eager_only=True, pass_through=True)


def column_names(owner: Any) -> list[Any] | None:
    """The keys of a dict or the columns of a frame; `None` for any other object."""
    frame = _frame(owner)
    if isinstance(frame, Mapping):
        return list(frame)
    if isinstance(frame, np.ndarray):
        return list(frame.dtype.names) if frame.dtype.names else None
    is_frame = isinstance(frame, pd.DataFrame) or frame is not owner
    return list(frame.columns) if is_frame else None


def member(owner: Any, label: str, name: str) -> Any:
    """R's `owner$name`. Of an object that has no columns it is a public attribute."""
    keys = column_names(owner)
    if keys is not None:
        return _frame(owner)[_key(keys, label, name)]
    if is_column(owner):
        raise TypeError(f"'{label}' is not a data frame, a dict or a fit, so it has no $")
    attribute = name.replace(".", "_")
    if attribute.startswith("_") or not hasattr(owner, attribute):
        public = [each for each in dir(owner) if not each.startswith("_")]
        raise ValueError(f"'{label}' has no component '{name}'." + suggestion(name, public))
    return getattr(owner, attribute)


def pick_columns(owner: Any, label: str, wanted: Value) -> Any:
    """One column of a frame, or a frame of several, by their names or their places from 1."""
    keys = column_names(owner) or []
    if isinstance(wanted, Factor):
        names = [str(name) for name in wanted.labels()]
    else:
        names = [str(keys[place]) for place in positions(wanted, len(keys))]
    if len(set(names)) < len(names):
        raise ValueError(f"a column of '{label}' is picked twice")
    picked, frame = [_key(keys, label, name) for name in names], _frame(owner)
    if len(picked) == 1:
        return frame[picked[0]]
    return (pd.DataFrame(frame) if isinstance(frame, (Mapping, np.ndarray)) else frame)[picked]


def _key(keys: list[Any], label: str, name: str) -> Any:
    found = [key for key in keys if str(key) == name]
    if len(found) > 1:
        raise ValueError(f"'{label}' has more than one column named '{name}'; rename one of them")
    if not found:
        raise ValueError(f"'{label}' has no column '{name}'." + suggestion(name, map(str, keys)))
    return found[0]
