"""A Wald test and an interval for each coefficient, under any covariance."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rmle.companions.estimates import estimates_of, residual_df
from rmle.criteria import wald_interval
from rmle.formatting import AnovaTable, coefficient_table_text
from rmle.generics import coef, confint, df_residual, render
from rmle.inference.summary import wald_table
from rmle.models.fit import GlmFit, labels


@dataclass(frozen=True, repr=False, eq=False)
class EstimateTable(AnovaTable):
    """Estimates with their standard errors. `result["x", "Estimate"]` is a cell."""

    @property
    def iloc(self) -> Any:
        return self.to_frame().iloc

    @property
    def loc(self) -> Any:
        return self.to_frame().loc

    def __getitem__(self, key: Any) -> Any:
        return self.loc[key] if isinstance(key, tuple) else self.table[key].copy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.table.to_numpy(dtype, copy=True)


@dataclass(frozen=True, repr=False, eq=False)
class CoefTest(EstimateTable):
    """The result of `coeftest`. `df` is infinite for z tests."""

    df: float = math.inf


@render.register
def _(result: EstimateTable) -> str:
    return coefficient_table_text(result.table, nan_cells=result.nan_cells)


@render.register
def _(result: CoefTest) -> str:
    body = coefficient_table_text(result.table, nan_cells=result.nan_cells)
    return "\n".join([*result.heading, body, ""])


def _test_df(fit: Any, df: Any) -> float:
    if df is None:
        df = math.inf if isinstance(fit, GlmFit) else residual_df(fit)
    elif not isinstance(df, Real):
        raise TypeError(f"'df' must be a number, or np.inf for z tests, not {df!r}")
    return df if df > 0 else math.inf


def coeftest(x: Any, vcov: Any = None, df: float | None = None, **arguments: Any) -> CoefTest:
    """A t or z test of each coefficient of any model that has `coef` and `vcov`.

    Args:
        x: The fit.
        vcov: A covariance matrix, or a function of the fit such as `vcovHC`.
        df: The degrees of freedom of t tests; 0 or infinity gives z tests. By default an `lm` has
            t tests, and every other model z tests.
        **arguments: Passed to the function `vcov`, such as `type="HC1"` or `cluster="~ firm"`.
    """
    df, estimates = _test_df(x, df), estimates_of(x, vcov, arguments)
    table = wald_table(estimates.values, estimates.errors(), estimates.names, df)
    heading = (f"\n{'z' if math.isinf(df) else 't'} test of coefficients:\n",)
    return CoefTest(heading, table, ~np.isnan(estimates.values)[:, None], df)


def coefci(
    x: Any,
    parm: Any = None,
    level: float = 0.95,
    vcov: Any = None,
    df: float | None = None,
    **arguments: Any,
) -> pd.DataFrame:
    """Wald intervals at `level` for the coefficients `parm`; the rest is as for `coeftest`."""
    estimates = estimates_of(x, vcov, arguments)
    values = pd.Series(estimates.values, labels(estimates.names))
    with np.errstate(invalid="ignore"):
        return wald_interval(values, estimates.covariance, parm, level, _test_df(x, df))


@confint.register
def _(object: CoefTest, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    variances = np.diag(np.square(object["Std. Error"]))
    return wald_interval(coef(object), variances, parm, level, object.df)


@coef.register
def _(object: EstimateTable) -> pd.Series:
    return object["Estimate"].rename(None)


@df_residual.register
def _(object: CoefTest) -> float:
    return object.df
