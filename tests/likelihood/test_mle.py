import math
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special

import rmle
from rmle import (
    coef,
    confint,
    dnorm,
    logLik,
    mle,
    nlm,
    nobs,
    optim,
    plot,
    profile,
    rnorm,
    set_seed,
    summary,
    update,
    vcov,
)
from rmle.conditions import RWarning
from rmle.criteria import AIC, BIC
from rmle.formatting import matrix_text
from rmle.likelihood.interpolation import fmm_spline

set_seed(1)
Y = rnorm(20, 3, 2)
ERRORS = Y.std() / np.sqrt([20, 40])


def nll(mu=1, s=1):
    return -dnorm(Y, mu, s, log=True).sum()


def test_prints_as_r(capsys):
    m = mle(nll, start={"s": 2, "mu": 2}, nobs=20)
    print(m)
    print(summary(m))
    print(summary(mle(nll, start={"mu": 2}, method="BFGS", fixed={"s": 2})))
    boxed = mle(nll, start={"mu": 3.2, "s": 2}, lower=[3, 0.1], upper=[5, 2.2])
    for limits in (confint(m), confint(boxed)):
        print(matrix_text(limits.to_numpy(), limits.index, limits.columns, na_print="NA"))
    assert capsys.readouterr().out == (Path(__file__).parent / "normal.txt").read_text()


def test_criteria_count_the_free_parameters():
    m = mle(nll, fixed={"s": 2}, nobs=20)
    assert (logLik(m).df, nobs(m)) == (1, 20)
    assert list(coef(m).index) == ["mu", "s"]
    assert list(vcov(m).index) == list(coef(m, exclude_fixed=True).index) == ["mu"]
    assert AIC(m) == pytest.approx(2 * nll(Y.mean(), 2) + 2)
    assert BIC(m) == pytest.approx(2 * nll(Y.mean(), 2) + math.log(20))


def test_vector_arguments_partly_fixed():
    m = mle(lambda b=(3, 1), s=2: nll(b[0] + b[1], s), fixed={"b": [None, 1]}, lower={"s": 0.1})
    assert coef(m).to_dict() == pytest.approx({"b1": Y.mean() - 1, "b2": 1, "s": Y.std()}, 1e-4)


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.filterwarnings("ignore:NaNs produced")
def test_profile_of_a_mean_has_its_closed_form(level, scale):
    m = mle(lambda mu, s: nll(mu / scale, s / scale), start=[3 * scale, 2 * scale])
    margin = Y.std() * math.sqrt(math.expm1(special.ndtri((1 + level) / 2) ** 2 / 20))
    limits = confint(m, "mu", level=level).to_numpy() / scale
    assert limits == pytest.approx([Y.mean() - margin, Y.mean() + margin], abs=0.01)


@pytest.mark.parametrize("f", [lambda r: r**2 / 2 + 100 * r**4, lambda r: 2 * r - 2 * np.log(r)])
def test_limits_where_r_is_wrong_or_fails(f):
    m = mle(f, start={"r": 1})
    assert 2 * (f(confint(m).to_numpy()) - m.min) == pytest.approx([3.8415, 3.8415], abs=0.04)


