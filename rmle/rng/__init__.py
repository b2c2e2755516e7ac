"""R's random stream."""

__all__: list[str] = []
