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
from rmle.formulas.design import Design, Term

# Coefficients in the form that a block multiplies by: those of the dense columns, then an effect
# for each cell of each slot. A block's sums come back in the same form.
Spread: TypeAlias = list[Floats]

# Slots cost a millisecond or two to set up and to use, which is a pass over this many dense cells.
_FEWEST_CELLS_WORTH_CODING = 1_000_000
_FEWEST_COLUMNS_WORTH_CODING = 8
_MOST_CROSSED_CELLS = 1024
_LARGEST_TABLE = 1 << 17


@dataclass(frozen=True, slots=True, eq=False)
class Slot:
    """Columns that depend on a row only through one cell of some crossed factors and one number.

    The number is the product of `numerics`, each a predictor and a column of it. `mapping` is the
    sparse (`columns` × cells) matrix that gives those columns' values in each cell.
    """

    factors: tuple[tuple[int, int], ...]
    numerics: tuple[tuple[int, int], ...]
    columns: Integers
    mapping: Any

    @property
    def size(self) -> int:
        return self.mapping.shape[1]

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
        # X'WX makes each cell of a wide matrix cost more.
        if n_rows * self.n_columns * (1 + self.n_columns / 40) < _FEWEST_CELLS_WORTH_CODING:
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
        by_cell = [coefficients[..., slot.columns] @ slot.mapping for slot in self.slots]
        return [coefficients[..., self.dense_columns], *by_cell]

    def vector(self, sums: Spread) -> Floats:
        """X'v from the sums of `BlockMatrix.transposed_times`."""
        if not self.slots:
            return sums[0]
        total = np.zeros(self.n_columns)
        total[self.dense_columns] = sums[0]
        for slot, cells in zip(self.slots, sums[1:]):
            total[slot.columns] = slot.mapping @ cells
        return total

    def gram(self, sums: Spread) -> Floats:
        """X'WX from the sums of `BlockMatrix.gram`."""
        if not self.slots:
            return sums[0]
        dense, tables = self.dense_columns, iter(sums[1:])
        gram = np.zeros((self.n_columns, self.n_columns))

        def place(first: Integers, second: Integers, part: Floats) -> None:
            gram[first[:, None], second], gram[second[:, None], first] = part, part.T

        place(dense, dense, sums[0])
        for slot in self.slots:
            place(slot.columns, dense, slot.mapping @ next(tables))
        for first, second in combinations_with_replacement(self.slots, 2):
            table = next(tables)
            if table.ndim == 2:
                place(second.columns, first.columns, second.mapping @ (first.mapping @ table).T)
            else:
                part = (first.mapping.multiply(table) @ second.mapping.T).tocoo()
                rows, columns = first.columns[part.row], second.columns[part.col]
                gram[rows, columns] = gram[columns, rows] = part.data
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
            table = cells * max([largest, *others])
            small = cells <= _MOST_CROSSED_CELLS and table <= _LARGEST_TABLE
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
        mapping: Any = sum(_mapping(design, place, levels, chosen) for place in members)
        used = np.unique(mapping.indices)
        slots.append(Slot(tuple(factors), tuple(chosen.items()), used, mapping[:, used].T.tocsr()))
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
