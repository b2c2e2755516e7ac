import json
from pathlib import Path

import pytest

from rmle.language.deparse import deparse, deparse_lines, formula_text
from rmle.language.nodes import symbols
from rmle.language.syntax import parse

CASES = json.loads(Path(__file__).with_name("deparse_answers.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES)
def test_lines_and_symbols_are_those_of_r(case):
    tree = parse(case["source"])
    assert deparse_lines(tree, case["width"]) == case["lines"]
    assert symbols(tree) == case["symbols"]
    assert deparse(tree) == " ".join(line.strip() for line in case["lines"])


def test_only_a_lone_name_can_lose_its_backticks():
    assert deparse(parse("`a b`"), backtick=False) == "a b"
    assert deparse(parse("log(`a b`)"), backtick=False) == "log(`a b`)"


def test_the_integer_suffix_can_be_left_off():
    assert deparse(parse("poly(x, 2L)"), suffix=False) == "poly(x, 2)"


def test_a_long_formula_breaks_after_an_operator():
    text = "medv ~ crim + zn + indus + chas + nox + rm + age + dis + rad + \n    tax + ptratio"
    assert formula_text(parse(text)) == text
