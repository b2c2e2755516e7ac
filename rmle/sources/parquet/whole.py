"""Parquet files as one data frame, whose rows are ordered and labelled as in a stream of them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from rmle.conditions import require
from rmle.sources.files.formats import reading_as
from rmle.sources.files.options import ColumnChoice, FileOptions, chosen_positions
from rmle.sources.parquet.columns import check_each_has, settle_column
from rmle.sources.parquet.file import File, files_in
from rmle.sources.parquet.folder import Folder


def read_parquet(path: Path, options: FileOptions, columns: ColumnChoice) -> pd.DataFrame:
    files = files_in(Folder.at(path))
    names = list({name: None for file in files for name in file.names})
    wanted = [names[position] for position in chosen_positions(names, columns)]
    for name in wanted:
        check_each_has(name, files)
    typed = _common_types(files, wanted)
    with reading_as("a Parquet file"):
        frame = pd.read_parquet([file.path for file in files], columns=wanted, **typed)
    if files[0].index_names:
        return frame
    first, *others = (file.labels(range(file.n_rows), None) for file in files)
    return frame.set_axis(first.append(others))


def _common_types(files: Sequence[File], names: Sequence[str]) -> dict[str, Any]:
    """Options that widen a column to hold every file's values; pyarrow would take the first's."""
    arrow, widest = require("pyarrow", "parquet", "Reading Parquet files"), []
    for name in names:
        types = {file.schema.field(name).type for file in files if name in file.schema.names}
        if len(types) > 1:
            settle_column(name, files)  # which names any file that holds another kind of value
            if not any(map(arrow.types.is_dictionary, types)):
                widest += [arrow.schema([(name, each)]) for each in types]
    if not widest:
        return {}
    with reading_as("a Parquet file"):
        dataset = arrow.parquet.ParquetDataset([file.path for file in files])
        schema = arrow.unify_schemas([dataset.schema, *widest], promote_options="permissive")
    return {"schema": schema, "partitioning": dataset.partitioning}
