import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rmle import (
    augment,
    bptest,
    bread,
    coef,
    dispersiontest,
    estfun,
    glm,
    lm,
    lrtest,
    meat,
    model_matrix,
    poisson,
    residuals,
    sandwich,
    vcov,
    vcovCL,
    vcovHC,
)
from rmle.companions import cluster_scores

TYPES = ["HC0", "HC1", "HC2", "HC3"]


def panel(n_rows, seed, n_levels=4):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n_rows)
    return pd.DataFrame(
        {
            "x": np.where(rng.random(n_rows) < 0.02, np.nan, x),
            "y": rng.poisson(np.exp(1 + x / 3)),
            "w": rng.integers(0, 4, n_rows),
            "f": [f"f{code}" for code in rng.integers(n_levels, size=n_rows)],
            "firm": [f"firm{code}" for code in rng.integers(n_rows // 5, size=n_rows)],
            "year": rng.integers(12, size=n_rows),
        }
    )


def test_the_parts_make_the_sandwich(d):
    fit = glm("z ~ x + f", "Gamma", d, weights="w")
    scores = estfun(fit)
    assert_allclose(scores.T @ scores / len(d), meat(fit), atol=1e-12)
    assert_allclose(sandwich(fit, bread(fit), lambda fit: meat(fit)), vcovHC(fit, "HC0"))
    own = vcovHC(fit, omega=lambda residuals, diaghat, df: (residuals / (1 - diaghat)) ** 2)
    assert_allclose(own, vcovHC(fit))


def test_rows_of_weight_zero_count_for_nothing():
    d = panel(200, 1)
    fit, without = (glm("y ~ x + f", poisson, rows, weights="w") for rows in (d, d[d.w > 0]))
    for type in ["const", *TYPES, "HC4", "HC4m", "HC5"]:
        assert_allclose(vcovHC(fit, type), vcovHC(without, type))
    for type in TYPES:
        assert_allclose(vcovCL(fit, "~ firm", type), vcovCL(without, "~ firm", type))
    assert_allclose(sandwich(fit, bread(fit), meat(fit)), sandwich(without))


@pytest.mark.parametrize("n_firms", [5, 25])
def test_clustered_hc3_is_the_jackknife(n_firms, d):
    d = d.assign(firm=d.index % n_firms)
    fit = lm("y ~ x + f", d)
    changes = np.array([coef(lm("y ~ x + f", d[d.firm != g])) - coef(fit) for g in set(d.firm)])
    assert_allclose(vcovCL(fit, "~ firm", "HC3"), changes.T @ changes)


def test_cluster_dummies_leave_hc2_finite(d):
    """Absorbing the dummies changes nothing for the slope (Pustejovsky and Tipton 2018)."""
    within = d[["x", "y"]] - d.groupby("firm")[["x", "y"]].transform("mean")
    absorbed = vcovCL(lm("y ~ x - 1", within), d.firm, "HC2")
    full = vcovCL(lm("y ~ x + factor(firm)", d), d.firm, "HC2")
    assert full.loc["x", "x"] == pytest.approx(absorbed.loc["x", "x"])


def test_a_row_fitted_exactly_spoils_only_its_own_coefficient(d):
    with pytest.warns(UserWarning, match=r"hat values close to 1 .* observation\(s\) 7$"):
        covariance = vcovHC(lm("y ~ x + alone", d.assign(alone=d.index == 7)))
    assert covariance["aloneTRUE"].isna().all()
    assert_allclose(covariance.iloc[:2, :2], vcovHC(lm("y ~ x", d.drop(7))))


def test_a_cubic_in_calendar_years_keeps_its_digits(d):
    d = d.assign(t=1990 + d.index % 30)
    raw, centred = (lm(f"y ~ {t} + I({t}^2) + I({t}^3)", d) for t in ("t", "I(t - 2005)"))
    for robust in (vcovHC, lambda fit: vcovCL(fit, "~ firm")):
        assert robust(raw).iloc[3, 3] == pytest.approx(robust(centred).iloc[3, 3], rel=1e-6)


@pytest.mark.parametrize("n_levels", [3, 20, 90])
def test_blocks_and_coded_factors_give_the_textbook_formulas(n_levels):
    d = panel(40_000 if n_levels < 90 else 8000, n_levels, n_levels).dropna()
    fit = lm("y ~ x + f", d)
    x = model_matrix(fit).to_numpy()
    pulls = x @ np.linalg.inv(x.T @ x)
    moves = pulls * residuals(fit).to_numpy()[:, None]
    corrected = moves / (1 - (pulls * x).sum(axis=1))[:, None]
    assert_allclose(vcovHC(fit), corrected.T @ corrected, rtol=1e-7, atol=1e-14)
    sums = pd.DataFrame(moves).groupby(d.firm.to_numpy()).sum()
    plain = vcovCL(fit, "~ firm", "HC0", cadjust=False)
    assert_allclose(plain, sums.T @ sums, rtol=1e-7, atol=1e-14)


@pytest.mark.parametrize("type", ["HC1", "HC2"])
def test_dealing_clusters_among_passes_changes_nothing(type, monkeypatch):
    fit = lm("y ~ x + f", panel(500, 2), weights="w")
    expected = vcovCL(fit, "~ firm + year", type)
    monkeypatch.setattr(cluster_scores, "_CELLS_PER_PASS", 200)
    monkeypatch.setattr(cluster_scores, "_PRODUCTS_WORTH_A_CALL", 1)
    assert_allclose(vcovCL(fit, "~ firm + year", type), expected)


@pytest.mark.parametrize("kind", ["parquet", "dask"])
def test_streamed_rows_give_the_same_answers(kind, tmp_path):
    pytest.importorskip("pyarrow")
    d = panel(900, 3)
    for number, start in enumerate(range(0, 900, 300)):
        d[start : start + 300].to_parquet(tmp_path / f"{number}.parquet", index=False)
    source = tmp_path
    if kind == "dask":
        source = pytest.importorskip("dask.dataframe").from_pandas(d, npartitions=3)
    held, streamed = (glm("y ~ x + f", poisson, rows, "w", "year > 0") for rows in (d, source))
    for verb in (
        lambda fit: vcovHC(fit, "HC5"),
        lambda fit: vcovCL(fit, "~ firm + year"),
        lambda fit: vcovCL(fit, "~ firm", "HC2"),
        lambda fit: vcovCL(pickle.loads(pickle.dumps(fit)), "~ firm", data=fit.frame.source),
        lambda fit: dispersiontest(fit).statistic,
        lambda fit: lrtest(fit, "x").to_frame(),
        lambda fit: np.asarray(augment(fit)[[".fitted", ".cooksd"]]),
        lambda fit: bptest("y ~ x", "~ f", data=fit.frame.source).statistic,
    ):
        assert_allclose(verb(streamed), verb(held), rtol=1e-7)
    with pytest.raises(ValueError, match="as a formula"):
        vcovCL(streamed, d.firm)
    with pytest.raises(ValueError, match="where the fit used"):
        vcovCL(streamed, "~ firm", data=d[:500])


def test_every_way_to_give_clusters_finds_the_fitted_rows(d):
    fit = lm("y ~ gappy", d, subset="z > 1.3")
    used = d[d.z > 1.3].dropna()
    expected = vcovCL(lm("y ~ gappy", used), "~ year")
    outside = d.year.to_numpy()  # noqa: F841
    for cluster in ("year", "~ outside", d.year, used.year, d.year[d.z > 1.3], list(d.year)):
        assert_allclose(vcovCL(fit, cluster), expected)
    for both in (d[["firm", "year"]], [d.firm, d.year], {"a": used.firm, "b": used.year}):
        assert_allclose(vcovCL(fit, both), vcovCL(fit, "~ firm + year"))
    unused_levels = pd.Categorical(d.year, list("ABCDEFGHIJ"))
    assert_allclose(vcovCL(fit, unused_levels), expected)


def test_an_unpickled_fit_asks_for_its_data(d):
    fit = lm("y ~ gappy", d)
    restored = pickle.loads(pickle.dumps(fit))
    with pytest.raises(ValueError, match=r"'firm' .* data="):
        vcovCL(restored, "~ firm")
    assert_allclose(vcovCL(restored, "~ firm", data=d), vcovCL(fit, "~ firm"))
    with pytest.raises(ValueError, match="another order"):
        vcovCL(restored, "~ firm", data=d[::-1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit, d: vcovCL(fit, "~ frim"), "'frim' not found. Did you mean 'firm'"),
        (lambda fit, d: vcovCL(fit, "~ gappy"), "NAs in 'cluster': cluster 'gappy'"),
        (lambda fit, d: vcovCL(fit, d.firm[:50]), "has 50, the fit used 60"),
        (lambda fit, d: vcovCL(fit, d.firm.sort_values()), "another order"),
        (lambda fit, d: vcovCL(fit, d.firm + 2**60), "labels as text"),
        (lambda fit, d: vcovCL(fit, np.ones(60)), "one cluster"),
        (lambda fit, d: vcovCL(fit, "y ~ firm"), "one-sided"),
        (lambda fit, d: vcovHC(fit, "HC9"), "'HC9'"),
        (lambda fit, d: vcovHC(fit, omega=[1, 2]), "each of the 60 rows"),
        (lambda fit, d: vcovHC(vcov(fit)), "no method"),
    ],
)
def test_bad_input_is_named(call, message, d):
    with pytest.raises((ValueError, TypeError), match=message):
        call(lm("y ~ x", d), d)
