"""Data files, read whole into a data frame."""

from rmle.sources.files.reading import read_file

__all__ = ["read_file"]
