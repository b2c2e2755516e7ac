"""R's own files, .rds and .RData, parsed by the rdata package."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.conditions import listing, require, suggestion
from rmle.language.attached_contrasts import categories_with
from rmle.sources.files.formats import chosen_columns, reading_as
from rmle.sources.files.options import ColumnChoice, FileError, FileOptions, offer


def read_r(path: Path, options: FileOptions, columns: ColumnChoice) -> pd.DataFrame:
    rdata = require("rdata", "files", "Reading R's data files")
    with reading_as("an R data file"), warnings.catch_warnings():
        # The package warns of each class that it has no constructor for, such as a tibble's.
        warnings.simplefilter("ignore", UserWarning)
        parsed = rdata.parser.parse_file(path, altrep_constructor_dict=_compact_forms(rdata))
        saved = rdata.conversion.convert(parsed, _CONSTRUCTORS, default_encoding="utf-8")
    if not isinstance(saved, pd.DataFrame):
        saved = _saved_frame(saved if isinstance(saved, Mapping) else {}, options.name)
    return chosen_columns(saved, columns)


def _compact_forms(rdata: Any) -> dict[bytes, Any]:
    """The package's readers of R's compact vectors; its own cuts a falling sequence short."""
    forms = dict(rdata.parser.DEFAULT_ALTREP_MAP)

    def integer_sequence(state: Any) -> tuple[Any, Any]:
        length, start, step = map(int, state.value)
        header, _ = rdata.parser.DEFAULT_ALTREP_MAP[b"compact_intseq"](state)
        return header, start + step * np.arange(length)

    return forms | {b"compact_intseq": integer_sequence}


def _saved_frame(saved: Mapping[str, Any], name: str | None) -> pd.DataFrame:
    frames = {str(key): value for key, value in saved.items() if isinstance(value, pd.DataFrame)}
    if not frames:
        raise FileError("it holds no data frame. In R, save as.data.frame() of the object")
    first = next(iter(frames))
    if name in frames or (name is None and len(frames) == 1):
        return frames[name or first]
    problem = "several data frames." if name is None else f"no data frame '{name}'."
    raise FileError(
        f"it holds {problem}{suggestion(name or '', frames)} Choose among {listing(frames)}, "
        f"as in {offer(name=first)}"
    )


def _floats(values: Any) -> Floats:
    # R's NA is a signalling NaN, at which numpy's arithmetic would warn.
    numbers = np.ma.filled(np.ma.asarray(values).astype(np.float64), np.nan)
    return np.where(np.isnan(numbers), np.nan, numbers)


def _factor(codes: Any, attributes: Mapping[str, Any]) -> pd.Categorical:
    levels = ["NA" if level is None else str(level) for level in attributes["levels"]]
    categories = categories_with(levels, _contrasts(attributes.get("contrasts")))
    return pd.Categorical.from_codes(
        np.ma.filled(codes, 0) - 1, categories, ordered="ordered" in attributes["class"]
    )


def _contrasts(saved: Any) -> str | dict[str, Any] | None:
    if saved is None or saved.ndim == 1:
        return None if saved is None else str(saved[0])
    matrix = _labelled(saved)
    names = list(matrix) if all(isinstance(label, str) for label in matrix) else None
    return {"columns": matrix.to_numpy(float).T.tolist(), "names": names}


def _labelled(matrix: Any) -> pd.DataFrame:
    return matrix.to_pandas() if hasattr(matrix, "dims") else pd.DataFrame(matrix)


def _column(values: Any) -> Any:
    """The values in the type that a CSV file gives them."""
    if not isinstance(values, np.ndarray):
        return values
    has_missing = np.ma.is_masked(values)
    if values.dtype.kind == "b":
        flags = np.ma.filled(values, False)
        return pd.arrays.BooleanArray(flags, np.ma.getmaskarray(values)) if has_missing else flags
    if values.dtype.kind == "i" and not has_missing:
        return np.asarray(values, np.int64)
    return _floats(values) if values.dtype.kind in "if" else values.tolist()


def _frame(variables: Mapping[str, Any], attributes: Mapping[str, Any]) -> pd.DataFrame:
    columns = {}
    for name, values in variables.items():
        if getattr(values, "ndim", 1) != 2:
            columns[str(name)] = _column(values)
            continue
        # A matrix, as scale() leaves, is spread over columns named as write.csv names them.
        matrix = _labelled(values)
        for number, (label, part) in enumerate(matrix.items(), 1):
            suffix = (
                "" if matrix.shape[1] == 1 else f".{label if isinstance(label, str) else number}"
            )
            columns[f"{name}{suffix}"] = _column(part.to_numpy())
    frame = pd.DataFrame(columns)
    labels = attributes["row.names"]
    # R stores the row names 1 to n as NA and n.
    return frame if np.ma.is_masked(labels) else frame.set_axis(pd.Index(labels.tolist()))


def _stamps(seconds: Any, attributes: Mapping[str, Any]) -> pd.DatetimeIndex:
    """With no zone of their own, R shows them in the machine's, which the file does not record."""
    zone = str(attributes.get("tzone", [""])[0]) or "UTC"
    return pd.to_datetime(_floats(seconds), unit="s", utc=True).tz_convert(zone)


def _long_integers(bits: Any, attributes: Mapping[str, Any]) -> Any:
    """bit64, and so data.table, keeps them in the bits of doubles, with the least for NA."""
    integers = np.asarray(bits, np.float64).view(np.int64)
    return pd.arrays.IntegerArray(integers, integers == np.iinfo(np.int64).min)


# The package's own constructors lose a factor's missing values and cannot take a matrix column.
_CONSTRUCTORS = {
    "data.frame": _frame,
    "factor": _factor,
    "ordered": _factor,
    # A model counts dates in days, as R does, but a `datetime64` column in seconds.
    "Date": lambda days, _: pd.to_datetime(_floats(days), unit="D").date,
    "POSIXct": _stamps,
    "integer64": _long_integers,
}
