"""A second opinion on a fit, from R's model matrix and scipy's optimisers. It uses no rmle."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
from scipy import linalg, optimize, special, stats

INF = np.inf
# For each link: μ from η, its derivative, and η at the least and the greatest positive mean.
LINKS = {
    "identity": (lambda e: e, np.ones_like, 0, INF),
    "log": (np.exp, np.exp, -INF, INF),
    "sqrt": (np.square, lambda e: 2 * e, 0, INF),
    "mu^0.333": (lambda e: e**3, lambda e: 3 * e**2, 0, INF),
    "inverse": (lambda e: 1 / e, lambda e: -1 / e**2, INF, 0),
    "1/mu^2": (lambda e: e**-0.5, lambda e: -0.5 * e**-1.5, INF, 0),
    "logit": (special.expit, lambda e: special.expit(e) * special.expit(-e), -INF, INF),
    "probit": (special.ndtr, lambda e: np.exp(-e * e / 2) / np.sqrt(2 * np.pi), -INF, INF),
    "cloglog": (lambda e: -np.expm1(-np.exp(e)), lambda e: np.exp(e - np.exp(e)), -INF, INF),
    "cauchit": (lambda e: np.arctan2(1, -e) / np.pi, lambda e: 1 / np.pi / (1 + e * e), -INF, INF),
}
BOUNDED_LINKS = ("logit", "probit", "cloglog", "cauchit")
UNITLESS_LINKS = ("log", *BOUNDED_LINKS)
# The links with which each variance gives a convex deviance, and so one maximum.
CONVEX = {
    "constant": ["identity"],
    "mu": ["log", "identity", "sqrt", "mu^0.333"],
    "mu + mu^2/theta": ["log"],
    "mu(1-mu)": ["logit", "probit", "cloglog", "log", "identity"],
    "mu^2": ["inverse", "log"],
    "mu^3": ["1/mu^2", "inverse"],
}


def _gumbel_logs(eta):
    hazard = np.exp(np.minimum(eta, 600))
    return np.where(eta < -40, eta, np.log(-np.expm1(-hazard))), -hazard, eta - hazard


# log μ, log(1 - μ) and the log of the derivative, for links whose probabilities soon underflow.
THIN_TAILS = {
    "probit": lambda e: (special.log_ndtr(e), special.log_ndtr(-e), stats.norm.logpdf(e)),
    "cloglog": _gumbel_logs,
}


@dataclass(frozen=True)
class Likelihood:
    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    offset: np.ndarray
    link: str
    variance: str
    theta: float

    def on_columns(self, columns):
        return replace(self, x=self.x[:, columns])

    @cached_property
    def used(self):
        return self.weights > 0

    @cached_property
    def ends(self):
        """η at the least and the greatest mean."""
        _, _, least, greatest = LINKS[self.link]
        if self.variance == "mu(1-mu)" and self.link not in BOUNDED_LINKS:
            greatest = 0 if self.link == "log" else 1
        return least, greatest

    @cached_property
    def eta_range(self):
        is_free = self.variance == "constant" and self.link in ("identity", "inverse")
        return (-INF, INF) if is_free else sorted(self.ends)

    def independent_columns(self):
        """Those that are no combination of earlier ones."""
        x, kept = self.x[self.used], []
        x = x * (np.abs(x) > 1e-14 * np.abs(self.x).max(axis=0, initial=0))
        unit = x / np.maximum(np.linalg.norm(x, axis=0), 1e-300)
        for column in range(x.shape[1]):
            if len(kept) < len(x) and linalg.svdvals(unit[:, [*kept, column]])[-1] > 1e-13:
                kept.append(column)
        return kept

    def condition(self):
        """That of the used rows, with each column scaled to length 1."""
        x = self.x[self.used]
        return np.linalg.cond(x / np.linalg.norm(x, axis=0)) if x.size else 1.0

    def _rows(self, eta):
        """The deviance, and each used row's score and expected information."""
        y, w, eta = self.y[self.used], self.weights[self.used], eta[self.used]
        mu, slope = (function(eta) for function in LINKS[self.link][:2])
        if self.variance != "constant":
            bounds = (1e-300, 1 - 1e-16) if self.variance == "mu(1-mu)" else (1e-100, 1e100)
            mu = np.clip(mu, *bounds)
        if self.variance == "constant":
            variance, half = 1, (y - mu) ** 2 / 2
        elif self.variance == "mu":
            variance, half = mu, special.kl_div(y, mu)
        elif self.variance == "mu(1-mu)" and self.link in THIN_TAILS:
            below, above, log_slope = THIN_TAILS[self.link](eta)
            up, down = np.exp(log_slope - below), np.exp(log_slope - above)
            half = -y * below - (1 - y) * above - special.entr(y) - special.entr(1 - y)
            return 2 * w @ half, w * (y * up - (1 - y) * down), w * up * down
        elif self.variance == "mu(1-mu)":
            rest = 1 - mu
            if self.link in BOUNDED_LINKS:
                rest = np.maximum(LINKS[self.link][0](-eta), 1e-300)
            variance, half = mu * rest, special.kl_div(y, mu) + special.kl_div(1 - y, rest)
            return 2 * w @ half, w * (y / mu - (1 - y) / rest) * slope, w * slope**2 / variance
        elif self.variance == "mu^2":
            variance, half = mu**2, y / mu - 1 - np.log(y / mu)
        elif self.variance == "mu^3":
            variance, half = mu**3, (y / mu - 1) ** 2 / y / 2
        else:
            variance = mu + mu**2 / self.theta
            half = special.kl_div(y, mu) - special.kl_div(y + self.theta, mu + self.theta)
        return 2 * w @ half, w * (y - mu) * slope / variance, w * slope**2 / variance

    def deviance(self, coefficients):
        eta, (low, high) = self.x @ coefficients + self.offset, self.eta_range
        slack = 1e-12 * (np.abs(self.x) @ np.abs(coefficients) + np.abs(self.offset))
        if (eta < low - slack).any() or (eta > high + slack).any():
            return INF
        return np.nan_to_num(self._rows(np.clip(eta, low, high))[0], nan=INF, posinf=INF)

    def _edges(self):
        """Rows A and numbers b such that valid coefficients have Aβ + b > 0."""
        ends = [(s, end) for s, end in zip((1, -1), self.eta_range) if np.isfinite(end)]
        return (
            np.vstack([self.x[:0], *(s * self.x for s, _ in ends)]),
            np.concatenate([[], *(s * (self.offset - end) for s, end in ends)]),
        )

    def has_valid_point(self):
        a, b = self._edges()
        if self.link == "inverse" and not (self.x.any(axis=1) | (self.offset != 0)).all():
            return False
        if not len(b) or not a.shape[1]:
            return (b > 0).all()
        a = np.column_stack([-a / np.abs(a).max(axis=0), np.ones(len(b))])
        return -_linprog(-np.eye(a.shape[1])[-1], a, b, (None, 1e9)).fun > 1e-9

    def improved(self, coefficients):
        """Where SLSQP gets to from `coefficients`."""
        a, b = self._edges()
        for weighted in (False, True, True) if len(coefficients) else ():
            before = self.deviance(coefficients)
            if not 0 < before < INF:
                break
            weights = self._rows(self.x @ coefficients + self.offset)[2]
            typical = np.nan_to_num(np.median(weights), nan=1, posinf=1) or 1
            weights = np.clip(
                np.nan_to_num(weights), typical / 1e8**weighted, typical * 1e8**weighted
            )
            upper = np.linalg.qr(self.x[self.used] * np.sqrt(weights / before)[:, None], mode="r")
            if not (np.isfinite(upper).all() and upper.diagonal().all()):
                break
            basis = linalg.solve_triangular(upper, np.eye(len(upper)))

            def objective(t, start=coefficients, basis=basis, before=before):
                eta = np.clip(self.x @ (start + basis @ t) + self.offset, *self.eta_range)
                deviance, scores, _ = self._rows(eta)
                gradient = -2 * np.nan_to_num(scores) @ self.x[self.used] @ basis / before
                return np.nan_to_num(deviance / before, nan=1e30, posinf=1e30), gradient

            sizes = np.maximum(np.linalg.norm(a @ basis, axis=1), 1e-300)
            limits = optimize.LinearConstraint(
                a @ basis / sizes[:, None], -(a @ coefficients + b) / sizes
            )
            step = basis @ optimize.minimize(
                objective, np.zeros(len(basis)), jac=True, method="SLSQP",
                constraints=[limits] if len(b) else [], options={"ftol": 1e-14, "maxiter": 60},
            ).x  # fmt: skip
            tried = [coefficients + part * step for part in (0, 1, 1 - 1e-9, 1 - 1e-4, 0.5)]
            coefficients = min(tried, key=self.deviance)
        return coefficients

    def flat_start(self):
        """The least-squares fit of the η of the mean response."""
        mean = np.average(np.abs(self.y), weights=self.weights)
        grid = np.concatenate([sign * np.logspace(-25, 25, 2000) for sign in (1, -1)])
        level = grid[np.nanargmin(np.abs(LINKS[self.link][0](grid) - mean))]
        lengths = np.linalg.norm(self.x, axis=0)
        return np.linalg.lstsq(self.x / lengths, level - self.offset)[0] / lengths

    def nearness_to_edge(self, coefficients):
        """The least distance of a row from an edge, over the size of η."""
        a, b = self._edges()
        if not len(b) or not len(coefficients):
            return INF
        eta = self.x @ coefficients + self.offset
        # Only a row whose deviance is finite on an edge can lie there.
        may_touch = (self.y <= 0) | ~self.used | ((self.variance, self.link) == ("mu^3", "inverse"))
        if self.variance == "mu(1-mu)":
            may_touch |= self.y == 1
        may_touch |= self.variance == "constant"
        distances = (a @ coefficients + b)[np.resize(may_touch, len(b))]
        return distances.min(initial=INF) / max(np.abs(eta).max(), self._typical_eta())

    def _typical_eta(self):
        if self.variance == "mu(1-mu)" or not self.y.any():
            return 1
        exponent = {"sqrt": 0.5, "mu^0.333": 1 / 3, "inverse": -1, "1/mu^2": -2}.get(self.link, 1)
        return np.abs(self.y).mean() ** exponent

    def infinite_columns(self, best):
        """The columns that the naming rule of docs/differences.md calls infinite."""
        least, greatest = self.ends
        sides = np.zeros(len(self.y))
        if (np.isinf(least) and np.isfinite(self.eta_range).any()) or self.link in UNITLESS_LINKS:
            sides[self.y <= 0] = np.sign(least)
        if self.link in BOUNDED_LINKS:
            sides[self.y >= 1] = np.sign(greatest)
        if self.variance == "constant" and self.link in UNITLESS_LINKS:
            # A gaussian mean may also be dragged to 0 by other rows, as the optimiser shows.
            means = LINKS[self.link][0](self.x @ best + self.offset)
            sides[means < 1e-6 * self.y] = -1
            if self.link in BOUNDED_LINKS:
                sides[1 - means < 1e-6 * (1 - self.y)] = 1
        x, sides = self.x[self.used], sides[self.used]
        if not sides.any() or not x.shape[1]:
            return []
        q, upper = np.linalg.qr(x / np.linalg.norm(x, axis=0))
        q[~x.any(axis=1)] = 0
        to_coefficients = linalg.solve_triangular(upper, np.eye(len(upper)))
        to_coefficients /= np.linalg.norm(to_coefficients, axis=1, keepdims=True)

        def separated(zero):
            free = linalg.null_space(
                np.vstack([q[sides == 0], to_coefficients[zero], 0 * q[:1]]), 1e-10
            )
            moves = (sides[:, None] * q) @ free
            moves[np.abs(moves) < 1e-10] = 0
            n, k = moves.shape
            bounds = [(-1e7, 1e7)] * k + [(0, 1)] * n
            gains = np.append(np.zeros(k), -np.ones(n))
            return _linprog(gains, np.hstack([-moves, np.eye(n)]), np.zeros(n), bounds).x[k:] > 0.5

        rows = separated([])
        if not rows.any():
            return []
        free = linalg.null_space(np.vstack([q[~rows], 0 * q[:1]]), 1e-10)
        unknown = np.flatnonzero(np.linalg.norm(to_coefficients @ free, axis=1) > 1e-9).tolist()
        needless = [column for column in unknown if separated([column])[rows].all()]
        suffice = separated(needless)[rows].all()
        return [column for column in unknown if not (suffice and column in needless)]


def _linprog(costs, a, b, bounds):
    for presolve, method in product((True, False), ("highs-ds", "highs-ipm")):
        options = {"presolve": presolve}
        result = optimize.linprog(costs, a, b, bounds=bounds, method=method, options=options)
        if result.success:
            return result
    raise ArithmeticError(result.message)
