"""The plot of a likelihood's profiles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from rmle.conditions import refuse_unsupported
from rmle.generics import plot
from rmle.likelihood.interpolation import fmm_spline, profile_limits
from rmle.likelihood.profiles import MleProfile
from rmle.plots.axes import label_axes, one_or_all, panel_axes


@plot.register
def plot_profile(
    x: MleProfile,
    *,
    conf: Sequence[float] = (0.99, 0.95, 0.9, 0.8, 0.5),
    absVal: bool = True,
    ax: Any = None,
    **others: Any,
) -> Any:
    """Draw |z|, or z, against each parameter, with a dashed interval at each level of `conf`."""
    refuse_unsupported("plot", others)
    levels = np.atleast_1d(conf)
    if not ((levels > 0) & (levels < 1)).all():
        raise ValueError(f"'conf' must lie between 0 and 1, such as 0.95, not {conf!r}")
    height: Any = np.abs if absVal else np.asarray
    axes = panel_axes(len(x.profile), ax)
    for panel, (name, table) in zip(axes, x.profile.items()):
        label_axes(panel, xlab=name, ylab="|z|" if absVal else "z")
        if len(table) < 2:
            continue
        values, z = table[f"par.vals.{name}"].to_numpy(), table["z"].to_numpy()
        grid = np.union1d(values, np.linspace(values[0], values[-1], 100))
        panel.plot(grid, height(fmm_spline(values, z, grid)), color="black")
        for cutoff in special.ndtri((1 + levels) / 2):
            ends = np.array([-cutoff, cutoff])
            limits = profile_limits(values, z, ends).repeat(2)
            panel.plot(limits, [0, *height(ends), 0], color="0.5", linestyle="--", linewidth=0.8)
    return one_or_all(axes)
