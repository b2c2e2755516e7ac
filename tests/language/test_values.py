"""Values keep their meaning through labels, slices and pickles."""

import pickle

import numpy as np
import pandas as pd

from rmle.formatting import as_character
from rmle.language.conversion import to_value
from rmle.language.values import as_labels, joined, kind_of, numbers, text


def test_the_quick_spelling_of_whole_numbers_is_that_of_as_character():
    rng = np.random.default_rng(1)
    values = rng.integers(-999, 999, 500) * 10.0 ** rng.integers(-2, 16, 500)
    assert as_labels(values).labels() == [as_character(value) for value in values]


def test_times_stay_times_until_they_are_counted():
    stamps = pd.Series(pd.to_datetime(["2021-07-01 00:00", "2021-07-01 08:30", None]))
    value = pickle.loads(pickle.dumps(to_value(stamps.dt.tz_localize("America/Lima"), "t")))
    assert as_labels(value[::-1]).labels() == [None, "2021-07-01 08:30:00", "2021-07-01"]
    assert kind_of(joined([value, value])) == "time stamps"
    assert kind_of(numbers(value)) == kind_of(value * 2) == "numeric"


def test_text_joins_numbers_as_text():
    assert joined([text(["a"]), np.array([1.5, np.nan])]).labels() == ["a", "1.5", None]


def test_a_value_shares_no_memory_with_its_column():
    array = np.arange(4.0)
    values = [to_value(each, "x") for each in (array, pd.Series(array, copy=False), array[:, None])]
    array[:] = 9
    assert all(numbers(value).ravel().tolist() == [0, 1, 2, 3] for value in values)


def test_masked_entries_are_missing():
    masked = np.ma.masked_equal([[1, 2], [-99, 4]], -99)
    np.testing.assert_array_equal(numbers(to_value(masked, "x")), [[1, np.nan], [2, 4]])
