"""Exact quantiles of values that are seen a block at a time, in bounded memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from rmle.arrays import Floats
from rmle.sources.progress import PASSES, Progress

# Runs a function on each block of values and combines what it returns.
Fold: TypeAlias = Callable[[Callable[[Floats], Any], Callable[[Any, Any], Any]], Any]

_SIGN = np.uint64(1 << 63)
_BITS_PER_PASS = 16
_FEW = 4096  # so few candidates that the next pass can resolve all their remaining bits


def streamed_quantiles(fold: Fold, probabilities: Sequence[float]) -> Floats:
    """R's default quantiles (type 7) of values that hold no NaN.

    Floats sort as their bits do, so each pass counts the values by their next bits within the
    groups that hold a wanted rank. That takes three passes as a rule, and never more than four.
    """
    with Progress("quantiles", PASSES):
        return _by_counting(fold, probabilities)


def _by_counting(fold: Fold, probabilities: Sequence[float]) -> Floats:
    shift = 64 - _BITS_PER_PASS
    groups, counts = fold(_counter(shift, None, 64), _merge)
    if not counts.sum():
        return np.full(len(probabilities), np.nan)
    position = (counts.sum() - 1) * np.asarray(probabilities, dtype=float)
    ranks = np.concatenate([np.floor(position), np.ceil(position)]).astype(np.int64)
    first = np.zeros(len(ranks), dtype=np.intp)
    while True:
        before = np.concatenate([[0], np.cumsum(counts)])
        chosen = np.searchsorted(before, before[first] + ranks, side="right") - 1
        ranks, prefixes = before[first] + ranks - before[chosen], groups[chosen]
        if not shift:
            break
        step = shift if counts[chosen].max() <= _FEW else _BITS_PER_PASS
        groups, counts = fold(_counter(shift - step, prefixes, shift), _merge)
        first, shift = np.searchsorted(groups, prefixes << np.uint64(step)), shift - step
    below, above = (
        np.where(prefixes & _SIGN, prefixes ^ _SIGN, ~prefixes).view(float).reshape(2, -1)
    )
    return interpolate(below, above, position % 1)


def interpolate(below: Floats, above: Floats, fraction: Floats) -> Floats:
    return np.where(below == above, below, (1 - fraction) * below + fraction * above)


def quantiles(values: Floats, probabilities: Sequence[float], in_place: bool = False) -> Floats:
    """The same quantiles of values that are all in memory."""
    if not len(values):
        return np.full(len(probabilities), np.nan)
    position = (len(values) - 1) * np.asarray(probabilities, dtype=float)
    ordered = values if in_place else values.copy()
    ordered.sort()
    below, above = ordered[np.floor(position).astype(int)], ordered[np.ceil(position).astype(int)]
    return interpolate(below, above, position % 1)


def _counter(shift: int, prefixes: Any, prefix_shift: int) -> Callable[[Floats], Any]:
    def count(values: Floats) -> Any:
        bits = np.ascontiguousarray(values).view(np.uint64)
        keys = np.where(bits & _SIGN, ~bits, bits | _SIGN)
        if prefixes is not None:
            keys = keys[np.isin(keys >> np.uint64(prefix_shift), prefixes)]
        return np.unique(keys >> np.uint64(shift), return_counts=True)

    return count


def _merge(left: Any, right: Any) -> Any:
    groups, inverse = np.unique(np.concatenate([left[0], right[0]]), return_inverse=True)
    counts = np.bincount(inverse, np.concatenate([left[1], right[1]]), len(groups))
    return groups, counts.astype(np.int64)
