"""Random trees against R's answers, which random_cases.R stores in answers.json."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rmle import predict, prune, rpart, set_seed, summary

ANSWERS = Path(os.environ.get("RPART_ANSWERS", Path(__file__).with_name("answers.json")))
CASES = json.loads(ANSWERS.read_text())


def column(stored):
    values = np.array(stored["values"], dtype=float)
    if stored["levels"]:
        codes = np.nan_to_num(values, nan=-1).astype(int)
        return pd.Categorical.from_codes(codes, stored["levels"], stored["ordered"])
    return pd.array(stored["values"], dtype="boolean") if stored["logical"] else values


def frame(stored):
    return pd.DataFrame({name: column(values) for name, values in stored.items()})


def assert_close(ours, theirs):
    assert_allclose(np.asarray(ours, float), np.asarray(theirs, float), rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["seed"])
def test_a_random_tree_is_rs(case):
    set_seed(case["seed"])
    tree = rpart("y ~ .", frame(case["data"]), **dict(case["settings"]))

    assert str(tree).split("\n") == case["printed"]
    # R does not cross-validate a tree with no splits.
    columns = slice(None) if len(tree.frame) > 1 else slice(3)
    assert_close(tree.cptable.iloc[:, columns], np.array(case["cptable"])[:, columns])
    assert_close(predict(tree, frame(case["new"])), case["predicted"])
    assert tree.where.tolist() == case["where"]
    assert str(prune(tree, case["cp"])).split("\n") == case["pruned"]

    assert str(summary(tree)).split("\n")[-len(case["nodes"]) :] == case["nodes"]
    assert_close(tree.frame["complexity"], case["complexity"])
    if case["splits"]:
        assert_close(tree.splits, case["splits"])
    if case["csplit"]:
        assert tree.csplit[:, : len(case["csplit"][0])].tolist() == case["csplit"]
