"""What must hold of any tree, and the places where rmle is right and R is not."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal, assert_series_equal

from rmle import (
    formula,
    predict,
    printcp,
    prune,
    residuals,
    rpart,
    rpart_control,
    set_seed,
    summary,
    update,
)
from rmle.trees import splitting, training

REGRESSION, CLASSES = "y ~ x + z + soil", "kind ~ x + z + soil"
STUMP = {"maxdepth": 1, "minsplit": 2, "minbucket": 1, "cp": -1, "xval": 0}


def gini(labels):
    return len(labels) - np.sum(np.bincount(labels) ** 2) / len(labels)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("classes", [2, 4])
def test_the_set_of_levels_is_the_best_of_all(seed, classes, monkeypatch):
    monkeypatch.setattr(splitting, "_SUBSETS_AT_ONCE", 1)
    rng = np.random.default_rng(seed)
    y, f = rng.integers(classes, size=60), rng.permutation(60) % 9
    sets = (
        np.isin(f, chosen) for k in range(1, 5) for chosen in itertools.combinations(range(9), k)
    )
    best = max(gini(y) - gini(y[near]) - gini(y[~near]) for near in sets)
    tree = rpart("factor(y) ~ factor(f)", {"y": y, "f": f}, **STUMP)
    assert tree.splits["improve"].iloc[0] == pytest.approx(best)


@pytest.mark.parametrize("model", [REGRESSION, CLASSES])
def test_whole_weights_act_as_repeated_rows(plants, model):
    counts = np.random.default_rng(1).integers(1, 4, len(plants))
    settings = {"minsplit": 2, "minbucket": 1, "maxdepth": 3, "xval": 0}
    weighted = rpart(model, plants, weights=counts, **settings)
    repeated = rpart(model, plants.loc[plants.index.repeat(counts)], **settings)
    assert_allclose(predict(weighted, plants), predict(repeated, plants))


def test_the_scale_of_the_weights_does_not_matter(plants):
    weights = np.random.default_rng(2).uniform(1, 2, len(plants))
    large, small = (rpart(CLASSES, plants, weights=weights * scale) for scale in (1, 2**-12))
    assert_allclose(predict(small), predict(large))


@pytest.mark.parametrize("model", [REGRESSION, CLASSES])
def test_the_size_of_a_block_does_not_matter(plants, model, monkeypatch):
    gaps = np.random.default_rng(3).uniform(size=(len(plants), 2)) < 0.2
    plants[["x", "z"]] = plants[["x", "z"]].round(1).mask(gaps)
    folds = np.arange(len(plants)) % 4
    together = str(summary(rpart(model, plants, xval=folds)))
    monkeypatch.setattr(training, "_BLOCK", 1)
    assert str(summary(rpart(model, plants, xval=folds))) == together


@pytest.mark.parametrize("n", [1, 300, 6000])
def test_rows_are_sorted_with_the_missing_last(n):
    values = np.random.default_rng(n).choice([np.nan, -1, 0, 0.5, 2], n)
    order, ranks = training.sort_rows(values)
    assert order.tolist() == values.argsort(kind="stable").tolist()
    assert_allclose(values[order], np.sort(values))
    assert ranks.tolist() == np.unique(values, return_inverse=True)[1].tolist()


def test_each_row_of_the_table_is_a_pruning(plants):
    tree = rpart(REGRESSION, plants, cp=0.002)
    for cp, splits, error in tree.cptable.to_numpy()[:, :3]:
        pruned = prune(tree, cp)
        assert len(pruned.frame) == 2 * splits + 1
        assert np.sum(residuals(pruned) ** 2) / tree.frame["dev"][1] == pytest.approx(error)
        assert_series_equal(predict(pruned), predict(pruned, plants))


def test_cross_validation_uses_the_loss_matrix_as_given(plants):
    loss = [[0, 1], [5, 0]]
    tree = rpart("y > 3 ~ x + z", plants, method="class", parms={"loss": loss})
    assert tree.cptable["xerror"][1] == pytest.approx(1)
    assert residuals(tree).sum() == pytest.approx(tree.frame.query("var == '<leaf>'")["dev"].sum())


def test_a_tree_with_no_splits_is_cross_validated(plants):
    n = len(plants)
    table = rpart(REGRESSION, plants, cp=1, xval=n).cptable
    assert table["xerror"].tolist() == pytest.approx([(n / (n - 1)) ** 2])


@pytest.mark.parametrize("seed", range(10))
def test_information_finds_a_pure_split_under_fractional_weights(seed):
    frame = pd.DataFrame({"x": np.arange(40), "y": ["a"] * 25 + ["b"] * 15})
    weights = np.random.default_rng(seed).uniform(size=40)
    tree = rpart("y ~ x", frame, weights=weights, parms={"split": "information"}, xval=0)
    assert tree.frame["n"].tolist() == [40, 25, 15]


def test_one_competitor_is_the_second_best(plants):
    assert_frame_equal(
        rpart("y ~ soil + z + x", plants, maxcompete=1).splits.iloc[:2, :3],
        rpart("y ~ soil + z + x", plants).splits.iloc[:2, :3],
    )


def test_a_perfect_factor_is_no_surrogate():
    frame = pd.DataFrame({"y": [0] * 6 + [1] * 6, "x": range(12), "f": list("aaaaaabbbbbb")})
    assert rpart("y ~ x + f", frame, **STUMP).frame["nsurrogate"][1] == 0
    frame["f"] = list("aaaaababbbbb")
    assert rpart("y ~ x + f", frame, **STUMP).frame["nsurrogate"][1] == 1


def test_an_absent_level_on_a_cut_goes_where_it_is_listed():
    grade = pd.Categorical(list("aacc"), list("abc"), ordered=True)
    tree = rpart("y ~ grade", pd.DataFrame({"y": [0, 0, 1, 1], "grade": grade}), **STUMP)
    assert "2) grade=a,b 2" in str(tree)
    assert predict(tree, {"grade": list("abc")}).tolist() == [0, 0, 1]


def test_neighbouring_floats_are_told_apart():
    frame = pd.DataFrame({"x": [1.0, np.nextafter(1, 2)] * 5, "y": [0, 1] * 5})
    assert predict(rpart("y ~ x", frame, **STUMP), frame).tolist() == [0, 1] * 5


def test_classes_that_do_not_occur_have_no_probability(plants):
    two = predict(rpart(CLASSES, plants, subset='kind != "top"'))
    assert list(two) == ["low", "mid", "top"]
    assert not two["top"].any()
    assert (predict(rpart(CLASSES, plants, subset='kind == "low"'), type="class") == "low").all()


def test_a_constant_response_is_one_leaf(plants):
    for constant in (0, 0.1):
        tree = rpart("k ~ x", plants.assign(k=constant))
        assert len(tree.frame) == 1
        assert_allclose(predict(tree), constant)


def test_kinds_of_prediction_agree(plants):
    tree = rpart(CLASSES, plants)
    probabilities = predict(tree)
    assert probabilities.index.equals(plants.index)
    assert predict(tree, type="class").tolist() == probabilities.idxmax(axis=1).tolist()
    assert (predict(tree, type="vector") == probabilities.to_numpy().argmax(axis=1) + 1).all()
    assert_allclose(predict(tree, type="matrix").iloc[:, 4:7], probabilities)
    own = probabilities.to_numpy()[np.arange(len(plants)), plants.kind.cat.codes]
    assert_allclose(residuals(tree, "pearson"), (1 - own) / own)
    assert_allclose(residuals(tree, "deviance"), -2 * np.log(own))


def test_which_rows_are_dropped(plants):
    plants.loc["p0", "y"] = plants.loc["p1", "x"] = np.nan
    plants.loc["p2", ["x", "z"]] = np.nan
    assert str(rpart("y ~ x + z", plants)).startswith("n=238 (2 observations deleted")
    assert len(predict(rpart("y ~ x + z", plants, na_action="na.omit"))) == 237
    padded = residuals(rpart("y ~ x + z", plants, na_action="na.exclude"))
    assert padded.index[padded.isna()].tolist() == ["p0", "p1", "p2"]


def test_folds_may_be_given_for_rows_that_are_dropped(plants):
    plants.loc["p3", "y"] = np.nan
    folds = np.arange(len(plants)) % 3
    assert_frame_equal(
        rpart(REGRESSION, plants, xval=folds).cptable,
        rpart(REGRESSION, plants.drop("p3"), xval=np.delete(folds, 3)).cptable,
    )


def test_a_fit_is_a_snapshot_that_pickles(plants):
    tree, new = rpart(CLASSES, plants, weights="abs(z)"), plants.copy()
    listing, predicted = str(summary(tree)), predict(tree, new)
    plants.loc[:, ["x", "z"]] = 0.0
    for copy in (tree, pickle.loads(pickle.dumps(tree))):
        assert str(summary(copy)) == listing
        assert_frame_equal(predict(copy, new), predicted)


def test_update_fits_again(plants):
    tree = rpart(REGRESSION, plants, minsplit=60)
    smaller = update(tree, ". ~ . - z", cp=0.05)
    assert formula(smaller) == "y ~ x + soil"
    assert str(smaller) == str(rpart("y ~ x + soil", plants, minsplit=60, cp=0.05))
    assert "data = plants, minsplit = 60, cp = 0.05" in " ".join(str(smaller.call).split())


def test_update_reads_a_loop_variable_anew_and_keeps_to_its_env(plants):
    limit = plants.x.median()
    tree = rpart(REGRESSION, plants, subset="x < limit", xval=0)
    limit = plants.x.quantile(0.9)
    assert len(update(tree, subset="x < limit").where) == (plants.x < limit).sum()
    with pytest.raises(ValueError, match="plants"):
        update(update(tree, env={}), ". ~ . + I(plants$z)")


def test_printcp_prints_once_and_shows_the_call(plants, capsys):
    set_seed(1)
    shown = printcp(tree := rpart("y ~ x", plants, control=rpart_control(cp=0.1, xval=0)))
    assert capsys.readouterr().out == f"{shown}\n"
    assert repr(shown) == ""
    assert_frame_equal(shown.to_frame(), tree.cptable)
    assert str(shown).split("\n")[:6] == [
        "",
        "Regression tree:",
        "rpart(formula = y ~ x, data = plants, control = rpart.control(cp = 0.1, ",
        "    xval = 0))",
        "",
        "Variables actually used in tree construction:",
    ]
