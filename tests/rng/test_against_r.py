"""The draws, and the state of the stream after them, are those recorded by r_draws.R."""

import csv
import warnings
from pathlib import Path

import numpy as np
import pytest

from rmle import rng


def recorded(name):
    with Path(__file__).with_name(name).open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


R_NAMES = {"c": lambda *x: x, "TRUE": True, "FALSE": False, "Inf": np.inf, "NaN": np.nan, "n": 5000}


@pytest.fixture(autouse=True)
def default_sampler():
    yield
    rng.set_seed(None, sample_kind="default")


@pytest.mark.parametrize("case", recorded("r_draws.tsv"), ids=lambda c: f"{c['call']} {c['kind']}")
def test_draws_are_rs(case):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        rng.set_seed(int(case["seed"]), sample_kind=case["kind"])
        rounding = ["non-uniform 'Rounding' sampler used"] * (case["kind"] == "Rounding")
        x = np.asarray(eval(case["call"], vars(rng) | R_NAMES), dtype=float)
    expected = rounding + ["NAs produced"] * (case["warned"] == "TRUE")
    assert [str(each.message) for each in caught] == expected
    assert np.isnan(x).sum() == int(case["missing"])
    assert np.isinf(x).sum() == int(case["infinite"])
    terms = (np.arcsinh(x) * np.arange(1, len(x) + 1))[np.isfinite(x)]
    assert terms.sum() == pytest.approx(float(case["checksum"]), rel=1e-11)
    assert rng.runif(1)[0] == float(case["after"])


def test_normals_are_rs_to_the_last_bit():
    rng.set_seed(3)
    z = rng.rnorm(20000)
    rows = recorded("r_normals.tsv")
    assert [z[int(row["at"])] for row in rows] == [float.fromhex(row["z"]) for row in rows]
