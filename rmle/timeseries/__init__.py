"""ARIMA models, their forecasts, and autocorrelations."""

from rmle.timeseries import forecast, plots  # noqa: F401 (they register with the verbs)
from rmle.timeseries.correlation import Box_test, acf, ccf, pacf
from rmle.timeseries.model import arima
from rmle.timeseries.simulation import arima_sim

__all__ = ["Box_test", "acf", "arima", "arima_sim", "ccf", "pacf"]
