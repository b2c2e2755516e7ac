"""What a regression says about each row. Importing a module registers its methods."""

from rmle.diagnostics import prediction as _prediction  # noqa: F401
from rmle.diagnostics import residuals as _residuals  # noqa: F401
from rmle.diagnostics.influence import (
    cooks_distance,
    covratio,
    dfbeta,
    dfbetas,
    dffits,
    hatvalues,
    rstandard,
    rstudent,
)
from rmle.diagnostics.screening import influence_measures
from rmle.diagnostics.simulation import simulate

__all__ = [
    "cooks_distance",
    "covratio",
    "dfbeta",
    "dfbetas",
    "dffits",
    "hatvalues",
    "influence_measures",
    "rstandard",
    "rstudent",
    "simulate",
]
