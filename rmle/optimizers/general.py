"""R's `optim` and `optimHess`."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.conditions import listing, match_arg, suggestion, warn
from rmle.optimizers.brent import brent_minimum
from rmle.optimizers.confirmation import correction
from rmle.optimizers.conjugate import UPDATES
from rmle.optimizers.curvature import dependable_hessian
from rmle.optimizers.methods import METHODS, difference_hessian, search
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
from rmle.optimizers.problem import Control, Gradient, NonFiniteDifference, Objective, Search
from rmle.optimizers.results import OptimResult
from rmle.optimizers.skipped_rows import keeping_nan
from rmle.optimizers.univariate import search_interval

_METHOD_DEFAULTS: dict[str, dict[str, Any]] = {
    "Nelder-Mead": {"maxit": 500},
    "SANN": {"maxit": 10000, "REPORT": 100},
}
_LEAST = {"trace": 0, "maxit": 0, "REPORT": 1, "lmm": 1, "tmax": 1, "type": 1}
_LEAST_REAL = {"reltol": 0.0, "factr": 0.0, "pgtol": 0.0, "temp": 0.0}
_TOLERANCES = ("abstol", "reltol", "factr", "pgtol")


@dataclass(frozen=True)
class _Task:
    """The user's function and gradient on arrays, and the names of the parameters."""

    fn: Objective
    gr: Gradient | None
    start: Floats
    names: list[str] | None


@np.errstate(all="ignore")
def optim(
    par: Any,
    fn: Callable[..., Any],
    gr: Callable[..., Any] | None = None,
    *args: Any,
    method: str = "Nelder-Mead",
    lower: Any = -math.inf,
    upper: Any = math.inf,
    control: Mapping[str, Any] | None = None,
    hessian: bool = False,
    **kwargs: Any,
) -> OptimResult:
    """Minimise `fn` from `par`, along the path that R's `optim` takes.

    Args:
        par: The starting values. A dict or Series labels the result.
        fn: Gets a 1-d float array, then `args` and `kwargs`, and returns a number.
        gr: Returns the gradient, which is otherwise taken by differences. For "SANN" it returns
            the next point to try.
        method: "Nelder-Mead", "BFGS", "CG", "L-BFGS-B", "SANN" or "Brent".
        lower: Bounds for "L-BFGS-B" and "Brent", one number or one each; `upper` likewise.
        control: Any of R's `trace`, `fnscale` (-1 to maximise), `parscale`, `ndeps`, `maxit`,
            `abstol`, `reltol`, `alpha`, `beta`, `gamma`, `REPORT`, `warn.1d.NelderMead`, `type`,
            `lmm`, `factr`, `pgtol`, `temp` and `tmax`.
        hessian: Whether to return `optimHess` at the estimate.

    Returns:
        `par`, `value`, `counts`, `message`, `hessian` and `convergence`: 0 a minimum, 1 `maxit`
        was reached, 10 the simplex collapsed, 52 the line search of "L-BFGS-B" failed. Where R
        would give 0 short of a minimum, the search goes on to it, unless a tolerance was loosened
        or the method is "SANN", which has no test of convergence.
    """
    method = match_arg("method", method, [*METHODS, "Brent"])
    # Brent's method makes no use of `par`, and R's users often pass NA.
    unused = method == "Brent" and np.isnan(numbers("par", par)).any()
    task = _task(np.zeros(np.size(par)) if unused else par, fn, gr, args, kwargs)
    bounds = _bounds(lower, upper, task)
    if bounds and method not in ("L-BFGS-B", "Brent"):
        warn("bounds can only be used with method L-BFGS-B (or Brent)")
        method = "L-BFGS-B"
    settings = _control(control or {}, method, task)
    if method == "Brent":
        found, descent = _brent(task, bounds, settings), math.inf
    else:
        found, descent = _descend(method, task, bounds, settings)
    loosened = any(getattr(settings, name) > getattr(Control, name) for name in _TOLERANCES)
    searched = len(task.start) and settings.maxit and method != "SANN"
    if found.convergence == 0 and searched and not loosened:
        found = _confirmed(
            found, descent, method, task, bounds, math.copysign(1.0, settings.fnscale)
        )
    if method == "SANN":
        task = replace(task, gr=None)
    counts = [math.nan if n is None else n for n in (found.evaluations, found.gradients)]
    return OptimResult(
        found.par
        if task.names is None or method == "Brent"
        else pd.Series(found.par, index=task.names),
        float(found.value),
        pd.Series(counts, index=["function", "gradient"]),
        found.convergence,
        found.message,
        _hessian(task, found.par, settings) if hessian else None,
        maximised=settings.fnscale < 0,
    )


