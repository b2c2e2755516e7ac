"""From whatever the user passed as `data` to a source of rows."""

from __future__ import annotations

import os
from typing import Any

from rmle.sources.files import read_file
from rmle.sources.source import Source
from rmle.sources.tables import as_table, no_table, pandas_table


def open_source(data: Any) -> Source:
    if data is None:
        return no_table()
    if isinstance(data, Source):
        return data
    if isinstance(data, (str, os.PathLike)):
        return pandas_table(read_file(data), copy=False)
    return as_table(data)
