"""Cluster variables, lined up with the rows of a fit.

A cluster is known by a 62-bit hash of its label, so partitions agree on it without a shared list
of levels. Among a million clusters, the chance that any two are merged is one in ten million.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.util import hash_array

from rmle.arrays import Floats, Integers
from rmle.companions.scores import on_frame, with_extras
from rmle.engine.observations import Block
from rmle.formulas.evaluate import Scope
from rmle.formulas.schema import Input, Part
from rmle.formulas.terms import expand
from rmle.formulas.variables import Variable
from rmle.language.conversion import to_value
from rmle.language.values import Factor, Matrix, Value, numbers
from rmle.models.fit import Regression
from rmle.models.updating import scope_of
from rmle.sources.tables import RowOrder, Table, as_table

# Keys travel as finite floats, since the frame would drop a row for a NaN among its extras.
_MISSING = -1.0
_LARGEST_EXACT = 2.0**53


def with_clusters(fit: Regression, cluster: Any, data: Any) -> tuple[Regression, list[str]]:
    """The fit with its cluster variables among the extras of its rows, and their names there."""
    if isinstance(cluster, str):
        scope = scope_of(fit.frame, fit.arguments, data)
        variables = _evaluated(cluster, scope)
        if fit.frame.part is None:
            return _streamed(fit, scope, variables), list(variables)
        if scope.stream is not None:
            raise ValueError("this fit was made in memory, so 'data' must be a data frame too")
        columns = {name: variable.value for name, variable in variables.items()}
        index, is_of_data = scope.row_order.index, True
    elif fit.frame.part is None:
        raise ValueError(
            "for data that are read in parts, give 'cluster' as a formula, such as "
            'cluster="~ firm", not as an array'
        )
    elif data is not None:
        raise TypeError("'data' has a use only when 'cluster' is a formula; leave it out")
    else:
        (columns, index), is_of_data = _given(cluster), False
    keys = {
        name: _keys(_on_fitted_rows(fit, name, value, index, is_of_data), by_label=False)
        for name, value in columns.items()
    }
    return with_extras(fit, keys), list(keys)


def _evaluated(cluster: str, scope: Scope) -> dict[str, Variable]:
    terms = expand(cluster if "~" in cluster else f"~ {cluster}")
    if terms.response is not None or not terms.variables:
        raise ValueError(
            f"'cluster' must be a one-sided formula, such as \"~ firm\", not {cluster!r}"
        )
    return {
        f"cluster '{label}'": scope.evaluate(node)
        for label, node in zip(terms.variable_labels, terms.variables)
    }


def _given(cluster: Any) -> tuple[dict[str, Value], pd.Index | None]:
    """The columns of one vector, or of a list, dict, matrix or data frame of them."""
    if isinstance(cluster, np.ndarray) and cluster.ndim == 2:
        cluster = list(cluster.T)
    if isinstance(cluster, list | tuple) and cluster and np.ndim(cluster[0]):
        cluster = dict(enumerate(cluster, 1))
    if isinstance(cluster, Mapping) or hasattr(type(cluster), "columns"):
        table = as_table(cluster)
        if not table.names:
            raise ValueError("'cluster' has no columns; give it one for each way of clustering")
        return {f"cluster '{name}'": table.column(name) for name in table.names}, table.index
    index = cluster.index if isinstance(cluster, pd.Series) else None
    return {"'cluster'": to_value(cluster, "cluster")}, index


def fitted_places(part: Part) -> Integers | None:
    """Where the fitted rows are in the data, unless they are all of it."""
    if part.complete is None:
        return part.chosen
    return np.flatnonzero(part.complete) if part.chosen is None else part.chosen[part.complete]


def rows_in_data(fit: Regression) -> int:
    """How many rows the data had, before `subset` and missing values took their share."""
    source = fit.frame.source
    assert isinstance(source, Table)
    assert fit.terms.response is not None
    return source.n_rows or len(
        scope_of(fit.frame, fit.arguments, env={}).evaluate(fit.terms.response).value
    )


def _on_fitted_rows(
    fit: Regression, name: str, value: Value | None, index: pd.Index | None, is_of_data: bool
) -> Value:
    part, own_index, n_all = fit.frame.part, fit.frame.index, rows_in_data(fit)
    assert part is not None
    if value is None or (isinstance(value, Matrix) and len(value.values) > 1):
        raise ValueError(f"{name} must be a vector with a label for each row")
    places = fitted_places(part)
    if len(value) == n_all and (is_of_data or n_all != part.n_rows):
        value = value if places is None else value[places]
    elif len(value) == part.n_rows:
        own_index = own_index if own_index is None or places is None else own_index[places]
    elif part.complete is not None and len(value) == len(part.complete):
        own_index = own_index if own_index is None else own_index[part.chosen]
        value = value[part.complete]
    else:
        raise ValueError(
            f"number of observations in 'cluster' and the fit do not match: {name} has "
            f"{len(value)}, the fit used {part.n_rows} and its data had {n_all}"
        )
    if index is not None and index is not own_index:
        RowOrder(own_index).check(pd.DataFrame(index=index), "cluster")
    return value


def _streamed(fit: Regression, scope: Scope, variables: Mapping[str, Variable]) -> Regression:
    extras = dict(fit.frame.schema.extras)
    for name, variable in variables.items():
        if not variable.columns or not variable.columns <= set(scope.source.names):
            raise ValueError(
                f"{name} is not a column of the data, so it cannot be matched to data that are "
                "read in parts; store it with the other columns"
            )
        extras[name] = Input(name, variable.map(_keys).recipe, variable.columns)
    schema = replace(fit.frame.schema, extras=extras)
    return on_frame(fit, replace(fit.frame, schema=schema, source=scope.source))


def _keys(value: Value, by_label: bool = True) -> Floats:
    """Each row's key. Within one table the codes of a factor do as well as its labels."""
    if not isinstance(value, Factor):
        values = numbers(value).ravel() + 0.0  # so that -0 is 0
        hashes, missing = hash_array(values), np.isnan(values)
        if (is_rounded := np.abs(values) >= _LARGEST_EXACT).any():
            raise ValueError(
                f"'cluster' has the label {values[is_rounded][0]:g}, too large to be told from "
                "its neighbours as a number; store the labels as text"
            )
    else:
        hashes, missing = value.hashes() if by_label else hash_array(value.codes), value.codes < 0
    return np.where(missing, _MISSING, (hashes >> np.uint64(2)).view(float))


def cluster_keys(block: Block, names: Sequence[str], used: Any) -> Integers:
    """For the `used` rows of a block, the key of the cell of the named cluster variables."""
    keys: Any = None
    for name in names:
        own = block.part.extras[name][block.rows][used]
        if (own == _MISSING).any():
            raise ValueError(
                f"cannot handle NAs in 'cluster': {name} is missing in rows that the fit used. "
                "Fill them in, or fit again without those rows"
            )
        keys = own.view(np.uint64) if keys is None else hash_array(keys) + own.view(np.uint64)
    return keys