@np.errstate(all="ignore")
def optimHess(
    par: Any,
    fn: Callable[..., Any],
    gr: Callable[..., Any] | None = None,
    *args: Any,
    control: Mapping[str, Any] | None = None,
    **kwargs: Any,
) -> Floats | pd.DataFrame:
    """The Hessian of `fn` at `par`, with arguments as for `optim`; labelled if `par` is.

    It is R's, from differences of the gradient over `control["ndeps"]`, unless a standard error
    from that would be over 1% off. Then the steps are fitted to the function.
    """
    task = _task(par, fn, gr, args, kwargs)
    finite_start(task.fn(task.start), task.start)
    return _hessian(task, task.start, _control(control or {}, "BFGS", task))


def _task(par: Any, fn: Any, gr: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Task:
    require_function("fn", fn)
    if gr is not None:
        require_function("gr", gr)
    start, names = starting_point("par", par)
    fn = keeping_nan(with_arguments(fn, args, kwargs))
    gr = gr and with_arguments(gr, args, kwargs)

    def value(x: Floats) -> float:
        return single_number(fn(x.copy()))

    def gradient(x: Floats) -> Floats:
        slopes = numbers("gr", gr(x.copy()))
        if len(slopes) != len(x):
            raise ValueError(
                f"gradient in optim evaluated to length {len(slopes)} not {len(x)}: "
                "'gr' must return a number for each parameter"
            )
        return slopes

    return _Task(value, None if gr is None else gradient, start, names)


def _per_parameter(argument: str, values: Any, task: _Task) -> Floats:
    """One number each, matched by name when both they and the parameters have the same names."""
    if task.names and isinstance(values, Mapping | pd.Series):
        by_name = {str(name): value for name, value in values.items()}
        if sorted(by_name) != sorted(task.names):
            raise ValueError(
                f"'{argument}' names {listing(by_name)}; give one for each of {listing(task.names)}"
            )
        values = [by_name[name] for name in task.names]
    return one_each(argument, values, len(task.start))


def _bounds(lower: Any, upper: Any, task: _Task) -> tuple[Floats, Floats] | None:
    low, high = _per_parameter("lower", lower, task), _per_parameter("upper", upper, task)
    if ((low > high) | (low == math.inf) | (high == -math.inf)).any():
        raise ValueError(
            f"no feasible solution: 'lower' {low.tolist()} must not exceed 'upper' {high.tolist()}"
        )
    return (low, high) if np.isfinite([low, high]).any() else None


def _control(given: Mapping[str, Any], method: str, task: _Task) -> Control:
    if not isinstance(given, Mapping):
        raise TypeError(f"'control' must be a dict, such as {{'maxit': 1000}}, not {given!r}")
    known = [each.name for each in fields(Control)]
    chosen, unknown = dict(_METHOD_DEFAULTS.get(method, {})), []
    for key, value in given.items():
        name = str(key).replace(".", "_")
        if name not in known:
            unknown.append(str(key))
        elif name in ("parscale", "ndeps"):
            chosen[name] = _per_parameter(name, value, task)
        elif name in _LEAST:
            chosen[name] = int(min(setting(name, value, _LEAST[name]), 2**31))
        else:
            chosen[name] = setting(name, value, _LEAST_REAL.get(name, -math.inf))
    if unknown:
        warn(f"unknown names in control: {', '.join(unknown)}" + suggestion(unknown[0], known))
    for name in {"fnscale", "parscale", "ndeps"} & set(chosen):
        if not np.all(np.isfinite(chosen[name]) & (chosen[name] != 0)):
            raise ValueError(f"'{name}' must be finite and not zero, but it is {given[name]!r}")
    if chosen.get("type", 1) not in UPDATES:
        raise ValueError(f"'type' must be 1, 2 or 3, not {given['type']!r}")
    if method == "L-BFGS-B" and chosen.get("trace", 0) > 1:
        raise ValueError(f"'trace' = {given['trace']} is not supported for L-BFGS-B; use 1")
    if method == "L-BFGS-B" and {"reltol", "abstol"} & set(chosen):
        warn("method L-BFGS-B uses 'factr' (and 'pgtol') instead of 'reltol' and 'abstol'")
    return Control(**chosen)


def _descend(
    method: str, task: _Task, bounds: tuple[Floats, Floats] | None, control: Control
) -> tuple[Search, float]:
    """The method's result, and how far the objective fell on the way."""
    if not len(task.start):
        message = "NOTHING TO DO" if method == "L-BFGS-B" else None
        gradients = {"BFGS": 1, "CG": 1, "L-BFGS-B": 0}.get(method)
        return Search(task.start, task.fn(task.start), 1, gradients, 0, message), 0.0
    if method == "Nelder-Mead" and len(task.start) == 1 and control.warn_1d_NelderMead:
        warn(
            "one-dimensional optimization by Nelder-Mead is unreliable:\n"
            'use "Brent" or optimize() directly'
        )
    first: list[float] = []

    def watched(x: Floats) -> float:
        value = task.fn(x)
        if not first:
            first.append(finite_start(value, x))
        return value

    found = search(method, watched, task.start, control, task.gr, *(bounds or ()))
    if bounds:
        found = replace(found, par=np.clip(found.par, *bounds))
    return found, abs(first[0] - found.value)


def _brent(task: _Task, bounds: tuple[Floats, Floats] | None, control: Control) -> Search:
    if len(task.start) != 1:
        raise ValueError(
            'method = "Brent" is only available for one-dimensional optimization, '
            f"but 'par' has {len(task.start)} values"
        )
    best = brent_minimum(
        lambda x: made_finite(task.fn(np.array([x])) / control.fnscale),
        *search_interval(bounds or (-math.inf, math.inf), None, None),
        max(control.reltol, 1e-300),
    )
    value = task.fn(np.array([best]))
    if not math.isfinite(value):
        raise ValueError(
            f"the objective is {value} at {best:g}, where the search ended; "
            "bring 'lower' and 'upper' in to where it is finite"
        )
    return Search(np.array([best]), value, None, None, 0)


def _confirmed(
    found: Search,
    descent: float,
    method: str,
    task: _Task,
    bounds: tuple[Floats, Floats] | None,
    sign: float,
) -> Search:
    """`found` if it is a minimum; or else the minimum beyond it, or `found` marked as a failure."""
    gr = task.gr
    f = exploring(lambda x: sign * task.fn(x))
    # Not every method's value belongs to the very point that it returns.
    value = f(found.par)
    value = value if math.isfinite(value) else sign * found.value
    # A sound simplex stops within a few hundred times its tolerance, which is set by the start.
    leeway = min(2e-6 * (abs(value) + descent), 1e-5 * abs(value)) * (method == "Nelder-Mead")
    slopes = gr and (lambda x: sign * gr(x))
    better = correction(f, found.par, value, descent, bounds, slopes, leeway)
    if better is None:
        return found
    if not better.settled:
        warn_of_no_minimum("optim", sign * better.value)
        return replace(found, convergence=1, message=None)
    return replace(
        found,
        par=better.par,
        value=sign * better.value,
        evaluations=found.evaluations and found.evaluations + better.evaluations,
        gradients=found.gradients and found.gradients + better.steps,
    )


def _hessian(task: _Task, x: Floats, control: Control) -> Floats | pd.DataFrame:
    f = exploring(task.fn)
    try:
        rough = difference_hessian(f, x, control, task.gr)
    except NonFiniteDifference:
        # R gives up here, though shorter steps may stay inside the domain.
        hessian = dependable_hessian(f, x, np.full((len(x), len(x)), math.nan))
        if np.isnan(hessian).any():
            raise
    else:
        hessian = dependable_hessian(f, x, rough)
    if task.names is None:
        return hessian
    return pd.DataFrame(hessian, index=task.names, columns=task.names)
