import json
from pathlib import Path

import pytest

from rmle.formulas.scopes import add_scope, drop_scope, update_formula
from rmle.formulas.terms import expand

CASES = json.loads(Path(__file__).with_name("terms_answers.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["formula"])
def test_updates_and_scopes_are_those_of_r(case):
    terms = expand(case["formula"], list("axybcz"))
    assert update_formula(terms, case["change"]).split() == case["updated"].split()
    assert drop_scope(terms) == case["drop"]
    assert add_scope(terms, expand(case["upper"])) == case["add"]


def test_update_keeps_the_brackets_that_r_loses():
    # R gives y ~ x > 1 + z, which is another model.
    assert update_formula(expand("y ~ (x > 1)"), ". ~ . + z") == "y ~ (x > 1) + z"


def test_update_leaves_the_response_on_the_right_for_the_refit_to_warn_of():
    assert update_formula(expand("y ~ x + z"), "z ~ .") == "z ~ x + z"


def test_terms_match_whatever_the_order_of_their_variables():
    model = expand("y ~ a*b + x")
    assert drop_scope(model, expand("~ b*a")) == ["x"]
    assert add_scope(model, expand("~ x*b*a")) == ["x:b", "x:a"]


def test_a_model_outside_its_scope_is_refused():
    with pytest.raises(ValueError, match="lower scope has term 'b' not included in model"):
        drop_scope(expand("y ~ a"), expand("~ a + b"))
    with pytest.raises(ValueError, match="upper scope does not include model terms 'b', 'c'"):
        add_scope(expand("y ~ a + b + c"), expand("~ a"))


def test_a_model_of_thousands_of_terms():
    names = [f"x{i}" for i in range(3000)]
    smaller = expand(update_formula(expand("y ~ .", names), ". ~ . - x0"))
    assert drop_scope(smaller) == names[1:]
    assert add_scope(smaller, expand("y ~ .", names)) == ["x0"]
