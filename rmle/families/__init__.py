"""Families and links."""

__all__: list[str] = []
