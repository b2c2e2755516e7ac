"""The average direct, indirect and total impacts of LeSage and Pace (2009)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rmle import formatting, generics
from rmle.conditions import refuse_unsupported
from rmle.formulas.design import INTERCEPT
from rmle.spatial.fit import Sarlm
from rmle.spatial.weights import read_weights


@dataclass(frozen=True, repr=False, eq=False)
class Impacts(generics.Printed):
    """The impacts of each predictor, as Series. `kind` is spatialreg's name for the method."""

    direct: pd.Series
    indirect: pd.Series
    total: pd.Series
    kind: str

    def to_frame(self) -> pd.DataFrame:
        """The columns `Direct`, `Indirect` and `Total`."""
        return pd.DataFrame({"Direct": self.direct, "Indirect": self.indirect, "Total": self.total})


def impacts(obj: Sarlm, *, listw: Any = None, **others: Any) -> Impacts:
    """How much the response moves, on average, when a predictor rises by one.

    The direct impact is that of a region's own value, feedback from its neighbours included. The
    total is that of a rise in every region, and the indirect is the difference. All are exact.

    Args:
        obj: A fit by `lagsarlm`, or by `errorsarlm` with `Durbin=True`.
        listw: Not needed, since the fit keeps its weights. If given, it must be the same.
    """
    refuse_unsupported("impacts", others)
    if not isinstance(obj, Sarlm):
        generics.no_method("impacts", obj)
    if obj.type == "error" and not obj.lag_of:
        raise ValueError(
            "impact measures not for error models: nothing spills over, so each coefficient is "
            "its own impact"
        )
    if listw is not None and not obj.listw.equals(read_weights(listw)):
        raise ValueError("'listw' differs from the weights of the fit; leave it out")
    beta = np.zeros(len(obj.names))
    beta[obj.kept] = obj.estimate.beta
    theta, shown = np.zeros_like(beta), obj.kept & (np.array(obj.names) != INTERCEPT)
    for lag, column in obj.lag_of.items():
        theta[column], shown[lag] = beta[lag], False
    if not shown.any():
        raise ValueError("the model has no predictors, so it has no impacts")

    # With G = W (I - ρW)⁻¹, the matrix of impacts is β I + (ρβ + θ) G.
    operator, n = obj.listw.operator, len(obj.y)
    if obj.type == "error":
        rho, own, reach = 0.0, operator.matrix.diagonal().mean(), operator.matrix.sum() / n
    else:
        rho, own = obj.rho, obj.estimate.spread
        reach = np.mean(operator.matrix @ operator.solve(rho, np.ones(n)))
    passed_on = rho * beta + theta
    direct, total = (
        pd.Series(beta + passed_on * share, obj.names)[shown] for share in (own, reach)
    )
    kind = "SDEM, glht" if obj.type == "error" else f"{obj.type}, exact"
    return Impacts(direct, total - direct, total, kind)


@generics.render.register
def _impacts_text(result: Impacts) -> str:
    table = result.to_frame()
    body = formatting.matrix_text(table, [f"{name} dy/dx" for name in table.index])
    return f"Impact measures ({result.kind}):\n{body}" + "\n" * result.kind.startswith("SDEM")
