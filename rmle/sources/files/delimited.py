"""CSV and its relatives. The csv module defines the reading; pyarrow speeds up large files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import islice

import numpy as np
import pandas as pd

from rmle.sources.files.cells import Cells, as_cells, as_numbers, narrowed, typed
from rmle.sources.files.layout import (
    WHITE_SPACE,
    Layout,
    find_layout,
    lines_of,
    not_text,
    rows_of,
)
from rmle.sources.files.options import ColumnChoice, FileError, FileOptions, chosen_positions, offer

_LARGE_BYTES = 100_000
_BATCH_ROWS = 500

# Columns by their position in the file.
Columns = dict[int, pd.Series]


def read_delimited(content: bytes, options: FileOptions, columns: ColumnChoice) -> pd.DataFrame:
    try:
        layout = find_layout(content, options)
        names = _with_blanks_named(layout.names)
        wanted = chosen_positions(names, columns)
        if not layout.names[0] and 0 not in wanted:
            wanted.insert(0, 0)
        read = _read_with_arrow(content, layout, options, wanted)
        if read is None:
            read = _read_with_csv(content, layout, options, wanted)
    except UnicodeError:
        raise not_text(options) from None
    # Spreadsheets pad a table with columns that have no name and no values.
    read = {at: column for at, column in read.items() if layout.names[at] or column.notna().any()}
    has_row_names = not layout.names[0] and 0 in read and _can_label_rows(read[0])
    labels = pd.Index(read.pop(0)) if has_row_names else None
    frame = pd.DataFrame({names[at]: column for at, column in read.items()}, copy=False)
    return frame if labels is None else frame.reindex(range(len(labels))).set_axis(labels)


def _can_label_rows(column: pd.Series) -> bool:
    return bool(column.is_unique and column.notna().all())


def _with_blanks_named(names: list[str]) -> list[str]:
    """R's names for columns that have none: X, X.1, X.2 and so on."""
    taken = set(names)
    numbered = (f"X.{number}" if number else "X" for number in range(2 * len(names)))
    spare = (name for name in numbered if name not in taken)
    return [name or next(spare) for name in names]


def _column(layout: Layout, position: int, cells: Cells) -> pd.Series:
    column = typed(layout.names[position] or "X", cells, layout.notation)
    if position == 0 and not layout.names[0] and column.dtype.kind == "f" and not column.hasnans:
        # R labels the copies of a row 1.1, 1.2, ... 1.10, which are not numbers.
        labels = pd.Series(cells.astype(object))
        return labels if labels.is_unique else column
    return column


def _read_with_csv(
    content: bytes, layout: Layout, options: FileOptions, wanted: list[int]
) -> Columns:
    rows = islice(_even_rows(content, layout, options), options.nrows)
    parts: dict[int, list[Cells]] = {position: [as_cells([])] for position in wanted}
    while batch := list(islice(rows, _BATCH_ROWS)):
        transposed = list(zip(*batch))
        for position in wanted:
            parts[position].append(as_cells(transposed[position]))
    return {at: _column(layout, at, np.concatenate(parts.pop(at))) for at in wanted}


def _even_rows(content: bytes, layout: Layout, options: FileOptions) -> Iterator[list[str]]:
    """The rows of data, each with one cell for each column."""
    width = len(layout.names)
    named = max((at + 1 for at, name in enumerate(layout.names) if name), default=width)
    rows = rows_of(lines_of(content, options), layout.sep, layout.lines_before_data)
    for count, (line, cells) in enumerate(rows):
        if len(cells) == width:
            yield cells
            continue
        is_short = len(cells) < named and not options.fill
        if not is_short and not "".join(cells[width:]).strip():
            yield (cells + [""] * width)[:width]
            continue
        shown = (layout.sep or " ").join(cells)[:60]
        problem = f"line {line} ('{shown}') has {len(cells)} cells where the header has {named}"
        if is_short:
            way_out = f"If its last cells are missing values, give {offer('fill', True)}"
        else:
            way_out = (
                f"Put quotes around a cell that holds the separator ({layout.sep or ' '!r}), "
                f"or name the right one, as in {offer('sep', ',' if layout.sep == ';' else ';')}"
            )
        if count:
            way_out += f". If the table ends above it, give {offer('nrows', count)}"
        raise FileError(f"{problem}. {way_out}")


def _read_with_arrow(
    content: bytes, layout: Layout, options: FileOptions, wanted: list[int]
) -> Columns | None:
    """The columns that `_read_with_csv` gives, or None for a file that is not plain enough."""
    notation = layout.notation
    width = len(layout.names)
    if (
        len(content) < _LARGE_BYTES
        or not wanted
        or layout.sep == WHITE_SPACE
        or not layout.sep.isascii()
        or options.nrows is not None
        or any(len(cells) != width for cells in layout.sample)
        or find_spec("pyarrow") is None
    ):
        return None
    is_quoted = b'"' in content
    if is_quoted and content.count(b'"') % 2:
        return None

    import pyarrow as pa
    from pyarrow import csv

    def arrow_type(position: int) -> pa.DataType:
        cells = as_cells(row[position] for row in layout.sample)
        numbers = None if notation.thousands else as_numbers(cells, notation)
        if numbers is None or np.isnan(numbers).all():
            return pa.dictionary(pa.int32(), pa.string())
        return pa.int64() if position == 0 and not layout.names[0] else pa.float64()

    types = {str(position): arrow_type(position) for position in wanted}
    try:
        table = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(
                column_names=[str(position) for position in range(width)],
                skip_rows=layout.lines_before_data,
                encoding=options.encoding or "utf-8",
            ),
            csv.ParseOptions(delimiter=layout.sep, newlines_in_values=is_quoted),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=["", *notation.na_strings],
                decimal_point=notation.decimal,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns: Columns = {}
    maybe_empty = np.ones(table.num_rows, bool)
    for position, chunks in zip(wanted, table.columns):
        array = chunks.combine_chunks()
        if pa.types.is_dictionary(array.type):
            texts, codes = as_cells(array.dictionary.to_pylist()), array.indices.to_numpy()
            stripped = np.strings.strip(texts)
            # pyarrow takes a quote that follows a space for part of the cell.
            if np.strings.startswith(stripped, '"').any():
                return None
            maybe_empty &= (stripped == "")[codes]
            columns[position] = _column(layout, position, texts).take(codes).reset_index(drop=True)
        else:
            numbers = array.to_numpy(zero_copy_only=False)
            maybe_empty &= np.isnan(numbers)
            columns[position] = pd.Series(narrowed(numbers), copy=True)
    if maybe_empty.any() and _has_empty_row(content, layout, options):
        return None
    return columns


def _has_empty_row(content: bytes, layout: Layout, options: FileOptions) -> bool:
    """Whether a line holds only separators, which is no row of missing values but padding."""
    padding = re.compile(rf'[ \t"{re.escape(layout.sep)}]+[\r\n]*')
    return any(map(padding.fullmatch, lines_of(content, options)))
