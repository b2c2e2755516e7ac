"""Some rows of a model matrix, and their products with coefficients and weights."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy import sparse

from rmle.arrays import Floats, Integers
from rmle.engine.layout import Layout, Slot, Spread
from rmle.engine.products import scratch, transposed, weighted_gram
from rmle.families.variances import Weights


@lru_cache(maxsize=2)
def _ones_and_steps(n_rows: int) -> tuple[Floats, Integers]:
    """What the adders of all blocks share. A pass has blocks of one size, and a last one."""
    return np.ones(n_rows), np.arange(n_rows + 1)


class _Coded:
    """A slot on some rows: each row's cell, and its number there (`None` for 1)."""

    __slots__ = ("_adder", "cells", "slot", "values")

    def __init__(self, slot: Slot, predictors: Sequence[Any], rows: slice) -> None:
        self.slot, self.cells = slot, slot.cells(predictors, rows)
        self.values = slot.values(predictors, rows)
        self._adder: Any = None

    def times(self, vector: Floats) -> Floats:
        return vector if self.values is None else vector * self.values

    def adder(self, weights: Floats | None = None) -> Any:
        """The sparse (cells × rows) matrix that adds up rows by cell, times number and weight.

        Unlike `np.bincount`, its products let other threads run, and take many columns at once.
        """
        if self._adder is None:
            ones, steps = _ones_and_steps(len(self.cells))
            values = ones if self.values is None else self.values
            entries = (values, self.cells, steps)
            self._adder = sparse.csc_array(entries, (self.slot.size, len(values)))
        if weights is None:
            return self._adder
        weighted = copy(self._adder)
        weighted.data = self.times(weights)
        return weighted


class BlockMatrix:
    """Some rows of the model matrix. Unless it `owns` its memory, it lasts until the next block."""

    __slots__ = ("_coded", "_dense", "_layout", "_predictors", "_rows")

    def __init__(self, layout: Layout, predictors: Sequence[Any], rows: slice, owns: bool) -> None:
        self._layout, self._predictors, self._rows = layout, predictors, rows
        out = None if owns else scratch("dense", len(layout.dense.names), rows.stop - rows.start)
        self._dense = layout.dense.expand(predictors, rows, out)
        self._coded = [_Coded(slot, predictors, rows) for slot in layout.slots]

    def expanded(self, rows: Integers | None = None) -> Floats:
        """A new (columns × rows) array of every column, on all the block's rows or on some."""
        if not self._coded:
            return self._dense.copy() if rows is None else self._dense[:, rows]
        design = self._layout.design
        if rows is None:
            return design.expand(self._predictors, self._rows)
        picked = [predictor[..., self._rows][..., rows] for predictor in self._predictors]
        return design.expand(picked, slice(0, len(rows)))

    def times(self, spread: Spread) -> Floats:
        """Xβ, or (sets × rows) for several sets of coefficients."""
        total = spread[0].dot(self._dense)
        if not self._coded:
            return total
        for coded, effects in zip(self._coded, spread[1:]):
            total += coded.times(effects.take(coded.cells, axis=-1))
        return total

    def transposed_times(self, vector: Floats) -> Spread:
        """Sums that `Layout.vector` turns into X'v."""
        # Unlike `@`, `dot` lets other threads run even when its result is small.
        sums: list[Any] = [self._dense.dot(vector)]
        for coded in self._coded:
            sums.append(coded.adder() @ vector)
        return sums

    def gram(self, weights: Weights) -> Spread:
        """Sums that `Layout.gram` turns into X'WX."""
        sums: list[Any] = [weighted_gram(self._dense, weights)]
        if not self._coded:
            return sums
        if isinstance(weights, float):
            weights = np.full(self._dense.shape[1], weights)
        by_row = transposed(self._dense)
        by_cell = {coded: coded.adder(weights) @ by_row for coded in self._coded}
        sums += by_cell.values()
        for first, second in combinations_with_replacement(self._coded, 2):
            if first.slot.factors != second.slot.factors:
                shape = first.slot.size, second.slot.size
                pairs = first.cells * shape[1]
                pairs += second.cells
                table = np.bincount(pairs, first.times(second.times(weights)), shape[0] * shape[1])
                sums.append(table.reshape(shape))
            elif second.values is None and self._layout.dense.has_intercept:
                sums.append(by_cell[first][:, 0].copy())
            else:
                sums.append(first.adder() @ second.times(weights))
        return sums
