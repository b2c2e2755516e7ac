"""Running totals on the two sides of every candidate split.

A sweep starts with all rows on the far side and moves them across a step at a time. Sums run in
the order of the steps, so that their rounding, which settles ties, is the same on any machine.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from rmle.arrays import Floats, Integers, Mask


def total(amounts: NDArray[Any]) -> Floats:
    """The sum along the last axis, taken in order. That axis is kept, with length one."""
    # numpy adds pairwise but has to subtract in order, at six times the speed of `cumsum`.
    return 0.0 - np.subtract.reduce(amounts, -1, np.float64, keepdims=True, initial=0.0)


class Sweep(Protocol):
    """Candidate splits. Amounts are shaped like `rows`; results have one value for each step."""

    @property
    def rows(self) -> Integers: ...

    @property
    def weights(self) -> Floats | Mask | None:
        """The weight of each row, zero where the variable is missing; None if all are one."""

    def near(self, amounts: Floats) -> Floats:
        """The sum of `amounts` over the rows that have moved."""

    def both(self, amounts: Floats | Mask | None) -> tuple[Floats, Floats, Floats]:
        """The sums over the rows that have moved, the others, and all. None counts the rows."""


@dataclass(frozen=True, slots=True)
class Cuts:
    """Every cut point of several variables: each line of `rows` is sorted by one of them."""

    rows: Integers
    weights: Floats | Mask | None

    def near(self, amounts: Floats) -> Floats:
        return amounts.cumsum(axis=-1)

    def both(self, amounts: Floats | Mask | None) -> tuple[Floats, Floats, Floats]:
        if amounts is None:
            near = np.arange(1.0, self.rows.shape[-1] + 1)
        elif amounts.dtype == np.bool_:
            near = amounts.cumsum(axis=-1, dtype=np.int32).astype(np.float64)
        else:
            near = amounts.cumsum(axis=-1)
        return near, near[..., -1:] - near, near[..., -1:]


@dataclass(frozen=True, slots=True)
class Levels:
    """The rows of a node that have a level of some factor."""

    rows: Integers
    weights: Floats | None
    codes: Integers
    # The number of rows with each level.
    counts: Integers

    def sums(self, amounts: Floats | Mask | None) -> NDArray[Any]:
        """The sum of `amounts` in each level. None counts the rows."""
        return (
            self.counts if amounts is None else np.bincount(self.codes, amounts, len(self.counts))
        )


@dataclass(frozen=True, slots=True)
class Subsets:
    """Sets of a factor's levels. From `start`, step `i` moves level `moved[i]` across or back."""

    levels: Levels
    start: Mask
    moved: Integers
    signs: Floats

    @property
    def rows(self) -> Integers:
        return self.levels.rows

    @property
    def weights(self) -> Floats | None:
        return self.levels.weights

    def members(self, step: int) -> Mask:
        """The levels on the near side after `step`."""
        moves = np.bincount(self.moved[: step + 1], minlength=len(self.start))
        return self.start ^ (moves % 2 == 1)

    def near(self, amounts: Floats | None) -> Floats:
        return self._steps(amounts).cumsum()

    def both(self, amounts: Floats | Mask | None) -> tuple[Floats, Floats, Floats]:
        whole = total(self.levels.counts if amounts is None else amounts)
        near = self._steps(amounts).cumsum()
        return near, whole - near, whole

    def _steps(self, amounts: Floats | Mask | None) -> Floats:
        by_level = self.levels.sums(amounts)
        steps = by_level.take(self.moved) * self.signs
        steps[0] += by_level @ self.start
        return steps


def gray_steps(levels: Integers, size: int, first: int, last: int) -> tuple[Mask, Integers, Floats]:
    """Steps `first` to `last` (from 1) of the Gray code, which visits every subset of `levels`.

    Returns the `start`, `moved` and `signs` of `Subsets`, for a factor with `size` levels.
    """
    counter = np.arange(first - 1, last + 1)
    subsets = counter ^ (counter >> 1)
    changes = np.diff(subsets)
    start = np.zeros(size, dtype=bool)
    start[levels] = subsets[0] >> np.arange(len(levels)) & 1
    return start, levels.take(np.bitwise_count(np.abs(changes) - 1)), np.sign(changes).astype(float)
