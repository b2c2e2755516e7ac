"""R's contrast matrices, with a row for each level.

`n` is the number of levels, or their names. Either a matrix or the function itself can be given
to a model, as in `contrasts={"f": contr_sum}`.
"""

from __future__ import annotations

from typing import Any

import pandas as pd

from rmle.formulas.functions.codings import contrast_levels
from rmle.formulas.variables import constant
from rmle.language.conversion import to_value
from rmle.preparation.bridge import prepare


def _table(function: str, n: Any, **settings: Any) -> pd.DataFrame:
    table = prepare(function, n=n, **settings)
    if isinstance(table.columns, pd.RangeIndex):
        table.columns = [str(place + 1) for place in table.columns]
    return table.set_axis(contrast_levels(constant(to_value(n, "n"))))


def contr_treatment(n: Any, base: int = 1, contrasts: bool = True) -> pd.DataFrame:
    """Each level against the level at place `base`, from 1; with `contrasts=False`, all dummies."""
    return _table("contr.treatment", n, base=base, contrasts=contrasts)


def contr_SAS(n: Any, contrasts: bool = True) -> pd.DataFrame:
    """Each of `n` levels against the last."""
    return _table("contr.SAS", n, contrasts=contrasts)


def contr_sum(n: Any, contrasts: bool = True) -> pd.DataFrame:
    """Each of `n` levels but the last against the mean of all, so that effects sum to zero."""
    return _table("contr.sum", n, contrasts=contrasts)


def contr_helmert(n: Any, contrasts: bool = True) -> pd.DataFrame:
    """Each of `n` levels, from the second, against the mean of those before it."""
    return _table("contr.helmert", n, contrasts=contrasts)


def contr_poly(n: Any) -> pd.DataFrame:
    """Orthonormal polynomials over `n` equally spaced levels: `.L`, `.Q`, `.C`, `^4` and so on."""
    return _table("contr.poly", n)
