"""The orders of a seasonal ARIMA model, and what they say about its vector of coefficients."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from numbers import Real
from typing import Any

import numpy as np

from rmle.arrays import Floats
from rmle.conditions import listing
from rmle.timeseries import polynomials
from rmle.timeseries.series import whole_number

PARTS = ("ar", "ma", "sar", "sma")


@dataclass(frozen=True)
class Orders:
    """ARIMA(p, d, q)(P, D, Q) with a season of `period` observations."""

    p: int
    d: int
    q: int
    P: int
    D: int
    Q: int
    period: int

    def __str__(self) -> str:
        season = f"({self.P}, {self.D}, {self.Q})[{self.period}]"
        return f"ARIMA({self.p}, {self.d}, {self.q}){season if self.P + self.D + self.Q else ''}"

    @cached_property
    def parts(self) -> dict[str, slice]:
        """Where each polynomial's coefficients lie. Regression coefficients follow them."""
        ends = accumulate((self.p, self.q, self.P, self.Q), initial=0)
        return {part: slice(*span) for part, span in zip(PARTS, pairwise(ends))}

    @cached_property
    def size(self) -> int:
        return self.p + self.q + self.P + self.Q

    @property
    def ar_lags(self) -> int:
        return self.p + self.P * self.period

    @property
    def ma_lags(self) -> int:
        return self.q + self.Q * self.period

    @property
    def differenced_lags(self) -> int:
        return self.d + self.D * self.period

    @property
    def band_width(self) -> int:
        """How many lags of the transformed series' covariance matrix can differ from zero."""
        return max(self.ar_lags + self.differenced_lags, self.ma_lags + 1)

    @cached_property
    def delta(self) -> Floats:
        return polynomials.differencing(self.d, self.D, self.period)

    @cached_property
    def ar_parts(self) -> list[slice]:
        return [self.parts[part] for part, size in (("ar", self.p), ("sar", self.P)) if size]

    def names(self) -> list[str]:
        sizes = (self.p, self.q, self.P, self.Q)
        return [f"{part}{lag + 1}" for part, size in zip(PARTS, sizes) for lag in range(size)]

    def expand(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """The AR and MA lag polynomials, with their seasonal factors multiplied in."""
        parts, lagged = self.parts, polynomials.lag_polynomial
        ar, ma = lagged(-coefficients[parts["ar"]]), lagged(coefficients[parts["ma"]])
        if self.P:
            ar = np.convolve(ar, lagged(-coefficients[parts["sar"]], self.period))
        if self.Q:
            ma = np.convolve(ma, lagged(coefficients[parts["sma"]], self.period))
        return ar, ma

    def growth(self, coefficients: Floats, part: str) -> float:
        """`polynomials.growth` of one of the four polynomials."""
        sign = -1 if part.endswith("ar") else 1
        return polynomials.growth(polynomials.lag_polynomial(sign * coefficients[self.parts[part]]))

    def constrained(self, working: Floats) -> Floats:
        """Stationary coefficients from any real numbers, as in Jones (1980)."""
        coefficients = working.copy()
        for part in self.ar_parts:
            coefficients[part] = polynomials.ar_from_partial(np.tanh(working[part]))
        return coefficients

    def unconstrained(self, coefficients: Floats) -> Floats:
        """The inverse of `constrained`."""
        working = coefficients.copy()
        for part in self.ar_parts:
            working[part] = np.arctanh(polynomials.partial_from_ar(coefficients[part]))
        return working


def read_orders(order: Any, seasonal: Any, frequency: int | None) -> Orders:
    """Check `order` and `seasonal`. The period defaults to the series' `frequency`."""
    period = None
    if isinstance(seasonal, Mapping):
        if "order" not in seasonal or set(seasonal) - {"order", "period"}:
            raise ValueError(
                f"'seasonal' needs the key 'order' and may have 'period', not {listing(seasonal)}"
            )
        seasonal, period = seasonal["order"], seasonal.get("period")
    plain = three_orders("order", order)
    season = (0, 0, 0) if seasonal is None else three_orders("seasonal$order", seasonal)
    if period is None or (isinstance(period, Real) and not abs(float(period)) > 0):
        if any(season) and (frequency or 1) == 1:
            raise ValueError(
                "the seasonal period is missing, and the index of 'x' gives none. Write, for "
                f'monthly data, seasonal={{"order": {list(season)}, "period": 12}}, or pass a '
                "Series with a dated index"
            )
        period = frequency or 1
    return Orders(*plain, *season, whole_number("period", period, least=1))


def three_orders(argument: str, given: Any) -> tuple[int, int, int]:
    """The AR order, the degree of differencing and the MA order."""
    if np.shape(given) != (3,):
        raise ValueError(
            f"'{argument}' must be a non-negative numeric vector of length 3, "
            f"such as [1, 0, 1], not {given!r}"
        )
    ar, differences, ma = (whole_number(argument, value) for value in given)
    return ar, differences, ma
