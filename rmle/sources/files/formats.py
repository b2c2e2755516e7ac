"""Files of other programs: Excel, Stata, R and Parquet."""

from __future__ import annotations

import datetime
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rmle.conditions import listing, require, suggestion
from rmle.sources.files.delimited import read_delimited
from rmle.sources.files.options import ColumnChoice, FileError, FileOptions, chosen_positions, offer


@contextmanager
def reading_as(kind: str) -> Iterator[None]:
    """Turn whatever a library raises for a damaged file into one kind of error."""
    try:
        yield
    except (FileError, ImportError, MemoryError, PermissionError):
        raise
    except Exception as error:
        raise FileError(f"it is damaged, or not {kind} ({error})") from error


def read_excel(path: Path, options: FileOptions, columns: ColumnChoice) -> pd.DataFrame:
    """A sheet goes through the CSV reader, so that titles and padding are treated alike."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        require("openpyxl", "files", "Reading Excel files")
    with reading_as("an Excel workbook"), pd.ExcelFile(path) as workbook:
        sheet = _sheet_name(workbook.sheet_names, options.sheet)
        grid = workbook.parse(sheet, header=None, dtype=object, na_filter=False)
    dates = {str(cell) for cell in grid.to_numpy().flat if isinstance(cell, datetime.datetime)}
    # One line for each row, so that `skip` and messages count as the sheet does.
    text = grid.replace(r"[\r\n]+", " ", regex=True).to_csv(header=False, index=False)
    na_strings = ("", *(("NA",) if options.na_strings is None else options.na_strings))
    frame = read_delimited(text.encode(), replace(options, sep=",", na_strings=na_strings), columns)
    for name, column in frame.items():
        if dates and column.dtype.kind == "O" and column.dropna().isin(dates).all():
            frame[name] = pd.to_datetime(column, format="ISO8601")
    return frame


def _sheet_name(names: list[str], sheet: str | int | None) -> str:
    if sheet is None:
        return names[0]
    if sheet in names:
        return str(sheet)
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise FileError(
        f"it has no sheet {sheet!r}. Choose among {listing(names)}, by name or by number from 1, "
        f"as in {offer('sheet', names[0])}"
    )


def read_stata(path: Path, options: FileOptions, columns: ColumnChoice) -> pd.DataFrame:
    with reading_as("a Stata file"):
        frame = _chosen(pd.read_stata(path, convert_categoricals=False), columns)
    widened = {"f": np.float64, "i": np.int64}
    frame = frame.astype(
        {name: widened.get(kind.kind, kind) for name, kind in frame.dtypes.items()}
    )
    if options.convert_factors is False or frame.empty:
        return frame
    try:
        labelled = pd.read_stata(path, columns=list(frame), order_categoricals=False)
    except ValueError as error:
        raise FileError(
            f"its value labels cannot be levels. {' '.join(str(error).split()).partition('. ')[0]}"
            f". To read the codes, give {offer('convert_factors', False)}"
        ) from None
    for name, column in labelled.select_dtypes("category").items():
        # A variable with only some values labelled (99 = "refused") is still a number.
        if all(isinstance(level, str) for level in column.cat.categories):
            frame[name] = column
    return frame


def read_r(path: Path, options: FileOptions, columns: ColumnChoice) -> pd.DataFrame:
    rdata = require("rdata", "files", "Reading R's data files")
    constructors = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: pd.to_datetime(_floats(days), unit="D"),
        "POSIXct": lambda seconds, _: pd.to_datetime(_floats(seconds), unit="s"),
    }
    with reading_as("an R data file"), warnings.catch_warnings():
        # The package warns of each class that it does not know, such as a tibble's.
        warnings.simplefilter("ignore", UserWarning)
        parsed = rdata.parser.parse_file(path, extension=path.suffix.lower())
        saved = rdata.conversion.convert(parsed, constructors, default_encoding="utf-8")
    if path.suffix.lower() != ".rds":
        saved = _saved_frame(saved, options.name)
    if not isinstance(saved, pd.DataFrame):
        raise FileError("it holds no data frame. In R, save as.data.frame() of the object")
    frame = _chosen(saved.rename(columns=str), columns)
    plain = pd.DataFrame({name: _plain(column) for name, column in frame.items()})
    return plain.set_axis(pd.Index(frame.index.tolist()))


def _floats(values: Any) -> Any:
    return np.ma.filled(np.ma.asarray(values).astype(np.float64), np.nan)


def _saved_frame(saved: Mapping[str, Any], name: str | None) -> Any:
    frames = {str(key): value for key, value in saved.items() if isinstance(value, pd.DataFrame)}
    if not frames or name in frames or (name is None and len(frames) == 1):
        return frames.get(name or next(iter(frames), ""))
    problem = "several data frames." if name is None else f"no data frame '{name}'."
    raise FileError(
        f"it holds {problem}{suggestion(name or '', frames)} Choose among {listing(frames)}, "
        f"as in {offer('name', next(iter(frames)))}"
    )


def _plain(column: pd.Series) -> pd.Series:
    """The column in the type that a CSV file gives, whatever the rdata package chose."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.rename_categories([str(level) for level in column.cat.categories])
    if column.dtype.kind == "i":
        return column.astype(np.float64 if column.hasnans else np.int64)
    if column.dtype.kind == "b" and not column.hasnans:
        return column.astype(bool)
    if isinstance(column.dtype, pd.StringDtype):
        return pd.Series(column.to_numpy(object, na_value=None), column.index)
    return column


def read_parquet(path: Path, options: FileOptions, columns: ColumnChoice) -> pd.DataFrame:
    parquet = require("pyarrow.parquet", "parquet", "Reading Parquet files")
    with reading_as("a Parquet file"):
        names = parquet.ParquetDataset(path).schema.names
        wanted = [names[position] for position in chosen_positions(names, columns)]
        return pd.read_parquet(path, columns=None if columns is None else wanted)


def _chosen(frame: pd.DataFrame, columns: ColumnChoice) -> pd.DataFrame:
    return frame.iloc[:, chosen_positions(list(frame.columns), columns)]
