"""Past a limit a formula is refused by name, in little memory; and no input crashes it."""

import random
import re
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest

from rmle import lm, predict
from rmle.formulas.functions import FUNCTIONS

N = 150_000
ROWS = np.arange(N)
TALL = pd.DataFrame(
    {"y": np.cos(ROWS), "x": np.sin(ROWS), "id": ROWS, "a": ROWS % 997, "b": ROWS % 991}
).assign(name=[f"n{row}" for row in range(N)])
TOO_LARGE = [
    "name",
    "factor(id)",
    "factor(x)",
    "factor(name)",
    "as.character(x)",
    "factor(as.character(x))",
    "paste(id, a)",
    "paste(a, b)",
    "factor(a):factor(b)",
    "interaction(a, b)",
    "poly(x, 1e+09)",
    "poly(x, 900)",
    "poly(x, a, b, id, degree = 40)",
    "ns(x, 1e+09)",
    "ns(x, 999)",
    "bs(x, knots = id)",
    "bs(x, degree = 900)",
    "cut(x, 1e+09)",
    "cut(x, id)",
    "rep(1, 1e+12)",
    "rep(x, id)",
    "rep(x, each = 1e+06)",
    "seq(0, 1, 1e-12)",
    "seq_len(1e+12)",
    "I(1:1e+12)",
    "gl(1e+06, 1e+06)",
    "C(factor(a), contr.sum(1e+06))",
    "diff(x, 1, 1e+09)",
]


@pytest.mark.parametrize("term", TOO_LARGE)
def test_a_term_past_a_limit_is_named_before_memory_is_taken(term):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=re.escape(term)):
            lm(f"y ~ {term}", TALL)
        assert tracemalloc.get_traced_memory()[1] < 60e6
    finally:
        tracemalloc.stop()


def test_all_interactions_of_many_columns_are_refused():
    wide = pd.DataFrame(np.ones((3, 40))).add_prefix("x")
    with pytest.raises(ValueError, match=r"too many terms(.|\n)*\(\.\)\^9"):
        lm("x0 ~ (.)^9", wide)


SMALL = pd.DataFrame(
    {
        "y": np.cos(range(12)),
        "x": np.sin(range(12)),
        "k": [1, 2, 3, np.nan] * 3,
        "s": ["a", "b", None] * 4,
        "f": pd.Categorical(list("uv") * 6),
        "o": pd.Categorical(list("pqr") * 4, ordered=True),
        "b": [True, False, False] * 4,
        "t": pd.date_range("2020-01-01", periods=12, tz="Europe/Paris"),
    }
)
ENV = {"M": np.arange(24.0).reshape(12, 2), "d": SMALL, "g": lambda *x, **k: x[0], "e": object()}
VALUES = (
    "0 1 2 3 -1 0.5 1e300 Inf NA NaN NULL TRUE F 'a' '' '%Y' '2020-01-05' 1:3 c(0,2) x[x>9] "
    "as.Date(t) scale(x) d$x d[,2] d[1:2,] M[,1] mean sum"
)
ATOMS = [*SMALL, *SMALL, *ENV, *VALUES.split(), ""]
TAGS = "degree df knots levels labels exclude na.rm base by each length.out FUN sep format"
OPERATORS = "+ - * / ^ %% %/% %in% %*% : == < >= & | $"
# What Python and numpy say when a check is missing.
UNHELPFUL = re.compile(
    "broadcast|unsupported operand|has no len|not subscriptable|ambiguous|unpack|NoneType|ufunc"
    "|cannot convert|zero-size|reshape|axis|not iterable|unhashable|format string|format code"
)


def expression(draw, depth):
    if depth == 0 or draw.random() < 0.3:
        return draw.choice(ATOMS)
    parts = [expression(draw, depth - 1) for _ in range(draw.choice([0, 1, 1, 1, 2, 2, 3]))]
    if len(parts) == 2 and draw.random() < 0.4:
        return f"({parts[0]} {draw.choice(OPERATORS.split())} {parts[1]})"
    if parts and draw.random() < 0.1:
        return f"{parts[0]}[{', '.join(parts[1:])}]"
    if parts and draw.random() < 0.2:
        parts[-1] = f"{draw.choice(TAGS.split())} = {parts[-1]}"
    name = draw.choice([*sorted(FUNCTIONS), "g", "g", "g"])
    return f"{name if '::' in name else f'`{name}`'}({', '.join(parts)})"


def fault_in(formula):
    """What is wrong with the way that `formula` fails, if anything is."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        warnings.simplefilter("error", RuntimeWarning)
        try:
            predict(lm(formula, SMALL, env=ENV), SMALL[:2])
        except (ValueError, TypeError) as error:
            return str(error) if UNHELPFUL.search(str(error)) else None
        except Exception as error:
            return repr(error)
    return None


def random_formulas(seed, count):
    draw = random.Random(seed)
    for _ in range(count):
        formula = f"y ~ I({expression(draw, 2)})"
        if draw.random() < 0.2:
            at = draw.randrange(len(formula))
            formula = formula[:at] + draw.choice("()[],~.`'\"$=é\\ \n") + formula[at + 1 :]
        yield formula


def test_any_formula_is_fitted_or_refused_in_words_of_our_own():
    faults = {formula: fault_in(formula) for formula in random_formulas(1, 2000)}
    assert not {formula: fault for formula, fault in faults.items() if fault}
