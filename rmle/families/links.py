"""Links between the mean μ and the linear predictor η."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from scipy import special

from rmle.arrays import Floats
from rmle.conditions import listing, suggestion
from rmle.families.variances import bernoulli, constant, linear

Curve: TypeAlias = Callable[[Floats], Floats]

EPSILON = float(np.finfo(float).eps)
# R keeps a mean above 2e-16, which makes a fit depend on the units of a tiny response. This floor
# only keeps μ³ from underflowing.
_LEAST_MEAN = np.array(1e-100)


@dataclass(frozen=True, repr=False)
class Link:
    """A link, with R's names for its parts. Each function takes and returns an array.

    Args:
        name: What the link is called when a family prints.
        linkfun: η as a function of μ.
        linkinv: μ as a function of η.
        mu_eta: The derivative of `linkinv`.
        eta_range: The open interval of valid η, if it is not all numbers.
        canonical_for: The variance function that equals `mu_eta`, if any.
        stabilises: The variance function that gives constant working weights.
        logs: For a probability, log μ, log(1 - μ) and log `mu_eta`, exact even where μ rounds to
            0 or 1. Only a fit that R's iteration gets wrong needs them.
    """

    name: str
    linkfun: Curve
    linkinv: Curve
    mu_eta: Curve
    eta_range: tuple[float, float] = (-math.inf, math.inf)
    canonical_for: Curve | None = None
    stabilises: Curve | None = None
    logs: Callable[[Floats], tuple[Floats, Floats, Floats]] | None = None

    def as_written(self) -> str:
        return f'"{self.name}"'

    def __repr__(self) -> str:
        return f"Link({self.name!r})"


def _same(x: Floats) -> Floats:
    return x


def _exp(eta: Floats) -> Floats:
    return np.maximum(np.exp(eta), _LEAST_MEAN)


def _floored_exp(eta: Floats) -> Floats:
    return np.maximum(np.exp(eta), EPSILON)


def _logit(mu: Floats) -> Floats:
    return np.log(mu / (1 - mu))


def _odds(eta: Floats) -> Floats:
    """Beyond ±30 the odds are 2e-16 or its inverse, as R's tables for separated data show."""
    odds = np.exp(eta)
    if eta.min(initial=0) >= -30 and eta.max(initial=0) <= 30:
        return odds
    return np.where(np.abs(eta) > 30, np.where(eta > 0, 1 / EPSILON, EPSILON), odds)


def _logistic(eta: Floats) -> Floats:
    odds = _odds(eta)
    return odds / (1 + odds)


def _logistic_slope(eta: Floats) -> Floats:
    odds = _odds(eta)
    return odds / np.square(1 + odds)


def _probability(mu: Floats) -> Floats:
    return np.clip(mu, EPSILON, 1 - EPSILON)


def _normal(eta: Floats) -> Floats:
    return _probability(special.ndtr(eta))


def _normal_slope(eta: Floats) -> Floats:
    return np.maximum(np.exp(-0.5 * np.square(eta)) / math.sqrt(2 * math.pi), EPSILON)


def _cauchit(mu: Floats) -> Floats:
    # The tangent of π/2 is finite in floating point.
    return np.tan(np.pi * (mu - 0.5)) / ((mu > 0) & (mu < 1))


def _cauchy(eta: Floats) -> Floats:
    # This form keeps its digits in the left tail, where 1/2 + atan(η)/π cancels.
    return _probability(np.arctan2(1, -eta) / np.pi)


def _cauchy_slope(eta: Floats) -> Floats:
    return np.maximum(1 / (np.pi * (1 + np.square(eta))), EPSILON)


def _cloglog(mu: Floats) -> Floats:
    return np.log(-np.log1p(-mu))


def _gumbel(eta: Floats) -> Floats:
    return _probability(-np.expm1(-np.exp(eta)))


def _gumbel_slope(eta: Floats) -> Floats:
    eta = np.minimum(eta, 700)
    return np.maximum(np.exp(eta - np.exp(eta)), EPSILON)


