"""Results as plain data frames with broom's column names: `tidy` and `glance`."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np
import pandas as pd

from rmle.companions.coefficients import CoefTest, coeftest
from rmle.companions.estimates import supports
from rmle.companions.hypotheses import HypothesisTest
from rmle.criteria import AIC, BIC
from rmle.formatting import AnovaTable, HTest
from rmle.generics import coef, confint, deviance, logLik, no_method, sigma, summary, verb
from rmle.inference.summary import Summary
from rmle.inference.tables import f_tail
from rmle.models.fit import GlmFit, LinearFit, Regression

_TEST_COLUMNS = ("estimate", "std.error", "statistic", "p.value")
_ANOVA_COLUMNS = {
    "Df": "df",
    "#Df": "X.Df",
    "Sum Sq": "sumsq",
    "Sum of Sq": "sumsq",
    "Mean Sq": "meansq",
    "RSS": "rss",
    "Res.Df": "df.residual",
    "Resid. Df": "df.residual",
    "Resid. Dev": "residual.deviance",
    "Deviance": "deviance",
    **dict.fromkeys(["F", "F value", "F values", "Chisq", "LR Chisq"], "statistic"),
    **dict.fromkeys(["Pr(>F)", "Pr(>Chi)", "Pr(>Chisq)"], "p.value"),
}
_MODEL_LINE = re.compile(r"^Model +\d+: (.*(?:\n .*)*)", re.MULTILINE)


@verb
def tidy(
    x: Any, conf_int: bool = False, conf_level: float = 0.95, exponentiate: bool = False
) -> pd.DataFrame:
    """A row for each coefficient of a fit, or for each line of a test or an `anova` table.

    Args:
        x: Any fit that has `coef` and `vcov`, its summary, or the result of a test.
        conf_int: Add the limits of `confint`, which for a GLM are by profile likelihood.
        conf_level: Their level.
        exponentiate: Show the estimates and limits as ratios; the standard errors do not change.
    """
    if isinstance(x, Summary):
        x, table = x.fit, x.coefficients
    elif isinstance(x, CoefTest):
        table = x.table
    elif isinstance(x, GlmFit):
        table = coeftest(x, df=x.df_residual if x.family.dispersion is None else None).table
    elif supports(coef, x):
        table = coeftest(x).table
    else:
        no_method("tidy", x)
    columns = dict(zip(_TEST_COLUMNS, table.to_numpy().T))
    if conf_int:
        limits = confint(x, level=conf_level)
        if isinstance(limits, pd.DataFrame) and not limits.index.equals(table.index):
            limits = limits.reindex(table.index)
        columns["conf.low"], columns["conf.high"] = np.reshape(np.asarray(limits), (-1, 2)).T
    if exponentiate:
        for name in columns.keys() & {"estimate", "conf.low", "conf.high"}:
            with np.errstate(over="ignore"):
                columns[name] = np.exp(columns[name])
    return pd.DataFrame({"term": list(table.index), **columns})


tidy.register(CoefTest, tidy.dispatch(object))


@tidy.register
def _(x: AnovaTable) -> pd.DataFrame:
    table = x.to_frame().rename(columns=_ANOVA_COLUMNS)
    models = _MODEL_LINE.findall("\n".join(x.heading))
    terms = [" ".join(model.split()) for model in models] or list(table.index)
    table.insert(0, "term", terms)
    return table.reset_index(drop=True)


@tidy.register
def _(x: HypothesisTest) -> pd.DataFrame:
    test = x.table.rename(columns=_ANOVA_COLUMNS).iloc[-1]
    columns = {
        "term": [" ".join(side.split()) for side in x.left_sides],
        "null.value": x.rhs,
        "estimate": x.value.to_numpy() + x.rhs,
        "std.error": np.sqrt(np.diag(x.vcov)),
    }
    return pd.DataFrame(columns | test[["statistic", "p.value"]].to_dict() | test.to_dict())


@tidy.register
def _(x: HTest) -> pd.DataFrame:
    row: dict[str, Any] = {}
    for name in ("estimate", "statistic", "p_value", "parameter"):
        if (value := getattr(x, name)) is not None:
            row[name.replace("_", ".")] = np.ravel(value)[0]
    if x.conf_int is not None:
        row["conf.low"], row["conf.high"] = x.conf_int
    row["method"] = x.method
    return pd.DataFrame([row | ({"alternative": x.alternative} if x.alternative else {})])


def likelihood_columns(fit: Any) -> dict[str, float]:
    return {"logLik": float(logLik(fit)), "AIC": AIC(fit), "BIC": BIC(fit)}


@verb
def glance(x: Any) -> pd.DataFrame:
    """One row of measures of fit, with broom's columns, for any model that has `logLik`."""
    if not supports(logLik, x):
        no_method("glance", x)
    row = likelihood_columns(x) | ({"deviance": deviance(x)} if supports(deviance, x) else {})
    return pd.DataFrame([row | {"nobs": logLik(x).nobs or math.nan}])


glance.register(HTest, tidy)


def _of_regression(fit: Regression, first: dict[str, float]) -> pd.DataFrame:
    last = {"deviance": fit.deviance, "df.residual": fit.df_residual, "nobs": fit.n_used}
    return pd.DataFrame([first | likelihood_columns(fit) | last])


@glance.register
def _(x: GlmFit) -> pd.DataFrame:
    return _of_regression(x, {"null.deviance": x.null_deviance, "df.null": x.df_null})


@glance.register
def _(x: LinearFit) -> pd.DataFrame:
    result = summary(x)
    statistic, df, _ = [math.nan] * 3 if result.fstatistic is None else result.fstatistic
    first = {"r.squared": result.r_squared, "adj.r.squared": result.adj_r_squared}
    test = {"statistic": statistic, "p.value": float(f_tail(statistic, df, x.df_residual))}
    return _of_regression(x, first | {"sigma": sigma(x)} | test | {"df": df})
