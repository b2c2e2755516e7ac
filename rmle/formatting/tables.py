"""Tables of estimates and tests, as R's `printCoefmat` shows them."""

from __future__ import annotations

import bisect
import math
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rmle.arrays import Floats, Mask
from rmle.formatting.layout import grid_text, label_texts
from rmle.formatting.numbers import EPSILON, format_numbers, format_pval
from rmle.formatting.rounding import round, zapsmall

SIGNIF_LEGEND = "---\nSignif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"

_STAR_LIMITS = (0.001, 0.01, 0.05, 0.1)
_STARS = ("***", "**", "*", ".", " ")


def significance_stars(p_values: Iterable[float]) -> list[str]:
    """R's mark for each p-value, from `***` to a space; an empty string for NaN."""
    return ["" if p != p else _STARS[bisect.bisect_left(_STAR_LIMITS, p)] for p in p_values]


def _estimate_decimals(estimates: Floats, digits: int) -> int:
    """The decimals that give the smallest estimate or standard error `digits` digits."""
    sizes = np.abs(estimates[np.isfinite(estimates) & (estimates != 0)])
    return max(1, digits - 1 - math.floor(math.log10(sizes.min()))) if sizes.size else 1


def _fill_columns(
    cells: NDArray[np.object_], columns: list[int], rounded: Floats, digits: int
) -> None:
    texts = np.array(format_numbers(rounded, digits), dtype=object)
    cells[:, columns] = texts.reshape(rounded.shape)


def coefficient_table_text(
    table: pd.DataFrame,
    digits: int = 5,
    *,
    signif_stars: bool = True,
    signif_legend: bool | None = None,
    dig_tst: int | None = None,
    cs_ind: Sequence[int] | None = None,
    tst_ind: Sequence[int] | None = None,
    zap_ind: Sequence[int] = (),
    has_pvalue: bool | None = None,
    p_values: bool | None = None,
    eps_pvalue: float = EPSILON,
    na_print: str = "NA",
    nan_cells: ArrayLike | None = None,
) -> str:
    """R's `printCoefmat`. Column positions count from 0, and `()` means none.

    `cs_ind` are the estimates and standard errors, which share a layout; `tst_ind` the test
    statistics, rounded to `dig_tst` decimals; `zap_ind` the columns that `zapsmall` cleans.
    The last column holds p-values if `has_pvalue`, by default when there are four columns or
    more and its name starts with `Pr(` or `p-value`.

    A missing cell is shown as `na_print`, or as `NaN` where `nan_cells` is true. That mask
    broadcasts against the table: `True` is every cell and `~aliased[:, None]` whole rows.
    """
    values = np.array(table.to_numpy(dtype=float, na_value=np.nan))
    headings = label_texts(table.columns)
    count = len(headings)
    if has_pvalue is None:
        has_pvalue = count >= 4 and headings[-1].startswith(("Pr(", "p-value"))
    if p_values and not has_pvalue:
        raise ValueError("'p_values' is true but 'has_pvalue' is not; set both or neither")
    p_values = has_pvalue if p_values is None else p_values
    dig_tst = max(1, min(5, digits - 1)) if dig_tst is None else dig_tst
    before_p = count - has_pvalue
    tests = list(range(before_p)[-1:] if tst_ind is None else tst_ind)
    estimates = list(range(before_p - len(tests)) if cs_ind is None else cs_ind)

    for column in zap_ind:
        values[:, column] = zapsmall(values[:, column], digits)
    cells = np.full(values.shape, "", dtype=object)
    shown = values.copy()
    # R leaves estimates blank when none of them is finite.
    if np.isfinite(block := values[:, estimates]).any():
        shown[:, estimates] = block = round(block, _estimate_decimals(block, digits))
        _fill_columns(cells, estimates, block, digits)
    if tests:
        _fill_columns(cells, tests, round(values[:, tests], dig_tst), digits)
    for column in set(range(before_p)).difference(estimates, tests):
        _fill_columns(cells, [column], values[:, [column]], digits)
    # An estimate that rounding has turned into zero is shown with its own layout instead.
    lost: Mask = (shown == 0) & (values != 0)
    lost[:, tests] = False
    if lost.any():
        cells[lost] = format_numbers(values[lost], max(1, digits - 1))
    if p_values:
        cells[:, -1] = format_pval(values[:, -1], dig_tst, eps_pvalue)
    missing = np.isnan(values)
    cells[missing] = na_print
    if nan_cells is not None:
        cells[missing & np.asarray(nan_cells, dtype=bool)] = "NaN"

    columns = [[heading, *column] for heading, column in zip(headings, cells.T.tolist())]
    starred = signif_stars and p_values and (values[:, -1] < _STAR_LIMITS[-1]).any()
    if starred:
        stars = significance_stars(values[:, -1].tolist())
        width = max(map(len, stars))
        columns.append(["", *(mark.ljust(width) for mark in stars)])
    margin = ["", *label_texts(table.index)] if len(values) else ["    "]
    text = grid_text(margin, columns, right=True, gap=1)
    return f"{text}\n{SIGNIF_LEGEND}" if starred and signif_legend in (None, True) else text
