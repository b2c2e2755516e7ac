"""What is done with a regression after the fit."""

__all__: list[str] = []
