"""Tests of a model's variance: `bptest` and `dispersiontest`."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from scipy import special

from rmle.arrays import Floats, Integers
from rmle.caller import Caller
from rmle.companions.refitting import added_and_removed, refitted
from rmle.conditions import match_arg
from rmle.diagnostics.influence import regression
from rmle.engine.least_squares import cholesky, factorize, least_rcond, sweep
from rmle.engine.observations import Block
from rmle.engine.rank import find_rank
from rmle.formatting import HTest
from rmle.formulas.design import INTERCEPT, Design, Term, build_design
from rmle.formulas.evaluate import Scope
from rmle.formulas.terms import expand, parse_formula
from rmle.inference.tables import chisq_tail
from rmle.language.deparse import deparse, deparse_lines
from rmle.models.fit import Regression
from rmle.models.regression import lm
from rmle.models.rows import FittedRows
from rmle.models.updating import scope_of
from rmle.sources.tables import RowOrder, Table
from rmle.sources.threads import add

_DISPERSION_TESTS = {
    "greater": "Overdispersion test",
    "two.sided": "Dispersion test",
    "less": "Underdispersion test",
}


def bptest(
    formula: Any,
    varformula: str | None = None,
    studentize: bool = True,
    data: Any = None,
    weights: Any = None,
) -> HTest:
    """The Breusch-Pagan test of a linear model against a variance that depends on predictors.

    Args:
        formula: A fit of `lm`, or a formula to be fitted to `data`.
        varformula: The predictors of the variance, such as `"~ x + I(x^2)"`. By default they are
            those of the model. An intercept is always among them.
        studentize: Use Koenker's version, which does not assume normal errors.
        data: The data of `formula`, or where to find the variables of `varformula`.
        weights: Weights for `formula`. A weighted fit is tested on its weighted residuals.
    """
    if isinstance(formula, str):
        fit: Regression = lm(formula, data, weights=weights)
        name, data = "".join(deparse_lines(parse_formula(formula))), None
    else:
        fit = regression("bptest", formula)
        name = Caller().name_of(fit, fit.formula)
        if weights is not None:
            raise TypeError("a fit has its own weights; give 'weights' to lm(), not to bptest()")
    if not fit.family.is_linear:
        raise TypeError(
            f"bptest() is for linear models, not the family '{fit.family.family}' with the link "
            f"'{fit.family.link}'; for a Poisson model, use dispersiontest()"
        )
    design = fit.design
    if varformula is not None:
        fit, design = _with_variance_terms(fit, varformula, data)
    if not design.has_intercept:
        design = Design([Term(INTERCEPT, (), (), (), [INTERCEPT]), *design.terms])
    explained, total, rank = _regress_squared_residuals(fit, design)
    if rank < 2:
        raise ValueError(
            "the auxiliary variance regression requires at least an intercept and a regressor; "
            'name one with varformula="~ x"'
        )
    statistic = fit.n_used * explained / total if studentize else explained / 2
    return HTest(
        "studentized Breusch-Pagan test" if studentize else "Breusch-Pagan test",
        name,
        {"BP": statistic},
        {"df": float(rank - 1)},
        float(chisq_tail(statistic, rank - 1)),
    )


def _with_variance_terms(fit: Regression, varformula: str, data: Any) -> tuple[Regression, Design]:
    """The fit on the rows that have the variance's variables too, and their design."""
    scope = _own_columns_first(fit, scope_of(fit.frame, fit.arguments, data))
    variance = expand(varformula, scope.source.names or None)
    if not set(variance.variables) <= set(fit.terms.variables):
        fit = refitted(fit, fit.terms, variance, scope)
    # Naming every variable first numbers them as the frame does.
    right = " + ".join(variance.sources or ["1"])
    numbered = expand(f"~ 1{added_and_removed(fit.terms.variables)} + {right}")
    if numbered.variables != fit.terms.variables:
        assert fit.terms.response is not None
        raise ValueError(f"'varformula' cannot hold the response, {deparse(fit.terms.response)}")
    return fit, build_design(replace(fit.frame.schema, terms=numbered))


