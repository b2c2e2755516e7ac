"""Cells of text become numbers, logicals or text, by the rules of R's `read.csv`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rmle.arrays import Floats, Mask
from rmle.sources.files.options import FileError, offer

Cells: TypeAlias = np.ndarray[Any, Any]

_TRUE = ("TRUE", "T", "True", "true")
_FALSE = ("FALSE", "F", "False", "false")
# A number in anyone's notation, to tell rows of data from headers and titles.
_NUMERAL = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_NUMERAL_IN_GROUPS = re.compile(r"[-+\d.,' eE]+")
# Decimal marks, each with a mark between thousands that people use with it.
_NOTATIONS = [(".", None), (",", None), (".", ","), (",", "."), (".", " "), (",", " "), (".", "'")]
_NO_BREAK_SPACES = str.maketrans("\u00a0\u202f", "  ")


@dataclass(frozen=True)
class Notation:
    """How a file spells its numbers and its missing values."""

    na_strings: tuple[str, ...]
    decimal: str = "."
    thousands: str | None = None
    # Once the user has stated the marks, numbers in another notation are text.
    stated: bool = False


def as_cells(texts: Iterable[str]) -> Cells:
    return np.array(list(texts), dtype=np.dtypes.StringDType())


def tidied(text: str) -> str:
    """Text that looks the same made the same: accents composed, and spaces ordinary."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_NO_BREAK_SPACES)
    return text.strip()


def is_numeral(cell: str) -> bool:
    return _NUMERAL.fullmatch(cell) is not None


def _grouped(decimal: str, thousands: str) -> re.Pattern[str]:
    point, mark = re.escape(decimal), re.escape(thousands)
    return re.compile(rf"[-+]?[1-9]\d{{0,2}}({mark}\d{{3}})+({point}\d*)?")


def shows_decimal_mark(cells: Iterable[str], mark: str) -> bool:
    """Whether some cell is a number in which `mark` cannot be separating thousands."""
    other = "." if mark == "," else ","
    fraction = re.compile(rf"[-+]?[\d{other}]*[{mark}]\d+([eE][-+]?\d+)?")
    thousands = _grouped(other, mark)
    return any(fraction.fullmatch(cell) and not thousands.fullmatch(cell) for cell in cells)


def narrowed(numbers: Floats) -> Any:
    """The numbers as integers, if they all are."""
    head = numbers[:100]
    if not np.array_equal(head, np.trunc(head)):
        return numbers
    with np.errstate(invalid="ignore"):
        integers = numbers.astype(np.int64)
    is_exact = max(-numbers.min(initial=0), numbers.max(initial=0)) <= 2**53
    return integers if np.array_equal(integers, numbers) and is_exact else numbers


def as_numbers(cells: Cells, notation: Notation) -> Floats | None:
    """The cells as numbers, NaN where blank or missing; None if any other is not a number."""
    cells = np.strings.strip(cells)
    present = ~_among(cells, ("", *notation.na_strings))
    texts = cells[present]
    if notation.thousands:
        pattern = _grouped(notation.decimal, notation.thousands)
        texts = as_cells(
            text.replace(notation.thousands, "") if pattern.fullmatch(text) else text
            for text in map(tidied, texts.tolist())
        )
    if notation.decimal != ".":
        if _holds(texts, "."):
            return None
        texts = np.strings.replace(texts, notation.decimal, ".")
    numbers = np.full(len(cells), np.nan)
    try:
        with np.errstate(over="ignore"):
            numbers[present] = texts.astype(np.float64)
    except ValueError:
        return None
    # A code such as -99 is missing however many decimals it is written with.
    codes = [float(text) for text in notation.na_strings if re.fullmatch(r"-?\d+\.?\d*", text)]
    numbers[np.isin(numbers, codes)] = np.nan
    # Python takes 2020_01 for a number.
    return None if _holds(texts, "_") else numbers


def typed(name: str, cells: Cells, notation: Notation) -> pd.Series:
    """A column of numbers if its cells all are, or of logicals, or else of text."""
    numbers = as_numbers(cells, notation)
    if numbers is not None:
        return pd.Series(narrowed(numbers))
    cells = as_cells(map(tidied, cells.tolist()))
    missing = _among(cells, notation.na_strings)
    absent = missing | (cells == "")
    true = _among(cells, _TRUE)
    if (true | absent | _among(cells, _FALSE)).all():
        return pd.Series(pd.arrays.BooleanArray(true, absent) if absent.any() else true)
    if not notation.stated:
        _refuse_other_notation(name, cells[~absent], notation)
    texts = cells.astype(object)
    texts[missing] = None
    return pd.Series(texts)


def _refuse_other_notation(name: str, cells: Cells, notation: Notation) -> None:
    """Raise for a column that would be numbers under other marks, rather than leave it text."""
    if not all(map(_NUMERAL_IN_GROUPS.fullmatch, cells[:20].tolist())):
        return
    ways, marks = [], set()
    for decimal, thousands in _NOTATIONS:
        is_used = _holds(cells, thousands or decimal)
        if is_used and as_numbers(cells, Notation((), decimal, thousands)) is not None:
            stated = {"decimal": decimal} | ({"thousands": thousands} if thousands else {})
            ways.append(
                f"If it is written like 1{thousands or ''}234{decimal}5, give {offer(**stated)}"
            )
            marks |= {decimal, thousands} - {notation.decimal, None}
    if ways:
        value = next(cell for cell in cells if marks.intersection(cell))
        raise FileError(
            f"column '{name}' holds numbers such as '{value}'. {'. '.join(ways)}. "
            f"To keep it as text, give {offer(decimal=notation.decimal)}"
        )


def _among(cells: Cells, texts: Iterable[str]) -> Mask:
    found = np.zeros(len(cells), bool)
    for text in texts:
        found |= cells == text
    return found


def _holds(cells: Cells, character: str) -> bool:
    return bool((np.strings.find(cells, character) >= 0).any())
