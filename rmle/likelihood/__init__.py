"""Maximum likelihood by hand."""

__all__: list[str] = []
