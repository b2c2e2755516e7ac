"""Course data sets."""

__all__: list[str] = []
