"""`predict` and `residuals` for regressions."""

from __future__ import annotations

from typing import Any

from rmle.conditions import match_arg
from rmle.engine.observations import Observations
from rmle.generics import predict, residuals
from rmle.models.fit import LinearFit, Regression
from rmle.models.rows import FittedRows

_RESIDUALS = {
    "deviance": FittedRows.deviance_residuals,
    "pearson": FittedRows.pearson_residuals,
    "working": FittedRows.working_residuals,
    "response": FittedRows.response_residuals,
}


@residuals.register
def _(object: Regression, type: str | None = None) -> Any:
    default = "working" if isinstance(object, LinearFit) else "deviance"
    return object.per_row(
        _RESIDUALS[match_arg("type", type or default, list(_RESIDUALS))], pad=True
    )


@predict.register
def _(object: Regression, newdata: Any = None, type: str = "link") -> Any:
    observations = object.observations
    if newdata is not None:
        observations = Observations(object.frame.for_new_data(newdata), object.design)
    spread, link = (
        observations.layout.spread(object.solution.coefficients),
        object.family.link_functions,
    )
    if match_arg("type", type, ("link", "response")) == "link":
        return observations.per_row(lambda block: block.eta(spread))
    return observations.per_row(lambda block: link.linkinv(block.eta(spread)))
