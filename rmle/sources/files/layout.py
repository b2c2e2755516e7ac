"""The rows of a delimited file, and what its first rows show of its layout."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from rmle.conditions import listing
from rmle.sources.files.cells import Cells, Notation, is_numeral, shows_decimal_mark, tidied, typed
from rmle.sources.files.options import FileError, FileOptions, offer

# As in R's read.table, the empty separator stands for any run of white space.
WHITE_SPACE = ""
# On a tie the rarer character wins, since a comma may be part of a number or a name.
_SEPARATORS = ("\t", ";", "|", ",")
_SAMPLED_ROWS = 200
_LEVEL_AMONG_NUMBERS = re.compile(r"\d|^(none|null|n/a|-?inf)$", re.IGNORECASE)
_END = "\ufffe"

# The number of the line on which a row ends, and its cells.
Row: TypeAlias = tuple[int, list[str]]
# A file that can be opened again and again, or the bytes of one that cannot.
Content: TypeAlias = Path | bytes


@dataclass(frozen=True)
class Layout:
    sep: str
    notation: Notation
    # One for each cell of a row; "" where the header has none, as above row names.
    names: list[str]
    lines_before_data: int
    sample: list[list[str]]

    def column(self, position: int, cells: Cells) -> pd.Series:
        column = typed(self.names[position] or "X", cells, self.notation)
        if position or self.names[0] or column.dtype.kind != "f" or column.hasnans:
            return column
        # R labels the copies of a row 1.1, 1.2, ... 1.10, which are not numbers.
        labels = pd.Series(cells.astype(object))
        return labels if labels.is_unique else column


def lines_of(content: Content, options: FileOptions) -> Iterator[str]:
    stream = io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")
    with io.TextIOWrapper(stream, options.encoding or "utf-8", newline="") as text:
        yield text.readline().removeprefix("\ufeff")
        yield from text


def rows_of(lines: Iterable[str], sep: str, skip: int) -> Iterator[Row]:
    """The rows that are not empty, after `skip` lines."""
    lines = islice(lines, skip, None)
    if sep == WHITE_SPACE:
        # write.table escapes a quote with a backslash, where CSV doubles it.
        lines = (line.strip().replace("\t", " ").replace('\\"', '""') + "\n" for line in lines)
    # The csv module ends an unclosed quote silently; a last line of our own reveals it.
    reader = csv.reader(chain(lines, [_END]), delimiter=sep or " ", skipinitialspace=True)
    line = skip
    with suppress(csv.Error):  # A cell too long for the module is one that a quote left open.
        for cells in reader:
            if cells and cells[-1].endswith(_END):
                if cells == [_END]:
                    return
                break
            line = skip + reader.line_num
            if cells and (cells[0].strip() or "".join(cells).strip()):
                yield line, cells
    raise FileError(f'a quote (") on line {line + 1} is never closed. Close it or remove it')


def find_layout(content: Content, options: FileOptions) -> Layout:
    """Work out what the options leave open, and raise where the file could be read two ways."""
    skip, sep = options.skip or 0, options.sep
    first_line = next(islice(lines_of(content, options), skip, None), "")
    if "\0" in first_line:
        raise not_text(options)
    # Excel's own way to declare the separator.
    if declared := re.fullmatch(r'"?sep=(.)"?[\r\n]*', first_line):
        skip, sep = skip + 1, declared[1] if sep is None else sep
    if sep is None:
        sep = _find_separator(content, options, skip)
    rows = _sample(content, options, sep, skip)
    if not rows:
        raise FileError(f"it has nothing after line {skip}" if skip else "it is empty")
    if options.header is False:
        names = [f"V{number + 1}" for number in range(max(len(cells) for _, cells in rows))]
    else:
        if options.header is None:
            _refuse_false_header(rows)
            _refuse_units(rows[1:], options)
        (skip, header), *rows = rows
        if not rows and options.nrows != 0:
            raise FileError(f"it has no rows of data below its header on line {skip}")
        names = _names(header, [cells for _, cells in rows], sep)
    sample = [cells for _, cells in rows[: options.nrows]]
    return Layout(sep, _find_notation(sample, sep, options), names, skip, sample)


def not_text(options: FileOptions) -> FileError:
    return FileError(
        f"it is not text in the encoding {options.encoding or 'UTF-8'}. Name its encoding, as in "
        f"{offer(encoding='cp1252')} (utf-16 for Excel's Unicode text)"
    )


def _sample(content: Content, options: FileOptions, sep: str, skip: int) -> list[Row]:
    count = _SAMPLED_ROWS if options.nrows is None else min(_SAMPLED_ROWS, options.nrows + 1)
    rows = islice(rows_of(lines_of(content, options), sep, skip), count)
    return [(line, list(map(tidied, cells))) for line, cells in rows]


def _find_separator(content: Content, options: FileOptions, skip: int) -> str:
    """The character that splits most of the first rows into one and the same number of cells."""
    scores = {}
    for sep in (*_SEPARATORS, WHITE_SPACE):
        try:
            rows = [cells for _, cells in _sample(content, options, sep, skip)]
        except FileError:
            continue
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        if not widths:
            continue
        width, count = widths.most_common(1)[0]
        # A header that is one cell short stands over row names.
        count += len(rows[0]) == width - 1 > 1
        if sep != WHITE_SPACE:
            # A stray character in a single column of text is no separator.
            if len(rows[0]) > 1 or count > len(rows) / 4:
                scores[sep] = count
        elif count > len(rows) / 2 and not _is_prose(rows, scores):
            scores[sep] = count
    return max(scores, key=scores.__getitem__, default=",")


def _is_prose(rows: list[list[str]], rivals: dict[str, int]) -> bool:
    """Whether the spaces in these rows belong to the cells, or only pad another separator."""
    if any(sep in cell for cell in rows[0] for sep in rivals):
        return True
    return not any(map(is_numeral, chain(*rows[1:]))) and len(rows[0]) == 1


def _refuse_false_header(rows: list[Row]) -> None:
    (line, first), *rest = rows
    filled = [cell for cell in first if cell]
    if all(map(is_numeral, filled)) and first[0]:
        raise FileError(
            f"line {line} holds numbers where the names of the columns should be. If there is no "
            f"header, give {offer(header=False)}; if these are names, {offer(header=True)}"
        )
    width = max(sum(map(bool, cells)) for _, cells in rows)
    # The first row that is fuller than this one and about as full as any: a header, or data.
    enough = max(width - 1, len(filled) + 1)
    later = next((row for row in rest if sum(map(bool, row[1])) >= enough), None)
    if later is None or any(map(is_numeral, later[1])):
        return
    # Above row names and columns of text, a true header is one name short too.
    has_numbers = any(is_numeral(cell) for _, cells in rest for cell in cells)
    if len(filled) < width - 1 or (has_numbers and first[0] and "NA" not in later[1]):
        raise FileError(
            f"line {line} ('{' '.join(filled)[:60]}') looks like a title above the header. "
            f"To start at line {later[0]}, give {offer(skip=later[0] - 1)}; "
            f"if line {line} is the header, {offer(header=True)}"
        )


def _refuse_units(rows: list[Row], options: FileOptions) -> None:
    """Raise for a row of units or questions under the header, which would make numbers text."""
    if len(rows) < 10 or any(map(is_numeral, rows[0][1])):
        return
    columns = zip(rows[0][1], *(cells for _, cells in rows[1:]))
    missing = ("", "NaN", *(options.na_strings or ["NA"]))
    words = [
        top
        for top, *below in columns
        if top not in missing
        and any(map(is_numeral, below))
        and all(is_numeral(cell) or cell in missing for cell in below)
    ]
    if len(words) > 1 or (words and not _LEVEL_AMONG_NUMBERS.search(words[0])):
        raise FileError(
            f"line {rows[0][0]} has text ({listing(words, 3)}) where the rows below have numbers. "
            f"If it is the header, give {offer(skip=rows[0][0] - 1)}; if units, delete it; "
            f"if it marks missing values, give {offer(na_strings=words[0])}; "
            f"to keep it, {offer(header=True)}"
        )


def _names(header: list[str], rows: list[list[str]], sep: str) -> list[str]:
    """The header, with a blank in front where write.table has left one out for the row names."""
    longer = [cells for cells in rows if len(cells) == len(header) + 1]
    labels = [cells[0] for cells in longer]
    looks_measured = all(is_numeral(label) and not label.isdigit() for label in labels)
    has_row_names = (
        len(longer) > len(rows) / 2
        and any(cells[-1] for cells in longer)
        and len(set(labels)) == len(labels)
        and (sep == WHITE_SPACE or not looks_measured)
    )
    return ["", *header] if has_row_names else header


def _find_notation(sample: list[list[str]], sep: str, options: FileOptions) -> Notation:
    na_strings = ("NA",) if options.na_strings is None else options.na_strings
    if options.decimal or options.thousands:
        decimal = options.decimal or ("," if options.thousands == "." else ".")
        return Notation(na_strings, decimal, options.thousands, stated=True)
    uses_comma = (
        sep != ","
        and shows_decimal_mark(chain(*sample), ",")
        and not shows_decimal_mark(chain(*sample), ".")
    )
    return Notation(na_strings, "," if uses_comma else ".")
