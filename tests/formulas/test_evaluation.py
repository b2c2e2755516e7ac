"""Where names come from, the caller's functions, new data and the wording of errors."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest

from rmle import add1, coef, fitted, lm, model_matrix, predict, residuals, step, update
from rmle.conditions import FormulaError, RWarning

RNG = np.random.default_rng(8)
D = pd.DataFrame(
    {
        "y": RNG.normal(size=30),
        "x": RNG.normal(size=30),
        "income": RNG.uniform(1, 9, 30),
        "g": list("abc") * 10,
    }
)


def columns(formula, data=D, **env):
    return model_matrix(f"~ 0 + {formula}", data, env=env).to_numpy()


def test_the_data_come_before_the_callers_variables():
    x, power, my_shift = "not this", 3, 2  # noqa: F841
    np.testing.assert_allclose(
        model_matrix("~ 0 + I(x^power + my.shift)", D), D[["x"]].to_numpy() ** 3 + 2
    )


@pytest.mark.parametrize(
    "term", ["D$x", "D[['x']]", "D[, 'x']", "D[, 2]", "D[[2]]", "D$x[1:nrow(D)]", "box$frame$x"]
)
def test_a_column_of_the_callers_frame(term):
    np.testing.assert_array_equal(columns(term, None, D=D, box={"frame": D}), D[["x"]])


def test_several_columns_of_a_frame_are_a_matrix():
    matrix = model_matrix("~ 0 + as.matrix(D[, c('x', 'income')])")
    assert matrix.columns[1] == 'as.matrix(D[, c("x", "income")])income'
    with pytest.raises(FormulaError, match="only numbers, unlike its column 'g'"):
        model_matrix("~ D")


def test_rows_and_columns_of_a_frame():
    np.testing.assert_array_equal(columns("D[-1, 'x']", None, D=D), D[["x"]][1:])
    np.testing.assert_array_equal(columns("D[1:9, 2:3]", None, D=D), D[["x", "income"]][:9])


def test_the_columns_of_a_new_matrix_are_matched_by_name():
    model = lm("y ~ scale(X)", {"y": D["y"], "X": D[["x", "income"]]})
    np.testing.assert_allclose(predict(model, {"X": D[["income", "x"]]}), fitted(model))


def test_results_of_another_fit_are_variables_and_the_fit_is_not_kept():
    first = lm("y ~ x + g", D)
    second = lm(
        "I(resid(first)^2) ~ fitted(first) + I(first$fitted.values^2)", env={"first": first}
    )
    by_hand = {"u": residuals(first) ** 2, "f": fitted(first)}
    np.testing.assert_allclose(coef(second), coef(lm("u ~ f + I(f^2)", by_hand)))
    saved = pickle.dumps(second)
    assert b"y ~ x + g" not in saved
    assert len(coef(update(pickle.loads(saved), ". ~ fitted(first)", env={}))) == 2


@pytest.mark.parametrize(
    "term",
    ["secret", "np.log(x)", "D$x", "D[['x']]", "touch(x)", "print(x)", "base::touch(x)", "nrow(D)"],
)
def test_an_empty_env_reaches_nothing_of_the_callers(term):
    secret, touched = np.ones(30), []  # noqa: F841
    touch = touched.append  # noqa: F841
    with pytest.raises(FormulaError, match=r"not found|could not find"):
        lm(f"y ~ {term}", D, env={})
    assert not touched


@pytest.mark.parametrize("term", ["m$`_call`", "m$.call", "m.__class__(x)", "`np._core.abs`(x)"])
def test_private_attributes_are_never_reached(term):
    with pytest.raises(FormulaError, match=r"no component|could not find"):
        lm(f"y ~ {term}", D, env={"m": lm("y ~ x", D), "np": np})


@pytest.mark.parametrize(
    "term",
    [
        "I(x - mean(x))",
        "I(x / sd(x) - x[1])",
        "I(x > sort(x)[10])",
        "cut(x, 3)",
        "cut(x, quantile(x), include.lowest = TRUE)",
        "c(scale(x))",
        "ave(x, g)",
        "as.numeric(reorder(g, x))",
        "as.numeric(factor(g))",
        "rates[factor(g)]",
        "I(x - np.mean(x))",
        "np.digitize(x, rates)",
        "shifted(x, settings)",
    ],
)
def test_a_prediction_does_not_depend_on_the_other_new_rows(term):
    env = {
        "np": np,
        "rates": np.array([-0.5, 0.1, 0.7]),
        "settings": {"by": 2},
        "shifted": lambda x, settings: x + settings["by"],
    }
    model = lm(f"y ~ {term}", D, env=env)
    for rows in ([4], [20, 2]):
        np.testing.assert_allclose(predict(model, D.iloc[rows]), fitted(model).iloc[rows])


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x - x.mean(),
        lambda x: np.minimum(x, np.quantile(x, 0.99)),
        lambda x: np.roll(x, 1),
        lambda x: pd.Series(x).rank(),
        lambda x: pd.qcut(x, 3),
        np.cumsum,
    ],
)
def test_a_function_of_the_other_rows_is_fitted_but_not_predicted(function):
    model = lm("y ~ mine(x)", D, env={"mine": function})
    with pytest.raises(ValueError, match=r"mine\(\) for a row depends on the other rows"):
        predict(model, D[:5])


def test_a_dependence_that_only_the_new_rows_show_is_refused_too():
    model = lm("y ~ fill(x)", D, env={"fill": lambda x: pd.Series(x).fillna(pd.Series(x).mean())})
    np.testing.assert_allclose(predict(model, D[:5]), fitted(model)[:5])
    with pytest.raises(ValueError, match=r"fill\(\) for a row depends on the other rows"):
        predict(model, {"x": [1, None, 5]})


def test_a_function_cannot_change_the_data():
    def double(x):
        x *= 2
        return x

    np.testing.assert_array_equal(columns("double(x) + x", double=double), D[["x", "x"]] * [2, 1])


@pytest.mark.parametrize(
    ("term", "message", "marked"),
    [
        ("log(incme)", "object 'incme' not found. Did you mean 'income'?", "incme"),
        ("Income", "object 'Income' not found. Did you mean 'income'?", "Income"),
        ("sqr(x)", "could not find function \"sqr\". Did you mean 'sqrt'?", "sqr(x)"),
        ("Incom(x)", "Did you mean 'Income'?", "Incom(x)"),
        ("np.log(x)", "Did you mean 'log'?", "np.log(x)"),
        ("lag(x)", "dplyr::lag(x) does", "lag(x)"),
        ("I(x - mean(x, 0.1))", "and 'na.rm' by name", "mean(x, 0.1)"),
        ("I(1 + log(g))", "this is text with the value 'a'", "log(g)"),
        ("ns(x, df = 2.5)", "'df' must be one whole number, not 2.5", "ns(x, df = 2.5)"),
        ("cut(x, 3, rigt = F)", "does not support 'rigt'", "cut(x, 3, rigt = F)"),
        ("I(D$incom)", "'D' has no column 'incom'. Did you mean 'income'?", "D$incom"),
        ("I(Income(x))", "Income() raised ZeroDivisionError", "Income(x)"),
        ("grepl('(a+)+$', g)", "is not supported", "grepl('(a+)+$', g)"),
    ],
)
def test_an_error_marks_its_place_and_gives_a_way_out(term, message, marked):
    with pytest.raises(FormulaError) as caught:
        lm(f"y ~ x + {term}", D, env={"Income": lambda x: 1 / 0, "D": D})
    problem, shown, marks = str(caught.value).split("\n")
    assert message in problem
    assert shown[marks.index("^") : len(marks)] == marked


def test_knots_on_the_boundary_leave_a_basis_that_sums_to_one():
    np.testing.assert_allclose(columns("bs(x, knots = quantile(x), intercept = TRUE)").sum(1), 1)


def test_a_logical_matches_the_levels_zero_and_one():
    np.testing.assert_array_equal(columns("factor(x > 0, 0:1)")[:, 1], D["x"] > 0)


def test_a_new_level_is_an_error_and_a_missing_one_is_missing():
    model = lm("y ~ factor(g)", D)
    assert np.isnan(predict(model, {"g": [None, "a"]})).tolist() == [True, False]
    with pytest.raises(ValueError, match="new level 'z'"):
        predict(model, {"g": ["z"]})


def test_contrasts_go_with_the_levels_that_are_dropped():
    with pytest.warns(RWarning, match=r"contrasts dropped from factor C\(factor\(g\), sum\)"):
        model = lm("y ~ C(factor(g), sum)", D, subset="g != 'a'")
    assert coef(model).index[1] == "C(factor(g), sum)c"


def test_pickle_names_the_function_that_it_cannot_save():
    def local(x):
        return x + 1

    env = {"hinge": lambda x, *, at=0: np.maximum(x, at), "local": local}
    failures = (pickle.PicklingError, AttributeError)
    with pytest.raises(failures, match=r"\.local"):
        pickle.dumps(lm("y ~ local(x)", D, env=env))
    fit = lm("y ~ hinge(x)", D, env=env)
    with pytest.raises(failures, match=r"hinge\(\) in the formula is a lambda; define it"):
        pickle.dumps(fit)
    pd.testing.assert_series_equal(coef(update(copy.deepcopy(fit))), coef(fit))


@pytest.mark.parametrize("term", ["secret", "np.exp(x)", "D$income", "D[, 3]", "I(x^nrow(D))"])
def test_a_fit_given_env_never_looks_at_a_later_caller(term):
    secret = D.income.to_numpy()  # noqa: F841
    closed = lm("y ~ x", D, env={})
    for fit in (closed, update(closed, ". ~ 1"), pickle.loads(pickle.dumps(closed))):
        with pytest.raises(FormulaError, match=r"not found|could not find"):
            update(fit, f". ~ . + {term}")
        with pytest.raises(FormulaError, match=r"not found|could not find"):
            add1(fit, f"~ . + {term}")
        with pytest.raises(FormulaError, match=r"not found|could not find"):
            step(fit, f"~ . + {term}", trace=0)


@pytest.mark.parametrize("term", ["income", "income[1]", "I(x * nrow(income))"])
def test_a_column_that_a_pickle_left_out_is_not_taken_from_the_caller(term):
    income = D[["income"]]  # noqa: F841
    fit = pickle.loads(pickle.dumps(lm("y ~ x", D)))
    with pytest.raises(FormulaError, match=r"'income' is not in this fit.*data="):
        update(fit, f". ~ . + {term}")


@pytest.mark.parametrize("index", [range(30), range(30, 0, -1), [f"r{i}" for i in range(30)]])
def test_an_index_as_subset_picks_rows_by_label(index):
    data = D.set_axis(index)
    fit = lm("y ~ x", data, subset=data.index[data.g == "b"])
    pd.testing.assert_series_equal(fitted(update(fit)), fitted(lm("y ~ x", data[data.g == "b"])))
    with pytest.raises(ValueError, match=r"'subset' is a pandas Index.*isin"):
        lm("y ~ x", data, subset=pd.Index([99]))


def test_the_index_is_no_column():
    with pytest.raises(FormulaError, match=r"'x' not found. It is the index.*reset_index"):
        lm("y ~ x", D.set_index("x"))
