"""What is asked of a fit afterwards takes further passes, and gives the answers of memory."""

import pandas as pd
import pytest

import rmle
from rmle import glm, lm

FORMULA = "y ~ gappy + flag + region + offset(log(z))"


def table(result):
    result = result.compute() if hasattr(result, "compute") else result
    return result.to_frame() if hasattr(result, "to_frame") else pd.DataFrame(result)


VERBS = {
    "anova": lambda fit: rmle.anova(fit, test="Rao"),
    "anova of two": lambda fit: rmle.anova(rmle.update(fit, ". ~ . - region"), fit, test="Rao"),
    "drop1": lambda fit: rmle.drop1(fit, test="LRT"),
    "add1": lambda fit: rmle.add1(fit, "~ . + grade + x", test="LRT"),
    "step": lambda fit: rmle.coef(rmle.step(fit, {"lower": "~ gappy"}, trace=0)),
    "confint": lambda fit: rmle.confint(fit, "gappy"),
    "hatvalues": rmle.hatvalues,
    "cooks_distance": rmle.cooks_distance,
    "rstandard": rmle.rstandard,
    "pearson": lambda fit: rmle.residuals(fit, "pearson"),
    "terms": lambda fit: rmle.predict(fit, type="terms"),
    "se_fit": lambda fit: rmle.predict(fit, type="response", se_fit=True).se_fit,
    "vcovHC": lambda fit: rmle.vcovHC(fit),
    "vcovCL": lambda fit: rmle.vcovCL(fit, cluster="~ firm"),
    "two ways": lambda fit: rmle.vcovCL(fit, cluster="~ firm + size", type="HC1"),
}


@pytest.mark.parametrize("verb", VERBS.values(), ids=VERBS)
def test_glm(claims, streamed, verb):
    fit, expected = (
        glm(FORMULA, "poisson", data, weights="w + 1", subset="k != 0")
        for data in (streamed(claims, [0, 570]), claims)
    )
    pd.testing.assert_frame_equal(table(verb(fit)), table(verb(expected)), rtol=1e-6)


def test_lm(claims, streamed):
    fit, expected = (lm("cost ~ gappy * flag", data) for data in (streamed(claims), claims))
    for verb in (rmle.anova, rmle.drop1, rmle.confint):
        assert str(verb(fit)) == str(verb(expected))
    found, due = (rmle.predict(each, interval="confidence") for each in (fit, expected))
    pd.testing.assert_frame_equal(table(found), due)


def test_a_negative_binomial(claims, streamed, assert_same_fit):
    formula = "round(cost) ~ x + region"
    assert_same_fit(rmle.glm_nb(formula, streamed(claims, [570])), rmle.glm_nb(formula, claims))


def test_models_that_need_all_rows_at_once_say_so(claims, streamed):
    with pytest.raises((ValueError, TypeError), match="memory"):
        rmle.rpart("y ~ x", streamed(claims))
