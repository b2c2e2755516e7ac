"""Parquet files as one data frame, whose rows are ordered and labelled as in a stream of them."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from rmle.sources.files.formats import reading_as
from rmle.sources.files.options import ColumnChoice, FileOptions, chosen_positions
from rmle.sources.parquet.columns import check_each_has
from rmle.sources.parquet.file import files_in
from rmle.sources.parquet.folder import Folder


def read_parquet(path: Path, options: FileOptions, columns: ColumnChoice) -> pd.DataFrame:
    files = files_in(Folder.at(path))
    names = list({name: None for file in files for name in file.names})
    wanted = [names[position] for position in chosen_positions(names, columns)]
    for name in wanted:
        check_each_has(name, files)
    with reading_as("a Parquet file"):
        frame = pd.read_parquet([file.path for file in files], columns=wanted)
    if files[0].index_names:
        return frame
    first, *others = (file.labels(range(file.n_rows), None) for file in files)
    return frame.set_axis(first.append(others))
