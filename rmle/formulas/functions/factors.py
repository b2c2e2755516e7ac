"""Functions that make factors and change their levels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from rmle.conditions import listing
from rmle.formulas.functions.elementwise import elementwise
from rmle.formulas.functions.registry import Null, checked_length, r_function, whole_number
from rmle.formulas.functions.summaries import count_missing
from rmle.formulas.levels import (
    check_level_count,
    conform,
    learn_levels,
    used_labels,
    with_learnt_levels,
)
from rmle.formulas.variables import Variable, constant
from rmle.language.values import (
    Factor,
    Logical,
    Value,
    as_labels,
    coded,
    is_factor,
    is_missing,
    numbers,
    text,
)


def _strings(variable: Variable) -> list[str | None]:
    check_level_count(len(variable.whole()))
    return as_labels(variable.value).labels()


def level_names(labels: Variable | None, levels: Sequence[str]) -> Sequence[str]:
    if labels is None:
        return levels
    names = ["NA" if name is None else name for name in _strings(labels)]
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
    exclude: Variable | Null = None,
    ordered: bool | None = None,
) -> Variable:
    if ordered is None:
        ordered = isinstance(x.value, Factor) and x.value.ordered
    # NA is a level unless it is excluded, as it is by default and only then.
    excluded = (
        {None} if exclude is None else set(() if exclude.value is None else _strings(exclude))
    )
    if levels is None:
        found = learn_levels(x, used_labels(x))
        x = x.map(partial(conform, levels=found, ordered=ordered, label=""))
        has_gap = None not in excluded and count_missing(x) > 0
        wanted: list[str | None] = [*found, None] if has_gap else [*found]
    else:
        wanted = _strings(levels)
        if isinstance(x.value, Logical) and isinstance(levels.value, np.ndarray):
            x = x.map(numbers)
    wanted = [level for level in wanted if level not in excluded]
    if len(set(wanted)) < len(wanted):
        raise ValueError(f"a level is given twice among {listing(wanted)}")
    return _with_levels(x, wanted, labels, ordered)


def _with_levels(
    x: Variable, wanted: list[str | None], labels: Variable | None, ordered: bool
) -> Variable:
    """`None` among the `wanted` levels is the level of missing values."""
    absent = "<NA>" if "NA" in wanted else "NA"
    levels = tuple(absent if level is None else level for level in wanted)
    gap = wanted.index(None) if None in wanted else -1
    names = level_names(labels, levels)
    return x.map(partial(_relabel, levels=levels, names=names, gap=gap, ordered=ordered))


def _relabel(
    x: Value, levels: tuple[str, ...], names: Sequence[str], gap: int, ordered: bool
) -> Factor:
    codes = as_labels(x).recoded(levels)
    if gap >= 0:
        codes = np.where(is_missing(x), np.intp(gap), codes)
    return coded(codes, names, ordered=ordered)


@r_function("as.factor")
def as_factor(x: Variable) -> Variable:
    return with_learnt_levels(x)


@r_function("addNA")
def add_na(x: Variable, ifany: bool = False) -> Variable:
    x = with_learnt_levels(x)
    if ifany and not count_missing(x):
        return x
    return _with_levels(x, [*x.value.levels, None], None, x.value.ordered)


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


@r_function("nlevels")
def nlevels(x: Variable) -> Variable:
    return constant(np.array([len(learn_levels(x))], dtype=float))


@r_function("relevel")
def relevel(x: Variable, ref: Any) -> Variable:
    if not isinstance(x.value, Factor) or x.value.ordered:
        way_out = "factor(x, ordered = FALSE)" if is_factor(x.value) else "factor(x)"
        raise TypeError(f"relevel() is only for unordered factors; give it {way_out}")
    levels = learn_levels(x)
    if isinstance(ref, float) and ref in range(1, len(levels) + 1):
        ref = levels[int(ref) - 1]
    if not isinstance(ref, str) or ref not in levels:
        raise ValueError(
            f"'ref' must be one of the levels {listing(levels)}, in quotes, or its place from 1, "
            f"not {repr(ref)[:40]}"
        )
    return with_level_order(x, (ref, *(level for level in levels if level != ref)), False)


def with_level_order(x: Variable, levels: tuple[str, ...], ordered: bool) -> Variable:
    known = x.map(partial(conform, levels=levels, ordered=ordered, label=""))
    return _with_levels(known, list(levels), None, ordered)


@r_function("gl")
def gl(
    n: int, k: int, length: int | None = None, labels: Variable | None = None, ordered: bool = False
) -> Variable:
    check_level_count(whole_number(n, "n", 1))
    whole_number(k, "k", 1)
    codes = np.arange(checked_length(n * k if length is None else length))
    names = level_names(labels, [str(i) for i in range(1, n + 1)])
    return constant(coded(codes // k % n, names, ordered=ordered))


@r_function("interaction")
def interaction(
    *factors: Variable, sep: str = ".", drop: bool = False, lex_order: bool = False
) -> Variable:
    parts = [with_learnt_levels(part) for part in factors]
    check_level_count(math.prod(len(part.value.levels) for part in parts))
    direction = 1 if lex_order else -1
    parts = parts[::direction]  # the last of them now varies fastest
    cells = product(*(part.value.levels for part in parts))
    crossed = elementwise(partial(_cross, [sep.join(cell[::direction]) for cell in cells]), parts)
    return factor(crossed) if drop else crossed


def _cross(labels: Sequence[str], *factors: Factor) -> Factor:
    codes: Any = np.zeros(1, dtype=np.intp)
    for part in factors:
        codes = np.where((codes < 0) | (part.codes < 0), -1, codes * len(part.levels) + part.codes)
    return coded(codes, labels)
