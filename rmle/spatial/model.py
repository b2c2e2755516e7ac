"""`lagsarlm` and `errorsarlm`: from the user's arguments to a fit."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats, Mask
from rmle.caller import Caller
from rmle.conditions import listing, match_arg, refuse_unsupported, warn
from rmle.formulas.design import INTERCEPT, build_design
from rmle.formulas.evaluate import Scope
from rmle.formulas.frame import Frame
from rmle.formulas.learning import learn_frame
from rmle.generics import coef
from rmle.language.calls import record_call
from rmle.models import lm
from rmle.optimizers.objective import setting
from rmle.optimizers.problem import EPSILON
from rmle.optimizers.univariate import search_interval
from rmle.sources.opening import open_source
from rmle.sources.tables import RowOrder
from rmle.spatial.estimation import estimate
from rmle.spatial.fit import Sarlm
from rmle.spatial.weights import Weights, read_weights

# spatialreg's exact routes to the log-determinant, which all give one answer.
_EXACT_METHODS = ("eigen", "LU", "Matrix", "Matrix_J", "spam", "spam_update")


def lagsarlm(
    formula: str,
    data: Any = None,
    listw: Any = None,
    na_action: str | None = None,
    Durbin: bool | None = None,
    type: str | None = None,
    method: str | None = None,
    quiet: bool | None = None,
    zero_policy: bool | None = None,
    interval: Any = None,
    *,
    control: Mapping[str, Any] | None = None,
    env: Mapping[str, Any] | None = None,
    **others: Any,
) -> Sarlm:
    """Fit the spatial lag model, y = ρWy + Xβ + e, by maximum likelihood.

    Args:
        formula: An R formula, as for `lm`.
        data: A data frame with a row for each region.
        listw: The weights W, used as given, with regions in the order of the rows of `data`: an
            array, a DataFrame, a scipy sparse matrix, or a libpysal `W` or `Graph`.
        na_action: As for `lm`. If rows are dropped, `listw` must be that of the rows that remain.
        Durbin: Whether to add the spatial lag of each predictor, named `lag.x`.
        type: The older way to say so: "lag", or "mixed" or "Durbin".
        method: "eigen", "LU", "Matrix", "Matrix_J", "spam" or "spam_update". The fit is the same
            for all: it is exact, and sparse whenever the weights are large and sparse.
        quiet: Only True is supported.
        zero_policy: Whether to allow regions with no neighbours, whose lags are then zero.
        interval: Narrower limits for ρ than those within which I - ρW is invertible.
        control: `{"tol.opt": ...}`, the accuracy of the search for ρ.
        env: Where to look for variables that are not in `data`, in place of the caller's.

    Returns:
        A fit for `summary`, `impacts`, `coef`, `vcov`, `confint`, `logLik`, `AIC`, `residuals`
        and `fitted`.
    """
    return _fit("lagsarlm", dict(locals()))


def errorsarlm(
    formula: str,
    data: Any = None,
    listw: Any = None,
    na_action: str | None = None,
    *,
    Durbin: bool | None = None,
    etype: str | None = None,
    method: str | None = None,
    quiet: bool | None = None,
    zero_policy: bool | None = None,
    interval: Any = None,
    control: Mapping[str, Any] | None = None,
    env: Mapping[str, Any] | None = None,
    **others: Any,
) -> Sarlm:
    """Fit the spatial error model, y = Xβ + u with u = λWu + e, by maximum likelihood.

    The arguments are those of `lagsarlm`, but that `etype`, "error" or "emixed", stands for
    `type`. The estimate of λ is the fit's `lambda_`.
    """
    return _fit("errorsarlm", dict(locals()))


def _fit(function: str, given: dict[str, Any]) -> Sarlm:
    refuse_unsupported(function, given.pop("others"))
    caller, env, in_errors = Caller(), given.pop("env"), function == "errorsarlm"
    durbin, tolerance = _wants_lags(given, in_errors), _tolerance(function, given)
    interval = None if given["interval"] is None else search_interval(given["interval"], None, None)
    weights = read_weights(given["listw"])
    scope = Scope(open_source(given["data"]), caller.variables if env is None else env)
    frame = learn_frame(
        given["formula"], scope, na_action=given["na_action"], needs_complete_rows=True
    )
    X, names, response = _columns(function, frame)
    places = response.notna().to_numpy()
    y = response.to_numpy()[places]
    _check_regions(weights, response.index[places], frame, given["zero_policy"])

    lag_of: dict[int, int] = {}
    if durbin:
        # The lag of a constant is that constant, unless the rows have other sums.
        first = int(names[:1] == [INTERCEPT] and weights.is_row_standardised)
        lag_of = dict(enumerate(range(first, len(names)), len(names)))
        X = np.column_stack([X, weights.operator.matrix @ X[:, first:]])
        names += [f"lag.{name}" for name in names[first:]]
    kept = _independent_columns(X, y, names)
    if len(y) < kept.sum() + 2:
        raise ValueError(
            f"{len(y)} regions are too few for {kept.sum() + 2} parameters; drop some predictors"
        )
    found = estimate(X[:, kept], y, weights.operator, in_errors, interval, tolerance)
    kind = "error" if in_errors else "mixed" if durbin else "lag"
    call = record_call(function, caller, given, code=("formula", "na_action"))
    return Sarlm(call, kind, tuple(names), kept, lag_of, y, response.index, places, weights, found)


def _wants_lags(given: Mapping[str, Any], in_errors: bool) -> bool:
    for argument in ("Durbin", "zero_policy"):
        if given[argument] not in (None, True, False):
            raise ValueError(f"'{argument}' must be True or False, not {given[argument]!r}")
    argument, kinds = (
        ("etype", ["error", "emixed"]) if in_errors else ("type", ["lag", "mixed", "Durbin"])
    )
    if given[argument] is None:
        return bool(given["Durbin"])
    durbin = match_arg(argument, given[argument], kinds) != kinds[0]
    if given["Durbin"] not in (None, durbin):
        raise ValueError(f"'Durbin' and '{argument}' disagree; give only 'Durbin'")
    return durbin


def _tolerance(function: str, given: Mapping[str, Any]) -> float:
    """Check the arguments that steer the search, and return its accuracy."""
    if given["method"] is not None:
        match_arg("method", given["method"], _EXACT_METHODS)
    if given["quiet"] not in (None, True):
        refuse_unsupported(function, {"quiet=False": None})
    control = {key.replace("_", "."): value for key, value in dict(given["control"] or {}).items()}
    tolerance = setting("tol.opt", control.pop("tol.opt", math.sqrt(EPSILON)), EPSILON)
    refuse_unsupported(function, {f"control${key}": None for key in control})
    return tolerance


def _columns(function: str, frame: Frame) -> tuple[Floats, list[str], pd.Series]:
    """The model matrix, its names, and the response, which "na.exclude" pads with NaN."""
    part, response = frame.part, frame.schema.response
    if part is None:
        raise ValueError(f"{function}() needs all the regions in memory; pass a data frame")
    if response is None:
        raise ValueError("the formula has no response; write it before the ~")
    if response.levels is not None or part.response.ndim != 1:
        raise ValueError(f"the response '{response.label}' must be one column of numbers")
    if part.offset is not None:
        raise ValueError(f"{function}() does not support offset(); make it a predictor")
    design = build_design(frame.schema)
    X = design.expand(part.predictors, slice(0, part.n_rows)).T
    return X, list(design.names), frame.per_row(lambda rows: np.array(rows.response, dtype=float))


def _check_regions(weights: Weights, rows: pd.Index, frame: Frame, zero_policy: Any) -> None:
    size = weights.operator.matrix.shape[0]
    if size != len(rows):
        assert frame.part is not None
        complete = frame.part.complete
        if complete is not None and size == len(complete):
            labels = pd.RangeIndex(size) if frame.index is None else frame.index
            raise ValueError(
                f"a missing value drops row {listing(labels[~complete])} of the data, but 'listw' "
                f"still has all {size} regions. Fill the value in, or take the region out of "
                "'listw' and standardise its rows again"
            )
        raise ValueError(
            f"Input data and weights have different dimensions: the data have {len(rows)} "
            f"complete rows, and 'listw' is {size} by {size}"
        )
    if weights.labels is not None and frame.index is not None:
        RowOrder(rows).check(pd.DataFrame(index=weights.labels), "listw")
    if not zero_policy and len(islands := weights.islands):
        raise ValueError(
            f"'listw' gives no neighbours to the region in row {listing(rows[islands])}. Link or "
            "drop it, or pass zero_policy=True to take its spatial lags as zero"
        )


def _independent_columns(X: Floats, y: Floats, names: list[str]) -> Mask:
    if not names:
        return np.zeros(0, dtype=bool)
    kept: Mask = coef(lm("y ~ 0 + X", env={"y": y, "X": X})).notna().to_numpy()
    if not kept.all():
        warn(f"Aliased variables found: {' '.join(np.array(names)[~kept])}")
    return kept
