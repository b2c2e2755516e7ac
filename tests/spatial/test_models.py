import pickle
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from rmle import coef, errorsarlm, fitted, impacts, lagsarlm, logLik, residuals, summary, vcov
from rmle.conditions import RWarning
from rmle.spatial.operators import DenseOperator, SparseOperator, limit


def lattice(side):
    path = sparse.diags_array([np.ones(side - 1)] * 2, offsets=[1, -1])
    return sparse.csr_array(sparse.kronsum(path, path))


def standardised(links):
    return sparse.csr_array(links / links.sum(axis=1)[:, None])


def simulated(weights, rho=0.4, seed=0):
    rng, n = np.random.default_rng(seed), weights.shape[0]
    x = rng.normal(size=n)
    filtered = sparse.csc_array(sparse.eye_array(n) - rho * weights)
    return pd.DataFrame({"x": x, "y": sparse.linalg.spsolve(filtered, 1 + x + rng.normal(size=n))})


def irregular(kind, n=320):
    rng = np.random.default_rng(1)
    places = rng.random((n, 2))
    distance = np.linalg.norm(places[:, None] - places, axis=2)
    links = 1.0 * ((distance > 0) & (distance <= np.sort(distance)[:, [5]]))
    if kind == "hub":
        links[0, 1:] = links[1:, 0] = 1
    if kind == "signed":
        links *= rng.normal(0.5, 1, links.shape)
    if kind == "mutual":
        links = np.maximum(links, links.T)
    return links / links.sum(axis=1, keepdims=True) if kind in ("nearest", "hub") else links


W = standardised(lattice(7))
d = simulated(W)


@pytest.mark.parametrize("kind", ["nearest", "hub", "signed", "mutual"])
def test_sparse_arithmetic_agrees_with_dense(kind):
    weights = irregular(kind)
    dense, thin = DenseOperator(weights), SparseOperator(sparse.csc_array(weights))
    values = np.linalg.eigvals(weights)
    real = values.real[abs(values.imag) < 1e-7]
    for side, value in ((-1, real.min()), (1, real.max())):
        assert [limit(dense, side), limit(thin, side)] == pytest.approx([1 / value] * 2, rel=1e-6)
        for rho in (0, 0.99 / value):
            assert thin.log_determinant(rho) == pytest.approx(np.log(abs(1 - rho * values)).sum())
            assert vars(thin.traces(rho)) == pytest.approx(vars(dense.traces(rho)))
            assert thin.mixed_trace(rho) == pytest.approx(dense.mixed_trace(rho))


def test_large_sparse_weights_stay_sparse():
    weights = standardised(lattice(70))
    data = simulated(weights)
    tracemalloc.start()
    fit = lagsarlm("y ~ x", data, weights)
    text, total = str(summary(fit)), impacts(fit).total
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(data) ** 2 / 4
    assert abs(fit.rho - 0.4) < 3 * fit.rho_se
    assert total["x"] == pytest.approx(coef(fit)["x"] / (1 - fit.rho))
    assert "LM test" in text


def test_finds_a_coefficient_below_minus_one_on_large_weights():
    weights = sparse.csr_array(irregular("nearest"))
    fit = lagsarlm("y ~ x", simulated(weights, rho=-1.5), weights)
    assert abs(fit.rho + 1.5) < 3 * fit.rho_se


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("model", [lagsarlm, errorsarlm])
def test_order_and_units_change_nothing(model, seed):
    order, data = np.random.default_rng(seed).permutation(49), simulated(W, seed=seed)
    plain = model("y ~ x", data, W)
    other = model("I(y * 1e6) ~ I(x * 1e-9)", data.iloc[order], 1e4 * W[order][:, order])
    units = np.array([1e-4, 1e6, 1e15])
    assert coef(other).to_numpy() / units == pytest.approx(coef(plain), abs=1e-5)
    assert np.diag(vcov(other)) / units**2 == pytest.approx(np.diag(vcov(plain)), rel=1e-4)


