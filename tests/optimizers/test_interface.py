"""Arguments, results and bad input."""

import contextvars
import math
import pickle
import threading
import warnings

import numpy as np
import pytest

import rmle
from rmle import nlm, optim, optimHess, optimize, uniroot
from rmle.conditions import RWarning
from rmle.optimizers.objective import exploring

SEARCHES = {
    "nlm": lambda f, start: nlm(f, start, hessian=True).estimate,
    **{
        method: lambda f, start, method=method: optim(start, f, method=method, hessian=True).par
        for method in ("Nelder-Mead", "BFGS", "CG", "L-BFGS-B")
    },
}
each_search = pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)


def bowl(p, centre=(1, 2)):
    return np.sum((p - centre) ** 2)


@each_search
def test_an_objective_that_alters_its_argument(search):
    def vandal(p):
        value = bowl(p)
        p[:] = 99
        return value

    start = np.array([5.0, 5.0])
    assert (search(vandal, start) == search(bowl, start)).all()
    assert start.tolist() == [5, 5]


@each_search
@pytest.mark.parametrize(
    ("result", "message"),
    [(math.nan, "not finite"), (math.inf, "not finite"), ([1, 2], "length 2"), (None, "None")],
)
def test_a_bad_first_value(search, result, message):
    with pytest.raises((ValueError, TypeError), match=message):
        search(lambda p: result, [5, 5])


@each_search
def test_an_exception_arrives_unchanged(search):
    problem, calls = ZeroDivisionError("mine"), []

    def f(p):
        calls.append(p)
        if len(calls) == 5:
            raise problem
        return bowl(p)

    with pytest.raises(ZeroDivisionError) as caught:
        search(f, [5, 5])
    assert caught.value is problem


@pytest.mark.parametrize(("bad", "name"), [(math.nan, "NA/NaN"), (math.inf, "Inf")])
def test_nlm_backs_away_from_a_value_that_is_not_finite(bad, name):
    with pytest.warns(RWarning, match=f"^{name} replaced by maximum positive value") as caught:
        fit = nlm(lambda p: bad if p[0] < 0 else p[0] - math.log(p[0]), 5)
    assert (len(caught), fit.iterations, fit.code) == (3, 10, 1)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nlm([1, 2], bowl), "must be a function"),
        (lambda: nlm(bowl, [1, math.nan]), "missing or infinite"),
        (lambda: nlm(bowl, [1, 1], typsize=[1, 2, 3]), "'typsize' is of the wrong length"),
        (lambda: nlm(bowl, [1, 1], iterlim=0), "iterlim"),
        (lambda: nlm(lambda p: (bowl(p), p - (1, 2)), [5, 5]), "analytic gradient"),
        (lambda: nlm(lambda p: (bowl(p), 2 * (p - (1, 2)), 9 * np.eye(2)), [2, 3]), "Hessian"),
        (lambda: optim([1, 1], bowl, method="Newton"), "'method' should be one of"),
        (lambda: optim([1, 1], bowl, lambda p: 1, method="BFGS"), "length 1 not 2"),
        (lambda: optim([1, 1], bowl, method="L-BFGS-B", lower=2, upper=1), "no feasible"),
        (lambda: optim([1, 1], bowl, method="Brent", lower=0, upper=1), "one-dimensional"),
        (lambda: optim([1], bowl, method="Brent"), "must be finite"),
        (lambda: optim([1, 1], bowl, control={"fnscale": 0}), "fnscale"),
        (lambda: optim([0], lambda p: np.sqrt(p[0]), method="BFGS"), "finite-difference"),
        (lambda: optim([1], lambda p: np.log(p[0]), method="L-BFGS-B"), "needs finite values"),
        (lambda: optimize(abs, lower=2, upper=1), "lower < upper"),
        (lambda: optimize(abs), "interval"),
        (lambda: uniroot(math.exp, [0, 1]), "opposite sign"),
        (lambda: uniroot(np.log, [-1, 3]), "is NA"),
        (lambda: uniroot(np.log, [0.1, 9], maxiter=1, check_conv=True), "converged"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_warnings_have_r_wording():
    with pytest.warns(RWarning, match="bounds can only be used"):
        assert optim([5, 5], bowl, lower=3).par.tolist() == [3, 3]
    with pytest.warns(RWarning, match="unknown names in control: maxiter"):
        optim([5, 5], bowl, control={"maxiter": 3})
    with pytest.warns(RWarning, match="one-dimensional optimization"):
        optim([5], bowl)


def test_names_extra_arguments_and_pickling():
    fit = optim({"a": 0, "b": 0}, bowl, centre=(3, 4), method="BFGS", hessian=True)
    assert fit["par"].to_dict() == pytest.approx({"a": 3, "b": 4})
    assert list(fit.hessian.index) == list(optimHess(fit.par, bowl).columns) == ["a", "b"]
    assert str(pickle.loads(pickle.dumps(fit))) == str(fit)
    assert nlm(bowl, [0, 0], (3, 4)).estimate == pytest.approx([3, 4], abs=1e-5)


def test_one_variable_stops_where_r_does():
    fit = optimize(lambda x: x * math.log(x) + math.cos(x), [0.05, 3])
    assert fit.minimum == pytest.approx(0.70134093660553387, rel=1e-12)
    top = optimize(lambda x: 1 - (x - 3) ** 2, [0, 5], maximum=True)
    assert str(top) == "$maximum\n[1] 3\n\n$objective\n[1] 1\n"
    assert optim(math.nan, lambda p: (p - 3) ** 2, method="Brent", lower=0, upper=5).par == 3


@pytest.mark.parametrize(
    ("interval", "extend", "root", "steps"),
    [
        ([0, 5], "no", 2.99572935301976, 7),
        ([0, 1], "yes", 2.99573232252437, 15),
        ([5, 6], "upX", 2.99571573235622, 14),
    ],
)
def test_uniroot_stops_where_r_does(interval, extend, root, steps):
    fit = uniroot(lambda x: math.exp(x) - 20, interval, extendInt=extend)
    assert (fit.root, fit.iter) == (pytest.approx(root, rel=1e-12), steps)


@pytest.mark.filterwarnings("ignore:Inf replaced")
def test_nlm_backtracks_as_r_does_after_an_infinite_value():
    def f(p):
        if p[1] <= 0:
            return math.inf
        return 10 * (0.25 + (p[0] - 0.4) ** 2) / p[1] ** 2 + 20 * math.log(p[1])

    assert nlm(f, [0, 2], iterlim=5).estimate == pytest.approx([0.563124478, 0.606979279], 1e-6)


def test_exploring_mutes_only_its_own_thread_and_survives_an_interrupt():
    def interrupted(x):
        rmle.dnorm(0, 0, -1)
        other = threading.Thread(target=rmle.dnorm, args=(0, 0, -1))
        contextvars.Context().run(other.start)
        other.join()
        raise KeyboardInterrupt

    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        with pytest.raises(KeyboardInterrupt):
            exploring(interrupted)(np.zeros(1))
        assert len(seen) == 1
        rmle.dnorm(0, 0, -1)
        assert len(seen) == 2


def test_the_point_goes_to_the_first_argument_that_is_not_named():
    def misfit(centre, x, power):
        return np.sum((x - centre) ** power)

    extras = {"centre": 3.0, "power": 2}
    assert optim([0, 0], misfit, method="BFGS", **extras).par == pytest.approx([3, 3])
    assert nlm(misfit, [0, 0], **extras).estimate == pytest.approx([3, 3], abs=1e-4)
    assert optimize(misfit, [0, 5], **extras).minimum == pytest.approx(3)
