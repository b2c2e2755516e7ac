"""`plot` of vectors and formulas, and what adds to a plot: `lines`, `points` and `abline`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.caller import Caller
from rmle.conditions import match_arg, require, warn
from rmle.diagnostics.effects import in_memory
from rmle.formatting import sort_text
from rmle.formulas.evaluate import Scope
from rmle.formulas.learning import learn_frame
from rmle.generics import coef, plot
from rmle.models.fit import Regression
from rmle.plots.axes import current_axes, label_axes, one_or_all, panel_axes
from rmle.plots.marks import MOST_MARKS, draw_line, draw_points, draw_spikes, draw_straight
from rmle.plots.smoothing import Curve
from rmle.plots.spines import draw_spines
from rmle.plots.styles import Style, colour, recycled
from rmle.sources.opening import open_source

_TYPES = ("p", "l", "b", "o", "h", "s", "S", "n")
_STEPS = {"s": "steps-post", "S": "steps-pre"}
_MOST_BOXES = 200
_YEARS = range(1500, 2200)


class _Pair(NamedTuple):
    """Two Series, named as their axes are to be, and the type that suits them."""

    x: pd.Series
    y: pd.Series
    type: str = "p"
    is_formula: bool = False


def _named(values: Any, default: str) -> pd.Series:
    name = getattr(values, "name", None) or Caller().name_of(values, default)
    if np.ndim(values) == 2 and np.shape(values)[1] == 1:
        values = np.ravel(values)
    if np.ndim(values) > 1:
        raise ValueError(f"'{name}' has the shape {np.shape(values)}; draw one column at a time")
    series = pd.Series(values, name=str(name)).infer_objects()
    return series.dt.to_timestamp() if isinstance(series.dtype, pd.PeriodDtype) else series


def _pairs(x: Any, y: Any, data: Any, subset: Any, style: Style) -> tuple[list[_Pair], Style]:
    if isinstance(x, str):
        return _formula_pairs(x, y if data is None else data, subset, style)
    if data is not None or subset is not None:
        raise TypeError("'data' and 'subset' go with a formula, as in plot(\"y ~ x\", data=d)")
    if y is None and isinstance(x, Curve):
        x = x.to_frame()
    if y is None and np.ndim(x) == 2 and np.shape(x)[1] == 2:
        table = pd.DataFrame(x)
        x, y = table.iloc[:, 0], table.iloc[:, 1]
    if y is not None:
        pair = _Pair(_named(x, "x"), _named(y, "y"))
        if len(pair.x) != len(pair.y):
            raise ValueError(f"'x' and 'y' lengths differ: {len(pair.x)} and {len(pair.y)}")
        return [pair], style
    y = _named(x, "y")
    if _is_time(y.index):
        return [_Pair(_named(y.index.rename("Time"), ""), y, "l")], style
    return [_Pair(pd.Series(np.arange(1, len(y) + 1), name="Index"), y)], style


def _is_time(index: pd.Index) -> bool:
    """Whether a Series stands for R's `ts`: it is labelled by dates, years or parts of years."""
    if isinstance(index, pd.RangeIndex):
        return index.start in _YEARS
    return isinstance(index, pd.DatetimeIndex | pd.PeriodIndex) or index.dtype.kind == "f"


def _formula_pairs(formula: str, data: Any, subset: Any, style: Style) -> tuple[list[_Pair], Style]:
    scope = Scope(open_source(data), Caller().variables)
    frame = learn_frame(formula, scope, subset=subset, na_action="na.pass")
    schema = frame.schema
    if not (schema.response and schema.predictors) or any(e.width for e in schema.inputs()):
        raise ValueError(
            f'a formula to draw has vectors on both sides, as "y ~ x": not "{formula}"'
        )
    if frame.part and (chosen := frame.part.chosen) is not None:
        each = {key: getattr(style, key) for key in ("col", "pch", "cex")}
        style = replace(
            style, **{k: recycled(v, chosen.max() + 1)[chosen] for k, v in each.items()}
        )
    table = in_memory(frame.to_pandas())
    columns = range(1, 1 + len(schema.predictors))
    return [
        _Pair(table.iloc[:, place], table.iloc[:, 0], is_formula=True) for place in columns
    ], style


def _levels(values: pd.Series) -> pd.Categorical | None:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return pd.Categorical(values)
    if pd.api.types.is_string_dtype(values.dtype):
        return pd.Categorical(values, sort_text(list(values.dropna().unique())))
    return None


