"""The text of MASS's own results: the summary of `glm_nb`, and its plain tables."""

from __future__ import annotations

import math

from rmle.formatting import format_numbers, matrix_text, round
from rmle.generics import render
from rmle.inference.negative_binomial import NegativeBinomialSummary
from rmle.inference.tables import PlainTable
from rmle.printing.regressions import glm_summary_text


@render.register
def _(summary: NegativeBinomialSummary) -> str:
    fit = summary.fit
    has_error = 0 < fit.SE_theta < math.inf
    decimals = max(2 - math.floor(math.log10(fit.SE_theta)), 0) if has_error else 0

    def shown(value: float, places: int = decimals) -> str:
        return format_numbers([round(value, places)], nsmall=decimals, na="NaN")[0]

    lines = [
        glm_summary_text(summary),
        "",
        f"              Theta:  {shown(fit.theta)} ",
        f"          Std. Err.:  {shown(fit.SE_theta)} ",
    ]
    if fit.th_warn:
        lines.append(f"Warning while fitting theta: {fit.th_warn} ")
    return "\n".join([*lines, "", f" 2 x log-likelihood:  {shown(fit.twologlik, 3)} "])


@render.register
def _(result: PlainTable) -> str:
    table = result.table
    columns = [
        format_numbers(column.to_numpy(), na="") if column.dtype.kind in "fi" else list(column)
        for _, column in table.items()
    ]
    cells = [list(row) for row in zip(*columns)]
    body = matrix_text(cells, table.index, table.columns, quote=False, right=True)
    return "\n".join([*result.heading, body])
