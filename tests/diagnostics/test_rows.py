"""Identities, streamed rows and bad input for the verbs that give a value for each row."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rmle
from rmle import glm, lm, predict, simulate
from rmle.conditions import RWarning


def sample(n=40, levels=3, seed=0):
    rng = np.random.default_rng(seed)
    x, f = rng.normal(size=n), [f"l{row % levels}" for row in range(n)]
    columns = {"x": x, "z": rng.uniform(1, 5, n), "f": f, "w": rng.integers(1, 4, n)}
    return pd.DataFrame(columns | {"y": 1 + rng.poisson(np.exp(1 + x / 3))})


@pytest.mark.parametrize("seed", range(4))
def test_measures_are_those_of_leaving_the_row_out(seed):
    d = sample(seed=seed)
    whole, without = (lm("y ~ x + f", rows, weights="w") for rows in (d, d.drop(seed)))
    change = rmle.coef(whole) - rmle.coef(without)
    assert_allclose(rmle.dfbeta(whole).loc[seed], change, atol=1e-12)
    distance = change @ np.linalg.solve(rmle.vcov(whole), change) / 4
    assert_allclose(rmle.cooks_distance(whole)[seed], distance)
    ratio = np.linalg.det(rmle.vcov(without)) / np.linalg.det(rmle.vcov(whole))
    assert_allclose(rmle.covratio(whole)[seed], ratio)
    miss = (d.y[seed] - predict(without, d)[seed]) * np.sqrt(d.w[seed])
    assert_allclose(rmle.rstandard(whole, type="predictive")[seed], miss)


def test_many_blocks_and_coded_factors_agree_with_the_model_matrix():
    d = sample(40_000, levels=40)
    m = glm("y ~ x * f + log(z)", rmle.quasipoisson, d)
    x = rmle.model_matrix(m).to_numpy()
    errors = np.sqrt(((x @ rmle.vcov(m).to_numpy()) * x).sum(axis=1))
    assert_allclose(predict(m, se_fit=True).se_fit, errors)
    assert_allclose(rmle.hatvalues(m).sum(), m.rank)
    parts = predict(m, type="terms")
    assert_allclose(parts.sum(axis=1) + parts.constant, predict(m))
    gappy = predict(m, d.assign(f=d.f.where(d.index != 3)), type="terms")
    assert gappy.loc[3].isna().tolist() == [False, True, False, True]


@pytest.mark.parametrize("shift", [0, 100, 1e6])
def test_leverage_one_is_exact_however_the_columns_are_scaled(shift):
    d = sample().assign(x=lambda d: d.x + shift, f=lambda d: d.f.where(d.index != 7, "alone"))
    m = lm("y ~ x + f", d)
    assert rmle.hatvalues(m)[7] == 1
    assert np.flatnonzero(rmle.rstudent(m).isna()).tolist() == [7]


@pytest.mark.filterwarnings("ignore::rmle.conditions.RWarning")
@pytest.mark.parametrize("seed", range(6))
def test_a_separated_row_with_its_own_coefficient_has_leverage_one(seed):
    d = sample(seed=seed).assign(alone=lambda d: d.index == 0)
    m = glm("(y > 3 | alone) ~ x + alone + offset(log(z))", rmle.binomial, d)
    assert rmle.hatvalues(m)[0] == 1


def test_zero_weights_and_excluded_rows_together_keep_their_labels():
    d = sample()
    d.loc[2, "w"], d.loc[5, "x"] = 0, np.nan
    m = lm("y ~ x", d, weights="w", na_action="na.exclude")
    plain = lm("y ~ x", d.drop([2, 5]), weights="w")
    expected = rmle.cooks_distance(plain).reindex(d.index.drop(2))
    pd.testing.assert_series_equal(rmle.cooks_distance(m), expected)
    assert rmle.hatvalues(m)[5] == 0
    assert np.flatnonzero(simulate(m).sim_1.isna()).tolist() == [2, 5]


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_only_rows_that_are_not_estimable_are_warned_of(unit):
    d = sample().assign(tied=lambda d: unit * d.x)
    m = lm("y ~ z + x + tied", d)
    assert_allclose(predict(m, d), rmle.fitted(m))
    new = {"z": 1, "x": [1, 1], "tied": [unit, 1.01 * unit]}
    with pytest.warns(RWarning, match="rank-deficient"):
        assert predict(m, new).notna().all()
    assert predict(m, new, rankdeficient="NA").isna().tolist() == [False, True]


def test_lognormal_predicts_its_mean():
    d = sample()
    m, logs = glm("y ~ x", rmle.lognormal, d), predict(lm("log(y) ~ x", d), se_fit=True)
    found = predict(m, d, type="response", se_fit=True)
    assert_allclose(found.fit, np.exp(logs.fit + logs.residual_scale**2 / 2))
    assert_allclose(found.se_fit, found.fit * logs.se_fit)
    assert_allclose(rmle.residuals(m, "response"), d.y - rmle.fitted(m))


def test_variances_of_new_responses_follow_their_rows():
    d = sample()
    m, new = lm("y ~ x", d), d.head(3).assign(x=[0, np.nan, 1])
    by_name = predict(m, new, interval="prediction", weights="w")
    given = predict(m, new, interval="prediction", pred_var=rmle.sigma(m) ** 2 / new.w)
    assert_allclose(by_name, given)
    assert by_name.upr.isna().tolist() == [False, True, False]
    assert predict(m, new, na_action="na.omit").index.tolist() == [0, 2]
    assert predict(m, new.head(0), interval="confidence").shape == (0, 3)


def test_a_prediction_pickles_and_converts():
    found = predict(lm("y ~ x + f", sample()), type="terms", se_fit=True)
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)
    assert found.to_frame().columns[:3].tolist() == ["fit.x", "fit.f", "se.fit.x"]


@pytest.mark.parametrize(
    "verb",
    [
        rmle.hatvalues,
        rmle.dfbetas,
        lambda m: rmle.residuals(m, "partial"),
        lambda m: predict(m, se_fit=True).se_fit,
        lambda m: predict(m, interval="confidence"),
        lambda m: predict(m, type="terms", se_fit=True).se_fit,
    ],
)
def test_streamed_rows_give_the_same_answers_lazily(verb):
    dd = pytest.importorskip("dask.dataframe")
    d = sample()
    d.loc[2, "w"], d.loc[25, "x"] = 0, np.nan
    streamed, held = (
        lm("y ~ x + f", rows, weights="w", na_action="na.exclude")
        for rows in (dd.from_pandas(d, npartitions=3), d)
    )
    found, expected = verb(streamed).compute(), verb(held)
    assert found.index.tolist() == expected.index.tolist()
    assert_allclose(found, expected)


def test_streamed_new_rows():
    dd = pytest.importorskip("dask.dataframe")
    d = sample().assign(tied=lambda d: d.x)
    m, new = lm("y ~ x + tied + f", d), d.assign(f=d.f.where(d.index != 3))
    for type in ("response", "terms"):
        found = predict(m, dd.from_pandas(new, npartitions=2), type=type).compute()
        assert_allclose(found, predict(m, new, type=type))


def test_a_seed_of_its_own_leaves_the_stream_alone():
    m = lm("y ~ x", sample())
    rmle.set_seed(2)
    expected = rmle.runif(5000)
    rmle.set_seed(2)
    first = rmle.runif(1)
    simulate(m, seed=9)
    assert_allclose(np.append(first, rmle.runif(4999)), expected)


@pytest.mark.parametrize("family", [rmle.inverse_gaussian("log"), rmle.negative_binomial(2)])
def test_draws_have_the_fitted_mean_and_variance(family):
    m = glm("y ~ 1", family, sample())
    draws, mean = simulate(m, 2000, seed=1).to_numpy(), rmle.fitted(m)[0]
    scale = m.dispersion if family.n_scale_parameters else 1
    assert_allclose([draws.mean(), draws.var()], [mean, scale * family.variance(mean)], rtol=0.04)


def test_a_factor_response_is_simulated_as_a_factor():
    d = sample().assign(sold=lambda d: np.where(d.z > 3, "yes", "no"))
    assert set(simulate(glm("sold ~ x", rmle.binomial, d), seed=1).sim_1) == {"no", "yes"}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, d: predict(m, d.drop(columns="x")), "no column 'x'"),
        (lambda m, d: predict(m, d.assign(f="new")), "new"),
        (lambda m, d: predict(m, data=d), "newdata="),
        (lambda m, d: predict(m, interval="confidence", level=95), "between 0 and 1"),
        (lambda m, d: predict(m, type="terms", terms="z"), "'z', which is not a term"),
        (lambda m, d: predict(m, d, interval="p", weights=[1, 2]), "2 values for 40 rows"),
        (lambda m, d: predict(m, d, interval="p", weights=d.w[::-1]), "another order"),
        (lambda m, d: predict(m, d.assign(x=np.nan), na_action="na.fail"), "missing values"),
        (lambda m, d: predict(glm("y ~ x", data=d), interval="confidence"), "linkinv"),
        (lambda m, d: rmle.hatvalues(d), "DataFrame"),
        (lambda m, d: simulate(m, 0), "'nsim'"),
        (lambda m, d: simulate(glm("y ~ x", rmle.quasipoisson, d)), "not implemented"),
    ],
)
def test_bad_input_is_named(call, message):
    d = sample()
    with pytest.raises((ValueError, TypeError), match=message):
        call(lm("y ~ x + f", d), d)


def test_printed_rows_count_from_one_whichever_way_pandas_numbered_them():
    from_zero = sample()
    from_one = from_zero.set_axis(from_zero.index + 1)

    def texts(d):
        fit = lm("y ~ x + z", d)
        measures = rmle.influence_measures(fit)
        predictions = [predict(fit, d[:3], se_fit=True, type=kind) for kind in ("resp", "terms")]
        return [str(result) for result in (*predictions, measures, rmle.summary(measures))]

    assert texts(from_zero) == texts(from_one)
    assert predict(lm("y ~ x", from_zero), se_fit=True).fit.index[0] == 0


def test_predict_completes_the_names_of_arguments():
    d = sample()
    counts, linear = glm("y ~ x", "poisson", d), lm("y ~ x", d)
    assert str(predict(counts, new=d[:2], se=True)) == str(predict(counts, d[:2], se_fit=True))
    assert predict(linear, int="c").equals(predict(linear, interval="confidence"))
    with pytest.raises(TypeError, match="'s'"):
        predict(linear, s=True)