def _positions(axis: Any, values: pd.Series) -> Floats:
    """Numbers along an axis: dates as matplotlib counts them, and levels from 1."""
    if (factor := _levels(values)) is not None:
        return np.where(factor.codes < 0, np.nan, factor.codes + 1.0)
    if values.dtype.kind == "M":
        dates = values.dt.tz_localize(None).to_numpy()
        axis.update_units(dates)
        locator = require("matplotlib.dates", "plot", "plotting").AutoDateLocator(maxticks=7)
        axis.set_major_locator(locator)
        return np.asarray(axis.convert_units(dates), dtype=float)
    return values.to_numpy(dtype=float, na_value=np.nan)


def _draw(ax: Any, pair: _Pair, type: str, style: Style) -> None:
    x, y = _positions(ax.xaxis, pair.x), _positions(ax.yaxis, pair.y)
    if type == "n":
        ax.plot(x, y, linestyle="None")
    if type == "h":
        draw_spikes(ax, x, y, style)
    if type in "lbosS":
        draw_line(ax, x, y, style, _STEPS.get(type, "default"))
    if type == "b" and len(x) <= MOST_MARKS:
        # Discs of the background leave R's gaps between the line and its points.
        size = 10 * float(np.max(style.cex))
        ax.plot(x, y, "o", color=ax.get_facecolor(), markersize=size, markeredgewidth=0)
    if type in "pbo":
        drawn = len(ax.collections)
        draw_points(ax, x, y, style, shades=type == "p")
        for marks in ax.collections[drawn:]:
            marks.set_zorder(2 if type == "p" else 2.1)


def _draw_boxes(ax: Any, factor: pd.Categorical, y: Floats, fills: Any) -> None:
    """Tukey's boxes: hinges at the medians of the halves, and whiskers within 1.5 boxes."""
    boxes, places = [], []
    for code, group in pd.Series(y).groupby(np.where(np.isnan(y), -1, factor.codes)):
        if code < 0:
            continue
        values = np.sort(group.to_numpy())
        half = (len(values) + 1) // 2
        low, high = np.median(values[:half]), np.median(values[-half:])
        inside = (values >= low - 1.5 * (high - low)) & (values <= high + 1.5 * (high - low))
        ends = {"whislo": values[inside][0], "whishi": values[inside][-1]}
        boxes.append({"q1": low, "med": np.median(values), "q3": high, **ends})
        places.append(code + 1)
        draw_points(ax, np.full((~inside).sum(), code + 1.0), values[~inside], Style())
    drawn = ax.bxp(
        boxes,
        places,
        widths=0.8,
        patch_artist=True,
        showfliers=False,
        manage_ticks=False,
        medianprops={"color": "black", "linewidth": 2.5, "solid_capstyle": "butt"},
        whiskerprops={"linestyle": "--"},
    )
    for box, place in zip(drawn["boxes"], places):
        box.set_facecolor(colour(recycled(fills, place)[-1]))


def _suits_spines(pair: _Pair, response: pd.Categorical) -> bool:
    is_grouped = pair.is_formula or _levels(pair.x) is not None
    return is_grouped and pair.x.dtype.kind != "M" and len(response.categories) <= _MOST_BOXES


