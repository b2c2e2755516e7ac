"""Summaries of a column within the levels of factors, which the fit keeps."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.conditions import listing
from rmle.formulas.functions.factors import interaction, with_level_order
from rmle.formulas.functions.registry import r_function
from rmle.formulas.levels import with_learnt_levels
from rmle.formulas.variables import Variable
from rmle.language.values import Factor, vector_numbers

# R's name for each summary, and that of pandas.
GROUP_SUMMARIES = {"length": "size", "sd": "std"} | {
    name: name for name in ("max", "mean", "median", "min", "sum", "var")
}


def _by_level(x: Variable, groups: Factor, summary: str, na_rm: bool) -> Floats:
    if summary not in GROUP_SUMMARIES:
        raise ValueError(f"'FUN' must be one of {listing(GROUP_SUMMARIES)}, not '{summary}'")
    values = vector_numbers(x.whole())
    if len(values) != len(groups):
        raise ValueError(f"the lengths differ: {len(values)} and {len(groups)}")
    found = pd.Series(values).groupby(groups.codes).agg(GROUP_SUMMARIES[summary])
    by_level = found.reindex(range(len(groups.levels))).to_numpy(float, copy=True)
    if not na_rm and summary != "length":
        by_level[groups[np.isnan(values)].counts() > 0] = np.nan
    return by_level


@r_function("ave")
def ave(*variables: Variable, FUN: str = "mean") -> Variable:
    if len(variables) < 2:
        raise TypeError("ave() needs a variable and at least one factor, as in ave(x, f)")
    groups = interaction(*variables[1:], sep="\x1f", drop=True)
    by_level = _by_level(variables[0], groups.whole(), FUN, na_rm=False)
    return groups.map(partial(Factor.look_up, by_level=by_level, missing=np.nan))


@r_function("reorder")
def reorder(
    x: Variable, X: Variable, FUN: str = "mean", *, na_rm: bool = False, decreasing: bool = False
) -> Variable:
    x = with_learnt_levels(x)
    scores = _by_level(X, x.whole(), FUN, na_rm)
    places = np.argsort(-scores if decreasing else scores, kind="stable")
    return with_level_order(x, tuple(x.value.levels[place] for place in places), x.value.ordered)
