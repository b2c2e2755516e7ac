"""R's text for `anova`, `drop1`, `add1`, `step`, `confint` and `glm_nb`, from comparisons.R."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rmle
from rmle import Gamma, binomial, glm, glm_nb, lm, poisson, quasipoisson
from rmle.formatting import matrix_text, vector_text

HERE = Path(__file__).parent
CASES = dict(
    case.split(" \n", 1) for case in (HERE / "comparisons.txt").read_text().split(">>> ")[1:]
)


@pytest.fixture(scope="module")
def names():
    d = pd.read_csv(HERE / "comparisons.csv")
    return vars(rmle) | {
        "summary": partial(rmle.summary, show_residuals=False),
        "linear": lm("y ~ x * f + twice + z", d, weights="w"),
        "counts": glm("count ~ x + f + z + offset(log(w))", poisson, d),
        "probit": glm("hit ~ x + z + f", binomial("probit"), d, weights="w"),
        "amounts": glm("y ~ x + f + z", Gamma("log"), d, subset="u > -1.5", na_action="na.exclude"),
        "quasi_counts": glm("count ~ f + x - 1", quasipoisson, d),
        "negbin": glm_nb("count ~ x + f + z", d),
    }


@pytest.mark.filterwarnings("ignore:using F test|tests made without")
@pytest.mark.parametrize("call", CASES)
def test_prints_as_r_does(call, names, capsys):
    result = eval(call, names)
    if isinstance(result, pd.DataFrame):
        result = matrix_text(result.to_numpy(), result.index, result.columns)
    elif isinstance(result, np.ndarray):
        result = vector_text(result)
    printed = f"{capsys.readouterr().out}{result}\n"
    assert printed == CASES[call]
