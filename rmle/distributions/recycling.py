"""Users' arguments as operands of one length, and the result in the form that they came in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rmle.arrays import Floats
from rmle.distributions.elementwise import Operand

Numbers: TypeAlias = ArrayLike | Mapping[str, float] | None
# A float, an array, a Series or a DataFrame, whichever the longest argument was.
Values: TypeAlias = Any

_LABELLED = (pd.Series, pd.DataFrame)
_FLOAT, _INTEGER = np.dtype(np.float64), np.dtype(np.int64)
_SCALARS = (float, int, np.integer)


def _not_numbers(name: str, found: str) -> TypeError:
    return TypeError(
        f"Non-numeric argument to mathematical function: '{name}' holds {found}; "
        "convert it to numbers"
    )


def _floats(name: str, value: Any) -> Floats:
    if isinstance(value, _LABELLED):
        value = value.values
    if isinstance(value, pd.Categorical):
        raise _not_numbers(name, "categories")
    if isinstance(value, np.ma.MaskedArray):
        value = np.where(np.ma.getmaskarray(value), np.nan, value.data)
    array = np.asarray(value)
    if array.dtype.kind in "fiub":
        return array.astype(float, copy=False)
    if array.dtype.kind in "mM":
        raise _not_numbers(name, "dates or durations")
    array = np.where(pd.isna(array), np.nan, array.astype(object))
    for item in array.flat:
        if isinstance(item, str | bytes | complex) or not hasattr(item, "__float__"):
            raise _not_numbers(name, repr(item))
    return array.astype(float)


def _check_order(name: str, index: pd.Index, other: pd.Index) -> None:
    if index is other or len(index) != len(other) or index.equals(other):
        return
    if index.is_unique and index.isin(other).all():
        raise ValueError(
            f"'{name}' has the labels of an earlier argument in another order, and values are "
            "matched by position; use .reindex() to align them, or .to_numpy() to drop the labels"
        )


def ready_operands(arguments: tuple[Any, ...], longest: int) -> tuple[list[Operand], Any] | None:
    """The arguments and any index, if they are a vector and then need no recycling or aligning."""
    operands: list[Operand] = []
    index = None
    for value in arguments:
        if type(value) is pd.Series:
            if index is not None and not index.equals(value.index):
                return None
            index, value = value.index if index is None else index, value.values
        if type(value) is not np.ndarray:
            if not operands or not isinstance(value, _SCALARS):
                return None
            value = float(value)
        elif operands:
            if value.dtype is not _FLOAT or value.shape != operands[0].shape:
                return None
        elif value.ndim != 1 or len(value) > longest or value.dtype not in (_FLOAT, _INTEGER):
            return None
        operands.append(value)
    return operands, index


def recycle(names: Sequence[str], arguments: Sequence[Any]) -> tuple[list[Operand], Any]:
    """The arguments as scalars or equally long vectors, and the one that shapes the result.

    The first operand is always a vector. As in R, a matrix is read down its columns.
    """
    operands: list[Operand] = []
    model: Any = None
    length, index = 1, None
    for name, value in zip(names, arguments):
        if isinstance(value, _SCALARS):
            operands.append(np.float64(value))
            continue
        if type(value) is np.ndarray and value.dtype.kind in "fiub":
            array = value = value.astype(float, copy=False)
        else:
            value = pd.Series(value) if isinstance(value, Mapping) else value
            array = _floats(name, value)
            if isinstance(value, _LABELLED):
                index = value.index if index is None else index
                _check_order(name, value.index, index)
            else:
                value = array
        size = array.size
        if not array.ndim:
            operands.append(array[()])
            continue
        # The first of the longest lends its form, but any labels or dimensions outrank none.
        bare = type(model) is np.ndarray and model.ndim == 1
        if model is None or not size or 0 < length < size or (size == length and bare):
            model, length = value, size
        operands.append(array if array.ndim == 1 else array.ravel("F"))
    for place, operand in enumerate(operands):
        if operand.ndim and operand.size != length:
            operands[place] = np.resize(operand, length)
    if not operands[0].ndim:
        operands[0] = np.full(length, operands[0])
    return operands, model


def shaped_like(model: Any, result: Floats) -> Values:
    """The result with the dimensions and labels of `model`."""
    if model is None:
        return float(result[0])
    if model.ndim > 1:
        result = result.reshape(model.shape, order="F")
    if type(model) is np.ndarray:
        return result
    if model.ndim == 1:
        return pd.Series(result, index=model.index, copy=False)
    return pd.DataFrame(result, index=model.index, columns=model.columns, copy=False)
