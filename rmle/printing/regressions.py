"""R's text for families, `lm` and `glm` fits, and their summaries."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import special

from rmle.families.family import Family
from rmle.formatting import (
    coefficient_table_text,
    format_c,
    format_numbers,
    format_pval,
    matrix_text,
    round,
    signif,
    vector_text,
    wrap,
    zapsmall,
)
from rmle.generics import render
from rmle.inference.summary import GlmSummary, LinearSummary, Summary
from rmle.models.fit import GlmFit, LinearFit, Regression

DIGITS = 4


def _number(value: float, digits: int = 7, na: str = "NaN") -> str:
    return format_numbers([value], digits, na=na)[0]


def _rounded(value: float, na: str = "NaN") -> str:
    return _number(signif(value, DIGITS), na=na)


def _deleted(fit: Regression) -> list[str]:
    count = fit.frame.n_missing
    text = f"  ({count} observation{'s' * (count != 1)} deleted due to missingness)"
    return [text] if count else []


def _estimates(fit: Regression) -> list[str]:
    if not fit.design.names:
        return ["No coefficients"]
    values = format_numbers(fit.coefficients.to_numpy(), DIGITS)
    return ["Coefficients:", vector_text(values, fit.design.names, quote=False, print_gap=2)]


def _no_likelihood(fit: GlmFit) -> str:
    return "NA" if fit.family.log_likelihood is None else "NaN"


@render.register
def _(family: Family) -> str:
    return f"\nFamily: {family.family} \nLink function: {family.link} \n"


@render.register
def _(fit: LinearFit) -> str:
    return "\n".join(["", "Call:", str(fit.call), "", *_estimates(fit), ""])


@render.register
def _(fit: GlmFit) -> str:
    aic = _rounded(fit.aic, _no_likelihood(fit))
    lines = [
        "",
        f"Call:  {fit.call}",
        "",
        *_estimates(fit),
        *[""] * (not fit.design.names),
        "",
        f"Degrees of Freedom: {fit.df_null} Total (i.e. Null);  {fit.df_residual} Residual",
        *_deleted(fit),
        f"Null Deviance:\t    {_rounded(fit.null_deviance)} ",
        f"Residual Deviance: {_rounded(fit.deviance)} \tAIC: {aic}",
    ]
    return "\n".join(lines)


def _residual_lines(summary: Summary, zap: bool) -> str:
    residuals = summary.shown_residuals
    assert residuals is not None
    values, names = residuals.to_numpy(), residuals.index
    if pd.api.types.is_integer_dtype(names) and summary.fit.frame.counts_from_zero:
        names = names + 1
    values = zapsmall(values, DIGITS + 1) if zap else values
    if isinstance(summary, GlmSummary):
        cells = format_numbers(values, DIGITS, na="")
        return vector_text(cells, names if summary.df_residual else None, quote=False, print_gap=2)
    return vector_text(values, names, digits=DIGITS)


def _coefficient_lines(summary: Summary) -> list[str]:
    names, table = summary.fit.design.names, summary.coefficients
    if not names:
        return ["", "No Coefficients"]
    estimated = summary.fit.solution.estimated
    values = np.full((len(names), table.shape[1]), np.nan)
    values[estimated] = table.to_numpy()
    n_aliased = len(names) - len(table)
    note = f" ({n_aliased} not defined because of singularities)" if n_aliased else ""
    whole = pd.DataFrame(values, names, table.columns)
    text = coefficient_table_text(whole, DIGITS, nan_cells=estimated[:, None])
    return ["", f"Coefficients:{note}", text]


def _correlation_lines(summary: Summary) -> list[str]:
    if not summary.show_correlation or summary.fit.rank < 2:
        return []
    correlation = summary.correlation
    cells = np.array(format_numbers(round(correlation.to_numpy(), 2).ravel(), DIGITS, nsmall=2))
    cells = np.where(np.tri(len(correlation), k=-1), cells.reshape(correlation.shape), "")
    names = correlation.index
    table = matrix_text(cells[1:, :-1].tolist(), names[1:], names[:-1], quote=False)
    return ["", "Correlation of Coefficients:", table]


@render.register
def _(summary: LinearSummary) -> str:
    fit, df = summary.fit, summary.fit.df_residual
    lines = ["", "Call:", str(fit.call), "", "Weighted " * fit.weights_vary + "Residuals:"]
    if df:
        lines.append(_residual_lines(summary, zap=df > 5))
    else:
        lines.append(f"ALL {fit.rank} residuals are 0: no residual degrees of freedom!")
    lines += [
        *_coefficient_lines(summary),
        "",
        f"Residual standard error: {_rounded(summary.sigma)} on {df} degrees of freedom",
        *_deleted(fit) * bool(fit.rank),
    ]
    if summary.fstatistic is not None:
        value, df_model = summary.fstatistic.iloc[0], int(summary.fstatistic.iloc[1])
        r_squared, adjusted, f = (
            format_c(x, DIGITS, width=None, na="NaN")
            for x in (summary.r_squared, summary.adj_r_squared, value)
        )
        p_value = format_pval([special.fdtrc(df_model, df, value)], DIGITS)[0]
        lines += [
            f"Multiple R-squared:  {r_squared},\tAdjusted R-squared:  {adjusted} ",
            f"F-statistic: {f} on {df_model} and {df} DF,  p-value: {p_value}",
        ]
    return "\n".join([*lines, *_correlation_lines(summary), ""])


@render.register
def glm_summary_text(summary: GlmSummary) -> str:
    fit = summary.fit
    lines = ["", "Call:", str(fit.call)]
    if summary.shown_residuals is not None:
        lines += ["", "Deviance Residuals: ", _residual_lines(summary, zap=True)]
    deviances = format_numbers([summary.null_deviance, fit.deviance], DIGITS + 1, na="NaN")
    width = len(str(max(fit.df_null, fit.df_residual)))
    dispersion = _number(summary.dispersion)
    lines += [
        *_coefficient_lines(summary),
        "",
        f"(Dispersion parameter for {fit.family.family} family taken to be {dispersion})",
        "",
        f"    Null deviance: {deviances[0]}  on {fit.df_null:{width}}  degrees of freedom",
        f"Residual deviance: {deviances[1]}  on {fit.df_residual:{width}}  degrees of freedom",
        *_deleted(fit),
        f"AIC: {_number(summary.aic, DIGITS + 1, _no_likelihood(fit))}",
        "",
        f"Number of Fisher Scoring iterations: {fit.iter}",
        *_correlation_lines(summary),
    ]
    for caveat in fit.caveats():
        lines += ["", wrap(caveat, 80)]
    return "\n".join([*lines, ""])
