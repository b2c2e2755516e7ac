"""Quantiles found by searching a distribution function."""

from __future__ import annotations

from functools import partial

import numpy as np

from rmle.arrays import Floats, Mask
from rmle.distributions.elementwise import Formula, Operand, count, either, subset
from rmle.distributions.tail import LOG_HALF, Tail

_EPSILON = np.finfo(float).eps
_SMALLEST, _LARGEST = 5e-324, np.finfo(float).max
_NEWTON_STEPS = 30


def _midway(low: Floats, high: Floats) -> Floats:
    """The middle one of the doubles between two that are >= 0: 64 halvings reach any double."""
    low_bits, high_bits = low.view(np.int64), high.view(np.int64)
    return (low_bits + (high_bits - low_bits) // 2).view(np.float64)


def _newton(
    area: Formula, log_density: Formula, lower: bool, top: float, *operands: Operand
) -> Floats:
    """Newton's method for log(area) against log(x), which tails make nearly straight."""
    target, start, *parameters = operands
    start = np.broadcast_to(start, target.size)
    x = np.clip(np.where(np.isnan(start), 0.5, start), _SMALLEST, min(top, _LARGEST))
    low, high = np.zeros(x.size), np.full(x.size, top)
    roots, places = np.empty(x.size), np.arange(x.size)
    for step in range(_NEWTON_STEPS + 66):
        log_area = area(x, *parameters, Tail(lower, True))
        excess = log_area - target if lower else target - log_area
        low, high = np.where(excess < 0, x, low), np.where(excess < 0, high, x)
        move = -excess * np.exp(log_area - log_density(x, *parameters) - np.log(x))
        proposal = x + x * np.expm1(move)
        # Only a small excess shows convergence: far out, the slope is a difference of huge logs.
        solved = abs(excess) <= 1e-13 * abs(target)
        solved |= (abs(excess) < 1e-3) & (abs(move) < 1e-12) & (target > -1e10)
        middle = _midway(low, high)
        inside = (proposal >= low) & (proposal <= high)
        closed = np.where(high == np.inf, high, np.where(low == 0, low, high))
        roots[places] = np.where(solved, np.where(inside, proposal, x), closed)
        roots[places[np.isnan(excess)]] = np.nan
        going = ~solved & (middle > low) & ~np.isnan(excess)
        if not count(going):
            break
        x = np.where(
            (proposal > low) & (proposal < high) & (step < _NEWTON_STEPS), proposal, middle
        )
        x, low, high, target, places, *parameters = subset(
            going, x, low, high, target, places, *parameters
        )
    return roots


def positive_quantile(
    area: Formula,
    log_density: Formula,
    p: Floats,
    start: Operand,
    parameters: tuple[Operand, ...],
    tail: Tail,
    top: float = np.inf,
) -> Floats:
    """The x in [0, top] at which `area(x, *parameters, tail)` is `p`, from any `start`."""
    log_lower, log_upper = tail.to_log_lower(p), tail.to_log_upper(p)
    return either(
        log_lower < LOG_HALF,
        partial(_newton, area, log_density, True, top),
        partial(_newton, area, log_density, False, top),
        np.minimum(log_lower, log_upper),
        start,
        *parameters,
    )


def least_count(holds: Formula, start: Floats, *operands: Operand) -> Floats:
    """The least count from which on `holds(count, *operands)`; infinite if there is none.

    The search strides away from `start`, ever faster, until it has a bracket to halve.
    """
    x = np.floor(np.clip(np.where(np.isfinite(start), start, 0.0), 0, _LARGEST))
    stride = np.maximum(1, np.spacing(x))
    low, high = np.full(x.size, -1.0), np.full(x.size, np.inf)
    counts, places = np.empty(x.size), np.arange(x.size)
    growth, rest = 1.0, list(operands)
    while x.size:
        reached = holds(x, *rest)
        low, high = np.where(reached, low, x), np.where(reached, x, high)
        counts[places] = high
        onward = np.floor(np.where(reached, x - stride, np.minimum(x + stride, _LARGEST)))
        x = np.where((onward > low) & (onward < high), onward, np.floor(_midway(low + 1, high)))
        x = np.where(x > low, x, np.nextafter(low, np.inf))
        growth *= 1.5
        x, low, high, stride, places, *rest = subset(
            x < high, x, low, high, stride * growth, places, *rest
        )
    return counts


def count_quantile(
    area: Formula, p: Floats, start: Floats, parameters: tuple[Operand, ...], tail: Tail
) -> Floats:
    """The least count at which `area(count, *parameters, tail)` reaches `p`."""

    def reaches(x: Floats, target: Floats, *parameters: Operand) -> Mask:
        found = area(x, *parameters, tail)
        return found >= target if tail.lower else found <= target

    # As in R, a probability that misses a step only by rounding counts as that step.
    slack = (2 if tail.log else 8) * _EPSILON * abs(p)
    target = p - slack if tail.lower else p + slack
    if not (tail.lower or tail.log):
        target = np.where(target < 1, target, p)
    return least_count(reaches, start, target, *parameters)
