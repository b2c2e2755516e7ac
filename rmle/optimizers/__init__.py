"""R's optimisers."""

__all__: list[str] = []
