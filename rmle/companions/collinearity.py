"""Variance inflation factors, generalised to terms of several columns (Fox and Monette 1992)."""

from __future__ import annotations

import math
import sys
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Integers
from rmle.companions.estimates import refuse_aliased
from rmle.conditions import match_arg, warn
from rmle.diagnostics.influence import regression
from rmle.language.nodes import symbols
from rmle.models.fit import LinearFit, Regression, labels


def vif(mod: Any, type: str = "terms") -> Any:
    """How much collinearity inflates the variance of each term of an `lm`, `glm` or `glm_nb`.

    The result is a Series or, if any term has several columns, a table of generalised factors.
    With `type="predictor"`, each variable of an unweighted `lm` is taken together with those that
    it interacts with.
    """
    fit, type = regression("vif", mod), match_arg("type", type, ("terms", "predictor"))
    refuse_aliased(fit.coefficients, "Their inflation is infinite; drop their terms")
    if len(fit.terms.labels) < 2:
        raise ValueError("model contains fewer than 2 terms, so nothing inflates a variance")
    if not fit.design.has_intercept:
        warn("No intercept: vifs may not be sensible.")
    is_plain = isinstance(fit, LinearFit) and not fit.is_weighted
    if type == "predictor":
        if is_plain:
            return _by_predictor(fit)
        warn(
            "type = 'predictor' is available only for unweighted linear models;\n"
            "  type = 'terms' will be used"
        )
    elif any(len(term) > 1 for term in fit.terms.terms):
        print(
            "there are higher-order terms (interactions) in this model\n"
            "consider setting type = 'predictor'; see help(vif)",
            file=sys.stderr,
        )
    columns = np.arange(fit.rank)
    return _factors(fit, {label: columns[at] for label, at in fit.design.term_columns().items()})


def _factors(fit: Regression, groups: dict[str, Integers]) -> Any:
    """The determinant of a group's covariance, times that of its centred cross-products."""
    centred = np.triu(fit.solution.triangle.upper)[int(fit.design.has_intercept) :]

    def factor(columns: Integers) -> float:
        own = centred[:, columns]
        covariance = fit.unscaled_covariance[np.ix_(columns, columns)]
        return math.exp(np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(own.T @ own)[1])

    factors = pd.Series(list(map(factor, groups.values())), labels(groups))
    df = np.array([len(columns) for columns in groups.values()], dtype=float)
    if (df == 1).all():
        return factors
    return pd.DataFrame({"GVIF": factors, "Df": df, "GVIF^(1/(2*Df))": factors ** (0.5 / df)})


def _by_predictor(fit: Regression) -> Any:
    terms, spans = fit.terms, fit.design.term_columns()
    names_in = {
        label: [name for index in term for name in symbols(terms.variables[index])]
        for label, term in zip(terms.labels, terms.terms)
    }
    predictors = list(dict.fromkeys(name for names in names_in.values() for name in names))
    groups, partners, others = {}, [], []
    for predictor in predictors:
        joined = {name for names in names_in.values() if predictor in names for name in names}
        inside = [spans[label] for label, names in names_in.items() if joined.issuperset(names)]
        groups[predictor] = np.concatenate([np.arange(fit.rank)[span] for span in inside])
        partners.append([name for name in predictors if name in joined and name != predictor])
        others.append([name for name in predictors if name not in joined])
    table = _factors(fit, groups)
    if isinstance(table, pd.DataFrame):
        for title, lists in (("Interacts With", partners), ("Other Predictors", others)):
            table[title] = [", ".join(names) or "--  " for names in lists]
    return table
