"""Calling the formula functions on Python's objects."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from rmle.formulas.evaluate import Scope
from rmle.formulas.functions import call_function
from rmle.language.conversion import to_pandas
from rmle.language.values import Matrix, Value
from rmle.sources.tables import no_table


def evaluate(function: str, *columns: Any, **settings: Any) -> tuple[Value, pd.Index | None]:
    """R's `function` of the columns, and the index that they share if they have one.

    A setting that is `None` is left out.
    """
    rows = Scope(no_table(), {})
    names = ["x"] if len(columns) == 1 else [f"argument {i + 1}" for i in range(len(columns))]
    arguments = list(map(rows.adopt, names, columns))
    given = {name: value for name, value in settings.items() if value is not None}
    # A setting such as `breaks` may be a Series, whose index has nothing to do with the rows.
    arguments += [Scope(no_table(), {}).adopt(name, value) for name, value in given.items()]
    with np.errstate(all="ignore"):
        result = call_function(
            function, arguments, [*[None] * len(columns), *given], [""] * len(arguments)
        )
    return result.value, rows.row_order.index


def prepare(function: str, *columns: Any, **settings: Any) -> Any:
    """The same as a pandas object, labelled as the columns were.

    A vector gets no index if they had none, since a made-up one would be aligned on assignment.
    """
    value, index = evaluate(function, *columns, **settings)
    if isinstance(value, Matrix):
        return pd.DataFrame(to_pandas(value), index, value.names and list(value.names))
    if index is None:
        return to_pandas(value)
    name = columns[0].name if len(columns) == 1 and isinstance(columns[0], pd.Series) else None
    return pd.Series(to_pandas(value), index, name=name)
