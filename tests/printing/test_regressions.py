"""Fits and summaries print as R prints them; regressions.R made the answers."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

import rmle
from rmle.conditions import RWarning

STORED = json.loads(Path(__file__).with_name("regressions.json").read_text())


def lines(text):
    return [line.rstrip() for line in str(text).rstrip().splitlines()]


def in_python(call):
    """R's call with its formula and expressions in quotes, and its dots respelled."""
    function, formula, rest = re.fullmatch(r"(\w+)\((.*?)(, (?:family|data) =.*)\)", call).groups()
    rest = re.sub(r"(weights|subset|offset) = (.*)", r'\1="\2"', rest)
    return f"{function}({formula!r}{re.sub(r'(?<=[a-z])[.](?=[a-z])', '_', rest)})"


@pytest.mark.parametrize("case", STORED["cases"], ids=lambda case: case["call"])
def test_prints_as_r_does(case):
    fit = eval(in_python(case["call"]), {**vars(rmle), "d": pd.DataFrame(STORED["data"])})
    assert lines(fit) == lines(case["fit"])
    assert lines(rmle.summary(fit, correlation=True)) == lines(case["summary"])


def test_saturated_residuals_have_no_names():
    fit = rmle.glm("y ~ f", "poisson", {"y": [3, 5, 9], "f": ["a", "b", "c"]})
    assert "Deviance Residuals: \n[1]  0  0  0\n" in str(rmle.summary(fit))


def test_residuals_can_be_hidden():
    fit = rmle.glm("count ~ x", "poisson", STORED["data"])
    assert "Deviance Residuals" not in str(rmle.summary(fit, show_residuals=False))


def test_summary_names_infinite_coefficients():
    with pytest.warns(RWarning):
        fit = rmle.glm("y ~ f", "poisson", {"y": [3, 5, 0, 0, 2, 4], "f": list("aabbcc")})
    note = " ".join(str(rmle.summary(fit)).partition("No finite maximum")[2].split())
    assert "the coefficient of fb is infinite, since 2 of the rows" in note


def test_family():
    assert lines(rmle.binomial("probit")) == ["", "Family: binomial", "Link function: probit"]
