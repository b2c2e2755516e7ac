"""What the r functions and sample accept, return and refuse."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest

from rmle import rng
from rmle.conditions import RWarning


@pytest.fixture(autouse=True)
def seeded():
    rng.set_seed(1)


@pytest.mark.parametrize(("n", "length"), [(0, 0), (2.9, 2), (1e3, 1000), ([7], 7), ([7, 8], 2)])
def test_n_is_a_count_or_a_vector_to_match(n, length):
    assert rng.rnorm(n).shape == rng.rpois(n, [1, 20]).shape == (length,)


@pytest.mark.parametrize(
    "mean",
    [
        (1, 2, 3, 4),
        range(1, 5),
        pd.Series([1, 2, 3, 4], index=[3, 2, 1, 0], dtype="Int64"),
        np.array([1, 2, 3, 4], dtype=object),
        np.array([[1, 3], [2, 4]]),
        {"a": 1, "b": 2, "c": 3, "d": 4},
    ],
)
def test_parameters_are_read_by_position_and_recycled(mean):
    assert rng.rnorm(6, mean, 0).tolist() == [1, 2, 3, 4, 1, 2]


@pytest.mark.parametrize("mean", [[3, None], pd.Series([3, None], dtype="Int64"), []])
def test_a_missing_parameter_gives_nan_and_a_warning_at_the_users_line(mean):
    with pytest.warns(RWarning, match="NAs produced") as caught:
        assert np.isnan(rng.rpois(2, mean)[1])
    assert caught[0].filename == __file__


def test_counts_are_integers():
    for draws in (
        rng.rpois(3, 1e12),
        rng.rbinom(3, 5, 1),
        rng.rgeom(0, 0.5),
        rng.rnbinom(1, 2, mu=3),
    ):
        assert draws.dtype == np.int64


def test_one_draw_serves_as_a_number_and_as_a_vector():
    x = np.zeros(2)
    x[1] = 0.5 * x[0] + rng.rnorm(1)
    assert x[1] == pytest.approx(-0.6264538)
    rng.set_seed(1)
    z = rng.rnorm(1)
    assert math.exp(z) == math.exp(x[1])
    assert (f"{z:.2f}", round(z, 1), repr(z)) == ("-0.63", -0.6, "array([-0.62645381])")
    assert (len(z), z[0], sum(z), z.mean()) == (1, x[1], x[1], x[1])
    assert type(z + np.zeros(3)) is np.ndarray
    assert float(pickle.loads(pickle.dumps(z))) == x[1]
    assert len(range(rng.rbinom(1, 3, 1))) == len(rng.runif(rng.rbinom(1, 3, 1))) == 3


def test_rate_and_scale_may_both_be_given_only_if_they_agree():
    with pytest.warns(RWarning, match="but not both"):
        both = rng.rgamma(3, 2, rate=4, scale=0.25)
    rng.set_seed(1)
    assert np.array_equal(both, rng.rgamma(3, 2, rate=4))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: rng.rnorm(-1), ValueError, "invalid 'n' argument.*-1"),
        (lambda: rng.rnorm(np.nan), ValueError, "invalid 'n' argument"),
        (lambda: rng.rnorm(1e300), ValueError, "invalid 'n' argument"),
        (lambda: rng.rnorm("3"), TypeError, "'n' must be numeric"),
        (lambda: rng.rnorm(3, sd=["1", "2"]), TypeError, "'sd' must be numeric"),
        (lambda: rng.rt(3, 2, ncp="1"), TypeError, "'ncp' must be numeric"),
        (lambda: rng.rgamma(3, 2, rate=4, scale=4), ValueError, "but not both"),
        (lambda: rng.rnbinom(3, 2, 0.5, 4), ValueError, "both specified"),
        (lambda: rng.rnbinom(3, 2), TypeError, "give 'prob' or 'mu'"),
        (lambda: rng.sample(3, 4), ValueError, "larger than the population.*4 from 3"),
        (lambda: rng.sample(3, -1), ValueError, "invalid 'size' argument"),
        (lambda: rng.sample(3, [1, 2]), ValueError, "invalid 'size' argument"),
        (lambda: rng.sample([], 1, True), ValueError, "nothing to draw"),
        (lambda: rng.sample({1, 2}), TypeError, "not a set"),
        (lambda: rng.sample(2, 1, [0.5, 0.5]), ValueError, "invalid 'replace' argument"),
        (lambda: rng.sample(3, prob=[1, 2]), ValueError, "has 2 for 3 elements"),
        (lambda: rng.sample(2, prob=[1, -2]), ValueError, r"negative probability: prob\[1\]"),
        (lambda: rng.sample(2, prob=[None, 2]), ValueError, r"NA in probability vector"),
        (lambda: rng.sample(2, prob=[1, 0]), ValueError, "too few positive"),
        (lambda: rng.sample(2, 1, True, [0, 0]), ValueError, "too few positive"),
        (lambda: rng.sample_int(10, 6, useHash=True), ValueError, "'useHash' needs"),
    ],
)
def test_bad_arguments_are_refused_and_take_nothing_from_the_stream(call, error, message):
    with pytest.raises(error, match=message):
        call()
    assert rng.runif(1)[0] == pytest.approx(0.2655087)


@pytest.mark.parametrize(
    "x", [list("abcd"), (1.5, 2, 3, 4), range(0, 40, 10), [1, "a", None, 2], [(1,), (2,), (3,), ()]]
)
def test_sample_returns_the_elements_unchanged(x):
    assert rng.sample(x).tolist() == [x[0], x[2], x[3], x[1]]


def test_sample_keeps_labels_and_levels():
    series = pd.Series(pd.Categorical(list("uvuw"), list("wvu")), index=list("abcd"), name="f")
    pd.testing.assert_series_equal(rng.sample(series), series.iloc[[0, 2, 3, 1]])
    assert list(rng.sample(series.array, 1).categories) == list("wvu")
    assert rng.sample({"a": 1, "b": 2}).sort_values().to_dict() == {"a": 1, "b": 2}
    assert rng.sample(pd.DataFrame({"a": range(5), "b": range(5)}), 1).shape == (5, 1)


def test_only_a_bare_number_stands_for_one_to_n():
    for n in 4, 4.0, np.int64(4), rng.rbinom(1, 4, 1):
        assert sorted(rng.sample(n)) == [1, 2, 3, 4]
    for x in [4], np.array([4]), pd.Series([4]):
        assert rng.sample(x, 2, replace=True).tolist() == [4, 4]
    assert rng.sample("word").tolist() == ["word"]
    assert rng.sample(0.5).tolist() == [0.5]
    assert len(rng.sample([])) == len(rng.sample(5, 0)) == 0


def test_sample_leaves_its_arguments_alone():
    x, weights = np.arange(300.0), np.arange(1.0, 301)
    rng.sample(x, prob=weights)
    rng.sample(x, replace=True, prob=weights)
    assert np.array_equal(x + 1, weights)
    assert np.array_equal(x, np.arange(300))


def test_huge_weights_do_not_overflow():
    assert set(rng.sample(2, 50, True, [1e308, 1e308])) == {1, 2}


def test_tiny_weights_keep_their_odds_once_the_large_ones_are_drawn():
    seconds = [rng.sample(4, 2, prob=[1, 1e-20, 3e-20, 0])[1] for _ in range(1000)]
    assert np.bincount(seconds, minlength=5) / 1000 == pytest.approx(
        [0, 0, 0.25, 0.75, 0], abs=0.04
    )
