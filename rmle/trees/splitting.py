"""The search for each variable's best split of a node."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from rmle.arrays import Floats, Integers, Mask
from rmle.trees.nodes import LEFT, RIGHT, Split
from rmle.trees.responses import weighted
from rmle.trees.sweeps import Cuts, Levels, Subsets, gray_steps
from rmle.trees.training import Training

# With three or more classes every subset of a factor's levels is tried: 2^25 of them at this limit.
MOST_LEVELS = 26
_SUBSETS_AT_ONCE = 16_384


class Candidates:
    """The best split of one node on every variable. `order` holds no row of weight zero."""

    def __init__(self, data: Training, order: Integers, minbucket: int) -> None:
        self._data, self._order, self._minbucket = data, order, max(minbucket, 1)
        self.gains = np.zeros(len(order))
        self._steps = np.zeros(len(order), dtype=np.intp)
        self._counts = np.zeros(len(order), dtype=np.intp)
        self._subsets: dict[int, Subsets] = {}
        if order.shape[1] >= 2 * self._minbucket:
            for block in data.blocks(order):
                self._search_cuts(*block)
            for variable in data.factors:
                self._search_levels(variable)

    def split(self, variable: int, improve: float) -> Split:
        """The best split on `variable`, turned so that the lower response goes left."""
        data, step = self._data, int(self._steps[variable])
        if subsets := self._subsets.get(variable):
            side = LEFT if data.response.near_is_lower(subsets, step) else RIGHT
            met = subsets.levels.counts > 0
            level_sides = (np.where(subsets.members(step), side, -side) * met).astype(np.int8)
            return Split(variable, improve, level_sides=level_sides, count=len(subsets.rows))
        rows = self._order[variable, : self._counts[variable]]
        side = (
            LEFT if data.response.near_is_lower(Cuts(rows, data.weights_of(rows)), step) else RIGHT
        )
        return Split(variable, improve, data.cut_after(variable, rows, step), side, count=len(rows))

    def _search_cuts(self, variables: Integers, rows: Integers, ranks: Integers | None) -> None:
        first, stop = self._minbucket - 1, rows.shape[1] - self._minbucket
        if stop <= first:
            return
        self._counts[variables] = rows.shape[1]
        weights: Floats | Mask | None = self._data.weights_of(rows)
        allowed = None
        if ranks is not None:
            allowed = ranks[:, first:stop] < ranks[:, first + 1 : stop + 1]
            if ranks[:, -1].min() < 0:
                known = ranks >= 0
                weights = weighted(known, weights)
                allowed &= known[:, first + self._minbucket :]
                self._counts[variables] = np.count_nonzero(known, axis=1)
        scores, unsplit = self._data.response.scores(Cuts(rows, weights))
        scores = scores[:, first:stop]
        if allowed is not None:
            scores = np.where(allowed, scores, -np.inf)
        best = scores.argmax(axis=1)
        self.gains[variables] = scores[np.arange(len(best)), best] - np.ravel(unsplit)
        self._steps[variables] = best + first

    def _search_levels(self, variable: int) -> None:
        top = -np.inf
        for sweep in self._sweeps(variable):
            scores, unsplit = self._data.response.scores(sweep)
            near = sweep.near(None)
            scores[np.minimum(near, len(sweep.rows) - near) < self._minbucket] = -np.inf
            best = int(scores.argmax())
            if scores[best] > top:
                top = scores[best]
                self.gains[variable] = top - np.ravel(unsplit)[0]
                self._subsets[variable], self._steps[variable] = sweep, best

    def _sweeps(self, variable: int) -> Iterator[Subsets]:
        data, size = self._data, self._data.levels[variable]
        rows, codes = data.coded(variable, self._order[variable])
        levels = Levels(rows, data.weights_of(rows), codes, np.bincount(codes, minlength=size))
        met = np.flatnonzero(levels.counts)
        if len(met) < 2:
            return
        if data.response.sorts_levels:
            keys = data.response.level_keys(levels)[met]
            moved = met[keys.argsort(kind="stable")[:-1]]
            yield Subsets(levels, np.zeros(size, bool), moved, np.ones(len(moved)))
            return
        # The last level never moves, since a set and its complement are the same split.
        movable = met[met < size - 1]
        steps = 2 ** len(movable) - 1
        at_once = max(_SUBSETS_AT_ONCE, len(rows))
        for first in range(1, steps + 1, at_once):
            last = min(first + at_once - 1, steps)
            yield Subsets(levels, *gray_steps(movable, size, first, last))
