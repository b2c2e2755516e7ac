"""The model matrix without building it: numbers as dense columns, large factors as codes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, product
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from rmle.arrays import Floats, Integers
from rmle.engine.products import scratch, weighted_gram
from rmle.families.variances import Weights
from rmle.formulas.design import Design, Term

# Coefficients in the form that a block multiplies by: those of the dense columns, then an effect
# for each cell of each slot. A block's sums come back in the same form.
Spread: TypeAlias = list[Floats]

_FEWEST_CELLS_WORTH_CODING = 100_000
_FEWEST_COLUMNS_WORTH_CODING = 8
_MOST_CROSSED_CELLS = 1024
_LARGEST_TABLE = 1 << 17


@dataclass(frozen=True, slots=True, eq=False)
class Slot:
    """Columns that depend on a row only through one cell of some crossed factors and one number.

    The number is the product of `numerics`, each a predictor and a column of it. `mapping` is the
    sparse (cells × all columns) matrix that gives the columns' values in each cell.
    """

    factors: tuple[tuple[int, int], ...]
    numerics: tuple[tuple[int, int], ...]
    mapping: Any

    @property
    def size(self) -> int:
        return self.mapping.shape[0]

    def cells(self, predictors: Sequence[Any], rows: slice) -> Integers:
        *others, (last, _) = self.factors
        cells = predictors[last][rows].astype(np.intp)
        for variable, n_levels in reversed(others):
            cells *= n_levels
            cells += predictors[variable][rows]
        return cells

    def values(self, predictors: Sequence[Any], rows: slice) -> Floats | None:
        values = None
        for variable, column in self.numerics:
            factor = np.atleast_2d(predictors[variable])[column, rows]
            values = factor if values is None else values * factor
        return values


class Layout:
    """Which columns of a design are dense, and the slots that hold the rest."""

    __slots__ = ("dense", "dense_columns", "design", "n_columns", "slots")

    def __init__(self, design: Design, n_rows: int) -> None:
        self.design, self.n_columns = design, len(design.names)
        self.dense, self.dense_columns = design, np.arange(0)
        self.slots: list[Slot] = []
        if n_rows * self.n_columns < _FEWEST_CELLS_WORTH_CODING:
            return
        groups = _groups_to_code(design)
        self.slots = [slot for group in groups for slot in _slots(design, group)]
        if groups:
            coded = {place for group in groups for place in group}
            dense = [place for place in range(len(design.terms)) if place not in coded]
            self.dense = Design(design.terms[place] for place in dense)
            columns = np.arange(self.n_columns)
            self.dense_columns = np.concatenate(
                [columns[:0], *(columns[design.spans[place]] for place in dense)]
            )

    def largest_table(self) -> int:
        """The most cells in the cross-table of two slots, which every block has to fill."""
        sizes = sorted({slot.factors: slot.size for slot in self.slots}.values())
        return math.prod(sizes[-2:])

    def spread(self, coefficients: Floats) -> Spread:
        """Coefficients, or several sets as the rows of a matrix, ready for `BlockMatrix.times`."""
        if not self.slots:
            return [coefficients]
        by_cell = [np.ascontiguousarray((slot.mapping @ coefficients.T).T) for slot in self.slots]
        return [coefficients[..., self.dense_columns], *by_cell]

    def vector(self, sums: Spread) -> Floats:
        """X'v from the sums of `BlockMatrix.transposed_times`."""
        if not self.slots:
            return sums[0]
        total = sum(slot.mapping.T @ cells for slot, cells in zip(self.slots, sums[1:]))
        total[self.dense_columns] += sums[0]  # type: ignore[index]
        return total  # type: ignore[return-value]

    def gram(self, sums: Spread) -> Floats:
        """X'WX from the sums of `BlockMatrix.gram`."""
        if not self.slots:
            return sums[0]
        dense, tables = self.dense_columns, iter(sums[1:])
        gram = np.zeros((self.n_columns, self.n_columns))
        beside = sum(slot.mapping.T @ next(tables) for slot in self.slots)
        gram[:, dense] += beside
        gram[dense] += np.transpose(beside)
        gram[np.ix_(dense, dense)] = sums[0]
        for first, second in combinations_with_replacement(self.slots, 2):
            table = next(tables)
            if table.ndim == 1:
                part = first.mapping.multiply(table[:, None]).T @ second.mapping
            else:
                part = first.mapping.T @ sparse.csr_array(table) @ second.mapping
            part = part.tocoo()
            gram[part.row, part.col] += part.data
            if first is not second:
                gram[part.col, part.row] += part.data
        return gram


def _factors(term: Term) -> dict[int, int]:
    return {v: coding.n_levels for v, coding in zip(term.variables, term.codings) if coding}


def _numerics(term: Term) -> tuple[tuple[int, int], ...]:
    return tuple((v, w) for v, c, w in zip(term.variables, term.codings, term.widths) if not c)