def test_a_search_that_gives_up_is_continued():
    def valley(a, b):
        return 100 * (b - a * a) ** 2 + (1 - a) ** 2

    assert coef(mle(valley, [-1.2, 1], method="CG")).tolist() == pytest.approx([1, 1], abs=1e-4)
    assert mle(valley, [-1.2, 1], method="CG", control={"maxit": 100}).details.convergence == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mle(nll, start={"mean": 1}), "'mean'"),
        (lambda: mle(lambda a, b: a * b, start={"a": 1}), "starting value for 'b'"),
        (lambda: mle(lambda a, b: a * a, start=[1, 1]), "does not determine 'b'"),
        (lambda: mle(nll, lower=[0, 0, 0]), "3 values"),
        (lambda: mle(nll, data=Y), "'data'"),
        (lambda: vcov(nlm(lambda p: p @ p, [1, 1])), "hessian=True"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_a_profile_needs_the_same_function():
    shift = [0]
    m = mle(lambda mu: nll(mu + shift[0], 2), start=[3])
    restored = pickle.loads(pickle.dumps(m))
    assert str(summary(restored)) == str(summary(m))
    with pytest.raises(ValueError, match="pickled"):
        confint(restored)
    shift[0] = 1
    with pytest.raises(ValueError, match="changed"):
        confint(m)


def test_optimiser_results_have_standard_errors():
    start = {"mu": 3, "s": 2}
    fits = [
        nlm(lambda p: nll(*p), start, hessian=True),
        optim(start, lambda p: -nll(*p), method="BFGS", control={"fnscale": -1}, hessian=True),
    ]
    for fit in fits:
        assert summary(fit).coef["Std. Error"].to_numpy() == pytest.approx(ERRORS, rel=1e-3)
        assert confint(fit).loc["mu", "97.5 %"] == pytest.approx(Y.mean() + 1.96 * ERRORS[0], 1e-4)
        assert logLik(fit) == pytest.approx(-nll(Y.mean(), Y.std()))
    with pytest.warns(RWarning, match="did not converge"):
        vcov(nlm(lambda p: nll(*p), start, hessian=True, iterlim=1))


def test_the_spline_reproduces_a_cubic():
    x, at = np.array([0, 1, 1.5, 4, 5, 7.0]), np.linspace(0, 7, 15)
    assert fmm_spline(x, x**3 - 2 * x, at) == pytest.approx(at**3 - 2 * at)


def test_a_profile_has_rs_grid_and_the_exact_roots():
    m = mle(nll, start={"mu": 2, "s": 2})
    traced = profile(m, which=2, alpha=0.1)
    z, mu, s = traced.profile["s"].to_numpy().T
    assert (len(s), s[0], s[-1]) == pytest.approx((13, 1.317261, 2.428458), rel=1e-6)
    assert z**2 == pytest.approx([2 * (nll(Y.mean(), each) - m.min) for each in s], abs=1e-6)
    assert mu == pytest.approx(Y.mean(), rel=1e-4)
    assert confint(traced).equals(confint(m, "s"))
    assert str(traced).split()[:4] == ["$s", "z", "par.vals.mu", "par.vals.s"]
    with pytest.raises(TypeError, match="needs a fit from mle"):
        profile(summary(m))


def test_a_profile_is_drawn_in_a_panel_for_each_parameter():
    axes = pytest.importorskip("matplotlib.figure").Figure().subplots(2)
    m = mle(nll, start={"mu": 2, "s": 2})
    plot(profile(m), conf=[0.95], ax=axes)
    assert [ax.get_xlabel() for ax in axes] == ["mu", "s"]
    assert axes[1].lines[1].get_xdata()[1:3] == pytest.approx(confint(m, "s").to_numpy())


def test_update_changes_only_what_is_given():
    start = {"mu": 2, "s": 2}
    m = mle(nll, start=start, nobs=20)
    start["s"] = -1
    held = update(m, fixed={"mu": 3})
    assert coef(held).tolist() == pytest.approx([3, np.sqrt(np.mean((Y - 3) ** 2))], rel=1e-4)
    assert "fixed = list(mu = 3)" in str(held)
    assert (nobs(held), nobs(update(held, nobs=5))) == (20, 5)
    assert coef(update(held, fixed=None)).equals(coef(m))


def test_a_column_given_as_a_default_is_data():
    counts = pd.Series([1, 4, 2, 5])

    def minuslogl(rate, y=counts):
        return -rmle.dpois(y, rate, log=True).sum()

    assert rmle.mle(minuslogl, {"rate": 2}).coef.to_dict() == pytest.approx({"rate": 3}, abs=1e-3)
