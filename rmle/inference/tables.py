"""What the tables of `anova`, `drop1` and `step` share: tail areas, headings and assembly."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rmle.arrays import Floats
from rmle.formatting import AnovaTable
from rmle.language.deparse import deparse
from rmle.models.fit import Regression, labels


@dataclass(frozen=True, repr=False, eq=False)
class PlainTable(AnovaTable):
    """A table that MASS prints as a data frame under a heading, with blanks for missing cells."""

    @property
    def iloc(self) -> Any:
        return self.to_frame().iloc


def table_of(
    heading: Sequence[str], rows: Sequence[str], columns: Mapping[str, Any], nan_cells: Any = None
) -> AnovaTable:
    values = np.column_stack([np.asarray(column, dtype=float) for column in columns.values()])
    frame = pd.DataFrame(values, labels(rows), labels(columns), copy=False)
    return AnovaTable(tuple(heading), frame, nan_cells)


def falls(values: Any) -> Floats:
    """How far each value lies below the one before; NaN for the first."""
    values = np.asarray(values, dtype=float)
    return np.append(np.nan, values[:-1] - values[1:])


def testable(statistics: Floats | float, df: Floats | float) -> Floats:
    """The statistics, with NaN where there are no degrees of freedom or the sign is wrong."""
    return np.where((df != 0) & (statistics >= 0), statistics, np.nan)


def chisq_tail(statistics: Floats | float, df: Floats | float) -> Floats:
    return special.chdtrc(np.abs(df), testable(statistics, df))


def f_tail(statistics: Floats | float, df: Floats | float, df_scale: Any) -> Floats:
    if np.ndim(df_scale) == 0 and math.isinf(df_scale):
        return chisq_tail(statistics * np.abs(df), df)
    return special.fdtrc(np.abs(df), df_scale, testable(statistics, df))


def response_text(fit: Regression) -> str:
    assert fit.terms.response is not None
    return deparse(fit.terms.response)
