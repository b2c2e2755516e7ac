"""The table of R functions that a formula can call, and R's way of matching their arguments."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from rmle.conditions import listing
from rmle.formulas.variables import Variable
from rmle.language.values import plain

Function = TypeVar("Function", bound=Callable[..., Variable])

FUNCTIONS: dict[str, Callable[..., Variable]] = {}


def r_function(*names: str) -> Callable[[Function], Function]:
    """Enter a function in the table under R's names for it.

    A parameter annotated `Variable` gets the evaluated argument. Any other is a setting, such as
    `degree`, and gets a plain Python value. A parameter named `labels_` gets how the arguments
    were written. R's `include.lowest` is the parameter `include_lowest`.
    """

    def register(function: Function) -> Function:
        FUNCTIONS.update(dict.fromkeys(names, function))
        return function

    return register


@cache
def _parameters(function: Callable[..., Variable]) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(function).parameters)


def call_function(
    name: str,
    arguments: Sequence[Variable],
    tags: Sequence[str | None],
    labels: Sequence[str],
) -> Variable:
    """Match as R does: by name or unique prefix first, then by position."""
    function = FUNCTIONS[name]
    parameters = _parameters(function)
    rest = next((p for p in parameters.values() if p.kind is p.VAR_POSITIONAL), None)
    named = [key for key, p in parameters.items() if p is not rest and key != "labels_"]
    keywords: dict[str, Any] = {}
    unnamed = []
    for argument, tag in zip(arguments, tags):
        key = _matching(tag, named, partial=rest is None) if tag else None
        if key in keywords:
            raise TypeError(f"{name}() got the argument '{tag}' twice")
        if key:
            keywords[key] = argument
        elif not tag or (rest and "labels_" in parameters):
            unnamed.append(argument)
        else:
            known = [key.rstrip("_").replace("_", ".") for key in named]
            raise TypeError(f"{name}() does not support '{tag}'; it takes {listing(known)}")
    if rest is None:
        free = [key for key in named if key not in keywords]
        if len(unnamed) > len(free):
            raise TypeError(f"{name}() takes at most {len(named)} argument(s)")
        keywords.update(zip(free, unnamed))
        unnamed = []
    for key in named:
        if key not in keywords:
            if parameters[key].default is inspect.Parameter.empty:
                raise TypeError(f"{name}() needs the argument '{key.rstrip('_')}'")
        elif not str(parameters[key].annotation).startswith("Variable"):
            keywords[key] = plain(keywords[key].whole())
    if "labels_" in parameters:
        keywords["labels_"] = labels
    return function(*unnamed, **keywords)


def _matching(tag: str, keys: Sequence[str], partial: bool) -> str | None:
    wanted = tag.replace(".", "_")
    exact = [key for key in keys if key.rstrip("_") == wanted]
    found = exact or [key for key in keys if partial and key.startswith(wanted)]
    return found[0] if len(found) == 1 else None


def whole_number(value: Any, name: str, least: int) -> int:
    if not isinstance(value, (int, float)) or not least <= value < 2**53 or value != int(value):
        raise ValueError(f"'{name}' must be a whole number from {least}, not {value!r}")
    return int(value)
