"""A family: all that the engine and the verbs need to know about a kind of response."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rmle.arrays import Floats
from rmle.families.links import Link
from rmle.families.variances import Variance, Weights, bernoulli
from rmle.generics import Printed


class Outcome(NamedTuple):
    """A response with its prior weights (`None` for all 1), and any binomial numbers of trials."""

    y: Floats
    weights: Floats | None = None
    trials: Floats | None = None


class Totals(NamedTuple):
    """What a log-likelihood needs from all rows to estimate its dispersion."""

    deviance: float
    weight: float
    n_rows: int


class Working(NamedTuple):
    """A row's working weight, and its score: that weight times its working residual."""

    weights: Weights
    scores: Floats


@dataclass(frozen=True, repr=False)
class Family(Printed):
    """A response distribution with a link. Make one of your own to fit another kind of GLM.

    Args:
        family: Its name.
        link_functions: The link; `make_link` gives R's by name.
        variance_functions: The variance function with its deviance.
        log_likelihood: The summed log-likelihood of some rows, as a function of their `Outcome`,
            their means and the `Totals` of all rows. `None` for a quasi family.
        dispersion: Its fixed value, or `None` to estimate it from the Pearson residuals.
        n_scale_parameters: How many parameters the log-likelihood has besides the coefficients.
        takes_trials: Whether the response may be a factor or `cbind(successes, failures)`.
        doubt: Looks at an `Outcome`, and returns the text of a warning if one is due.
        edge_warning: The warning for fitted means that are numerically at an end of their range.
        response_scale: A link through which the response itself is passed before it is fitted.
        mean: The mean on the response's own scale, from μ and the dispersion, if it is not μ.
        written: How the family was written, for the Call line.
    """

    family: str
    link_functions: Link
    variance_functions: Variance
    log_likelihood: Callable[[Outcome, Floats, Totals], float] | None = None
    dispersion: float | None = None
    n_scale_parameters: int = 0
    takes_trials: bool = False
    doubt: Callable[[Outcome], str | None] | None = None
    edge_warning: str | None = None
    response_scale: Link | None = None
    mean: Callable[[Floats, float], Floats] | None = None
    written: str | None = None

    @property
    def link(self) -> str:
        """The name of the link."""
        return self.link_functions.name

    def linkfun(self, mu: Any) -> Any:
        return _apply(self.link_functions.linkfun, mu)

    def linkinv(self, eta: Any) -> Any:
        return _apply(self.link_functions.linkinv, eta)

    def mu_eta(self, eta: Any) -> Any:
        return _apply(self.link_functions.mu_eta, eta)

    def variance(self, mu: Any) -> Any:
        return _apply(self.variance_functions.function, mu)

    def dev_resids(self, y: Any, mu: Any, wt: Any = 1) -> Any:
        return wt * _apply(self.variance_functions.unit_deviance, y, mu)

    def as_written(self) -> str:
        return self.written or f'`{self.family}`(link = "{self.link}")'

    @cached_property
    def has_constant_weights(self) -> bool:
        """Whether the working weights are the same at any coefficients."""
        return self.link_functions.stabilises is self.variance_functions.function

    @cached_property
    def is_linear(self) -> bool:
        """Whether the fit is least squares, which one step solves."""
        return self.is_canonical and self.has_constant_weights

    @cached_property
    def is_canonical(self) -> bool:
        """Whether Fisher scoring is Newton's method, on a deviance that is convex everywhere."""
        return self.link_functions.canonical_for is self.variance_functions.function

    @cached_property
    def has_exact_tails(self) -> bool:
        """Whether the deviance can be had from the link's `logs`, even where μ rounds to 0 or 1."""
        return bool(self.link_functions.logs) and self.variance_functions.function is bernoulli

    @cached_property
    def has_unitless_eta(self) -> bool:
        """Whether η is a pure number, as it is under the log and the links for probabilities."""
        return 0 < self.linkinv(0.0) < math.inf

    @cached_property
    def wraps_around(self) -> bool:
        """Whether η = ±∞ is one mean, with valid means on both sides, like a gaussian 1/η = 0."""
        return not self.has_edge and self.linkinv(math.inf) == self.linkinv(-math.inf)

    def working(self, outcome: Outcome, eta: Floats, mu: Floats) -> Working:
        """The working weights and scores, by shorter formulas where the link and variance allow."""
        link, variance = self.link_functions, self.variance_functions
        scores = outcome.y - mu
        weights: Weights
        if self.is_linear:
            weights = 1.0
        elif self.is_canonical:
            weights = variance.function(mu)
        else:
            slope = mu if link.mu_eta is link.linkinv else link.mu_eta(eta)
            if self.has_constant_weights:
                # This never forms μ², which would overflow and leave a runaway fit with no score.
                weights = self._constant_weight
                scores *= weights / slope
            else:
                ratio = slope / variance.function(mu)
                scores *= ratio
                weights = slope * ratio
        if outcome.weights is None:
            return Working(weights, scores)
        return Working(weights * outcome.weights, scores * outcome.weights)

    def deviance(self, outcome: Outcome, mu: Floats) -> float:
        variance, weights = self.variance_functions, outcome.weights
        if weights is None and variance.total_deviance:
            return float(variance.total_deviance(outcome.y, mu))
        deviances = variance.unit_deviance(outcome.y, mu)
        return float(deviances.sum() if weights is None else deviances.dot(weights))

    def sides(self, y: Floats) -> Floats:
        """±1 where a row would be fitted best at η = ±∞, and 0 elsewhere."""
        sides = np.zeros(len(y))
        for (mean, eta), is_beyond in zip(self._ends, (np.less_equal, np.greater_equal)):
            if math.isinf(eta):
                sides[is_beyond(y, mean)] = math.copysign(1, eta)
        return sides

    @cached_property
    def can_separate(self) -> bool:
        reachable = any(math.isfinite(mean) and math.isinf(eta) for mean, eta in self._ends)
        return reachable and self.variance_functions.allows_edge

    @cached_property
    def _constant_weight(self) -> float:
        return float(self.mu_eta(self.linkfun(1.0)) ** 2 / self.variance(1.0))

    @cached_property
    def _ends(self) -> list[tuple[float, float]]:
        """The least and the greatest mean, each with its η."""
        ends = []
        for mean, narrower in zip(self.variance_functions.mu_range, (0.0, 1.0)):
            # A link may be defined on less than that range, as the log is for a gaussian mean.
            eta = self.linkfun(mean)
            if math.isnan(eta) or (math.isinf(mean) and self.linkinv(eta) == -mean):
                mean = narrower
            ends.append((mean, self.linkfun(mean)))
        return ends

    @cached_property
    def eta_range(self) -> tuple[float, float]:
        """The open interval of η that gives valid means."""
        low, high = self.link_functions.eta_range
        if self.variance_functions.mu_range == (-math.inf, math.inf):
            return low, high
        least, greatest = sorted(eta for _, eta in self._ends)
        return max(low, least), min(high, greatest)

    @cached_property
    def has_edge(self) -> bool:
        """Whether some η gives no valid mean, so that the maximum may lie on an edge."""
        return self.eta_range != (-math.inf, math.inf)


def _apply(function: Callable[..., Floats], *arguments: Any) -> Any:
    """Let an array function take what a user types: numbers, lists and Series."""
    arrays = np.broadcast_arrays(*(np.array(each, dtype=float, ndmin=1) for each in arguments))
    with np.errstate(all="ignore"):
        result = function(*arrays)
    if all(np.ndim(each) == 0 for each in arguments):
        return float(result[0])
    first = arguments[0]
    return type(first)(result, first.index) if hasattr(first, "iloc") else result
