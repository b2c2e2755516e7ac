"""`anova`: the analysis of variance or deviance of one fit, and the comparison of several."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.conditions import match_arg, warn
from rmle.families.family import Family
from rmle.formatting import AnovaTable
from rmle.generics import anova
from rmle.inference.same_rows import require_same_rows
from rmle.inference.submodels import Submodels, score_between
from rmle.inference.tables import (
    PlainTable,
    chisq_tail,
    f_tail,
    falls,
    response_text,
    table_of,
    testable,
)
from rmle.language.deparse import formula_text
from rmle.models.accessors import shown_dispersion
from rmle.models.fit import GlmFit, LinearFit, Regression
from rmle.models.negative_binomial import NegativeBinomialFit

_TESTS = ("Rao", "LRT", "Chisq", "F", "Cp")


@anova.register
@np.errstate(all="ignore")
def _(object: LinearFit, *others: Any, scale: float = 0, test: Any = "F") -> AnovaTable:
    fits = _comparable(object, others)
    test = None if test is None or test is False else match_arg("test", test, _TESTS)
    if len(fits) == 1:
        if scale or test not in ("F", None):
            raise TypeError(
                "anova() of one lm always makes F tests; 'test' and 'scale' need several fits"
            )
        return _variance_table(object)
    df, rss = np.array([(fit.df_residual, fit.deviance) for fit in fits]).T
    columns = {"Res.Df": df, "RSS": rss, "Df": falls(df), "Sum of Sq": falls(rss)}
    largest = fits[int(df.argmin())]
    variance = shown_dispersion(largest, scale) if scale else np.divide(largest.deviance, df.min())
    columns |= _test_columns(test, df, rss, variance, df.min(), largest)
    return _comparison("Analysis of Variance Table", fits, columns)


def _variance_table(fit: LinearFit) -> AnovaTable:
    """Each column's share of the sum of squares is the square of its effect, Rβ."""
    solution = fit.solution
    squares = np.square(
        np.triu(solution.triangle.upper) @ solution.coefficients[solution.estimated]
    )
    if fit.deviance < 1e-10 * squares.sum():
        warn("ANOVA F-tests on an essentially perfect fit are unreliable")
    names, terms = ["", *fit.terms.labels], fit.assign[solution.estimated].astype(np.intp)
    counts = np.bincount(terms, minlength=len(names))
    shown = np.flatnonzero(counts[1:]) + 1
    df = np.append(counts[shown], fit.df_residual).astype(float)
    sums = np.append(np.bincount(terms, squares, len(names))[shown], fit.deviance)
    means = sums / df if fit.df_residual else np.append(sums[:-1] / df[:-1], np.nan)
    ratios = np.append(means[:-1] / means[-1], np.nan)
    columns = {"Df": df, "Sum Sq": sums, "Mean Sq": means, "F value": ratios}
    columns["Pr(>F)"] = f_tail(ratios, df, fit.df_residual)
    is_nan = np.ones((len(df), len(columns)), dtype=bool)
    is_nan[-1, -2:] = False
    heading = ["Analysis of Variance Table\n", f"Response: {response_text(fit)}"]
    return table_of(heading, [*(names[i] for i in shown), "Residuals"], columns, is_nan)


@anova.register
@np.errstate(all="ignore")
def deviance_table(
    object: GlmFit, *others: Any, dispersion: float | None = None, test: Any = None
) -> AnovaTable:
    fits = _comparable(object, others)
    largest = min(fits, key=lambda fit: fit.df_residual)
    is_fixed = largest.family.dispersion is not None
    if test is None or test is True:
        test = _default_test(largest.family, is_fixed or dispersion is not None)
    test = None if test is False else match_arg("test", test, _TESTS)
    if len(fits) == 1:
        df, deviances, scores = _sequence(object, test == "Rao")
        changes = {"Df": falls(df), "Deviance": np.maximum(falls(deviances), 0)}
        columns = changes | {"Resid. Df": df, "Resid. Dev": deviances}
    else:
        df, deviances = np.array([(fit.df_residual, fit.deviance) for fit in fits]).T
        scores = [_signed_score(*pair) for pair in pairwise(fits) if test == "Rao"]
        changes = {"Df": falls(df), "Deviance": falls(deviances)}
        columns = {"Resid. Df": df, "Resid. Dev": deviances} | changes
    if test:
        if test == "F" and is_fixed:
            name = largest.family.family
            is_named = name in ("binomial", "poisson")
            what = f"a '{name}' family" if is_named else "a fixed dispersion"
            warn(f"using F test with {what} is inappropriate")
        statistics = changes["Deviance"]
        if test == "Rao":
            statistics = columns["Rao"] = np.array([np.nan, *scores])
        scale, df_scale = shown_dispersion(largest, dispersion), math.inf if is_fixed else df.min()
        columns |= _test_columns(test, df, deviances, scale, df_scale, largest, statistics)
    if len(fits) > 1:
        return _comparison("Analysis of Deviance Table", fits, columns)
    heading = (
        f"Analysis of Deviance Table\n\nModel: {object.family.family}, link: {object.family.link}"
        f"\n\nResponse: {response_text(object)}\n\nTerms added sequentially (first to last)\n\n"
    )
    return table_of([heading], ["NULL", *object.terms.labels], columns)


