"""Learning a factor's levels from a whole column, and holding other rows to them."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from itertools import pairwise

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.conditions import listing
from rmle.formatting import sort_text
from rmle.formulas.variables import Variable
from rmle.language.times import Times
from rmle.language.values import (
    Factor,
    Logical,
    Value,
    as_labels,
    as_vector,
    coded,
    marked_like,
    parse_number,
)

MOST_LEVELS = 100_000
MOST_NUMERALS = 20
_FIRST_LOOK = 2 * MOST_LEVELS

# A number as people type it: 12, -1.5, 1,5, 1 200, 1e3, $4 or 12%.
_NUMERAL = re.compile(r"\s*[-+]?[$€£¥]?(?:\d+(?:[., ]\d+)*\.?|[.,]\d+)(?:[eE][-+]?\d+)?\s?%?\s*")
_DECIMALS = re.compile(r"[.,]\d")


def learn_levels(
    variable: Variable,
    used: Collection[str] | None = None,
    orders: set[tuple[str, ...]] | None = None,
) -> tuple[str, ...]:
    """A factor's own levels, or the distinct values of anything else in R's order.

    If `used` is given, only those levels are kept. `orders` are those of a streamed factor's
    partitions, if a pass has seen them already.
    """
    sample = variable.value
    if isinstance(sample, Factor) and not sample.is_text:
        orders = orders or variable.fold(lambda value: {as_labels(value).levels}, set.union)
        levels = _merged(orders, sample.ordered)
        return levels if used is None else tuple(level for level in levels if level in used)
    if used is None:
        used = used_labels(variable)
    if isinstance(sample, Times):
        return tuple(sorted(used))
    if isinstance(sample, (Factor, Logical)):
        return tuple(sort_text(used) if len(used) <= MOST_LEVELS else used)
    return tuple(sorted(used, key=float))


def used_labels(variable: Variable) -> set[str]:
    """The labels that some row has. An id is refused before its values are spelt out."""
    return variable.fold(_distinct_labels, _united)


def _distinct_numbers(values: Floats) -> Floats:
    """The distinct values, unless they are too many for levels, as the first few may show."""
    values = np.asarray(values)
    if len(values) > _FIRST_LOOK and len(pd.unique(values[:_FIRST_LOOK])) > MOST_LEVELS:
        raise ValueError(_too_many_levels("this has more"))
    distinct = pd.unique(values)
    check_level_count(len(distinct))
    return distinct


def refuse_many_numbers(value: Value | None) -> None:
    """Spelling out an id would take long, and give nothing that a model can use."""
    if isinstance(value, np.ndarray):
        _distinct_numbers(value)


def _distinct_labels(value: Value) -> set[str]:
    value = as_vector(value)
    if isinstance(value, np.ndarray):
        value = marked_like(_distinct_numbers(value), value)
    factor = as_labels(value)
    if len(factor.levels) > MOST_LEVELS:
        check_level_count(int(np.count_nonzero(factor.counts())))
    return set(factor.used_levels())


def _united(left: set[str], right: set[str]) -> set[str]:
    left |= right
    check_level_count(len(left))
    return left


def check_level_count(count: int, label: str = "this") -> None:
    if count > MOST_LEVELS:
        raise ValueError(_too_many_levels(f"{label} has {count:,}"))


def _too_many_levels(found: str) -> str:
    return (
        f"a factor can have at most {MOST_LEVELS:,} levels, and {found}; if it is an id, leave it "
        "out of the formula"
    )


def _merged(orders: set[tuple[str, ...]], ordered: bool) -> tuple[str, ...]:
    """One order of levels from partitions whose categories may differ."""
    if len(orders) == 1:
        return next(iter(orders))
    levels = sort_text(set().union(*orders))
    if not any(math.isnan(parse_number(level)) for level in levels):
        levels.sort(key=float)
    is_whole = any(len(order) == len(levels) for order in orders)
    if not is_whole and all(list(order) == sorted(order) for order in orders):
        return tuple(levels)  # each partition merely sorted what it held, so no order was chosen
    rank = {level: place for place, level in enumerate(levels)}
    graph = TopologicalSorter(dict.fromkeys(rank.values(), ()))
    for first, second in {pair for order in orders for pair in pairwise(order)}:
        graph.add(rank[second], rank[first])
    try:
        graph.prepare()
    except CycleError:
        if ordered:
            raise ValueError(
                f"the files or partitions put the ordered levels {listing(levels)} in different "
                "orders; give one, as in ordered(x, levels = c(...))"
            ) from None
        return tuple(levels)
    ready: list[int] = []
    merged = []
    while graph.is_active():
        for place in graph.get_ready():
            heappush(ready, place)
        merged.append(heappop(ready))
        graph.done(merged[-1])
    return tuple(levels[place] for place in merged)


def with_learnt_levels(variable: Variable, label: str = "") -> Variable:
    """The variable as a factor whose codes mean the same on any rows."""
    levels = learn_levels(variable)
    ordered = isinstance(variable.value, Factor) and variable.value.ordered
    return variable.map(partial(conform, levels=levels, ordered=ordered, label=label))


def conform(value: Value, levels: tuple[str, ...], ordered: bool, label: str) -> Factor:
    """`value` as a factor with these levels, matched by label. Any other label is an error."""
    factor = as_labels(value)
    known = set(levels)
    if not known.issuperset(factor.levels):
        if isinstance(value, np.ndarray):  # the number 1e+05 is the category 100000
            by_number = {parse_number(level): level for level in levels}
            spelt = [
                level if level in known else by_number.get(parse_number(level), level)
                for level in factor.levels
            ]
            factor = coded(factor.codes, spelt)
        unknown = [level for level in factor.used_levels() if level not in known]
        if unknown:
            raise ValueError(
                f"factor {label + ' ' if label else ''}has new level{'s' * (len(unknown) > 1)} "
                f"{listing(unknown)}; the fit knows only {listing(levels)}"
            )
    codes = factor.recoded(levels)
    return Factor(codes, levels, ordered, contrasts=factor.contrasts)


def refuse_numbers_as_text(label: str, counts: Counter[str]) -> None:
    """Stop a column of numbers that was read as text from quietly becoming a factor."""
    numerals: Sequence[str] = [level for level in counts if _NUMERAL.fullmatch(level)]
    rows = sum(counts[numeral] for numeral in numerals)
    if 2 * len(numerals) <= len(counts) and 2 * rows <= counts.total():
        return
    if len(counts) <= MOST_NUMERALS and not any(map(_DECIMALS.search, numerals)):
        return
    odd = sorted(counts.keys() - set(numerals)) or [n for n in numerals if "," in n]
    cause = f"odd values: {listing(odd, 5)}" if odd else f"such as {listing(numerals[:3])}"
    raise ValueError(
        f"'{label}' is text, though most of its values are numbers ({cause}). Mend the column or "
        f"write as.numeric({label}); if the values are categories, write factor({label})"
    )
