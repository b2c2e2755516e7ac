"""`arima`: from the user's arguments to a fit."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.caller import Caller
from rmle.conditions import listing, match_arg, refuse_unsupported, warn
from rmle.language.calls import record_call
from rmle.optimizers.objective import one_each, setting
from rmle.optimizers.problem import Control
from rmle.timeseries.estimation import Estimate, Settings, check_length, estimate
from rmle.timeseries.fit import Arima
from rmle.timeseries.objectives import Sample
from rmle.timeseries.orders import Orders, read_orders
from rmle.timeseries.series import (
    check_same_order,
    column_names,
    flag,
    name_of,
    read_columns,
    read_series,
    whole_number,
)

_KAPPA = 1e6
# Beyond these the prior is no longer diffuse, or swamps the digits of the first variances.
_KAPPA_LIMITS = (1e4, 1e12)
_NEAR_BOUNDARY = 1 - 1e-7


def arima(
    x: Any,
    order: Any = None,
    seasonal: Any = None,
    xreg: Any = None,
    include_mean: bool | None = None,
    transform_pars: bool | None = None,
    fixed: Any = None,
    init: Any = None,
    method: str | None = None,
    n_cond: int | None = None,
    SSinit: str | None = None,
    optim_method: str | None = None,
    optim_control: Mapping[str, Any] | None = None,
    kappa: float | None = None,
) -> Arima:
    """Fit a seasonal ARIMA model, or a regression with ARIMA errors, by maximum likelihood.

    After differencing, and less its mean and regressors, the series follows
    `x[t] = ar1 x[t-1] + ... + e[t] + ma1 e[t-1] + ...`. An argument that is `None` takes R's
    default and stays out of the printed call.

    Args:
        x: One equally spaced series. NaN marks a missing value, which the likelihood skips.
        order: `[p, d, q]`: the AR order, the degree of differencing and the MA order.
        seasonal: `{"order": [P, D, Q], "period": 12}`. The order alone will do when `x` is a
            Series with a dated index, which gives the period.
        xreg: Regressors, a row for each value of `x`: a vector, matrix, DataFrame or dict.
        include_mean: Whether an undifferenced series has a mean, `intercept`. True by default.
        transform_pars: Whether the search is kept to stationary AR parts, and the MA parts are
            reported in invertible form. True by default.
        fixed: A value for each coefficient, in the order printed; NaN or `None` to estimate it.
        init: Starting values, in the same form.
        method: "CSS-ML" (the default) starts the exact likelihood from the conditional sum of
            squares; "ML" and "CSS" use one of them alone.
        n_cond: How many first values "CSS" conditions on, if more than the AR part needs.
        SSinit: "Gardner1980" or "Rossignol2011", R's two routes to the same stationary covariance.
            The fit is the same for both.
        optim_method: The method of `optim`, "BFGS" by default.
        optim_control: `maxit`, `reltol`, `factr`, `pgtol`, `parscale`, `ndeps`, `trace` and
            `REPORT`, as in `optim`. A stopping rule given here is final.
        kappa: The prior variance of the values before a differenced series starts, as a multiple
            of the innovation variance; 1e6 by default.

    Returns:
        A fit for `coef`, `vcov`, `logLik`, `AIC`, `BIC`, `confint`, `residuals`, `fitted` and
        `predict(fit, n_ahead=...)`.
    """
    given = dict(locals())
    caller = Caller()
    data = read_series(x)
    orders = read_orders((0, 0, 0) if order is None else order, seasonal, data.frequency)
    length = len(data.values)
    check_length(orders, length, length - orders.differenced_lags, 0)
    intercept = flag("include_mean", include_mean, True) and not orders.differenced_lags
    columns, regressors = np.empty((length, 0)), []
    if xreg is not None:
        columns = read_columns(xreg, "xreg")
        if len(columns) != length:
            raise ValueError(
                f"lengths of 'x' and 'xreg' do not match: {length} values and {len(columns)} rows"
            )
        check_same_order(x=x, xreg=xreg)
        regressors = column_names(xreg, columns.shape[1], name_of(xreg, caller, "xreg"))
    names = ["intercept"] * intercept + regressors
    columns = np.column_stack([np.ones((length, int(intercept))), columns])
    sample = Sample.of(data.values, columns)
    settings = _settings(orders, orders.names() + names, given)
    with np.errstate(all="ignore"):
        found = estimate(sample, orders, names, settings)
    _warn_of_trouble(found, orders, settings)
    call, series = record_call("arima", caller, given), name_of(x, caller, "x")
    return Arima(call, series, data, orders, tuple(regressors), intercept, settings, found)


def _settings(orders: Orders, names: list[str], given: Mapping[str, Any]) -> Settings:
    if len(set(names)) < len(names):
        repeated = {name for name in names if names.count(name) > 1}
        raise ValueError(f"two coefficients would be named {listing(repeated)}; rename in 'xreg'")

    def choice(argument: str, choices: list[str]) -> str:
        value = given[argument]
        return choices[0] if value is None else match_arg(argument, value, choices)

    choice("SSinit", ["Gardner1980", "Rossignol2011"])
    kappa = _KAPPA if given["kappa"] is None else given["kappa"]
    if not (isinstance(kappa, Real) and _KAPPA_LIMITS[0] <= float(kappa) <= _KAPPA_LIMITS[1]):
        raise ValueError(f"'kappa' must lie between 1e4 and 1e12, not {kappa!r}")
    fixed, init = (_per_coefficient(key, given[key], names) for key in ("fixed", "init"))
    transform = flag("transform_pars", given["transform_pars"], True)
    if transform and not all(np.isnan(fixed[part]).all() for part in orders.ar_parts):
        warn("some AR parameters were fixed: setting transform.pars = FALSE")
        transform = False
    control = dict(given["optim_control"] or {})
    optim_method = choice("optim_method", ["BFGS", "Nelder-Mead", "CG", "L-BFGS-B"])
    return Settings(
        method=choice("method", ["CSS-ML", "ML", "CSS"]),
        fixed=fixed,
        init=init,
        transform=transform,
        n_cond=whole_number("n_cond", given["n_cond"] or 0),
        kappa=float(kappa),
        optim_method=optim_method,
        control=_control(control, optim_method, int(np.isnan(fixed).sum())),
        own_parscale="parscale" in control,
        insist=not control.keys() & {"maxit", "reltol", "factr", "pgtol"},
    )


def _control(given: Mapping[str, Any], method: str, size: int) -> Control:
    chosen: dict[str, Any] = {"maxit": 500} if method == "Nelder-Mead" else {}
    for name, value in given.items():
        if name in ("parscale", "ndeps"):
            chosen[name] = one_each(name, value, size)
            if not (np.isfinite(chosen[name]) & (chosen[name] > 0)).all():
                raise ValueError(f"'{name}' must be positive and finite, not {value!r}")
        elif name in ("maxit", "trace", "REPORT"):
            chosen[name] = whole_number(name, value, least=int(name == "REPORT"))
        elif name in ("reltol", "factr", "pgtol"):
            chosen[name] = setting(name, value, least=0)
        else:
            refuse_unsupported("arima", {f"optim_control${name}": value})
    return Control(**chosen)


def _per_coefficient(argument: str, given: Any, names: list[str]) -> Floats:
    """A value or NaN for each coefficient: by position or, from a dict, by name."""
    if given is None:
        return np.full(len(names), math.nan)
    if isinstance(given, Mapping | pd.Series) and set(given.keys()) <= set(names):
        given = [given.get(name) for name in names]
    values = read_columns(list(given.values()) if isinstance(given, Mapping) else given, argument)
    if values.size != len(names):
        raise ValueError(
            f"wrong length for '{argument}': give {len(names)} values, for {listing(names, 30)}, "
            f"not {values.size}. NaN leaves one open"
        )
    return values.ravel()


def _warn_of_trouble(found: Estimate, orders: Orders, settings: Settings) -> None:
    if found.code:
        warn(f"possible convergence problem: optim gave code = {found.code}")
    parts = ("ar", "sar") if settings.method != "CSS" else ()
    if any(orders.growth(found.coefficients, part) > _NEAR_BOUNDARY for part in parts):
        warn(
            "the AR part is on the boundary of the stationary region, where standard errors do "
            "not hold; difference the series or lower the order"
        )
    elif not (np.diag(found.covariance) >= 0).all():
        warn("NaNs produced: the data do not determine every coefficient; lower the order")
