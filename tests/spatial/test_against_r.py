"""The printed text of each line of answers.R, Call paragraph included."""

import json
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rmle import errorsarlm, impacts, lagsarlm, rnorm, runif, set_seed, summary

ANSWERS = json.loads(Path(__file__).with_name("answers.json").read_text())
DECIMAL = re.compile(r"\d+\.\d+")


def standardised(links):
    return links / np.maximum(links.sum(axis=1, keepdims=True), 1)


set_seed(4)
d = pd.DataFrame(
    {"east": runif(60), "north": runif(60), "x": rnorm(60), "f": list("abc") * 20}, range(1, 61)
)
places = d[["east", "north"]].to_numpy()
distance = np.linalg.norm(places[:, None] - places, axis=2)
B = (distance > 0) & (distance < 0.25)
K = ((distance > 0) & (distance <= np.sort(distance)[:, [4]])) / 4
W, L = standardised(B), standardised(B & np.outer(d.index != 7, d.index != 7))
d["y"] = np.linalg.solve(np.eye(60) - 0.5 * W, 1 + d.x + (d.f == "b") + rnorm(60))
d["twice"] = 2 * d.x

LINES = {
    "lag": lambda: lagsarlm("y ~ x + f", d, W),
    "lag_summary": lambda: summary(lagsarlm("y ~ x + f", d, W), Nagelkerke=True),
    "lag_impacts": lambda: impacts(lagsarlm("y ~ x + f", d, W), listw=W),
    "nearest": lambda: summary(lagsarlm("y ~ x + I(east^2)", d, K)),
    "binary": lambda: summary(lagsarlm("y ~ x", d, B)),
    "no_predictors": lambda: summary(lagsarlm("y ~ 1", d, W)),
    "island": lambda: summary(lagsarlm("y ~ x", d, L, zero_policy=True)),
    "aliased": lambda: summary(lagsarlm("y ~ x + twice + east", d, W)),
    "durbin": lambda: summary(lagsarlm("y ~ x + east", d, W, Durbin=True)),
    "durbin_binary": lambda: lagsarlm("y ~ x", d, B, type="mixed"),
    "durbin_impacts": lambda: impacts(lagsarlm("y ~ x + east", d, W, Durbin=True)),
    "error": lambda: errorsarlm("y ~ x + f", d, W),
    "error_summary": lambda: summary(errorsarlm("y ~ x + f", d, K)),
    "error_test": lambda: summary(errorsarlm("y ~ x", d, W)).LR1,
    "error_impacts": lambda: impacts(errorsarlm("y ~ x + east", d, W, Durbin=True)),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_prints_what_r_prints(name):
    with warnings.catch_warnings(record=True, action="always") as caught:
        text = str(LINES[name]())
    assert [str(each.message) for each in caught] == ["Aliased variables found: twice"] * (
        name == "aliased"
    )
    # The likelihood is flat to rounding within 1e-7 of its maximum, so a last digit may differ.
    assert re.sub(r"\d", "0", text) == re.sub(r"\d", "0", ANSWERS[name])
    assert DECIMAL.sub("", text) == DECIMAL.sub("", ANSWERS[name])
    for ours, theirs in zip(DECIMAL.findall(text), DECIMAL.findall(ANSWERS[name])):
        last_digit = 10.0 ** -len(theirs.partition(".")[2])
        assert float(ours) == pytest.approx(float(theirs), abs=max(1.1 * last_digit, 1e-6))
