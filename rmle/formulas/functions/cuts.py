"""Dividing numbers into intervals."""

from __future__ import annotations

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from rmle.arrays import Floats
from rmle.formatting import format_c
from rmle.formulas.functions.factors import level_names
from rmle.formulas.functions.registry import r_function, whole_number
from rmle.formulas.functions.summaries import range_of
from rmle.formulas.variables import Variable
from rmle.language.times import Times
from rmle.language.values import Logical, Value, coded, counted_from_one, plain, vector_numbers

MOST_INTERVALS = 10_000


@r_function("cut")
def cut(
    x: Variable,
    breaks: Floats,
    labels: Variable | None = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: int = 3,
    ordered_result: bool = False,
) -> Variable:
    if isinstance(x.value, Times):
        raise TypeError("dates cannot be cut here; group them with format(), or use as.numeric()")
    edges = _equal_parts(x, breaks.item()) if len(breaks) == 1 else _given_edges(breaks)
    if (tied := edges[1:] <= edges[:-1]).any():
        raise ValueError(f"'breaks' are not unique: {edges[1:][tied][0]:g} is there twice")
    binned = x.map(partial(_bin, edges=edges, include_lowest=include_lowest, right=right))
    if labels is not None and isinstance(labels.value, Logical) and plain(labels.value) is False:
        return binned.map(counted_from_one)
    digits = whole_number(dig_lab, "dig.lab", 0, 50)
    names = level_names(labels, _interval_names(edges, include_lowest, right, digits))
    return binned.map(partial(coded, labels=names, ordered=ordered_result))


@r_function("findInterval")
def find_interval(x: Variable, vec: Floats) -> Variable:
    if not (np.diff(vec) >= 0).all() or np.isnan(vec).any():
        raise ValueError("'vec' must be sorted, and have no missing values")
    return x.map(partial(_edges_passed, edges=vec))


def _edges_passed(x: Value, edges: Floats) -> Floats:
    values = vector_numbers(x)
    return np.where(np.isnan(values), np.nan, np.searchsorted(edges, values, side="right"))


def _given_edges(breaks: Floats) -> Floats:
    edges = breaks[~np.isnan(breaks)]
    if not 2 <= len(edges) <= MOST_INTERVALS + 1:
        raise ValueError(f"'breaks' must make 1 to {MOST_INTERVALS:,} intervals")
    return np.sort(edges)


def _equal_parts(x: Variable, parts: float) -> Floats:
    """Equal intervals over the range, with the ends moved out by a thousandth of it."""
    count = whole_number(parts, "breaks", 2, MOST_INTERVALS)
    low, high = range_of(x)
    if not np.isfinite(high - low):
        raise ValueError(f"equal intervals need a finite range, not {low:g} to {high:g}")
    margin = ((high - low) or abs(low) or 1) / 1000
    if low == high:
        return np.linspace(low - margin, high + margin, count + 1)
    edges = np.linspace(low, high, count + 1)
    edges[[0, -1]] = low - margin, high + margin
    return edges


def _interval_names(edges: Floats, include_lowest: bool, right: bool, digits: int) -> list[str]:
    for shown in range(digits, max(12, digits) + 1):
        ends = [format_c(edge + 0.0, shown).strip() for edge in edges.tolist()]
        if ends[0] == "-Inf" and ends[-1] == "Inf":
            ends[-1] = " Inf"  # R pads the infinite ends to one width
        if len(set(ends)) == len(ends):
            break
    else:
        return [f"Range_{i}" for i in range(1, len(edges))]
    opening, closing = "(]" if right else "[)"
    names = [f"{opening}{low},{high}{closing}" for low, high in pairwise(ends)]
    if include_lowest:
        closed = 0 if right else -1
        names[closed] = f"[{names[closed][1:-1]}]"
    return names


def _bin(x: Value, edges: Floats, include_lowest: bool, right: bool) -> Any:
    values = vector_numbers(x)
    codes = np.searchsorted(edges, values, side="left" if right else "right") - 1
    if include_lowest:
        codes[values == edges[0 if right else -1]] = 0 if right else len(edges) - 2
    codes[codes == len(edges) - 1] = -1
    return codes
