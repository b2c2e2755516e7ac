"""Each verb against the answers that answers.R stored."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rmle

ANSWERS = json.loads(Path(__file__).with_name("answers.json").read_text())
D = pd.DataFrame(ANSWERS["d"], index=range(1, 13))
NEW = D.loc[[2, 5, 7]].assign(z=lambda rows: rows.z + 1)


def run(code, **names):
    code = re.sub(r"\b(cooks|se|influence|na(?=\.action))\.", r"\1_", code).replace("$", ".")
    return eval(code, vars(rmle) | {"d": D, "new": NEW, "w": "w"} | names)


@pytest.mark.filterwarnings("ignore:ignoring prior weights", "ignore:Assuming constant")
@pytest.mark.parametrize("model", ANSWERS["values"])
def test_values(model):
    m = run(model)
    for code, expected in ANSWERS["values"][model].items():
        found = np.asarray(run(code, m=m), dtype=float).ravel(order="F")
        np.testing.assert_allclose(found, np.array(expected, float), 1e-6, 1e-7, err_msg=code)


@pytest.mark.parametrize("code", ANSWERS["texts"])
def test_text(code):
    d = D
    found = f"{run(code, m=rmle.lm('y ~ x + f', data=d))}\n".splitlines()
    assert [line.rstrip() for line in found] == [line.rstrip() for line in ANSWERS["texts"][code]]
