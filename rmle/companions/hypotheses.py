"""Wald tests of linear restrictions on the coefficients: `linearHypothesis`."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rmle import generics
from rmle.arrays import Floats
from rmle.caller import Caller
from rmle.companions.estimates import (
    estimates_of,
    formula_of,
    refuse_aliased,
    residual_df,
    wald_statistic,
    white_adjusted,
)
from rmle.companions.expressions import Differentiator, with_quoted_names
from rmle.conditions import listing, match_arg
from rmle.formatting import AnovaTable, as_character, matrix_text, vector_text
from rmle.formulas.design import INTERCEPT
from rmle.inference.tables import chisq_tail, f_tail, table_of
from rmle.models.fit import LinearFit

# An equals sign that is not inside a quoted name.
_EQUALS = re.compile(r"==?(?=(?:[^`]*`[^`]*`)*[^`]*$)")


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class HypothesisTest(AnovaTable):
    """The result of `linearHypothesis`: `value` is Lb - `rhs`, and `vcov` its covariance."""

    value: pd.Series
    vcov: pd.DataFrame
    rhs: Floats
    left_sides: Sequence[str]


def linearHypothesis(
    model: Any,
    hypothesis_matrix: Any,
    rhs: Any = None,
    test: str | None = None,
    vcov: Any = None,
    *,
    white_adjust: bool | str = False,
    singular_ok: bool = False,
    verbose: bool = False,
    coef: Any = None,
    suppress_vcov_msg: bool = False,
    error_df: float | None = None,
) -> HypothesisTest:
    """A Wald test that linear combinations of the coefficients have given values.

    Args:
        model: Any fit that has `coef` and `vcov`.
        hypothesis_matrix: An equation such as `"2 * x = z + 1"`, or a list of them, in which a
            missing right side is 0. Or a matrix with a row for each, and a column for each
            estimated coefficient.
        rhs: The right sides for a matrix; zeros by default.
        test: "F", the default for `lm`, or "Chisq".
        vcov: A covariance matrix, or a function of the fit such as `vcovHC`.
        white_adjust: `True` or "hc3", "hc0", "hc1", "hc2" or "hc4", for that type of `vcovHC`.
        singular_ok: Allow aliased coefficients, which are taken to be zero.
        verbose: Print the matrix, the right sides and the estimates.
        coef: Coefficients to use in place of the fit's.
        suppress_vcov_msg: Leave out the note that a covariance was supplied.
        error_df: The denominator degrees of freedom, in place of the fit's.
    """
    is_linear = isinstance(model, LinearFit)
    test = match_arg("test", test or ("F" if is_linear else "Chisq"), ("F", "Chisq"))
    values = generics.coef(model)
    if coef is not None:
        values = pd.Series(coef) if hasattr(coef, "keys") else pd.Series(coef, values.index)
    if not singular_ok:
        refuse_aliased(values, "Drop their terms, or pass singular_ok=True to take them as zero")
    vcov = white_adjusted(model, white_adjust, vcov)
    names, estimates, covariance = estimates_of(model, vcov, values=values).not_aliased()
    matrix, right, rows = _restrictions(hypothesis_matrix, rhs, names)
    df = residual_df(model) if error_df is None else error_df
    if not df > 0:
        raise ValueError(f"residual df = {df}: the model has nothing left to test against")
    test = "Chisq" if math.isinf(df) else test

    used = np.flatnonzero(matrix.any(axis=0))
    value = matrix @ estimates - right
    variance = matrix[:, used] @ covariance[np.ix_(used, used)] @ matrix[:, used].T
    statistic, count = wald_statistic(value, variance), len(matrix)
    columns: dict[str, Any] = {} if math.isinf(df) else {"Res.Df": [df + count, df]}
    gained = np.array([np.nan, count])
    if is_linear and vcov is None:
        lost = statistic * model.dispersion
        columns |= {"RSS": [model.deviance + lost, model.deviance], "Df": gained}
        columns["Sum of Sq"] = [np.nan, lost]
    else:
        columns["Df"] = gained
    columns[test] = statistics = np.array([np.nan, statistic / (count if test == "F" else 1)])
    tails = f_tail(statistics, gained, df) if test == "F" else chisq_tail(statistics, gained)
    columns[f"Pr(>{test})"] = tails

    sides = [_left_side(row, names) for row in matrix]
    lines = [f"{side} = {_number_text(r).replace('  ', ' ')}" for side, r in zip(sides, right)]
    # R does not show hypotheses about a name that could be mistaken for arithmetic.
    if any(set(names[place]) & set("+-*/") for place in used):
        lines = [""]
    name = formula_of(model) or Caller().name_of(model, "model")
    is_noted = vcov is not None and not suppress_vcov_msg
    note = "\nNote: Coefficient covariance matrix supplied.\n" if is_noted else ""
    models = f"Model 1: restricted model\nModel 2: {name}"
    table = table_of(["\nLinear hypothesis test:", *lines, "", models, note], ["1", "2"], columns)
    result = HypothesisTest(
        table.heading,
        table.table,
        value=pd.Series(value, rows or sides),
        vcov=pd.DataFrame(variance, rows or sides, rows or sides),
        rhs=right,
        left_sides=tuple(sides),
    )
    if verbose:
        print(_workings(result, matrix, names, rows))
    return result


def matchCoefs(model: Any, pattern: str) -> list[str]:
    """The names of the coefficients that match a regular expression, for `linearHypothesis`."""
    return [name for name in generics.coef(model).index if re.search(pattern, name)]


def _restrictions(
    given: Any, rhs: Any, names: list[str]
) -> tuple[Floats, Floats, list[str] | None]:
    """The matrix L and right sides of Lb = rhs, and the text of each row if it was given so."""
    texts = [given] if isinstance(given, str) else None
    if np.ndim(given) == 1 and len(given) and all(isinstance(each, str) for each in given):
        texts = list(given)
    if texts is None:
        matrix = _matrix(given, names)
        right = np.zeros(len(matrix))
    else:
        at_zero = Differentiator.of(names, np.zeros(len(names)), {}, is_linear=True)
        equations = [_equation(text, names, at_zero) for text in texts]
        matrix, right = (np.array(parts) for parts in zip(*equations))
    if rhs is not None:
        if right.any():
            raise ValueError("give the right sides either in the equations or as 'rhs', not both")
        if np.size(rhs) not in (1, len(matrix)):
            raise ValueError(f"'rhs' has {np.size(rhs)} values for {len(matrix)} hypotheses")
        right = right + np.ravel(np.asarray(rhs, dtype=float))
    if not (np.isfinite(matrix).all() and np.isfinite(right).all()):
        raise ValueError("the hypothesis holds a number that is missing or infinite")
    for number, row in enumerate(matrix, 1):
        if not row.any():
            shown = f'"{texts[number - 1]}"' if texts else number
            raise ValueError(
                f"hypothesis {shown} involves none of the coefficients {listing(names)}"
            )
    return matrix, right, texts


def _matrix(given: Any, names: list[str]) -> Floats:
    if isinstance(given, pd.DataFrame) and sorted(map(str, given.columns)) == sorted(names):
        given = given[names]
    matrix = np.array(given, dtype=float, ndmin=2)
    if matrix.ndim != 2 or matrix.shape[1] != len(names) or not matrix.size:
        raise ValueError(
            f"the hypothesis matrix needs a column for each of the {len(names)} coefficients "
            f"{listing(names)}, but its shape is {matrix.shape}"
        )
    return matrix


def _equation(text: str, names: list[str], at_zero: Differentiator) -> tuple[Floats, float]:
    sides = _EQUALS.split(with_quoted_names(text, names))
    if len(sides) > 2 or not all(side.strip() for side in sides):
        raise ValueError(
            f'the hypothesis "{text}" is not well formed: it needs one = between two sides. '
            'Give several equations as a list, such as ["a = b", "b = 0"]'
        )
    row, right = np.zeros(len(names)), 0.0
    for sign, side in zip((1, -1), sides):
        constant, gradient = at_zero(side)
        row += 0 if gradient is None else sign * gradient
        right -= sign * constant
    return row, right


def _number_text(number: float) -> str:
    """R spaces out every sign in a hypothesis, even that of an exponent."""
    return as_character(float(number)).replace("-", " - ").replace("+", "  + ").strip()


def _left_side(row: Floats, names: list[str]) -> str:
    text = ""
    for place in np.flatnonzero(row):
        size, name = as_character(abs(float(row[place]))), names[place]
        if size != "1":
            # The doubled parenthesis is R's.
            name = f"{_number_text(abs(row[place]))} {'(' * (name == INTERCEPT)}{name}"
        text += (" - " if row[place] < 0 else "  + ") + name
    return text.removeprefix("  + ").strip()


def _workings(
    result: HypothesisTest, matrix: Floats, names: list[str], rows: list[str] | None
) -> str:
    is_single = len(matrix) == 1
    variance = result.vcov.to_numpy()
    paragraphs = [
        "\nHypothesis matrix:\n" + matrix_text(matrix, rows, names),
        "Right-hand-side vector:\n"
        + vector_text(result.rhs, ["*rhs*"] if rows and is_single else None),
        "Estimated linear function (hypothesis.matrix %*% coef - rhs)\n"
        + vector_text(result.value.to_numpy(), rows),
        "\nEstimated variance of linear function\n" + vector_text(variance[0])
        if is_single
        else "\nEstimated variance/covariance matrix for linear function\n"
        + matrix_text(variance, rows, rows),
    ]
    return "\n\n".join(paragraphs) + "\n"
