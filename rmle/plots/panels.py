"""`plot` of a regression: R's six diagnostic panels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rmle.arrays import Floats
from rmle.conditions import require, warn
from rmle.diagnostics.effects import in_memory
from rmle.diagnostics.influence import Deletion, per_used_row
from rmle.formatting import format_number
from rmle.generics import plot
from rmle.models.fit import LinearFit, Regression
from rmle.models.rows import FittedRows
from rmle.plots.axes import label_axes, one_or_all, panel_axes
from rmle.plots.marks import draw_line, draw_points, draw_spikes, draw_straight, label_points
from rmle.plots.quantiles import expected_quantiles, quartile_line
from rmle.plots.smoothing import smooth_line
from rmle.plots.styles import Style

_MEASURES = ["eta", "residual", "standard", "pearson", "hat", "cook", "cell"]
_GUIDE, _CONTOUR, _SMOOTH = Style("gray", lty=3), Style(8, lty=2), Style(2, lwd=1.3)
_MOST_ROWS_NAMED = 20


@dataclass(frozen=True)
class _Panels:
    """The measures of each row, and how the user wants them drawn. A method draws a panel."""

    fit: Regression
    rows: pd.DataFrame
    labels: Any
    id_n: int
    cex_id: float
    iter_smooth: int | None
    has_qqline: bool
    cook_levels: Sequence[float]
    style: Style

    def __getitem__(self, measure: str) -> Floats:
        return self.rows[measure].to_numpy()

    def wording(self, linear: str, generalized: str) -> str:
        return linear if isinstance(self.fit, LinearFit) else generalized

    def scatter(self, ax: Any, x: Floats, y: Floats, extremity: Floats) -> None:
        draw_points(ax, x, y, self.style)
        if self.iter_smooth is not None:
            draw_line(ax, *smooth_line(x, y, 2 / 3, self.iter_smooth), _SMOOTH)
        self.name_extremes(ax, x, y, extremity)

    def name_extremes(self, ax: Any, x: Floats, y: Floats, extremity: Floats) -> None:
        sizes = pd.Series(np.where(np.isfinite(x + y), np.abs(extremity), np.nan))
        rows = sizes.dropna().nlargest(self.id_n).index.to_numpy()
        label_points(ax, x[rows], y[rows], [str(self.labels[row]) for row in rows], self.cex_id)

    def residuals(self, ax: Any) -> str:
        ax.set_ymargin(0.1)
        ax.axhline(0, **_GUIDE.line())
        self.scatter(ax, self["eta"], self["residual"], self["residual"])
        label_axes(ax, None, self.across(), self.wording("Residuals", "Pearson Residuals"))
        return "Residuals vs Fitted"

    def across(self) -> str:
        return self.wording("Fitted values", "Predicted values")

    def quantiles(self, ax: Any) -> str:
        y, quantile = self["standard"], special.ndtri
        if not isinstance(self.fit, LinearFit):
            y, quantile = np.abs(y), lambda p: special.ndtri((1 + p) / 2)
        x = expected_quantiles(y, quantile)
        draw_points(ax, x, y, self.style, shades=False)
        self.name_extremes(ax, x, y, y)
        if self.has_qqline:
            draw_straight(ax, *quartile_line(y, quantile), Style("gray50", lty=3))
        side = self.wording("Standardized residuals", "|Std. Deviance resid.|")
        label_axes(ax, None, "Theoretical Quantiles", side)
        return "Q-Q Residuals"

    def scale_location(self, ax: Any) -> str:
        ax.update_datalim([(self["eta"][0], 0)])
        self.scatter(ax, self["eta"], np.sqrt(np.abs(self["pearson"])), self["pearson"])
        side = self.wording("√|Standardized residuals|", "√|Std. Pearson resid.|")
        label_axes(ax, None, self.across(), side)
        return "Scale-Location"

    def distances(self, ax: Any) -> str:
        numbers = np.arange(1.0, len(self.rows) + 1)
        draw_spikes(ax, numbers, self["cook"], self.style)
        self.name_extremes(ax, numbers, self["cook"], self["cook"])
        label_axes(ax, None, "Obs. number", "Cook's distance")
        return "Cook's distance"

    def has_constant_leverage(self) -> bool:
        return bool(np.ptp(self["hat"]) <= 1e-10 * self["hat"].mean())

    def leverage(self, ax: Any) -> str:
        ax.set_ymargin(0.1)
        ax.axhline(0, **_GUIDE.line())
        label_axes(ax, ylab=self.wording("Standardized residuals", "Std. Pearson resid."))
        if self.has_constant_leverage():
            return self.factor_levels(ax)
        ax.axvline(0, **_GUIDE.line())
        ax.update_datalim([(0, 0)])
        self.scatter(ax, self["hat"], self["pearson"], self["cook"])
        (low, high), right = ax.get_ylim(), ax.get_xlim()[1]
        label_axes(ax, xlab="Leverage", xlim=ax.get_xlim(), ylim=(low, high))
        hat, contour = np.linspace(right / 200, min(right, 1), 200), None
        for level in self.cook_levels:
            bound = np.sqrt(level * self.fit.rank * (1 - hat) / hat)
            for y in (bound, -bound):
                (contour,) = ax.plot(hat, y, **_CONTOUR.line())
                if low < y[-1] < high:
                    _margin_note(ax, level, (right, y[-1]), "0.55")
        if contour:
            look = {"frameon": False, "fontsize": "small", "labelcolor": "0.55"}
            ax.legend([contour], ["Cook's distance"], loc="lower left", **look)
        return "Residuals vs Leverage"

    def factor_levels(self, ax: Any) -> str:
        first, *others = _factors(self.fit).values()
        n_levels, width = len(first.levels), np.prod([float(len(each.levels)) for each in others])
        for edge in np.arange(n_levels + 1) * width - 0.5:
            ax.axvline(edge, **Style("gray", lty="longdash").line())
        self.scatter(ax, self["cell"], self["pearson"], self["pearson"])
        ax.set_xticks((np.arange(n_levels) + 0.5) * width - 0.5, first.levels, parse_math=False)
        label_axes(ax, xlab=f"Factor Level Combinations, by {first.label}")
        return "Constant Leverage:\nResiduals vs Factor Levels"

    def distance_and_leverage(self, ax: Any) -> str:
        ticker = require("matplotlib.ticker", "plot", "plotting")
        hat = np.where(self["hat"] < 1, self["hat"], np.nan)
        odds = hat / (1 - hat)
        ax.update_datalim([(0, 0)])
        self.scatter(ax, odds, self["cook"], self["cook"])
        right, top = ax.get_xlim()[1], ax.get_ylim()[1]
        round_numbers = ticker.MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values
        ticks = [tick for tick in round_numbers(0, np.nanmax(hat)) if tick < right / (1 + right)]
        ax.set_xticks([tick / (1 - tick) for tick in ticks], [f"{tick:g}" for tick in ticks])
        for size in round_numbers(0, np.nanmax(np.abs(self["pearson"]))):
            slope = size**2 / self.fit.rank
            draw_straight(ax, 0, slope, _CONTOUR)
            is_steep = slope * right > top
            _margin_note(
                ax, size, (top / slope, top) if is_steep else (right, slope * right), "0.4"
            )
        label_axes(ax, None, "Leverage hᵢᵢ", "Cook's distance")
        return "Cook's dist vs Leverage* hᵢᵢ/(1 − hᵢᵢ)"


_DRAW: dict[int, Callable[[_Panels, Any], str]] = {
    1: _Panels.residuals,
    2: _Panels.quantiles,
    3: _Panels.scale_location,
    4: _Panels.distances,
    5: _Panels.leverage,
    6: _Panels.distance_and_leverage,
}


def _margin_note(ax: Any, number: float, spot: tuple[float, float], shade: str) -> None:
    shift = (2, -3) if spot[0] == ax.get_xlim()[1] else (0, -9)
    look = {"textcoords": "offset points", "color": shade, "annotation_clip": False}
    ax.annotate(f"{number:g}", spot, shift, fontsize=8, **look)


def _factors(fit: Regression) -> dict[int, Any]:
    used = {variable for term in fit.design.terms for variable in term.variables}
    inputs = enumerate(fit.frame.schema.predictors)
    return {place: each for place, each in inputs if each.levels and place in used}


def _measures(fit: Regression) -> pd.DataFrame:
    deletion = Deletion.of(fit)
    sizes = {place: len(each.levels) for place, each in _factors(fit).items()}

    def measures(rows: FittedRows, hat: Floats) -> Floats:
        cell = np.zeros(len(hat))
        for place, size in sizes.items():
            cell = cell * size + rows.block.part.predictors[place][rows.block.rows]
        residual = rows.response_residuals() if deletion.is_linear else rows.pearson_residuals()
        scaled = deletion.standard(rows, hat), deletion.standard_pearson(rows, hat)
        return np.array([rows.eta, residual, *scaled, hat, deletion.cook(rows, hat), cell])

    table = in_memory(per_used_row(fit, measures, _MEASURES))
    return table[table["hat"].notna().to_numpy()] if fit.frame.pads else table


def _drawable_panels(panels: _Panels, which: list[int]) -> list[int]:
    """The panels that exist for this fit, with R's warnings about what is left out."""
    hat = panels["hat"]
    if set(which) - {1} and not np.isfinite(panels["pearson"]).any():
        raise ValueError("the fit is exact, so it has no standardized residuals; use which=1")
    if set(which) - {1, 4} and len(alone := np.flatnonzero(hat == 1)):
        names = ", ".join(str(panels.labels[row]) for row in alone[:_MOST_ROWS_NAMED])
        more = ", ..." * (len(alone) > _MOST_ROWS_NAMED)
        warn(f"not plotting observations with leverage one:\n  {names}{more}")
    if 5 in which and panels.has_constant_leverage() and not _factors(panels.fit):
        problem = (
            f"hat values (leverages) are all = {format_number(hat.mean())}\n and there are no "
            "factor predictors; no plot no. 5"
        )
        if which == [5]:
            raise ValueError(problem)
        warn(problem)
        return [number for number in which if number != 5]
    return which


