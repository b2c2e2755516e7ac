"""`glm` and `lm`: from a call to a fit."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from itertools import compress
from typing import Any, TypeVar

import numpy as np

from rmle.arrays import Floats
from rmle.caller import Caller
from rmle.conditions import listing, refuse_unsupported, warn
from rmle.engine.irls import DEFAULT_CONTROL, Control
from rmle.engine.observations import Observations
from rmle.engine.solve import solve
from rmle.families import gaussian
from rmle.families.family import Family
from rmle.families.registry import as_family
from rmle.formulas.design import build_design
from rmle.formulas.evaluate import Kept, Scope
from rmle.formulas.learning import learn_frame
from rmle.language.calls import ModelCall, record_call
from rmle.models.fit import GlmFit, LinearFit, Regression
from rmle.models.response import check_outcomes, responder
from rmle.sources.opening import open_source
from rmle.sources.progress import PASSES, Progress

Fit = TypeVar("Fit", bound=Regression)

# The arguments that have a value for each row, and those whose strings are R's code.
ROW_ARGUMENTS = ("weights", "subset", "offset", "etastart", "mustart")
CODE_ARGUMENTS = ("formula", "na_action", *ROW_ARGUMENTS)


def glm_control(
    epsilon: float | None = None, maxit: int | None = None, trace: bool = False
) -> Control:
    """Settings for the iteration of `glm`.

    Args:
        epsilon: Stop when the deviance changes by less than this, relatively. R's is 1e-8.
        maxit: The most iterations. R's is 25.
        trace: Print the deviance at each iteration.

    A value that you give is honoured. One left out is R's, except that the fit goes on where R
    would stop short of the maximum.
    """
    numbers = (int, float, np.number)
    if epsilon is not None and not (isinstance(epsilon, numbers) and 0 < epsilon < math.inf):
        raise ValueError(f"value of 'epsilon' must be > 0, such as 1e-8, not {epsilon!r}")
    if maxit is not None and not (isinstance(maxit, numbers) and 1 <= maxit < math.inf):
        raise ValueError(f"maximum number of iterations must be > 0: 'maxit' is {maxit!r}")
    return Control(epsilon, maxit and int(maxit), bool(trace))


def glm(
    formula: str,
    family: Any = None,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    start: Any = None,
    etastart: Any = None,
    mustart: Any = None,
    offset: Any = None,
    control: Control | Mapping[str, Any] | None = None,
    *,
    contrasts: Mapping[str, Any] | None = None,
    env: Mapping[str, Any] | None = None,
    **settings: Any,
) -> GlmFit:
    """Fit a generalised linear model, as R's `glm` does.

    Args:
        formula: An R formula in a string, such as `"y ~ x + log(z)"`.
        family: `poisson()`, `poisson` or `"poisson"`, and so on. The default is `gaussian`.
        data: A data frame of pandas, polars, pyarrow or Dask, a dict of columns, a structured
            array, or the path of a file. Names not found there are taken from the caller.
        weights: Prior weights: an R expression in a string, or an array.
        subset: The rows to use: a condition such as `"age > 30"`, a mask, or row numbers from 1.
        na_action: "na.omit" (the default), "na.exclude", "na.fail" or "na.pass".
        start: Starting coefficients, one for each column.
        etastart: A starting linear predictor, given as `weights` is.
        mustart: Starting means, given as `weights` is.
        offset: A known part of the linear predictor, given as `weights` is.
        control: The result of `glm_control`, or a dict of its arguments.
        contrasts: For each factor named, such as `{"f": "contr.sum"}`, a name or a matrix.
        env: Where to look for names in place of the caller's variables. Pass `{}` for a formula
            that you do not trust.
        **settings: `epsilon`, `maxit` and `trace`, as for `glm_control`. `singular_ok=False` makes
            an aliased column an error. R's `model`, `x` and `y` may be given, though a fit can
            always give those components.
    """
    arguments = {
        "formula": formula,
        "family": family,
        "data": data,
        "weights": weights,
        "subset": subset,
        "na_action": na_action,
        "start": start,
        "etastart": etastart,
        "mustart": mustart,
        "offset": offset,
        "control": control,
        **(settings and _switches(settings)),
        "contrasts": contrasts,
        **settings,
    }
    return fit_glm(*prepare("glm", arguments, env))


def lm(
    formula: str,
    data: Any = None,
    subset: Any = None,
    weights: Any = None,
    na_action: str | None = None,
    *,
    contrasts: Mapping[str, Any] | None = None,
    offset: Any = None,
    env: Mapping[str, Any] | None = None,
    **others: Any,
) -> LinearFit:
    """Fit a linear model by least squares, as R's `lm` does. The arguments are those of `glm`."""
    arguments = {
        "formula": formula,
        "data": data,
        "subset": subset,
        "weights": weights,
        "na_action": na_action,
        **(others and _switches(others)),
        "contrasts": contrasts,
        "offset": offset,
        **others,
    }
    return fit_lm(*prepare("lm", arguments, env))


