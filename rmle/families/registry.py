"""R's families, each one entry of a table."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial, wraps
from typing import Any, TypeVar

import numpy as np

from rmle.arrays import Floats
from rmle.conditions import listing, suggestion
from rmle.families import likelihoods
from rmle.families.family import Family
from rmle.families.links import LINKS, Link, make_link
from rmle.families.variances import VARIANCES, Variance, Weights, y_log_ratio
from rmle.formatting import as_character, format_number

Constructor = TypeVar("Constructor", bound=Callable[..., Family])

FAMILIES: dict[str, Callable[..., Family]] = {}


def _registered(constructor: Constructor) -> Constructor:
    """Enter a constructor under R's name, and have its families remember how they were written."""
    name = constructor.__name__.replace("_", ".")

    # Families never change, and building one would be a large part of a small fit.
    @lru_cache(maxsize=64, typed=True)
    def construct(*args: Any, **kwargs: Any) -> Family:
        written = [*map(_source, args), *(f"{k} = {_source(v)}" for k, v in kwargs.items())]
        return replace(constructor(*args, **kwargs), written=f"{name}({', '.join(written)})")

    FAMILIES[name] = wraps(constructor)(construct)
    return FAMILIES[name]  # type: ignore[return-value]


def _source(argument: Any) -> str:
    if isinstance(argument, (Link, Variance)):
        argument = argument.name
    return f'"{argument}"' if isinstance(argument, str) else as_character(argument)


def as_family(family: Any) -> Family:
    """A family from any of R's three ways to give one: `poisson()`, `poisson` or `"poisson"`."""
    if isinstance(family, str):
        name = family.replace("_", ".")
        if name not in FAMILIES:
            raise ValueError(
                f"unknown family '{family}'.{suggestion(name, FAMILIES)} "
                f"The families are {listing(FAMILIES, 30)}"
            )
        family = FAMILIES[name]
    made = family() if callable(family) else family
    if not isinstance(made, Family):
        raise TypeError(
            f"'family' must be a family such as poisson(), not a {type(made).__name__}; "
            "it comes second in glm(), so name the data with data="
        )
    return made


def _counts_start(y: Floats, weights: Weights) -> Floats:
    return y + 0.1


def _trials_start(y: Floats, weights: Weights) -> Floats:
    return (weights * y + 0.5) / (weights + 1)


_COUNTS = replace(VARIANCES["mu"], mustart=_counts_start)
_PROPORTIONS = replace(VARIANCES["mu(1-mu)"], mustart=_trials_start)


@_registered
def gaussian(link: str | Link = "identity") -> Family:
    """Normal errors of constant variance. Usual links: identity, log, inverse."""
    return Family(
        "gaussian", make_link(link), VARIANCES["constant"], likelihoods.normal, n_scale_parameters=1
    )


@_registered
def poisson(link: str | Link = "log") -> Family:
    """Counts. Usual links: log, identity, sqrt."""
    return Family(
        "poisson",
        make_link(link),
        _COUNTS,
        likelihoods.poisson,
        dispersion=1.0,
        doubt=likelihoods.non_integer_counts,
        edge_warning="glm.fit: fitted rates numerically 0 occurred",
    )


@_registered
def binomial(link: str | Link = "logit") -> Family:
    """Successes and failures. Usual links: logit, probit, cloglog, cauchit, log, identity.

    The response is 0 or 1, logical, a factor whose first level is failure, a proportion with the
    numbers of trials as `weights`, or `cbind(successes, failures)`.
    """
    return Family(
        "binomial",
        make_link(link),
        _PROPORTIONS,
        likelihoods.binomial,
        dispersion=1.0,
        takes_trials=True,
        doubt=likelihoods.non_integer_successes,
        edge_warning="glm.fit: fitted probabilities numerically 0 or 1 occurred",
    )