def _groups_to_code(design: Design) -> list[list[int]]:
    """Terms, by place, that share a slot: small factors cross into one code, to be counted once."""
    groups: list[tuple[dict[int, int], list[int]]] = []
    largest = max((math.prod(_factors(term).values()) for term in design.terms), default=1)
    for place, term in enumerate(design.terms):
        if not (factors := _factors(term)):
            continue
        for group, members in groups:
            cells = math.prod((group | factors).values())
            others = [math.prod(other.values()) for other, _ in groups if other is not group]
            nested = cells == max(math.prod(group.values()), math.prod(factors.values()))
            small = (
                cells <= _MOST_CROSSED_CELLS and cells * max([largest, *others]) <= _LARGEST_TABLE
            )
            if (nested or small) and _numerics(design.terms[members[0]]) == _numerics(term):
                group.update(factors)
                members.append(place)
                break
        else:
            groups.append((factors, [place]))

    def columns_per_slot(members: list[int]) -> float:
        n_slots = math.prod(width for _, width in _numerics(design.terms[members[0]]))
        return sum(len(design.terms[place].names) for place in members) / n_slots

    return [m for _, m in groups if columns_per_slot(m) >= _FEWEST_COLUMNS_WORTH_CODING]


def _slots(design: Design, members: list[int]) -> list[Slot]:
    factors = sorted({f for place in members for f in _factors(design.terms[place]).items()})
    shape = [n_levels for _, n_levels in factors]
    cells = np.unravel_index(np.arange(math.prod(shape)), shape, order="F")
    levels = {variable: codes for (variable, _), codes in zip(factors, cells)}
    numerics = _numerics(design.terms[members[0]])
    slots = []
    for columns in product(*(range(width) for _, width in numerics)):
        chosen = {variable: column for (variable, _), column in zip(numerics, columns)}
        mapping = sum(_mapping(design, place, levels, chosen) for place in members)
        slots.append(Slot(tuple(factors), tuple(chosen.items()), mapping))
    return slots


def _mapping(design: Design, place: int, levels: dict[int, Any], chosen: dict[int, int]) -> Any:
    """One term's columns in each cell, where each of its numbers is 1 in the `chosen` column."""
    term, table, rows, stride = design.terms[place], sparse.csr_array([[1.0]]), 0, 1
    for variable, coding, width in zip(term.variables, term.codings, term.widths):
        if coding:
            rows, stride = rows + stride * levels[variable], stride * coding.n_levels
        own = coding.matrix() if coding else sparse.eye_array(1, width, k=chosen[variable])
        table = sparse.kron(own, table, format="csr")
    placed = sparse.eye_array(len(term.names), len(design.names), k=design.spans[place].start)
    return sparse.csr_array(table[rows] @ placed)


class BlockMatrix:
    """Some rows of the model matrix. Unless it `owns` its memory, it lasts until the next block."""

    __slots__ = ("_coded", "_dense", "_layout", "_predictors", "_rows")

    def __init__(self, layout: Layout, predictors: Sequence[Any], rows: slice, owns: bool) -> None:
        self._layout, self._predictors, self._rows = layout, predictors, rows
        out = None if owns else scratch("dense", len(layout.dense.names), rows.stop - rows.start)
        self._dense = layout.dense.expand(predictors, rows, out)
        self._coded = [
            (slot, slot.cells(predictors, rows), slot.values(predictors, rows))
            for slot in layout.slots
        ]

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
        for place, (_, cells, values) in enumerate(self._coded, 1):
            effects = spread[place].take(cells, axis=-1)
            total += effects if values is None else effects * values
        return total

    def transposed_times(self, vector: Floats) -> Spread:
        """Sums that `Layout.vector` turns into X'v."""
        # Unlike `@`, `dot` lets other threads run even when its result is small.
        sums: list[Any] = [self._dense.dot(vector)]
        for slot, cells, values in self._coded:
            sums.append(
                np.bincount(cells, vector if values is None else vector * values, slot.size)
            )
        return sums

    def gram(self, weights: Weights) -> Spread:
        """Sums that `Layout.gram` turns into X'WX."""
        sums: list[Any] = [weighted_gram(self._dense, weights)]
        if not self._coded:
            return sums
        if isinstance(weights, float):
            weights = np.full(self._dense.shape[1], weights)
        by_slot = [weights if values is None else weights * values for _, _, values in self._coded]
        # A sparse product adds whole rows at a time, which beats a bincount for each column.
        by_row, starts = np.ascontiguousarray(self._dense.T), np.arange(len(weights) + 1)
        for (slot, cells, _), weight in zip(self._coded, by_slot):
            shape = (slot.size, len(weight))
            sums.append(sparse.csc_array((weight, cells, starts), shape) @ by_row)
        pairs = combinations_with_replacement(zip(self._coded, by_slot), 2)
        for ((first, cells, _), weight), ((second, other_cells, values), _) in pairs:
            weight = weight if values is None else weight * values
            if first.factors == second.factors:
                sums.append(np.bincount(cells, weight, first.size))
            else:
                table = np.bincount(
                    cells * second.size + other_cells, weight, first.size * second.size
                )
                sums.append(table.reshape(first.size, second.size))
        return sums
