"""`influence_measures`: all the measures in one table, with R's marks on unusual rows."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.diagnostics.effects import in_memory
from rmle.diagnostics.influence import Deletion, coefficient_changes, per_used_row, regression
from rmle.diagnostics.results import numbered_as_in_r
from rmle.distributions import qf
from rmle.formatting import format_numbers, frame_text, matrix_text, round
from rmle.generics import Printed, render, summary
from rmle.language.calls import ModelCall
from rmle.models.rows import FittedRows


@dataclass(frozen=True, repr=False, eq=False)
class InfluenceMeasures(Printed):
    """`infmat` has the measures of each row, and `is_inf` marks those that are unusual."""

    infmat: pd.DataFrame
    is_inf: pd.DataFrame
    call: ModelCall
    counts_from_zero: bool

    def to_frame(self) -> pd.DataFrame:
        return self.infmat.copy()


@dataclass(frozen=True, repr=False, eq=False)
class InfluentialRows(InfluenceMeasures):
    """The summary of `influence_measures`: only the rows that have a mark."""


def influence_measures(model: Any) -> InfluenceMeasures:
    """`dfbetas`, `dffits`, `covratio`, Cook's distance and leverage, side by side.

    With k coefficients and n rows, a row is marked if |dfbetas| > 1, |dffits| > 3√(k/(n-k)),
    |1 - covratio| > 3k/(n-k), Cook's distance is over the median of F(k, n-k), or leverage > 3k/n.
    `summary` of the result shows only those rows.
    """
    fit = regression("influence_measures", model)
    k, df = fit.rank, fit.df_residual
    if df < 1:
        raise ValueError("too few cases i with h_ii > 0), n < k: the fit is exact; drop a term")
    deletion, changes = Deletion.of(fit), coefficient_changes(fit, scaled=True)

    def measures(rows: FittedRows, hat: Floats) -> Floats:
        each = (changes, deletion.dffits, deletion.covratio, deletion.cook)
        return np.vstack([*(measure(rows, hat) for measure in each), hat])

    names = ["1_" if name == "(Intercept)" else name for name in fit.estimated_names]
    columns = [*(f"dfb.{name}" for name in _abbreviated(names)), "dffit", "cov.r", "cook.d", "hat"]
    table = in_memory(per_used_row(fit, measures, columns, [0] * k + [math.nan, 1, math.nan, 0]))
    limits = [1] * k + [3 * math.sqrt(k / df), 3 * k / df, qf(0.5, k, df), 3 * k / fit.n_used]
    centres = [0] * (k + 1) + [1, 0, 0]
    return InfluenceMeasures(
        table, (table - centres).abs() > limits, fit.call, fit.frame.counts_from_zero
    )


def _abbreviated(names: list[str]) -> list[str]:
    """R's `abbreviate`: four characters, or as many more as keep the names distinct."""
    short, clashing = list(names), range(len(names))
    for length in range(4, max(map(len, names), default=0) + 1):
        for place in clashing:
            short[place] = _shortened(names[place], length)
        clashing = np.flatnonzero(pd.Index(short).duplicated(keep=False))  # type: ignore[assignment]
    return short


def _shortened(name: str, length: int) -> str:
    """Drop vowels, lower-case letters, then anything, from the right and word ends first."""
    if len(name) <= length:
        return name
    for pattern in (r"[aeiou](?!\S)", "[aeiou]", r"[a-z](?!\S)", "[a-z]", r"\S"):
        droppable = re.compile(rf"(?<=\S){pattern}")
        for place in reversed(range(len(name))):
            if len(name.replace(" ", "")) > length and droppable.match(name, place):
                name = name[:place] + name[place + 1 :]
    while len(name) > length and " " in name:
        name = "".join(name.rsplit(" ", 1))
    return name


@summary.register
def _(object: InfluenceMeasures) -> InfluentialRows:
    marked = object.is_inf.any(axis=1).to_numpy()
    return InfluentialRows(
        object.infmat[marked], object.is_inf[marked], object.call, object.counts_from_zero
    )


def _heading(title: str, call: ModelCall) -> str:
    return f"{title} of\n\t {' '.join(call.lines())} :\n"


@render.register
def _(result: InfluenceMeasures) -> str:
    table = result.infmat.rename(columns=lambda name: re.sub(r"[^\w.]", ".", name))
    table["inf"] = np.where(result.is_inf.any(axis=1), "*", " ")
    body = frame_text(
        numbered_as_in_r(table, result.counts_from_zero),
        digits=3,
        na="NaN" if (table["hat"] == 1).any() else None,
    )
    return f"{_heading('Influence measures', result.call)}\n{body}"


@render.register
def _(result: InfluentialRows) -> str:
    heading = _heading("Potentially influential observations", result.call)
    table = numbered_as_in_r(result.infmat, result.counts_from_zero)
    if table.empty:
        return f"{heading}NONE"
    numbers = np.array(format_numbers(round(table.to_numpy().ravel(), 2), 2, na="NaN"))
    cells = np.char.add(numbers.reshape(table.shape), np.where(result.is_inf, "_*", ""))
    return f"{heading}\n{matrix_text(cells, table.index, table.columns, quote=False)}"
