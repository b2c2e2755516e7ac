"""The gamma and beta distributions, and the t and F that derive from them."""

from __future__ import annotations

from functools import partial

import numpy as np
from scipy import special

from rmle.arrays import Floats
from rmle.distributions import closed_forms, incomplete
from rmle.distributions.closed_forms import log1p_square, log_spike
from rmle.distributions.elementwise import Operand, amend, choose, either
from rmle.distributions.inversion import positive_quantile
from rmle.distributions.saddlepoint import (
    LOG_SQRT_2PI,
    log_beta,
    log_beta_term,
    log_binomial,
    log_poisson,
)
from rmle.distributions.tail import LOG_HALF, Tail

_ONE = np.float64(1)
_HALF = np.float64(0.5)
# A quotient below this may have lost digits to underflow.
_TINY = 1e-307


def _gamma_of_small_shape(z: Floats, shape: Operand) -> Floats:
    power = amend((shape - 1) * np.log(z), shape == 1, 0.0)
    return power - z - special.gammaln(shape)


def _gamma_of_large_shape(z: Floats, shape: Operand) -> Floats:
    return log_poisson(shape - 1, z)


def _gamma_at_ends(x: Floats, shape: Operand, scale: Operand) -> Floats:
    """The log density outside the support, and where x / scale underflows or overflows."""
    result = special.xlogy(shape - 1, x) - shape * np.log(scale) - special.gammaln(shape)
    return amend(result, (x < 0) | (x / scale > 1), -np.inf)


def gamma_log_density(x: Floats, shape: Operand, scale: Operand = _ONE) -> Floats:
    z = x / scale
    result = either(shape < 20, _gamma_of_small_shape, _gamma_of_large_shape, z, shape)
    result -= np.log(scale)
    result = amend(result, (z < _TINY) | (z == np.inf), _gamma_at_ends, x, shape, scale)
    result = amend(result, (shape == np.inf) | (scale == np.inf), -np.inf)
    return amend(result, shape == 0, log_spike, x)


def gamma_area(x: Floats, shape: Operand, scale: Operand, tail: Tail) -> Floats:
    def by_power_law(x: Floats, shape: Operand, scale: Operand) -> Floats:
        log_z = np.log(x) - np.log(scale)
        return tail.from_log_lower(shape * log_z - special.gammaln(shape + 1))

    z = x / scale
    area = amend(incomplete.gamma_area(z, shape, tail), z < _TINY, by_power_law, x, shape, scale)
    return amend(area, (x <= 0) | (z == np.inf) | (shape == 0), lambda x: tail.step(x > 0), x)


def _unit_gamma_quantile(p: Floats, shape: Operand, tail: Tail) -> Floats:
    lower, upper = tail.to_lower(p), tail.to_upper(p)
    start = either(
        lower < upper,
        lambda shape, lower, upper: special.gammaincinv(shape, lower),
        lambda shape, lower, upper: special.gammainccinv(shape, upper),
        *(shape, lower, upper),
    )
    start = amend(start, upper == 0, lambda p, shape: shape - p, p, shape)
    return positive_quantile(incomplete.gamma_area, gamma_log_density, p, start, (shape,), tail)


def gamma_quantile(p: Floats, shape: Operand, scale: Operand, tail: Tail) -> Floats:
    proper = (shape > 0) & (shape < np.inf)
    solve = partial(_unit_gamma_quantile, tail=tail)
    return scale * either(proper, solve, lambda p, shape: np.full(p.size, shape), p, shape)


def _is_proper_beta(a: Operand, b: Operand) -> Operand:
    return (a > 0) & (b > 0) & (a < np.inf) & (b < np.inf)


def _beta_atoms(a: Operand, b: Operand) -> tuple[Operand, Operand]:
    """Where each half of the mass goes when a shape is 0 or infinite."""
    place = choose(a == b, 0.5, choose(a < b, 0.0, 1.0))
    split = (a == 0) & (b == 0)
    return choose(split, 0.0, place), choose(split, 1.0, place)


