"""Splits on other variables that mimic a node's primary split, for rows that lack its variable."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rmle.arrays import Floats, Integers
from rmle.trees.nodes import LEFT, NEITHER, RIGHT, Sides, Split
from rmle.trees.sweeps import total
from rmle.trees.training import Training

# A surrogate must beat "go with the majority" by more than rounding.
_LEAST_ADJUSTED = 1e-10


@dataclass(frozen=True, slots=True)
class SurrogateSearch:
    """The search at one node."""

    data: Training
    order: Integers
    # By row: the side that the primary split gives it.
    targets: Sides
    # The weight that the primary sends left and right.
    sent: tuple[float, float]
    # Whether agreement is a share of the rows that have the surrogate's variable, not of all.
    among_known: bool

    def ranked(self, primary: int) -> list[Split]:
        """The best surrogate on each variable that has a useful one, the most faithful first."""
        found = [split for block in self.data.blocks(self.order) for split in self._cuts(*block)]
        found += [split for variable in self.data.factors for split in self._levels(variable)]
        useful = [s for s in found if s.variable != primary and s.adjusted > _LEAST_ADJUSTED]
        return sorted(useful, key=lambda split: (-split.improve, split.variable))

    def _cuts(self, variables: Integers, rows: Integers, ranks: Integers | None) -> Iterator[Split]:
        targets, weights = self.targets.take(rows), self.data.weights_of(rows)
        if ranks is not None and ranks[:, -1].min() < 0:
            targets *= ranks >= 0
        counted = targets != NEITHER if weights is None else (targets != NEITHER) & (weights > 0)
        placed = counted.cumsum(axis=1, dtype=np.int32)
        if weights is None:
            left, right, below_left, below_right = _counts_agreeing(targets, placed[:, -1:])
        else:
            left, right, below_left, below_right = _weights_agreeing(targets, weights)
        # Trimming one row off an end would beat the majority by chance, so each side needs two.
        allowed = (placed >= 2) & (placed <= placed[:, -1:] - 2)
        if ranks is not None:
            allowed[:, :-1] &= ranks[:, :-1] < ranks[:, 1:]
        agreeing = np.maximum(below_left, below_right)
        agreeing *= allowed
        for line, best in enumerate(agreeing.argmax(axis=1).tolist()):
            known = left[line, 0], right[line, 0]
            if agreeing[line, best] > max(known):
                variable = int(variables[line])
                agreement, adjusted = self._agreement(agreeing[line, best], known)
                cut = self.data.cut_after(variable, rows[line], best)
                side = LEFT if below_left[line, best] > below_right[line, best] else RIGHT
                yield Split(variable, agreement, cut, side, adjusted=adjusted)

    def _levels(self, variable: int) -> Iterator[Split]:
        size = self.data.levels[variable]
        rows, codes = self.data.coded(variable, self.order[variable])
        weights = self.data.weights_of(rows)
        cells = 3 * codes + (self.targets.take(rows) - LEFT)
        left, _, right = np.bincount(cells, weights, 3 * size).reshape(size, 3).T
        counted = cells if weights is None else cells[weights > 0]
        left_count, _, right_count = np.bincount(counted, None, 3 * size).reshape(size, 3).T
        known = total(left).item(), total(right).item()
        goes_left = (left > right) | ((left == right) & (known[0] > known[1]))
        # An oddity of R's, kept because it decides where rows go: a factor that misplaces fewer
        # than two rows is passed over (test_a_perfect_factor_is_no_surrogate).
        if np.where(goes_left, right_count, left_count).sum() >= 2:
            agreement, adjusted = self._agreement(total(np.maximum(left, right)).item(), known)
            sides = (np.where(goes_left, LEFT, RIGHT) * (left + right > 0)).astype(np.int8)
            yield Split(variable, agreement, level_sides=sides, adjusted=adjusted)

    def _agreement(self, agreeing: float, known: tuple[float, float]) -> tuple[float, float]:
        """The share that agrees, and how much of the majority rule's error that removes."""
        left, right = known if self.among_known else self.sent
        agreement, majority = agreeing / (left + right), max(left, right) / (left + right)
        return float(agreement), float(np.divide(agreement - majority, 1 - majority))


def _weights_agreeing(targets: Sides, weights: Floats) -> tuple[Floats, ...]:
    """The weight bound left and right, and what agrees if all below a cut go left, or right."""
    lefts, rights = ((weights * (targets == side)).cumsum(axis=1) for side in (LEFT, RIGHT))
    left, right = lefts[:, -1:], rights[:, -1:]
    return left, right, lefts + (right - rights), rights + (left - lefts)


def _counts_agreeing(targets: Sides, placed: Integers) -> tuple[NDArray[Any], ...]:
    """The same for unit weights, from one running sum of integers, which is far quicker."""
    lead = targets.cumsum(axis=1, dtype=np.int32)
    right = (placed + lead[:, -1:]) // 2
    left = placed - right
    return left, right, right - lead, left + lead
