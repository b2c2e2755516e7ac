import pickle
import weakref
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
import pytest

from rmle.caller import Caller
from rmle.language.calls import record_call

CODE = ("formula", "weights", "na_action")


def call_of(arguments):
    return record_call("glm", Caller(), arguments, code=CODE)


class Family:
    def as_written(self):
        return "poisson(link='log')"


def neg_ll():
    return 0


def test_the_call_is_spaced_and_broken_as_in_r():
    crime1 = pd.DataFrame({"as_written": [1]})
    formula = "narr86~pcnv+avgsen+tottime+ptime86"
    arguments = {"formula": formula, "family": Family(), "data": crime1, "weights": None}
    call = record_call("glm", Caller(), arguments, CODE)
    assert call.lines() == [
        "glm(formula = narr86 ~ pcnv + avgsen + tottime + ptime86, "
        'family = poisson(link = "log"), ',
        "    data = crime1)",
    ]
    assert str(pickle.loads(pickle.dumps(call))) == "\n".join(call.lines())


@pytest.mark.parametrize(
    ("make", "source"),
    [
        (lambda: 'a"b', '"a\\"b"'),
        (lambda: np.True_, "TRUE"),
        (lambda: 100000, "1e+05"),
        (lambda: np.float64(-1e-8), "-1e-08"),
        (lambda: [1, 0.5, None, np.nan, -np.inf], "c(1, 0.5, NA, NA, -Inf)"),
        (lambda: {"a b": "contr.sum", "c_d": (1, 2)}, 'list(`a b` = "contr.sum", c_d = c(1, 2))'),
        (lambda: PurePosixPath("in/d.csv"), '"in/d.csv"'),
        (lambda: range(1, 11), "1:10"),
        (lambda: neg_ll, "neg_ll"),
        (lambda: lambda: 0, "x"),
        (lambda: [0] * 1000, "x"),
        (lambda: np.zeros(3), "x"),
    ],
)
def test_values_are_spelt_as_in_r(make, source):
    assert str(call_of({"x": make()})) == f"glm(x = {source})"


def test_keys_get_their_dots_back():
    call = call_of({"na_action": "na.exclude", "lambda_": 2})
    assert str(call) == "glm(na.action = na.exclude, lambda = 2)"


def test_a_variable_is_named_and_not_spelt_out():
    guess, _hidden = [1, 2], np.ones(2)
    arguments = {"start": guess, "offset": _hidden}
    call = record_call("glm", Caller(), arguments)
    assert str(call) == "glm(start = guess, offset = `_hidden`)"


def test_a_series_is_shown_as_a_column_only_if_it_is_that_column():
    d = pd.DataFrame({"n": [1.0, 2.0]})
    arguments = {"data": d, "weights": d["n"], "offset": np.log(d["n"])}
    call = record_call("glm", Caller(), arguments)
    assert str(call) == "glm(data = d, weights = d$n, offset = offset)"


def test_the_call_does_not_keep_the_data_alive():
    frames = [pd.DataFrame({"n": [1]})]
    reference = weakref.ref(frames[0])
    call = call_of({"data": frames.pop()})
    assert reference() is None
    assert str(call) == "glm(data = data)"


def test_updating_replaces_adds_in_place_and_removes():
    call = call_of({"formula": "y ~ x", "family": "poisson", "weights": None, "x": 1, "z": 2})
    new = call.updated(formula="y~1", family="Gamma", weights="n+1", x=None)
    assert str(new) == 'glm(formula = y ~ 1, family = "Gamma", weights = n + 1, z = 2)'
    assert str(call) == 'glm(formula = y ~ x, family = "poisson", x = 1, z = 2)'
