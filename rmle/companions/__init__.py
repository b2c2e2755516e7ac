"""The verbs of sandwich, lmtest, AER, car and broom."""

__all__: list[str] = []
