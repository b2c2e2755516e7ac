"""Making factors and changing their levels.

A factor is a pandas categorical whose categories are strings, as R's levels are. A Series gives
a Series with the same index; a list or an array gives a `pandas.Categorical`.
"""

from __future__ import annotations

from typing import Any

import pandas as pd

from rmle.language.values import as_labels
from rmle.preparation.bridge import evaluate, prepare


def factor(
    x: Any,
    levels: Any = None,
    labels: Any = None,
    exclude: Any = None,
    ordered: bool | None = None,
) -> Any:
    """Turn a column into a factor, as R's `factor` does.

    Args:
        x: Numbers, text, logicals, dates or another factor.
        levels: The values to keep, in order; others become missing. The default is the distinct
            values, in R's order. The first level is a model's baseline.
        labels: Names for the levels, or one stem to be numbered. Equal names merge levels.
        exclude: Values to leave out. As in R, missing values then become the level "NA" unless
            they are listed too, so `exclude=[]` is R's `exclude = NULL`.
        ordered: Whether the levels are ordered. The default is whether they are in `x`.
    """
    return prepare("factor", x, levels=levels, labels=labels, exclude=exclude, ordered=ordered)


def ordered(x: Any, levels: Any = None, labels: Any = None) -> Any:
    """An ordered factor, which a model codes by polynomials. The arguments are `factor`'s."""
    return prepare("ordered", x, levels=levels, labels=labels)


def relevel(x: Any, ref: str | int) -> Any:
    """Put one level of a factor, or of text, first, so that it is a model's baseline.

    As in R, a string for `ref` is the level's name and a number its place, counted from 1.
    """
    return prepare("relevel", x, ref=ref)


def droplevels(x: Any) -> Any:
    """A factor without the levels that no row has, or a data frame with all its factors so."""
    if not isinstance(x, pd.DataFrame):
        return prepare("droplevels", x)
    result = x.copy()
    for place, dtype in enumerate(x.dtypes):
        if isinstance(dtype, pd.CategoricalDtype):
            result.isetitem(place, droplevels(x.iloc[:, place].array))
    return result


def levels(x: Any) -> list[str]:
    """The levels of a factor, in order. For any other column, those that `factor` would give."""
    return list(as_labels(evaluate("levels", x)[0]).levels)


def gl(
    n: int, k: int, length: int | None = None, labels: Any = None, ordered: bool = False
) -> pd.Categorical:
    """A factor of `n` levels, each repeated `k` times, with the pattern recycled to `length`."""
    return prepare("gl", n=n, k=k, length=length, labels=labels, ordered=ordered)


def interaction(*factors: Any, drop: bool = False, sep: str = ".", lex_order: bool = False) -> Any:
    """One factor with a level for each combination of the levels of several.

    Args:
        *factors: The columns to cross.
        drop: Leave out the combinations that no row has.
        sep: What joins the names of the levels.
        lex_order: Let the last factor vary fastest, not the first.
    """
    return prepare("interaction", *factors, drop=drop, sep=sep, lex_order=lex_order)


def cut(
    x: Any,
    breaks: Any,
    labels: Any = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: int = 3,
    ordered_result: bool = False,
) -> Any:
    """A factor of the intervals in which numbers fall, with R's labels, such as `(0,10]`.

    Args:
        x: Numbers. Those outside all the intervals become missing.
        breaks: The ends of the intervals, or how many equal ones to make.
        labels: Names for the intervals, or `False` for their numbers from 1.
        include_lowest: Close the outermost interval at its open end.
        right: Whether intervals include their right end rather than their left.
        dig_lab: The significant digits in a label.
        ordered_result: Make an ordered factor.
    """
    return prepare(
        "cut",
        x,
        breaks=breaks,
        labels=labels,
        include_lowest=include_lowest,
        right=right,
        dig_lab=dig_lab,
        ordered_result=ordered_result,
    )
