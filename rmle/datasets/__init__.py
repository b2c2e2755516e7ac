"""Course data sets, and data files."""

from rmle.datasets.catalogue import data
from rmle.sources.reading import read_file

__all__ = ["data", "read_file"]
