"""Derivatives whose steps come from the function and not from the units of its parameters.

Each step is as long as makes the function bend by a set amount, well above its rounding error.
Where parameters are nearly collinear the steps turn to follow the valley, so the result is the
same under any linear change of parameters.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rmle.arrays import Floats
from rmle.optimizers.problem import Objective

# The second difference aimed at, as a share of the function's size, and the leeway around it.
BEND = 1e-7
_LEEWAY = 30.0
# A function that has changed by this many times that aim, without bending, is straight.
_STRAIGHT = 1e5
# A parameter that has no effect is not followed beyond this multiple of its size.
_FAR = 1e6
_COLLINEAR = 1e-3


class Chord(NamedTuple):
    """A step, and how much higher the function is one step ahead and one behind."""

    step: Floats
    ahead: float
    behind: float


@dataclass(frozen=True)
class Quadratic:
    """f(x + basis @ t) ≈ f(x) + slopes @ t + t @ bends @ t / 2."""

    basis: Floats
    slopes: Floats
    bends: Floats

    def spectrum(self) -> tuple[Floats, Floats]:
        """The eigenvalues of `bends` scaled to a unit diagonal, and their directions in t."""
        diagonal = np.abs(self.bends.diagonal())
        # A direction with no bend of its own is measured against the others.
        diagonal = np.maximum(diagonal, diagonal.max() / _LEEWAY**3 or 1.0)
        units = 1 / np.sqrt(diagonal)
        values, vectors = np.linalg.eigh(self.bends * units * units[:, None])
        return values, vectors * units[:, None]

    def hessian(self) -> Floats:
        inverse = np.linalg.inv(self.basis)
        product = inverse.T @ self.bends @ inverse
        return (product + product.T) / 2


def first_steps(x: Floats) -> Floats:
    """A first guess at each parameter's step, small enough to keep its sign."""
    return np.where(x == 0, 1e-4, np.maximum(1e-4 * np.abs(x), 1e-18))


def fit_chord(f: Objective, x: Floats, value: float, step: Floats, aim: float) -> Chord:
    """Stretch or shrink `step` until the second difference is near `aim`."""
    chord, may_grow = Chord(step, 0.0, 0.0), True
    for _ in range(16):
        ahead, behind = f(x + step) - value, f(x - step) - value
        if not math.isfinite(ahead + behind):
            if chord.ahead or chord.behind:
                break
            step, may_grow = step / 16, False
            continue
        chord, bend = Chord(step, ahead, behind), abs(ahead + behind)
        if bend > aim * _LEEWAY:
            step = step * max(math.sqrt(aim / bend), 1e-3)
        elif bend < aim / _LEEWAY and may_grow and abs(ahead) < aim * _STRAIGHT:
            step = step * (min(math.sqrt(aim / bend), 100.0) if bend else 100.0)
            may_grow = bool((np.abs(step) < _FAR * (1 + np.abs(x))).all())
        else:
            break
    return chord


def axis_differences(f: Objective, x: Floats, value: float, aim: float) -> tuple[Floats, Floats]:
    """The fitted step of each parameter, and the gradient from central differences over it."""
    lengths, slopes = first_steps(x), np.empty(len(x))
    for i in range(len(x)):
        chord = fit_chord(f, x, value, np.where(np.arange(len(x)) == i, lengths, 0.0), aim)
        lengths[i], slopes[i] = chord.step[i], (chord.ahead - chord.behind) / (2 * chord.step[i])
    return lengths, slopes


def fit_quadratic(f: Objective, x: Floats, value: float, basis: Floats, aim: float) -> Quadratic:
    """The quadratic model at `x` over the span of `basis`, whose columns are guesses at steps."""
    for turns_left in (2, 1, 0):
        chords = [fit_chord(f, x, value, step, aim) for step in basis.T]
        steps, aheads, behinds = map(np.array, zip(*chords))
        bends = np.diag(aheads + behinds)
        for i in range(len(steps)):
            for j in range(i):
                across = steps[i] + steps[j]
                both = (f(x + across) - value) + (f(x - across) - value)
                mixed = (both - bends[i, i] - bends[j, j]) / 2
                bends[i, j] = bends[j, i] = mixed if math.isfinite(mixed) else 0.0
        model = Quadratic(steps.T, (aheads - behinds) / 2, bends)
        values, directions = model.spectrum()
        sizes = np.abs(values)
        if sizes.min() >= _COLLINEAR or not turns_left or not bends.diagonal().all():
            break
        basis = model.basis @ directions * np.sqrt(aim / np.maximum(sizes, _COLLINEAR**2))
    return model


def dependable_hessian(f: Objective, x: Floats, rough: Floats) -> Floats:
    """`rough`, unless a standard error from it is shown to be over 1% off; then a better one.

    A better one counts only if steps of two lengths agree on it. They do not at a kink, in noise
    or where the Hessian is singular, and there no standard error would mean anything.
    """
    value, basis = f(x), np.diag(first_steps(x))
    if not len(x) or not math.isfinite(value):
        return rough
    # The value is only a guide to the rounding error: it may be near zero by chance, be mostly a
    # constant, or come from an approximation such as a quadrature.
    size = abs(value) or 1e-4
    for aim in BEND * np.array([size, 1.0, size / 1e4, size * 1e3]):
        model = fit_quadratic(f, x, value, basis, aim)
        errors = _model_errors(model)
        if _agree(_standard_errors(rough, np.eye(len(x))), errors, 0.01):
            return rough
        wider = fit_quadratic(f, x, value, 3 * model.basis, 9 * aim)
        if _agree(_model_errors(wider), errors, 0.005):
            return model.hessian()
    return rough


def _model_errors(model: Quadratic) -> Floats:
    return _standard_errors(model.bends, model.basis)


def _standard_errors(hessian: Floats, basis: Floats) -> Floats:
    """Square roots of the variances, which keep their signs; NaN if there are none."""
    try:
        variances = (basis @ np.linalg.inv(hessian) * basis).sum(axis=1)
    except np.linalg.LinAlgError:
        return np.full(len(basis), math.nan)
    return np.sign(variances) * np.sqrt(np.abs(variances))


def _agree(a: Floats, b: Floats, tolerance: float) -> bool:
    return bool((np.abs(a / b - 1) <= tolerance).all())
