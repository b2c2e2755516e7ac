"""From a formula and data to a model frame: evaluate, drop rows, then learn the levels."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Integers
from rmle.conditions import listing, warn
from rmle.formulas.evaluate import Scope
from rmle.formulas.frame import Frame
from rmle.formulas.levels import learn_levels, refuse_numbers_as_text
from rmle.formulas.schema import Input, Schema
from rmle.formulas.survey import Survey, survey_rows, survey_stream, why_no_rows
from rmle.formulas.terms import expand
from rmle.formulas.variables import Column, Variable
from rmle.language.deparse import deparse, quote_name
from rmle.language.nodes import Node, symbols
from rmle.language.syntax import parse
from rmle.language.values import LOGICAL_LEVELS, Logical, Matrix, kind_of
from rmle.sources.tables import Table

NA_ACTIONS = ("na.omit", "na.exclude", "na.fail", "na.pass")


def learn_frame(
    formula: str,
    scope: Scope,
    *,
    subset: Any = None,
    offset: Any = None,
    extras: Mapping[str, Any] | None = None,
    na_action: str | None = None,
    needs_complete_rows: bool = False,
    keeps_unused_levels: bool = False,
) -> Frame:
    """The model frame of `formula`.

    `subset`, `offset` and each of `extras` (such as `weights`) is an R expression in a string, an
    array or `None`. Every variable is evaluated on all rows before any row is dropped, as in R.
    For a model that `needs_complete_rows`, to pass a missing value is to fail on it.
    A factor loses the levels that have no rows left, unless the model `keeps_unused_levels`.
    """
    action = _na_action(na_action)
    if action == "na.pass" and needs_complete_rows:
        action = "na.fail"
    terms = expand(formula, scope.source.names or None)
    if terms.response_dropped:
        warn("the response appeared on the right-hand side and was dropped")
    if scope.stream:
        # One look at the data then shows the kinds of all the columns, rather than one for each.
        scope.stream.sample([name for name in symbols(terms.formula) if name in scope.stream.names])
    variables: list[Variable] = []

    def enter(label: str, variable: Variable) -> Input:
        variables.append(variable)
        return _input(label, variable, scope)

    def enter_node(node: Node, label: str | None = None) -> Input:
        return enter(label or deparse(node), scope.evaluate(node))

    response = None if terms.response is None else enter_node(terms.response, terms.response_label)
    predictors = list(map(enter_node, terms.variables, terms.variable_labels))
    offsets = list(map(enter_node, terms.offsets))
    if offset is not None:
        offsets.append(enter("(offset)", _argument("offset", offset, scope)))
    more = {
        name: enter(f"({name})", _argument(name, given, scope))
        for name, given in (extras or {}).items()
        if given is not None
    }
    schema = Schema(terms, response, predictors, offsets, more, None, action == "na.pass")
    condition = None
    if subset is not None:
        condition = _argument("subset", subset, scope)
        schema.subset = _input("'subset'", condition, scope)
        if scope.stream and not isinstance(condition.value, Logical):
            raise ValueError("for data that are read in parts, 'subset' must be a condition")

    selection = None
    if isinstance(scope.source, Table):
        values = [variable.value for variable in variables]
        selection = schema.select(
            values, condition.value if condition else None, scope.source.n_rows
        )
        survey = survey_rows(schema, selection, action, scope.row_order.index)
    else:
        survey = survey_stream(schema, scope.source, action)
    if not survey.n_rows:
        raise ValueError(why_no_rows(schema, survey))
    _learn_kinds(schema, variables, survey, keeps_unused_levels)
    if scope.stream:
        labels = [each.label for each in schema.inputs()]
        schema.gapless = frozenset(labels) - {labels[place] for place in survey.gaps}
    return Frame(
        schema,
        scope.source,
        schema.part(selection) if selection else None,
        survey.n_rows,
        survey.n_missing,
        action == "na.exclude",
        scope.row_order.index,
        scope.kept,
        frozenset(scope.columns_read),
    )


def _na_action(na_action: str | None) -> str:
    action = "na.omit" if na_action is None else str(na_action).replace("_", ".")
    if action not in NA_ACTIONS:
        raise ValueError(f"'na_action' should be one of {listing(NA_ACTIONS)}, not {na_action!r}")
    return action


def _argument(name: str, given: Any, scope: Scope) -> Variable:
    if isinstance(given, str):
        return scope.evaluate(parse(given))
    if scope.stream is not None:
        raise ValueError(
            f"for data that are read in parts, give '{name}' as an expression in a string, such "
            f'as {name}="x", not as an array'
        )
    if name == "subset" and isinstance(given, pd.Index) and given.dtype != bool:
        given = _places_from_one(given, scope.row_order.index)
    variable = scope.adopt(f"({name})", given)
    return variable.blocked(f'it was given as an array, not as {name}="an expression"')


def _places_from_one(labels: pd.Index, index: pd.Index | None) -> Integers:
    """An Index holds the labels of rows. Taken for R's places, pandas's would be off by one."""
    if index is None or not index.is_unique or not labels.isin(index).all():
        raise ValueError(
            "'subset' is a pandas Index, so each of its labels must be that of one row of the "
            "data; give a condition instead, such as data.index.isin(labels)"
        )
    return index.get_indexer(labels) + 1


def _input(label: str, variable: Variable, scope: Scope) -> Input:
    if variable.value is None:
        raise ValueError(f"'{label}' is NULL; give it a value for each row")
    obstacle = variable.obstacle
    if not variable.columns:
        obstacle = "it is a fixed vector, matched to rows by position"
        if scope.stream is not None:
            raise ValueError(
                f"'{label}' is not a column of the data, so it cannot be matched to data that are "
                "read in parts; store it with the other columns"
            )
    return Input(label, variable.recipe, variable.columns, obstacle)


def _learn_kinds(
    schema: Schema, variables: list[Variable], survey: Survey, keeps_unused_levels: bool
) -> None:
    """Fill in each input's levels or width."""
    modelled = None
    for place, (each, variable) in enumerate(zip(schema.inputs(), variables)):
        value = variable.value
        if isinstance(value, np.ndarray):
            continue
        is_predictor = place in schema.predictor_places()
        if isinstance(value, Matrix):
            if is_predictor or len(value.values) > 1:
                each.width, each.names = len(value.values), value.names
        elif isinstance(value, Logical):
            if is_predictor or each is schema.response:
                each.levels, each.is_logical = LOGICAL_LEVELS, True
        else:
            counts = survey.counts[place]
            modelled = modelled or schema.modelled_places()
            if value.is_text and place in modelled:
                _refuse_if_made_text(variable)
                refuse_numbers_as_text(each.label, counts)
            orders = {order for at, order in survey.orders if at == place}
            kept = None if keeps_unused_levels and not value.is_text else counts.keys()
            each.levels = learn_levels(variable, kept, orders)
            each.ordered, each.contrasts = value.ordered, value.contrasts
            if each.contrasts is not None and len(each.levels) < len(value.levels):
                warn(f"contrasts dropped from factor {each.label} due to missing levels")
                each.contrasts = None
            each.is_text = value.is_text
        if not is_predictor and each is not schema.response and (each.levels or each.width):
            raise TypeError(f"{each.label} must be a numeric vector, but it is {kind_of(value)}")


def _refuse_if_made_text(variable: Variable) -> None:
    """Stop numbers or dates that became text on their way here from quietly being a factor."""
    recipe, stream = variable.recipe, variable.stream
    if stream and isinstance(recipe, Column) and recipe.name in stream.made_text:
        name = quote_name(recipe.name)
        raise ValueError(
            f"dask.dataframe.from_pandas() has turned the Python objects in '{recipe.name}' into "
            f"text, such as '{variable.value.labels()[0]}'. Write as.Date({name}), "
            f"as.numeric({name}) or as.logical({name}); if they are categories, factor({name})"
        )
