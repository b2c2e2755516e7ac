"""Model matrices of random formulas against R's, which random_formulas.R recorded."""

import json
import os
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rmle import lm, model_matrix

STORED = Path(__file__).with_name("random_formulas.json")
RECORD = json.loads(Path(os.environ.get("RMLE_FORMULA_CASES", STORED)).read_text())
M = np.array(RECORD["M"])
DATA = pd.DataFrame(RECORD["data"])
DATA["day"] = pd.to_datetime(DATA["day"]).dt.date
for name, levels in RECORD["levels"].items():
    DATA[name] = pd.Categorical(DATA[name], levels, ordered=name == "o")


def fit(case):
    contrasts = case["contrast"] and {"f": case["contrast"]}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = lm(case["formula"], DATA, case["subset"], contrasts=contrasts, env={"M": M})
    return model, {str(warning.message) for warning in caught}


def check_sums(matrix, expected):
    rows, values = np.arange(1, len(matrix) + 1), matrix.to_numpy()
    sums = np.cos(rows) @ values + (1 / rows) @ np.abs(values)
    np.testing.assert_allclose(sums, np.array(expected, float), rtol=1e-8, atol=1e-9)


def check_new_rows(model, matrix):
    """A few rows alone, with text for factors, must give what they gave among all the others."""
    rows = matrix.index[::-7]
    new = {name: column[rows].tolist() for name, column in DATA.items()} | {"M": M[rows]}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            again = model_matrix(pickle.loads(pickle.dumps(model)), new)
        except ValueError as error:
            assert "cannot be worked out for 'newdata'" in str(error)
            return
    np.testing.assert_allclose(again, matrix.loc[rows], rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("case", RECORD["cases"], ids=lambda case: case["formula"])
def test_model_matrix_is_that_of_r(case):
    if "error" in case:
        with pytest.raises((ValueError, TypeError)):
            fit(case)
        return
    model, messages = fit(case)
    matrix = model_matrix(model)
    assert list(matrix.columns) == case["names"]
    assert len(matrix) == case["rows"]
    check_sums(matrix, case["sums"])
    assert messages == set(case["warnings"])
    check_new_rows(model, matrix)
    if case["new"]:
        with warnings.catch_warnings(action="ignore"):
            check_sums(model_matrix(model, RECORD["moved"] | {"M": M[:12]}).dropna(), case["new"])
