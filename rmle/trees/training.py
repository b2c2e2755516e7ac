"""The arrays that a tree is grown on, with every variable sorted once."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rmle.arrays import Floats, Integers, Mask
from rmle.trees.responses import Response

# Variables are swept together up to this many values, so that the work stays in the cache.
_BLOCK = 16_384


@dataclass(frozen=True, eq=False)
class Training:
    """Predictors, response and weights.

    A node's rows are held as an *order*: one line for each variable, which lists the rows by
    that variable's value, the missing last. Children inherit it, so nothing is sorted twice.
    """

    # One line for each variable. An unordered factor holds its codes, from 0; NaN is missing.
    x: Floats
    # The number of levels of each unordered factor; 0 for a variable that is cut.
    levels: tuple[int, ...]
    response: Response
    weights: Floats | None
    costs: Floats

    @property
    def order(self) -> Integers:
        """The order of all the rows."""
        return self._sorted[0]

    @cached_property
    def has_gaps(self) -> Mask:
        return np.isnan(self.x.max(axis=1))

    @cached_property
    def _sorted(self) -> tuple[Integers, Integers]:
        """The order, and each value's rank among the distinct ones, or its code: -1 if missing."""
        order, ranks = np.empty(self.x.shape, np.intp), np.empty(self.x.shape, np.int32)
        for variable, (values, levels) in enumerate(zip(self.x, self.levels)):
            order[variable], rank = (
                (np.arange(len(values)), values) if levels else sort_rows(values)
            )
            ranks[variable] = np.where(np.isnan(values), -1, rank)
        return order, ranks

    @cached_property
    def _has_ties(self) -> Mask:
        ranks = self._sorted[1]
        return ranks.max(axis=1) + 1 < np.count_nonzero(ranks >= 0, axis=1)

    @cached_property
    def factors(self) -> list[int]:
        return [variable for variable, levels in enumerate(self.levels) if levels]

    @cached_property
    def _cut_variables(self) -> Integers:
        return np.flatnonzero(np.equal(self.levels, 0))

    def weights_of(self, rows: Integers) -> Floats | None:
        return None if self.weights is None else self.weights.take(rows)

    def weight(self, rows: Integers) -> float:
        return float(len(rows) if self.weights is None else self.weights.take(rows).sum())

    def blocks(self, order: Integers) -> Iterator[tuple[Integers, Integers, Integers | None]]:
        """The variables that are cut, a few at a time, with their sorted rows and their ranks.

        The ranks are None where there are no ties or gaps, as there is then no need to look.
        """
        step = max(1, _BLOCK // order.shape[1])
        for start in range(0, len(self._cut_variables), step):
            variables = self._cut_variables[start : start + step]
            first, last = variables[0], variables[-1]
            if first == last:
                yield variables, *self._known(first, order[first])
                continue
            rows = order[first : last + 1] if last - first < len(variables) else order[variables]
            if self._has_ties[variables].any() or self.has_gaps[variables].any():
                places = rows + variables[:, None] * self.x.shape[1]
                yield variables, rows, self._sorted[1].take(places)
            else:
                yield variables, rows, None

    def _known(self, variable: int, rows: Integers) -> tuple[Integers, Integers | None]:
        """A block of one variable, which can shed its gaps: its sweep then needs no weights."""
        ranks = self._sorted[1][variable]
        known = bisect_left(range(len(rows)), True, key=lambda place: ranks[rows[place]] < 0)
        rows = rows[None, : max(1, known)]
        return rows, ranks.take(rows) if self._has_ties[variable] else None

    def coded(self, variable: int, rows: Integers) -> tuple[Integers, Integers]:
        """Those of `rows` that have a level of the factor `variable`, and their codes."""
        codes = self._sorted[1][variable].take(rows)
        if self.has_gaps[variable]:
            known = np.flatnonzero(codes >= 0)
            rows, codes = rows.take(known), codes.take(known)
        return rows, codes.astype(np.intp)

    def cut_after(self, variable: int, rows: Integers, position: int) -> float:
        """The point half way between the sorted row at `position` and the next."""
        below, above = self.x[variable].take(rows[position : position + 2]).tolist()
        middle = below / 2 + above / 2
        # Between neighbouring floats the middle rounds to one of them, and `x < cut` must hold.
        return middle if middle > below else above


def sort_rows(values: Floats) -> tuple[Integers, Integers]:
    """The rows by value, the missing last, and each row's rank among the distinct values."""
    n, order = len(values), values.argsort()
    ordered = values.take(order)
    rises = (ordered[:-1] != ordered[1:]) & ~np.isnan(ordered[:-1])
    ordered_ranks, ranks = np.concatenate([[0], rises.cumsum()]), np.empty(n, np.intp)
    ranks[order] = ordered_ranks
    # Ties keep the order of the data. Two plain sorts are several times as fast as a stable one.
    return order if rises.all() else np.sort(ordered_ranks * n + order) % n, ranks


def subset(order: Integers, kept: Mask) -> Integers:
    """The order of some rows. `kept` is shaped like `order` and marks them in every line."""
    smaller = np.empty((len(order), np.count_nonzero(kept[0])), dtype=np.intp)
    step = max(1, _BLOCK // max(1, order.shape[1]))
    for start in range(0, len(order), step):
        lines = slice(start, start + step)
        # Several times as fast as a boolean index, which mispredicts a branch at every other row.
        order[lines].take(np.flatnonzero(kept[lines]), out=smaller[lines].ravel(), mode="clip")
    return smaller
