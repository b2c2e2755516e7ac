"""The printed text of each line of answers.R, Call paragraph included."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rmle import Box_test, acf, arima, arima_sim, ccf, pacf, predict, rnorm, set_seed

ANSWERS = json.loads(Path(__file__).with_name("answers.json").read_text())

set_seed(1)
y = arima_sim({"ar": [0.5, -0.3], "ma": 0.4}, 96) + 3
walk = arima_sim({"order": [1, 1, 0], "ar": 0.6}, 95, sd=2)
z = rnorm(96)
time = np.arange(1, 97)
X = pd.DataFrame({"z": z, "trend": time / 96})
gappy = np.where(np.isin(time, [1, 20, 21, 60, 96]), np.nan, y)
monthly = pd.Series(
    walk + 5 * np.sin(time * np.pi / 6) + y, pd.period_range("2001-03", periods=96, freq="M")
)
holed = monthly.mask(np.isin(time, [3, 15, 50]))
quarterly = pd.Series(y, pd.date_range("1990-01-01", periods=96, freq="QS"))

LINES = {
    "arma": lambda: arima(y, order=[2, 0, 1]),
    "noise": lambda: arima(y),
    "walk": lambda: arima(walk, order=[0, 1, 0]),
    "twice": lambda: arima(walk, order=[1, 2, 1], method="ML"),
    "css": lambda: arima(y, order=[1, 0, 1], method="CSS", n_cond=5),
    "css_gaps": lambda: arima(gappy, order=[2, 0, 0], method="CSS"),
    "gaps": lambda: arima(gappy, order=[1, 0, 2], xreg=X),
    "one_regressor": lambda: arima(walk, order=[1, 1, 0], xreg=z),
    "seasonal": lambda: arima(monthly, order=[1, 1, 0], seasonal=[1, 1, 0]),
    "seasonal_gaps": lambda: arima(holed, [0, 1, 1], {"order": [0, 1, 1], "period": 12}),
    "subset": lambda: arima(y, order=[2, 0, 0], transform_pars=False, fixed=[None, 0, np.nan]),
    "fixed_ma": lambda: arima(y, order=[1, 0, 2], fixed=[None, None, 0, 3]),
    "all_fixed": lambda: arima(y, order=[0, 0, 1], fixed=[0.5, 3]),
    "started": lambda: arima(y, order=[1, 0, 0], include_mean=False, init=0.9),
    "forecast": lambda: predict(arima(gappy, order=[1, 0, 1]), n_ahead=12),
    "forecast_xreg": lambda: predict(arima(walk, order=[1, 1, 0], xreg=X), 2, X[:2]),
    "forecast_months": lambda: predict(arima(holed, order=[0, 1, 0]), 13),
    "forecast_quarters": lambda: predict(arima(quarterly, order=[1, 0, 0]), 3),
    "acf": lambda: acf(y, plot=False),
    "acf_covariance": lambda: acf(walk, 5, "covariance", plot=False, demean=False),
    "acf_gaps": lambda: acf(gappy, plot=False, na_action="na.pass"),
    "pacf": lambda: pacf(monthly, plot=False),
    "pacf_gaps": lambda: pacf(gappy, 6, plot=False, na_action="na.pass"),
    "ccf": lambda: ccf(y, z, plot=False),
    "box": lambda: Box_test(z),
    "ljung": lambda: Box_test(gappy, 10, "Ljung", fitdf=2),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_prints_what_r_prints(name):
    assert str(LINES[name]()) == ANSWERS[name]
