"""R's `nlm`."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rmle.arrays import Floats
from rmle.conditions import warn
from rmle.formatting import vector_text
from rmle.optimizers.confirmation import correction
from rmle.optimizers.curvature import axis_differences, dependable_hessian
from rmle.optimizers.factors import Vector
from rmle.optimizers.newton import Breakdown, Iterate, Settings, Surface, forward_hessian, newton
from rmle.optimizers.objective import (
    exploring,
    finite_start,
    made_finite,
    numbers,
    one_each,
    require_function,
    setting,
    single_number,
    starting_point,
    warn_of_no_minimum,
    with_arguments,
)
from rmle.optimizers.results import NlmResult
from rmle.optimizers.skipped_rows import keeping_nan

_VERDICTS = {
    1: "Relative gradient close to zero.\nCurrent iterate is probably solution.",
    2: "Successive iterates within tolerance.\nCurrent iterate is probably solution.",
    3: "Last global step failed to locate a point lower than x.\n"
    "Either x is an approximate local minimum of the function,\n"
    "the function is too non-linear for this algorithm,\nor steptol is too large.",
    4: "Iteration limit exceeded.  Algorithm failed.",
    5: "Maximum step size exceeded 5 consecutive times.\nEither the function is unbounded below,\n"
    "becomes asymptotic to a finite value\nfrom above in some direction,\nor stepmx is too small.",
}
_TOLERANCE = 1e-6
_DIGITS = 12


@np.errstate(all="ignore")
def nlm(
    f: Callable[..., Any],
    p: Any,
    *args: Any,
    hessian: bool = False,
    typsize: Any = 1.0,
    fscale: float = 1.0,
    print_level: int = 0,
    ndigit: int = _DIGITS,
    gradtol: float = _TOLERANCE,
    stepmax: float | None = None,
    steptol: float = _TOLERANCE,
    iterlim: int = 100,
    check_analyticals: bool = True,
    **kwargs: Any,
) -> NlmResult:
    """Minimise `f` from `p` by a Newton-type method, along the path that R's `nlm` takes.

    Args:
        f: Gets a 1-d float array, then `args` and `kwargs`. It returns a number, or a tuple
            `(value, gradient)` or `(value, gradient, hessian)`.
        p: The starting values. A dict's names label `summary`, `vcov` and `confint`.
        hessian: Whether to return the Hessian at the estimate. It is R's, unless a standard error
            from R's would be over 1% off.
        typsize: The size expected of each parameter at the minimum.
        fscale: The size expected of `f` at the minimum.
        print_level: 1 prints the first and last iterates, 2 prints them all.
        ndigit: The number of good digits in `f`.
        gradtol: The relative gradient that counts as zero.
        stepmax: The longest scaled step; 1000 times the scaled length of `p`, and at least 1000.
        steptol: The shortest relative step.
        iterlim: The most iterations to make.
        check_analyticals: Whether to test the derivatives that `f` returns at `p`.

    Returns:
        `minimum`, `estimate`, `gradient`, `hessian`, `iterations` and `code`: 1 the gradient is
        near zero, 2 the steps have become tiny, 3 no lower point was found, 4 `iterlim` was
        reached, 5 five steps in a row were of length `stepmax`. Where R would give code 1 or 2
        short of a minimum, the search goes on to it, unless the tolerances were loosened.
    """
    require_function("f", f)
    start, names = starting_point("p", p)
    if not len(start):
        raise ValueError("'p' is empty; give a starting value for each parameter")
    if print_level not in (0, 1, 2):
        raise ValueError(f"'print_level' must be 0, 1 or 2, not {print_level!r}")
    sizes = [abs(size) or 1.0 for size in one_each("typsize", typsize, len(start)).tolist()]
    settings = Settings(
        typsize=sizes,
        fscale=abs(setting("fscale", fscale)) or 1.0,
        ndigit=int(setting("ndigit", ndigit, 1)),
        gradtol=setting("gradtol", gradtol, 0),
        stepmax=setting("stepmax", stepmax or 0, 0)
        or 1e3 * max(math.sqrt(math.fsum((start / sizes) ** 2)), 1),
        steptol=setting("steptol", steptol, 0),
        iterlim=setting("iterlim", iterlim, 1),
    )
    objective = _Objective(keeping_nan(with_arguments(f, args, kwargs)), start)
    surface = objective.surface()
    if check_analyticals:
        _check_derivatives(surface, start.tolist(), settings)
    try:
        last = newton(surface, start.tolist(), settings, partial(_print_progress, print_level))
    except Breakdown as breakdown:
        # R stops here with an error, often only because its numbers have overflowed.
        last = _confirmed(objective, surface, breakdown.args[0])
    else:
        if last.code <= 2 and max(gradtol, steptol) <= _TOLERANCE and ndigit >= _DIGITS:
            last = _confirmed(objective, surface, last)
    if last.code == 0:
        raise ValueError(
            f"non-finite value supplied by 'nlm': the gradient at {last.x} is {last.gradient}. "
            "Start further from where the objective is not finite, or give 'typsize' or 'stepmax'"
        )
    if print_level:
        print(f"{_iterate_text(last)}\n{_VERDICTS[last.code]}\n")
    estimate, curvature = np.array(last.x), None
    if hessian:
        raw = exploring(objective.raw)
        rough = forward_hessian(lambda x: raw(np.array(x)), last.x, last.value, settings)
        curvature = dependable_hessian(raw, estimate, rough)
        if not np.isfinite(curvature).all():
            warn("the Hessian is not finite: the estimate is on the edge of the objective's domain")
    return NlmResult(
        last.value, estimate, np.array(last.gradient), curvature, last.code, last.iteration, names
    )


class _Objective:
    """The user's function, remembered at the last point, since derivatives come with the value."""

    def __init__(self, function: Callable[[Floats], Any], start: Floats) -> None:
        self.function, self.size = function, len(start)
        self.point, self.parts = start.tolist(), self.evaluate(start.copy())
        self.first_value = finite_start(self.parts[0], start)

    def evaluate(self, x: Floats) -> tuple[Any, ...]:
        result = self.function(x)
        if isinstance(result, tuple) and 1 <= len(result) <= 3:
            return single_number(result[0]), *result[1:]
        return (single_number(result),)

    def raw(self, x: Floats) -> float:
        return self.evaluate(x.copy())[0]

    def at(self, x: Vector) -> tuple[Any, ...]:
        if x != self.point:
            self.point, self.parts = list(x), self.evaluate(np.array(x))
        return self.parts

    def value(self, x: Vector) -> float:
        return made_finite(self.at(x)[0])

    def derivative(self, order: int, x: Vector) -> Floats:
        parts, name = self.at(x), ("gradient", "hessian")[order - 1]
        given = numbers(name, parts[order] if order < len(parts) else [])
        if len(given) != self.size**order:
            raise ValueError(
                f"the objective returned a {name} at the start, but not one of {self.size**order} "
                f"numbers at {x}; return the same tuple wherever the value is finite"
            )
        return given.reshape((self.size,) * order, order="F")

    def supplies(self, order: int, name: str) -> bool:
        if order >= len(self.parts) or self.parts[order] is None:
            return False
        if np.size(self.parts[order]) != self.size**order:
            warn(f"{name} supplied is of the wrong length or mode, so ignored")
            return False
        return True

    def surface(self) -> Surface:
        if not self.supplies(1, "gradient"):
            return Surface(self.value)
        hessian = partial(self.derivative, 2) if self.supplies(2, "hessian") else None
        return Surface(self.value, lambda x: self.derivative(1, x).tolist(), hessian)


