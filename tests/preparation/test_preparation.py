"""The exported functions give what the same calls give in a formula, as pandas objects."""

import numpy as np
import pandas as pd
import pytest

import rmle
from rmle import (
    contr_helmert,
    contr_poly,
    contr_SAS,
    contr_sum,
    contr_treatment,
    cut,
    droplevels,
    factor,
    gl,
    interaction,
    levels,
    model_matrix,
    relevel,
    scale,
)

RNG = np.random.default_rng(2)
D = pd.DataFrame(
    {"x": RNG.normal(size=12), "k": [10, 2, 33] * 4, "s": list("bA") * 6}, RNG.permutation(12) + 50
)


@pytest.mark.parametrize(
    ("name", "column", "settings", "written"),
    [
        ("factor", "k", {}, ""),
        ("factor", "k", {"levels": [33, 2, 10], "labels": "L"}, ", c(33, 2, 10), 'L'"),
        ("ordered", "k", {}, ""),
        ("relevel", "s", {"ref": "b"}, ", 'b'"),
        ("cut", "x", {"breaks": 2}, ", 2"),
        ("scale", "x", {"center": False}, ", FALSE"),
        ("poly", "x", {"degree": 3}, ", 3"),
        ("ns", "x", {"df": 3}, ", 3"),
        ("bs", "x", {"knots": [0.0], "degree": 2}, ", knots = 0, degree = 2"),
    ],
)
def test_outside_a_formula_is_as_inside(name, column, settings, written):
    made = getattr(rmle, name)(D[column], **settings)
    assert made.index.equals(D.index)
    inside, call = (
        model_matrix(f"~ {name}({column}{written})", D),
        f"{name}({column}{written})".replace("'", '"'),
    )
    outside = model_matrix("~ made", D)
    np.testing.assert_allclose(outside, inside)
    assert [each.replace("made", call) for each in outside] == list(inside)


def test_levels_are_strings_in_the_order_of_r():
    assert levels(factor(D["k"])) == ["2", "10", "33"]
    assert levels(factor(["B", "a", None, "A"])) == ["a", "A", "B"]
    assert levels(factor([True, False])) == ["FALSE", "TRUE"]
    assert levels(factor(["u", None], exclude=[])) == ["u", "NA"]
    assert levels(factor(["only"])) == ["only"]
    assert levels(relevel(factor(D["k"]), 3)) == ["33", "2", "10"]
    assert levels(interaction(D["s"], D["k"] > 5)) == ["A.FALSE", "b.FALSE", "A.TRUE", "b.TRUE"]


def test_what_has_no_index_is_assigned_by_position():
    filled = D.assign(block=gl(2, 3, 12, labels=["lo", "hi"]), z=scale(D["x"].to_numpy()))
    assert filled["block"].tolist() == (["lo"] * 3 + ["hi"] * 3) * 2
    np.testing.assert_allclose(filled["z"], (D["x"] - D["x"].mean()) / D["x"].std())


def test_cut_takes_breaks_with_an_index_of_their_own():
    halves = cut(D["k"], D["k"].quantile([0, 0.5, 1]), include_lowest=True)
    assert levels(halves) == ["[2,10]", "(10,33]"]
    assert cut([1, 5, 9], [0, 4, 8], labels=False).tolist()[:2] == [1, 2]


def test_droplevels_of_a_frame_leaves_the_original():
    whole = D.assign(k=factor(D["k"]))
    part = whole[D["k"] != 10]
    assert levels(droplevels(part)["k"]) == ["2", "33"]
    assert levels(part["k"]) == ["2", "10", "33"]


def test_columns_in_different_orders_are_refused():
    with pytest.raises(ValueError, match="another order"):
        interaction(D["s"], D["k"].sort_values())


def test_contrast_tables():
    assert contr_sum(3).to_numpy().tolist() == [[1, 0], [0, 1], [-1, -1]]
    assert contr_helmert(3).to_numpy().tolist() == [[-1, -1], [1, -1], [0, 2]]
    assert contr_SAS(3).to_numpy().tolist() == [[1, 0], [0, 1], [0, 0]]
    named = contr_treatment(["a", "b", "c"], base=2)
    assert (list(named.index), list(named)) == (["a", "b", "c"], ["a", "c"])
    assert list(contr_poly(5)) == [".L", ".Q", ".C", "^4"]
    np.testing.assert_allclose(contr_poly(5).T @ contr_poly(5), np.eye(4), atol=1e-14)


@pytest.mark.parametrize("choice", [contr_sum, contr_sum(3), contr_sum(3).to_numpy()])
def test_contrasts_serve_a_model(choice):
    data = D.assign(k=factor(D["k"]))
    pd.testing.assert_frame_equal(
        model_matrix("~ k", data, {"k": choice}), model_matrix("~ k", data, {"k": "contr.sum"})
    )


@pytest.mark.parametrize("n", [2, 7, 50, 95])
def test_polynomial_contrasts_stay_orthonormal(n):
    table = np.column_stack([np.full(n, n**-0.5), contr_poly(n)])
    np.testing.assert_allclose(table.T @ table, np.eye(n), atol=1e-14)
    assert (table[-1] > 0).all()
    assert (np.diff(table[:, 1]) > 0).all()
