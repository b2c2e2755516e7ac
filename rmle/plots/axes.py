"""Where a plot is drawn. matplotlib is imported only when one is asked for."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from rmle.conditions import require


def pyplot() -> Any:
    return require("matplotlib.pyplot", "plot", "plotting")


def new_axes(ax: Any = None, figsize: Any = None) -> Any:
    """`ax` if the user gave one, and otherwise the Axes of a new figure."""
    if ax is None:
        return pyplot().subplots(figsize=figsize, layout="constrained")[1]
    if not isinstance(ax, pyplot().Axes):
        raise TypeError(f"'ax' must be one matplotlib Axes, not a {type(ax).__name__}")
    return ax


def current_axes(verb: str, ax: Any = None) -> Any:
    """`ax` if the user gave one, and otherwise the last plot, which `verb` adds to."""
    if ax is not None:
        return new_axes(ax)
    if not pyplot().get_fignums() or not pyplot().gcf().axes:
        raise ValueError(
            f"{verb}() adds to a plot, and none is open. Call plot() first (in a notebook, in the "
            "same cell), or pass ax="
        )
    return pyplot().gca()


def label_axes(
    ax: Any,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    xlim: Any = None,
    ylim: Any = None,
) -> Any:
    """Set what is given. A `$` in a label, as in `d$x`, is text and starts no mathematics."""
    if main is not None:
        ax.set_title(main, fontweight="bold", parse_math=False)
    for text, set_label in ((xlab, ax.set_xlabel), (ylab, ax.set_ylabel)):
        if text is not None:
            set_label(text, parse_math=False)
    ax.set(**{key: ends for key, ends in (("xlim", xlim), ("ylim", ylim)) if ends is not None})
    return ax


def panel_axes(n_panels: int, ax: Any = None) -> list[Any]:
    """An Axes for each panel: the user's, or a grid in a new figure."""
    if ax is not None:
        given = [new_axes(each) for each in np.ravel(np.array(ax, dtype=object))]
        if len(given) < n_panels:
            raise ValueError(f"'ax' has {len(given)} Axes for {n_panels} panels; give one for each")
        return given[:n_panels]
    if n_panels == 1:
        return [new_axes()]
    n_columns = n_panels if n_panels <= 3 else math.ceil(math.sqrt(n_panels))
    n_rows = math.ceil(n_panels / n_columns)
    figure = pyplot().figure(figsize=(4.6 * n_columns, 3.8 * n_rows), layout="constrained")
    return [figure.add_subplot(n_rows, n_columns, place + 1) for place in range(n_panels)]


def one_or_all(axes: list[Any]) -> Any:
    """What a plot returns, as `pyplot.subplots` does: the only Axes, or an array of them."""
    return axes[0] if len(axes) == 1 else np.array(axes, dtype=object)
