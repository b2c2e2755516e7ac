"""Forecasts from an ARIMA fit, and their printed form."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rmle import formatting, generics
from rmle.arrays import Floats
from rmle.conditions import listing, warn
from rmle.timeseries.estimation import check_memory
from rmle.timeseries.fit import Arima
from rmle.timeseries.innovations import Innovations
from rmle.timeseries.polynomials import ONE
from rmle.timeseries.series import (
    Series,
    column_labels,
    flag,
    read_columns,
    times_in_years,
    whole_number,
)

_SEASON_NAMES = {
    4: ["Qtr1", "Qtr2", "Qtr3", "Qtr4"],
    12: ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
}


@dataclass(frozen=True, repr=False, eq=False)
class Forecast(generics.Printed):
    """Forecasts `pred` and their standard errors `se`, labelled by the times ahead.

    `start` and `frequency` are R's: the first time, counted in steps, and the steps in a year.
    """

    pred: pd.Series
    se: pd.Series
    start: int
    frequency: int

    def to_frame(self) -> pd.DataFrame:
        """The columns `pred` and `se`."""
        return pd.DataFrame({"pred": self.pred, "se": self.se})


@generics.predict.register
def predict_arima(
    object: Arima, n_ahead: int | None = None, newxreg: Any = None, se_fit: bool = True
) -> Forecast | pd.Series:
    """Forecast `n_ahead` steps: by default one, or one for each row of `newxreg`.

    As in R, the standard errors take the coefficients as known.
    """
    fit, orders = object, object.orders
    new = _new_regressors(fit, newxreg)
    if n_ahead is None:
        n_ahead = 1 if new is None else len(new)
    n_ahead = whole_number("n_ahead", n_ahead, least=1)
    check_memory(orders, len(fit.data.values) + n_ahead)
    if new is None:
        new = np.empty((n_ahead, 0))
    if len(new) < n_ahead:
        raise ValueError(f"'newxreg' has {len(new)} rows; give one for each of {n_ahead} steps")
    coefficients, origin = fit.estimate.coefficients, fit.estimate.origin
    for part, label in (("ma", "MA"), ("sma", "seasonal MA")):
        if orders.growth(coefficients, part) > 1:
            warn(f"{label} part of model is not invertible")
    columns = np.column_stack([np.ones((n_ahead, int(fit.intercept))), new[:n_ahead]])
    errors, deviations = _forecast_errors(fit, n_ahead)
    index = fit.data.following(n_ahead)
    pred = pd.Series(
        errors + origin[0] + (columns - origin[1:]) @ coefficients[orders.size :], index
    )
    if not flag("se_fit", se_fit, True):
        return pred
    se = pd.Series(deviations * np.sqrt(fit.sigma2), index)
    return Forecast(pred, se, *_next_time(fit.data))


def _forecast_errors(fit: Arima, count: int) -> tuple[Floats, Floats]:
    """Forecasts of the series less its regression, and their deviations for unit innovations."""
    orders, coefficients = fit.orders, fit.estimate.coefficients
    (ar, ma), delta = orders.expand(coefficients), orders.delta
    if max(orders.growth(coefficients, part) for part in ("ar", "sar")) >= 1:
        # A conditional fit need not be stationary; its AR part then starts as differencing does.
        ar, delta = ONE, np.convolve(ar, delta)
    extended = np.append(fit.estimate.errors, np.full(count, np.nan))
    innovations = Innovations(
        np.isnan(extended), len(ar) - 1, len(ma) - 1, delta, fit.settings.kappa
    )
    whitener = innovations.whitener(ar, ma)
    if whitener is None:
        raise ValueError(f"the forecast variance overflows within {count} steps; lower 'n_ahead'")
    errors = whitener.standardize(np.nan_to_num(extended)) * whitener.deviations
    return -errors[-count:], whitener.deviations[-count:]


def _new_regressors(fit: Arima, newxreg: Any) -> Floats | None:
    wanted = list(fit.regressors)
    if newxreg is None and not wanted:
        return None
    # R goes by position alone, which is wrong when the same names come in another order.
    labels = {str(label): label for label in column_labels(newxreg)}
    if labels.keys() & set(wanted):
        if absent := [name for name in wanted if name not in labels]:
            raise ValueError(f"'newxreg' lacks {listing(absent)}; give their future values")
        newxreg = {name: np.atleast_1d(newxreg[labels[name]]) for name in wanted}
    columns = np.empty((0, 0)) if newxreg is None else read_columns(newxreg, "newxreg")
    if columns.shape[1] != len(wanted):
        raise ValueError(
            f"'xreg' and 'newxreg' have different numbers of columns, {len(wanted)} and "
            f"{columns.shape[1]}; "
            + (f"give future values of {listing(wanted)}" if wanted else "leave 'newxreg' out")
        )
    return columns


def _next_time(data: Series) -> tuple[int, int]:
    times, index = times_in_years(data.index), data.index
    if times is not None and (per_year := data.per_year):
        return round(times[-1] * per_year) + 1, per_year
    # Python's default labels count from 0, where R's times count from 1.
    counts = index.dtype.kind in "iuf" and index[0] != 0 and (np.diff(index) == 1).all()
    return (int(index[-1]) if counts else len(index)) + 1, 1


@generics.render.register
def _forecast_text(forecast: Forecast) -> str:
    return "\n".join(
        f"${name}\n{_series_text(values.to_numpy(), forecast.start, forecast.frequency)}\n"
        for name, values in (("pred", forecast.pred), ("se", forecast.se))
    )


def _series_text(values: Floats, start: int, frequency: int) -> str:
    """R's `print` of a time series: a calendar for months and quarters, and otherwise a vector."""
    first, last = divmod(start, frequency), divmod(start + len(values) - 1, frequency)
    if frequency not in _SEASON_NAMES:
        ends = [f"c({t[0]}, {t[1] + 1})" if frequency > 1 else str(t[0]) for t in (first, last)]
        heading = f"Time Series:\nStart = {ends[0]} \nEnd = {ends[1]} \nFrequency = {frequency} "
        return f"{heading}\n{formatting.vector_text(values)}"
    cells, seasons = formatting.format_numbers(values), _SEASON_NAMES[frequency]
    if first[0] == last[0]:
        seasons = seasons[first[1] : last[1] + 1]
    else:
        cells = [""] * first[1] + cells + [""] * (frequency - 1 - last[1])
    table = np.reshape(cells, (-1, len(seasons)))
    years = range(first[0], last[0] + 1)
    return formatting.matrix_text(table, years, seasons, quote=False, right=True)
