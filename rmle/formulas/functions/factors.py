"""Functions that make factors and change their levels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, product
from typing import Any

import numpy as np

from rmle.arrays import Floats
from rmle.conditions import listing
from rmle.formatting import format_c
from rmle.formulas.functions.elementwise import elementwise
from rmle.formulas.functions.registry import r_function, whole_number
from rmle.formulas.functions.sequences import checked_length
from rmle.formulas.functions.summaries import range_of
from rmle.formulas.levels import check_level_count, conform, learn_levels, with_learnt_levels
from rmle.formulas.variables import Variable, constant
from rmle.language.values import Factor, Value, as_labels, coded, numbers, text


def _strings(variable: Variable) -> list[str]:
    return [label for label in as_labels(variable.whole()).labels() if label is not None]


def _given(variable: Variable | None) -> Variable | None:
    return None if variable is None or variable.value is None else variable


def _level_names(labels: Variable | None, levels: Sequence[str]) -> Sequence[str]:
    if (labels := _given(labels)) is None:
        return levels
    names = _strings(labels)
    if len(names) == 1 < len(levels):
        return [f"{names[0]}{i}" for i in range(1, len(levels) + 1)]
    if len(names) != len(levels):
        raise ValueError(f"'labels' has {len(names)} names for the levels {listing(levels)}")
    return names


@r_function("factor")
def factor(
    x: Variable,
    levels: Variable | None = None,
    labels: Variable | None = None,
    exclude: Variable | None = None,
    ordered: bool | None = None,
) -> Variable:
    if ordered is None:
        ordered = isinstance(x.value, Factor) and x.value.ordered
    if exclude is not None and exclude.value is None:
        raise ValueError("exclude = NULL is not supported; fill the missing values with a label")
    if (levels := _given(levels)) is None:
        is_factor = isinstance(x.value, Factor)
        used = x.fold(lambda value: set(value.used_levels()), set.union) if is_factor else None
        kept = list(learn_levels(x, used))
        x = x.map(partial(conform, levels=tuple(kept), ordered=ordered, label=""))
    else:
        kept = _strings(levels)
        if len(set(kept)) < len(kept):
            raise ValueError(f"a level is given twice among {listing(kept)}")
    excluded = set(_strings(exclude)) if exclude is not None else set()
    kept = [level for level in kept if level not in excluded]
    names = _level_names(labels, kept)
    return x.map(partial(_relabel, levels=tuple(kept), names=names, ordered=ordered))


def _relabel(x: Value, levels: tuple[str, ...], names: Sequence[str], ordered: bool) -> Factor:
    return coded(as_labels(x).recoded(levels), names, ordered=ordered)


@r_function("as.factor")
def as_factor(x: Variable) -> Variable:
    return with_learnt_levels(x)


@r_function("droplevels")
def droplevels(x: Variable) -> Variable:
    return factor(x)


@r_function("ordered", "as.ordered")
def ordered(
    x: Variable, levels: Variable | None = None, labels: Variable | None = None
) -> Variable:
    return factor(x, levels, labels, ordered=True)


@r_function("levels")
def levels_of(x: Variable) -> Variable:
    return constant(text(learn_levels(x)))


@r_function("relevel")
def relevel(x: Variable, ref: Any) -> Variable:
    if not isinstance(x.value, Factor) or x.value.ordered:
        raise TypeError("relevel() is only for unordered factors; write relevel(factor(x), ...)")
    levels = learn_levels(x)
    if isinstance(ref, float) and ref in range(1, len(levels) + 1):
        ref = levels[int(ref) - 1]
    if not isinstance(ref, str) or ref not in levels:
        raise ValueError(f"ref = {ref!r} must be one of the levels {listing(levels)}, or its place")
    reordered = (ref, *(level for level in levels if level != ref))
    return x.map(partial(conform, levels=reordered, ordered=False, label=""))


@r_function("gl")
def gl(
    n: float, k: float, length: Any = None, labels: Variable | None = None, ordered: bool = False
) -> Variable:
    count, repeats = whole_number(n, "n", 1), whole_number(k, "k", 1)
    check_level_count(count)
    codes = np.arange(checked_length(count * repeats if length is None else length))
    names = _level_names(labels, [str(i) for i in range(1, count + 1)])
    return constant(coded(codes // repeats % count, names, ordered=ordered))


@r_function("interaction")
def interaction(*factors: Variable, sep: str = ".", drop: bool = False) -> Variable:
    parts = [with_learnt_levels(part) for part in factors]
    check_level_count(math.prod(len(part.value.levels) for part in parts))
    cells = product(*(part.value.levels for part in reversed(parts)))
    crossed = elementwise(partial(_cross, [sep.join(reversed(cell)) for cell in cells]), parts)
    return factor(crossed) if drop else crossed


def _cross(labels: Sequence[str], *factors: Factor) -> Factor:
    codes: Any = np.zeros(1, dtype=np.intp)
    for part in reversed(factors):
        codes = np.where((codes < 0) | (part.codes < 0), -1, codes * len(part.levels) + part.codes)
    return coded(codes, labels)


@r_function("C")
def with_contrasts(object: Variable, contr: Any, base: Any = None) -> Variable:
    if not isinstance(object.value, Factor):
        raise TypeError("C() is only for factors; write C(factor(x), ...)")
    if isinstance(contr, str) and not contr.startswith("contr."):
        contr = f"contr.{contr}"
    if base is not None and contr != "contr.treatment":
        raise ValueError("'base' goes only with treatment contrasts")
    coding = contr if base is None else (contr, whole_number(base, "base", 1))
    return with_learnt_levels(object).map(partial(replace, contrasts=coding))


@r_function("cut")
def cut(
    x: Variable,
    breaks: Any,
    labels: Variable | None = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: float = 3,
    ordered_result: bool = False,
) -> Variable:
    edges = np.sort(breaks) if np.ndim(breaks) else _equal_parts(x, breaks)
    if (np.diff(edges) <= 0).any():
        raise ValueError(f"'breaks' are not unique: {edges.tolist()}")
    names: Sequence[str] = _interval_names(edges, include_lowest, right, int(dig_lab))
    binned = partial(_bin, edges=edges, include_lowest=include_lowest, right=right)
    if labels is not None and labels.value is not None and _strings(labels) == ["FALSE"]:
        return x.map(binned).map(_numbered)
    names = _level_names(labels, names)
    return x.map(binned).map(partial(coded, labels=names, ordered=ordered_result))


def _equal_parts(x: Variable, parts: float) -> Floats:
    """Equal intervals over the range, with the ends moved out by a thousandth of it."""
    count = whole_number(parts, "breaks", 2)
    check_level_count(count)
    low, high = range_of(x)
    margin = ((high - low) or abs(low) or 1) / 1000
    if low == high:
        return np.linspace(low - margin, high + margin, count + 1)
    edges = np.linspace(low, high, count + 1)
    edges[[0, -1]] = low - margin, high + margin
    return edges


def _interval_names(edges: Floats, include_lowest: bool, right: bool, digits: int) -> list[str]:
    for shown in range(digits, max(12, digits) + 1):
        ends = [format_c(edge + 0.0, shown).strip() for edge in edges.tolist()]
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
    values = numbers(x).ravel()
    codes = np.searchsorted(edges, values, side="left" if right else "right") - 1
    if include_lowest:
        codes[values == edges[0 if right else -1]] = 0 if right else len(edges) - 2
    codes[codes == len(edges) - 1] = -1
    return codes


def _numbered(codes: Any) -> Floats:
    return np.where(codes < 0, np.nan, codes + 1.0)
