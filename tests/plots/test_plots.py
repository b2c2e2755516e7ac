"""What each plot draws, read back from its Axes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rmle
from rmle import glm, lm, plot, termplot
from rmle.conditions import RWarning
from rmle.plots.smoothing import smooth_line

plt = pytest.importorskip("matplotlib.pyplot")


@pytest.fixture(autouse=True)
def _figures():
    plt.switch_backend("Agg")
    yield
    plt.close("all")


def sample(n=30):
    rng = np.random.default_rng(3)
    x, z = rng.normal(size=n), rng.uniform(1, 5, n)
    columns = {"x": x, "z": z, "f": np.resize(["b", "a", "c"], n), "y": rng.poisson(z) + 1}
    return pd.DataFrame(columns, index=np.arange(n) + 101)


def marks(ax):
    return np.asarray(ax.collections[0].get_offsets()).T


def test_panels_of_a_linear_model():
    m = lm("y ~ x + z", sample())
    first, quantiles, scale, leverage = plot(m)
    first.figure.canvas.draw()
    assert_allclose(marks(first), [rmle.fitted(m), rmle.residuals(m)])
    smooth = rmle.lowess(*marks(first))
    assert_allclose(np.interp(smooth.x, *first.lines[-1].get_data()), smooth.y)
    assert_allclose(np.sort(marks(quantiles)[0]), rmle.qnorm((np.arange(30) + 0.5) / 30))
    assert_allclose(marks(scale)[1] ** 2, rmle.rstandard(m).abs())
    worst = rmle.residuals(m).abs().nlargest(3).index
    assert {text.get_text() for text in first.texts} == set(map(str, worst))
    hat, bound = leverage.lines[-1].get_data()
    assert_allclose(bound**2 * hat / (1 - hat) / 3, 1)


def test_panels_of_a_glm_use_pearson_and_half_normal_scales():
    m = glm("y ~ x + z", rmle.poisson, sample())
    axes = plot(m, which=range(1, 7))
    axes[0].figure.canvas.draw()
    assert_allclose(marks(axes[0]), [rmle.predict(m), rmle.residuals(m, "pearson")])
    assert_allclose(marks(axes[1])[1], rmle.rstandard(m).abs())
    assert_allclose(marks(axes[5])[1], rmle.cooks_distance(m))


def test_constant_leverage_and_leverage_one():
    d = sample()
    assert "Factor Levels" in plot(lm("y ~ f", d), 5).get_title()
    with pytest.warns(RWarning, match="no plot no. 5"):
        assert len(plot(lm("y ~ 1", d))) == 3
    d.loc[104, "f"], d.loc[105, "x"] = "alone", np.nan
    with pytest.warns(RWarning, match="leverage one:\n  104"):
        axes = plot(lm("y ~ x + f", d, na_action="na.exclude"), range(1, 7))
    assert [marks(axes[panel]).shape[1] for panel in (0, 1, 4)] == [29, 28, 28]


def test_a_crowd_is_thinned_but_keeps_its_outliers_and_its_smooth():
    x, noise = np.random.default_rng(1).normal(size=(2, 60_000))
    y = np.sin(x) + noise
    y[17] = 40
    drawn = marks(plot(x, y))
    assert drawn.shape[1] < 10_000
    assert drawn[1].max() == 40
    line = plot(y, type="l").lines[0].get_ydata()
    assert len(line) < 5000
    assert (line.min(), line.max()) == (y.min(), 40)
    exact = rmle.lowess(x[:12_000], y[:12_000])
    pooled = smooth_line(x[:12_000], y[:12_000], 2 / 3, 3)
    assert_allclose(np.interp(exact.x, *pooled), exact.y, atol=1e-3)


@pytest.mark.parametrize(("type", "n_lines", "n_sets"), [("p", 0, 1), ("l", 1, 0), ("b", 2, 1)])
def test_types_and_labels_from_the_caller(type, n_lines, n_sets):
    counts, mass = np.arange(5), rmle.dpois(np.arange(5), 2)
    ax = plot(counts, mass, type=type, col="gray30", lty=2, pch=19)
    assert (len(ax.lines), len(ax.collections)) == (n_lines, n_sets)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("counts", "mass")


def test_spikes_stand_on_zero_and_are_counted_from_one():
    spikes = plot([3, -1], type="h").collections[0].get_segments()
    assert_allclose(spikes, [[[1, 0], [1, 3]], [[2, 0], [2, -1]]])


def test_formulas_and_additions():
    d = sample()
    ax = plot("y ~ log(z)", d, subset="x > 0", col=d.f.astype("category"))
    assert_allclose(marks(ax), [np.log(d.z[d.x > 0]), d.y[d.x > 0]])
    assert (ax.collections[0].get_edgecolors()[:, 0] == 0).tolist() == list(d.f[d.x > 0] == "a")
    m = lm("y ~ log(z)", d)
    line = rmle.abline(m).lines[-1]
    for x, y in (line.get_xy1(), line.get_xy2()):
        assert_allclose(y, rmle.coef(m) @ [1, x])
    assert rmle.points([1], [2]) is rmle.lines(rmle.lowess(d.x, d.y)) is ax
    assert [tick.get_text() for tick in plot("y ~ f", d).get_xticklabels()] == ["a", "b", "c"]
    assert rmle.qqnorm(d.x) is rmle.qqline(d.x)


def test_a_dated_series_is_a_line_against_time():
    ax = plot(pd.Series([1.0, 3, 2], pd.period_range("2020", periods=3, freq="Y")))
    ax.figure.canvas.draw()
    assert (ax.get_xlabel(), len(ax.lines)) == ("Time", 1)


@pytest.mark.parametrize("source", ["frame", "caller", "dask"])
def test_terms_are_drawn_against_their_variables(source):
    d = sample()
    y, z, f = d.y, d.z, d.f
    data = pytest.importorskip("dask.dataframe").from_pandas(d, 2) if source == "dask" else d
    m = lm("y ~ log(z) + f", None if source == "caller" else data, subset="y > 1")
    parts = rmle.predict(lm("y ~ log(z) + f", d, subset="y > 1"), type="terms")
    curve, levels = termplot(m, se=True, partial_resid=True, rug=True, smooth=True)
    assert_allclose(marks(curve)[0], z[y > 1])
    assert (curve.get_xlabel(), levels.get_ylabel()) == ("z", "Partial for f")
    assert curve.get_ylim() == levels.get_ylim()
    assert_allclose(termplot(m, plot=False)["f"].y, parts.f.groupby(f).first())
    assert len(plot(m)) == 4


def test_a_term_of_a_column_picked_with_a_dollar():
    d = sample()
    ax = termplot(lm("d$y ~ log(d$z)"))
    assert ax.get_xlabel() == "d$z"
    assert_allclose(ax.lines[0].get_xdata(), np.sort(d.z))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: plot(lm("y ~ x", d), which=7), "1:6"),
        (lambda d: plot(d.x, d.y[:5]), "lengths differ"),
        (lambda d: plot(d.x, type="q"), "'type'"),
        (lambda d: plot(d.x, col="nocolour"), "nocolour"),
        (lambda d: plot(d.x, las=1), "'las'"),
        (lambda d: plot(d), "one column at a time"),
        (lambda d: rmle.lines(d.x), "none is open"),
        (lambda d: termplot(lm("y ~ x:z", d)), "no term of one variable"),
    ],
)
def test_bad_input_is_named_and_opens_no_figure(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(sample())
    assert not plt.get_fignums()


@pytest.mark.parametrize("groups", [["a", "a", "a", "b", None], [1.0, 1.0, 1.0, 9.0, np.nan]])
def test_a_factor_response_gets_bars_of_its_shares(groups):
    ax = plot("y ~ x", {"x": groups, "y": ["yes", "yes", "no", "no", "yes"]})
    yes, no = ([bar for bar in bars if bar.get_width()] for bars in ax.containers)
    assert_allclose([bar.get_width() for bar in yes], [0.75, 0.25])
    assert_allclose([bar.get_height() for bar in yes + no], [2 / 3, 0, 1 / 3, 1])
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["yes", "no"]
