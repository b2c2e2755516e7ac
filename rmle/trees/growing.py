"""Recursive partitioning, which stops where no split could be worth its cost."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rmle.arrays import Integers, Mask
from rmle.trees.control import RpartControl
from rmle.trees.nodes import LEFT, NEITHER, RIGHT, Node, Split, heavier_side, use_surrogates
from rmle.trees.splitting import Candidates
from rmle.trees.surrogates import SurrogateSearch
from rmle.trees.training import Training, subset

# A gain this small beside the scale of its node is rounding error.
_NEGLIGIBLE = 1e-12


class _Branch(NamedTuple):
    """A grown node, with the risk and size of what is left of it just before it collapses.

    `profit` is the most by which any pruning of it removes more risk than its splits cost.
    """

    node: Node
    risk: float
    splits: int = 0
    profit: float = 0.0


def grow_tree(data: Training, control: RpartControl) -> tuple[Node, Integers]:
    """The tree on all rows, and for each row the number of the deepest node that it was sent to."""
    root = _leaf(data, 1, np.arange(data.x.shape[1]))
    grower = _Grower(data, control, control.cp * root.risk, for_display=True)
    return grower.grow(root, data.order, np.arange(0)), grower.reached


def grow_without(held: Mask, data: Training, control: RpartControl, cost: float) -> Node:
    """A tree without the `held` rows, at `cost` per split, with only what predicts them."""
    order = subset(data.order, (~held).take(data.order))
    grower = _Grower(data, control, cost, for_display=False)
    return grower.grow(_leaf(data, 1, order[0]), order, np.flatnonzero(held))


def _leaf(data: Training, number: int, rows: Integers) -> Node:
    value, risk, class_weights = data.response.evaluate(rows, data.weights_of(rows))
    return Node(number, len(rows), data.weight(rows), risk, value, class_weights)


class _Grower:
    """Grows one tree. One that is `for_display` records its competitors and all its surrogates."""

    def __init__(
        self, data: Training, control: RpartControl, cost: float, for_display: bool
    ) -> None:
        self.data, self.control, self._cost, self._for_display = data, control, cost, for_display
        self.reached = np.ones(data.x.shape[1] * for_display, dtype=np.int64)
        self._sides = np.zeros(data.x.shape[1], dtype=np.int8)
        self._weighs = None if data.weights is None or data.weights.all() else data.weights > 0

    def grow(self, root: Node, order: Integers, held: Integers) -> Node:
        return self._grow(root, lambda: order, held, 0.0).node.pruned(self._cost)

    def _grow(
        self, leaf: Node, get_order: Callable[[], Integers], held: Integers, debt: float
    ) -> _Branch:
        """Grow `leaf`. `held` includes every held-out row that can reach it.

        Unless its branch makes a profit of over `debt`, pruning will remove a split above it.
        """
        control, cost = self.control, self._cost
        # At the very best, one split removes all the risk.
        if leaf.n < control.minsplit or leaf.risk - cost <= debt or leaf.depth >= control.maxdepth:
            return _Branch(replace(leaf, complexity=cost), leaf.risk)
        order = get_order()
        primaries = self._primaries(order, leaf)
        if not primaries:
            return _Branch(replace(leaf, complexity=cost), leaf.risk)
        held_sides = primaries[0].sides(self.data.x, held)
        surrogates, majority = self._divide(order, primaries[0], not held_sides.all())
        sides = self._sides.take(order)

        children = {
            side: self._child(2 * leaf.number + place, order[0].compress(sides[0] == side))
            for place, side in enumerate((LEFT, RIGHT))
        }
        own_profit = leaf.risk - children[LEFT].risk - children[RIGHT].risk - cost

        def grow_child(side: int, other_profit: float) -> _Branch:
            # A tree for display also shows what the splits that were pruned would have been worth.
            owed = 0.0 if self._for_display else max(0.0, debt - own_profit - other_profit)
            arriving = held.compress(held_sides != -side)
            return self._grow(children[side], lambda: subset(order, sides == side), arriving, owed)

        # The lesser child goes first: what it fails to earn raises the debt of the costlier one.
        lesser = LEFT if children[LEFT].risk <= children[RIGHT].risk else RIGHT
        first = grow_child(lesser, max(0.0, children[-lesser].risk - cost))
        second = grow_child(-lesser, first.profit)
        left, right = (first, second) if lesser == LEFT else (second, first)
        profit = max(0.0, own_profit + left.profit + right.profit)
        complexity, risk, splits = _weakest_link(leaf.risk, left, right)
        if complexity <= cost:
            return _Branch(replace(leaf, complexity=complexity), leaf.risk, 0, profit)
        node = replace(
            leaf,
            complexity=complexity,
            primaries=primaries,
            surrogates=surrogates,
            majority=majority,
            children=(left.node, right.node),
        )
        return _Branch(node, risk, splits, profit)

    def _child(self, number: int, rows: Integers) -> Node:
        if self._for_display:
            self.reached[rows] = number
        return _leaf(self.data, number, rows)

    def _primaries(self, order: Integers, leaf: Node) -> tuple[Split, ...]:
        """The best splits, one for each variable at most. The earlier variable wins a tie."""
        if self._weighs is not None:
            order = subset(order, self._weighs.take(order))
        candidates = Candidates(self.data, order, self.control.minbucket)
        gains = np.fmax(candidates.gains, 0)
        # R reports a regression's gain as a share of the node's sum of squares.
        is_regression = leaf.class_weights is None
        improvements = gains / leaf.risk if is_regression else gains
        real = np.flatnonzero(improvements > _NEGLIGIBLE * (1 if is_regression else leaf.weight))
        merits = improvements / self.data.costs
        wanted = 1 + self.control.maxcompete * self._for_display
        ranked = real[np.argsort(-merits[real], kind="stable")[:wanted]]
        return tuple(candidates.split(v, float(merits[v])) for v in ranked.tolist())

    def _divide(
        self, order: Integers, primary: Split, strands_held: bool
    ) -> tuple[tuple[Split, ...], int]:
        """Give each row its side in `_sides`. Returns the surrogates and the majority's side."""
        data, control, rows = self.data, self.control, order[0]
        sides = self._sides[rows] = primary.sides(data.x, rows)
        needed = control.usesurrogate and (strands_held or not sides.all())
        if not control.maxsurrogate or not (needed or self._for_display):
            return (), NEITHER
        sent = data.weight(rows.compress(sides == LEFT)), data.weight(rows.compress(sides == RIGHT))
        search = SurrogateSearch(data, order, self._sides, sent, control.surrogatestyle == 1)
        surrogates = search.ranked(primary.variable)[: control.maxsurrogate]
        majority = heavier_side(*sent)
        if control.usesurrogate and data.has_gaps[primary.variable]:
            # A row of no weight can have a level that the split has not met. It stays behind.
            rows = rows.compress(np.isnan(data.x[primary.variable].take(rows)))
            sides = self._sides.take(rows)
            for rank, placed in enumerate(use_surrogates(surrogates, data.x, rows, sides)):
                surrogates[rank] = replace(surrogates[rank], count=len(placed))
            if control.usesurrogate == 2:
                sides[sides == NEITHER] = majority
            self._sides[rows] = sides
        return tuple(surrogates), majority


def _weakest_link(risk: float, left: _Branch, right: _Branch) -> tuple[float, float, int]:
    """A node's fall in risk per split, once each child that is worth less has collapsed.

    This is the weakest link of Breiman, Friedman, Olshen and Stone, but only a whole child can
    collapse, not a part of one: so R's `frame$complexity` shows, and its tables depend on it.
    Also returns the risk and the number of splits that then remain.
    """
    branches = [left, right] if left.node.complexity < right.node.complexity else [right, left]

    def worth() -> tuple[float, float, int]:
        remaining = branches[0].risk + branches[1].risk
        splits = branches[0].splits + branches[1].splits + 1
        return (risk - remaining) / splits, remaining, splits

    for place, (child, *_) in enumerate(branches):
        if worth()[0] <= child.complexity:
            break
        branches[place] = _Branch(child, child.risk)
    return worth()
