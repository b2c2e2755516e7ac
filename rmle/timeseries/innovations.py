"""One-step prediction errors of an ARIMA process: what a Kalman filter gives, by linear algebra.

Differencing a series and, after its first few values, applying the AR polynomial leaves a
moving average, whose covariance matrix is banded (Ansley 1979, Biometrika 66, 59-65). The
transformation is unit lower triangular, so it changes neither the prediction errors nor their
variances, and one banded factorization gives both.

A missing value is given any stand-in, and an unknown is added for the difference, placed right
after its own time. Eliminating in time order then conditions on the observed past alone. The error
at a missing time is the stand-in less its prediction, so forecasting is the same computation on a
series that ends in gaps.

Variances are in units of the innovation variance. A band is held as `band[time, lag]`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import blas, lapack

from rmle.arrays import Floats, Mask
from rmle.timeseries.polynomials import apply, padded, undo

# Beyond this many entries in the dummies of the gaps, the sparse system is quicker.
_MOST_DUMMY_ENTRIES = 4000


class Whitener(NamedTuple):
    """The prediction errors' standard deviations, and the map to errors divided by them."""

    deviations: Floats
    standardize: Callable[[Floats], Floats]


class Innovations:
    """The layout of the computation for given lags and gaps, reused for all coefficients.

    As in R, the values before the start of a differenced series have variance `kappa`.
    """

    def __init__(self, missing: Mask, p: int, q: int, delta: Floats, kappa: float) -> None:
        self._length, self._delta = len(missing), delta
        self._head = head = p + len(delta) - 1
        self._width = width = max(head, q + 1)
        lags = np.arange(width + 1)
        self._in_head = lags[:head, None] + lags < head
        # The equations for the autocovariances take AR coefficients by index; -1 stands for zero.
        behind, ahead = lags[:, None] - lags, lags[:, None] + lags
        self._behind = np.where((behind >= 0) & (behind <= p), behind, -1)
        self._ahead = np.where((lags > 0) & (ahead <= p), ahead, -1)
        self._prior = kappa * _presample_band(delta, head, width)
        self._gaps = _GapSystem(missing, width, head) if missing.any() else None

    def whitener(self, ar: Floats, ma: Floats) -> Whitener | None:
        """Factor the covariance for two lag polynomials; `None` if it is not positive definite."""
        transform = partial(self._transform, ar)
        if self._gaps:
            return self._gaps.whitener(self._covariance(ar, ma), ar, self._delta, transform)
        factor = self._cholesky(ar, ma)
        if factor is None:
            return None
        reach = self._width - 1
        return Whitener(
            factor[0], lambda series: blas.dtbsv(reach, factor, transform(series), lower=1)
        )

    def _transform(self, ar: Floats, series: Floats) -> Floats:
        differenced = apply(self._delta, series)
        moving_average = apply(ar, differenced)
        moving_average[: self._head] = differenced[: self._head]
        return moving_average

    def _cholesky(self, ar: Floats, ma: Floats) -> Floats | None:
        factor, failed = lapack.dpbtrf(self._covariance(ar, ma).T, lower=1, overwrite_ab=1)
        return None if failed else factor

    def _covariance(self, ar: Floats, ma: Floats) -> Floats:
        head, width = self._head, self._width
        # Trailing zeros make each vector below long enough for any lag in the band.
        ma = padded(ma, width + 1)
        band = np.correlate(ma, ma, "full")[None, width:-1].repeat(max(self._length, head), axis=0)
        if len(ar) > 1:
            ar = padded(ar, len(ar) + 1)
            recursion = ar[self._behind]
            weights = blas.dtrsv(recursion, ma, lower=1)
            # The covariances of the ARMA process with later values of its moving-average part.
            cross = np.correlate(ma, weights, "full")[width:]
            _, _, autocovariance, singular = lapack.dgesv(recursion + ar[self._ahead], cross)
            band[:head] = np.where(self._in_head, autocovariance, cross)[:, :-1]
            if singular:
                band[0, 0] = -math.inf
        if len(self._delta) > 1:
            band[:head] += self._prior
        return band[: self._length]


