"""The forms that arguments and results take, and the errors and warnings."""

import inspect

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rmle import distributions as d
from rmle.conditions import RWarning

OPTIONS = ("log", "lower_tail", "log_p")


@pytest.mark.parametrize("name", d.__all__)
def test_every_function_takes_numbers_missing_values_and_nothing(name):
    function = getattr(d, name)
    parameters = inspect.signature(function).parameters.values()
    needed = sum(parameter.default is parameter.empty for parameter in parameters) - 1
    given = [1] * needed + ([0.5] if "nbinom" in name else [])
    assert function.__doc__
    assert type(function(1, *given)) is float
    assert np.isnan(function(None, *given))
    assert np.isnan(function(1, np.nan, *given[1:]))
    assert function([], *given).shape == (0,)


def test_shorter_arguments_repeat():
    assert_array_equal(d.qunif(0, [1, 2], [9] * 5), [1, 2, 1, 2, 1])
    assert d.dnorm([1, 2], []).size == 0


def test_a_matrix_keeps_its_shape_and_recycles_down_columns():
    assert_array_equal(d.qunif(np.zeros((2, 3)), [1, 2], 9), [[1, 1, 1], [2, 2, 2]])


def test_labels_are_kept():
    counts = pd.Series([1, None, 3], index=list("abc"), dtype="Int64")
    expected = pd.Series([d.dpois(1, 2), np.nan, d.dpois(3, 2)], index=counts.index)
    pd.testing.assert_series_equal(d.dpois(counts, 2), expected)
    assert list(d.dnorm(np.zeros(3), counts).index) == list("abc")
    assert d.pnorm({"zero": 0})["zero"] == 0.5
    frame = pd.DataFrame({"u": [0.1, 0.2], "v": [0.3, 0.4]}, index=[7, 8])
    pd.testing.assert_frame_equal(d.punif(frame), frame)


def test_series_in_different_orders_are_refused():
    x = pd.Series([1.0, 2.0, 3.0])
    with pytest.raises(ValueError, match=r"'mean'.*another order"):
        d.dnorm(x, x[::-1])


def test_long_vectors_agree_with_short_ones_and_are_left_unchanged():
    x = np.random.default_rng(1).poisson(4, 50_000).astype(float)
    x[30_000] = np.nan
    before = x.copy()
    for function in (d.dpois, d.dnorm, d.pchisq, d.dgamma):
        assert_allclose(function(x, x + 1)[::1000], function(x[::1000], x[::1000] + 1), rtol=1e-13)
    assert_array_equal(x, before)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        lambda x, log: d.dnorm(x, 0, np.array([1.0, -1]), log),
        lambda x, log: d.dpois(x, np.array([1.0, -1]), log),
        lambda x, log: d.dpois(x * 1000, np.array([1.0, -1]), log),
        lambda x, log: d.dbinom(x, np.array([3, 3.5]), 0.5, log),
        lambda x, log: d.dnbinom(x, np.array([1, -0.5]), mu=2, log=log),
    ],
)
def test_invalid_parameters_warn_once_at_the_users_line(call, log):
    with pytest.warns(RWarning, match="NaNs produced") as caught:
        result = call(np.array([1, 2]), log)
    assert list(np.isnan(result)) == [False, True]
    assert [warning.filename for warning in caught] == [__file__]


def test_counts_that_are_not_counts():
    with pytest.warns(RWarning, match="non-integer x = 1.500000"):
        assert d.dpois(np.array([1.5, 2]), 1)[0] == 0
    with pytest.warns(RWarning) as caught:
        d.pbinom(1, 3.5, 0.5)
    assert [str(each.message) for each in caught] == ["non-integer n = 3.500000", "NaNs produced"]
    assert d.dpois(0.1 * 3 * 10, 1) == pytest.approx(d.dpois(3, 1))
    assert_array_equal(d.dpois(np.array([-1, -256]), 1), 0)
    assert d.dpois(np.inf, 1) == 0


@pytest.mark.parametrize(
    "value", ["1", [1, "a"], 1j, pd.Series([1], dtype="category"), np.array([1], "m8[ns]"), {1}]
)
def test_other_things_than_numbers_are_refused(value):
    with pytest.raises(TypeError, match=r"Non-numeric argument.*'sd'"):
        d.dnorm(0, 0, value)


def test_a_misplaced_argument_is_not_taken_for_a_flag():
    with pytest.raises(TypeError, match="'log' must be True or False"):
        d.dpois(1, 2, 0.5)


def test_rival_parameters():
    with pytest.raises(ValueError, match="'rate' or 'scale' but not both"):
        d.dgamma(1, 2, rate=2, scale=3)
    with pytest.warns(RWarning, match="'rate' or 'scale' but not both"):
        assert d.dgamma(1, 2, rate=2, scale=0.5) == d.dgamma(1, 2, 2)
    with pytest.raises(ValueError, match="'prob' and 'mu' both specified"):
        d.pnbinom(1, 2, 0.5, 3)
    with pytest.raises(TypeError, match='"prob" is missing'):
        d.qnbinom(0.5, 2)


@pytest.mark.filterwarnings("ignore::rmle.conditions.RWarning")
@pytest.mark.parametrize("name", d.__all__)
def test_any_argument_may_be_the_vector(name):
    function = getattr(d, name)
    names = [key for key in inspect.signature(function).parameters if key not in OPTIONS]
    if "gamma" in name or "nbinom" in name:
        names.pop()
    values = [0.2, 0.9, 0, 1, 3, 40, np.inf, -1]
    base = dict(zip(names, [1 if name[0] != "q" else 0.3, 2, 0.5, 2]))
    for key in names:
        singly = [function(**{**base, key: value}) for value in values]
        assert_allclose(function(**{**base, key: np.array(values)}), singly, rtol=1e-11)


@pytest.mark.parametrize("top", [200, 60_000, 70_000])
def test_the_quick_poisson_density_of_a_series_is_the_careful_one(top):
    counts = pd.Series([0, 1, top // 2, top], index=list("dcba"))
    mean = counts * 1.01 + 0.5
    quick = d.dpois(counts, mean, log=True)
    assert list(quick.index) == list("dcba")
    careful = d.dpois(counts.tolist(), mean.tolist(), log=True)
    assert quick.to_numpy() == pytest.approx(careful, abs=2e-11)
    with pytest.raises(ValueError, match="another order"):
        d.dpois(counts, mean[::-1])
