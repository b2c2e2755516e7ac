import json
import math
import pickle
import random
from pathlib import Path

import pytest

from rmle.conditions import FormulaError
from rmle.formulas.terms import expand, uses_contrasts
from rmle.language.deparse import deparse, deparse_lines

CASES = json.loads(Path(__file__).with_name("terms_answers.json").read_text())
COLUMNS = list("axybcz")
LEVELS = {"a": 3, "b": 5, "c": 8}


def numbered(count):
    return [f"x{i}" for i in range(count)]


def widths(terms):
    levels = [LEVELS.get(label, 0) for label in terms.variable_labels]
    coding = uses_contrasts(terms, [count > 0 for count in levels])
    return [
        math.prod(levels[index] - reduced for index, reduced in zip(term, row) if levels[index])
        for term, row in zip(terms.terms, coding)
    ]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["formula"])
def test_terms_and_coding_are_those_of_r(case):
    terms = expand(case["formula"], COLUMNS)
    assert list(terms.labels) == case["labels"]
    assert terms.intercept == case["intercept"]
    assert deparse_lines(terms.formula) == case["printed"]
    assert widths(terms) == case["widths"]


def test_variables_include_removed_ones_but_no_offsets():
    terms = expand("y ~ offset(log(t)) + b:poly(x, 2L) + z - z + `w w`")
    assert terms.variable_labels == ("b", "poly(x, 2)", "z", "`w w`")
    assert terms.terms == ((3,), (0, 1))
    assert [deparse(offset) for offset in terms.offsets] == ["offset(log(t))"]


def test_the_response_leaves_the_right_side_after_it_has_decided_the_coding():
    terms = expand("y ~ a*y")
    assert terms.response_dropped
    assert terms.labels == ("a", "y:a")
    assert widths(terms) == [2, 2]
    assert expand("y ~ y + x").variable_labels == ("x",)
    assert not expand("y ~ x:y").response_dropped


def test_columns_are_touched_only_for_a_dot():
    assert expand("y ~ x + I(.)", pytest.fail).labels == ("x", "I(.)")
    assert expand("y ~ .", lambda: ["y", "u"]).labels == ("u",)
    assert expand("y ~ .", iter(["v", "y"])).labels == ("v",)
    assert expand("y ~ .", ["y"]).labels == ()


def test_column_names_are_never_read_as_code():
    terms = expand("y ~ .", ["NULL", "0", "a + b", "offset(x)", "`"])
    assert terms.labels == ("`NULL`", "`0`", "`a + b`", "`offset(x)`", "`\\``")
    assert expand(terms.text) == terms


@pytest.mark.parametrize(
    ("formula", "columns", "message"),
    [
        ("x + z", None, "needs a ~"),
        ("y ~ x ~ z", None, "more than one ~"),
        ("y ~ .", None, "no 'data' argument"),
        ("y ~ .", ["x", "x"], "duplicated name 'x'"),
        ("y ~ .", ["x", ""], "no name"),
        ("y ~ x + (1 | g)", None, "not supported"),
        ("y ~ x + Error(g)", None, "not supported"),
        ("y ~ x^0.5", None, r"I\(x\^0.5\)"),
        ("y ~ x / 2", None, "inside I"),
        ("y ~ 'x'", None, "backticks"),
        ("y ~ I(x = 1)", None, "=="),
        ("y ~ z + (.)^9", numbered(30), r"'\(\.\)\^9' expands past the limit of 10,000"),
        ("y ~ " + "*".join(numbered(40)), None, "too many terms"),
        ("y ~ .", numbered(10_001), "10,001 columns"),
        ("y ~ .:.", numbered(9000), "too many terms"),
        ("y ~ " + ". + " * 100 + "z", numbered(2000), "too large to expand"),
        ("y ~ .:" + "z" * 10_000, numbered(3000), "too long"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_say_what_is_wrong(formula, columns, message):
    with pytest.raises(FormulaError, match=message):
        expand(formula, columns)


def test_a_formula_must_be_text():
    with pytest.raises(TypeError, match="must be a string"):
        expand(["y", "x"])


def test_large_models_within_the_limits_expand():
    terms = expand("y ~ " + " + ".join(numbered(5000)))
    assert list(terms.labels) == numbered(5000)
    assert pickle.loads(pickle.dumps(terms)) == terms
    assert len(expand("y ~ .^2", numbered(140)).terms) == 140 + math.comb(140, 2)
    assert len(expand("y ~ .^1e9", numbered(5)).terms) == 31


def test_random_right_sides_are_refused_or_give_distinct_terms_by_degree():
    rng = random.Random(1)
    operands = ["a", "b", "y", ".", "0", "1", "2", "(a + x)", "-b", "offset(z)", "'s'", "!a"]
    operators = ["+", "+", "-", "*", "/", ":", "^", "%in%", ">", "|", "~", "$"]
    expanded = 0
    for _ in range(1000):
        steps = [rng.choice(operators) + rng.choice(operands) for _ in range(rng.randrange(4))]
        try:
            terms = expand("y ~ " + rng.choice(operands) + " ".join(steps), COLUMNS)
        except FormulaError:
            continue
        expanded += 1
        assert list(terms.terms) == sorted(dict.fromkeys(terms.terms), key=len)
        assert expand(terms.text).labels == terms.labels
    assert expanded > 300