def _beta_of_small_shape(x: Floats, a: Operand, b: Operand) -> Floats:
    return special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - log_beta(a, b)


def _beta_of_large_shapes(x: Floats, a: Operand, b: Operand) -> Floats:
    return log_binomial(a - 1, b - 1, x, 1 - x) + np.log(a + b - 1)


def _beta_spikes(x: Floats, a: Operand, b: Operand) -> Floats:
    first, second = _beta_atoms(a, b)
    return np.maximum(log_spike(x, first), log_spike(x, second))


def beta_log_density(x: Floats, a: Operand, b: Operand) -> Floats:
    result = either((a < 20) | (b < 20), _beta_of_small_shape, _beta_of_large_shapes, x, a, b)
    result = amend(result, (x < 0) | (x > 1), -np.inf)
    return amend(result, ~_is_proper_beta(a, b), _beta_spikes, x, a, b)


def beta_area(x: Floats, a: Operand, b: Operand, tail: Tail) -> Floats:
    def of_atoms(x: Floats, a: Operand, b: Operand) -> Floats:
        first, second = _beta_atoms(a, b)
        between = (x >= first) & (x < second)
        return np.where(between, LOG_HALF if tail.log else 0.5, tail.step(x >= second))

    area = amend(
        incomplete.beta_area(x, 1 - x, a, b, tail), ~_is_proper_beta(a, b), of_atoms, x, a, b
    )
    return amend(area, (x <= 0) | (x >= 1), lambda x: tail.step(x > 0), x)


def _beta_start(p: Floats, a: Operand, b: Operand, tail: Tail) -> Floats:
    return special.betaincinv(a, b, tail.to_lower(p))


def beta_quantile(p: Floats, a: Operand, b: Operand, tail: Tail) -> Floats:
    def solve(p: Floats, a: Operand, b: Operand) -> Floats:
        start = _beta_start(p, a, b, tail)
        return positive_quantile(beta_area, beta_log_density, p, start, (a, b), tail, top=1.0)

    def of_atoms(p: Floats, a: Operand, b: Operand) -> Floats:
        first, second = _beta_atoms(a, b)
        lower = tail.to_lower(p)
        return np.where(lower == 0.5, (first + second) / 2, np.where(lower < 0.5, first, second))

    return either(_is_proper_beta(a, b), solve, of_atoms, p, a, b)


def _is_normal(df: Operand) -> Operand:
    return df > 1e200


def t_log_density(x: Floats, df: Operand) -> Floats:
    root = np.sqrt(df)
    result = -(df + 1) / 2 * log1p_square(x, root) - (log_beta(df / 2, _HALF) + np.log(root))
    return amend(result, _is_normal(df), lambda x: -0.5 * x * x - LOG_SQRT_2PI, x)


def _shares(odds: Operand) -> tuple[Operand, Operand]:
    """odds / (1 + odds) and its complement, each to full relative precision."""
    complement = 1 / (1 + odds)
    return odds * complement, complement


def _out_of_range(odds: Operand) -> Operand:
    """Whether odds are near the ends of the doubles, where a beta tail is a pure power."""
    return (odds < _TINY) | (odds > 1 / _TINY)


def _log_power_law(log_odds: Floats, a: Operand, b: Operand) -> Floats:
    """`log_beta_term` for odds out of range."""
    return log_odds * np.where(log_odds < 0, a, -b) - log_beta(a, b)


def _odds_area(odds: Floats, log_odds: Floats, a: Operand, b: Operand, tail: Tail) -> Floats:
    """A tail of the beta distribution at x / (1 - x) = `odds`."""

    def by_power_law(log_odds: Floats, a: Operand, b: Operand) -> Floats:
        small = log_odds < 0
        log_area = _log_power_law(log_odds, a, b) - np.log(np.where(small, a, b))
        return choose(small, tail.from_log_lower(log_area), tail.from_log_upper(log_area))

    area = incomplete.beta_area(*_shares(odds), a, b, tail)
    return amend(area, _out_of_range(odds), by_power_law, log_odds, a, b)


