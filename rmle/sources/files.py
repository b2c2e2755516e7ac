"""Data files, read whole into a data frame."""

from __future__ import annotations

import os

import pandas as pd


def read_file(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read a CSV file as R's `read.csv` reads it."""
    frame = pd.read_csv(
        path, keep_default_na=False, na_values=["NA", ""], float_precision="round_trip"
    )
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
