"""Links and families: R's values (from answers.R), their identities, and a user's own."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import rmle
from rmle.families.family import Family, Outcome
from rmle.families.links import LINKS, Link
from rmle.families.variances import VARIANCES, Variance

R = json.loads(Path(__file__).with_name("answers.json").read_text())
RNG = np.random.default_rng(4)
MU, Y, WEIGHTS = RNG.uniform(0.05, 0.95, (3, 40))


@pytest.mark.parametrize("name", R["links"])
def test_links_have_rs_values(name):
    family = rmle.quasi(rmle.power(0.25) if name == "power" else name)
    for part, expected in R["links"][name].items():
        assert_allclose(
            getattr(family, part)(R["mu" if part == "linkfun" else "eta"]), expected, 1e-12, 1e-15
        )


@pytest.mark.parametrize("name", R["families"])
def test_families_have_rs_values(name):
    family, expected = getattr(rmle, name)(*[2] * name.startswith("neg")), R["families"][name]
    assert_allclose(family.variance(R["mu"]), expected["variance"], 1e-12)
    deviances = family.dev_resids(expected["y"], R["mu"], np.array(R["w"]))
    assert_allclose(deviances, expected["dev_resids"], 1e-10, 1e-14)


@pytest.mark.parametrize("variance", VARIANCES)
@pytest.mark.parametrize("link", LINKS)
def test_fused_formulas_are_the_plain_ones(link, variance):
    family = rmle.quasi(link, variance)
    eta = family.linkfun(MU)
    slope, spread = family.mu_eta(eta), family.variance(MU)
    weights, scores = family.working(Outcome(Y, WEIGHTS), eta, family.linkinv(eta))
    assert_allclose(family.linkinv(eta), MU)
    assert_allclose(weights, WEIGHTS * slope**2 / spread)
    assert_allclose(scores, WEIGHTS * (Y - MU) * slope / spread)
    above, below = (family.dev_resids(Y, family.linkinv(eta + h), WEIGHTS) for h in (1e-6, -1e-6))
    assert_allclose(scores, (below - above) / 4e-6, 1e-5, 1e-8)
    assert_allclose(
        family.deviance(Outcome(Y, WEIGHTS), MU), family.dev_resids(Y, MU, WEIGHTS).sum()
    )


@pytest.mark.parametrize(
    ("link", "law"),
    [
        ("logit", stats.logistic),
        ("probit", stats.norm),
        ("cauchit", stats.cauchy),
        ("cloglog", stats.gumbel_l),
    ],
)
def test_tails_are_exact_where_probabilities_round(link, law):
    eta = np.array([-60.0, -9, -1, 0, 2, 6, 60])
    assert_allclose(
        LINKS[link].logs(eta), [law.logcdf(eta), law.logsf(eta), law.logpdf(eta)], 1e-9, 1e-15
    )


def test_negative_binomial_deviance_keeps_its_digits_at_a_huge_mean():
    assert_allclose(rmle.negative_binomial(2).dev_resids(0, 1e14), 4 * np.log1p(5e13), 1e-12)


def test_a_users_link():
    x = np.linspace(-2, 2, 60)
    y = np.random.default_rng(1).binomial(1, special.expit(x))
    loglog = Link(
        "loglog",
        lambda mu: -np.log(-np.log(mu)),
        lambda eta: np.exp(-np.exp(-eta)),
        lambda eta: np.exp(-eta - np.exp(-eta)),
    )
    own = rmle.glm("y ~ x", rmle.binomial(loglog), {"x": x, "y": y})
    mirrored = rmle.glm("1 - y ~ x", rmle.binomial("cloglog"), {"x": x, "y": y})
    assert_allclose(own.coefficients, -mirrored.coefficients, 1e-8)
    assert "Link function: loglog" in str(own.family)


def test_a_users_family():
    def tweedie_deviance(y, mu):
        return 4 * np.square(np.sqrt(y) - np.sqrt(mu)) / np.sqrt(mu)

    variance = Variance("mu^1.5", lambda mu: mu**1.5, tweedie_deviance, (0, np.inf))
    x = np.linspace(0, 2, 50)
    y = np.random.default_rng(2).gamma(2, np.exp(x)) * (np.arange(50) % 7 > 0)
    fit = rmle.glm("y ~ x", Family("Tweedie", LINKS["log"], variance), {"x": x, "y": y})
    best = optimize.minimize(lambda b: tweedie_deviance(y, np.exp(b[0] + b[1] * x)).sum(), [0, 0])
    assert_allclose(fit.coefficients, best.x, 1e-3)
    assert "Dispersion parameter for Tweedie family" in str(rmle.summary(fit))


def test_a_family_without_its_shortcuts_fits_the_same():
    data = {"x": MU, "y": np.random.default_rng(3).poisson(3 * MU)}
    fused = rmle.poisson()
    plain = replace(fused, link_functions=Link("log", np.log, np.exp, lambda eta: np.exp(eta)))
    first, second = (rmle.glm("y ~ x", family, data) for family in (fused, plain))
    assert first.iter == second.iter
    assert_allclose(rmle.vcov(first), rmle.vcov(second), 1e-10)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rmle.poisson("lgo"), "Did you mean 'log'"),
        (lambda: rmle.quasi(variance="mu^4"), "'variance' should be one of"),
        (lambda: rmle.negative_binomial(-1), "'theta'"),
        (lambda: rmle.lognormal("log"), "takes no link"),
        (lambda: rmle.glm("Y ~ MU", "poison"), "Did you mean 'poisson'"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize(("name", "link"), [("mu", "log"), ("constant", "identity")])
def test_a_variance_of_ones_own_gets_no_short_cut_from_its_name(name, link):
    data, cubic = {"x": MU, "y": 1 + Y}, VARIANCES["mu^3"]
    renamed, plain = (
        rmle.glm("y ~ x", rmle.quasi(link, each), data)
        for each in (replace(cubic, name=name), cubic)
    )
    assert_allclose(renamed.coefficients, plain.coefficients)
