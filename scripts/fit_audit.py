"""Whether a fit of rmle's, or R's answer, passes the independent checks."""

import numpy as np
from independent_checks import CONVEX, UNITLESS_LINKS, Likelihood


def numbers(texts):
    return np.array([np.nan if text == "NA" else float.fromhex(text) for text in texts])


def likelihood_of(case, problem):
    n = problem["n"]
    y, weights, offset = (numbers(problem[name]) for name in ("y", "weights", "offset"))
    weights = weights if len(weights) else np.ones(n)
    if len(y) > n:
        trials = y[:n] + y[n:]
        y, weights = y[:n] / np.maximum(trials, 1), weights * trials
    x = numbers(problem["x"]).reshape(len(problem["names"]), n).T
    offset = offset if len(offset) else np.zeros(n)
    return Likelihood(x, y, weights, offset, case.link, case.variance, case.theta)


class Audit:
    """What the independent checks make of rmle's fit."""

    def __init__(self, case, fit, whole):
        self.case, self.fit, self.whole = case, fit, whole
        self.kept = np.flatnonzero(fit.coefficients.notna()).tolist()
        self.likelihood = likelihood = whole.on_columns(self.kept)
        self.estimates = fit.coefficients.to_numpy()[self.kept]
        self.best = likelihood.improved(self.estimates)
        self.least = likelihood.deviance(self.best)
        self.infinite = getattr(fit, "infinite", [])
        self.boundary = getattr(fit, "boundary", False)
        # A deviance cannot be told from zero below the rounding of its terms.
        power = {"constant": 2, "mu^2": 0, "mu^3": -1}.get(case.variance, 1)
        size = whole.weights @ (np.abs(whole.y) if whole.y.any() else whole.y + 1) ** power
        self.noise = size * (1e-20 if case.family == "lm" else 1e-11)
        self.noise += 1e-7 * (size + 0.1) * (not fit.df_residual)
        self.is_perfect = not fit.df_residual or self.least <= self.noise
        self.dispersion = fit.family.dispersion or self.least / max(fit.df_residual, 1)

    def allowance(self, deviance):
        """How far above the least a deviance may be, for a fit that counts as at the maximum."""
        epsilon = self.case.arguments.get("epsilon")
        asked = 30 * epsilon * (deviance + 0.1) if epsilon else 0
        unreachable = 1e-6 * (deviance + 1) if self.infinite else 0
        asked += 1e-8 * deviance * self.boundary
        return 0.01 * self.dispersion + self.noise + asked + unreachable

    def fault(self):
        fit, likelihood, arguments = self.fit, self.likelihood, self.case.arguments
        if self.kept != self.whole.independent_columns():
            return "aliased columns"
        deviance = likelihood.deviance(self.estimates)
        gap = abs(deviance - fit.deviance)
        if not gap <= 1e-5 * deviance + self.allowance(deviance) and not self.is_clamped():
            return "the deviance is not that of the coefficients"
        if "maxit" in arguments and not fit.converged:
            return None
        infinite = [
            fit.estimated_names[column] for column in likelihood.infinite_columns(self.best)
        ]
        if infinite != self.infinite:
            return "infinite coefficients " + (
                "unnamed" if not self.infinite else "misnamed" if infinite else "falsely named"
            )
        # Complete separation has no finite part to get right, so R's table stands where R gives up.
        is_complete = self.infinite and not fit.converged and self.least < 1e-4 * deviance
        if deviance - self.least > self.allowance(deviance) and not is_complete:
            return "not at the maximum"
        if not self.infinite and not getattr(fit, "converged", True):
            return "not converged"
        nearness = likelihood.nearness_to_edge(self.best)
        if self.boundary and nearness > 1e-3:
            return "false boundary"
        if not self.boundary and not self.infinite and nearness < 1e-9:
            return "unreported boundary"
        return None

    def is_clamped(self):
        """Whether a row is misfitted beyond R's bounds on a probability, which cap its deviance."""
        means = self.fit.fitted_values.to_numpy()
        is_extreme = (np.minimum(means, 1 - means) < 1e-13) & (np.abs(means - self.whole.y) > 1e-9)
        return self.case.variance == "mu(1-mu)" and (is_extreme & self.whole.used).any()

    def is_beaten_elsewhere(self):
        """Whether another start leads higher, as it can if the deviance is not convex."""
        likelihood = self.likelihood
        if not self.kept or self.case.link in CONVEX[self.case.variance]:
            return False
        other = likelihood.deviance(likelihood.improved(likelihood.flat_start()))
        return self.least - other > self.allowance(self.least) and self.fit.converged

    def r_is_short(self, theirs):
        """Whether R's estimates are invalid, or over 1% of a standard error from the maximum."""
        estimates = numbers(theirs["coefficients"])[self.kept]
        deviance = self.likelihood.deviance(estimates)
        if deviance - self.least > self.allowance(self.least):
            return True
        if self.infinite and self.fit.iter != theirs["iterations"]:
            return deviance - self.least > 1e-4 * self.dispersion
        errors = np.sqrt(np.abs(numbers(theirs["covariance"])[:: len(self.kept) + 1]))
        is_far = (np.abs(estimates - self.best) > 0.009 * errors).any()
        return not self.infinite and is_far and deviance > self.likelihood.deviance(self.estimates)

    def confirms_null_deviance(self, theirs):
        if not self.whole.offset.any() or "(Intercept)" not in self.fit.coefficients:
            return False
        null, ours = self.whole.on_columns([0]), self.fit.null_deviance
        grid = np.concatenate([sign * np.logspace(-20, 20, 200) for sign in (1, -1)])
        if self.case.link in UNITLESS_LINKS:
            grid = np.linspace(-25, 25, 201)
        if self.case.link == "inverse":
            grid = [*grid, *(1 / self.whole.y - self.whole.offset)]
        starts = [*grid, *(1e-9 - self.whole.offset), *(-1e-9 - self.whole.offset)]
        least = null.deviance(null.improved(min(np.array(starts)[:, None], key=null.deviance)))
        if self.case.link not in CONVEX[self.case.variance] and least <= ours < theirs:
            return True
        return abs(ours - least) <= 1e-4 * least + self.allowance(least)