def _t_beyond(x: Floats, df: Operand, log: bool) -> Floats:
    """The area beyond |x|, on one side."""
    log_odds = 2 * np.log(abs(x)) - np.log(df)
    both = _odds_area(x / df * x, log_odds, _HALF, df / 2, Tail(False, log))
    return both + LOG_HALF if log else both / 2


def t_area(x: Floats, df: Operand, tail: Tail) -> Floats:
    area = either(
        x > 0 if tail.lower else x < 0,
        lambda x, df: (
            np.log1p(-_t_beyond(x, df, False)) if tail.log else 1 - _t_beyond(x, df, False)
        ),
        partial(_t_beyond, log=tail.log),
        x,
        df,
    )
    return amend(area, _is_normal(df), partial(closed_forms.standard_norm_area, tail=tail), x)


def t_quantile(p: Floats, df: Operand, tail: Tail) -> Floats:
    log_lower, log_upper = tail.to_log_lower(p), tail.to_log_upper(p)
    smaller = np.minimum(log_lower, log_upper)

    def solve(smaller: Floats, df: Operand) -> Floats:
        start = abs(special.stdtrit(df, np.exp(smaller)))
        return positive_quantile(t_area, t_log_density, smaller, start, (df,), Tail(False, True))

    distance = amend(np.zeros(p.size), smaller < LOG_HALF, solve, smaller, df)
    return np.where(log_lower < log_upper, -distance, distance)


def _f_of_finite(x: Floats, df1: Operand, df2: Operand) -> Floats:
    odds, log_x, a, b = x * (df1 / df2), np.log(x), df1 / 2, df2 / 2
    term = log_beta_term(*_shares(odds), a, b)
    return amend(term, _out_of_range(odds), _log_power_law, log_x + np.log(a / b), a, b) - log_x


def _f_of_infinite(x: Floats, df1: Operand, df2: Operand) -> Floats:
    """With one infinite df, F or its inverse is a chi-squared over its own df."""
    shape = np.minimum(df1, df2) / 2
    result = log_poisson(shape, shape * choose(df1 < df2, x, 1 / x)) + np.log(shape) - np.log(x)
    return amend(result, df1 == df2, log_spike, x, _ONE)


def f_log_density(x: Floats, df1: Operand, df2: Operand) -> Floats:
    result = either(df1 + df2 < np.inf, _f_of_finite, _f_of_infinite, x, df1, df2)
    result = amend(result, (x < 0) | (x == np.inf), -np.inf)
    return amend(result, x == 0, lambda df1: choose(df1 == 2, 0.0, (2 - df1) * np.inf), df1)


def f_area(x: Floats, df1: Operand, df2: Operand, tail: Tail) -> Floats:
    def of_finite(x: Floats, df1: Operand, df2: Operand) -> Floats:
        ratio = df1 / df2
        return _odds_area(x * ratio, np.log(x) + np.log(ratio), df1 / 2, df2 / 2, tail)

    def of_infinite(x: Floats, df1: Operand, df2: Operand) -> Floats:
        direct = gamma_area(x * df1 / 2, df1 / 2, _ONE, tail)
        inverse = gamma_area(df2 / 2 / x, df2 / 2, _ONE, tail.opposite)
        point = np.where(x == 1, LOG_HALF if tail.log else 0.5, tail.step(x > 1))
        return np.where(df1 == df2, point, np.where(df1 < df2, direct, inverse))

    area = either(df1 + df2 < np.inf, of_finite, of_infinite, x, df1, df2)
    return amend(area, (x <= 0) | (x == np.inf), lambda x: tail.step(x > 0), x)


def f_quantile(p: Floats, df1: Operand, df2: Operand, tail: Tail) -> Floats:
    share = _beta_start(p, df1 / 2, df2 / 2, tail)
    start = share / (1 - share) * (df2 / df1)
    quantile = positive_quantile(f_area, f_log_density, p, start, (df1, df2), tail)
    return amend(quantile, np.minimum(df1, df2) == np.inf, 1.0)
