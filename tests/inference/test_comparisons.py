"""Identities and bad input for `anova`, `drop1`, `add1`, `step` and `update`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rmle import (
    AIC,
    Gamma,
    add1,
    anova,
    binomial,
    coef,
    confint,
    drop1,
    extractAIC,
    gaussian,
    glm,
    glm_nb,
    lm,
    poisson,
    quasipoisson,
    step,
    update,
)
from rmle.inference.submodels import MOST_ROWS_FOR_R_STARTS

MODELS = [("y", gaussian()), ("y", Gamma("log")), ("n", poisson()), ("hit", binomial("probit"))]


def simulate(n_rows=80, seed=0):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["x", "z", "u"])
    d["f"], d["g"] = rng.choice(list("abc"), n_rows), rng.choice(list("pq"), n_rows)
    mean = np.exp(1 + 0.5 * d.x + 0.3 * (d.f == "b"))
    d["y"], d["n"] = rng.gamma(6, mean / 6), rng.poisson(rng.gamma(4, mean / 4))
    d["hit"], d["w"] = rng.binomial(1, mean / (3 + mean)), rng.integers(0, 4, n_rows)
    return d.assign(gappy=d.z.where(d.index > 3))


@pytest.fixture
def d():
    return simulate()


@pytest.mark.filterwarnings("ignore:observations with zero weight")
@pytest.mark.parametrize("n_rows", [80, 2 * MOST_ROWS_FOR_R_STARTS])
@pytest.mark.parametrize(("response", "family"), MODELS)
def test_tables_agree_with_separate_fits(response, family, n_rows):
    data = simulate(n_rows, seed=n_rows)
    fit = glm(f"{response} ~ x + I(2 * x) + f + z + offset(u / 9)", family, data, weights="w")

    def deviances(formulas):
        return [update(fit, formula).deviance for formula in formulas]

    dropped = drop1(fit).to_frame()[1:]
    assert list(dropped.Df) == [0, 0, 2, 1]
    assert_allclose(dropped.Deviance, deviances(f"~ . - {t}" for t in dropped.index), rtol=1e-7)
    added = add1(fit, "~ . + g + x:f").to_frame()[1:]
    assert_allclose(added.Deviance, deviances(f"~ . + {t}" for t in added.index), rtol=1e-7)
    prefixes = (f"~ {terms} + offset(u / 9)" for terms in ("1", "x", "x", "x + f", "x + f + z"))
    assert_allclose(anova(fit)["Resid. Dev"], deviances(prefixes), rtol=1e-7)


@pytest.mark.parametrize(
    ("formula", "scope"),
    [("y ~ z + x:g", "~ . + x + g + u"), ("y ~ x - 1", "~ . + f + g"), ("y ~ f:g", "~ . + f + x")],
)
def test_a_candidate_does_not_change_the_coding_of_the_others(d, formula, scope):
    fit = lm(formula, d)
    table = add1(fit, scope).to_frame()
    fits = [fit, *(update(fit, f"~ . + {term}") for term in table.index[1:])]
    assert_allclose(table.RSS, [each.deviance for each in fits])
    assert list(table.Df[1:]) == [each.rank - fit.rank for each in fits[1:]]


def test_every_verb_gives_the_same_score_test_with_an_offset(d):
    small = glm("n ~ x + offset(u / 4)", poisson, d)
    large = update(small, "~ . + f")
    # The gradient and information of the Poisson likelihood, written out.
    x = np.column_stack([np.ones(len(d)), d.x, d.f == "b", d.f == "c"])
    mu = small.fitted_values.to_numpy()
    score = x.T @ (d.n - mu)
    found = [
        add1(small, "f", test="Rao")["Rao score"].iloc[-1],
        drop1(large, "f", test="Rao")["Rao score"].iloc[-1],
        anova(small, large, test="Rao").Rao.iloc[-1],
        anova(large, test="Rao").Rao.iloc[-1],
    ]
    assert_allclose(found, score @ np.linalg.solve(x.T * mu @ x, score), rtol=1e-3)


def test_add1_on_fewer_rows_tests_on_those_rows(d):
    with pytest.warns(UserWarning, match="using the 76/80 rows"):
        table = add1(lm("y ~ x", d), "gappy", test="F")
    assert_allclose(table.to_frame(), add1(lm("y ~ x", d.dropna()), "gappy", test="F").to_frame())


def test_a_file_gives_the_answers_of_a_frame(d, tmp_path):
    pytest.importorskip("pyarrow")
    d.to_parquet(path := tmp_path / "d.parquet", row_group_size=30)

    def answers(data):
        fit = glm("n ~ x + f + z", poisson, data)
        return np.concatenate(
            [
                anova(update(fit, "~ x"), fit, test="Rao").Rao[1:],
                add1(fit, "~ . + g").AIC,
                step(fit, trace=0).anova.AIC,
                confint(fit, "x"),
                [glm_nb("n ~ x", data).theta],
            ]
        )

    assert_allclose(answers(path), answers(d), rtol=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_step_ends_where_no_single_change_is_better(seed):
    upper = "~ (x + z + f + g)^2"
    final = step(glm("n ~ u", poisson, simulate(seed=seed)), f"{upper} + u", trace=0)
    assert drop1(final).AIC.argmin() == add1(final, f"{upper} + u").AIC.argmin() == 0
    assert final.anova.AIC.is_monotonic_decreasing
    assert final.anova.AIC.iloc[-1] == pytest.approx(AIC(final))


def test_step_keeps_to_its_limits(d):
    fit = lm("y ~ x + z + u + g", d)
    assert "z" in step(fit, {"lower": "~ z"}, k=9, trace=0).terms.labels
    assert len(step(fit, steps=1, k=9, trace=0).terms.labels) == 3
    assert step(fit, direction="forward", k=9, trace=0).formula == fit.formula
    final = step(fit, k=9, trace=0, keep=lambda model, aic: aic)
    assert final.keep == list(final.anova.AIC)
    assert fit.anova is None


def test_a_fit_outlives_the_function_that_made_it(d):
    def make():
        noise, weights = d.z.to_numpy() * 2, d.w + 1  # noqa: F841
        return lm("y ~ x + noise", d, weights=weights)

    expected = coef(lm("y ~ x + f", d, weights="w + 1"))
    assert_allclose(coef(update(make(), "~ . - noise + f")), expected)
    assert step(make(), "~ . + f", trace=0).formula == "y ~ x + noise + f"


def test_an_unpickled_fit_takes_its_data_again(d):
    fit = pickle.loads(pickle.dumps(lm("y ~ 1", d)))
    with pytest.raises(ValueError, match="pass data="):
        add1(fit, "x")
    assert step(fit, "~ x", trace=0, data=d).formula == "y ~ x"


def test_update_sheds_what_belonged_to_the_old_terms(d):
    fit = glm("n ~ x + f", poisson, d, start=[1, 0, 0, 0], contrasts={"f": "contr.sum"})
    smaller = update(fit, "~ . - f")
    assert list(coef(smaller).index) == ["(Intercept)", "x"]
    assert list(coef(update(smaller, "~ . + f")).index[2:]) == ["f1", "f2"]


def test_the_same_rows_may_come_in_any_order_or_numbering(d):
    expected = anova(lm("y ~ x", d.dropna()), lm("y ~ x + gappy", d)).F.iloc[1]
    for data in (d.dropna().sample(frac=1, random_state=1), d.dropna().reset_index()):
        found = anova(lm("y ~ x", data), lm("y ~ x + gappy", d)).F.iloc[1]
        assert found == pytest.approx(expected)


def test_other_rows_with_the_same_responses_are_refused(d):
    d["hit"] = np.tile([0, 1], 40)
    fits = (glm("hit ~ x", binomial, d, subset=rows) for rows in (d.index < 40, d.index >= 40))
    with pytest.raises(ValueError, match="only model 1 has the rows '0', '1'"):
        anova(*fits)


def test_another_response_is_left_out_with_a_warning(d):
    with pytest.warns(UserWarning, match=r"response '\"log\(y\)\"' removed"):
        table = anova(lm("y ~ x", d), lm("log(y) ~ x + z", d))
    assert list(table.to_frame().index) == ["x", "Residuals"]


BAD_CALLS = {
    "80 rows and model 2 has 76": lambda d: anova(lm("y ~ x", d), lm("y ~ gappy", d)),
    "positive weight": lambda d: anova(lm("y ~ x", d), lm("y ~ x + z", d, weights="w")),
    "response differ": lambda d: anova(lm("y ~ x", d), lm("y ~ x", d.assign(y=d.y + 1))),
    "different scales": lambda d: anova(glm("n ~ x", poisson, d), glm_nb("n ~ x", d)),
    'write test="Chisq"': lambda d: anova(glm("n ~ x", poisson, d), "Chisq"),
    "one order": lambda d: anova(
        glm("n ~ x", poisson, d), glm("n ~ x + z", poisson, d[::-1]), test="Rao"
    ),
    "'test' should be one of": lambda d: drop1(lm("y ~ x", d), test="Rao"),
    "'zz' is not one of 'x', 'z'": lambda d: drop1(lm("y ~ x + z", d), "zz"),
    "no terms in scope": lambda d: add1(lm("y ~ x", d), "~ ."),
    "object 'zz' not found": lambda d: add1(lm("y ~ x", d), "~ . + zz"),
    "does not include model term 'z'": lambda d: step(lm("y ~ x + z", d), "~ x"),
    "not 'top'": lambda d: step(lm("y ~ x", d), {"top": "~ x"}),
    "'- gappy' goes from 76 rows to 80": lambda d: step(lm("y ~ x + gappy", d), k=9, trace=0),
    "AIC is not defined": lambda d: step(glm("n ~ x", quasipoisson, d)),
    "AIC is -infinity": lambda d: step(lm("y ~ x + z", d[:3])),
    "'k' must be a number": lambda d: extractAIC(lm("y ~ x", d), k="log(n)"),
    "no method for an object of type 'DataFrame'": drop1,
    "as in data=": lambda d: update(lm("y ~ x", d), d),
}


@pytest.mark.parametrize("message", BAD_CALLS)
def test_bad_input_is_named(d, message):
    with pytest.raises((ValueError, TypeError), match=message):
        BAD_CALLS[message](d)


@pytest.mark.parametrize("scope", ["~ x + z + f + g", "~ (x + z + f + g)^2"])
@pytest.mark.parametrize("family", [gaussian, poisson])
def test_each_forward_step_is_the_best_line_of_a_fresh_add1(scope, family):
    rng = np.random.default_rng(5)
    d = pd.DataFrame(rng.normal(size=(300, 2)), columns=["x", "z"])
    d["f"], d["g"] = rng.choice(list("abc"), 300), rng.choice(list("pq"), 300)
    d["y"] = rng.poisson(np.exp(1 + d.z / 2 + (d.g == "p") * (1 + d.x / 3) + (d.f == "a") / 4))
    fit = glm("y ~ 1", family, d)
    path = step(fit, scope, direction="forward", trace=0).anova
    assert len(path) > 4
    for change, aic in zip(path["Step"].iloc[1:], path["AIC"].iloc[1:]):
        table = add1(fit, scope)["AIC"]
        assert (f"+ {table.idxmin()}", table.min()) == (change, pytest.approx(aic))
        fit = update(fit, f"~ . {change}")
