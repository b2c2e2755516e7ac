"""The correlogram."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import special

from rmle import generics
from rmle.conditions import match_arg, refuse_unsupported
from rmle.plots.axes import label_axes, new_axes
from rmle.timeseries.correlation import Acf

_AXIS_LABELS = {"correlation": "ACF", "covariance": "ACF (cov)", "partial": "Partial ACF"}


@generics.plot.register
def plot_acf(
    x: Acf,
    ci: float = 0.95,
    *,
    xlab: str = "Lag",
    ylab: str | None = None,
    xlim: Any = None,
    ylim: Any = None,
    main: str | None = None,
    ci_col: Any = "blue",
    ci_type: str = "white",
    ax: Any = None,
    **others: Any,
) -> Any:
    """Draw a spike at each lag, on `ax` or in a new figure, and return the Axes.

    Dashed lines bound a share `ci` of the correlations of white noise or, with `ci_type="ma"`,
    of a moving average that ends just before each lag. `ci=0` leaves them out.
    """
    refuse_unsupported("plot", others)
    moving = match_arg("ci_type", ci_type, ["white", "ma"]) == "ma"
    if not ci < 1:
        raise ValueError(f"'ci' must be below 1, such as 0.95, not {ci!r}")
    if moving and (x.type != "correlation" or x.snames):
        raise ValueError('ci_type="ma" is for the autocorrelations of one series; use "white"')
    ax = new_axes(ax)
    ax.vlines(x.lag, 0, x.acf, color="black", linewidth=1)
    ax.axhline(0, color="black", linewidth=0.8)
    if ci > 0 and x.type != "covariance":
        limit = special.ndtri((1 + ci) / 2) / np.sqrt(x.n_used)
        dashed = {"color": ci_col, "linestyle": "--", "linewidth": 0.8}
        for bound in (limit, -limit):
            if moving:
                # Bartlett's variance at a lag sums the squared correlations before it.
                ax.plot(x.lag[1:], bound * np.sqrt(2 * np.cumsum(x.acf[:-1] ** 2) - 1), **dashed)
            else:
                ax.axhline(bound, **dashed)
    ax.autoscale_view()
    title = (x.snames or f"Series  {x.series}") if main is None else main
    return label_axes(ax, title, xlab, _AXIS_LABELS[x.type] if ylab is None else ylab, xlim, ylim)
