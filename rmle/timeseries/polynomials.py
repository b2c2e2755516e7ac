"""Lag polynomials: arrays of the coefficients of 1, B, B², ..., the first being 1."""

from __future__ import annotations

import numpy as np
from scipy.linalg import blas

from rmle.arrays import Floats

ONE = np.ones(1)


def lag_polynomial(coefficients: Floats, period: int = 1) -> Floats:
    """1 + c₁ Bˢ + c₂ B²ˢ + ..., where s is `period`."""
    polynomial = np.zeros(len(coefficients) * period + 1)
    polynomial[0] = 1
    polynomial[period::period] = coefficients
    return polynomial


def differencing(times: int, seasonal_times: int = 0, period: int = 1) -> Floats:
    """(1 - B)ᵈ (1 - Bˢ)ᴰ."""
    polynomial = ONE
    for lag in [1] * times + [period] * seasonal_times:
        polynomial = np.convolve(polynomial, lag_polynomial(-ONE, lag))
    return polynomial


def padded(values: Floats, length: int) -> Floats:
    """`values` cut, or filled with zeros, to `length`."""
    result = np.zeros(length)
    result[: len(values)] = values[:length]
    return result


def apply(polynomial: Floats, series: Floats) -> Floats:
    """Filter `series`, taking it to be zero before its start."""
    if len(polynomial) == 1:
        return series
    return np.correlate(series, polynomial[::-1], "full")[: len(series)]


def undo(polynomial: Floats, series: Floats) -> Floats:
    """The inverse of `apply`: a recursive filter.

    A banded triangular solve does what `scipy.signal.lfilter` does, without its slow import.
    """
    if len(polynomial) == 1:
        return series
    band = polynomial[None].repeat(len(series), axis=0)
    return blas.dtbsv(len(polynomial) - 1, band.T, series, lower=1, diag=1)


def growth(polynomial: Floats) -> float:
    """The largest modulus of a reciprocal root: under 1 if stationary, or invertible."""
    reciprocals = np.roots(polynomial) if len(polynomial) > 2 else polynomial[1:]
    return float(np.abs(reciprocals).max(initial=0))


def invertible(ma: Floats) -> Floats:
    """The invertible moving-average coefficients that have the autocorrelations of `ma`."""
    if growth(lag_polynomial(ma)) <= 1:
        return ma
    reciprocals = np.roots(lag_polynomial(ma))
    outside = np.abs(reciprocals) > 1
    reciprocals[outside] = 1 / reciprocals[outside]
    return np.poly(reciprocals).real[1:].astype(float)


def ar_from_partial(partial: Floats) -> Floats:
    """AR coefficients from partial autocorrelations, by the Durbin-Levinson recursion."""
    ar = partial[:1]
    for lag in range(1, len(partial)):
        ar = np.concatenate([ar - partial[lag] * ar[::-1], partial[lag : lag + 1]])
    return ar


def partial_from_ar(ar: Floats) -> Floats:
    """The inverse of `ar_from_partial`, for a stationary model."""
    partial = ar.copy()
    for lag in range(len(ar) - 1, 0, -1):
        last = partial[lag]
        partial[:lag] = (partial[:lag] + last * partial[lag - 1 :: -1]) / (1 - last**2)
    return partial