@_registered
def Gamma(link: str | Link = "inverse") -> Family:
    """Positive amounts whose variance goes as μ². Usual links: inverse, log, identity."""
    variance = replace(VARIANCES["mu^2"], allows_edge=False)
    return Family("Gamma", make_link(link), variance, likelihoods.gamma, n_scale_parameters=1)


@_registered
def inverse_gaussian(link: str | Link = "1/mu^2") -> Family:
    """Positive amounts whose variance goes as μ³. Usual links: 1/mu^2, inverse, log, identity."""
    return Family(
        "inverse.gaussian",
        make_link(link),
        VARIANCES["mu^3"],
        likelihoods.inverse_gaussian,
        n_scale_parameters=1,
    )


@_registered
def quasipoisson(link: str | Link = "log") -> Family:
    """`poisson` with the dispersion estimated, and so with no likelihood."""
    return Family("quasipoisson", make_link(link), _COUNTS, n_scale_parameters=1)


@_registered
def quasibinomial(link: str | Link = "logit") -> Family:
    """`binomial` with the dispersion estimated, and so with no likelihood."""
    return Family(
        "quasibinomial", make_link(link), _PROPORTIONS, n_scale_parameters=1, takes_trials=True
    )


@_registered
def quasi(link: str | Link = "identity", variance: str | Variance = "constant") -> Family:
    """Any link with a `Variance`, or one of "constant", "mu(1-mu)", "mu", "mu^2" and "mu^3"."""
    if not isinstance(variance, Variance):
        if variance not in VARIANCES:
            raise ValueError(f"'variance' should be one of {listing(VARIANCES)}, not {variance!r}")
        variance = VARIANCES[variance]
    return Family("quasi", make_link(link), variance, n_scale_parameters=1)


@_registered
def lognormal(link: str = "identity") -> Family:
    """log y ~ Normal(Xβ, σ²), which R lacks.

    The coefficients, standard errors and deviance are those of `lm("log(y) ~ ...")`. `logLik` and
    `AIC` are those of y itself, and `fitted` is its mean, exp(Xβ + σ²/2).
    """
    if link != "identity":
        raise ValueError(f"lognormal() models log(y) as Xβ, so it takes no link {link!r}")
    return Family(
        "lognormal",
        LINKS["identity"],
        VARIANCES["constant"],
        likelihoods.lognormal,
        n_scale_parameters=1,
        response_scale=LINKS["log"],
        mean=_lognormal_mean,
    )


def _lognormal_mean(mu: Floats, dispersion: float) -> Floats:
    return np.exp(mu + dispersion / 2)


@_registered
def negative_binomial(theta: float | None = None, link: str | Link = "log") -> Family:
    """Counts of variance μ + μ²/θ, for a known θ; `glm_nb` estimates it."""
    if theta is None or not 0 < theta < math.inf:
        raise ValueError(f"'theta' must be given as a positive number, not {theta!r}")
    variance = Variance(
        "mu + mu^2/theta",
        partial(_overdispersed, theta),
        partial(_overdispersed_deviance, theta),
        (0.0, math.inf),
        mustart=_overdispersed_start,
    )
    return Family(
        f"Negative Binomial({format_number(round(theta, 4))})",
        make_link(link),
        variance,
        partial(likelihoods.negative_binomial, theta),
    )


def _overdispersed(theta: float, mu: Floats) -> Floats:
    return mu + mu * mu / theta


def _overdispersed_deviance(theta: float, y: Floats, mu: Floats) -> Floats:
    change = (y - mu) / (mu + theta)
    # The first form keeps its digits at a large θ, and the second at a mean far above y.
    logs = np.log1p(change) if change.min() > -0.999999 else np.log((y + theta) / (mu + theta))
    if mu.min() < 0:
        # As in R, even a count of zero has no deviance there; that decides a halved step's warning.
        logs[mu < 0] = np.nan
    return 2 * (y_log_ratio(y, mu) - (y + theta) * logs)


def _overdispersed_start(y: Floats, weights: Weights) -> Floats:
    return y + (y == 0) / 6
