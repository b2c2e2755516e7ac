"""One function for every kind of data file, chosen by the end of its name."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from rmle.conditions import listing
from rmle.sources.files import formats
from rmle.sources.files.delimited import read_delimited
from rmle.sources.files.layout import Content
from rmle.sources.files.options import ColumnChoice, FileError, FileOptions
from rmle.sources.files.paths import existing_path
from rmle.sources.files.r_objects import read_r
from rmle.sources.parquet.whole import read_parquet


@dataclass(frozen=True)
class Format:
    description: str
    read: Callable[[Path, FileOptions, ColumnChoice], pd.DataFrame]
    options: tuple[str, ...] = ()


def _unzip(archive: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        names = [name for name in opened.namelist() if not name.startswith("__MACOSX/")]
        names = [name for name in names if not name.endswith("/")]
        if len(names) != 1:
            raise FileError(
                f"it should hold one file, not {len(names)} ({listing(names)}); unpack it"
            )
        return opened.read(names[0])


_DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zip": _unzip,
}


def _read_text(path: Path, options: FileOptions, columns: ColumnChoice) -> pd.DataFrame:
    content: Content
    if decompress := _DECOMPRESSORS.get(path.suffix.lower()):
        with formats.reading_as(f"a {path.suffix} file"):
            content = decompress(path.read_bytes())
    else:
        content = path if path.is_file() else path.read_bytes()
    return read_delimited(content, options, columns)


_TABLE_OPTIONS = ("decimal", "thousands", "header", "skip", "nrows", "na_strings")
_TEXT = Format("a text file", _read_text, (*_TABLE_OPTIONS, "sep", "fill", "encoding"))
_EXCEL = Format("a workbook", formats.read_excel, (*_TABLE_OPTIONS, "sheet"))
_PARQUET = Format("Parquet", read_parquet)
_FORMATS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), _EXCEL),
    **dict.fromkeys((".rdata", ".rda"), Format("an .RData file", read_r, ("name",))),
    **dict.fromkeys((".parquet", ".pq"), _PARQUET),
    ".rds": Format("an .rds file", read_r),
    ".dta": Format("a Stata file", formats.read_stata, ("convert_factors",)),
}
_UNREAD_SUFFIXES = (".json", ".sav", ".sas7bdat", ".feather", ".arrow", ".pkl", ".mat", ".numbers")


def read_file(
    path: str | os.PathLike[str],
    *,
    columns: ColumnChoice = None,
    sep: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    nrows: int | None = None,
    fill: bool | None = None,
    na_strings: str | Iterable[str] | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    name: str | None = None,
    convert_factors: bool | None = None,
) -> pd.DataFrame:
    """Read a data file as R would: CSV or TSV, Excel, Stata, `.rds`, `.RData` or Parquet.

    The end of the name gives the format. Any other file is text, which may be compressed
    (`.gz`, `.bz2`, `.xz`, `.zip`). Rows are labelled by the file's row names, or else from 1;
    those of Parquet files as pandas labels them, and as a fit to their path does.
    A file that could be read in two ways is a `ValueError` that names the option to give.

    Args:
        path: The file, or a folder of Parquet files.
        columns: The names of the columns to read, or a function that picks them from all names.
        sep: The character between cells, or `""` for any white space. By default a comma,
            semicolon, tab, bar or white space, whichever splits the first rows evenly.
        decimal: `"."` or `","`. By default a point, unless the first rows show it is a comma.
        thousands: The mark between thousands: `","`, `"."`, `" "` or `"'"`.
        header: Whether the first row names the columns. Without one they are `V1`, `V2`, ...
        skip: The number of lines above the header.
        nrows: The most rows of data to read.
        fill: Whether a short row ends in empty cells, rather than being an error.
        na_strings: What stands for a missing value, in place of `"NA"`. An empty cell among
            numbers or logicals is always missing.
        encoding: The encoding of a text file, if it is not UTF-8.
        sheet: A workbook's sheet, by name or by number from 1. By default the first.
        name: The data frame to take from an `.RData` file that holds several.
        convert_factors: `False` keeps Stata's codes, where value labels would make a factor.
    """
    if isinstance(na_strings, (str, int, float)):
        na_strings = [str(na_strings)]
    options = FileOptions(
        sep={"\\t": "\t", " ": ""}.get(sep, sep) if sep else sep,
        decimal=decimal,
        thousands=thousands,
        header=header,
        skip=skip,
        nrows=nrows,
        fill=fill,
        na_strings=None if na_strings is None else tuple(map(str, na_strings)),
        encoding=encoding,
        sheet=sheet,
        name=name,
        convert_factors=convert_factors,
    )
    file = existing_path(path)
    try:
        kind = _format_of(file)
        options.refuse_all_but(kind.options, kind.description)
        frame = kind.read(file, options, columns)
    except FileError as error:
        raise FileError(f"cannot read '{path}': {error}") from error.__cause__
    if kind is _PARQUET:
        return frame
    is_unlabelled = isinstance(frame.index, pd.RangeIndex) and frame.index.start == 0
    numbered = pd.RangeIndex(1, len(frame) + 1)
    if is_unlabelled or frame.index.equals(numbered):
        frame.index = numbered
    return frame


def looks_like_file(name: str) -> bool:
    """Whether a name has a folder or a data file's ending, unlike `Pima.tr` and other sets."""
    endings = (".csv", ".tsv", ".txt", ".dat", *_FORMATS, *_DECOMPRESSORS, *_UNREAD_SUFFIXES)
    return bool(os.path.dirname(name)) or name.lower().endswith(endings)


def is_parquet(path: Path) -> bool:
    return path.is_dir() or _FORMATS.get(path.suffix.lower()) is _PARQUET


def _format_of(path: Path) -> Format:
    if path.suffix.lower() in _UNREAD_SUFFIXES:
        raise FileError(f"rmle does not read {path.suffix} files. Save the table as CSV")
    return _PARQUET if is_parquet(path) else _FORMATS.get(path.suffix.lower(), _TEXT)
