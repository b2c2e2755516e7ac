"""Sorting the rows by a variable, with ties in the order that decides R's rounding."""

from __future__ import annotations

import numpy as np

from rmle.arrays import Floats, Integers

# Small data often have splits that tie on paper, and the order of equal values then picks the
# winner through rounding. Above this many rows that is rare, and a quicker sort is used.
_MOST_ROWS_IN_RS_ORDER = 5_000
# R's user-written splitting functions show that runs this short keep their ties in order.
_SHORT_RUN = 11


def sort_rows(values: Floats) -> tuple[Integers, Integers]:
    """The rows by value, the missing last, and each row's rank among the distinct values."""
    n, order = len(values), values.argsort()
    ordered = values.take(order)
    rises = (ordered[:-1] != ordered[1:]) & ~np.isnan(ordered[:-1])
    ordered_ranks, ranks = np.concatenate([[0], rises.cumsum()]), np.empty(n, np.intp)
    ranks[order] = ordered_ranks
    if rises.all():
        return order, ranks
    if n > _MOST_ROWS_IN_RS_ORDER:
        # Two plain sorts are several times as fast as one stable sort.
        return np.sort(ordered_ranks * n + order) % n, ranks
    rough = _roughly_sorted(np.nan_to_num(values))
    return rough.take(ranks.take(rough).argsort(kind="stable")), ranks


def _roughly_sorted(values: Floats) -> Integers:
    """The rows after the partitions of Hoare's quicksort, each about a median of three."""
    order, runs = np.arange(len(values)), [(0, len(values))]
    while runs:
        start, stop = runs.pop()
        if stop - start <= _SHORT_RUN:
            continue
        rows = order[start:stop]
        run = values.take(rows)
        pivot = sorted([run[0], run[(len(run) - 1) // 2], run[-1]])[1]
        # The k-th high value from the left changes places with the k-th low one from the right.
        high, low = (run >= pivot).nonzero()[0], (run <= pivot).nonzero()[0][::-1]
        high, low = high[: len(low)], low[: len(high)]
        crossed = (high < low) & (run[high] > run[low])
        high, low = high[crossed], low[crossed]
        rows[high], rows[low] = rows[low], rows[high]
        run = values.take(rows)
        runs += [(start, start + last + 1) for last in (run < pivot).nonzero()[0][-1:].tolist()]
        runs += [(start + first, stop) for first in (run > pivot).nonzero()[0][:1].tolist()]
    return order