def _own_columns_first(fit: Regression, scope: Scope) -> Scope:
    """`data` may hold only the variance's variables, and must not change those of the model."""
    own, given, read = fit.frame.source, scope.source, fit.frame.columns_read
    if own is given or not (isinstance(own, Table) and isinstance(given, Table)):
        return scope
    if given.index is not None:
        RowOrder(fit.frame.index).check(given.index.to_series(), "data")
    both = Table(
        dict.fromkeys([*given.names, *read]),
        lambda name: (own if name in read else given).column(name),
        own.n_rows,
        own.index,
    )
    return Scope(both, scope.variables, scope.kept, fit.frame.index)


def _regress_squared_residuals(fit: Regression, design: Design) -> tuple[float, float, int]:
    """The explained and total sums of squares of r²/σ² - 1, and the rank of that regression."""
    if not (fit.deviance > 0 and fit.df_residual):
        raise ValueError("the model fits every row exactly, so it has no variance to test")
    observations, predictor, variance = fit.observations, fit.predictor, fit.deviance / fit.n_used
    columns: Integers = np.arange(len(design.names))
    if design is not fit.design:
        # Both designs side by side, so that one pass has the residuals and their predictors.
        observations = observations.under(Design([*design.terms, *fit.design.terms]))
        coefficients = np.append(np.zeros(len(columns)), fit.solution.coefficients)
        predictor = replace(predictor, spread=observations.layout.spread(coefficients))

    def weigh(block: Block) -> tuple[Floats, Floats, float]:
        used = (block.prior_weights() > 0).astype(float)
        excess = np.square(predictor(block).pearson_residuals()) / variance - used
        return used, excess, excess @ excess

    sums = sweep(observations, weigh, True, add)
    assert sums.gram is not None
    if cholesky(sums.gram, columns, least_rcond(observations)) is None:
        columns = find_rank(observations, lambda block: block.prior_weights() > 0, columns).kept
    _, effects = factorize(observations, weigh, sums, columns)
    return float(effects @ effects), sums.totals, len(effects)


def dispersiontest(object: Any, trafo: Any = None, alternative: str = "greater") -> HTest:
    """Cameron and Trivedi's test of a Poisson model against a variance of μ + α trafo(μ).

    Args:
        object: A fit of `glm` with the family `poisson`.
        trafo: A power of μ, such as 2, or a function of an array of means. By default the variance
            is a multiple of μ, and the estimate is that multiple.
        alternative: "greater" for overdispersion, "less" or "two.sided".

    As in R, every row of positive weight counts equally.
    """
    fit = regression("dispersiontest", object)
    if fit.family.family != "poisson":
        raise ValueError(
            f"only Poisson GLMs can be tested, and this fit's family is '{fit.family.family}'; "
            "fit it with family=poisson"
        )
    alternative = match_arg("alternative", alternative, list(_DISPERSION_TESTS))
    shape = _variance_shape(trafo)

    def products(rows: FittedRows) -> Floats:
        used = rows.prior_weights() > 0
        y, mu = rows.y[used], rows.mu[used]
        pair = np.array([shape(mu) / mu, (np.square(y - mu) - y) / mu])
        return pair @ pair.T

    (xx, xy), (_, yy) = fit.total(products)
    with np.errstate(all="ignore"):
        alpha = xy / xx
        z = float(alpha / np.sqrt((yy - alpha * xy) / (fit.n_used - 1) / xx))
    side = {"greater": -z, "less": z, "two.sided": -math.fabs(z)}[alternative]
    label, null = ("dispersion", 1.0) if trafo is None else ("alpha", 0.0)
    return HTest(
        _DISPERSION_TESTS[alternative],
        Caller().name_of(fit, fit.formula),
        {"z": z},
        p_value=float(special.ndtr(side)) * (2 if alternative == "two.sided" else 1),
        estimate={label: float(alpha) + null},
        null_value={label: null},
        alternative=alternative,
    )


def _variance_shape(trafo: Any) -> Callable[[Floats], Floats]:
    if callable(trafo):
        return trafo
    if trafo is not None and not isinstance(trafo, Real):
        raise TypeError(f"'trafo' must be a power, such as 2, or a function, not {trafo!r}")
    power = 1.0 if trafo is None else float(trafo)
    return lambda mu: mu**power
