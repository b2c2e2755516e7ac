import numpy as np
import pandas as pd
import pytest

from rmle import predict, printcp, prune, rpart, rpart_control
from rmle.conditions import RWarning


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        ("y ~ x * z", {}, "interaction terms.*'x:z'"),
        ("y ~ 1", {}, "at least one predictor"),
        ("~ x", {}, "response"),
        ("y ~ x + offset(z)", {}, "offset"),
        ("cbind(y, z) ~ x", {}, "one column"),
        ("y ~ x", {"method": "poisson"}, "'poisson' is not supported"),
        ("y ~ x", {"method": "forest"}, "'method' should be one of"),
        ("soil ~ x", {"method": "anova"}, "'soil' is text"),
        ("y / 0 ~ x", {}, "infinite"),
        ("y ~ x", {"subset": "x > 99"}, "no rows|0 .*cases"),
        ("y ~ x", {"weights": "x"}, "negative weights"),
        ("y ~ x", {"weights": "0 * x"}, "weights are zero"),
        ("y ~ x", {"weights": "ifelse(x > 0, 1, NA)"}, "missing"),
        ("y ~ x", {"minspilt": 3}, "Did you mean 'minsplit'"),
        ("y ~ x", {"control": {"depth": 3}}, "Argument depth not matched"),
        ("y ~ x", {"control": 3}, "rpart_control"),
        ("y ~ x", {"cp": "small"}, "'cp' must be a number"),
        ("y ~ x", {"cp": np.nan}, "'cp' must be a finite number"),
        ("y ~ x", {"minbucket": -1}, "'minbucket'"),
        ("y ~ x", {"maxdepth": 31}, "Maximum depth is 30"),
        ("y ~ x", {"maxdepth": 0}, "at least 1"),
        ("y ~ x", {"xval": [1, 2, 1]}, "Wrong length for 'xval'"),
        ("y ~ x", {"xval": [1] * 240}, "two or more"),
        ("y ~ x", {"cost": [1, 2]}, "Cost vector is the wrong length"),
        ("y ~ x", {"cost": [0]}, "Cost vector must be positive"),
        ("y ~ x", {"parms": {"split": "gini"}}, 'method="class"'),
        ("kind ~ x", {"parms": {"split": "entropy"}}, "'gini', 'information'"),
        ("kind ~ x", {"parms": {"weights": 1}}, "'prior', 'loss', 'split'"),
        ("kind ~ x", {"parms": {"prior": [0.5, 0.5]}}, "Wrong length for priors"),
        ("kind ~ x", {"parms": {"prior": [0.5, 0.5, 0.5]}}, "sum to 1"),
        ("kind ~ x", {"parms": {"prior": [1.5, -0.5, 0]}}, "not negative"),
        ("kind ~ x", {"parms": {"prior": {"low": 0.5, "mdi": 0.3, "top": 0.2}}}, "'mdi'"),
        ("kind ~ x", {"parms": {"prior": [0.5, 0, 0.5]}}, "'mid' must be positive"),
        ("kind ~ x", {"parms": {"loss": np.ones((3, 3))}}, "zero on diagonals"),
        ("kind ~ x", {"parms": {"loss": np.zeros((3, 3))}}, "row of zeros"),
        ("kind ~ x", {"parms": {"loss": [0, 1, 1, 0]}}, "Wrong length for loss"),
    ],
)
def test_a_bad_argument_is_named(plants, model, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rpart(model, plants, **arguments)


def test_a_factor_with_too_many_levels_is_refused_only_where_it_must_be(plants):
    plants["site"] = [f"s{row % 40}" for row in range(len(plants))]
    with pytest.raises(ValueError, match=r"'site' has 40 levels.*26"):
        rpart("kind ~ site", plants)
    for model in ("y ~ site", "factor(y > 1) ~ site", "kind ~ ordered(site)"):
        assert len(rpart(model, plants, xval=0).frame) > 1


def test_settings_out_of_range_get_rs_warnings():
    with pytest.warns(RWarning, match="'xval' supplied is < 0"):
        assert rpart_control(xval=-1).xval == 0
    with pytest.warns(RWarning, match="'usesurrogate' supplied was out of range"):
        assert rpart_control(usesurrogate=3).usesurrogate == 2


def test_control_wins_with_a_warning(plants):
    with pytest.warns(RWarning, match="overrides 'cp'"):
        assert rpart("y ~ x", plants, control={"minbucket": 4}, cp=0.5).control == rpart_control(12)


def test_bad_uses_of_a_tree(plants):
    tree = rpart("y ~ x + soil", plants)
    with pytest.raises(ValueError, match="classification"):
        predict(tree, type="class")
    with pytest.raises(ValueError, match=r"soil.*new level"):
        predict(tree, pd.DataFrame({"x": [0.0], "soil": ["peat"]}))
    with pytest.raises(TypeError, match="se_fit"):
        predict(tree, se_fit=True)
    with pytest.raises(TypeError, match="'cp' must be a number"):
        prune(tree, None)
    with pytest.raises(TypeError, match="needs a tree from rpart"):
        printcp(plants)
