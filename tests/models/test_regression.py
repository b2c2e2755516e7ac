"""`glm` and `lm`: R's numbers (from regression_answers.R), bad input, pickles and threads."""

import json
import pickle
import re
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from threadpoolctl import threadpool_info, threadpool_limits

import rmle
from rmle import glm, lm
from rmle.conditions import RWarning
from rmle.families.links import Link

R = json.loads(Path(__file__).with_name("regression_answers.json").read_text())
DATA = pd.DataFrame(R["data"])


@pytest.mark.parametrize("case", R["cases"], ids=lambda case: f"{case['family']} {case['link']}")
def test_has_rs_numbers(case):
    family = getattr(rmle, case["family"].replace(".", "_"))(case["link"])
    fit = glm(case["formula"], family, DATA, weights="w")
    for name, expected in case["values"].items():
        is_component = name in ("iter", "null_deviance", "weights", "residuals")
        ours = np.ravel(getattr(fit, name) if is_component else getattr(rmle, name)(fit))
        expected = np.array(expected, dtype=float, ndmin=1)
        assert_allclose(ours[: len(expected)], expected, 1e-6, 1e-10, err_msg=name)


def test_forms_of_a_binomial_response_agree():
    long = DATA.loc[DATA.index.repeat(12)]
    long = long.assign(won=np.tile(np.arange(12), len(DATA)) < long.wins)
    long["word"] = np.where(long.won, "yes", "no")
    counts = glm("cbind(wins, 12 - wins) ~ x", "binomial", DATA)
    shares = glm("wins / 12 ~ x", "binomial", DATA, weights=np.full(len(DATA), 12))
    for other in (shares, glm("won ~ x", "binomial", long), glm("word ~ x", "binomial", long)):
        assert_allclose(other.coefficients, counts.coefficients, 1e-6)
    assert shares.aic == pytest.approx(counts.aic)


def test_lognormal_is_lm_of_the_log_with_the_likelihood_of_y():
    fit, logs = glm("amount ~ f", rmle.lognormal(), DATA), lm("log(amount) ~ f", DATA)
    assert_allclose(rmle.vcov(fit), rmle.vcov(logs))
    assert_allclose(rmle.confint(fit), rmle.confint(logs))
    law = stats.lognorm(np.sqrt(logs.deviance / len(DATA)), scale=np.exp(logs.fitted_values))
    assert rmle.logLik(fit) == pytest.approx(law.logpdf(DATA.amount).sum())
    assert_allclose(rmle.fitted(fit), np.exp(logs.fitted_values + rmle.sigma(logs) ** 2 / 2))


def test_rows_of_weight_zero_leave_a_gaussian_aic_finite():
    weighted = glm("amount ~ f", data=DATA, weights="1 * (w > 1)")
    assert weighted.aic == pytest.approx(glm("amount ~ f", data=DATA, subset="w > 1").aic)


def test_maxit_and_epsilon_are_honoured():
    with pytest.warns(RWarning, match="did not converge"):
        assert glm("count ~ x", "poisson", DATA, maxit=1).iter == 1
    loose, usual, tight = (glm("count ~ x", "poisson", DATA, epsilon=e) for e in (0.1, 1e-8, 1e-14))
    assert loose.iter < usual.iter <= tight.iter


@pytest.mark.parametrize(
    ("formula", "family", "arguments", "message"),
    [
        ("-count ~ x", "poisson", {}, "negative values not allowed.*'-count'"),
        ("count ~ x", "binomial", {}, "y values must be 0 <= y <= 1"),
        ("0 * amount ~ x", "Gamma", {}, "non-positive values not allowed"),
        ("cbind(wins, 3 - wins) ~ x", "binomial", {}, "negative counts"),
        ("cbind(wins, count) ~ x", "poisson", {}, "2 columns"),
        ("f ~ x", "binomial", {}, "more than two values"),
        ("f ~ x", "gaussian", {}, "'f' is text"),
        ("~ x", "gaussian", {}, "no response"),
        ("count ~ x", "poisson", {"weights": "w - 2"}, "negative weights.*-1 in row"),
        ("count ~ x", "poisson", {"weights": "0 * w"}, "no rows to fit"),
        ("count ~ x", "poisson", {"start": [1]}, "'start' should be 2 finite numbers"),
        ("count ~ x", "poisson", {"maxit": 0}, "'maxit'"),
        ("count ~ x", "poisson", {"epsilon": -1}, "'epsilon'"),
        ("count ~ 0 + x", rmle.poisson("identity"), {}, "no valid set of coefficients"),
        ("amount ~ 0", "Gamma", {}, "no valid set of coefficients"),
    ],
)
def test_bad_input_is_named(formula, family, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        glm(formula, family, DATA, **arguments)


@pytest.mark.parametrize(
    "family", [rmle.poisson("sqrt"), rmle.negative_binomial(2), rmle.quasi(rmle.power(0.3), "mu")]
)
def test_a_pickle_prints_and_predicts_the_same(family):
    fit = glm("count ~ poly(o, 2) + f", family, DATA, weights="w")
    again = pickle.loads(pickle.dumps(fit))
    assert str(rmle.summary(again)) == str(rmle.summary(fit))
    assert_array_equal(rmle.predict(again, DATA.head(3)), rmle.predict(fit, DATA.head(3)))


def test_a_fit_is_a_snapshot():
    x, y = DATA.o.to_numpy(copy=True), DATA["count"].to_numpy(float, copy=True)
    fit, twin = (glm("y ~ x", "poisson", {"x": a, "y": b}) for a, b in ((x, y), (x + 0, y + 0)))
    x[:], y[:] = 0, 1
    assert (fit.null_deviance, fit.aic) == (twin.null_deviance, twin.aic)


def many_rows(seed):
    rng = np.random.default_rng(seed)
    x, f = rng.normal(size=70_000), rng.integers(0, 12, 70_000)
    return {"x": x, "f": f, "y": rng.poisson(np.exp(x / 3 + f / 12))}


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info()]


