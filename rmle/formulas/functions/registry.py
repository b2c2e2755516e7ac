"""The table of R functions that a formula can call, and R's way of matching their arguments."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias, TypeVar

from rmle.conditions import listing
from rmle.formulas.variables import Variable
from rmle.language.values import Factor, kind_of, plain, vector_numbers

Function = TypeVar("Function", bound=Callable[..., Variable])

FUNCTIONS: dict[str, Callable[..., Variable]] = {}

LONGEST_VECTOR = 10_000_000
_LARGEST_WHOLE = 2**53
_SETTINGS = {
    "bool": "TRUE or FALSE",
    "float": "one number",
    "int": "one whole number",
    "str": "one string",
}


def r_function(*names: str) -> Callable[[Function], Function]:
    """Enter a function in the table under R's names for it.

    A parameter annotated `Variable` gets the evaluated argument. Any other is a setting, such as
    `degree`, and gets a Python value of the annotated type: bool, int, float, str, `Floats` or
    `Any`. An argument that is NULL counts as not given, but for a parameter `Variable | Null`.
    A parameter named `labels_` gets how the arguments were written. R's `include.lowest` is the
    parameter `include_lowest`.
    """

    def register(function: Function) -> Function:
        FUNCTIONS.update(dict.fromkeys(names, function))
        return function

    return register


# In a parameter's annotation: NULL is passed on, as a variable whose value is None.
Null: TypeAlias = None


class _Signature(NamedTuple):
    """`types` has the annotation of each named parameter; `rest` says that there is a `*args`."""

    types: dict[str, str]
    positional: list[str]
    required: list[str]
    rest: bool
    wants_labels: bool


@cache
def _signature(function: Callable[..., Variable]) -> _Signature:
    parameters = inspect.signature(function).parameters
    every = parameters.values()
    named = [p for p in every if p.kind is not p.VAR_POSITIONAL and p.name != "labels_"]
    return _Signature(
        {p.name: p.annotation.removesuffix(" | None") for p in named},
        [p.name for p in named if p.kind is p.POSITIONAL_OR_KEYWORD],
        [p.name for p in named if p.default is p.empty],
        any(p.kind is p.VAR_POSITIONAL for p in every),
        "labels_" in parameters,
    )


def call_function(
    name: str,
    arguments: Sequence[Variable],
    tags: Sequence[str | None],
    labels: Sequence[str],
) -> Variable:
    """Match as R does: by name or unique prefix first, then by position."""
    function = FUNCTIONS[name]
    signature = _signature(function)
    matched: dict[str, Variable] = {}
    unnamed, unnamed_labels = [], []
    for argument, tag, label in zip(arguments, tags, labels):
        key = _matching(tag, signature) if tag else None
        if key in matched:
            raise TypeError(f"{name}() got the argument '{tag}' twice")
        if key:
            matched[key] = argument
        elif tag and not (signature.rest and signature.wants_labels):
            known = listing(map(_spelt, signature.types)) or "no named arguments"
            raise TypeError(f"{name}() does not support '{tag}'; it takes {known}")
        elif argument.value is not None or not signature.rest:
            unnamed.append(argument)
            unnamed_labels.append(label)
    if not signature.rest:
        free = [key for key in signature.positional if key not in matched]
        if len(unnamed) > len(free):
            most = f"{name}() takes at most {len(signature.positional)} argument(s)"
            by_name = [_spelt(key) for key in signature.types if key not in signature.positional]
            raise TypeError(
                f"{most} by position, and {listing(by_name)} by name" if by_name else most
            )
        matched.update(zip(free, unnamed))
        unnamed = []
    elif not unnamed and name != "c":
        raise TypeError(f"{name}() needs at least one variable")
    keywords = {
        key: _setting(key, signature.types[key], argument)
        for key, argument in matched.items()
        if argument.value is not None or signature.types[key] == "Variable | Null"
    }
    for key in signature.required:
        if key not in keywords:
            raise TypeError(f"{name}() needs a value for the argument '{_spelt(key)}'")
    if signature.wants_labels:
        keywords["labels_"] = unnamed_labels
    return function(*unnamed, **keywords)


def _spelt(key: str) -> str:
    return key.rstrip("_").replace("_", ".")


def _matching(tag: str, signature: _Signature) -> str | None:
    wanted = tag.replace(".", "_")
    exact = [key for key in signature.types if key.rstrip("_") == wanted]
    found = exact or [k for k in signature.types if not signature.rest and k.startswith(wanted)]
    return found[0] if len(found) == 1 else None


def _setting(key: str, wanted: str, argument: Variable) -> Any:
    if wanted.startswith("Variable"):
        return argument
    value = argument.whole()
    if wanted == "Any":
        return plain(value)
    if wanted == "Floats" and not isinstance(value, Factor):
        return vector_numbers(value)
    single = plain(value) if len(value) == 1 else None
    if wanted == "str" and isinstance(single, str):
        return single
    if isinstance(single, (bool, float)) and not math.isnan(single):
        if wanted == "int" and abs(single) < _LARGEST_WHOLE and single == int(single):
            return int(single)
        if wanted == "float":
            return float(single)
        if wanted == "bool" and single in (0, 1):
            return bool(single)
    found = kind_of(value) if len(value) == 1 else f"{len(value)} values ({kind_of(value)})"
    shown = repr(single) if isinstance(single, (bool, float, str)) else found
    raise TypeError(f"'{_spelt(key)}' must be {_SETTINGS.get(wanted, 'numbers')}, not {shown}")


def whole_number(value: Any, name: str, least: int, most: int = _LARGEST_WHOLE) -> int:
    if not isinstance(value, (int, float)) or not least <= value <= most or value != int(value):
        upper = f" to {most:,}" if most < _LARGEST_WHOLE else ""
        shown = f"{value:g}" if isinstance(value, (int, float)) else repr(value)[:40]
        raise ValueError(f"'{name}' must be a whole number from {least}{upper}, not {shown}")
    return int(value)


def checked_length(length: float) -> int:
    if not 0 <= length <= LONGEST_VECTOR:
        raise ValueError(
            f"a vector made in a formula has 0 to {LONGEST_VECTOR:,} elements, not {length:,.0f}"
        )
    return int(length)
