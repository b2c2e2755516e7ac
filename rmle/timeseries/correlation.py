"""Sample autocorrelations, and the portmanteau tests built on them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rmle import formatting, generics
from rmle.arrays import Floats
from rmle.caller import Caller
from rmle.conditions import match_arg, refuse_unsupported
from rmle.timeseries.series import (
    Series,
    check_same_order,
    flag,
    name_of,
    read_series,
    whole_number,
)

_TITLES = {
    "correlation": "Autocorrelations",
    "covariance": "Autocovariances",
    "partial": "Partial autocorrelations",
}
# With more lags than this, Fourier transforms are quicker than a product for each lag.
_MOST_DIRECT_LAGS = 256


@dataclass(frozen=True, repr=False, eq=False)
class Acf(generics.Printed):
    """Estimates `acf` at each `lag`. Lags are in years for monthly or quarterly dates, as in R.

    `snames` holds the names of the two series of a `ccf`.
    """

    acf: Floats
    type: str
    n_used: int
    lag: Floats
    series: str
    snames: str | None = None

    def to_frame(self) -> pd.DataFrame:
        """The columns `lag` and `acf`."""
        return pd.DataFrame({"lag": self.lag, "acf": self.acf})


@generics.render.register
def _acf_text(result: Acf) -> str:
    values = result.acf if result.type == "covariance" else formatting.round(result.acf, 3)
    table = formatting.vector_text(values, formatting.format_numbers(result.lag, 3), digits=3)
    return f"\n{_TITLES[result.type]} of series '{result.series}', by lag\n\n{table}"


def acf(
    x: Any,
    lag_max: int | None = None,
    type: str = "correlation",
    plot: bool = True,
    na_action: str = "na.fail",
    demean: bool = True,
    **style: Any,
) -> Acf:
    """Estimate, and by default plot, the autocorrelations of one series.

    Args:
        x: The series.
        lag_max: The last lag, in observations; by default `10 log10(n)`.
        type: "correlation", "covariance" or "partial".
        plot: Whether to draw the correlogram, which `plot(result)` also does.
        na_action: "na.fail"; "na.pass" to use the complete pairs at each lag; or "na.omit" to
            drop missing values from the two ends.
        demean: Whether products are taken about the mean.
        style: `ax`, `ci`, `ci_type`, `ci_col`, `main`, `xlab`, `ylab`, `xlim` and `ylim`.
    """
    kind, name = match_arg("type", type, list(_TITLES)), name_of(x, Caller(), "x")
    series = read_series(x)
    (values,) = _usable([series.values], na_action, flag("demean", demean, True))
    first = int(kind == "partial")
    count = _last_lag(lag_max, len(values), 1, first)
    estimates = _covariances(values, values, count)
    if kind != "covariance":
        estimates = _correlations(estimates, estimates[0])
    if kind == "partial":
        estimates = _partial_correlations(estimates)
    result = Acf(estimates, kind, len(values), _lags(series, first, count), name)
    return _shown("acf", result, plot, style)


def pacf(
    x: Any, lag_max: int | None = None, plot: bool = True, na_action: str = "na.fail", **style: Any
) -> Acf:
    """Estimate, and by default plot, partial autocorrelations from lag 1. See `acf`."""
    return acf(x, lag_max, "partial", plot, na_action, **style)


def ccf(
    x: Any,
    y: Any,
    lag_max: int | None = None,
    type: str = "correlation",
    plot: bool = True,
    na_action: str = "na.fail",
    **style: Any,
) -> Acf:
    """Estimate, and by default plot, the correlation of `x[t + lag]` with `y[t]`. See `acf`."""
    kind, caller = match_arg("type", type, ["correlation", "covariance"]), Caller()
    first, second = read_series(x), read_series(y, "y")
    if len(first.values) != len(second.values):
        raise ValueError(
            f"'x' has {len(first.values)} values and 'y' has {len(second.values)}; "
            "cut both to the times that they share"
        )
    check_same_order(x=x, y=y)
    left, right = _usable([first.values, second.values], na_action, demean=True)
    count = _last_lag(lag_max, len(left), 2, 0)
    behind, ahead = _covariances(right, left, count), _covariances(left, right, count)
    estimates = np.append(behind[:0:-1], ahead)
    if kind == "correlation":
        estimates = _correlations(estimates, math.sqrt(np.nanmean(left**2) * np.nanmean(right**2)))
    names = f"{name_of(x, caller, 'x')} & {name_of(y, caller, 'y')}"
    result = Acf(estimates, kind, len(left), _lags(first, -count, count), "X", names)
    return _shown("ccf", result, plot, style)


def Box_test(x: Any, lag: int = 1, type: str = "Box-Pierce", fitdf: int = 0) -> formatting.HTest:
    """Test that the first `lag` autocorrelations of `x` are zero.

    `type` is "Box-Pierce" or "Ljung-Box". For the residuals of an ARMA(p, q) fit, set `fitdf` to
    p + q. Missing values are passed over, as by `acf` with "na.pass".
    """
    kind = match_arg("type", type, ["Box-Pierce", "Ljung-Box"])
    lag, fitdf = whole_number("lag", lag, least=1), whole_number("fitdf", fitdf)
    (values,) = _usable([read_series(x).values], "na.pass", demean=True)
    n = int(np.sum(~np.isnan(values)))
    if not fitdf < lag < n:
        raise ValueError(
            f"'lag' must be above fitdf = {fitdf} and below the {n} observations, not {lag}"
        )
    covariances = _covariances(values, values, lag)
    squares = _correlations(covariances[1:], covariances[0]) ** 2
    weights = (n + 2) / (n - np.arange(1, lag + 1)) if kind == "Ljung-Box" else 1
    statistic = float(n * np.sum(weights * squares))
    return formatting.HTest(
        method="Box-Ljung test" if kind == "Ljung-Box" else "Box-Pierce test",
        data_name=name_of(x, Caller(), "x"),
        statistic={"X-squared": statistic},
        parameter={"df": lag - fitdf},
        # R subtracts from one, which shows in the digits of a p-value near 1e-15.
        p_value=float(1 - special.chdtr(lag - fitdf, statistic)),
    )


def _usable(columns: list[Floats], na_action: str, demean: bool) -> list[Floats]:
    action = match_arg("na_action", na_action, ["na.fail", "na.pass", "na.omit"])
    missing = np.isnan(np.sum(columns, axis=0))
    observed = np.flatnonzero(~missing)
    if not len(observed):
        raise ValueError("the series has no observations")
    span = slice(observed[0], observed[-1] + 1) if action == "na.omit" else slice(0, None)
    if action != "na.pass" and missing[span].any():
        row = span.start + np.argmax(missing[span]) + 1
        raise ValueError(
            f'missing values in object, the first in row {row}; na_action="na.pass" uses the '
            "complete pairs at each lag"
        )
    # Going by way of an observed value leaves a constant series exactly zero.
    shifted = [column[span] - demean * column[observed[0]] for column in columns]
    return [column - demean * np.nanmean(column) for column in shifted]


def _last_lag(lag_max: int | None, length: int, series: int, least: int) -> int:
    if lag_max is None:
        lag_max = max(least, math.floor(10 * (math.log10(length) - math.log10(series))))
    return min(whole_number("lag_max", lag_max, least), length - 1)


def _lags(series: Series, first: int, last: int) -> Floats:
    return np.arange(first, last + 1) / (series.per_year or 1)


def _covariances(later: Floats, earlier: Floats, count: int) -> Floats:
    """Mean products at lags 0 to `count`. The divisor is the complete pairs plus the lag."""
    sums = _lagged_products(np.nan_to_num(later), np.nan_to_num(earlier), count)
    if not np.isnan(later + earlier).any():
        return sums / len(later)
    pairs = np.rint(_lagged_products(1.0 - np.isnan(later), 1.0 - np.isnan(earlier), count))
    return sums / np.where(pairs > 0, pairs + np.arange(count + 1), np.nan)


def _lagged_products(later: Floats, earlier: Floats, count: int) -> Floats:
    if count <= _MOST_DIRECT_LAGS:
        return np.correlate(np.append(later, np.zeros(count)), earlier)
    size = 1 << (len(later) + count).bit_length()
    spectrum = np.fft.rfft(later, size) * np.fft.rfft(earlier, size).conj()
    return np.fft.irfft(spectrum, size)[: count + 1]


def _correlations(covariances: Floats, variance: float) -> Floats:
    if not variance > 0:
        raise ValueError("the series is constant, so it has no correlations")
    # With gaps, each lag has other pairs, and a ratio can pass 1.
    return np.clip(covariances / variance, -1, 1)


def _partial_correlations(correlations: Floats) -> Floats:
    """The last coefficient of each Yule-Walker autoregression, by Durbin and Levinson."""
    count = len(correlations) - 1
    partial, ar, variance = np.empty(count), np.empty(count), 1.0
    with np.errstate(all="ignore"):
        for lag in range(count):
            earlier = ar[:lag][::-1]
            last = (correlations[lag + 1] - earlier @ correlations[1 : lag + 1]) / variance
            ar[:lag] -= last * earlier
            ar[lag] = partial[lag] = last
            variance *= 1 - last**2
    return partial


def _shown(function: str, result: Acf, plot: bool, style: dict[str, Any]) -> Acf:
    if flag("plot", plot, True):
        generics.plot(result, **style)
    else:
        refuse_unsupported(function, style)
    return result
