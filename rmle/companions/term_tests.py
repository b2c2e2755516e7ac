"""Type II and type III tests of each term of a regression: `Anova`."""

from __future__ import annotations

import math
import sys
from typing import Any, NamedTuple

import numpy as np

from rmle.arrays import Floats
from rmle.caller import Caller
from rmle.companions.estimates import estimates_of, refuse_aliased, wald_statistic, white_adjusted
from rmle.conditions import match_arg, refuse_unsupported, warn
from rmle.diagnostics.influence import regression
from rmle.formatting import AnovaTable
from rmle.formulas.design import Term
from rmle.inference.submodels import Submodels
from rmle.inference.tables import chisq_tail, f_tail, response_text, table_of
from rmle.models.accessors import shown_dispersion
from rmle.models.fit import LinearFit, Regression

_TYPES = {"II": "II", "III": "III", "2": "II", "3": "III"}
_ERROR_ESTIMATES = {
    "pearson": "Pearson residuals",
    "dispersion": "estimated dispersion",
    "deviance": "deviance",
}


class _Tests(NamedTuple):
    """For each term, its degrees of freedom and its statistic or fall in deviance."""

    labels: list[str]
    df: Floats
    statistics: Floats


def Anova(
    mod: Any,
    type: Any = "II",
    test_statistic: str | None = None,
    *,
    error: Any = None,
    error_estimate: str | None = None,
    white_adjust: bool | str = False,
    vcov: Any = None,
    singular_ok: bool | None = None,
    test: str | None = None,
) -> AnovaTable:
    """car's table of tests for the terms of an `lm`, `glm` or `glm_nb`.

    Args:
        mod: The fit.
        type: "II" or 2 tests each term after all those that do not contain it; "III" or 3 tests it
            after all others, which makes sense only with contrasts such as "contr.sum".
        test_statistic: For a GLM, "LR", "Wald" or "F". For an `lm` with another covariance, "F" or
            "Chisq". `test` is short for it, as in R.
        error: A fit whose residuals give the error variance of F tests.
        error_estimate: For F tests of a GLM, "pearson", "dispersion" or "deviance".
        white_adjust: `True` or "hc3", "hc0", "hc1", "hc2" or "hc4", for that type of `vcovHC`.
        vcov: A covariance matrix for Wald tests, or a function of the fit such as `vcovHC`.
        singular_ok: Allow aliased coefficients. By default only type II does.
    """
    fit, type = regression("Anova", mod), _TYPES[match_arg("type", str(type), list(_TYPES))]
    if not fit.design.names:
        raise ValueError("the model has no coefficients to test")
    if not fit.terms.labels and type == "II":
        warn("the model contains only an intercept: Type III test substituted")
        type = "III"
    if not (type == "II" if singular_ok is None else singular_ok):
        refuse_aliased(fit.coefficients, "Use type II tests, or pass singular_ok=True")
    is_linear, covariance = isinstance(fit, LinearFit), white_adjusted(fit, white_adjust, vcov)
    choices = ("F", "Chisq") if is_linear else ("LR", "Wald", "F")
    test = match_arg("test_statistic", test_statistic or test or choices[0], choices)
    is_wald = test in ("Wald", "Chisq") or (is_linear and covariance is not None)
    if covariance is not None and not is_wald:
        raise ValueError('another covariance has a use only with test_statistic="Wald"')
    unused = {"error": error, "error_estimate": error_estimate}
    if test == "F" and not is_wald:
        unused = {"error_estimate": error_estimate} if is_linear else {}
    refuse_unsupported("for this test, Anova", {k: v for k, v in unused.items() if v is not None})
    if is_linear and fit.df_residual == 0:
        raise ValueError("residual df = 0: the model has nothing left to test against")

    heading = [
        f"Analysis of Deviance Table (Type {type} tests)\n",
        f"Response: {response_text(fit)}",
    ]
    with np.errstate(all="ignore"):
        if is_wald:
            if covariance is not None:
                source = "hccm()" if white_adjust else _name_of(vcov)
                print(f"Coefficient covariances computed by {source}", file=sys.stderr)
            return _wald_table(heading, _wald_tests(fit, type, covariance), fit, test)
        if test == "LR":
            labels, df, falls = _deviance_tests(fit, type)
            statistics = np.where(df > 0, falls / shown_dispersion(fit), np.nan)
            columns = {"LR Chisq": statistics, "Df": df, "Pr(>Chisq)": chisq_tail(statistics, df)}
            return table_of(heading, labels, columns)
        scale = fit if error is None else regression("Anova", error)
        if is_linear:
            return _variance_table(heading[1], fit, type, scale)
        estimate, squares = _error_squares(scale, error_estimate or "pearson")
        heading.append(f"Error estimate based on {_ERROR_ESTIMATES[estimate]} \n")
        return _f_table(heading, _deviance_tests(fit, type), squares, scale, type == "III")