def _switches(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of R's switches that are given, in the order in which its calls print them."""
    return {name: given[name] for name in _SWITCHES if name in given}


def prepare(
    function: str, arguments: dict[str, Any], env: Mapping[str, Any] | None
) -> tuple[ModelCall, Scope, dict[str, Any]]:
    """The Call line, the scope of the formula, and the arguments but `data`."""
    caller = Caller()
    call = record_call(function, caller, arguments, CODE_ARGUMENTS)
    source = open_source(arguments.pop("data"))
    if env is not None:
        arguments["env"] = True  # so that a later `update` keeps away from its caller too
    return call, Scope(source, caller.variables if env is None else env), arguments


_SWITCHES = ("model", "x", "y", "singular_ok")
_SHARED = frozenset(
    {"formula", "subset", "weights", "na_action", "contrasts", "offset", "env", *_SWITCHES}
)
_SETTINGS = frozenset({"epsilon", "maxit", "trace"})
GLM_ARGUMENTS = _SHARED | _SETTINGS | {"family", "start", "etastart", "mustart", "control"}


def fit_lm(call: ModelCall, scope: Scope, arguments: Mapping[str, Any]) -> LinearFit:
    refuse_unsupported("lm", arguments.keys() - _SHARED)
    return fit_regression(LinearFit, call, scope, arguments, gaussian(), DEFAULT_CONTROL)


def fit_glm(call: ModelCall, scope: Scope, arguments: Mapping[str, Any]) -> GlmFit:
    refuse_unsupported("glm", arguments.keys() - GLM_ARGUMENTS)
    family = gaussian() if arguments["family"] is None else as_family(arguments["family"])
    fit = fit_regression(GlmFit, call, scope, arguments, family, control_of(arguments))
    for message in (*fit.solution.warnings, *fit.caveats()):
        warn(message)
    return fit


def control_of(arguments: Mapping[str, Any]) -> Control:
    """The control that `control=`, or else `epsilon=`, `maxit=` and `trace=`, ask for."""
    control = arguments.get("control")
    if control is None and _SETTINGS.isdisjoint(arguments):
        return DEFAULT_CONTROL
    settings = {name: arguments[name] for name in _SETTINGS & arguments.keys()}
    if control is not None and settings:
        raise TypeError(f"give {listing(settings)} inside 'control', not beside it")
    if isinstance(control, Control):
        return control
    if control is not None and not isinstance(control, Mapping):
        raise TypeError(f"'control' must be a dict or come from glm_control(), not {control!r}")
    return glm_control(**(control or settings))


def fit_regression(
    kind: type[Fit],
    call: ModelCall,
    scope: Scope,
    arguments: Mapping[str, Any],
    family: Family,
    control: Control,
) -> Fit:
    for name in _SWITCHES:
        if name in arguments and not isinstance(arguments[name], bool | np.bool_ | None):
            raise TypeError(
                f"'{name}' must be True or False, as in R; variables go in data= or the formula"
            )
    with Progress(call.function, PASSES):
        observations, n_used = observe(scope, arguments, family)
        start = _start(arguments.get("start"), observations.design.names)
        solution = solve(observations, family, n_used, control, start)
    if arguments.get("singular_ok") not in (None, True) and not solution.estimated.all():
        aliased = compress(observations.design.names, ~solution.estimated)
        raise ValueError(
            f"singular fit encountered: {listing(aliased)} can be made of earlier columns. "
            "Leave that out of the formula, or drop singular_ok=False"
        )
    return kind(family, control, observations, solution, n_used, call, lasting(arguments))


def observe(scope: Scope, arguments: Mapping[str, Any], family: Family) -> tuple[Observations, int]:
    """The checked rows of a model, and how many of them have positive weight."""
    frame = learn_frame(
        arguments["formula"],
        scope,
        subset=arguments.get("subset"),
        offset=arguments.get("offset"),
        extras={name: arguments.get(name) for name in ("weights", "etastart", "mustart")},
        na_action=arguments.get("na_action"),
        needs_complete_rows=True,
    )
    respond = responder(frame, family)
    design = build_design(frame.schema, arguments.get("contrasts"))
    n_used, doubt = check_outcomes(frame, respond)
    if doubt:
        warn(doubt)
    return Observations(frame, design, respond), n_used


def lasting(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments in a form that shares nothing with the caller."""
    kept = dict(arguments)
    for name, value in arguments.items():
        if value is None or isinstance(value, (str, Family)):
            continue
        kept[name] = Kept(f"({name})") if name in ROW_ARGUMENTS else copy.deepcopy(value)
    return kept


def _start(start: Any, names: list[str]) -> Floats | None:
    if start is None:
        return None
    values = np.array(list(start.values()) if isinstance(start, Mapping) else start, float, ndmin=1)
    if values.shape != (len(names),) or not np.isfinite(values).all():
        raise ValueError(
            f"'start' should be {len(names)} finite numbers, the initial coefficients of "
            f"{listing(names)}, but it is {values.tolist()[:20]}"
        )
    return values
