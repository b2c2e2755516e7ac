"""R's verbs for a tree."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats, Integers
from rmle.conditions import match_arg, refuse_unsupported
from rmle.formulas.schema import Part
from rmle.generics import formula, model_frame, predict, residuals
from rmle.trees.fit import Rpart
from rmle.trees.inputs import in_memory, predictor_lines
from rmle.trees.nodes import final_nodes
from rmle.trees.responses import Classification


@predict.register
def _predict(
    object: Rpart, newdata: Any = None, type: str | None = None, **others: Any
) -> pd.Series | pd.DataFrame:
    refuse_unsupported("predict", others)
    is_class = object.method == "class"
    kind = "prob" if is_class else "vector"
    if type is not None:
        kind = match_arg("type", type, ("vector", "prob", "class", "matrix"))
    if kind in ("prob", "class") and not is_class:
        raise ValueError(f'type="{kind}" needs a classification tree; fit with method="class"')
    frame = object.sample.frame
    if newdata is not None:
        frame = frame.for_new_data(newdata, keep_missing=True)
        in_memory(frame.source, "newdata")

    def by_row(by_node: Any, columns: tuple[str, ...] | None = None) -> Any:
        def look_up(part: Part) -> Floats:
            numbers = object.reached if newdata is None else _final_nodes(object, part)
            return by_node[object.positions(numbers)]

        return frame.per_row(look_up, columns)

    if not is_class:
        return by_row(object.values)
    if kind == "prob":
        return by_row(object.probabilities, object.classes)
    if kind == "matrix":
        return by_row(object.yval2)
    codes = by_row(object.values.astype(np.int64))
    if kind == "vector":
        return codes + 1
    classes = pd.Categorical.from_codes(codes.fillna(-1).astype(int), object.classes)
    return pd.Series(classes, codes.index)


def _final_nodes(tree: Rpart, part: Part) -> Integers:
    x = predictor_lines(tree.sample.frame.schema, part)
    # A level of an ordered factor that was absent can lie right on a cut. It is listed as below.
    x[[variable.ordered for variable in tree.sample.variables]] -= 0.25
    return final_nodes(tree.root, x, tree.control.usesurrogate)


@residuals.register
def _residuals(object: Rpart, type: str = "usual", **others: Any) -> pd.Series:
    refuse_unsupported("residuals", others)
    kind = match_arg("type", type, ("usual", "pearson", "deviance"))
    response, places = object.response, object.positions(object.reached)
    if not isinstance(response, Classification):
        values = response.y - object.values[places]
    elif kind == "usual":
        values = response.loss[response.y, object.values.astype(np.intp)[places]]
    else:
        # These are what R returns: the squares of the residuals that its help page describes.
        own = object.probabilities[places, response.y]
        with np.errstate(divide="ignore"):
            values = (1 - own) / own if kind == "pearson" else 0.0 - 2 * np.log(own)
    return object.sample.by_row(values, pad=True)


@formula.register
def _formula(object: Rpart) -> str:
    return object.sample.frame.schema.terms.text


@model_frame.register
def _model_frame(object: Rpart) -> pd.DataFrame:
    return object.sample.frame.to_pandas()
