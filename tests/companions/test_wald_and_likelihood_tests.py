import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rmle
from rmle import (
    Anova,
    anova,
    arima,
    augment,
    bptest,
    coef,
    coefci,
    coeftest,
    confint_default,
    deltaMethod,
    dispersiontest,
    dnorm,
    glance,
    glm,
    linearHypothesis,
    lm,
    lrtest,
    mle,
    poisson,
    tidy,
    vcov,
    vcovHC,
    vif,
    waldtest,
)
from rmle.companions.expressions import SLOPES


def test_any_model_with_the_verbs_gets_the_tests(d):
    def minuslogl(mean, sd):
        return -dnorm(d.y.to_numpy(), mean, sd, log=True).sum()

    free = mle(minuslogl, start={"mean": 0, "sd": 2})
    held = mle(minuslogl, start={"sd": 2}, fixed={"mean": 0})
    series, noise = arima(d.y, (1, 0, 0)), arima(d.y, (0, 0, 0))
    for larger, smaller, name in ((free, held, "mean"), (series, noise, "ar1")):
        z = coeftest(larger)["z value"][name]
        assert linearHypothesis(larger, name).Chisq.iloc[1] == pytest.approx(z**2)
        assert waldtest(smaller, larger).Chisq.iloc[1] == pytest.approx(z**2)
        assert lrtest(smaller, larger).Chisq.iloc[1] == pytest.approx(z**2, rel=0.1)
        assert_allclose(coefci(larger), confint_default(larger))
        assert_allclose(deltaMethod(larger, f"2 * {name}").SE, 2 * tidy(larger)["std.error"][0])
        assert glance(larger)["AIC"][0] == rmle.AIC(larger)
    assert list(coeftest(held).to_frame().index) == ["sd"]


def test_time_series_and_spatial_fits_have_brooms_columns(d):
    series = arima(d.y, (2, 0, 0), fixed=[np.nan, 0, np.nan], transform_pars=False)
    table = tidy(series, conf_int=True).set_index("term")
    assert list(table.columns) == ["estimate", "std.error", "conf.low", "conf.high"]
    assert_allclose(table.loc["ar2"], [0, 0, np.nan, np.nan])
    assert_allclose(table.dropna()["std.error"] ** 2, np.diag(vcov(series)))
    assert list(glance(series).columns) == ["sigma", "logLik", "AIC", "BIC", "nobs"]

    ring = (np.roll(np.eye(60), 1, axis=0) + np.roll(np.eye(60), -1, axis=0)) / 2
    spatial = rmle.errorsarlm("y ~ x", d, ring)
    assert tidy(spatial)["term"].tolist() == ["(Intercept)", "x", "lambda"]
    assert glance(spatial)["r.squared"][0] == pytest.approx(d.y.corr(rmle.fitted(spatial)) ** 2)
    assert "Model 1: y ~ x\nModel 2: y ~ x\n" in str(lrtest(spatial, lm("y ~ x", d)))


def test_dropping_a_term_keeps_the_rows_of_a_fit_made_in_a_function(d):
    def made():
        local, contrasts = d.gappy.to_numpy(), {"f": "contr.sum"}  # noqa: F841
        return glm("count ~ x + local + f", poisson, d, start=np.zeros(5), contrasts=contrasts)

    complete = glm("count ~ x + gappy + f", poisson, d.dropna())
    assert_allclose(lrtest(made(), "local", "f").LogLik, lrtest(complete, "gappy", "f").LogLik)


def test_the_null_model_keeps_the_offset(d):
    fit = glm("count ~ x + offset(log(w))", poisson, d)
    assert lrtest(fit).Chisq.iloc[1] == pytest.approx(fit.null_deviance - fit.deviance)


def test_models_of_one_size_get_no_p_value(d):
    assert lrtest(lm("y ~ x", d), lm("y ~ z", d))["Pr(>Chisq)"].isna().all()


def test_wald_tests_of_a_linear_model_are_its_f_tests(d):
    larger, smaller = (
        lm("y ~ f * x + z + I(2 * z)", d, weights="w"),
        lm("y ~ x * f", d, weights="w"),
    )
    assert waldtest(smaller, larger).F.iloc[1] == pytest.approx(anova(smaller, larger).F.iloc[1])


