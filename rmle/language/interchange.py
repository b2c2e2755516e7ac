"""Frames and columns of other libraries, through narwhals, which is imported on first use."""

from __future__ import annotations

from typing import Any


def narwhals() -> Any:
    import narwhals.stable.v2 as module  # slow to import, and pandas data never need it

    return module
