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
    cubic, outermost = _cubic_minimum(best, trial), high if gap > 0 else low

    def from_trial(step: float) -> float:
        return abs(step - trial.step)

    if trial.value > best.value:
        bend = (trial.value - best.value) / gap - best.slope
        quadratic = best.step - best.slope * gap / (2 * bend)
        nearer = abs(cubic - best.step) < abs(quadratic - best.step)
        return cubic if nearer else (cubic + quadratic) / 2
    secant = trial.step - trial.slope / (trial.slope - best.slope) * gap
    if trial.slope * np.sign(best.slope) < 0:
        return max(secant, cubic, key=from_trial)
    if abs(trial.slope) >= abs(best.slope):
        return _cubic_minimum(other, trial) if bracketed else outermost
    beyond = cubic if (cubic - trial.step) * gap > 0 else outermost
    if not bracketed:
        return max(low, min(high, max(secant, beyond, key=from_trial)))
    limit = trial.step + 0.66 * (other.step - trial.step)
    return min(secant, beyond, limit, key=from_trial)


def _cubic_minimum(a: Trial, b: Trial) -> float:
    """Where the cubic with the values and slopes of `a` and `b` has its minimum; NaN if nowhere."""
    gap = b.step - a.step
    # Going from `a` to `b` as t goes from 0 to 1, the slope is start + 2 linear t + square t².
    terms = np.array([a.slope * gap, b.slope * gap, b.value - a.value])
    start, end, rise = terms / np.abs(terms).max()
    linear, square = 3 * rise - 2 * start - end, 3 * (start + end - 2 * rise)
    root = np.sqrt(linear * linear - square * start)
    # Of the two forms of the zero at which it rises, take the one that does not cancel.
    return a.step + gap * (-start / (linear + root) if linear > 0 else (root - linear) / square)
