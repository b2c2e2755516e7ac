"""The two criteria of fit. Each is minus the log-likelihood per observation, less a constant."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from rmle.arrays import Floats, Mask
from rmle.timeseries.innovations import Innovations, PooledInnovations, Whitener, informative
from rmle.timeseries.orders import Orders
from rmle.timeseries.polynomials import apply, undo

# On longer vectors BLAS turns to threads, which take longer to wake than the sum takes.
_UNTHREADED = 10_000
# Factorizations are kept for reuse up to this many numbers in all, and the last one always.
_KEPT_ENTRIES = 2**16


@dataclass(frozen=True)
class Sample:
    """A series and its regressors, with finite stand-ins of no effect in the `missing` rows."""

    x: Floats
    regressors: Floats
    missing: Mask

    @classmethod
    def of(cls, x: Floats, regressors: Floats) -> Sample:
        """From arrays with NaN. A row is missing if any of its values is."""
        incomplete = np.isnan(regressors.sum(axis=1))
        missing = incomplete | np.isnan(x)
        # A stand-in at the level of the series cancels with the least rounding error.
        level = x[np.argmin(missing)]
        return cls(
            np.where(missing, level, x), np.where(incomplete[:, None], 0, regressors), missing
        )

    def errors(self, beta: Floats) -> Floats:
        return self.x - self.regressors.dot(beta) if len(beta) else self.x


class ExactLikelihood:
    """The Gaussian likelihood, with the innovation variance concentrated out."""

    def __init__(self, sample: Sample, orders: Orders, kappa: float) -> None:
        self._orders, self._missing = orders, sample.missing
        # Gaps at either end of a stationary series, or at the close of any, change nothing.
        observed = np.flatnonzero(~sample.missing)
        self._span = span = slice(0 if orders.differenced_lags else observed[0], observed[-1] + 1)
        self._sample = Sample(sample.x[span], sample.regressors[span], sample.missing[span])
        missing = self._sample.missing
        layout = missing, orders.ar_lags, orders.ma_lags, orders.delta, kappa
        self._innovations = self._quickest = Innovations(*layout)
        if PooledInnovations.suits(missing, orders.delta):
            self._quickest = PooledInnovations(*layout)
        counted = np.flatnonzero(informative(missing, orders.delta))
        self.nobs = len(counted)
        unbroken = self.nobs and counted[0] + self.nobs == len(missing)
        self._counted = slice(counted[0], None) if unbroken else counted
        self._factored: dict[bytes, tuple[Whitener | None, float]] = {}
        self._room = _KEPT_ENTRIES // (len(missing) * orders.band_width)

    def __call__(self, coefficients: Floats) -> float:
        whitener, log_deviation = self._factor(coefficients)
        if whitener is None:
            return math.inf
        errors = self._sample.errors(coefficients[self._orders.size :])
        return _half_log_mean_square(whitener.standardize(errors)[self._counted]) + log_deviation

    def residuals(self, coefficients: Floats) -> tuple[Floats, float]:
        """The standardized prediction errors, and the innovation variance."""
        whitener = self._innovations.whitener(*self._orders.expand(coefficients))
        assert whitener is not None
        standardized = whitener.standardize(self._sample.errors(coefficients[self._orders.size :]))
        residuals = np.empty(len(self._missing))
        residuals[self._span] = standardized
        residuals[self._missing] = np.nan
        return residuals, float(np.mean(standardized[self._counted] ** 2))

    def _factor(self, coefficients: Floats) -> tuple[Whitener | None, float]:
        # Finite differences come back to the same ARMA coefficients many times.
        key = coefficients[: self._orders.size].tobytes()
        if key not in self._factored:
            if len(self._factored) >= self._room:
                self._factored.clear()
            whitener = self._quickest.whitener(*self._orders.expand(coefficients))
            logs = np.add.reduce(np.log(whitener.deviations[self._counted])) if whitener else 0
            self._factored[key] = whitener, float(logs) / self.nobs
        return self._factored[key]


class ConditionalSquares:
    """The sum of squared innovations, taking the first `n_cond` of them to be zero."""

    def __init__(self, sample: Sample, orders: Orders, n_cond: int) -> None:
        self._sample, self._orders, self._n_cond = sample, orders, n_cond
        reach = np.ones(orders.ar_lags + 1)
        spoiled = (
            apply(reach, apply(np.abs(orders.delta), sample.missing.astype(float)))[n_cond:] > 0
        )
        # A moving average carries a missing innovation into all the later ones.
        self._spoiled = np.logical_or.accumulate(spoiled) if orders.ma_lags else spoiled
        self._counted = ~self._spoiled if spoiled.any() else slice(None)
        self.terms = int(np.sum(~self._spoiled))
        self.wasted = int(np.sum(self._spoiled & ~spoiled))

    def __call__(self, coefficients: Floats) -> float:
        return _half_log_mean_square(self._innovations(coefficients)[self._counted])

    def residuals(self, coefficients: Floats) -> tuple[Floats, float]:
        """The innovations, and their variance."""
        innovations = np.where(self._spoiled, np.nan, self._innovations(coefficients))
        return np.append(np.zeros(self._n_cond), innovations), float(np.nanmean(innovations**2))

    def _innovations(self, coefficients: Floats) -> Floats:
        ar, ma = self._orders.expand(coefficients)
        errors = self._sample.errors(coefficients[self._orders.size :])
        return undo(ma, apply(ar, apply(self._orders.delta, errors))[self._n_cond :])


def _half_log_mean_square(values: Floats) -> float:
    total = values.dot(values) if len(values) <= _UNTHREADED else np.square(values).sum()
    mean_square = float(total) / len(values)
    return 0.5 * math.log(mean_square) if mean_square > 0 else math.nan
