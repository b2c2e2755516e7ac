"""Errors and warnings, and the wording that they share."""

from __future__ import annotations

import difflib
import importlib
import os
import sys
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from contextvars import ContextVar, copy_context
from types import FrameType, ModuleType
from typing import TypeVar

_PACKAGE_FOLDER = os.path.dirname(__file__) + os.sep
# Frames that stand between the user and rmle: dispatch, cached properties and decorators.
_GO_BETWEENS = frozenset({"functools", "contextlib", "numpy._core._ufunc_config"})
_MUTED: ContextVar[tuple[str, ...]] = ContextVar("muted", default=())
# Set where a NaN arises from numbers, so that an optimiser can tell if its objective lost one.
MADE_NAN: ContextVar[bool] = ContextVar("made_nan", default=False)
_Result = TypeVar("_Result")


class RWarning(UserWarning):
    """Every warning that rmle gives."""


class FormulaError(ValueError):
    """A mistake in a formula or another R expression."""

    @classmethod
    def at(cls, problem: str, text: str, start: int, end: int) -> FormulaError:
        """The error with the offending part of `text` underlined."""
        left, right = max(0, start - 60), min(end, start + 60) + 30
        before = ("..." if left else "") + text[left:start]
        shown = before + text[start:right] + ("..." if right < len(text) else "")
        marks = "^" * max(1, min(end - start, 60))
        return cls(f"{problem}\n  {shown.replace(chr(10), ' ')}\n  {' ' * len(before)}{marks}")


def user_frame() -> tuple[FrameType, int]:
    """The nearest frame outside rmle, and how many frames above the caller it is."""
    frame, depth = sys._getframe(1), 0
    while frame.f_back and (
        frame.f_code.co_filename.startswith(_PACKAGE_FOLDER)
        or frame.f_globals.get("__name__") in _GO_BETWEENS
    ):
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def warn(message: str) -> None:
    """Warn at the user's line, however deep in rmle the cause lies."""
    if message not in _MUTED.get():
        warnings.warn(message, RWarning, stacklevel=user_frame()[1] + 1)


def muted(message: str, function: Callable[..., _Result], *args: object) -> _Result:
    """Call `function` without the warning `message`.

    The call has a context of its own, so other threads still warn and Ctrl-C has nothing to undo.
    """
    context = copy_context()
    context.run(_MUTED.set, (*_MUTED.get(), message))
    return context.run(function, *args)


def listing(items: Iterable[object], most: int = 10) -> str:
    """`'a', 'b', 'c'`, cut short when there are many."""
    quoted = [f"'{item}'" for item in items]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def suggestion(name: str, known: Iterable[str]) -> str:
    """` Did you mean 'x'?` for the nearest known name, or nothing when none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known if candidate != name}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""


def match_arg(argument: str, value: object, choices: Sequence[str]) -> str:
    """The choice that `value` is or, as in R, uniquely abbreviates."""
    if isinstance(value, str):
        if value in choices:
            return value
        begun = [choice for choice in choices if value and choice.startswith(value)]
        if len(begun) == 1:
            return begun[0]
    raise ValueError(f"'{argument}' should be one of {listing(choices, 30)}, not {value!r}")


def refuse_unsupported(function: str, arguments: Collection[str]) -> None:
    """Raise for keywords that `function` has no use for, so that none is silently ignored."""
    if arguments:
        raise TypeError(f"{function}() does not support {listing(arguments)}; leave it out")


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional package, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        raise ModuleNotFoundError(
            f"{purpose} needs the package '{package}'. In a clone of rmle, run: "
            f'pip install ".[{extra}]" (or, anywhere: pip install {package})',
            name=error.name,
        ) from None
