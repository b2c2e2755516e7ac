"""Standardised columns, polynomials and splines.

These learn from the rows that they are given. To predict new rows, write them in the formula
instead, where the fit keeps what they learnt.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from rmle.preparation.bridge import prepare


def scale(x: Any, center: Any = True, scale: Any = True) -> Any:
    """Centre and scale a column, or each column of a matrix. Missing values are passed over.

    Args:
        x: A Series or DataFrame, which keeps its labels; anything else gives an array.
        center: `True` for the mean, `False` for none, or a number for each column.
        scale: `True` for the root mean square after centring (on n - 1), `False` for none, or
            a number for each column.
    """
    values = prepare("scale", x, center=center, scale=scale).to_numpy(copy=True)
    if isinstance(x, pd.DataFrame):
        return pd.DataFrame(values, x.index, x.columns)
    if isinstance(x, pd.Series):
        return pd.Series(values[:, 0], x.index, name=x.name)
    return values if np.ndim(x) == 2 else values[:, 0]


def poly(x: Any, *others: Any, degree: int = 1, raw: bool = False) -> pd.DataFrame:
    """Orthonormal polynomials of degree 1 to `degree`, in columns named as R's.

    Args:
        x: Numbers, with none missing unless `raw`.
        *others: The degree, as in `poly(x, 3)`, or more columns for a surface.
        degree: The highest degree.
        raw: Give plain powers.
    """
    return prepare("poly", x, *others, degree=degree, raw=raw)


def ns(
    x: Any,
    df: int | None = None,
    knots: Any = None,
    intercept: bool = False,
    Boundary_knots: Any = None,
) -> pd.DataFrame:
    """The basis of a natural cubic spline, as R's `splines::ns`.

    Args:
        x: Numbers. A missing one gives a missing row.
        df: The number of columns; the inner knots are then quantiles of `x`.
        knots: The inner knots, in place of `df`.
        intercept: Include the constant in the basis.
        Boundary_knots: The two points beyond which the spline is straight; by default the range.
    """
    return prepare("ns", x, df=df, knots=knots, intercept=intercept, Boundary_knots=Boundary_knots)


def bs(
    x: Any,
    df: int | None = None,
    knots: Any = None,
    degree: int = 3,
    intercept: bool = False,
    Boundary_knots: Any = None,
) -> pd.DataFrame:
    """The B-spline basis of pieces of some `degree`, as R's `splines::bs`. See `ns`."""
    return prepare(
        "bs",
        x,
        df=df,
        knots=knots,
        degree=degree,
        intercept=intercept,
        Boundary_knots=Boundary_knots,
    )
