import contextlib
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rmle.conditions import FormulaError
from rmle.language.deparse import deparse
from rmle.language.nodes import Call, Literal, Symbol, left_chain, symbols
from rmle.language.syntax import MAX_LENGTH, MAX_NESTING, parse


def bracketed(node):
    if not isinstance(node, Call):
        return deparse(node)
    return f"({node.function} {' '.join(map(bracketed, node.args))})"


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("a - b - c", "(- (- a b) c)"),
        ("a ^ b ** c", "(^ a (^ b c))"),
        ("-a^2", "(- (^ a 2))"),
        ("-1:n", "(: (- 1) n)"),
        ("2^-a*b", "(* (^ 2 (- a)) b)"),
        ("a*b %in% c:d", "(* a (%in% b (: c d)))"),
        ("!a == b & c | d", "(| (& (! (== a b)) c) d)"),
        ("y ~ a + b > 1", "(~ y (> (+ a b) 1))"),
        ("-d$x[1]", "(- ([ ($ d x) 1))"),
        ("a[b[1]]", "([ a ([ b 1))"),
        ("np.log(x) + splines::ns(x)", "(+ (np.log x) (splines::ns x))"),
    ],
)
def test_precedence_is_that_of_r(text, tree):
    assert bracketed(parse(text)) == tree


def test_arguments_may_be_named_or_empty():
    args = (Symbol("x"), Symbol(""), Literal(1.0), Literal(False))
    assert parse("x[, 1, drop = FALSE]") == Call("[", args, (None, None, None, "drop"))


def test_nodes_compare_by_meaning_and_not_by_position():
    assert len({parse("f( `x`,1.0 )"), parse("f(x, 1)")}) == 1
    assert len({parse(text) for text in ["1", "1L", "TRUE", "'1'", "`1`", "NA", "`NA`"]}) == 7
    assert parse("f(a = 1)") != parse("f(b = 1)")


@pytest.mark.parametrize("name", ["Sepal.Length", "lambda", "größe", "आयु", ".x", "x_1"])
def test_names_that_need_no_backticks(name):
    assert parse(name) == Symbol(name)
    assert deparse(Symbol(name)) == name


def test_an_error_underlines_the_node_even_after_pickling():
    tree = pickle.loads(pickle.dumps(parse("y ~ x + log(z)")))
    error = tree.args[1].args[1].error("no")
    assert str(error) == "no\n  y ~ x + log(z)\n          ^^^^^^"


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("a and b", "written &"),
        ("not a", "written !"),
        ("x in [1]", "%in%"),
        ("x = 1", "=="),
        ("x<-1", "x < -1"),
        ("x % 2", "%%"),
        ("x // 2", "%/%"),
        ("a < x < b", "do not chain"),
        ("y x", "~ or \\+"),
        ("y ~ my name", "backticks"),
        ("y ~ next", "`next`"),
        ("y ~ x − z", "minus sign"),
        ("y ~ log(x", "never closed"),
        ("y ~ 'x", "never closed"),
        ("y ~ x)", "closes nothing"),
        ("y ~ x +", "must follow '\\+'"),
        ("'\\q'", "escape"),
        ("`+`(a)", "function's name"),
        (" ", "empty"),
    ],
)
def test_mistakes_get_a_hint(text, hint):
    with pytest.raises(FormulaError, match=hint):
        parse(text)


@pytest.mark.parametrize(
    "nest",
    [
        lambda n: "(" * n + "x" + ")" * n,
        lambda n: "f(" * n + "x" + ")" * n,
        lambda n: "-" * n + "x",
        lambda n: "x" + "^x" * n,
        lambda n: "x" + "[1]" * n,
    ],
)
def test_nesting_is_limited(nest):
    assert deparse(parse(nest(MAX_NESTING))) == nest(MAX_NESTING)
    for depth in (MAX_NESTING + 1, 20_000):
        with pytest.raises(FormulaError, match="nested too deeply"):
            parse(nest(depth))


def test_length_is_limited():
    with pytest.raises(FormulaError, match="too long"):
        parse("x" * (MAX_LENGTH + 1))


def test_a_long_sum_is_not_nesting():
    names = [f"x{i}" for i in range(5000)]
    text = " + ".join(names)
    tree = parse(text)
    copy = pickle.loads(pickle.dumps(tree))
    assert copy == tree
    assert hash(copy) == hash(tree)
    assert deparse(copy) == text
    assert symbols(tree) == names
    assert "x4999" in repr(tree)
    first, steps = left_chain(tree)
    assert [first.name] + [step.args[1].name for step in steps] == names


PIECES = [*"xy1.eL_+-*/^:~!&|<>=%$@,()[]{}'\"`\\# \n", "0x", "%in%", "::", "if", "NA", "f(", "\\u"]


@settings(max_examples=1000, derandomize=True, deadline=None, database=None)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_refused_or_survives_deparsing(text):
    tree = None
    with contextlib.suppress(FormulaError):
        tree = parse(text)
    if tree is not None:
        assert deparse(parse(deparse(tree))) == deparse(tree)
