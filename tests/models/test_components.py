import pickle

import numpy as np
import pandas as pd
import pytest

from rmle import coef, family, glm, lm, model_matrix, poisson, summary, update


@pytest.fixture
def data():
    columns = {
        "y": [2, 0, np.nan, 4, 3, 7, 1, 5],
        "x": [1, 2, 3, 4, np.nan, 6, 7, 8],
        "f": list("abababab"),
        "o": pd.Categorical(list("llhhllhh"), ["l", "h"], ordered=True),
    }
    return pd.DataFrame(columns, index=list("stuvwxyz"))


def test_a_component_can_be_abbreviated_as_in_r(data):
    fit = glm("y ~ x", poisson, data)
    assert fit.coef.equals(coef(fit))
    assert fit.fitted.equals(fit.fitted_values)
    assert summary(fit).coef.equals(summary(fit).coefficients)
    assert pickle.loads(pickle.dumps(fit)).resid.equals(fit.residuals)


def test_an_unclear_component_is_an_error_with_the_choices(data):
    fit = glm("y ~ x", poisson, data)
    with pytest.raises(AttributeError, match="'df_null', 'df_residual'"):
        _ = fit.df
    with pytest.raises(AttributeError, match="Did you mean 'deviance'"):
        _ = fit.devience


def test_dropped_rows_contrasts_and_matrix(data):
    fit = lm("y ~ x + f + o", data, contrasts={"f": "contr.sum"})
    assert fit.na_action.to_dict() == {"u": 3, "w": 5}
    assert lm("y ~ x", data.dropna()).na_action is None
    assert fit.contrasts == {"f": "contr.sum", "o": "contr.poly"}
    assert fit.x.equals(model_matrix(fit))
    assert family(fit).family == "gaussian"


def test_data_in_the_place_of_the_family_is_named(data):
    with pytest.raises(TypeError, match="data="):
        glm("y ~ x", data)


def test_update_reads_anew_a_variable_that_it_names(data):
    level = "a"
    first = lm("y ~ x", data, subset="f == level")
    level = "b"
    second = update(first, subset="f == level")
    assert set(data.f[second.residuals.index]) == {level}
    assert update(first, ". ~ 1").residuals.index.tolist() == ["s", "w", "y"]


def test_update_keeps_the_local_of_a_function_that_has_returned(data):
    def fit(knot):
        return lm("y ~ pmax(x - knot, 0)", data)

    knot = 99
    wider = update(fit(3), ". ~ . + I(x > knot)")
    assert wider.coefficients.notna().all() and knot == 99
