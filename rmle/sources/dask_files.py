"""Naming the Parquet file at fault when a pass over a Dask frame fails, as Dask's errors do not."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from rmle.sources.files.options import FileError
from rmle.sources.files.paths import MissingFileError
from rmle.sources.parquet.columns import settle_column
from rmle.sources.parquet.file import files_in
from rmle.sources.parquet.folder import Folder


def folders_behind(frame: Any) -> list[Folder]:
    """Those that the frame reads with `read_parquet`, as far as this machine can see them."""
    folders = []
    for step in frame.expr.walk():
        if type(step).__name__.startswith("ReadParquet"):
            for path in [step.path] if isinstance(step.path, (str, os.PathLike)) else step.path:
                with suppress(MissingFileError, FileError, OSError):
                    folders.append(Folder.at(path))
    return folders


@contextmanager
def blaming(folders: list[Folder], names: Collection[str]) -> Iterator[None]:
    """Replace an error by one that names a changed, damaged or incomplete file, if there is one."""
    try:
        yield
    except Exception:
        for files in map(files_in, folders):
            for name in sorted({name for file in files for name in file.names} & set(names)):
                settle_column(name, files)
        raise