def test_impacts_follow_their_definition_when_rows_do_not_sum_to_one():
    links = lattice(7).toarray()
    fit = lagsarlm("y ~ x", d, links, Durbin=True)
    rho, beta, theta = coef(fit)[["rho", "x", "lag.x"]]
    effects = np.linalg.solve(np.eye(49) - rho * links, beta * np.eye(49) + theta * links)
    direct, total = np.trace(effects) / 49, effects.sum() / 49
    assert impacts(fit).to_frame().to_numpy()[0] == pytest.approx([direct, total - direct, total])


@pytest.mark.parametrize(
    "listw",
    [
        W.toarray().tolist(),
        sparse.coo_matrix(W),
        pd.DataFrame(W.toarray()).iloc[:, ::-1],
        SimpleNamespace(sparse=sparse.csr_matrix(W), id_order=list(range(49))),
    ],
)
def test_every_form_of_weights_gives_one_fit(listw):
    assert logLik(lagsarlm("y ~ x", d, listw)) == pytest.approx(logLik(lagsarlm("y ~ x", d, W)))


def test_a_dropped_row_needs_weights_without_it():
    holed, rest = d.assign(x=d.x.mask(d.index == 3)), np.arange(49) != 3
    with pytest.raises(ValueError, match="missing value drops row '3'"):
        lagsarlm("y ~ x", holed, W)
    fit = lagsarlm("y ~ x", holed, W[rest][:, rest], na_action="na.exclude")
    pd.testing.assert_series_equal(fitted(fit) + residuals(fit), d.y.where(rest).rename(None))
    assert logLik(fit).nobs == 48


def test_a_fit_is_a_snapshot_and_pickles():
    data, weights = d.copy(), W.toarray()
    fit, twin = (lagsarlm("y ~ x", data, weights) for _ in range(2))
    before = str(summary(twin)), str(impacts(twin))
    data.loc[:, "y"], weights[:] = 0.0, 0
    copy = pickle.loads(pickle.dumps(summary(fit)))
    assert (str(copy), str(impacts(copy.fit))) == before


def test_an_estimate_at_the_end_of_its_interval_warns():
    with pytest.warns(RWarning, match="boundary"):
        assert lagsarlm("y ~ x", d, W, interval=[-0.5, -0.1]).rho == pytest.approx(-0.1)


ISLAND = W.toarray() * (np.arange(49) != 5)[:, None]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"listw": W[:40, :40]}, "49 complete rows, and 'listw' is 40 by 40"),
        ({"listw": W[:40]}, "must be square"),
        ({"listw": None}, "'listw' must be a square matrix"),
        ({"listw": 0 * W}, "all zeros"),
        ({"listw": ISLAND}, "no neighbours to the region in row '5'"),
        ({"listw": np.where(ISLAND.any(axis=1)[:, None], ISLAND, np.nan)}, "weight in row 6"),
        ({"data": d[::-1], "listw": pd.DataFrame(W.toarray())}, "another order"),
        ({"formula": "~ x"}, "no response"),
        ({"formula": "factor(y > 0) ~ x"}, "one column of numbers"),
        ({"formula": "y ~ offset(x)"}, "offset"),
        ({"formula": "I(2 * x) ~ x"}, "fitted exactly"),
        ({"data": d[:3], "listw": 1 - np.eye(3)}, "too few"),
        ({"method": "MC"}, "'method' should be one of"),
        ({"Durbin": "~ x"}, "True or False"),
        ({"interval": [2, 3]}, "outside the range"),
        ({"trs": [1]}, "does not support 'trs'"),
        ({"control": {"fdHess": True}}, "fdHess"),
    ],
)
@pytest.mark.parametrize("model", [lagsarlm, errorsarlm])
def test_bad_input_is_refused_with_its_cause(model, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model(**{"formula": "y ~ x", "data": d, "listw": W, **arguments})


def test_impacts_that_cannot_be_given_are_refused():
    with pytest.raises(ValueError, match="not for error models"):
        impacts(errorsarlm("y ~ x", d, W))
    with pytest.raises(ValueError, match="differs from the weights of the fit"):
        impacts(lagsarlm("y ~ x", d, W), listw=lattice(7))
    with pytest.raises(TypeError, match="does not support 'R'"):
        impacts(lagsarlm("y ~ x", d, W), R=100)
