"""Moré and Thuente's line search (ACM TOMS 20, 1994), with the settings of L-BFGS-B."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_DECREASE, _CURVATURE, _NARROW = 1e-3, 0.9, 0.1
_MOST_TRIALS = 20


class Trial(NamedTuple):
    """A step length, with the value and the slope there."""

    step: float
    value: float
    slope: float

    def tilted(self, rate: float) -> Trial:
        return Trial(self.step, self.value - self.step * rate, self.slope - rate)


def wolfe_search(
    probe: Callable[[float], Trial], origin: Trial, step: float, longest: float
) -> Trial | None:
    """The last trial, once it meets the strong Wolfe conditions or no better can be had."""
    rate = _DECREASE * origin.slope
    best = other = origin
    bracketed, first_stage = False, True
    width, earlier_width = longest, 2 * longest
    low, high = 0.0, 5 * step
    for _ in range(_MOST_TRIALS):
        trial = probe(step)
        sufficient = trial.value <= origin.value + step * rate
        if (
            (sufficient and abs(trial.slope) <= -_CURVATURE * origin.slope)
            or (bracketed and _exhausted(step, low, high))
            or (step == longest and sufficient and trial.slope <= rate)
            or (step == 0 and (not sufficient or trial.slope >= rate))
        ):
            return trial
        first_stage = first_stage and not (sufficient and trial.slope >= 0)
        tilt = rate if first_stage and trial.value <= best.value and not sufficient else 0.0
        ends = best.tilted(tilt), other.tilted(tilt), trial.tilted(tilt)
        step = _next_step(*ends, bracketed, low, high)
        if ends[2].value > ends[0].value:
            other, bracketed = trial, True
        elif ends[2].slope * np.sign(ends[0].slope) < 0:
            best, other, bracketed = trial, best, True
        else:
            best = trial
        if bracketed:
            span = abs(other.step - best.step)
            if span >= 0.66 * earlier_width:
                step = best.step + 0.5 * (other.step - best.step)
            width, earlier_width = span, width
            low, high = sorted((best.step, other.step))
        else:
            low, high = step + 1.1 * (step - best.step), step + 4 * (step - best.step)
        step = min(max(step, 0.0), longest)
        if bracketed and _exhausted(step, low, high):
            step = best.step
    return None


def _exhausted(step: float, low: float, high: float) -> bool:
    return not low < step < high or high - low <= _NARROW * high


def _next_step(
    best: Trial, other: Trial, trial: Trial, bracketed: bool, low: float, high: float
) -> float:
    """The paper's four cases, by whether the value rose and how the slope changed."""
    gap = trial.step - best.step
    if trial.value > best.value:
        cubic = best.step + _cubic_fraction(best, trial) * gap
        quadratic = (
            best.step + best.slope / ((best.value - trial.value) / gap + best.slope) / 2 * gap
        )
        nearer = abs(cubic - best.step) < abs(quadratic - best.step)
        return cubic if nearer else cubic + (quadratic - cubic) / 2
    fraction = _cubic_fraction(trial, best)
    cubic = trial.step - fraction * gap
    secant = trial.step - trial.slope / (trial.slope - best.slope) * gap
    if trial.slope * np.sign(best.slope) < 0:
        return cubic if abs(cubic - trial.step) > abs(secant - trial.step) else secant
    outermost = high if gap > 0 else low
    if abs(trial.slope) < abs(best.slope):
        cubic = cubic if fraction < 0 else outermost
        if not bracketed:
            farther = cubic if abs(cubic - trial.step) > abs(secant - trial.step) else secant
            return max(low, min(high, farther))
        step = cubic if abs(cubic - trial.step) < abs(secant - trial.step) else secant
        limit = trial.step + 0.66 * (other.step - trial.step)
        return min(limit, step) if gap > 0 else max(limit, step)
    if bracketed:
        return trial.step + _cubic_fraction(trial, other) * (other.step - trial.step)
    return outermost


def _cubic_fraction(a: Trial, b: Trial) -> float:
    """How far from `a` towards `b` their cubic has its minimum; NaN if it has none."""
    theta = 3 * (a.value - b.value) / (b.step - a.step) + a.slope + b.slope
    size = max(abs(theta), abs(a.slope), abs(b.slope))
    gamma = size * np.sqrt((theta / size) ** 2 - a.slope / size * (b.slope / size))
    gamma = -gamma if b.step < a.step else gamma
    return ((gamma - a.slope) + theta) / (((gamma - a.slope) + gamma) + b.slope)
