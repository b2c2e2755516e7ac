"""R's text for each function, from answers.R."""

from pathlib import Path

import pandas as pd
import pytest

import rmle
from rmle import Gamma, glm, glm_nb, lm, poisson
from rmle.formatting import frame_text, matrix_text, vector_text

RECORDED = (Path(__file__).parent / "answers.txt").read_text()
ANSWERS = dict(case.split("\n", 1) for case in RECORDED.split(">>> ")[1:])


@pytest.fixture(scope="module")
def names(d):
    return vars(rmle) | {
        "d": d,
        "head": lambda table: table.head(6),
        "plain": lm("y ~ x + z", d),
        "crossed": lm("y ~ x * f + gappy", d, "z > 1.1", "w", "na.exclude"),
        "aliased": lm("y ~ x + I(2 * x) + f", d),
        "counts": glm("count ~ x + z + offset(log(w))", poisson, d),
        "amounts": glm("z ~ x * f", Gamma("log"), d, weights="w"),
        "negbin": glm_nb("count ~ x + f", d),
    }


def as_r_prints(result):
    if isinstance(result, pd.Series):
        return vector_text(result)
    if not isinstance(result, pd.DataFrame):
        return str(result)
    if isinstance(result.index, pd.RangeIndex):
        return frame_text(result, row_names=False)
    return matrix_text(result)


@pytest.mark.parametrize("call", ANSWERS)
def test_prints_as_r_does(call, names, capsys):
    text = as_r_prints(eval(call, names))
    assert f"{capsys.readouterr().out}{text}\n" == ANSWERS[call]
