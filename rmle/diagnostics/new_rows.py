"""The rows to predict, and the variances of their future responses."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.caller import Caller
from rmle.conditions import match_arg, warn
from rmle.engine.observations import Block, Observations
from rmle.formulas.evaluate import Scope
from rmle.formulas.frame import Frame
from rmle.formulas.learning import NA_ACTIONS, learn_frame
from rmle.models.fit import LinearFit, Regression


def rows_to_predict(fit: Regression, newdata: Any, na_action: str, by_term: bool) -> Observations:
    """Under "na.pass" an incomplete row gives NaN; `by_term`, only in the terms that it lacks."""
    na_action = match_arg("na_action", str(na_action).replace("_", "."), NA_ACTIONS)
    if newdata is None:
        return fit.observations
    frame = fit.frame.for_new_data(newdata, keep_missing=by_term and na_action == "na.pass")
    frame.pads = na_action == "na.pass"
    if na_action == "na.fail" and not frame.fold(lambda part: part.complete is None, min):
        raise ValueError(
            "missing values in object: 'newdata' has incomplete rows. Fill them in, or leave out "
            "na_action to get NaN for them"
        )
    return Observations(frame, fit.design)


def future_variances(
    fit: LinearFit, rows: Observations, variance: float, pred_var: Any, weights: Any
) -> Callable[[Block], Any]:
    """A task that gives the variance of a new response at each row, with R's warnings."""
    is_new = rows is not fit.observations
    if not is_new:
        warn("predictions on current data refer to _future_ responses")
    if pred_var is not None:
        return _by_row("pred_var", pred_var, rows.frame)
    if weights is not None:
        given = _by_row("weights", weights, rows.frame)
        return lambda block: variance / given(block)
    if fit.is_weighted and not is_new:
        warn("assuming prediction variance inversely proportional to weights used for fitting")
        return lambda block: variance / block.prior_weights()
    if fit.is_weighted:
        warn("Assuming constant prediction variance even though model fit is weighted")
    return lambda block: variance


def _by_row(name: str, given: Any, frame: Frame) -> Callable[[Block], Any]:
    if frame.part is None and (isinstance(given, str) or np.size(given) != 1):
        raise ValueError(f"'{name}' must be one number when the rows are streamed")
    values = _evaluated(given, frame) if isinstance(given, str) else np.array(given, float, ndmin=1)
    if (values < 0).any():
        raise ValueError(f"'{name}' must not be negative, but has {values[values < 0][0]:g}")
    if values.size == 1:
        only = values.flat[0]
        return lambda block: only
    part = frame.part
    assert part is not None
    if part.chosen is not None and isinstance(given, str):
        values = values[part.chosen]
    if isinstance(given, pd.Series) and _is_reordering(given.index, frame.index):
        raise ValueError(f"'{name}' is in another order than the rows; reindex it to match them")
    if part.complete is not None and values.shape == part.complete.shape:
        values = values[part.complete]
    if values.shape != (part.n_rows,):
        n_rows = part.n_rows if part.complete is None else len(part.complete)
        raise ValueError(f"'{name}' has {values.size} values for {n_rows} rows; give one for each")
    return lambda block: values[block.rows]


def _is_reordering(index: pd.Index, other: pd.Index | None) -> bool:
    if other is None or len(index) != len(other) or index.equals(other):
        return False
    return bool(index.isin(other).all())


def _evaluated(expression: str, frame: Frame) -> Floats:
    """An R expression, or a one-sided formula, on the rows of the frame's source."""
    text = f"~ I({expression.strip().removeprefix('~')})"
    scope = Scope(frame.source, Caller().variables)
    own = learn_frame(text, scope, na_action="na.exclude")
    return own.per_row(lambda part: part.predictors[0].astype(float)).to_numpy()
