"""Ordinary, degenerate and invalid parameters of every distribution, against stored answers."""

import csv
import warnings
from pathlib import Path

import numpy as np
import pytest

from rmle import distributions

ROWS = list(csv.DictReader(Path(__file__).with_name("r_answers.csv").read_text().splitlines()))
COLUMNS = {
    "d": ("d", "x", {}),
    "log_d": ("d", "x", {"log": True}),
    "lower": ("p", "x", {}),
    "log_upper": ("p", "x", {"lower_tail": False, "log_p": True}),
    "q": ("q", "p", {}),
    "upper_q": ("q", "p", {"lower_tail": False, "log_p": True}),
}


def numbers(text):
    return np.array(text.split(), dtype=float)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['law']} {row['parameters']}")
def test_values_and_warnings_are_rs(row):
    pairs = (pair.split("=") for pair in row["parameters"].replace("lambda", "lambda_").split())
    parameters = {name: float(value) for name, value in pairs}
    # R sums the non-central F and beta only to 1e-9.
    rtol = 1e-6 if "ncp" in parameters else 1e-10
    for column, (kind, source, options) in COLUMNS.items():
        at, expected = numbers(row[source]), numbers(row[column])
        if column == "upper_q":
            at = np.log(at, where=at > 0, out=np.full(at.size, -np.inf))
        function = getattr(distributions, kind + row["law"])
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            together = function(at, **parameters, **options)
            singly = [function(value, **parameters, **options) for value in at]
        for found in (together, singly):
            np.testing.assert_allclose(found, expected, rtol=rtol, err_msg=column)
        messages = {str(warning.message) for warning in caught}
        assert messages == ({"NaNs produced"} if np.isnan(expected).any() else set()), column
