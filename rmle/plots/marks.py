"""Points, lines and spikes. However many rows there are, only what can be seen is drawn."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats, Integers
from rmle.plots.styles import Style, colour, recycled, symbol

MOST_MARKS = 5000
_GRID = (220, 165)
_COLUMNS = 2000
_LONGEST_PATH = 10_000
_POINT_AREA, _CROWDED_POINT_AREA = 22, 7


def _cells(axis: Any, values: Floats, n_cells: int) -> Integers:
    """Which of `n_cells` across the axis holds each value. Those out of view share two more."""
    scale = axis.get_transform().transform
    values = scale(values)
    low, high = values.min(), values.max()
    if not getattr(axis.axes, f"get_autoscale{axis.axis_name}_on")():
        low, high = np.sort(scale(np.array(axis.get_view_interval())))
    places = (values - low) * ((n_cells - 3) / ((high - low) or 1)) + 1
    return np.clip(places, 0, n_cells - 1).astype(np.intp)


def _drawable(ax: Any, x: Floats, y: Floats) -> Integers:
    fine = np.isfinite(x) & np.isfinite(y)
    for scale, values in ((ax.get_xscale(), x), (ax.get_yscale(), y)):
        if scale == "log":
            fine &= values > 0
    return np.flatnonzero(fine)


def draw_points(ax: Any, x: Floats, y: Floats, style: Style, shades: bool = True) -> None:
    """Of many points, one stands for each small cell, and is darker the more it holds."""
    rows, opacity, area = _drawable(ax, x, y), None, _POINT_AREA
    if is_crowded := len(rows) > MOST_MARKS:
        cells = _cells(ax.xaxis, x[rows], _GRID[0]) * _GRID[1] + _cells(ax.yaxis, y[rows], _GRID[1])
        counts, last = np.bincount(cells), np.zeros(cells.max() + 1, dtype=np.intp)
        last[cells] = rows
        rows, counts, area = last[counts > 0], counts[counts > 0], _CROWDED_POINT_AREA
        if shades:
            opacity = np.minimum(np.log(counts) / np.log(np.quantile(counts, 0.98) + 1), 1)
            rows, opacity = rows[np.argsort(opacity)], np.sort(opacity)

    def of_rows(values: Any) -> Any:
        return recycled(values, np.size(values))[rows % np.size(values)]

    codes, names = pd.factorize(of_rows(style.col), use_na_sentinel=False)
    colours = np.reshape([colour(name) for name in names], (-1, 4))[codes]
    if opacity is not None:
        colours[:, :3] += (1 - colours[:, :3]) * (0.68 * (1 - opacity))[:, None]
    symbols, areas = of_rows(style.pch), area * np.square(of_rows(style.cex))
    for pch in pd.unique(symbols):
        (marker, is_solid), own = symbol(pch), symbols == pch
        paint = {"facecolors": "none", "edgecolors": colours[own]}
        if is_solid or is_crowded or marker in "+x":
            paint = {"color": colours[own]}
        ax.scatter(
            x[rows[own]],
            y[rows[own]],
            areas[own] * (0.4 if pch in (20, ".") else 1),
            marker=marker,
            linewidths=0 if is_crowded and marker not in "+x" else 0.8 * style.lwd,
            rasterized=is_crowded,
            **paint,
        )


def _extremes(ax: Any, x: Floats, y: Floats) -> Integers:
    """The lowest and highest point in each column narrower than a pixel."""
    rows = _drawable(ax, x, y)
    if len(rows) <= MOST_MARKS:
        return rows
    columns = pd.Series(y[rows], rows).groupby(_cells(ax.xaxis, x[rows], _COLUMNS))
    return np.union1d(rows[[0, -1]], np.append(columns.idxmin(), columns.idxmax()))


def draw_line(ax: Any, x: Floats, y: Floats, style: Style, steps: str = "default") -> None:
    if len(x) > MOST_MARKS and not (np.diff(x) < 0).any():
        is_gap = np.isnan(x + y)
        rows = np.union1d(_extremes(ax, x, y), np.flatnonzero(is_gap[1:] != is_gap[:-1]) + 1)
        x, y = x[rows], y[rows]
    # matplotlib's renderer overflows on one long path that crosses itself often.
    for start in range(0, max(len(x) - 1, 1), _LONGEST_PATH):
        piece = slice(start, start + _LONGEST_PATH + 1)
        ax.plot(x[piece], y[piece], drawstyle=steps, **style.line())


def draw_spikes(ax: Any, x: Floats, y: Floats, style: Style) -> None:
    rows = _extremes(ax, x, y)
    colours = [colour(each) for each in recycled(style.col, len(x))[rows]]
    ax.vlines(x[rows], 0, y[rows], **style.line() | {"color": colours})


def draw_rug(ax: Any, values: Floats, side: str) -> None:
    axis = getattr(ax, f"{side}axis")
    values = values[np.isfinite(values)]
    values = values[np.unique(_cells(axis, values, _COLUMNS), return_index=True)[1]]
    draw = ax.vlines if side == "x" else ax.hlines
    transform = getattr(ax, f"get_{side}axis_transform")()
    draw(values, 0, 0.03, transform=transform, color="black", linewidth=0.5)


def draw_straight(ax: Any, intercept: float, slope: float, style: Style) -> None:
    """A line across the whole plot, which leaves the limits as they are."""
    x = np.array(ax.get_xlim())
    ax.set(xlim=x, ylim=ax.get_ylim())
    # As in R, the line is straight on the page: on a log axis it is in common logarithms.
    y = intercept + slope * (np.log10(x) if ax.get_xscale() == "log" else x)
    y = 10**y if ax.get_yscale() == "log" else y
    ax.axline((x[0], y[0]), (x[1], y[1]), **style.line())


def label_points(ax: Any, x: Floats, y: Floats, labels: list[str], cex: float) -> None:
    """Write on the side with more room, and move a label down rather than over another."""
    ax.autoscale_view()
    size, (width, height) = 10 * cex, ax.bbox.size * 72 / ax.figure.dpi
    spots = (ax.transScale + ax.transLimits).transform(np.column_stack([x, y])) * (width, height)
    taken: list[tuple[float, float, float]] = []
    for place in np.argsort(-spots[:, 1], kind="stable"):
        (across, up), length = spots[place], 0.6 * size * len(labels[place]) + 5
        is_left = across > width / 2
        start, level = across - length * is_left, up
        for other_start, other_end, other_level in taken:
            if start < other_end and other_start < start + length and level > other_level - size:
                level = other_level - size
        taken.append((start, start + length, level))
        ax.annotate(
            labels[place],
            (x[place], y[place]),
            (-5 if is_left else 5, level - up),
            textcoords="offset points",
            ha="right" if is_left else "left",
            va="center",
            fontsize=size,
            parse_math=False,
        )
