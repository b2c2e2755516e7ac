"""`termplot`: each term of a regression against its variable."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.conditions import warn
from rmle.diagnostics.effects import chosen_terms, in_memory, term_values
from rmle.diagnostics.influence import regression
from rmle.formulas.evaluate import Scope
from rmle.formulas.schema import Input
from rmle.formulas.variables import Column
from rmle.language.deparse import deparse
from rmle.language.nodes import Call, Node, Symbol
from rmle.language.values import numbers
from rmle.models.fit import Regression
from rmle.models.rows import FittedRows
from rmle.plots.axes import label_axes, one_or_all, panel_axes
from rmle.plots.marks import draw_line, draw_points, draw_rug
from rmle.plots.smoothing import smooth_line
from rmle.plots.styles import Style, recycled

_BAR = 0.4


def _carrier(node: Node) -> Node:
    """The variable inside a term: the `x` of `log(x)`, `poly(x, 2)` or `I(1 / x)`."""
    if not isinstance(node, Call) or node.function in ("$", "[", "[["):
        return node
    inner = (_carrier(argument) for argument in node.args)
    return next((each for each in inner if isinstance(each, Symbol | Call)), node)


def _carrier_values(fit: Regression, node: Node) -> Floats:
    frame = fit.frame
    if (part := frame.part) is None:
        own = Input("x", Column(node.name), frozenset([node.name]))  # type: ignore[union-attr]
        schema = replace(frame.schema, extras={**frame.schema.extras, "x": own})
        streamed = replace(frame, schema=schema).per_row(lambda p: p.extras["x"].copy(), pad=False)
        return in_memory(streamed).to_numpy()
    values = numbers(Scope(frame.source, {}, frame.kept).evaluate(node).value)
    if values.ndim > 1:
        raise ValueError(f"'{deparse(node)}' is a matrix; choose other terms with terms=")
    values = values if part.chosen is None else values[part.chosen]
    return values if part.complete is None else values[part.complete]


def _term_table(
    fit: Regression, label: str, transform_x: bool
) -> tuple[pd.DataFrame, str, tuple[str, ...] | None]:
    """Each row's `x`, term, standard error and partial residual; the name of `x`; its levels."""
    (place,) = fit.design.keeping([label]).terms[-1].variables
    each, node = fit.frame.schema.predictors[place], fit.terms.variables[place]
    values, scale = term_values(fit, [label], with_errors=True), np.sqrt(fit.dispersion)

    def columns(rows: FittedRows) -> Floats:
        effect, unscaled = values(rows.block)[:, 0]
        x = np.atleast_2d(rows.block.part.predictors[place])[0, rows.block.rows]
        return np.array([x, effect, scale * unscaled, effect + rows.working_residuals()])

    table, carrier = in_memory(fit.per_row(columns, ["x", "y", "se", "partial"])), _carrier(node)
    if each.levels:
        return table.assign(x=table["x"] + 1), deparse(carrier), each.levels
    if not each.width and (transform_x or carrier is node):
        return table, label, None
    return table.assign(x=_carrier_values(fit, carrier)), deparse(carrier), None


def _distinct(table: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[np.unique(table["x"].to_numpy(), return_index=True)[1]]


def _values(table: pd.DataFrame, levels: tuple[str, ...] | None, se: bool) -> pd.DataFrame:
    table = _distinct(table)[["x", "y", "se"] if se else ["x", "y"]]
    if levels:
        table = table.assign(x=pd.Categorical.from_codes(table["x"].astype(int) - 1, levels))
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))


def _draw_term(ax: Any, x: Floats, y: Floats, is_factor: bool, style: Style) -> None:
    if is_factor:
        ax.hlines(y, x - _BAR, x + _BAR, **style.line())
    else:
        draw_line(ax, x, y, style)


def termplot(
    model: Any,
    *,
    partial_resid: bool = False,
    rug: bool = False,
    terms: Any = None,
    se: bool = False,
    xlabs: Any = None,
    ylabs: Any = None,
    main: Any = None,
    col_term: Any = 2,
    lwd_term: float = 1.5,
    col_se: Any = "orange",
    lty_se: Any = 2,
    lwd_se: float = 1,
    col_res: Any = "gray",
    cex: float = 1,
    pch: Any = 1,
    col_smth: Any = "darkred",
    lty_smth: Any = 2,
    span_smth: float = 2 / 3,
    smooth: bool | str | None = None,
    ylim: Any = "common",
    plot: bool = True,
    transform_x: bool = False,
    ax: Any = None,
) -> Any:
    """Draw each term of a fit, centred, against its variable; interactions are left out.

    `se` adds lines two standard errors away, and `partial_resid` the partial residuals, through
    which `smooth=True` draws a lowess line. `ylim` is "common", "free" or two numbers. Returns
    the Axes, or an array of them; with `plot=False`, a dict of tables with `x`, `y` and any `se`.
    """
    fit = regression("termplot", model)
    if smooth not in (None, False, True, "panel.smooth"):
        raise ValueError(f"'smooth' must be True, for R's panel.smooth, or None, not {smooth!r}")
    if isinstance(ylim, str) and ylim not in ("common", "free"):
        raise ValueError(f"'ylim' must be 'common', 'free' or two numbers, not {ylim!r}")
    crossed = {term.label for term in fit.design.terms if len(term.variables) > 1}
    labels = [label for label in chosen_terms(fit, terms) if label not in crossed]
    if not labels:
        raise ValueError("there is no term of one variable to draw; choose one with terms=")
    if crossed:
        warn("'model' appears to involve interactions: see the help page")
    tables = [_term_table(fit, label, transform_x) for label in labels]
    if not plot:
        return {name: _values(table, levels, se) for table, name, levels in tables}
    axes, term_style = panel_axes(len(labels), ax), Style(col_term, lwd=lwd_term)
    for place, (own, label, (table, name, levels)) in enumerate(zip(axes, labels, tables)):
        x, y, errors = _distinct(table)[["x", "y", "se"]].to_numpy().T
        places, partial = table["x"].to_numpy(), table["partial"].to_numpy()
        if partial_resid:
            draw_points(own, places, partial, Style(col_res, pch, cex))
        if partial_resid and smooth and not levels:
            draw_line(
                own, *smooth_line(places, partial, span_smth, 3), Style(col_smth, lty=lty_smth)
            )
        _draw_term(own, x, y, bool(levels), term_style)
        for sign in (-2, 2) if se else ():
            style = Style(col_se, lty=lty_se, lwd=lwd_se)
            _draw_term(own, x, y + sign * errors, bool(levels), style)
        if levels:
            own.set_xticks(range(1, len(levels) + 1), levels, parse_math=False)
        if rug:
            # Evenly spread ticks show how many rows a level has, and use up no random numbers.
            shifts = (np.arange(len(places)) * 0.618 % 1 - 0.5) * _BAR if levels else 0
            draw_rug(own, places + shifts, "x")
        texts = zip((main, xlabs, ylabs), (None, name, f"Partial for {label}"))
        chosen = [
            usual if given is None else recycled(given, place + 1)[-1] for given, usual in texts
        ]
        label_axes(own, *chosen)
    _share_limits(axes, ylim)
    return one_or_all(axes)


def _share_limits(axes: list[Any], ylim: Any) -> None:
    if isinstance(ylim, str):
        if ylim == "free":
            return
        ends = [own.get_ylim() for own in axes]
        ylim = np.min(ends), np.max(ends)
    for own in axes:
        own.set_ylim(ylim)