def test_bptest_ignores_the_scale_of_weights_and_honours_an_offset(d):
    def statistic(*arguments, **options):
        return bptest(lm(*arguments, **options)).statistic

    assert_allclose(statistic("y ~ x", d, weights="w"), statistic("y ~ x", d, weights="10 * w"))
    assert_allclose(statistic("y ~ x + offset(z)", d), statistic("I(y - z) ~ x", d))
    assert bptest(lm("y ~ x + z - 1", d)).parameter["df"] == 2
    gaps = bptest(lm("y ~ x", d), "~ gappy")
    assert_allclose(gaps.statistic, bptest("y ~ x", "~ gappy", data=d.dropna()).statistic)
    beside = bptest(lm("y ~ x", d), "~ v", data={"v": d.z})
    assert_allclose(beside.statistic, bptest("y ~ x", "~ z", data=d).statistic)


def test_a_formula_may_use_the_fitted_values_of_a_fit(d):
    first = lm("y ~ x + z", d)
    stored = d.assign(mean=rmle.fitted(first), error=rmle.resid(first))
    white = bptest(first, "~ fitted(first) + I(fitted(first)^2)")
    assert_allclose(white.statistic, bptest(first, "~ mean + I(mean^2)", data=stored).statistic)
    assert_allclose(coef(lm("I(resid(first)^2) ~ z", d)), coef(lm("I(error^2) ~ z", stored)))


def test_hypotheses_may_name_any_coefficient(d):
    d = d.assign(g=d.f.map({"a": "a", "b": "1-2 = b", "c": "c`d"}), **{"my z": d.z})
    fit = lm("y ~ x + I(x^2) + poly(w, 2) + g + `my z` + x:w", d)
    for place, name in enumerate(coef(fit).index):
        result = linearHypothesis(fit, f"2 * {name} = 1/4")
        assert result.value.iloc[0] == pytest.approx(2 * coef(fit).iloc[place] - 0.25)
        assert deltaMethod(fit, f"1 / {name}").Estimate.iloc[0] == 1 / coef(fit).iloc[place]
    spaced = linearHypothesis(fit, "(poly(w,2)1 + I( x ^ 2 )) / 2 == x")
    assert_allclose(spaced.F, linearHypothesis(fit, [0, -2, 1, 1, 0, 0, 0, 0, 0]).F)


@pytest.mark.parametrize("function", SLOPES)
def test_slopes_agree_with_differences(function):
    def at(value):
        return deltaMethod({"a": value}, f"{function}(a)", [[1]]).to_frame().iloc[0]

    x, step = 1.4 if function == "acosh" else 0.4, 1e-6
    slope = (at(x + step).Estimate - at(x - step).Estimate) / (2 * step)
    assert pytest.approx(abs(slope), rel=1e-7) == at(x).SE
    assert SLOPES[function](x, at(x).Estimate) == pytest.approx(slope, rel=1e-7)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_delta_method_is_exact_at_any_scale(scale):
    k = 3  # noqa: F841
    result = deltaMethod({"a": 2 * scale, "b": -scale}, "a^k / b^2", np.eye(2) * scale**2)
    assert_allclose([result.Estimate, result.SE], [[8 * scale], [20 * scale]], rtol=1e-13)


def test_a_labelled_covariance_is_matched_by_name(d):
    fit = lm("y ~ x + z", d)
    assert coeftest(fit)["z", "Estimate"] == coef(fit)["z"]
    assert_allclose(coeftest(fit, vcovHC(fit).iloc[::-1, ::-1]), coeftest(fit, vcovHC))


def test_results_pickle(d):
    fit = lm("y ~ x + z", d)
    for result in (coeftest(fit), linearHypothesis(fit, "x"), deltaMethod(fit, "x / z")):
        assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_vif_is_one_over_the_unexplained_share(d):
    explained = rmle.summary(lm("x ~ z + w", d)).r_squared
    assert vif(lm("y ~ x + z + w", d))["x"] == pytest.approx(1 / (1 - explained))
    table = vif(lm("y ~ x * f + z", d), type="predictor")
    assert table["Df"].tolist() == [5, 5, 1]
    assert table["GVIF"]["x"] == pytest.approx(table["GVIF"]["z"])


