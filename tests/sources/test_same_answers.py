"""Only `data=` changes: Parquet files and Dask frames give what a frame in memory gives."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

import rmle
from rmle import coef, glm, lm, summary
from rmle.conditions import RWarning

MODELS = [
    ("y ~ x + region + size + grade + flag", {"family": "poisson"}),
    ("y ~ gappy * region + offset(log(z))", {"family": "quasipoisson", "weights": "z"}),
    ("y ~ x", {"family": "poisson", "weights": "w", "offset": "z / 10"}),
    ("cost ~ poly(x, 2) + scale(z) + I(k - mean(k))", {"family": rmle.Gamma("log")}),
    ("cost ~ ns(x, 3) + bs(z, 4)", {"subset": "gappy > -1 & region != 'Centre'"}),
    ("sold ~ factor(k) + cut(z, 3) + I(x > median(x))", {"family": "binomial"}),
    ("cbind(w, y) ~ relevel(size, 'large') + as.numeric(grade)", {"family": "binomial"}),
    ("y ~ . - gappy - sold - region", {"family": "poisson"}),
    ("y ~ x + z + I(x - 2 * z) + flag + I(!flag)", {"family": "poisson"}),
    ("cost ~ I(z + 2000) + I((z + 2000)^2) + I((z + 2000)^3) - 1", {}),
    ("y ~ 1", {"family": "poisson"}),
]


@pytest.mark.parametrize(("formula", "arguments"), MODELS, ids=[model[0] for model in MODELS])
def test_glm(claims, streamed, assert_same_fit, formula, arguments):
    fit = glm(formula, data=streamed(claims), **arguments)
    assert_same_fit(fit, glm(formula, data=claims, **arguments))


def test_lm(claims, streamed, assert_same_fit):
    fits = [lm("cost ~ x * region", data, weights="z") for data in (streamed(claims), claims)]
    assert_same_fit(*fits)
    assert fits[0].xlevels["region"][0] == "Centre"


@pytest.mark.parametrize("seed", range(3))
def test_any_partitioning(claims, streamed, assert_same_fit, seed):
    rng = np.random.default_rng(seed)
    cuts = np.sort(rng.integers(0, len(claims), rng.integers(0, 12))).tolist()
    formula = "y ~ gappy + region + factor(firm)"
    fit = glm(formula, "poisson", streamed(claims, cuts))
    assert_same_fit(fit, glm(formula, "poisson", claims))


def test_a_large_factor_that_is_held_as_codes(claims, streamed, assert_same_fit):
    many = pd.concat([claims] * 40, ignore_index=True).sort_values("firm", ignore_index=True)
    formula = "y ~ gappy * region + factor(firm) + I(firm > 9)"
    fit = glm(formula, "poisson", streamed(many, [1, 3000]))
    assert fit.observations.layout.slots
    assert_same_fit(fit, glm(formula, "poisson", many))


def test_a_fit_so_small_that_its_residuals_are_listed(claims, streamed, assert_same_fit):
    fits = [lm("cost ~ x", data, subset="z < 1.06") for data in (streamed(claims), claims)]
    assert 0 < fits[1].df_residual <= 5
    assert_same_fit(*fits)


def fit_and_warnings(*arguments, **keywords):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RWarning)
        return glm(*arguments, **keywords), [str(warning.message) for warning in caught]


@pytest.mark.parametrize(
    ("formula", "arguments", "warning"),
    [
        ("I(y * (region != 'east')) ~ x + region", {"family": "poisson"}, "regioneast is infinite"),
        ("I(x > 0.5) ~ x", {"family": "binomial"}, "No finite maximum"),
        ("I(y * (z > 4)) ~ z", {"family": rmle.poisson("identity")}, "boundary"),
        ("sold ~ x", {"family": "binomial", "start": [30, -40]}, ""),
        ("cost ~ log(x)", {}, "NaNs produced"),
    ],
)
def test_hard_fits(claims, streamed, formula, arguments, warning):
    fit, warned = fit_and_warnings(formula, data=streamed(claims, [200]), **arguments)
    expected, due = fit_and_warnings(formula, data=claims, **arguments)
    assert warned == due
    assert warning in " ".join(warned)
    assert (fit.iter, fit.infinite) == (expected.iter, expected.infinite)
    pd.testing.assert_series_equal(coef(fit), coef(expected), rtol=1e-5)


@pytest.mark.parametrize(
    ("formula", "arguments"),
    [
        ("I(y - 100 * (z == max(z))) ~ gappy + region", {"family": "poisson", "subset": "k > -9"}),
        ("y ~ log(z - min(z))", {}),
        ("y ~ gappy", {"na_action": "na.fail"}),
        ("y ~ x + I(gappy * NA)", {}),
        ("y ~ x", {"subset": "z > 10"}),
        ("y ~ regoin", {}),
    ],
)
def test_errors_read_the_same(claims, streamed, formula, arguments):
    claims["gappy"] = claims.gappy.mask(claims.z == claims.z.max(), 0)
    claims.index = [f"case{i}" for i in range(len(claims))]
    messages = set()
    for data in (streamed(claims), claims):
        with pytest.raises(ValueError) as raised:
            glm(formula, data=data, **arguments)
        messages.add(str(raised.value))
    assert len(messages) == 1


def test_categories_that_differ_between_partitions(claims, as_parquet, assert_same_fit):
    import dask.dataframe as dd

    folder = as_parquet(claims, [250, 450])
    for path in folder.iterdir():
        pd.read_parquet(path).astype({"region": "category"}).to_parquet(path)
    expected = glm("y ~ region", "poisson", claims)
    unknown = dd.from_pandas(claims, npartitions=5).astype({"region": "category"})
    for data in (folder, dd.read_parquet(folder), unknown):
        assert_same_fit(glm("y ~ region", "poisson", data), expected)


def test_ordered_levels_that_conflict(claims, as_parquet):
    folder = as_parquet(claims)
    claims["grade"] = claims.grade.cat.reorder_categories(["hi", "mid", "lo"])
    claims.to_parquet(folder / "more.parquet")
    with pytest.raises(ValueError, match="different orders"):
        lm("y ~ grade", folder)
    fit = lm("y ~ ordered(grade, levels = c('lo', 'mid', 'hi'))", folder)
    assert fit.rank == 3


def test_a_callers_function(claims, streamed, assert_same_fit):
    env = {"np": np, "cap": lambda x, top: np.minimum(x, top), "codes": lambda f: f.cat.codes}
    formula = "cost ~ np.log(z) + cap(x, 1) + codes(size)"
    assert_same_fit(lm(formula, streamed(claims), env=env), lm(formula, claims, env=env))


@pytest.mark.parametrize("term", ["centred(year)", "np.mean(x):z", "cumsum(x)", "rev(x)"])
def test_what_needs_a_whole_column_says_so(claims, streamed, term):
    claims["year"] = np.repeat([2020, 2021, 2022], 200)  # constant within each partition
    env = {"np": np, "centred": lambda x: x - x.mean()}
    with pytest.raises(ValueError, match="store its result as a column"):
        lm(f"y ~ {term}", streamed(claims, [200, 400]), env=env)


def test_arrays_cannot_be_matched_to_streamed_rows(claims, streamed):
    data, outside = streamed(claims), np.arange(600.0)
    with pytest.raises(ValueError, match="as an expression in a string"):
        lm("y ~ x", data, weights=outside)
    for formula in ("y ~ outside", "y ~ I(x * outside)", "y ~ I(x * c(1, 2))"):
        with pytest.raises(ValueError, match="read in parts"):
            lm(formula, data)


def test_an_id_is_refused_unless_it_is_in_no_term(claims, streamed, monkeypatch):
    monkeypatch.setattr("rmle.formulas.survey.MOST_LEVELS", 100)
    frame = claims[["y", "x"]].assign(id=[f"id{i}" for i in range(600)])
    frame.loc[5, "id"] = None
    with pytest.raises(ValueError, match="'id' has over 100 levels"):
        lm("y ~ .", streamed(frame))
    assert np.allclose(coef(lm("y ~ . - id", streamed(frame))), coef(lm("y ~ . - id", frame)))


def test_no_rows(claims, streamed):
    with pytest.raises(ValueError, match="the data are empty"):
        lm("y ~ x + region", streamed(claims[:0], [0]))


def computed(result):
    return result.compute() if hasattr(result, "compute") else result


@pytest.mark.parametrize("na_action", ["na.omit", "na.exclude"])
def test_results_by_row(claims, streamed, na_action):
    claims.index = pd.Index(np.arange(600) * 3, name="case")
    fit, expected = (
        glm("y ~ gappy + region + ns(z, 2)", "poisson", data, subset="k > 0", na_action=na_action)
        for data in (streamed(claims), claims)
    )
    for verb in (rmle.fitted, rmle.residuals, rmle.predict):
        pd.testing.assert_series_equal(computed(verb(fit)), verb(expected))
    pd.testing.assert_frame_equal(computed(rmle.model_matrix(fit)), rmle.model_matrix(expected))
    pd.testing.assert_frame_equal(computed(fit.model), expected.model)
    pd.testing.assert_series_equal(
        computed(rmle.predict(expected, streamed(claims), type="response")),
        rmle.predict(fit, claims, type="response"),
    )


def test_a_pickle_keeps_only_the_models_columns(claims, streamed):
    fit = glm("y ~ x + region", "poisson", streamed(claims))
    revived = pickle.loads(pickle.dumps(fit))
    assert str(summary(revived)) == str(summary(fit))
    assert rmle.update(fit, ". ~ . + z").rank == 6
    with pytest.raises(ValueError, match="pass data="):
        rmle.update(revived, ". ~ . + z")
