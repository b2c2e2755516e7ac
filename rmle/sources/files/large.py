"""A large and regular text file, through pandas' compiled parser.

The parser is lenient where rmle is not: it pads short rows and keeps empty ones. So its result is
used only where it is the one that reading row by row would give.
"""

from __future__ import annotations

import io
import re
from collections import Counter
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rmle.sources.files.cells import as_cells, as_numbers, narrowed, tidied
from rmle.sources.files.layout import WHITE_SPACE, Content, Layout, lines_of
from rmle.sources.files.options import FileOptions

_LARGE_BYTES = 50_000
# Since version 3.1, pandas rounds correctly unasked and warns of the option.
_PANDAS_VERSION = tuple(map(int, pd.__version__.split(".")[:2]))
EXACT_NUMBERS = {"float_precision": "round_trip"} if _PANDAS_VERSION < (3, 1) else {}
# Leaving columns out costs pandas its check for long rows and, since 3.1, its threads. It pays only
# when no more than this share of them is wanted.
_FEW_COLUMNS = 0.5 if _PANDAS_VERSION < (3, 1) else 0.1


def read_large(
    content: Content, layout: Layout, options: FileOptions, wanted: list[int]
) -> dict[int, pd.Series] | None:
    """The wanted columns by position, or None if the file must be read row by row."""
    size = len(content) if isinstance(content, bytes) else content.stat().st_size
    is_plain = layout.sep != WHITE_SPACE and layout.sep.isascii() and options.nrows is None
    if size < _LARGE_BYTES or not is_plain or not wanted:
        return None
    width = len(layout.names)
    parsed = wanted if len(wanted) <= width * _FEW_COLUMNS else list(range(width))
    parse = partial(_parse, content, layout, options)
    try:
        head = parse(nrows=len(layout.sample), dtype=object, na_filter=False).to_numpy().tolist()
        if [list(map(tidied, row)) for row in head] != layout.sample:
            return None
        types = {position: _guessed_type(layout, position) for position in parsed}
        missing = ["", "NaN", "nan", *layout.notation.na_strings]
        frame = parse(
            usecols=parsed if len(parsed) < width else None,
            dtype=types,
            na_values={position: missing for position in parsed if types[position] == "float64"},
        )
    except ValueError:
        return None
    may_be_ragged = len(parsed) < width or _blank(frame[width - 1]).any()
    if may_be_ragged and not _has_even_rows(content, layout, len(frame)):
        return None
    if _has_blank_row(frame) and _has_padding_line(content, layout, options):
        return None
    return {position: _column(layout, position, frame[position]) for position in wanted}


def _parse(content: Content, layout: Layout, options: FileOptions, **how: Any) -> pd.DataFrame:
    return pd.read_csv(
        io.BytesIO(content) if isinstance(content, bytes) else content,
        sep=layout.sep,
        header=None,
        skiprows=layout.lines_before_data,
        skipinitialspace=True,
        keep_default_na=False,
        decimal=layout.notation.decimal,
        encoding=options.encoding or "utf-8",
        compression=None,
        **EXACT_NUMBERS,
        **how,
    )


def _guessed_type(layout: Layout, position: int) -> str:
    texts = [row[position] for row in layout.sample]
    is_label = position == 0 and not layout.names[0]
    numbers = None if layout.notation.thousands else as_numbers(as_cells(texts), layout.notation)
    if numbers is None or np.isnan(numbers).all() or (is_label and not "".join(texts).isdigit()):
        return "category" if len(set(texts)) < len(texts) / 2 else "object"
    return "float64"


def _column(layout: Layout, position: int, parsed: pd.Series) -> pd.Series:
    if parsed.dtype.kind == "f":
        numbers = narrowed(parsed.to_numpy())
        return parsed if numbers.dtype.kind == "f" else pd.Series(numbers, copy=False)
    if not isinstance(parsed.dtype, pd.CategoricalDtype):
        return layout.column(position, as_cells(parsed.tolist()))
    distinct = layout.column(position, as_cells(parsed.cat.categories.tolist()))
    return pd.Series(distinct.array.take(parsed.cat.codes.to_numpy()), copy=False)


def _blank(parsed: pd.Series) -> Any:
    return (parsed.isna() if parsed.dtype.kind == "f" else parsed.isin(["", np.nan])).to_numpy()


def _has_blank_row(frame: pd.DataFrame) -> bool:
    blank = np.ones(len(frame), bool)
    for _, column in frame.items():
        blank &= _blank(column)
        if not blank.any():
            return False
    return True


def _has_even_rows(content: Content, layout: Layout, count: int) -> bool:
    """Whether `count` lines have a full set of separators outside quotes, and no others any."""
    sep = layout.sep.encode()
    others = bytes(set(range(256)) - set(sep + b'"\r\n'))
    whole = content if isinstance(content, bytes) else content.read_bytes()
    marks = whole.translate(None, others).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    marks = marks.split(b"\n", layout.lines_before_data)[-1]
    lines = Counter(re.sub(rb'"[^"]*"', b"", marks.replace(b'""', b"")).split(b"\n"))
    del lines[b""]
    return dict(lines) == {sep * (len(layout.names) - 1): count}


def _has_padding_line(content: Content, layout: Layout, options: FileOptions) -> bool:
    """Whether a line holds only separators, and so is no row of missing values."""
    padding = re.compile(rf'[ \t"{re.escape(layout.sep)}]+[\r\n]*')
    return any(map(padding.fullmatch, lines_of(content, options)))