def test_fits_on_several_threads_leave_each_other_alone():
    def numbers(seed):
        fit = glm("y ~ x + factor(f)", "poisson", many_rows(seed))
        return [*fit.coefficients, fit.deviance, fit.aic]

    with threadpool_limits(2):
        before, alone = blas_threads(), [numbers(seed) for seed in range(4)]
        with ThreadPoolExecutor(4) as pool:
            together = list(pool.map(numbers, [0, 1, 2, 3] * 2))
        # Only one thread can limit BLAS, whose own threads round a long sum otherwise.
        np.testing.assert_allclose(together, alone * 2, rtol=1e-12)
        assert blas_threads() == before


def test_overlapping_fits_leave_blas_threads_as_they_were():
    before = blas_threads()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda seed: glm("y ~ x", "poisson", many_rows(seed)), range(8)))
        assert blas_threads() == before


@pytest.mark.parametrize("calls_allowed", [0, 2, 7])
def test_ctrl_c_leaves_the_process_as_it_was(calls_allowed):
    calls = iter(range(calls_allowed))

    def interrupting(eta):
        if len(eta) > 10 and next(calls, None) is None:
            raise KeyboardInterrupt
        return np.exp(eta)

    family = replace(rmle.poisson(), link_functions=Link("log", np.log, interrupting, np.exp))
    with threadpool_limits(2):
        before = blas_threads(), list(warnings.filters), np.geterr()
        with pytest.raises(KeyboardInterrupt):
            glm("y ~ x", family, many_rows(0))
        assert (blas_threads(), warnings.filters, np.geterr()) == before
    assert glm("y ~ x", "poisson", many_rows(0)).converged


def test_a_verb_refuses_an_argument_in_its_own_name():
    fit = rmle.lm("y ~ x", {"x": [1, 2, 3], "y": [1, 3, 2]})
    with pytest.raises(TypeError, match=r"^logLik\(\) does not support 'REML'"):
        rmle.logLik(fit, REML=True)
    with pytest.raises(TypeError, match=r"^coef\(\) takes"):
        rmle.coef(fit, True, 2)
    assert rmle.nobs(object=fit) == 3


def test_a_negative_binomial_call_has_theta_after_what_was_written():
    counts = {"y": [0, 1, 9, 2, 14, 0, 5, 1]}
    assert re.search(
        r"link = sqrt,\s+init.theta", str(rmle.glm_nb("y ~ 1", counts, link="sqrt").call)
    )
    assert re.search(r"init.theta = [\d.]+,\s+link = log", str(rmle.glm_nb("y ~ 1", counts).call))


def test_only_a_fit_drops_unused_levels():
    data = {"f": pd.Categorical(list("abb"), list("abc")), "y": [1, 2, 4]}
    assert list(rmle.model_matrix("~ f", data)) == ["(Intercept)", "fb", "fc"]
    assert list(rmle.model_frame("y ~ f", data).f.cat.categories) == ["a", "b", "c"]
    assert list(rmle.model_matrix(lm("y ~ f", data))) == ["(Intercept)", "fb"]


def test_rs_switches():
    d = pd.DataFrame({"x": [1, 2, 3, 5], "y": [1, 3, 2, 6]})
    fit = glm("y ~ x", data=d, y=True, x=True, maxit=9)
    assert str(fit.call) == "glm(formula = y ~ x, data = d, x = TRUE, y = TRUE, maxit = 9)"
    assert fit.x["x"].tolist() == [1, 2, 3, 5]
    assert lm("y ~ x", d, singular_ok=False).rank == 2
    with pytest.raises(ValueError, match=r"singular fit encountered: 'I\(2 \* x\)'"):
        lm("y ~ x + I(2 * x)", d, singular_ok=False)
    with pytest.raises(TypeError, match="'x' must be True or False"):
        lm("y ~ x", d, x=d.x)


def test_a_subset_by_row_names():
    d = pd.DataFrame({"x": [1, 2, 3, 5], "y": [1, 3, 2, 6]}, list("abcd"))
    fit = lm("y ~ x", d, subset='!rownames(d) %in% c("b")')
    del d
    assert rmle.update(fit, ". ~ 1").residuals.index.tolist() == ["a", "c", "d"]


def test_a_component_may_be_named_by_its_start():
    assert lm("y ~ x", {"x": [1, 2, 3, 5], "y": [1, 3, 2, 6]}).df == 2
    found = rmle.nlm(lambda p: (p[0] - 1) ** 2, [3.0], hessian=True)
    assert (found.est, found.min, found.hess) == (found.estimate, found.minimum, found.hessian)
    series = rmle.arima([1, 3, 2, 6, 4, 5, 3, 2], [1, 0, 0])
    assert_array_equal(series.resid, series.residuals)
    with pytest.raises(AttributeError, match="Did you mean 'estimate'"):
        _ = found.estimates