def plot_xy(
    x: Any,
    y: Any = None,
    type: str | None = None,
    xlim: Any = None,
    ylim: Any = None,
    log: str = "",
    main: str | None = None,
    sub: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    *,
    data: Any = None,
    subset: Any = None,
    ax: Any = None,
    **style: Any,
) -> Any:
    """`y` against `x`, a vector against its positions, or a formula's response against each term.

    A factor on the horizontal axis gives box plots, and one on the left of a formula a spine plot.
    Returns the Axes, or an array of them.
    """
    type = type and match_arg("type", type, _TYPES)
    if log not in ("", "x", "y", "xy", "yx"):
        raise ValueError(f"'log' should be 'x', 'y' or 'xy', not {log!r}")
    pairs, look = _pairs(x, y, data, subset, Style.of("plot", style))
    factors = [_levels(pair.x) for pair in pairs]
    for pair, factor in zip(pairs, factors):
        if factor is not None and len(factor.categories) > _MOST_BOXES:
            raise ValueError(
                f"'{pair.x.name}' has {len(factor.categories):,} levels, and at most {_MOST_BOXES} "
                "boxes are drawn; convert it to numbers, or merge levels"
            )
    axes = panel_axes(len(pairs), ax)
    for own, pair, factor in zip(axes, pairs, factors):
        own.set(**{f"{side}scale": "log" for side in log})
        below = "\n".join(filter(None, [str(pair.x.name) if xlab is None else xlab, sub]))
        label_axes(own, main, below, str(pair.y.name) if ylab is None else ylab, xlim, ylim)
        response = _levels(pair.y)
        if response is not None and type is None and _suits_spines(pair, response):
            groups = _positions(own.xaxis, pair.x) if factor is None else factor
            draw_spines(own, groups, response, style.get("col"))
            label_axes(own, xlim=xlim, ylim=ylim)
            continue
        if factor is None or type is not None:
            _draw(own, pair, type or pair.type, look)
        else:
            _draw_boxes(own, factor, _positions(own.yaxis, pair.y), style.get("col", "lightgray"))
        for axis, levels in ((own.xaxis, factor), (own.yaxis, response)):
            if levels is not None and len(levels.categories) <= _MOST_BOXES:
                names = list(map(str, levels.categories))
                axis.set_ticks(range(1, len(names) + 1), names, parse_math=False)
    return one_or_all(axes)


for _kind in (list, tuple, range, str, np.ndarray, pd.Series, pd.Index, pd.DataFrame, Curve):
    plot.register(_kind, plot_xy)
plot.register(pd.Categorical, plot_xy)


def _add(verb: str, x: Any, y: Any, type: str, data: Any, ax: Any, given: dict[str, Any]) -> Any:
    subset, type = given.pop("subset", None), match_arg("type", type, _TYPES)
    pairs, style = _pairs(x, y, data, subset, Style.of(verb, given))
    if len(pairs) > 1:
        raise ValueError(f'{verb}() takes a formula with one variable on the right, not "{x}"')
    ax = current_axes(verb, ax)
    _draw(ax, pairs[0], type, style)
    return ax


def lines(
    x: Any, y: Any = None, type: str = "l", *, data: Any = None, ax: Any = None, **style: Any
) -> Any:
    """Join points on the last plot, or on `ax`, and return the Axes.

    `x` and `y` are as for `plot`; `x` may come from `lowess`. `col`, `lty` and `lwd` are R's.
    """
    return _add("lines", x, y, type, data, ax, style)


def points(
    x: Any, y: Any = None, type: str = "p", *, data: Any = None, ax: Any = None, **style: Any
) -> Any:
    """Add points to the last plot, or to `ax`, with R's `col`, `pch` and `cex`; return the Axes."""
    return _add("points", x, y, type, data, ax, style)


def abline(
    a: Any = None,
    b: float | None = None,
    h: Any = None,
    v: Any = None,
    reg: Any = None,
    coef: Any = None,
    *,
    ax: Any = None,
    **style: Any,
) -> Any:
    """Add straight lines to the last plot, or to `ax`, and return the Axes.

    Give an intercept `a` and slope `b`, a fit or its coefficients, heights `h`, or places `v`.
    """
    look = Style.of("abline", style)
    source = next((each for each in (reg, coef, a) if each is not None), None)
    if source is None and h is None and v is None:
        raise ValueError("abline() needs a fit, 'a' and 'b', 'h' or 'v'")
    line = None if source is None else _intercept_and_slope(source, b)
    ax = current_axes("abline", ax)
    if line:
        draw_straight(ax, *line, look)
    for places, draw in ((h, ax.axhline), (v, ax.axvline)):
        places = np.ravel([] if places is None else places)
        for place, col in zip(places, recycled(look.col, len(places))):
            draw(place, **replace(look, col=col).line())
    return ax


def _intercept_and_slope(source: Any, slope: float | None) -> tuple[float, float]:
    if isinstance(source, Regression):
        values = [*coef(source)] if source.design.has_intercept else [0, *coef(source)]
        values += [0] * (len(values) == 1)
    else:
        values = [*np.ravel(source), *([] if slope is None else [slope])]
    if len(values) < 2 or not np.isfinite(values[:2]).all():
        raise ValueError(
            f"'a' and 'b' must be specified and finite, not {list(map(float, values))}"
        )
    if len(values) > 2:
        warn(f"only using the first two of {len(values)} regression coefficients")
    return values[0], values[1]
