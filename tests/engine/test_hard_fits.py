"""Fits that R's iteration gets wrong, checked against the mathematics or another optimiser."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

import rmle
from rmle import glm, lm
from rmle.conditions import RWarning
from rmle.engine import least_squares, observations, separation


def quietly(*args, **kwargs):
    with warnings.catch_warnings(action="ignore", category=RWarning):
        return glm(*args, **kwargs)


def assert_least(fit, deviance):
    """No point that a simplex finds, from the fit or from zero, has a lower deviance."""
    estimates = fit.coefficients.to_numpy()
    for start in (estimates, 0 * estimates):
        with np.errstate(all="ignore"):
            found = optimize.minimize(deviance, start, method="Nelder-Mead")
        assert deviance(estimates) <= found.fun + 1e-4 * min(1, found.fun)


@pytest.mark.parametrize("start", [[0, 9], [40, -40], [-300, 0]])
@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "cauchit"])
def test_a_poor_start_ends_where_a_good_one_does(link, start):
    rng = np.random.default_rng(1)
    data = {"x": (x := rng.uniform(1, 5, 50)), "y": rng.binomial(1, special.expit(x - 3))}
    good, poor = (quietly("y ~ x", rmle.binomial(link), data, start=s) for s in (None, start))
    assert poor.converged
    assert_allclose(poor.coefficients, good.coefficients, 2e-3)


@pytest.mark.parametrize("seed", range(12))
def test_inverse_gaussian_does_not_rest_on_its_plateau(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=35), rng.gamma(0.6, 20, 35)
    fit = quietly("y ~ x", rmle.inverse_gaussian("log"), {"x": x, "y": y})
    assert fit.deviance <= fit.null_deviance
    assert np.abs(fit.coefficients).max() < 20


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize("seed", range(8))
def test_a_gaussian_mean_under_the_inverse_link_crosses_zero(seed, unit):
    rng, level = np.random.default_rng(seed), np.arange(36) % 6
    y = unit * (rng.normal(size=36) + np.array([2, 0, 0, 0, 1, 0])[level])
    fit = quietly("y ~ factor(f)", rmle.gaussian("inverse"), {"f": level, "y": y})
    means = pd.Series(y).groupby(level).transform("mean")
    assert_allclose(fit.fitted_values, means, atol=0.01 * unit)


@pytest.mark.parametrize("start", [None, [1, 0, 0], [1, -60, 0]])
def test_a_gaussian_mean_dragged_to_zero_has_its_coefficient_named(start):
    data = {"f": list("aaabbbbccc"), "y": [3, 4, 2, -9, 2, -1, 3, 5, 7, 6]}
    assert quietly("y ~ 0 + f", rmle.gaussian("log"), data, start=start).infinite == ["fb"]


@pytest.mark.parametrize("seed", [22, 45, 76])
def test_the_best_of_several_maxima_is_found_where_r_fails(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=12).round(1), rng.gamma(0.5, 4, 12).round(2) + 0.01
    fit = quietly("y ~ x", rmle.inverse_gaussian("identity"), {"x": x, "y": y})
    # A grid of the means at the two ends of x covers every valid line.
    ends, share = np.geomspace(1e-3, 1e3, 200)[:, None], (x - x.min()) / np.ptp(x)
    means = ends[:, None] * (1 - share) + ends * share
    assert fit.deviance <= (np.square(y / means - 1) / y).sum(axis=-1).min()


def test_a_mean_whose_square_overflows_is_no_maximum():
    y = np.array([300, 500, 700, 900.0])
    fit = quietly("y ~ 1", rmle.Gamma("log"), {"y": y}, start=[0])
    assert fit.coefficients.iloc[0] == pytest.approx(np.log(600), rel=1e-4)


def test_a_gross_outlier_pulls_as_hard_as_the_likelihood_says():
    rng = np.random.default_rng(2)
    x = np.append(rng.normal(size=3000), 12)
    y = np.append(rng.binomial(1, special.ndtr(1.5 * x[:-1])), 0)
    fit = quietly("y ~ x", rmle.binomial("probit"), {"x": x, "y": y})
    assert_least(fit, lambda b: -2 * special.log_ndtr((2 * y - 1) * (b[0] + b[1] * x)).sum())


def test_a_maximum_on_the_boundary():
    x, y = np.arange(8.0), np.array([0, 0, 0, 1, 2, 5, 6, 9])
    with pytest.warns(RWarning, match="boundary"):
        fit = glm("y ~ x", rmle.poisson("identity"), {"x": x, "y": y})
    assert (fit.boundary, fit.converged) == (True, True)
    assert_allclose(fit.coefficients, [0, y.sum() / x.sum()], atol=1e-6)


@pytest.mark.parametrize("link", ["identity", "sqrt"])
def test_a_boundary_that_fits_exactly(link):
    fit = quietly("y ~ f", rmle.poisson(link), {"y": [3, 0, 2], "f": list("abc")})
    assert (fit.boundary, fit.infinite) == (True, [])


def test_a_maximum_near_the_boundary_is_not_on_it():
    data = {"y": [1, 900, 500], "n": [1e6, 1e3, 1e3], "f": list("abc")}
    assert not glm("cbind(y, n - y) ~ f", rmle.binomial("identity"), data).boundary


def test_a_start_is_found_where_a_flat_one_is_not_valid():
    rng = np.random.default_rng(3)
    x, exposure = rng.uniform(1, 2, 60), rng.uniform(0.1, 9, 60)
    data = {"x": x, "e": exposure, "y": rng.binomial(1, 0.6, 60)}
    for formula in ("y ~ x + offset(log(e))", "y ~ 0 + x + I(x^2) + offset(log(e))"):
        fit = quietly(formula, rmle.binomial("log"), data)
        assert fit.converged
        columns = rmle.model_matrix(fit).to_numpy()

        def deviance(b, columns=columns):
            mu = exposure * np.exp(columns @ b)
            chances = np.where(data["y"], mu, 1 - mu)
            return -2 * np.log(chances).sum() if mu.max() <= 1 else 1e10

        assert_least(fit, deviance)


def test_a_start_is_found_beside_offsets_that_dwarf_the_predictor():
    x, offset, y = np.random.default_rng(9).uniform(0.1, 1, (3, 30))
    fit = quietly("y ~ x", "inverse.gaussian", {"x": x, "y": y * 1e11}, offset=offset)
    assert fit.linear_predictors.min() > 0
    assert fit.deviance <= fit.null_deviance


def test_the_null_deviance_recovers_too():
    y, offset = np.array([0, 1, 0, 2, 9, 3.0]), np.array([-4, 0, 1, 2, 3, 8.0])
    fit = quietly("y ~ o + offset(o)", rmle.poisson("identity"), {"y": y, "o": offset})
    assert fit.null_deviance == pytest.approx(2 * special.kl_div(y, offset + 4).sum(), rel=1e-6)


def test_a_start_on_aliased_columns_keeps_its_predictor():
    data = {"x": np.arange(1.0, 9), "y": [2, 1, 4, 3, 7, 6, 12, 15]}
    split = glm("y ~ x + I(2 * x)", "poisson", data, start=[0, 0.1, 0.2])
    assert split.iter == glm("y ~ x", "poisson", data, start=[0, 0.5]).iter


LEVELS = list("aaabbbcccddd")
SEPARATED = [
    ("f", "poisson", [1, 2, 3, 0, 0, 0, 4, 0, 1, 0, 0, 0], ["fb", "fd"]),
    # The other zero level may equal the first, so its coefficient need not be infinite.
    ("f", "poisson", [0, 0, 0, 1, 2, 3, 4, 0, 1, 0, 0, 0], ["(Intercept)", "fb", "fc"]),
    ("f * s", "poisson", [1, 2, 3, 0, 0, 0, 4, 1, 1, 2, 2, 5], ["fb"]),
    # With a positive x, either of these alone would do.
    ("f * x", "poisson", [1, 2, 3, 0, 0, 0, 4, 1, 1, 2, 2, 5], ["fb", "fb:x"]),
    ("f + s", "binomial", [0, 1, 0, 1, 1, 1, 1, 0, 1, 0, 0, 0], ["fb", "fd"]),
    ("x + s", "binomial", [0] * 6 + [1] * 6, ["(Intercept)", "x"]),
    ("I(x - 6.5) + s", "binomial", [0] * 6 + [1] * 6, ["I(x - 6.5)"]),
    ("x", "binomial", [0] * 5 + [1, 0] + [1] * 5, []),
    ("x", "poisson", [0] * 11 + [4], ["(Intercept)", "x"]),
    ("x", "poisson", [0] * 10 + [4, 0], []),
    ("f", rmle.gaussian("log"), [1, 2, 3, 1, -3, 1, 4, 1, 1, 2, 2, 5], ["fb"]),
    ("f", rmle.binomial("log"), [0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 1, 0], ["fb"]),
]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize(("terms", "family", "y", "infinite"), SEPARATED)
def test_infinite_coefficients_are_named(terms, family, y, infinite, unit, streamed, monkeypatch):
    if streamed:
        monkeypatch.setattr(separation, "_MOST_KINDS", 0)
        monkeypatch.setattr(observations, "_rows_per_block", lambda *_: 5)
    x = np.arange(1, 13) * (1 if "6.5" in terms else unit)
    data = {"y": y, "f": LEVELS, "x": x, "s": np.tile([-1, 0.5, 1], 4) * unit}
    assert quietly(f"y ~ {terms}", family, data).infinite == infinite


def test_a_narrow_gap_among_many_rows():
    x, z = np.random.default_rng(4).normal(size=(2, 30_000))
    assert quietly("x > 0 ~ x + z", "binomial", {"x": x, "z": z}).infinite == ["x"]


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_rank_depends_on_dependence_alone(unit):
    x, z, y = np.random.default_rng(5).normal(size=(3, 30))
    data = {"x": x * unit, "z": z, "sum": x + z, "near": x + z + 1e-9 * y**2, "y": y}
    fit = lm("y ~ x + z + sum + near + I(0 * x)", data)
    assert fit.estimated_names == ["(Intercept)", "x", "z", "near"]


@pytest.fixture
def many_levels(monkeypatch):
    """Data whose factor stays coded, and a guard that it is never expanded for QR."""
    monkeypatch.setattr(least_squares, "stacked_qr", None)
    rng = np.random.default_rng(6)
    level, year = np.arange(15_000) % 150, rng.integers(2005, 2025, 15_000)
    y = rng.poisson(np.exp(((year - 2015) / 10) ** 3 + level / 150))
    return pd.DataFrame({"f": pd.Categorical(level), "level": level, "year": year, "y": y})


def test_an_ill_conditioned_fit_keeps_its_factor_coded(many_levels):
    raw = glm("y ~ f + year + I(year^2) + I(year^3) + I(level / 7)", "poisson", many_levels)
    centred = glm("y ~ f + poly(year - 2015, 3, raw = TRUE)", "poisson", many_levels)
    assert raw.coefficients.isna().to_numpy().nonzero()[0].tolist() == [153]
    tables = [
        rmle.summary(fit).coefficients.iloc[[*range(1, 150), -1], :2] for fit in (raw, centred)
    ]
    assert_allclose(*tables, 1e-5, 1e-8)


def test_one_predictor_that_separates_beside_many_levels():
    x = np.random.default_rng(7).normal(size=2400)
    data = {"x": x, "f": pd.Categorical(np.arange(2400) % 120)}
    assert quietly("x > 0 ~ f + x", "binomial", data).infinite == ["x"]


def test_an_empty_first_level_with_a_slope_for_each():
    rng, level = np.random.default_rng(8), np.arange(2400) % 120
    data = {"x": rng.normal(size=2400), "f": pd.Categorical(level)}
    data["y"] = rng.poisson(3, 2400) * (level % 2)
    expected = ["(Intercept)", *(f"f{level}" for level in range(1, 120, 2))]
    assert quietly("y ~ f * x", "poisson", data).infinite == expected


@pytest.mark.parametrize("first_zero", [0, 1])
def test_many_levels_with_only_zero_counts(many_levels, first_zero):
    is_zero = many_levels.level % 3 == first_zero
    fit = quietly("y ~ f + year", "poisson", many_levels.assign(y=many_levels.y * ~is_zero))
    others = ["(Intercept)", *(f"f{level}" for level in range(150) if level % 3)]
    assert fit.infinite == ([f"f{level}" for level in range(1, 150, 3)] if first_zero else others)
    rest = glm("y ~ f + year", "poisson", many_levels[~is_zero])
    assert fit.coefficients["year"] == pytest.approx(rest.coefficients["year"], rel=1e-6)


def test_a_gaussian_mean_driven_to_zero_stops_at_rs_floor():
    data = {"f": list("aabb"), "y": [4, 6, -5, -3]}
    with pytest.warns(UserWarning, match="fb is infinite"):
        fit = rmle.glm("y ~ 0 + f", rmle.gaussian("log"), data, start=[1, 0])
    assert fit.coefficients["fb"] == pytest.approx(-5.40431955e16, rel=1e-6)


def test_a_gaussian_mean_cannot_be_negative_under_the_inverse_square():
    with pytest.warns(RWarning, match="fb is infinite"):
        glm("y ~ f", rmle.gaussian("1/mu^2"), {"f": list("aabb"), "y": [4, 6, -5, -3]})


def test_a_wild_row_does_not_excuse_a_fit_that_stops_on_a_plateau():
    k = [0, 0, 0, 1, 0, 2, 0, 0, 3, 1, 3, 3, 3, 2, 1, 2, 3, 3, 3, 0, 3, 2, 0]
    y = [8.92, 3.84, 38, 71.5, 0.662, 0.461, 63.8, 4.26, 3.94, 0.386, 1.05, 61.8, 1.36, 3.57, 1.81,
         9.33, 18.4, 153, 211, 45.1, 19.7, 3.89, 33.4]  # fmt: skip
    family = rmle.inverse_gaussian("log")
    fit = glm("y ~ 0 + k", family, {"k": k, "y": y})
    least = optimize.minimize_scalar(
        lambda slope: family.dev_resids(y, np.exp(slope * np.array(k))).sum(), bounds=(0, 8)
    )
    assert fit.deviance == pytest.approx(least.fun, rel=1e-7)


def test_a_row_that_has_lost_all_curvature_does_not_stall_the_others():
    x = [-8, 21, -33, 1, 52, 4, 135, -60, 84, 11, -45, 26, 145, 24, -203, 55]
    data = pd.DataFrame({"x": x, "f": list("ababbbabaaaaaabb"), "g": list("uuuuuuvuuuuuuuvu")})
    data["y"] = data.index.isin([6, 9, 11])
    data["w"] = 1e6 * np.array([3, 1, 3, 1, 3, 3, 3, 2, 3, 3, 2, 3, 1, 1, 1, 3])
    family = rmle.binomial("cloglog")
    with warnings.catch_warnings(action="ignore"):
        whole = glm("y ~ f:x + g * x", family, data, weights="w")
        rest = glm("y ~ f:x", family, data, weights="w", subset="g == 'u'")
    assert whole.deviance == pytest.approx(rest.deviance, rel=1e-7)
