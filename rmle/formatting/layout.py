"""Vectors, matrices, data frames and lists, laid out as R's `print` lays them out."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rmle.formatting.numbers import format_numbers
from rmle.formatting.text import WIDTH, display_width, pad_left, pad_right, quote_string
from rmle.generics import Printed

_EMPTY_VECTORS = {"b": "logical(0)", "i": "integer(0)", "f": "numeric(0)", "U": "character(0)"}
_KINDS = {
    "boolean": "b",
    "integer": "i",
    "integer-na": "i",
    "floating": "f",
    "mixed-integer-float": "f",
}
_SYNTACTIC_NAME = re.compile(r"(?:[^\W\d_]|\.(?!\d))[\w.]*")
_RESERVED_WORD = re.compile(
    "if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN"
    "|NA(_(integer|real|character|complex)_)?"
)


def _as_array(values: Any) -> Any:
    if isinstance(values, np.ndarray) or isinstance(getattr(values, "dtype", None), np.dtype):
        array = np.asarray(values)
        if array.dtype.kind not in "mM":
            return array
        return np.asarray(pd.Index(array.ravel()).astype(str).where(~pd.isna(array.ravel())))
    if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
        # numpy alone would make floats of integer levels when a value is missing.
        values = values.astype(object)
    return np.asarray(values, dtype=object)


def _kind(array: Any) -> str:
    """R's type as one of numpy's letters: logical "b", integer "i", double "f", character "U"."""
    if array.dtype.kind in "biuf":
        return array.dtype.kind.replace("u", "i")
    if array.dtype.kind == "U":
        return "U"
    present = array[~pd.isna(array)]
    return _KINDS.get(pd.api.types.infer_dtype(present), "U") if present.size else "f"


def _cells(array: Any, kind: str, digits: int, quote: bool, na: str | None) -> list[str]:
    """The text of each element of a vector. Only doubles come padded."""
    if na is None:
        na = "<NA>" if kind == "U" and not quote else "NA"
    missing = pd.isna(array)
    if kind == "f":
        return format_numbers(np.where(missing, np.nan, array).astype(float), digits, na=na)
    pairs = zip(array.tolist(), missing.tolist())
    if kind == "U":
        return [na if gone else quote_string(str(x), '"' * quote) for x, gone in pairs]
    return [na if gone else str(x).upper() for x, gone in pairs]


def label_texts(labels: Iterable[object]) -> list[str]:
    """Names as R shows them: escaped, and `<NA>` where one is missing."""
    listed = labels.tolist() if isinstance(labels, pd.Index) else labels
    return [
        "<NA>" if x is None or x is pd.NA or x != x else quote_string(str(x), "") for x in listed
    ]


def _labels(argument: str, labels: Iterable[object], count: int) -> list[str]:
    texts = label_texts(labels)
    if len(texts) != count:
        raise ValueError(f"'{argument}' has {len(texts)} labels for {count} entries; give one each")
    return texts


def _widest(texts: Sequence[str]) -> int:
    return max(map(len if "".join(texts).isascii() else display_width, texts), default=0)


def _aligned(texts: Sequence[str], width: int, right: bool) -> list[str]:
    if "".join(texts).isascii():
        return [text.rjust(width) if right else text.ljust(width) for text in texts]
    return [(pad_left if right else pad_right)(text, width) for text in texts]


def _named_vector_text(cells: list[str], names: list[str], gap: str) -> str:
    width = max(_widest(cells), _widest(names))
    per_line = max(1, WIDTH // max(1, width + len(gap)))
    return "\n".join(
        gap.join(_aligned(row[start : start + per_line], width, right=True)) + gap
        for start in range(0, len(cells), per_line)
        for row in (names, cells)
    )


def vector_text(
    values: Any,
    names: Iterable[object] | None = None,
    *,
    digits: int = 7,
    quote: bool = True,
    print_gap: int = 1,
    na: str | None = None,
) -> str:
    """R's `print` of a numeric, integer, logical or character vector, or of one value.

    A Series or a dict brings its own names. Missing values are shown as `na`, by default
    `NA`, or `<NA>` among unquoted strings.
    """
    if isinstance(values, Mapping | pd.Series) and names is None:
        names = values.keys()
    array = _as_array(list(values.values()) if isinstance(values, Mapping) else values).ravel()
    kind = _kind(array)
    if not array.size:
        return ("" if names is None else "named ") + _EMPTY_VECTORS[kind]
    cells, gap = _cells(array, kind, digits, quote, na), " " * print_gap
    if names is not None:
        return _named_vector_text(cells, _labels("names", names, len(cells)), gap)
    width, label_width = _widest(cells), len(f"[{len(cells)}]")
    cells = _aligned(cells, width, right=kind != "U")
    per_line = max(1, (WIDTH - label_width) // max(1, width + print_gap))
    return "\n".join(
        gap.join([f"[{start + 1}]".rjust(label_width), *cells[start : start + per_line]])
        for start in range(0, len(cells), per_line)
    )


def grid_text(
    margin: Sequence[str], columns: Iterable[Sequence[str]], right: bool, gap: int
) -> str:
    """Columns of text beside a margin, each with its heading first, in blocks that fit the page."""
    margin_width = _widest(margin)
    margin = _aligned(margin, margin_width, right=False)
    blocks: list[list[Sequence[str]]] = [[margin]]
    used = margin_width
    for column in columns:
        width = _widest(column)
        if len(blocks[-1]) > 1 and used + gap + width >= WIDTH:
            blocks.append([margin])
            used = margin_width
        blocks[-1].append(_aligned(column, width, right))
        used += gap + width
    return "\n".join((" " * gap).join(row) for block in blocks for row in zip(*block))


def matrix_text(
    values: Any,
    row_labels: Iterable[object] | None = None,
    column_labels: Iterable[object] | None = None,
    *,
    digits: int = 7,
    quote: bool = True,
    right: bool = False,
    na_print: str | None = None,
    print_gap: int = 1,
) -> str:
    """R's `print` of a numeric, logical or character matrix, given as rows.

    A DataFrame brings its own labels; without labels, rows are `[1,]` and columns `[,1]`.
    `quote` and `right` apply to strings. Columns that do not fit go on in further blocks.
    """
    if isinstance(values, pd.DataFrame):
        row_labels = values.index if row_labels is None else row_labels
        column_labels = values.columns if column_labels is None else column_labels
        values = values.to_numpy()
    array = _as_array(values)
    if array.ndim != 2:
        raise ValueError(f"'values' has shape {array.shape}; give rows of equal length")
    rows, count = array.shape
    if not rows and not count:
        return "<0 x 0 matrix>"
    if row_labels is None or not rows:
        margin = [f"[{row + 1},]".rjust(len(f"[{rows + 1},]")) for row in range(rows)]
        corner = " " * len(f"[{rows + 1},]")
    else:
        corner, margin = "", _labels("row_labels", row_labels, rows)
    kind = _kind(array)
    cells = [_cells(column, kind, digits, quote, na_print) for column in array.T]
    if column_labels is None:
        # Over strings, R puts a column's number on the left whichever way the strings go.
        column_labels = (
            f"[,{place}]".ljust(_widest(column) if kind == "U" else 0)
            for place, column in enumerate(cells, 1)
        )
    headings = _labels("column_labels", column_labels, count)
    columns = ([heading, *column] for heading, column in zip(headings, cells))
    return grid_text([corner, *margin], columns, right or kind != "U", print_gap)


def frame_text(
    frame: pd.DataFrame,
    *,
    digits: int = 7,
    row_names: bool | Iterable[object] = True,
    right: bool = True,
    na: str | None = None,
) -> str:
    """R's `print` of a data frame. `row_names` is whether to show the index, or other labels."""
    rows, count = frame.shape
    if not count:
        return f"data frame with 0 columns and {rows} row{'' if rows == 1 else 's'}"
    headings = label_texts(frame.columns)
    if not rows:
        return vector_text(headings, quote=False) + "\n<0 rows> (or 0-length row.names)"
    if isinstance(row_names, bool):
        row_names = frame.index if row_names else [""] * rows
    columns = []
    for heading, (_, series) in zip(headings, frame.items()):
        array = _as_array(series)
        kind = "U" if isinstance(series.dtype, pd.CategoricalDtype) else _kind(array)
        cells = _cells(array, kind, digits, False, None if kind == "U" else na)
        columns.append([heading, *_aligned(cells, _widest(cells), right or kind != "U")])
    return grid_text(["", *_labels("row_names", row_names, rows)], columns, right, 1)