class PooledInnovations(Innovations):
    """A quicker way past a few gaps, none among the values that differencing spends.

    Each gap gets a dummy regressor. What is left after regressing on them is not the prediction
    errors, but over the observed times it has their sum of squares, and the deviations have their
    product. That is all that a likelihood needs.
    """

    def __init__(self, missing: Mask, p: int, q: int, delta: Floats, kappa: float) -> None:
        super().__init__(np.zeros_like(missing), p, q, delta, kappa)
        self._spent, head = len(delta) - 1, self._head
        self._kept = np.flatnonzero(~missing)[self._spent :]
        times = np.arange(len(missing))
        lags = times - np.flatnonzero(missing)[:, None]
        # A transformed dummy has `delta`, or its product with `ar`, from its gap on; -1 is zero.
        self._sources = np.where(
            (lags >= 0) & (lags <= head), lags + (head + 1) * (times >= head), -1
        )

    @staticmethod
    def suits(missing: Mask, delta: Floats) -> bool:
        gaps = int(missing.sum())
        return (
            0 < gaps * len(missing) <= _MOST_DUMMY_ENTRIES and not missing[: len(delta) - 1].any()
        )

    def whitener(self, ar: Floats, ma: Floats) -> Whitener | None:
        factor, spent, gaps = self._cholesky(ar, ma), self._spent, len(self._sources)
        if factor is None:
            return None
        entries = np.concatenate(
            [padded(self._delta, self._head + 1), np.convolve(ar, self._delta), [0]]
        )
        dummies = lapack.dtbtrs(factor, entries.take(self._sources).T, uplo="L")[0]
        reflectors, scales = lapack.dgeqrf(dummies[spent:])[:2]
        logs = np.log(factor[0, spent:]).sum() + np.log(np.abs(reflectors.diagonal())).sum()

        def standardize(series: Floats) -> Floats:
            errors = blas.dtbsv(self._width - 1, factor, self._transform(ar, series), lower=1)
            turned = lapack.dormqr("L", "T", reflectors, scales, errors[spent:, None], 1)[0]
            errors[self._kept] = turned[gaps:, 0]
            return errors

        return Whitener(np.full(self._length, np.exp(logs / len(self._kept))), standardize)


def _presample_band(delta: Floats, head: int, width: int) -> Floats:
    """The covariance that independent unit presample values add to the first differences."""
    band = np.zeros((head, width))
    for lag in range(len(delta) - 1):
        products = delta[1 : len(delta) - lag] * delta[1 + lag :]
        band[: len(products), lag] = np.cumsum(products[::-1])[::-1]
    return band


class _GapSystem:
    """The covariance bordered by the missing values' columns, interleaved in time order."""

    def __init__(self, missing: Mask, width: int, head: int) -> None:
        length, gaps = len(missing), np.flatnonzero(missing)
        self._head, self._size = head, length + len(gaps)
        self._places = places = np.arange(length) + np.cumsum(missing) - missing
        times, lags = np.nonzero(np.arange(length)[:, None] + np.arange(width) < length)
        gap, gap_lags = np.nonzero(gaps[:, None] + np.arange(head + 1) < length)
        reached = gaps[gap] + gap_lags
        rows = np.concatenate([places[times + lags], places[reached]])
        columns = np.concatenate([places[times], places[gaps[gap]] + 1])
        # Each entry is found in the band, in `delta` or in the product of `ar` and `delta`.
        sources = np.concatenate(
            [times * width + lags, length * width + gap_lags + (head + 1) * (reached >= head)]
        )
        lower = sparse.coo_array((sources + 1, (rows, columns)), shape=(self._size, self._size))
        pattern = lower.tocsc().maximum(lower.T).tocsc()
        pattern.sort_indices()
        self._sources, self._system = pattern.data, pattern.astype(float)

    def whitener(
        self, band: Floats, ar: Floats, delta: Floats, transform: Callable[[Floats], Floats]
    ) -> Whitener | None:
        from scipy.sparse.linalg import splu

        system, places = self._system, self._places
        entries = np.concatenate(
            [[0], band.ravel(), padded(delta, self._head + 1), np.convolve(ar, delta)]
        )
        if not np.isfinite(entries).all():
            return None
        system.data = entries[self._sources]
        # The system is indefinite, and LAPACK's banded LU cannot be kept from exchanging rows.
        try:
            factors = splu(system, permc_spec="NATURAL", diag_pivot_thresh=0, panel_size=1, relax=1)
        except RuntimeError:
            return None
        upper = factors.U
        variances = upper.diagonal()[places]
        if not (variances > 0).all():
            return None
        deviations = np.sqrt(variances)

        def standardize(series: Floats) -> Floats:
            bordered = np.zeros(self._size)
            bordered[places] = transform(series)
            return (upper @ factors.solve(bordered))[places] / deviations

        return Whitener(deviations, standardize)


def informative(missing: Mask, delta: Floats) -> Mask:
    """The observations that enter the likelihood: not those spent on the presample values.

    R picks them by a prediction variance under 1e4, and so also loses observations after a long
    gap, and the first one whenever an AR root is near 1. Here the rule is one of rank.
    """
    counted, unknown = ~missing, len(delta) - 1
    if not missing[:unknown].any():
        counted[:unknown] = False
        return counted
    times = np.flatnonzero(counted)
    # What differencing removes is spanned by shifts of its impulse response.
    response = undo(delta, padded(np.ones(1), len(missing) + unknown))
    unexplained = response[times[:, None] - times[0] + np.arange(unknown)]
    sizes = linalg.norm(unexplained, axis=1)
    for _ in range(unknown):
        new = np.flatnonzero(linalg.norm(unexplained, axis=1) > 1e-9 * sizes)
        if not len(new):
            break
        counted[times[new[0]]] = False
        direction = unexplained[new[0]] / linalg.norm(unexplained[new[0]])
        unexplained -= np.outer(unexplained @ direction, direction)
    return counted
