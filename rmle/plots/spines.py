"""The spine plot, which R draws when the response is a factor."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.conditions import require
from rmle.plots.styles import colour, recycled

_GAP_BETWEEN_LEVELS = 0.02
_ROOM_FOR_A_LABEL = 0.09


def draw_spines(ax: Any, x: pd.Categorical | Floats, y: pd.Categorical, fills: Any = None) -> None:
    """A bar for each level or interval of `x`, as wide as its share of the rows, split by `y`."""
    if isinstance(x, pd.Categorical):
        groups, n_groups, gap = x.codes, len(x.categories), _GAP_BETWEEN_LEVELS
    else:
        breaks = _breaks(x[np.isfinite(x)])
        groups = np.where(np.isfinite(x), np.searchsorted(breaks[1:-1], x), -1)
        n_groups, gap = len(breaks) - 1, 0.0
    n_levels, is_complete = len(y.categories), (groups >= 0) & (y.codes >= 0)
    if not is_complete.any():
        raise ValueError("no row has both variables, so there is nothing to draw")
    counts = np.zeros((n_levels, n_groups))
    np.add.at(counts, (y.codes[is_complete], groups[is_complete]), 1)
    sizes = counts.sum(axis=0)
    widths, heights = sizes / sizes.sum(), counts[::-1] / np.maximum(sizes, 1)
    # As in R, the last level, which a logistic regression models, is dark and at the bottom.
    lefts, bottoms = np.cumsum(widths + gap) - widths - gap, np.cumsum(heights, axis=0) - heights
    if fills is None:
        shades = [str(gray) for gray in np.linspace(0.3, 0.9, n_levels)]
    else:
        shades = [colour(fill) for fill in recycled(fills, n_levels)]
    for height, bottom, shade in zip(heights, bottoms, shades):
        ax.bar(lefts, height, widths, bottom, align="edge", color=shade, edgecolor="black")
    if isinstance(x, pd.Categorical):
        ax.set_xticks(lefts + widths / 2, list(map(str, x.categories)), parse_math=False)
    else:
        edges = np.append(lefts, 1)
        shown = _spaced(edges, _ROOM_FOR_A_LABEL)
        ax.set_xticks(edges[shown], [f"{value:g}" for value in breaks[shown]])
    middles = (bottoms + heights / 2)[:, np.argmax(sizes > 0)]
    ax.set_yticks(middles, list(map(str, y.categories[::-1])), parse_math=False)
    ax.set(xlim=(0, lefts[-1] + widths[-1]), ylim=(0, 1))
    ax.secondary_yaxis("right")


def _breaks(values: Floats) -> Floats:
    """Round numbers that make about as many intervals as Sturges' rule asks for."""
    if not len(values):
        return np.array([0.0, 1.0])
    ticker = require("matplotlib.ticker", "plot", "plotting")
    most = math.ceil(1.5 * (math.log2(len(values)) + 1))
    return ticker.MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(values.min(), values.max())


def _spaced(places: Floats, least: float) -> list[int]:
    kept = [0]
    for number, place in enumerate(places):
        if place - places[kept[-1]] >= least:
            kept.append(number)
    return kept
