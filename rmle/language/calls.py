"""The Call paragraph of a fit: the user's Python call, spelt as the R call would be."""

from __future__ import annotations

import math
import os
import weakref
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rmle.caller import Caller
from rmle.conditions import FormulaError
from rmle.formatting import quote_string
from rmle.language.deparse import deparse_lines, quote_name
from rmle.language.nodes import Call, Node, Symbol
from rmle.language.syntax import parse

# A longer list is data, which a call names and does not spell out.
_MOST_ITEMS = 30
_DEEPEST_LIST = 3
# By the `id` of each data set that `data` has returned and that is still alive.
_SET_NAMES: dict[int, str] = {}


@dataclass(frozen=True, slots=True)
class ModelCall:
    """A function's name and the R source of each argument, `None` for one not given.

    It holds only text, which is parsed and laid out when it is printed. `place` is where
    the call was made.
    """

    function: str
    arguments: tuple[tuple[str, str | None], ...] = ()
    code: tuple[str, ...] = ()
    place: tuple[str, str] | None = None

    def lines(self, width: int = 60) -> list[str]:
        """The call, broken into lines as by R's `deparse`."""
        given = {name: source for name, source in self.arguments if source is not None}
        names = tuple(name.rstrip("_").replace("_", ".") for name in given)
        return deparse_lines(Call(self.function, tuple(map(_tree, given.values())), names), width)

    def updated(self, **changes: Any) -> ModelCall:
        """The call with other values, given as to `record_call`; `None` removes an argument."""
        changed = record_call(self.function, Caller(), changes, (*self.code, "formula"))
        arguments = dict(self.arguments) | dict(changed.arguments)
        return ModelCall(self.function, tuple(arguments.items()), self.code, self.place)

    def __str__(self) -> str:
        return "\n".join(self.lines())

    __repr__ = __str__


def record_call(
    function: str, caller: Caller, arguments: Mapping[str, Any], code: Collection[str] = ()
) -> ModelCall:
    """Note a call for printing later. Strings passed for the keys in `code` are R source.

    Arguments print in the order given. One that is `None` is left out, but keeps its place for
    `ModelCall.updated`. An object with an `as_written()` method supplies its own R source.
    """
    sources: list[tuple[str, str | None]] = []
    for key, value in arguments.items():
        if value is None or (key in code and isinstance(value, str)):
            sources.append((key, value))
        elif isinstance(value, pd.Series):
            source = caller.name_of(value) or _column_source(value, arguments.get("data"), caller)
            sources.append((key, source or key))
        else:
            sources.append((key, _source(value, key, caller)))
    return ModelCall(function, tuple(sources), tuple(code), caller.place)


def name_in_calls(data_set: object, name: str) -> None:
    """Have calls show this very object as `name` when it is passed through no variable."""
    _SET_NAMES[id(data_set)] = quote_name(name)
    weakref.finalize(data_set, _SET_NAMES.pop, id(data_set))


def _tree(source: str) -> Node:
    try:
        return parse(source)
    except FormulaError:
        # A fit must print even when a name, or a family's own account of itself, is not R.
        return Symbol(source)


def _source(value: Any, key: str, caller: Caller, level: int = 0) -> str:
    if isinstance(value, (pd.DataFrame, np.ndarray)):
        return caller.name_of(value) or _SET_NAMES.get(id(value), key)
    # Looked up on the type, since a frame would answer with a column of that name.
    if hasattr(type(value), "as_written"):
        return value.as_written()
    if isinstance(value, (str, os.PathLike)):
        return quote_string(os.fsdecode(value))
    if isinstance(value, (bool, np.bool_)):
        return "TRUE" if value else "FALSE"
    if isinstance(value, (int, float, np.integer, np.floating)):
        return _number_source(value)
    if value is None:
        return "NA"
    if name := caller.name_of(value) if not callable(value) else _function_name(value, caller):
        return name
    if isinstance(value, (list, tuple, dict)) and len(value) <= _MOST_ITEMS:
        return _items_source(value, key, caller, level + 1) if level < _DEEPEST_LIST else key
    if isinstance(value, range) and value and value.step == 1:
        return f"{value[0]}:{value[-1]}"
    return key


def _column_source(series: pd.Series, data: Any, caller: Caller) -> str:
    """`d$n` for `d["n"]`. The name alone proves nothing, since `np.log(d["n"])` keeps it."""
    name = series.name
    is_named = isinstance(data, pd.DataFrame) and isinstance(name, str) and name in data
    if is_named and series.equals(data[name]):
        return f"{caller.name_of(data, 'data')}${quote_name(name)}"
    return ""


def _number_source(value: Any) -> str:
    if isinstance(value, (int, np.integer)) or math.isfinite(value):
        return str(value)
    return "NA" if math.isnan(value) else "Inf" if value > 0 else "-Inf"


def _function_name(function: Any, caller: Caller) -> str:
    name = getattr(function, "__name__", "")
    if str(getattr(function, "__module__", "")).partition(".")[0] == "rmle" and name:
        return name.replace("_", ".")
    return caller.name_of(function, name if name.isidentifier() else "")


def _items_source(items: Collection[Any], key: str, caller: Caller, level: int) -> str:
    if isinstance(items, dict):
        pairs = (
            f"{quote_name(str(name))} = "
            + ("NULL" if item is None else _source(item, quote_name(str(name)), caller, level))
            for name, item in items.items()
        )
        return f"list({', '.join(pairs)})"
    return f"c({', '.join(_source(item, key, caller, level) for item in items)})"
