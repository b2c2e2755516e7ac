"""spatialreg's summary of a fit."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rmle import formatting, generics
from rmle.conditions import refuse_unsupported
from rmle.formatting import HTest
from rmle.spatial.estimation import normal_loglik
from rmle.spatial.fit import Sarlm

_DIGITS = 5


@dataclass(frozen=True, repr=False, eq=False)
class SarlmSummary(generics.Printed):
    """The table `Coef`, the tests `LR1` and `Wald1`, and all the components of the fit.

    `NK` is Nagelkerke's pseudo-R², if it was asked for.
    """

    fit: Sarlm
    Coef: pd.DataFrame
    LR1: HTest
    Wald1: HTest
    NK: float | None

    def to_frame(self) -> pd.DataFrame:
        """The table of regression coefficients."""
        return self.Coef.copy()

    def __getattr__(self, name: str) -> Any:
        if name == "fit" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.fit, name)


@generics.summary.register
def summary_sarlm(object: Sarlm, *, Nagelkerke: bool = False, **others: Any) -> SarlmSummary:
    """Asymptotic z tests, with likelihood ratio and Wald tests of the spatial coefficient."""
    refuse_unsupported("summary", {key: on for key, on in others.items() if on is not False})
    fit, found, n = object, object.estimate, len(object.y)
    z = fit.coefficients / fit.rest_se
    table = pd.DataFrame(
        {
            "Estimate": fit.coefficients,
            "Std. Error": fit.rest_se,
            "z value": z,
            "Pr(>|z|)": _two_sided(z),
        }
    )
    model = "error" if fit.type == "error" else "lag"
    likelihoods = {
        f"Log likelihood of spatial {model} model": found.loglik,
        "Log likelihood of OLS fit y": found.ols_loglik,
    }
    ratio = 2 * (found.loglik - found.ols_loglik)
    wald = found.rho**2 / found.covariance[0, 0]
    gain = found.loglik - normal_loglik(float(n * np.var(fit.y)), n) if Nagelkerke else None
    return SarlmSummary(
        fit,
        table,
        _test("Likelihood Ratio", "Likelihood ratio", ratio, likelihoods),
        _test("Wald", "Wald statistic", wald, {fit.spatial_name: found.rho}),
        None if gain is None else -math.expm1(-2 * gain / n),
    )


def _test(kind: str, label: str, statistic: float, estimates: dict[str, float]) -> HTest:
    method = f"{kind} diagnostics for spatial dependence"
    return HTest(method, "", {label: statistic}, {"df": 1}, _p_value(statistic), estimates)


def _p_value(statistic: float) -> float:
    # spatialreg subtracts from one, which shows in the digits of a p-value under 1e-11.
    return float(1 - (1 - special.chdtrc(1, abs(statistic))))


def _two_sided(z: Any) -> Any:
    return 2 * (1 - (1 - special.ndtr(-abs(z))))


def _number(value: float) -> str:
    return formatting.format_number(formatting.signif(value, _DIGITS))


def _tested(statistic: float, p_value: float | None = None) -> str:
    (text,) = formatting.format_pval(_p_value(statistic) if p_value is None else p_value, _DIGITS)
    return f"{_number(statistic)}, p-value: {text}"


@generics.render.register
def _summary_text(summary: SarlmSummary) -> str:
    fit, found = summary.fit, summary.fit.estimate
    quartiles = np.quantile(found.residuals, [0, 0.25, 0.5, 0.75, 1])
    lines = ["", f"Call:{fit.call}", "", "Residuals:"]
    lines.append(formatting.vector_text(quartiles, ["Min", "1Q", "Median", "3Q", "Max"], digits=5))
    lines += ["", f"Type: {fit.type} "]
    if len(islands := fit.index[fit.places][fit.listw.islands]):
        lines += ["Regions with no neighbours included:", f" {' '.join(map(str, islands))} "]
    lines += _coefficient_lines(summary)
    error = math.sqrt(found.covariance[0, 0])
    z = found.rho / error
    lines += [
        "",
        f"{fit.spatial_name.title()}: {_number(found.rho)}, "
        f"LR test value: {_tested(summary.LR1.statistic.iloc[0])}",
        f"Asymptotic standard error: {_number(error)}",
        f"    z-value: {_tested(z, _two_sided(z))}",
        f"Wald statistic: {_tested(z**2)}",
        "",
        f"Log likelihood: {formatting.format_number(fit.LL)} for {fit.type} model",
        f"ML residual variance (sigma squared): {_number(fit.s2)}, "
        f"(sigma: {_number(math.sqrt(fit.s2))})",
    ]
    if summary.NK is not None:
        lines.append(f"Nagelkerke pseudo-R-squared: {_number(summary.NK)} ")
    lines += [
        f"Number of observations: {len(fit.y)} ",
        f"Number of parameters estimated: {fit.parameters} ",
        f"AIC: {_number(2 * (fit.parameters - fit.LL))}, (AIC for lm: {_number(fit.AIC_lm_model)})",
    ]
    if fit.LMtest is not None:
        lines += ["LM test for residual autocorrelation", f"test value: {_tested(fit.LMtest)}"]
    return "\n".join([*lines, ""])


def _coefficient_lines(summary: SarlmSummary) -> list[str]:
    aliased = summary.fit.aliased
    lines = ["Coefficients: (asymptotic standard errors) "]
    if aliased.any():
        lines.append(f"    ({aliased.sum()} not defined because of singularities)")
    table = pd.DataFrame(np.nan, aliased.index, summary.Coef.columns)
    table.loc[summary.fit.kept] = summary.Coef.to_numpy()
    return [*lines, formatting.coefficient_table_text(table, _DIGITS, signif_stars=False)]
