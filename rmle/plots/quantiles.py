"""Normal quantile-quantile plots."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from rmle.arrays import Floats
from rmle.plots.axes import current_axes, label_axes, new_axes
from rmle.plots.marks import draw_points, draw_straight
from rmle.plots.styles import Style


def expected_quantiles(values: Floats, quantile: Callable[[Floats], Any]) -> Floats:
    """For each value, the quantile at R's plotting position for its rank; NaN stays NaN."""
    n = np.count_nonzero(~np.isnan(values))
    shift = 3 / 8 if n <= 10 else 1 / 2
    expected = np.full(len(values), np.nan)
    positions = (np.arange(1, n + 1) - shift) / (n + 1 - 2 * shift)
    expected[np.argsort(values)[:n]] = quantile(positions)
    return expected


def quartile_line(
    values: Floats, quantile: Callable[[Floats], Any], probs: Any = (0.25, 0.75)
) -> tuple[float, float]:
    """The intercept and slope of the line through two quantiles."""
    x, y = quantile(np.array(probs, dtype=float)), np.nanquantile(values, probs)
    slope = (y[1] - y[0]) / (x[1] - x[0])
    return y[0] - slope * x[0], slope


def _sample(y: Any) -> Floats:
    values = np.array(y, dtype=float).ravel()
    if np.isnan(values).all():
        raise ValueError("y is empty or has only NAs")
    return values


def qqnorm(
    y: Any,
    ylim: Any = None,
    main: str = "Normal Q-Q Plot",
    xlab: str = "Theoretical Quantiles",
    ylab: str = "Sample Quantiles",
    *,
    xlim: Any = None,
    ax: Any = None,
    **style: Any,
) -> Any:
    """Draw `y` against the normal quantiles of its ranks, and return the Axes."""
    values, look = _sample(y), Style.of("qqnorm", style)
    ax = label_axes(new_axes(ax), main, xlab, ylab, xlim, ylim)
    draw_points(ax, expected_quantiles(values, special.ndtri), values, look, shades=False)
    return ax


def qqline(
    y: Any,
    *,
    distribution: Callable[[Floats], Any] = special.ndtri,
    probs: Any = (0.25, 0.75),
    ax: Any = None,
    **style: Any,
) -> Any:
    """Add the line through two quantiles of `y` and of `distribution`, and return the Axes."""
    if np.shape(probs) != (2,) or not 0 < min(probs) < max(probs) < 1:
        raise ValueError(f"'probs' must be two different probabilities, not {probs!r}")
    line, look = quartile_line(_sample(y), distribution, probs), Style.of("qqline", style)
    ax = current_axes("qqline", ax)
    draw_straight(ax, *line, look)
    return ax
