"""Where a plot is drawn. matplotlib is imported only when one is asked for."""

from __future__ import annotations

from typing import Any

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