def _is_list(value: object) -> bool:
    if isinstance(value, list | tuple):
        return not value or not all(map(np.isscalar, value))
    return isinstance(value, Mapping)


def _value_text(value: Any, path: str, digits: int, na: str | None) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, Printed):
        return repr(value)
    if not _is_list(value):
        if np.ndim(value) == 2:
            return matrix_text(value, digits=digits, na_print=na)
        return vector_text(value, digits=digits, na=na)
    return _elements_text(value, path, digits, na)


def _elements_text(items: Any, path: str, digits: int, na: str | None) -> str:
    named = isinstance(items, Mapping)
    if not items:
        return "named list()" if named else "list()"
    blocks = []
    for place, (name, item) in enumerate(items.items() if named else (("", x) for x in items), 1):
        bare = _SYNTACTIC_NAME.fullmatch(name) and not _RESERVED_WORD.fullmatch(name)
        shown = name if bare else f"`{quote_string(name, '')}`"
        tag = path + (f"${shown}" if name else f"[[{place}]]")
        blocks.append(f"{tag}\n{_value_text(item, tag, digits, na)}\n")
    return "\n".join(blocks)


def list_text(
    items: Mapping[str, Any] | Sequence[Any], *, digits: int = 7, na: str | None = None
) -> str:
    """R's `print` of a list. Its last line is empty, as in R, so the text ends in a newline.

    Inside it, a dict is a list, `None` is `NULL`, a Series is a named vector, a DataFrame or a
    2-d array is a matrix, and a Python list of scalars is a vector.
    """
    return _elements_text(items, "", digits, na)