@plot.register
def plot_regression(
    x: Regression,
    which: Any = (1, 2, 3, 5),
    caption: Any = None,
    *,
    sub_caption: str | None = None,
    main: str = "",
    ask: bool = False,
    id_n: int | None = 3,
    labels_id: Any = None,
    cex_id: float = 0.75,
    qqline: bool = True,
    cook_levels: Any = (0.5, 1),
    add_smooth: bool = True,
    iter_smooth: int | None = None,
    ax: Any = None,
    **style: Any,
) -> Any:
    """Draw the panels numbered in `which`, and return their Axes: one, or an array of them."""
    look, numbers = Style.of("plot", style), np.ravel(which).tolist()
    if not numbers or not set(numbers) <= set(_DRAW):
        raise ValueError(f"'which' must be in 1:6, not {which!r}")
    if ask:
        raise ValueError("'ask' is not supported: the panels share one figure; leave it out")
    if not 0 <= (id_n or 0) <= x.n_used:
        raise ValueError(f"'id_n' must be in {{0,..,{x.n_used}}}, not {id_n!r}")
    if not x.rank:
        raise ValueError("the model has no coefficients, and so no diagnostics; add a term")
    rows = _measures(x)
    labels = rows.index if labels_id is None else np.asarray(labels_id)
    if len(labels) != len(rows):
        raise ValueError(f"'labels_id' has {len(labels)} labels for {len(rows)} plotted rows")
    if iter_smooth is None:
        iter_smooth = 3 if isinstance(x, LinearFit) else 0
    smooth, levels = iter_smooth if add_smooth else None, np.ravel(cook_levels).tolist()
    panels = _Panels(x, rows, labels, int(id_n or 0), cex_id, smooth, qqline, levels, look)
    numbers = _drawable_panels(panels, sorted(set(numbers)))
    axes = panel_axes(len(numbers), ax)
    captions = None if caption is None else dict(enumerate(np.ravel(caption), 1))
    for own, number in zip(axes, numbers):
        title = _DRAW[number](panels, own)
        title = title if captions is None else captions.get(number, "")
        own.set_title("\n".join(filter(None, [main, title])), parse_math=False)
    if ax is None or sub_caption:
        call = f"{x.call.function}({x.formula})"
        call = call if len(call) <= 75 else f"{call[:75]} ..."
        text = call if sub_caption is None else sub_caption
        axes[0].figure.supxlabel(text, fontsize="medium", parse_math=False)
    return one_or_all(axes)
