"""The non-central chi-squared, beta and F: Poisson mixtures of the central ones."""

from __future__ import annotations

from functools import partial

import numpy as np

from rmle.arrays import Floats, Mask
from rmle.distributions import gamma_beta
from rmle.distributions.elementwise import Formula, Operand, amend
from rmle.distributions.inversion import least_count, positive_quantile
from rmle.distributions.saddlepoint import count_rest, log_poisson
from rmle.distributions.tail import Tail, log_complement

_TWO = np.float64(2)
_WINDOW = np.arange(-32.0, 49.0)


def _stride(j: Floats) -> Floats:
    return np.maximum(1, np.floor(np.sqrt(j) / 2))


def _log_mixture(component: Formula, ncp: Operand, x: Floats, *parameters: Operand) -> Floats:
    """log of the sum over j of dpois(j, ncp / 2) exp(component(j, x, *parameters)).

    The terms form one bump, about sqrt(j) wide at its peak j. Evenly spaced samples of so smooth
    a bump give its sum to the last digit, so the cost does not grow with `ncp`.
    """

    def log_term(j: Floats, mean: Operand, *operands: Operand) -> Floats:
        weight = log_poisson(j, mean, count_rest)
        return amend(weight + component(j, *operands), weight == -np.inf, -np.inf)

    def falls(j: Floats, *operands: Operand) -> Mask:
        return ~(log_term(j + _stride(j), *operands) > log_term(j, *operands))

    operands = (ncp / 2, x, *parameters)
    peak = least_count(falls, np.full(x.size, ncp / 2), *operands)
    stride = _stride(peak)
    j = (peak[:, None] + stride[:, None] * _WINDOW).ravel()
    repeated = [each.repeat(_WINDOW.size) if each.ndim else each for each in operands]
    terms = amend(np.full(j.size, -np.inf), j >= 0, log_term, j, *repeated)
    return np.logaddexp.reduce(terms.reshape(x.size, -1), axis=1) + np.log(stride)


def _mixed_area(component: Formula, tail: Tail, *operands: Operand) -> Floats:
    def log_area(lower: bool, *operands: Operand) -> Floats:
        return _log_mixture(partial(component, tail=Tail(lower, True)), *operands)

    logs = log_area(tail.lower, *operands)
    logs = amend(
        logs, logs > -0.01, lambda *at: log_complement(log_area(not tail.lower, *at)), *operands
    )
    return logs if tail.log else np.exp(logs)


def chisq_log_density(x: Floats, df: Operand, ncp: Operand) -> Floats:
    def component(j: Floats, x: Floats, df: Operand) -> Floats:
        return gamma_beta.gamma_log_density(x, df / 2 + j, _TWO)

    return _log_mixture(component, ncp, x, df)


def chisq_area(x: Floats, df: Operand, ncp: Operand, tail: Tail) -> Floats:
    def component(j: Floats, x: Floats, df: Operand, tail: Tail) -> Floats:
        area = gamma_beta.gamma_area(x, df / 2 + j, _TWO, tail)
        # With no degrees of freedom, the first component is an atom at 0.
        return amend(area, (df + j == 0) & (x == 0), tail.step(np.True_))

    return _mixed_area(component, tail, ncp, x, df)


def chisq_quantile(p: Floats, df: Operand, ncp: Operand, tail: Tail) -> Floats:
    return positive_quantile(chisq_area, chisq_log_density, p, df + ncp, (df, ncp), tail)


def beta_log_density(x: Floats, a: Operand, b: Operand, ncp: Operand) -> Floats:
    return _log_mixture(lambda j, x, a, b: gamma_beta.beta_log_density(x, a + j, b), ncp, x, a, b)


def beta_area(x: Floats, a: Operand, b: Operand, ncp: Operand, tail: Tail) -> Floats:
    def component(j: Floats, x: Floats, a: Operand, b: Operand, tail: Tail) -> Floats:
        return gamma_beta.beta_area(x, a + j, b, tail)

    return _mixed_area(component, tail, ncp, x, a, b)


def beta_quantile(p: Floats, a: Operand, b: Operand, ncp: Operand, tail: Tail) -> Floats:
    start = 1 - b / (a + b + ncp / 2)
    return positive_quantile(beta_area, beta_log_density, p, start, (a, b, ncp), tail, top=1.0)


def f_log_density(x: Floats, df1: Operand, df2: Operand, ncp: Operand) -> Floats:
    def component(j: Floats, x: Floats, df1: Operand, df2: Operand) -> Floats:
        stretch = 1 + 2 * j / df1
        return gamma_beta.f_log_density(x / stretch, df1 + 2 * j, df2) - np.log(stretch)

    return _log_mixture(component, ncp, x, df1, df2)


def f_area(x: Floats, df1: Operand, df2: Operand, ncp: Operand, tail: Tail) -> Floats:
    def component(j: Floats, x: Floats, df1: Operand, df2: Operand, tail: Tail) -> Floats:
        return gamma_beta.f_area(x / (1 + 2 * j / df1), df1 + 2 * j, df2, tail)

    return _mixed_area(component, tail, ncp, x, df1, df2)


def f_quantile(p: Floats, df1: Operand, df2: Operand, ncp: Operand, tail: Tail) -> Floats:
    return positive_quantile(f_area, f_log_density, p, 1 + ncp / df1, (df1, df2, ncp), tail)
