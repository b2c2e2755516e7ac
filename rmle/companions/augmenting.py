"""The data of a regression with its predictions and diagnostics beside them: `augment`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.companions.clusters import fitted_places, rows_in_data
from rmle.companions.scores import on_frame
from rmle.conditions import match_arg, refuse_unsupported
from rmle.diagnostics.influence import Deletion, Leverage, regression
from rmle.generics import predict
from rmle.language.interchange import narwhals
from rmle.language.values import numbers
from rmle.models.fit import LinearFit, Regression
from rmle.models.rows import FittedRows
from rmle.sources.tables import RowOrder, as_table

_DIAGNOSTICS = (".resid", ".hat", ".sigma", ".cooksd", ".std.resid")


def augment(
    x: Any,
    data: Any = None,
    newdata: Any = None,
    *,
    se_fit: bool = False,
    interval: str = "none",
    conf_level: float = 0.95,
    type_predict: str | None = None,
    type_residuals: str | None = None,
) -> Any:
    """The rows of an `lm`, `glm` or `glm_nb`, with columns such as `.fitted` and `.resid` added.

    Args:
        x: The fit.
        data: The data that it was made from, to be shown in place of its model frame. Rows that
            the fit left out get NaN.
        newdata: Other rows, which get predictions but no diagnostics.
        se_fit: Add the standard errors of the predictions.
        interval: For `lm`, "confidence" or "prediction" adds `.lower` and `.upper`.
        conf_level: The level of that interval.
        type_predict: For a GLM, the scale of `.fitted`: "link" or "response".
        type_residuals: For a GLM, "deviance" or "pearson".
    """
    fit = regression("augment", x)
    options: dict[str, Any] = {"se_fit": se_fit}
    if isinstance(fit, LinearFit):
        given = {"type_predict": type_predict, "type_residuals": type_residuals}
        refuse_unsupported("for an lm, augment", {k: v for k, v in given.items() if v})
        options |= {"interval": interval, "level": conf_level}
    elif interval != "none":
        raise TypeError("augment() has no 'interval' for a glm; pass se_fit=True")
    else:
        options["type"] = match_arg("type_predict", type_predict or "link", ("link", "response"))
    kind = match_arg("type_residuals", type_residuals or "deviance", ("deviance", "pearson"))
    if newdata is not None:
        return _new_rows(fit, _as_frame(newdata, "newdata"), options)

    unpadded = on_frame(fit, replace(fit.frame, pads=False)) if fit.frame.pads else fit
    added = _predictions(unpadded, None, options)
    diagnostics = _diagnostics(unpadded, kind)
    added |= {name: diagnostics[name] for name in _DIAGNOSTICS}
    if data is None:
        return _beside(fit.model, added)
    return _beside(*_on_all_rows(fit, _as_frame(data, "data"), added))


def _as_frame(data: Any, argument: str) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, Mapping):
        return pd.DataFrame(data, None if any(map(np.ndim, data.values())) else [0])
    nw = narwhals()
    frame = nw.from_native(data, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(
            f"'{argument}' must be a data frame in memory or a dict of columns, not an object of "
            f"type '{type(data).__name__}'; for larger data, use predict()"
        )
    return frame.to_pandas()


def _predictions(fit: Regression, newdata: Any, options: dict[str, Any]) -> dict[str, Any]:
    result = predict(fit, newdata, **options)
    means = result.fit if options["se_fit"] else result
    if means.ndim == 1:
        columns = {".fitted": means}
    else:
        columns = {".fitted": means["fit"], ".lower": means["lwr"], ".upper": means["upr"]}
    return columns | ({".se.fit": result.se_fit} if options["se_fit"] else {})


def _new_rows(fit: Regression, newdata: pd.DataFrame, options: dict[str, Any]) -> pd.DataFrame:
    added, response = _predictions(fit, newdata, options), fit.frame.schema.response
    assert response is not None
    if isinstance(fit, LinearFit) and not response.obstacle:
        table = as_table(newdata)
        if response.columns <= set(table.names):
            added[".resid"] = numbers(response.evaluate(table, None)).ravel() - added[".fitted"]
    return _beside(newdata, added)


def _whole_sigma(fit: Regression) -> float:
    """From the deviance, as each row's is, where `sigma` of a GLM is from its dispersion."""
    return float(np.sqrt(max(fit.deviance, 0) / (fit.df_residual or np.nan)))


def _diagnostics(fit: Regression, kind: str) -> Any:
    leverage, deletion, whole_sigma = Leverage.of(fit), Deletion.of(fit), _whole_sigma(fit)
    if kind == "pearson":
        residuals, standard = FittedRows.pearson_residuals, deletion.standard_pearson
    else:
        is_linear, standard = deletion.is_linear, deletion.standard
        residuals = FittedRows.response_residuals if is_linear else FittedRows.deviance_residuals

    def on_rows(rows: FittedRows) -> Floats:
        hat, used = leverage(rows), rows.prior_weights() > 0
        without = np.where(used, deletion.sigma(rows, hat), whole_sigma)
        standardised = np.where(used, standard(rows, hat), np.nan)
        return np.array([residuals(rows), hat, without, deletion.cook(rows, hat), standardised])

    return fit.per_row(on_rows, _DIAGNOSTICS)


def _on_all_rows(
    fit: Regression, data: pd.DataFrame, added: dict[str, Any]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """`data`, and the added columns with a value or NaN for each of its rows."""
    part = fit.frame.part
    if part is None:
        raise ValueError("for data that are read in parts, leave out 'data' to get the model frame")
    places, n_all = fitted_places(part), rows_in_data(fit)
    if len(data) == part.n_rows:
        RowOrder(added[".fitted"].index).check(data, "data")
        return data, added
    if len(data) != n_all:
        raise ValueError(
            f"'data' has {len(data)} rows, but the fit used {part.n_rows} out of {n_all}; "
            "pass other rows as newdata="
        )
    RowOrder(fit.frame.index).check(data, "data")
    # As in R, a row that `na.exclude` puts back has no leverage, and leaves sigma as it is.
    gaps = {".hat": 0.0, ".sigma": _whole_sigma(fit)} if fit.frame.pads else {}
    spread = {name: np.full(n_all, gaps.get(name, np.nan)) for name in added}
    for name, column in added.items():
        spread[name][places] = column
    return data, spread


def _beside(rows: Any, added: dict[str, Any]) -> Any:
    if not isinstance(rows, pd.DataFrame):
        return rows.assign(**added)
    table = rows.assign(**{name: np.asarray(column) for name, column in added.items()})
    if ".rownames" not in table and not _is_numbering(rows.index):
        table.insert(0, ".rownames", rows.index.to_flat_index().map(str))
    return table


def _is_numbering(index: pd.Index) -> bool:
    """Whether the labels only count the rows, from 0 as pandas does or from 1 as R does."""
    return any(index.equals(pd.RangeIndex(start, len(index) + start)) for start in (0, 1))