def _default_test(family: Family, is_known: bool) -> str | bool:
    if is_known:
        return "Chisq"
    # MASS's family does not say whether its dispersion is fixed, so R chooses no test for it.
    return False if family.family.startswith("Negative Binomial") else "F"


def _sequence(fit: GlmFit, with_scores: bool) -> tuple[Floats, Floats, list[float]]:
    """The residual degrees of freedom and deviance as each term enters, and its score test."""
    terms, submodels = fit.terms.labels, Submodels.of(fit, with_scores)
    first = 0 if with_scores else 1
    models = submodels.fit_each([terms[:n] for n in range(first, len(terms))], is_prefix=True)
    models.append(submodels.full())
    scores = [submodels.score(*pair) for pair in pairwise(models) if with_scores]
    df, deviances = [fit.df_null], [fit.null_deviance]
    for model in models[len(models) - len(terms) :]:
        df.append(fit.n_used - model.rank)
        deviances.append(model.deviance)
    # A term that adds no column changes nothing, wherever two iterations happened to stop.
    for row in reversed(range(len(terms))):
        if df[row] == df[row + 1]:
            deviances[row] = deviances[row + 1]
    return np.array(df, dtype=float), np.array(deviances), scores


def _signed_score(earlier: Regression, later: Regression) -> float:
    if earlier.df_residual > later.df_residual:
        return score_between(earlier, later)
    return 0.0 - score_between(later, earlier)


def _test_columns(
    test: str | None,
    df_residual: Floats,
    deviances: Floats,
    scale: float,
    df_scale: float,
    fit: Regression,
    statistics: Floats | None = None,
) -> dict[str, Floats]:
    """The columns that test each row against the one before, by default by the fall in deviance."""
    df = falls(df_residual)
    statistics = (falls(deviances) if statistics is None else statistics) / scale
    if test == "Cp":
        return {"Cp": deviances + 2 * scale * (fit.frame.n_rows - df_residual)}
    if test == "F":
        ratios = testable(statistics / df, df)
        return {"F": ratios, "Pr(>F)": f_tail(ratios, df, df_scale)}
    return {"Pr(>Chi)": chisq_tail(statistics * np.sign(df), df)} if test else {}


def _comparison(title: str, fits: Sequence[Regression], columns: dict[str, Floats]) -> AnovaTable:
    numbers = [str(number) for number in range(1, len(fits) + 1)]
    models = (
        f"Model {number:>{len(numbers[-1])}}: {formula_text(fit.terms.formula)}"
        for number, fit in zip(numbers, fits)
    )
    return table_of([f"{title}\n", "\n".join(models)], numbers, columns)


def _comparable(first: Regression, others: Sequence[Any]) -> list[Regression]:
    """The fits that have the first one's response, once it is sure that a test can compare them."""
    for other in others:
        if not isinstance(other, Regression):
            hint = f'; to choose a test, write test="{other}"' if isinstance(other, str) else ""
            raise TypeError(
                f"anova() compares fits by lm, glm or glm_nb, not a {type(other).__name__}{hint}"
            )
    response = response_text(first)
    fits = [first, *(fit for fit in others if response_text(fit) == response)]
    if removed := [f'"{text}"' for text in map(response_text, others) if text != response]:
        named = removed[0] if len(removed) == 1 else f"c({', '.join(removed)})"
        warn(f"models with response '{named}' removed because response differs from model 1")
    for fit in fits[1:]:
        if _deviance_kind(fit) != _deviance_kind(first):
            raise ValueError(
                f"the deviances of a '{first.family.family}' and a '{fit.family.family}' fit are "
                "on different scales, so anova() cannot compare them; use lrtest() or AIC()"
            )
    require_same_rows(fits)
    return fits


def _deviance_kind(fit: Regression) -> object:
    if isinstance(fit, NegativeBinomialFit):
        return NegativeBinomialFit
    return fit.family.variance(0.3), fit.family.response_scale is None


@anova.register
def _(object: NegativeBinomialFit, *others: Any, test: Any = "Chisq") -> AnovaTable:
    fits: list[Any] = _comparable(object, others)
    if len(fits) == 1:
        warn("tests made without re-estimating 'theta'")
        return deviance_table(object, test=test or False)
    match_arg("test", test, ("Chisq", "LRT"))
    fits.sort(key=lambda fit: -fit.df_residual)
    df, twologlik = np.array([(fit.df_residual, fit.twologlik) for fit in fits]).T
    numbers, statistics = range(1, len(fits) + 1), 0.0 - falls(twologlik)
    columns = {
        "Model": [fit.formula.partition(" ~ ")[2] for fit in fits],
        "theta": [fit.theta for fit in fits],
        "Resid. df": df,
        "   2 x log-lik.": twologlik,
        "Test": ["", *(f"{a} vs {b}" for a, b in pairwise(numbers))],
        "   df": falls(df),
        "LR stat.": statistics,
        # MASS takes the tail as 1 - p, so that a very small one is printed as 0.
        "Pr(Chi)": 1 - (1 - chisq_tail(statistics, falls(df))),
    }
    heading = (
        "Likelihood ratio tests of Negative Binomial Models\n",
        f"Response: {response_text(object)}",
    )
    return PlainTable(heading, pd.DataFrame(columns, list(map(str, numbers))))
