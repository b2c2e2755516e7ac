"""Where the nodes of a tree are drawn. Each function gives one coordinate, by node number."""

from __future__ import annotations

import numpy as np

from rmle.trees.nodes import Node


def node_places(root: Node, compress: bool) -> dict[int, float]:
    """Places from left to right, with leaves one apart and each node midway over its children.

    With `compress`, a branch may reach under its neighbour's shallower leaves.
    """
    shifts = {root.number: 0.0}

    def outline(node: Node) -> list[tuple[float, float]]:
        """How far the branch reaches to each side of `node`, at each depth."""
        if not node.children:
            return [(0.0, 0.0)]
        left, right = map(outline, node.children)
        if compress:
            overlap = max(a[1] - b[0] for a, b in zip(left, right))
        else:
            overlap = max(a[1] for a in left) - min(b[0] for b in right)
        half = (overlap + 1) / 2
        shifts[2 * node.number], shifts[2 * node.number + 1] = -half, half
        left = [(low - half, high - half) for low, high in left]
        right = [(low + half, high + half) for low, high in right]
        shared = [(a[0], b[1]) for a, b in zip(left, right)]
        return [(0.0, 0.0), *shared, *left[len(shared) :], *right[len(shared) :]]

    outline(root)
    places: dict[int, float] = {}
    for node in root.walk():
        places[node.number] = places.get(node.number // 2, 0) + shifts[node.number]
    return places


def node_heights(root: Node, uniform: bool, minbranch: float) -> dict[int, float]:
    """Heights from 1 at the root to 0 at the lowest leaf.

    Unless `uniform`, a branch is as long as the error that its split removes, and at least
    `minbranch` times the mean length.
    """
    inner = [node for node in root.walk() if node.children]
    drops = np.array([max(node.fall, 0) for node in inner])
    drops = np.ones(len(inner)) if uniform or not drops.any() else drops / drops.mean()
    depths = {root.number: 0.0}
    for node, drop in zip(inner, np.maximum(drops, max(minbranch, 1e-3))):
        for child in node.children:
            depths[child.number] = depths[node.number] + drop
    lowest = max(depths.values()) or 1
    return {number: 1 - depth / lowest for number, depth in depths.items()}
