import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import linalg

from rmle import Box_test, acf, ccf, pacf, plot

series = np.random.default_rng(0).normal(size=400).cumsum()


def test_many_lags_agree_with_few():
    many, few = acf(series, 1000, plot=False), acf(series, 100, plot=False)
    assert len(many.acf) == 400
    assert many.acf[:101] == pytest.approx(few.acf)


def test_partial_correlations_end_the_yule_walker_solutions():
    r = acf(series, 6, plot=False).acf
    expected = [linalg.solve_toeplitz(r[:lag], r[1 : lag + 1])[-1] for lag in range(1, 7)]
    assert pacf(series, 6, plot=False).acf == pytest.approx(expected)


def test_a_series_that_follows_peaks_at_a_positive_lag():
    steps = np.diff(series)
    result = ccf(steps[:-3], steps[3:], plot=False)
    assert result.lag[np.argmax(result.acf)] == 3


def test_the_correlogram_has_a_spike_for_each_lag_and_two_limits():
    ax = Figure().subplots()
    result = pacf(series, 5, ax=ax)
    tips = np.array([segment[1] for segment in ax.collections[0].get_segments()])
    assert tips == pytest.approx(result.to_frame().to_numpy())
    assert [line.get_ydata()[0] for line in ax.lines] == pytest.approx([0, 0.098, -0.098], abs=1e-4)
    assert ax.get_ylim()[0] < -0.098
    assert (ax.get_title(), ax.get_ylabel()) == ("Series  series", "Partial ACF")


def test_limits_for_a_moving_average_widen():
    result = acf(series, 2, plot=False)
    upper = plot(result, ci_type="ma", ax=Figure().subplots()).lines[1].get_ydata()
    assert upper == pytest.approx(0.098 * np.sqrt([1, 1 + 2 * result.acf[1] ** 2]), rel=1e-3)


def test_na_omit_trims_the_ends():
    assert acf([np.nan, *series, np.nan], plot=False, na_action="na.omit").n_used == 400


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: acf([1, np.nan, 2, 4], plot=False),
            "missing values in object, the first in row 2",
        ),
        (lambda: acf([0.1] * 7, plot=False), "constant"),
        (lambda: acf([], plot=False), "no observations"),
        (lambda: pacf(series, 0, plot=False), "lag_max"),
        (lambda: acf(series, plot=False, lags=3), "does not support 'lags'"),
        (lambda: ccf(series, series[1:], plot=False), "400 values"),
        (lambda: Box_test(series, 2, fitdf=2), "above fitdf = 2"),
        (lambda: Box_test(series, 400), "below the 400"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
