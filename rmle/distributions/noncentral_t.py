"""The non-central t, (Z + ncp) / S, where df S^2 is chi-squared.

Its density and tails are means over S of normal ones. The integrands are positive, so logarithms
carry them beyond underflow; scipy's `nctdtr` gives NaN or noise in the tail away from `ncp`.
"""

from __future__ import annotations

from functools import partial

import numpy as np
from scipy import special

from rmle.arrays import Floats
from rmle.distributions import closed_forms
from rmle.distributions.elementwise import Formula, Operand, amend, either
from rmle.distributions.inversion import positive_quantile
from rmle.distributions.saddlepoint import LOG_SQRT_2PI, factorial_rest
from rmle.distributions.tail import Tail, log_complement

_ONE = np.float64(1)
# The tanh-sinh rule on (0, 1) of Takahasi and Mori (1974), which crowds its nodes at both ends.
_STEPS = np.arange(-100, 101) / 32
_NODES = special.expit(np.pi * np.sinh(_STEPS))
_LOG_WEIGHTS = np.log(np.pi / 32 * np.cosh(_STEPS) * _NODES * _NODES[::-1])
# Distances in log(S), from below the width of any bump to beyond the reach of any tail.
_REACHES = 2.0 ** np.arange(-45, 25)
_NEGLIGIBLE = 45


def _log_mean(log_normal: Formula, x: Floats, df: Operand, ncp: Operand) -> Floats:
    """log of the mean over S of exp(log_normal(x S - ncp, log S)), integrated in u = log S."""
    x, shape, ncp = (np.broadcast_to(each, x.size)[:, None] for each in (x, df / 2, ncp))

    def log_integrand(u: Floats) -> Floats:
        s = np.exp(u)
        spread = shape * (np.expm1(2 * u) - 2 * u)
        return np.nan_to_num(log_normal(x * s - ncp, u) - spread, nan=-np.inf, neginf=-np.inf)

    def best(candidates: Floats, scores: Operand) -> Floats:
        return np.take_along_axis(candidates, scores.argmax(axis=1)[:, None], axis=1)

    peak = np.zeros(x.shape)
    for width in 768 / 8.0 ** np.arange(17):
        grid = peak + width * np.linspace(-1, 1, 17)
        peak = best(grid, log_integrand(grid))
    floor = log_integrand(peak) - _NEGLIGIBLE
    left, right = (
        best(ladder, ~(log_integrand(ladder) > floor))
        for ladder in (peak - _REACHES, peak + _REACHES)
    )
    # The integrand changes fastest at its peak and where the normal factor turns.
    turn = np.clip(np.log(np.maximum(abs(ncp), 1) / abs(x)), left, right)
    cuts = np.sort(np.hstack([left, peak, turn, right]))
    pieces = [
        log_integrand(low + width * _NODES) + _LOG_WEIGHTS + np.log(width)
        for low, width in zip(cuts.T[:, :, None], np.diff(cuts).T[:, :, None])
    ]
    constant = np.log(2 * shape) - factorial_rest(shape)
    return np.logaddexp.reduce(np.hstack(pieces), axis=1) + constant[:, 0]


def _is_normal(x: Floats, df: Operand) -> Operand:
    return (df > 1e20) | np.isinf(x)


def log_density(x: Floats, df: Operand, ncp: Operand) -> Floats:
    return either(
        _is_normal(x, df),
        lambda x, df, ncp: closed_forms.norm_log_density(x, ncp, _ONE),
        partial(_log_mean, lambda z, log_s: log_s - 0.5 * z * z - LOG_SQRT_2PI),
        *(x, df, ncp),
    )


def _log_lower(x: Floats, df: Operand, ncp: Operand) -> Floats:
    return either(
        _is_normal(x, df) | (x == 0),
        lambda x, df, ncp: special.log_ndtr(x - ncp),
        partial(_log_mean, lambda z, log_s: special.log_ndtr(z)),
        *(x, df, ncp),
    )


def area(x: Floats, df: Operand, ncp: Operand, tail: Tail) -> Floats:
    if not tail.lower:
        x, ncp = -x, -ncp
    logs = _log_lower(x, df, ncp)
    logs = amend(logs, logs > -0.01, lambda *at: log_complement(_log_lower(*at)), -x, df, -ncp)
    return logs if tail.log else np.exp(logs)


def quantile(p: Floats, df: Operand, ncp: Operand, tail: Tail) -> Floats:
    def above_zero(p: Floats, start: Floats, df: Operand, ncp: Operand, tail: Tail) -> Floats:
        return positive_quantile(area, log_density, p, start, (df, ncp), tail)

    normal = closed_forms.norm_quantile(p, ncp, _ONE, tail)
    # The t and the normal have the same area below 0, so their quantiles have the same sign.
    result = amend(normal.copy(), normal > 0, partial(above_zero, tail=tail), p, normal, df, ncp)
    mirrored = partial(above_zero, tail=tail.opposite)
    return amend(result, normal < 0, lambda *at: -mirrored(*at), p, -normal, df, -ncp)