def test_augment_lines_up_with_the_data(d):
    fit = lm("log(z) ~ gappy", d, na_action="na.exclude")
    rows = augment(fit, data=d)
    assert list(rows.columns[: d.shape[1]]) == list(d.columns)
    assert_allclose(rows[".resid"], rmle.residuals(fit))
    assert_allclose(rows[".hat"], rmle.hatvalues(fit))
    assert_allclose(augment(fit, newdata=d)[".resid"], rows[".resid"])
    assert augment(fit)[".rownames"].tolist() == list(map(str, d.dropna().index))
    assert ".fitted" not in d


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, d: linearHypothesis(m, "xx = 1"), "'xx' is not among .* Did you mean 'x'"),
        (lambda m, d: linearHypothesis(m, "factor(g)2"), r"'factor\(g\)2'"),
        (lambda m, d: linearHypothesis(m, "log(x) = 1"), "not one of the coefficients"),
        (lambda m, d: linearHypothesis(m, "x * z = 1"), "deltaMethod"),
        (lambda m, d: linearHypothesis(m, "x = z = 0"), "not well formed"),
        (lambda m, d: linearHypothesis(m, "x = x"), "none of the coefficients"),
        (lambda m, d: linearHypothesis(m, ["x", "2 * x"]), "singular"),
        (lambda m, d: linearHypothesis(m, [1, 0]), "each of the 3 coefficients"),
        (lambda m, d: linearHypothesis(lm("y ~ x + I(-x)", d), "x"), r"aliased .*'I\(-x\)'"),
        (lambda m, d: deltaMethod(m, "x / q"), "'q' is not among"),
        (lambda m, d: deltaMethod(m, "floor(x)"), "'floor' .* derivatives table"),
        (lambda m, d: coeftest(m, vcov(lm("y ~ x", d))), "no row for 'z'"),
        (lambda m, d: coeftest(m, vcov(lm("y ~ x + z + w", d))), "other coefficients, 'w'"),
        (lambda m, d: coeftest(m, np.eye(2)), "2 rows for the 3"),
        (lambda m, d: coeftest(m, type="HC1"), "'type' .* only if 'vcov' is a function"),
        (lambda m, d: lrtest(m, lm("y ~ x + gappy", d)), "60 rows and model 2 has 58"),
        (lambda m, d: waldtest(lm("y ~ x", d[1:]), lm("y ~ x + z", d[:-1])), "different rows"),
        (lambda m, d: lrtest(m, "w"), "no term 'w'"),
        (lambda m, d: waldtest(m, lm("y ~ w", d)), "not nested.*'w'"),
        (lambda m, d: waldtest(m, 1, 1, vcov=vcov(m)), "needs to be a function"),
        (lambda m, d: Anova(m, type=1), "'type' should be"),
        (lambda m, d: Anova(glm("y ~ x", data=d), vcov=vcovHC), "Wald"),
        (lambda m, d: vif(lm("y ~ x", d)), "fewer than 2 terms"),
        (lambda m, d: dispersiontest(m), "only Poisson"),
        (lambda m, d: bptest(glm("count ~ x", poisson, d)), "dispersiontest"),
        (lambda m, d: bptest(m, "~ nothing"), "'nothing' not found"),
        (lambda m, d: augment(m, newdata=d[["x"]]), "no column 'z'"),
        (lambda m, d: augment(m, data=d[:5]), "newdata="),
        (lambda m, d: tidy(pd.Series([1])), "no method"),
    ],
)
def test_bad_input_is_named(call, message, d):
    with pytest.raises((ValueError, TypeError), match=message):
        call(lm("y ~ x + z", d), d)


def test_tables_of_a_negative_binomial_fit_omit_aliased_coefficients():
    rng = np.random.default_rng(0)
    d = {"x": rng.normal(size=60), "z": rng.normal(size=60), "y": rng.negative_binomial(2, 0.3, 60)}
    aliased, plain = (rmle.glm_nb(f"y ~ x + {extra}z", d) for extra in ("I(2 * x) + ", ""))
    assert str(coeftest(aliased)) == str(coeftest(plain))
    pd.testing.assert_frame_equal(rmle.tidy(aliased, True), rmle.tidy(plain, True))
    wald = confint_default(aliased)
    assert wald.loc["I(2 * x)"].isna().all()
    assert_allclose(wald.dropna(), confint_default(plain))


def test_a_robust_joint_test_of_matching_coefficients():
    rng = np.random.default_rng(1)
    d = {"x": rng.normal(size=60), "g": list("abc") * 20, "y": rng.normal(size=60)}
    fit = rmle.lm("y ~ x + g", d)
    assert rmle.matchCoefs(fit, "^g") == ["gb", "gc"]
    joint = rmle.linearHypothesis(fit, rmle.matchCoefs(fit, "^g"), vcov=rmle.hccm(fit, "hc1"))
    nested = rmle.waldtest(fit, "g", vcov=rmle.vcovHC(fit, "HC1"))
    assert joint["F"].iloc[1] == pytest.approx(nested["F"].iloc[1])
