"""R's graphical parameters in matplotlib's terms."""

from __future__ import annotations

import numbers
import re
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from rmle.conditions import listing, refuse_unsupported, require

_PALETTE = ("black", "#DF536B", "#61D04F", "#2297E6", "#28E2E5", "#CD0BBC", "#F5C710", "#9E9E9E")
# Names to which R and the web give different colours.
_OWN_COLOURS = {
    "gray": "#BEBEBE",
    "grey": "#BEBEBE",
    "green": "#00FF00",
    "purple": "#A020F0",
    "maroon": "#B03060",
    "transparent": "none",
}
_SYMBOLS = "so^+xDvs*DoXsosso^Dooos" + "D^v"
_SOLID_SYMBOLS = range(15, 21)
_LINE_TYPES = {
    "blank": "None",
    "solid": "-",
    "dashed": (0, (4, 4)),
    "dotted": (0, (1, 3)),
    "dotdash": (0, (1, 3, 4, 3)),
    "longdash": (0, (7, 3)),
    "twodash": (0, (2, 2, 6, 2)),
}


def colour(col: Any) -> Any:
    """Red, green, blue and opacity for a number in R's palette, or a name."""
    if pd.isna(col) or col == 0:
        col = "none"
    elif isinstance(col, numbers.Real):
        col = _PALETTE[(int(col) - 1) % len(_PALETTE)]  # type: ignore[call-overload]
    elif grey := re.fullmatch(r"gr[ae]y(\d+)", col):
        col = str(int(grey[1]) / 100)
    colours = require("matplotlib.colors", "plot", "plotting")
    if not colours.is_color_like(col := _OWN_COLOURS.get(col, col)):
        raise ValueError(f"invalid color name {col!r}; give a web colour, '#RRGGBB' or a number")
    return colours.to_rgba(col)


def symbol(pch: Any) -> tuple[str, bool]:
    """The marker, and whether it is filled."""
    if isinstance(pch, str) and pch:
        return {".": (".", True), "*": ("*", True)}.get(pch, (rf"$\mathrm{{{pch[0]}}}$", True))
    if pch not in range(len(_SYMBOLS)):
        raise ValueError(f"'pch' must be a character or a number from 0 to 25, not {pch!r}")
    return _SYMBOLS[int(pch)], pch in _SOLID_SYMBOLS


def recycled(values: Any, length: int) -> Any:
    """A parameter for each point. As in R, a factor stands for the numbers of its levels."""
    if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
        values = pd.Categorical(values).codes + 1
    return np.resize(np.asarray(values), length)


@dataclass(frozen=True)
class Style:
    """`col`, `pch` and `cex` may have a value for each point."""

    col: Any = 1
    pch: Any = 1
    cex: Any = 1
    lty: Any = 1
    lwd: float = 1

    @classmethod
    def of(cls, verb: str, given: dict[str, Any]) -> Style:
        """The style that the keywords give, checked before anything is drawn."""
        known = {field.name for field in fields(cls)}
        refuse_unsupported(verb, {key: given[key] for key in given if key not in known})
        style = cls(**given)
        style.line()
        for check, values in ((colour, style.col), (symbol, style.pch)):
            for value in pd.unique(recycled(values, np.size(values))):
                check(value)
        return style

    def line(self) -> dict[str, Any]:
        """Keywords for a matplotlib line."""
        names = list(_LINE_TYPES)
        name = self.lty
        if not isinstance(name, str):
            name = names[(int(name) - 1) % 6 + 1 if name else 0]
        if name not in _LINE_TYPES:
            raise ValueError(f"'lty' should be a number or one of {listing(names)}, not {name!r}")
        return {
            "color": colour(recycled(self.col, 1)[0]),
            "linestyle": _LINE_TYPES[name],
            "linewidth": 0.9 * self.lwd,
        }
