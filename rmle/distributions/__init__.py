"""R's d, p and q functions."""

__all__: list[str] = []