def _logistic_logs(eta: Floats) -> tuple[Floats, Floats, Floats]:
    rest = np.log1p(np.exp(-np.minimum(np.abs(eta), 100)))
    below, above = np.minimum(eta, 0) - rest, np.minimum(-eta, 0) - rest
    return below, above, below + above


def _normal_logs(eta: Floats) -> tuple[Floats, Floats, Floats]:
    return special.log_ndtr(eta), special.log_ndtr(-eta), -(eta * eta + math.log(2 * math.pi)) / 2


def _cauchy_logs(eta: Floats) -> tuple[Floats, Floats, Floats]:
    below, above = np.arctan2(1, -eta) / np.pi, np.arctan2(1, eta) / np.pi
    return np.log(below), np.log(above), -np.log(np.pi * (1 + eta * eta))


def _gumbel_logs(eta: Floats) -> tuple[Floats, Floats, Floats]:
    hazard = np.exp(np.minimum(eta, 700))
    return np.where(eta < -40, eta, np.log(-np.expm1(-hazard))), -hazard, eta - hazard


def _reciprocal(x: Floats) -> Floats:
    return 1 / x


def _scaled_power(x: Floats, exponent: float, factor: float = 1) -> Floats:
    return factor * x**exponent


def _inverse_square(x: Floats, factor: float = 1) -> Floats:
    return factor / np.square(x)


def _inverse_root(eta: Floats) -> Floats:
    return 1 / np.sqrt(eta)


def _inverse_root_slope(eta: Floats) -> Floats:
    return -0.5 / (eta * np.sqrt(eta))


_POSITIVE = (0.0, math.inf)
LINKS: dict[str, Link] = {
    link.name: link
    for link in (
        Link("identity", _same, _same, constant, canonical_for=constant, stabilises=constant),
        Link("log", np.log, _exp, _exp, canonical_for=linear, stabilises=np.square),
        Link(
            "logit",
            _logit,
            _logistic,
            _logistic_slope,
            canonical_for=bernoulli,
            logs=_logistic_logs,
        ),
        Link("probit", special.ndtri, _normal, _normal_slope, logs=_normal_logs),
        Link("cauchit", _cauchit, _cauchy, _cauchy_slope, logs=_cauchy_logs),
        Link("cloglog", _cloglog, _gumbel, _gumbel_slope, logs=_gumbel_logs),
        Link("sqrt", np.sqrt, np.square, partial(np.multiply, 2.0), _POSITIVE, stabilises=linear),
        Link("inverse", _reciprocal, _reciprocal, partial(_inverse_square, factor=-1)),
        Link("1/mu^2", _inverse_square, _inverse_root, _inverse_root_slope, _POSITIVE),
    )
}


def rounded_as_in_r(link: Link) -> Link:
    """The link without a canonical link's short cuts, and with R's floor under a mean."""
    if link is LINKS["log"]:
        link = replace(link, linkinv=_floored_exp, mu_eta=_floored_exp)
    return replace(link, canonical_for=None)


def make_link(link: Any) -> Link:
    """The link of that name, with `linkfun`, `linkinv` and `mu_eta`."""
    if isinstance(link, Link):
        return link
    if not isinstance(link, str) or link not in LINKS:
        raise ValueError(
            f"link {link!r} not recognised.{suggestion(str(link), LINKS)} "
            f"The links are {listing(LINKS, 30)}, or a Link of your own"
        )
    return LINKS[link]


def power(lambda_: float = 1) -> Link:
    """The link η = μ^λ; as in R, a λ that is not positive means the log."""
    if lambda_ <= 0 or lambda_ == 1:
        return LINKS["log" if lambda_ <= 0 else "identity"]
    return Link(
        f"mu^{round(lambda_, 3):g}",
        partial(_scaled_power, exponent=lambda_),
        partial(_scaled_power, exponent=1 / lambda_),
        partial(_scaled_power, exponent=1 / lambda_ - 1, factor=1 / lambda_),
        _POSITIVE,
    )
