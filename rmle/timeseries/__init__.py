"""ARIMA models and correlograms."""

__all__: list[str] = []
