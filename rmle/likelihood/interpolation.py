"""How R reads a confidence limit off the few points of a profile."""

from __future__ import annotations

import numpy as np

from rmle.arrays import Floats


def profile_limits(values: Floats, z: Floats, cutoffs: Floats) -> Floats:
    """Where the signed root `z`, known at ascending `values`, meets `cutoffs`; NaN beyond it.

    R draws a spline through the profile at three times as many points, and joins those by lines.
    """
    if len(values) < 2:
        return np.full(len(cutoffs), np.nan)
    grid = np.linspace(values[0], values[-1], 3 * len(values))
    heights = fmm_spline(values, z, grid)
    order = np.argsort(heights, kind="stable")
    return np.interp(cutoffs, heights[order], grid[order], left=np.nan, right=np.nan)


def fmm_spline(x: Floats, y: Floats, at: Floats) -> Floats:
    """Forsythe, Malcolm and Moler's spline: each end follows the cubic through four points."""
    count, gaps = len(x), np.diff(x)
    slopes = np.diff(y) / gaps
    sixths = np.zeros(count)  # of the second derivative at each knot
    if count > 2:
        system = np.diag(np.r_[-gaps[0], 2 * (gaps[:-1] + gaps[1:]), -gaps[-1]])
        system += np.diag(gaps, 1) + np.diag(gaps, -1)
        target = np.r_[0.0, np.diff(slopes), 0.0]
        if count > 3:
            third = np.diff(np.diff(slopes) / (x[2:] - x[:-2])) / (x[3:] - x[:-3])
            target[[0, -1]] = gaps[0] ** 2 * third[0], -(gaps[-1] ** 2) * third[-1]
        sixths = np.linalg.solve(system, target)
    i = np.clip(np.searchsorted(x, at) - 1, 0, count - 2)
    after = (at - x[i]) / gaps[i]
    before = 1 - after
    bow = (after**3 - after) * sixths[i + 1] + (before**3 - before) * sixths[i]
    return after * y[i + 1] + before * y[i] + gaps[i] ** 2 * bow
