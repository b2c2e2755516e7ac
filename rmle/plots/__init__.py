"""Plots, drawn with matplotlib. Importing a module registers its methods of `plot`."""

from rmle.plots import panels as _panels  # noqa: F401
from rmle.plots import profiles as _profiles  # noqa: F401
from rmle.plots.quantiles import qqline, qqnorm
from rmle.plots.scatter import abline, lines, points
from rmle.plots.smoothing import lowess
from rmle.plots.terms import termplot

__all__ = ["abline", "lines", "lowess", "points", "qqline", "qqnorm", "termplot"]
