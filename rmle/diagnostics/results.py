"""The list that `predict` returns with standard errors, and its text."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from rmle.formatting import matrix_text, vector_text
from rmle.generics import Abbreviated, Printed, render

_COMPONENTS = ("fit", "se.fit", "lwr", "upr", "df", "residual.scale")


@dataclass(frozen=True, repr=False, eq=False)
class Prediction(Printed, Abbreviated):
    """Predictions `fit` with their standard errors `se_fit`.

    `df` is given for `lm` only, and `lwr` and `upr` for intervals of terms.
    """

    fit: Any
    se_fit: Any
    residual_scale: float
    df: float | None = None
    lwr: Any = None
    upr: Any = None
    # R loses the names of the standard errors in some cases, and prints them accordingly.
    names_errors: bool = field(default=True, kw_only=True)
    counts_from_zero: bool = field(default=False, kw_only=True)

    def __getitem__(self, name: str) -> Any:
        if name.replace("_", ".") not in _COMPONENTS:
            raise KeyError(f"a prediction has no component '{name}'")
        return getattr(self, name.replace(".", "_"))

    def to_frame(self) -> Any:
        """R's `as.data.frame` of the list: a row for each prediction."""
        columns: dict[str, Any] = {}
        for name, value in self.components().items():
            if np.ndim(value) == 2:
                columns |= {f"{name}.{column}": value[column] for column in value.columns}
            else:
                columns[name] = value
        return pd.DataFrame(columns)

    def components(self) -> dict[str, Any]:
        return {name: self[name] for name in _COMPONENTS if self[name] is not None}


def numbered_as_in_r(rows: Any, counts_from_zero: bool) -> Any:
    """A result by row under the labels that R would print."""
    is_shifted = counts_from_zero and pd.api.types.is_integer_dtype(rows.index)
    return rows.set_axis(rows.index + 1) if is_shifted else rows


@render.register
def _(prediction: Prediction) -> str:
    paragraphs = []
    for name, value in prediction.components().items():
        if isinstance(value, pd.DataFrame):
            text = matrix_text(numbered_as_in_r(value, prediction.counts_from_zero))
            if "constant" in vars(value):
                text += f'\nattr(,"constant")\n{vector_text([value.constant])}'
        elif isinstance(value, pd.Series):
            is_named = name != "se.fit" or prediction.names_errors
            shown = numbered_as_in_r(value, prediction.counts_from_zero)
            text = vector_text(shown if is_named else value.to_numpy())
        else:
            text = vector_text([value]) if np.isscalar(value) else repr(value)
        paragraphs.append(f"${name}\n{text}\n")
    return "\n".join(paragraphs)
