"""From whatever the user passed as `data` to a source of rows."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import pandas as pd

from rmle.sources.dask_frames import DaskSource, is_dask_frame
from rmle.sources.parquet import ParquetSource
from rmle.sources.reading import is_parquet, read_file
from rmle.sources.source import Source
from rmle.sources.tables import as_table, no_table, pandas_table


def open_source(data: Any) -> Source:
    """Parquet files and Dask frames are streamed; all else is held in memory."""
    if isinstance(data, pd.DataFrame):
        return pandas_table(data)
    if data is None:
        return no_table()
    if isinstance(data, Source):
        return data
    if isinstance(data, (str, os.PathLike)):
        if is_parquet(Path(os.path.expanduser(data))):
            return ParquetSource(data)
        return pandas_table(read_file(data), copy=False)
    return DaskSource(data) if is_dask_frame(data) else as_table(data)
