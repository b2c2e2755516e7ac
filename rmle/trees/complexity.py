"""The nested sequence of pruned trees, and its cross-validation."""

from __future__ import annotations

from functools import reduce

import numpy as np

from rmle.arrays import Floats, Integers
from rmle.trees.control import RpartControl
from rmle.trees.growing import grow_without
from rmle.trees.nodes import LEFT, NEITHER, RIGHT, Node, send
from rmle.trees.training import Training


def pruning_sequence(root: Node, cost: float) -> tuple[Floats, Integers, Floats]:
    """The costs per split, down to `cost`, where the best subtree changes; its splits and risk."""
    inner = [node for node in root.walk() if node.children]
    complexities = np.array([node.complexity for node in inner])
    falls = np.array([node.fall for node in inner])
    order = np.argsort(-complexities, kind="stable")
    costs = np.unique([*complexities, cost if inner else root.complexity])[::-1]
    splits = np.searchsorted(-complexities[order], -costs)
    # Summed from the leaves up, so that a perfect fit has a risk of exactly zero.
    full_risk = sum(node.risk for node in root.walk() if not node.children)
    risks = np.cumsum([full_risk, *falls[order[::-1]]])[::-1]
    risks[0] = root.risk
    return costs, splits, risks[splits]


def cross_validate(
    data: Training, control: RpartControl, folds: Integers, costs: Floats, least_cost: float
) -> tuple[Floats, Floats]:
    """The risk on held-out rows for each of `costs`, and its standard error."""
    # Each subtree is best over a range of costs, for which the geometric mean stands.
    typical = np.concatenate([10 * costs[:1], np.sqrt(np.maximum(costs[:-1] * costs[1:], 0))])
    weight = data.weight(np.arange(len(folds)))

    def held_out_losses(fold: int) -> Floats:
        held = folds == fold
        # Risk grows with the weight of the data, and so must the cost of a split.
        share = data.weight(np.flatnonzero(~held)) / weight
        tree = grow_without(held, data, control, least_cost * share)
        return _losses(data, control.usesurrogate, tree, np.flatnonzero(held), typical * share)

    risk, squares = reduce(np.add, map(held_out_losses, np.unique(folds)))
    return risk, np.sqrt(np.maximum(squares - risk * risk / weight, 0))


def _losses(data: Training, usesurrogate: int, root: Node, held: Integers, costs: Floats) -> Floats:
    """The weighted sums of the `held` rows' losses, and of their squares, under each pruning."""
    moments, rising = np.zeros((2, len(costs))), -costs

    def add(node: Node, rows: Integers, first: int, stop: int) -> None:
        if first < stop and rows.size:
            losses = data.response.losses(rows, node.value)
            weighted = losses if data.weights is None else losses * data.weights.take(rows)
            moments[:, first:stop] += [[weighted.sum()], [(weighted * losses).sum()]]

    waiting = [(root, held, 0)]
    while waiting:
        node, rows, first = waiting.pop()
        # Under the costs from `first` to `stop`, the node is a leaf.
        stop = int(rising.searchsorted(-node.complexity, "right")) if node.children else len(costs)
        add(node, rows, first, stop)
        if stop < len(costs) and rows.size:
            sides = send(node, data.x, rows, usesurrogate, node.majority or RIGHT)
            add(node, rows[sides == NEITHER], stop, len(costs))
            for child, side in zip(node.children, (LEFT, RIGHT)):
                waiting.append((child, rows.compress(sides == side), stop))
    return moments
