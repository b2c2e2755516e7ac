"""A grown tree, and how rows find their way down it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rmle.arrays import Floats, Integers

LEFT, NEITHER, RIGHT = -1, 0, 1
Sides: TypeAlias = NDArray[np.int8]


@dataclass(frozen=True, slots=True, eq=False)
class Split:
    """A rule on one variable: a cut point, or a side for each level of an unordered factor."""

    variable: int
    # The fall in impurity; for a surrogate, the share of rows on which it agrees with the primary.
    improve: float
    cut: float = np.nan
    side_below: int = NEITHER
    level_sides: Sides | None = None
    # The rows that it could place; for a surrogate, those that it did place.
    count: int = 0
    adjusted: float = 0.0

    def sides(self, x: Floats, rows: Integers) -> Sides:
        """Where it sends `rows`: NEITHER for a missing value or a level that it has not met."""
        values = x[self.variable].take(rows)
        if self.level_sides is None:
            below = (values < self.cut).view(np.int8) - (values >= self.cut).view(np.int8)
            return below * np.int8(self.side_below)
        known = ~np.isnan(values)
        return self.level_sides.take(np.where(known, values, 0).astype(np.intp)) * known


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    """A node and all below it. The children of node `k` are numbered `2k` and `2k + 1`."""

    number: int
    n: int
    weight: float
    risk: float
    # The mean, or the index of the predicted class.
    value: float
    class_weights: Floats | None
    # The cost per split, in units of risk, from which the node is better left a leaf.
    complexity: float = 0.0
    # The chosen split and then its competitors.
    primaries: tuple[Split, ...] = ()
    surrogates: tuple[Split, ...] = ()
    majority: int = NEITHER
    children: tuple[Node, ...] = ()

    @property
    def depth(self) -> int:
        return self.number.bit_length() - 1

    @property
    def fall(self) -> float:
        """The risk that the node's own split removes."""
        return self.risk - sum(child.risk for child in self.children)

    def walk(self) -> Iterator[Node]:
        """The node, then its left branch, then its right: the order in which R lists a tree."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting.extend(reversed(node.children))

    def pruned(self, complexity: float, ceiling: float = np.inf) -> Node:
        """The tree without the splits that are worth `complexity` or less.

        No node outlives its parent, so each complexity is also capped at the one above it.
        """
        own = min(self.complexity, ceiling)
        if own <= complexity:
            return replace(self, complexity=own, primaries=(), surrogates=(), children=())
        children = tuple(child.pruned(complexity, own) for child in self.children)
        return replace(self, complexity=own, children=children)


def use_surrogates(
    surrogates: Sequence[Split], x: Floats, rows: Integers, sides: Sides
) -> list[Integers]:
    """Fill in the `sides` that are NEITHER, and return the rows that each surrogate placed."""
    undecided = np.flatnonzero(sides == NEITHER)
    placed = []
    for surrogate in surrogates:
        if not undecided.size:
            break
        offered = sides[undecided] = surrogate.sides(x, rows[undecided])
        placed.append(rows[undecided[offered != NEITHER]])
        undecided = undecided[offered == NEITHER]
    return placed


def send(node: Node, x: Floats, rows: Integers, usesurrogate: int, last_resort: int) -> Sides:
    """The side that each of `rows` takes at `node`; NEITHER for a row that stays there."""
    sides = node.primaries[0].sides(x, rows)
    if usesurrogate and not sides.all():
        use_surrogates(node.surrogates, x, rows, sides)
        if usesurrogate == 2:
            sides[sides == NEITHER] = last_resort
    return sides


def heavier_side(left: float, right: float) -> int:
    return LEFT if left > right else RIGHT if right > left else NEITHER


def final_nodes(root: Node, x: Floats, usesurrogate: int) -> Integers:
    """The number of the node in which each new row (a column of `x`) ends."""
    numbers = np.empty(x.shape[1], dtype=np.int64)
    waiting = [(root, np.arange(x.shape[1]))]
    while waiting:
        node, rows = waiting.pop()
        numbers[rows] = node.number
        if node.children and rows.size:
            left, right = node.children
            # For new rows R takes the majority to be the child with more rows, whatever they weigh.
            sides = send(node, x, rows, usesurrogate, heavier_side(left.n, right.n))
            waiting += [
                (left, rows.compress(sides == LEFT)),
                (right, rows.compress(sides == RIGHT)),
            ]
    return numbers
