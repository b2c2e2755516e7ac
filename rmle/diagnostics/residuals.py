"""Every type of `residuals` for a regression."""

from __future__ import annotations

from typing import Any

from rmle.conditions import match_arg
from rmle.diagnostics.effects import chosen_terms, term_constant, term_values, with_attribute
from rmle.generics import residuals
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
    if type is None:
        type = "working" if isinstance(object, LinearFit) else "deviance"
    type = match_arg("type", type, [*_RESIDUALS, "partial"])
    if type == "partial":
        labels = chosen_terms(object, None)
        terms = term_values(object, labels)
        table = object.per_row(
            lambda rows: terms(rows.block)[0] + rows.working_residuals(), labels, pad=True
        )
        return with_attribute(table, "constant", term_constant(object))
    if type == "response" and (mean := object.family.mean):
        dispersion = object.dispersion
        return object.per_row(
            lambda rows: rows.block.part.response[rows.block.rows] - mean(rows.mu, dispersion),
            pad=True,
        )
    return object.per_row(_RESIDUALS[type], pad=True)
