"""Files of other programs: Excel and Stata."""

from __future__ import annotations

import datetime
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from rmle.conditions import listing, require
from rmle.sources.files.delimited import read_delimited
from rmle.sources.files.options import ColumnChoice, FileError, FileOptions, chosen_positions, offer

_STATA_EPOCH = np.datetime64("1960-01-01")


@contextmanager
def reading_as(kind: str) -> Iterator[None]:
    """Turn whatever a library raises for a damaged file into one kind of error."""
    try:
        yield
    except (FileError, ImportError, MemoryError, PermissionError):
        raise
    except Exception as error:
        raise FileError(
            f"it is damaged, or not {kind} of a kind that rmle reads ({error})"
        ) from error


def read_excel(path: Path, options: FileOptions, columns: ColumnChoice) -> pd.DataFrame:
    """A sheet goes through the CSV reader, so that titles and padding are treated alike."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        require("openpyxl", "files", "Reading Excel files")
    with reading_as("an Excel workbook"), pd.ExcelFile(path) as workbook:
        sheet = _sheet_name(workbook.sheet_names, options.sheet)
        grid = pd.read_excel(workbook, sheet, header=None, dtype=object, na_filter=False)
        others = workbook.sheet_names[1:]
    if options.sheet is None and others and grid.shape[1] < 2:
        raise FileError(
            f"its first sheet, '{sheet}', holds no table. "
            f"Choose among {listing([sheet, *others])}, as in {offer(sheet=others[0])}"
        )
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
        f"as in {offer(sheet=names[0])}"
    )


def read_stata(path: Path, options: FileOptions, columns: ColumnChoice) -> pd.DataFrame:
    with reading_as("a Stata file"):
        frame = chosen_columns(pd.read_stata(path, convert_categoricals=False), columns)
    widened = {"f": np.float64, "i": np.int64}
    frame = frame.astype(
        {name: widened.get(kind.kind, kind) for name, kind in frame.dtypes.items()}
    )
    if stamped := list(frame.select_dtypes("datetime")):
        # pandas makes time stamps of Stata's dates too, which a model should count in days.
        stored = pd.read_stata(path, columns=stamped, convert_dates=False)
        for name in stamped:
            days = (frame[name] - _STATA_EPOCH).dt.days
            if np.array_equal(days, stored[name], equal_nan=True):
                frame[name] = frame[name].dt.date
    if options.convert_factors is False or frame.empty:
        return frame
    try:
        labelled = pd.read_stata(path, columns=list(frame), order_categoricals=False)
    except ValueError as error:
        raise FileError(
            f"its value labels cannot be levels. {' '.join(str(error).split()).partition('. ')[0]}"
            f". To read the codes, give {offer(convert_factors=False)}"
        ) from None
    for name, column in labelled.select_dtypes("category").items():
        # A variable with only some values labelled (99 = "refused") is still a number.
        if all(isinstance(level, str) for level in column.cat.categories):
            frame[name] = column
    return frame


def chosen_columns(frame: pd.DataFrame, columns: ColumnChoice) -> pd.DataFrame:
    return frame.iloc[:, chosen_positions(list(frame.columns), columns)]
