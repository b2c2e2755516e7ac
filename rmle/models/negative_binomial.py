"""`glm_nb`: the GLM fit and the estimate of θ, in turn, until neither changes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rmle.conditions import refuse_unsupported, warn
from rmle.engine.irls import Control
from rmle.families import negative_binomial, poisson
from rmle.families.family import Family, Totals
from rmle.formatting import as_character, format_number, signif
from rmle.formulas.evaluate import Scope
from rmle.language.calls import ModelCall
from rmle.models.fit import GlmFit
from rmle.models.regression import GLM_ARGUMENTS, control_of, fit_regression, prepare
from rmle.models.theta import Theta, ThetaLikelihood

_ARGUMENTS = (GLM_ARGUMENTS - {"family"}) | {"init_theta", "link"}
_MOST_ALTERNATIONS = 100
_RAN_OFF = "iteration limit reached"


@dataclass(frozen=True, eq=False, repr=False)
class NegativeBinomialFit(GlmFit):
    """The result of `glm_nb`. `th_warn` says what went wrong with θ, if anything did."""

    theta: float
    SE_theta: float
    th_warn: str | None

    @property
    def twologlik(self) -> float:
        return 2 * self.log_likelihood

    @property
    def n_parameters(self) -> int:
        return self.rank + 1

    def caveats(self) -> list[str]:
        infinite_theta = (
            "No finite maximum exists: theta is infinite, since the counts are not overdispersed. "
            "Its value is where the iteration stopped, and the fit is that of family=poisson."
        )
        return super().caveats() + [infinite_theta] * (self.th_warn == _RAN_OFF)


def glm_nb(
    formula: str,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    start: Any = None,
    etastart: Any = None,
    mustart: Any = None,
    control: Control | Mapping[str, Any] | None = None,
    *,
    contrasts: Mapping[str, Any] | None = None,
    offset: Any = None,
    init_theta: float | None = None,
    link: Any = "log",
    env: Mapping[str, Any] | None = None,
    **settings: Any,
) -> NegativeBinomialFit:
    """Fit a negative binomial GLM and estimate its θ, as MASS's `glm.nb` does.

    The variance is μ + μ²/θ. The fit is a GLM that also has `theta`, `SE_theta` and `twologlik`.
    If the counts vary no more than Poisson counts do, θ has no finite estimate: a warning and the
    summary say so, and the coefficients are those of the Poisson model.

    `init_theta` is a θ to start from, in place of a Poisson fit, and `link` is "log", "sqrt" or
    "identity". The other arguments are those of `glm`.
    """
    arguments = {
        "formula": formula,
        "data": data,
        "weights": weights,
        "subset": subset,
        "na_action": na_action,
        "start": start,
        "etastart": etastart,
        "mustart": mustart,
        "control": control,
        "contrasts": contrasts,
        "offset": offset,
        **settings,
        "init_theta": init_theta,
        "link": link,
    }
    if link != "log" and init_theta is None:
        # R's call gains the θ that it finds after all that the user wrote.
        arguments["init_theta"] = arguments.pop("init_theta")
    return fit_glm_nb(*prepare("glm.nb", arguments, env))


def fit_glm_nb(call: ModelCall, scope: Scope, arguments: Mapping[str, Any]) -> NegativeBinomialFit:
    refuse_unsupported("glm_nb", arguments.keys() - _ARGUMENTS)
    control, link, initial = control_of(arguments), arguments["link"], arguments["init_theta"]
    if initial is not None and not (isinstance(initial, (int, float, np.number)) and initial > 0):
        raise ValueError(f"'init_theta' must be a positive number, not {initial!r}")
    family = replace(poisson(link), doubt=None) if initial is None else _family(initial, link)
    fit = fit_regression(GlmFit, call, scope, arguments, family, replace(control, trace=False))
    if not fit.weighted_sums[1]:
        raise ValueError("every count is 0, so neither the means nor theta can be estimated")
    with np.errstate(all="ignore"):
        fit, theta, problem = _alternate(fit, link, control)
    # As in R, the call records θ, and so `update` starts from it.
    initial = float(signif(theta.value, 10))
    written = dict(call.arguments) | {"init_theta": as_character(initial), "link": family.link}
    result = NegativeBinomialFit(
        fit.family, control, fit.observations, fit.solution, fit.n_used,
        replace(call, arguments=tuple(written.items())),
        {**fit.arguments, "init_theta": None if theta.is_infinite else initial},
        float(theta.value), float(theta.error), problem,
    )  # fmt: skip
    for message in filter(None, (*fit.solution.warnings, problem, *result.caveats())):
        warn(message)
    return result


def _family(theta: Any, link: Any) -> Family:
    return replace(negative_binomial(float(theta), link), dispersion=1.0)


def _alternate(fit: GlmFit, link: Any, control: Control) -> tuple[GlmFit, Theta, str | None]:
    """The last fit, θ, and any warning. As in MASS, each θ comes from the means before the last."""
    theta = latest = ThetaLikelihood(fit.observations, fit.predictor).maximum()
    likelihood, unit = _log_likelihood(fit, theta), math.sqrt(2 * max(1, fit.df_residual))
    for count in range(1, (control.maxit or _MOST_ALTERNATIONS) + 1):
        if count > 1:
            latest = ThetaLikelihood(fit.observations, fit.predictor).maximum()
        fit = replace(fit, family=_family(theta.value, link))
        fit = replace(fit, solution=fit.refit(start=fit.solution.coefficients))
        earlier, theta = theta, latest
        before, likelihood = likelihood, _log_likelihood(fit, theta)
        if control.trace:
            print(
                f"Theta({count}) = {format_number(theta.value)}, "
                f"2(Ls - Lm) = {format_number(fit.deviance)}"
            )
        if count > 1 and earlier.is_infinite and theta.is_infinite:
            return fit, theta, _RAN_OFF
        # A large θ is not known to eight decimals, for rounding, and need not be.
        moved = abs(theta.value - earlier.value) / max(1, 1e-3 * theta.error)
        moved += abs(likelihood - before) / unit
        if moved <= (control.epsilon or 1e-8) and not theta.is_infinite:
            return fit, theta, None
    return fit, theta, "alternation limit reached"


def _log_likelihood(fit: GlmFit, theta: Theta) -> float:
    of_rows = negative_binomial(float(theta.value)).log_likelihood
    assert of_rows is not None
    totals = Totals(fit.deviance, fit.n_used, fit.n_used)
    return fit.total(lambda rows: of_rows(rows.block.outcome, rows.mu, totals))
