"""`mle`, from R's stats4."""

from __future__ import annotations

import math
import pickle
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from rmle import optimizers
from rmle.arrays import Floats
from rmle.caller import Caller
from rmle.conditions import listing, refuse_unsupported, warn
from rmle.generics import Printed, update
from rmle.language.calls import ModelCall, record_call
from rmle.likelihood.parameters import Likelihood, lay_out
from rmle.optimizers.confirmation import correction
from rmle.optimizers.objective import exploring, require_function, setting, warn_of_no_minimum
from rmle.optimizers.results import OptimResult
from rmle.optimizers.skipped_rows import keeping_nan


@dataclass(frozen=True, repr=False, eq=False)
class Mle(Printed):
    """A fit by `mle`, with R's slots. `coef` has the free parameters, `fullcoef` the fixed too."""

    call: ModelCall
    coef: pd.Series
    fullcoef: pd.Series
    fixed: pd.Series
    vcov: pd.DataFrame
    min: float
    details: OptimResult
    nobs: int | None
    method: str
    bounds: tuple[Floats, Floats] = field(repr=False)
    likelihood: Likelihood | None = field(repr=False)
    # As given to `mle`. Like `likelihood`, they are lost if they cannot be pickled.
    arguments: Mapping[str, Any] = field(repr=False)

    @property
    def minuslogl(self) -> Callable[..., Any] | None:
        """The function that was minimised; `None` if it could not be pickled with the fit."""
        return self.likelihood.minuslogl if self.likelihood else None

    def kept_likelihood(self, purpose: str) -> Likelihood:
        if self.likelihood is None:
            raise ValueError(
                f"this fit was pickled without its function, which {purpose} needs; "
                "fit it again, or use confint_default for Wald intervals"
            )
        return self.likelihood

    def __getstate__(self) -> dict[str, Any]:
        try:
            pickle.dumps((self.likelihood, self.arguments))
        except (pickle.PicklingError, AttributeError, TypeError):
            return vars(self) | {"likelihood": None, "arguments": {}}
        return vars(self)

    def __deepcopy__(self, memo: object) -> Mle:
        return replace(self)


@np.errstate(all="ignore")
def mle(
    minuslogl: Callable[..., Any],
    start: Any = None,
    optim: Callable[..., Any] | None = None,
    method: str | None = None,
    fixed: Any = None,
    nobs: int | None = None,
    lower: Any = None,
    upper: Any = None,
    *,
    gr: Callable[[Floats], Any] | None = None,
    control: Mapping[str, Any] | None = None,
    **unsupported: Any,
) -> Mle:
    """Estimate parameters by maximum likelihood.

    The fit has `summary`, `coef`, `vcov`, `logLik`, `AIC`, `BIC`, `nobs`, `update`, `profile`
    and `confint` by profile likelihood.

    Args:
        minuslogl: The negative log-likelihood. It is called with keywords, and each of its
            arguments is a parameter: a number, or an array if its start is a list.
        start: Starting values, as a dict or in the order of the arguments. The function's
            defaults stand for any that are left out.
        optim: A minimiser with the arguments and result of `optim`, which is the default.
        method: A method of `optim`: "BFGS" by default, or "L-BFGS-B" if there are bounds.
        fixed: Parameters to hold at given values.
        nobs: The number of observations, which `BIC` needs.
        lower: Lower bounds, as a dict or in order; `upper` likewise.
        gr: The gradient, as a function of the array of free parameters.
        control: As for `optim`. Unless it sets `maxit`, a search that stops early is continued.
    """
    refuse_unsupported("mle", unsupported)
    require_function("minuslogl", minuslogl)
    nobs = None if nobs is None else int(setting("nobs", nobs, 1))
    values = {"start": start, "optim": optim, "method": method, "fixed": fixed, "nobs": nobs}
    values |= {"lower": lower, "upper": upper, "gr": gr, "control": control}
    written = {"minuslogl": minuslogl} | values | {"nobs": nobs and f"{nobs}L"}
    call = record_call("mle", Caller(), written, code=["nobs"])

    layout, initial = lay_out(minuslogl, start, fixed)
    likelihood = Likelihood(minuslogl, layout, layout.vector("fixed", fixed, math.nan))
    free = np.isnan(likelihood.fixed)
    names, initial = np.array(layout.labels, dtype=object)[free].tolist(), initial[free]
    if unset := [name for name, value in zip(names, initial) if not math.isfinite(value)]:
        raise ValueError(f"no finite starting value for {listing(unset)}; give one in 'start'")
    low = layout.vector("lower", lower, -math.inf, free)[free]
    high = layout.vector("upper", upper, math.inf, free)[free]
    if ((initial < low) | (initial > high)).any():
        warn("start values do not satisfy constraints")
    method = method or ("BFGS" if lower is None and upper is None else "L-BFGS-B")

    details = (optim or optimizers.optim)(
        pd.Series(initial, index=names),
        likelihood,
        gr,
        method=method,
        lower=low,
        upper=high,
        control=control,
        hessian=True,
    )
    if details.convergence != 0 and "maxit" not in (control or {}):
        details = _continued(
            details, likelihood, (low, high), likelihood(np.clip(initial, low, high))
        )
    estimate = np.asarray(details.par, dtype=float)
    return Mle(
        call=call,
        coef=pd.Series(estimate, index=names),
        fullcoef=pd.Series(likelihood.whole(estimate), index=layout.labels),
        fixed=pd.Series(likelihood.fixed, index=layout.labels),
        vcov=covariance(details.hessian, names),
        min=details.value,
        details=details,
        nobs=nobs,
        method=method,
        bounds=(low, high),
        likelihood=likelihood,
        arguments={k: v if callable(v) else deepcopy(v) for k, v in values.items()},
    )


@update.register
def _(object: Mle, **changes: Any) -> Mle:
    minuslogl = changes.get("minuslogl") or object.kept_likelihood("update").minuslogl
    fit = mle(**{**object.arguments, **changes, "minuslogl": minuslogl})
    if "nobs" in changes:
        changes["nobs"] = fit.nobs and f"{fit.nobs}L"
    return replace(fit, call=object.call.updated(**changes))


def covariance(hessian: Any, names: list[str]) -> pd.DataFrame:
    """The inverse of the Hessian of a negative log-likelihood."""
    matrix = np.asarray(hessian, dtype=float)
    try:
        return pd.DataFrame(np.linalg.inv(matrix), index=names, columns=names)
    except np.linalg.LinAlgError:
        flat = np.abs(np.linalg.svd(matrix)[2][-1]) > 1e-6
        raise ValueError(
            "the Hessian is exactly singular: the likelihood does not determine "
            f"{listing(name for name, is_flat in zip(names, flat) if is_flat)}. "
            "Fix or remove a parameter, or start nearer to the maximum"
        ) from None


def _continued(
    details: OptimResult, likelihood: Likelihood, bounds: tuple[Floats, Floats], first: float
) -> OptimResult:
    """Finish a search that gave up, whose last point R would print as the estimate."""
    stop = np.asarray(details.par, dtype=float)
    f = exploring(keeping_nan(likelihood))
    better = correction(f, stop, f(stop), first - details.value, bounds)
    if better is None:
        return details
    if not better.settled:
        warn_of_no_minimum("mle", better.value)
        return details
    par = pd.Series(better.par, index=pd.Series(details.par).index)
    hessian = optimizers.optimHess(par, likelihood)
    return replace(details, par=par, value=better.value, convergence=0, hessian=hessian)
