"""What must hold of any fit, whatever the weights, order, blocks, units or factorization."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rmle
from rmle import glm, lm
from rmle.engine import layout, least_squares, observations, problem

POWERS = {"identity": 1, "sqrt": 0.5, "inverse": -1, "1/mu^2": -2, "log": 0}
AMOUNTS = [f(link) for f in (rmle.gaussian, rmle.Gamma, rmle.inverse_gaussian) for link in POWERS]
COUNTS = [
    f(link) for f in (rmle.poisson, rmle.quasipoisson) for link in ("log", "identity", "sqrt")
]
LINKS_OF_SHARES = ("logit", "probit", "cloglog", "cauchit", "log", "identity")
FAMILIES = [*AMOUNTS, *COUNTS, rmle.negative_binomial(3), *map(rmle.binomial, LINKS_OF_SHARES)]
every_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.written)


def simulate(seed, n=90):
    rng = np.random.default_rng(seed)
    x, level = rng.uniform(-1, 1, n), rng.permutation(n) % 9
    signal = 0.25 * x + level / 30
    columns = {
        "x": x, "z": rng.normal(size=n), "w": rng.integers(0, 4, n),
        "f": np.array(list("abcdefghi"))[level], "g": rng.choice(list("uvw"), n),
        "amount": np.exp(1 + signal) * rng.gamma(20, 1 / 20, n),
        "count": rng.poisson(np.exp(2 + signal)), "wins": rng.binomial(20, 0.3 + signal / 2),
    }  # fmt: skip
    return pd.DataFrame(columns)


def fit(family, data, terms="x + f", **arguments):
    response = "amount" if family in AMOUNTS else "count"
    response = "cbind(wins, 20 - wins)" if family.takes_trials else response
    return glm(f"{response} ~ {terms}", family, data, **arguments)


def errors(model):
    return np.sqrt(np.diag(model.unscaled_covariance) * model.dispersion)


def assert_same(first, second, tolerance=1e-8):
    assert first.estimated_names == second.estimated_names
    gaps = (first.coefficients - second.coefficients).dropna()
    assert_allclose(gaps / errors(first), 0, atol=tolerance)
    assert_allclose(
        np.diag(first.unscaled_covariance), np.diag(second.unscaled_covariance), tolerance
    )
    assert first.deviance == pytest.approx(second.deviance, rel=tolerance)


@every_family
def test_weights_are_repeated_rows(family):
    data = simulate(1)
    weighted = fit(family, data, weights="w", epsilon=1e-13)
    assert_same(weighted, fit(family, data.loc[data.index.repeat(data.w)], epsilon=1e-13), 1e-5)


@every_family
def test_row_order_does_not_matter(family):
    data = simulate(2)
    first, second = fit(family, data), fit(family, data.sample(frac=1, random_state=0))
    assert_same(first, second)
    assert first.iter == second.iter


@every_family
def test_the_score_is_zero(family):
    model = fit(family, simulate(3), "x * g + z", weights="w + 1", epsilon=1e-14)
    mu = model.fitted_values
    slope = family.mu_eta(model.linear_predictors)
    score = (
        model.prior_weights * (model.y - mu) * slope / family.variance(mu)
    ) @ rmle.model_matrix(model)
    assert_allclose(model.unscaled_covariance @ score / errors(model), 0, atol=1e-5)


@every_family
def test_block_size_does_not_matter(family, monkeypatch):
    data = simulate(4)
    whole = fit(family, data, weights="w + 1", offset="z / 1000")
    monkeypatch.setattr(observations, "_rows_per_block", lambda *_: 17)
    split = fit(family, data, weights="w + 1", offset="z / 1000")
    assert_same(whole, split)
    assert_allclose(
        [split.iter, split.null_deviance, split.aic], [whole.iter, whole.null_deviance, whole.aic]
    )


@every_family
def test_cholesky_agrees_with_qr(family, monkeypatch):
    by_cholesky = fit(family, simulate(5))
    monkeypatch.setattr(least_squares, "WELL_CONDITIONED", 2.0)
    by_qr = fit(family, simulate(5))
    assert_same(by_cholesky, by_qr)
    assert (by_qr.solution.triangle.upper != by_cholesky.solution.triangle.upper).any()


@pytest.mark.parametrize("contrast", ["treatment", "sum", "helmert", "poly", "SAS"])
@pytest.mark.parametrize(
    "terms",
    ["f + x", "f * g", "f * x + g", "0 + f:g + z", "g + f / poly(x, 2)", "f * x * z", "f:g"],
)
def test_coded_factors_agree_with_dense_columns(terms, contrast, monkeypatch):
    data, contrasts = simulate(6, 400), {"f": f"contr.{contrast}"}
    monkeypatch.setattr(layout, "_FEWEST_CELLS_WORTH_CODING", 10**12)
    dense = fit(rmle.poisson(), data, terms, contrasts=contrasts)
    monkeypatch.setattr(layout, "_FEWEST_CELLS_WORTH_CODING", 0)
    monkeypatch.setattr(observations, "_rows_per_block", lambda *_: 150)
    coded = fit(rmle.poisson(), data, terms, contrasts=contrasts)
    assert coded.observations.layout.slots
    assert not dense.observations.layout.slots
    assert_same(dense, coded)
    assert_allclose(coded.fitted_values, dense.fitted_values)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
@every_family
def test_units_of_a_predictor(family, unit):
    data = simulate(7)
    plain, scaled = fit(family, data), fit(family, data.assign(x=data.x * unit))
    back = np.where(plain.coefficients.index == "x", unit, 1)
    assert_allclose(scaled.coefficients * back, plain.coefficients, 1e-7)
    assert_allclose(errors(scaled) * back, errors(plain), 1e-7)
    assert scaled.iter == plain.iter


@pytest.mark.parametrize("unit", [1e-9, 1e9])
@pytest.mark.parametrize("family", [*AMOUNTS, *COUNTS[3:]], ids=lambda family: family.written)
def test_units_of_the_response(family, unit):
    data, power = simulate(8), POWERS[family.link]
    factor, shift = unit**power, np.log(unit) * (power == 0)
    data["o"] = data.z / 1000
    plain = fit(family, data, offset="o")
    scaled = data.assign(amount=data.amount * unit, count=data["count"] * unit, o=data.o * factor)
    scaled = fit(family, scaled, offset="o")
    back = scaled.coefficients / factor - shift * (plain.coefficients.index == "(Intercept)")
    assert_allclose((back - plain.coefficients) / errors(plain), 0, atol=0.02)
    assert_allclose(errors(scaled) / factor, errors(plain), 0.02)
    ratios = [model.null_deviance / model.deviance for model in (plain, scaled)]
    assert ratios[1] == pytest.approx(ratios[0], rel=1e-4)


def test_lm_agrees_with_lapack():
    data = simulate(9)
    model, roots = lm("amount ~ x * f + z", data, weights="w"), np.sqrt(data.w.to_numpy())
    x = rmle.model_matrix(model).to_numpy()
    assert_allclose(model.coefficients, np.linalg.lstsq(x * roots[:, None], data.amount * roots)[0])


@pytest.mark.parametrize(
    ("response", "n_passes"),
    [("amount", 1), ("I(amount + 1e6)", 2), ("I(x + 1e-7 * amount)", 2), ("I(2 * x)", 2)],
)
def test_least_squares_takes_one_pass_unless_that_would_lose_digits(
    response, n_passes, monkeypatch
):
    data, passes = simulate(9, 20_000), []
    arguments = {"data": data, "weights": "w", "offset": "z / 10" if n_passes == 1 else None}
    monkeypatch.setattr(problem, "sweep", lambda *a: passes.append(a) or least_squares.sweep(*a))
    quick = glm(f"{response} ~ x * f + z", **arguments)
    assert len(passes) == n_passes
    monkeypatch.setattr(problem, "_FEWEST_ROWS_TO_SPARE_A_PASS", np.inf)
    careful = glm(f"{response} ~ x * f + z", **arguments)
    assert_same(quick, careful, 1e-10)
    assert quick.iter == careful.iter
    assert quick.dispersion == pytest.approx(careful.dispersion, rel=1e-11)
