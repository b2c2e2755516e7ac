"""The code that called rmle: its variables, and its names for what it passed."""

from __future__ import annotations

import dis
from collections import ChainMap
from collections.abc import Mapping
from functools import lru_cache
from types import CodeType
from typing import Any

from rmle.conditions import user_frame


class Caller:
    """A view of the user's frame. Use it during the call and do not keep it."""

    __slots__ = ("_code", "_globals", "_locals", "_position", "variables")

    def __init__(self) -> None:
        frame = user_frame()[0]
        self._code, self._position = frame.f_code, frame.f_lasti
        self._locals, self._globals = frame.f_locals, frame.f_globals
        self.variables: Mapping[str, Any] = ChainMap(self._locals, self._globals)

    @property
    def place(self) -> tuple[str, str]:
        """The module and function. All the cells of a notebook are one place."""
        return self._globals.get("__name__", ""), self._code.co_qualname

    def name_of(self, value: object, default: str = "") -> str:
        """The variable through which the call passed `value`, or else `default`."""
        for name in _names_before(self._code, self._position):
            if self._locals.get(name, self._globals.get(name, self)) is value:
                return name
        return default


@lru_cache(maxsize=256)
def _names_before(code: CodeType, position: int) -> tuple[str, ...]:
    """The variables that `code` reads before `position`, the nearest first.

    Source text is missing at the prompt and under `exec`, but bytecode is always there.
    """
    names: list[str] = []
    for instruction in dis.get_instructions(code):
        if instruction.offset >= position:
            break
        if "LOAD" in instruction.opname and "CONST" not in instruction.opname:
            read = instruction.argval
            names.extend(read if isinstance(read, tuple) else [read])
    return tuple(dict.fromkeys(name for name in reversed(names) if isinstance(name, str)))
