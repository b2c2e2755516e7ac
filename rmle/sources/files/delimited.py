"""CSV and its relatives. Reading row by row defines the result; `large` gets it sooner."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from rmle.sources.files.cells import Cells, as_cells
from rmle.sources.files.large import read_large
from rmle.sources.files.layout import (
    Content,
    Layout,
    find_layout,
    lines_of,
    not_text,
    rows_of,
)
from rmle.sources.files.options import ColumnChoice, FileError, FileOptions, chosen_positions, offer

_BATCH_ROWS = 500
_TERMS_BEYOND_CHANCE = 8


def read_delimited(content: Content, options: FileOptions, columns: ColumnChoice) -> pd.DataFrame:
    try:
        layout = find_layout(content, options)
        names = _with_blanks_named(layout.names)
        wanted = chosen_positions(names, columns)
        if not layout.names[0] and 0 not in wanted:
            wanted.insert(0, 0)
        read = read_large(content, layout, options, wanted)
        if read is None:
            read = _read_by_rows(content, layout, options, wanted)
    except UnicodeError:
        raise not_text(options) from None
    # Spreadsheets pad a table with columns that have no name and no values.
    read = {at: column for at, column in read.items() if layout.names[at] or column.notna().any()}
    has_row_names = not layout.names[0] and 0 in read and _can_label_rows(read[0])
    labels = pd.Index(read.pop(0)) if has_row_names else None
    frame = pd.DataFrame({names[at]: column for at, column in read.items()}, copy=False)
    if labels is not None:
        frame = frame.reindex(range(len(labels))).set_axis(labels)
    if options.nrows is None and _ends_in_totals(frame):
        raise FileError(
            "its last row holds the totals of the rows above. To leave it out, give "
            f"{offer(nrows=len(frame) - 1)}; if it is data, {offer(nrows=len(frame))}"
        )
    return frame


def _ends_in_totals(frame: pd.DataFrame) -> bool:
    """Whether the last row has sums, and a label that says so or too many terms for chance."""
    terms = 0
    for _, column in frame.items():
        if column.dtype.kind in "if" and len(column) > 2:
            above, last = column.to_numpy()[:-1], column.iloc[-1]
            with np.errstate(all="ignore"):
                total = above.sum(dtype=float)
                total = np.nansum(above) if np.isnan(total) else total
            if last and np.isfinite(last) and math.isclose(last, total, rel_tol=1e-8):
                # A sum of one term is only a value that comes twice.
                terms += int(np.count_nonzero(np.nan_to_num(above))) - 1
    if not terms:
        return False
    labels = (str(cell).casefold() for cell in (frame.index[-1], *frame.iloc[-1]))
    return terms >= _TERMS_BEYOND_CHANCE or any("total" in label for label in labels)


def _can_label_rows(column: pd.Series) -> bool:
    return bool(column.is_unique and column.notna().all())


def _with_blanks_named(names: list[str]) -> list[str]:
    """R's names for columns that have none: X, X.1, X.2 and so on."""
    taken = set(names)
    numbered = (f"X.{number}" if number else "X" for number in range(2 * len(names)))
    spare = (name for name in numbered if name not in taken)
    return [name or next(spare) for name in names]


def _read_by_rows(
    content: Content, layout: Layout, options: FileOptions, wanted: list[int]
) -> dict[int, pd.Series]:
    rows = islice(_even_rows(content, layout, options), options.nrows)
    parts: dict[int, list[Cells]] = {position: [as_cells([])] for position in wanted}
    while batch := list(islice(rows, _BATCH_ROWS)):
        transposed = list(zip(*batch))
        for position in wanted:
            parts[position].append(as_cells(transposed[position]))
    return {at: layout.column(at, np.concatenate(parts.pop(at))) for at in wanted}


def _even_rows(content: Content, layout: Layout, options: FileOptions) -> Iterator[list[str]]:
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
            way_out = f"If its last cells are missing values, give {offer(fill=True)}"
        else:
            way_out = (
                f"Put quotes around a cell that holds the separator ({layout.sep or ' '!r}), "
                f"or name the right one, as in {offer(sep=',' if layout.sep == ';' else ';')}"
            )
        if count:
            way_out += f". If the table ends above it, give {offer(nrows=count)}"
        raise FileError(f"{problem}. {way_out}")
