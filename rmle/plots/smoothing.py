"""Cleveland's (1979) robust locally weighted regression, with R's defaults."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats, Integers
from rmle.formatting import list_text
from rmle.generics import Printed, render

_MOST_POINTS_DRAWN_EXACTLY = 10_000
_GROUPS = 1000


@dataclass(frozen=True, repr=False, eq=False)
class Curve(Printed):
    """Points in order of `x`, which `lines` and `plot` take as they are."""

    x: Floats
    y: Floats

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"x": self.x, "y": self.y})


@render.register
def _(curve: Curve) -> str:
    return list_text({"x": curve.x, "y": curve.y})


def lowess(
    x: Any, y: Any = None, f: float = 2 / 3, iter: int = 3, delta: float | None = None
) -> Curve:
    """Smooth `y` against `x` by local straight lines, as in `lines(lowess(x, y))`.

    Each line is fitted to the nearest share `f` of the points, and `iter` further rounds give less
    weight to outliers. Points within `delta` of the last one fitted, by default 1% of the range
    of `x`, are interpolated.
    """
    if y is None:
        x, y = x.to_numpy().T if isinstance(x, pd.DataFrame) else (np.arange(1, len(x) + 1), x)
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    if x.ndim != 1 or x.shape != y.shape or not len(x):
        raise ValueError(f"'x' and 'y' must be vectors of one length, not {x.shape} and {y.shape}")
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise ValueError("lowess() takes no missing or infinite values; drop those rows first")
    if not (f > 0 and iter >= 0 and (delta is None or delta >= 0)):
        raise ValueError(f"'f' must be over 0, and 'iter' and 'delta' not under: {f, iter, delta}")
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    return Curve(x, np.interp(x, *_smooth(x, y, f, iter, delta, np.arange(len(x)))))


def smooth_line(x: Floats, y: Floats, f: float, iterations: int) -> tuple[Floats, Floats]:
    """The corners of `lowess`'s line through the finite points, pooled if there are many."""
    finite = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    order = finite[np.argsort(x[finite])]
    x, y, starts = x[order], y[order], np.arange(len(order))
    if not len(x):
        return x, y
    if len(x) > _MOST_POINTS_DRAWN_EXACTLY:
        # No group is wide or holds many of the points, so its mean can stand for it.
        by_width = np.searchsorted(x, np.linspace(x[0], x[-1], _GROUPS))
        starts = np.union1d(by_width, starts[:: len(x) // _GROUPS])
    return _smooth(x, y, f, iterations, None, starts)


def _smooth(
    x: Floats, y: Floats, f: float, iterations: int, delta: float | None, starts: Integers
) -> tuple[Floats, Floats]:
    extent = x[-1] - x[0]
    places = _anchors(x, 0.01 * extent if delta is None else delta)
    anchors, size = x[places], min(len(x), max(2, int(f * len(x) + 1e-7)))
    # The window moves right for as long as that brings its further end nearer.
    lefts = np.searchsorted(x[: len(x) - size] + x[size:], 2 * anchors)
    reaches = np.maximum(anchors - x[lefts], x[lefts + size - 1] - anchors)
    trust = np.ones(len(x))
    for remaining in range(int(iterations), -1, -1):
        groups = _pooled(x, y, trust, starts)
        fitted = np.array(
            [_local_line(groups, *window, extent) for window in zip(anchors, reaches, y[places])]
        )
        if not remaining:
            break
        misses = np.abs(y - np.interp(x, anchors, fitted))
        limit = 6 * np.median(misses)
        if limit <= 1e-7 * misses.mean():
            break
        trust = _kernel(misses, limit, 2)
    return anchors, fitted


def _anchors(x: Floats, delta: float) -> list[int]:
    """Where lines are fitted: each time the last point within `delta`, or else the next."""
    places = [0]
    while x[places[-1]] < x[-1]:
        beyond_ties, beyond_delta = np.searchsorted(x, x[places[-1]] + [0, delta], side="right")
        places.append(max(beyond_ties, beyond_delta - 1))
    return places


def _pooled(x: Floats, y: Floats, trust: Floats, starts: Integers) -> tuple[Floats, ...]:
    if len(starts) == len(x):
        return x, y, trust
    totals = np.add.reduceat(trust, starts)
    firsts = np.repeat(x[starts], np.diff(starts, append=len(x)))
    shifts, heights = (
        np.add.reduceat(trust * values, starts) / np.maximum(totals, 1e-300)
        for values in (x - firsts, y)
    )
    return x[starts] + shifts, heights, totals


def _kernel(distances: Floats, reach: float, power: int) -> Floats:
    """The bisquare or tricube, which as in R is exactly 1 or 0 within 0.1% of either end."""
    weights = (1 - (distances / (reach or 1)) ** power) ** power
    weights[distances > 0.999 * reach] = 0
    weights[distances <= 0.001 * reach] = 1
    return weights


def _local_line(
    groups: tuple[Floats, ...], at: float, reach: float, own: float, extent: float
) -> float:
    x, y, trust = groups
    near = slice(np.searchsorted(x, at - reach), np.searchsorted(x, at + reach, side="right"))
    gaps = x[near] - at
    weights = _kernel(np.abs(gaps), reach, 3) * trust[near]
    if not weights.any():
        return own
    weights /= weights.sum()
    centre = weights @ gaps
    spread = weights @ np.square(gaps - centre)
    if np.sqrt(spread) > 0.001 * extent:
        weights *= 1 - centre * (gaps - centre) / spread
    return float(weights @ y[near])
