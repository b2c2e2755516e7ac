"""The standard error of a nonlinear function of the coefficients: `deltaMethod`."""

from __future__ import annotations

import math
import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rmle.caller import Caller
from rmle.companions.coefficients import EstimateTable
from rmle.companions.estimates import estimates_of, refuse_aliased
from rmle.companions.expressions import DIFFERENTIABLE, Differentiator, with_quoted_names
from rmle.conditions import FormulaError, listing
from rmle.criteria import wald_interval
from rmle.generics import coef
from rmle.inference.summary import wald_table
from rmle.language.deparse import deparse
from rmle.language.nodes import Call, symbols, walk
from rmle.language.syntax import parse
from rmle.models.fit import Regression


def deltaMethod(
    object: Any,
    g: str,
    vcov: Any = None,
    parameterNames: Sequence[str] | None = None,
    *,
    func: str | None = None,
    constants: Mapping[str, float] | None = None,
    level: float = 0.95,
    rhs: float | None = None,
    singular_ok: bool = False,
    envir: Mapping[str, Any] | None = None,
) -> EstimateTable:
    """The estimate, standard error and interval of a function of the coefficients.

    Args:
        object: Any fit that has `coef` and `vcov`, or a dict or Series of estimates.
        g: An R expression such as `"-x / (2 * I(x^2))"`. Its derivatives are exact.
        vcov: A covariance matrix, or a function of the fit such as `vcovHC`.
        parameterNames: Other names for the coefficients, in order, such as `["b0", "b1"]`.
        func: The label of the row, in place of `g`.
        constants: Values for the other names in `g`.
        level: The level of the interval.
        rhs: A value against which to make a z test.
        singular_ok: Allow aliased coefficients, which `g` must not use.
        envir: Where to look for any other name, in place of the caller's variables. Pass `{}` for
            an expression that you do not trust.
    """
    if not isinstance(g, str):
        raise TypeError(f"'g' must be an R expression in a string, such as \"a / b\", not {g!r}")
    is_vector = isinstance(object, Mapping | pd.Series)
    if is_vector and vcov is None:
        raise TypeError("with a vector of estimates, pass their covariance matrix as 'vcov'")
    values = pd.Series(object, dtype=float) if is_vector else coef(object)
    if not singular_ok:
        refuse_aliased(values, "Drop their terms, or pass singular_ok=True to take them as zero")
    names, estimates, covariance = estimates_of(object, vcov, values=values).not_aliased()
    if parameterNames is not None:
        names = _renamed(names, list(map(str, values.index)), list(parameterNames))
    if envir is None:
        is_closed = isinstance(object, Regression) and "env" in object.arguments
        envir = {} if is_closed else Caller().variables
    known: Any = ChainMap(dict(constants or {}), envir)  # type: ignore[arg-type]
    value, gradient = Differentiator.of(names, estimates, known, False)(_source(g, names))
    if gradient is None:
        raise ValueError(f'"{g}" involves none of the coefficients {listing(names)}')

    used = gradient != 0
    variance = gradient[used] @ covariance[np.ix_(used, used)] @ gradient[used]
    error = math.sqrt(variance) if variance >= 0 else math.nan
    label = func or _label(g)
    estimate = pd.Series([value], [label])
    parts = [
        pd.DataFrame({"Estimate": estimate, "SE": error}),
        wald_interval(estimate, [[error**2]], None, level),
    ]
    if rhs is not None:
        test = wald_table(np.array([value - rhs]), np.array([error]), [label], math.inf)
        parts += [pd.DataFrame({"Hypothesis": float(rhs)}, [label]), test.iloc[:, 2:]]
    return EstimateTable((), pd.concat(parts, axis=1), True)


def _label(g: str) -> str:
    text = re.sub(r"(?<![\w.])\(Intercept\)", "Intercept", g)
    try:
        return deparse(parse(text))
    except FormulaError:  # a name such as factor(g)2 is not R
        return text


def _renamed(estimated: list[str], every: list[str], new: list[str]) -> list[str]:
    if len(set(new)) != len(new) or len(new) not in (len(estimated), len(every)):
        raise ValueError(
            f"'parameterNames' must be {len(every)} different names, one for each of "
            f"{listing(every)}, but it is {listing(new)}"
        )
    return new if len(new) == len(estimated) else [new[every.index(name)] for name in estimated]


def _source(g: str, names: list[str]) -> str:
    """`g` as R reads it, where R can: `log(x)` is a function of x even beside a term log(x)."""
    quoted = with_quoted_names(g, names)
    try:
        tree, quoted_tree = parse(g), parse(quoted)
    except FormulaError:
        return quoted
    functions = {node.function for node in walk(tree) if isinstance(node, Call)}
    # A variable of the caller's must not hide a coefficient such as log(x).
    others = set(symbols(tree)) - set(names)
    is_plain = functions <= DIFFERENTIABLE and others <= set(symbols(quoted_tree))
    return g if is_plain else quoted