def _check_derivatives(surface: Surface, x: Vector, settings: Settings) -> None:
    """Refuse derivatives that are over 10% from finite differences."""
    if surface.gradient is None:
        return
    sizes, gradient = np.array(settings.sizes(x)), np.array(surface.gradient(x))
    floor = max(abs(surface.value(x)), settings.fscale) / sizes
    _compare("gradient", surface.value, x, gradient, floor, settings)
    if surface.hessian:
        floor = np.maximum.outer(np.maximum(np.abs(gradient), 1) / sizes, np.abs(gradient))
        _compare("Hessian", surface.gradient, x, surface.hessian(x), floor, settings)


def _compare(
    name: str,
    function: Callable[[Vector], Any],
    x: Vector,
    claimed: Floats,
    floor: Floats,
    settings: Settings,
) -> None:
    share, base = math.sqrt(settings.noise), np.array(function(x))
    for i, size in enumerate(settings.sizes(x)):
        allowed = max(0.1, share) * np.maximum(np.abs(claimed[i]), floor[i])
        # R's step can be too long for a small parameter, so a shorter one has a say too.
        slopes = (
            (np.array(function([*x[:i], x[i] + step, *x[i + 1 :]])) - base) / step
            for step in (share * size, share * (abs(x[i]) or 1e-4 * size))
        )
        if not any((np.abs((slope := s) - claimed[i]) <= allowed).all() for s in slopes):
            raise ValueError(
                f"probable coding error in analytic {name}: for parameter {i + 1} it gives "
                f"{claimed[i]}, and finite differences give {slope}. Correct it, or pass "
                "check_analyticals=False"
            )


def _confirmed(objective: _Objective, surface: Surface, last: Iterate) -> Iterate:
    """`last` if it is a minimum; or else the minimum beyond it, or `last` marked as a failure."""
    raw = exploring(objective.raw)
    better = correction(raw, np.array(last.x), last.value, objective.first_value - last.value)
    if better is None:
        return last
    if not better.settled:
        warn_of_no_minimum("nlm", better.value)
        return last._replace(code=4)
    x = better.par.tolist()
    if surface.gradient:
        slopes = surface.gradient(x)
    else:
        slopes = axis_differences(raw, better.par, better.value, 1e-9 * (abs(better.value) or 1))[
            1
        ].tolist()
    return Iterate(last.iteration + better.steps, x, better.value, slopes, last.step, code=1)


def _print_progress(level: int, here: Iterate) -> None:
    if level == 2 or (level == 1 and here.iteration == 0):
        print(_iterate_text(here))


def _iterate_text(here: Iterate) -> str:
    step = "" if here.code else f"Step:\n{vector_text(here.step)}\n"
    return (
        f"iteration = {here.iteration}\n{step}Parameter:\n{vector_text(here.x)}\n"
        f"Function Value\n{vector_text([here.value])}\nGradient:\n{vector_text(here.gradient)}\n"
    )