def _name_of(vcov: Any) -> str:
    return getattr(vcov, "__name__", None) or Caller().name_of(vcov, "the matrix supplied")


def _set_aside(fit: Regression, term: Term, type: str) -> list[Term]:
    """The terms that are left out of both models when `term` is tested."""
    own = set(term.variables)
    return [t for t in fit.design.terms if type == "II" and own < set(t.variables)]


def _wald_tests(fit: Regression, type: str, vcov: Any) -> _Tests:
    estimates = estimates_of(fit, vcov).not_aliased()
    estimated = fit.solution.estimated
    places = np.cumsum(estimated) - 1
    columns = {
        term.label: places[span][estimated[span]].tolist()
        for term, span in zip(fit.design.terms, fit.design.spans)
    }
    terms = [term for term in fit.design.terms if term.variables or type == "III"]
    statistics = np.full(len(terms), np.nan)
    for row, term in enumerate(terms):
        if own := columns[term.label]:
            given = [c for other in _set_aside(fit, term, type) for c in columns[other.label]]
            _, values, covariance = estimates.at(given + own)
            statistics[row] = wald_statistic(values, covariance, len(given))
    labels = [term.label for term in terms]
    return _Tests(labels, np.array([len(columns[label]) for label in labels], float), statistics)


def _deviance_tests(fit: Regression, type: str) -> _Tests:
    terms = [term for term in fit.design.terms if term.variables]
    every = frozenset(term.label for term in terms)
    pairs = []
    for term in terms:
        larger = every - {other.label for other in _set_aside(fit, term, type)}
        pairs.append((larger, larger - {term.label}))
    submodels = Submodels.of(fit)
    wanted = list(dict.fromkeys(model for pair in pairs for model in pair if model != every))
    fits = dict(zip(wanted, submodels.fit_each(wanted))) | {every: submodels.full()}
    df = np.array([fits[larger].rank - fits[smaller].rank for larger, smaller in pairs], float)
    falls = np.array([fits[smaller].deviance - fits[larger].deviance for larger, smaller in pairs])
    empty = math.nan if type == "II" else 0.0
    return _Tests([term.label for term in terms], df, np.where(df > 0, np.maximum(falls, 0), empty))


def _wald_table(heading: list[str], tests: _Tests, fit: Regression, test: str) -> AnovaTable:
    labels, df, statistics = tests
    if test != "F":
        columns = {"Df": df, "Chisq": statistics, "Pr(>Chisq)": chisq_tail(statistics, df)}
        return table_of(heading, labels, columns)
    df = np.append(df, fit.df_residual)
    ratios = np.append(statistics, np.nan) / df
    columns = {"Df": df, "F": ratios, "Pr(>F)": f_tail(ratios, df, fit.df_residual)}
    return table_of(heading, [*labels, "Residuals"], columns)


def _variance_table(response: str, fit: Regression, type: str, scale: Regression) -> AnovaTable:
    is_aliased = fit.rank < len(fit.design.names)
    if is_aliased:
        print(
            "Note: model has aliased coefficients\n"
            "      sums of squares computed by model comparison",
            file=sys.stderr,
        )
        tests = _deviance_tests(fit, type)
    else:
        tests = _wald_tests(fit, type, fit.unscaled_covariance)
    heading = [f"Anova Table (Type {type} tests)\n", response]
    return _f_table(heading, tests, scale.deviance, scale, is_aliased and type == "III")


def _error_squares(fit: Regression, estimate: str) -> tuple[str, float]:
    estimate = match_arg("error_estimate", estimate, list(_ERROR_ESTIMATES))
    if estimate == "dispersion" and fit.family.family in ("binomial", "poisson"):
        warn("dispersion parameter estimated from the Pearson residuals, not taken as 1")
        estimate = "pearson"
    if estimate == "pearson":
        return estimate, fit.total(lambda rows: np.square(rows.pearson_residuals()).sum())
    if estimate == "deviance":
        return estimate, fit.deviance
    return estimate, shown_dispersion(fit) * fit.df_residual


def _f_table(
    heading: list[str], tests: _Tests, squares: float, scale: Regression, is_plural: bool
) -> AnovaTable:
    """`is_plural` is for the tables in which R heads the statistics "F values"."""
    df, sums = np.append(tests.df, scale.df_residual), np.append(tests.statistics, squares)
    means = sums / df
    ratios = np.append(means[:-1] / means[-1], np.nan)
    columns = {"Sum Sq": sums, "Df": df, "F values" if is_plural else "F value": ratios}
    columns["Pr(>F)"] = f_tail(ratios, df, scale.df_residual)
    return table_of(heading, [*tests.labels, "Residuals"], columns)
