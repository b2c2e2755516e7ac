"""Positions drawn at random from 0 to n - 1, using the stream as R does."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from rmle.arrays import Floats, Integers
from rmle.rng.arithmetic import Real, either, entry, floor
from rmle.rng.drivers import by_rejection
from rmle.rng.lanes import REJECTED, until_accepted
from rmle.rng.stream import LARGEST_INTEGER, STREAM, Source

_BLOCK = 2**15
_FEWEST_FOR_ARRAYS = 8


def _bits(n: int) -> int:
    return (n - 1).bit_length()


def _candidate(uniforms: Iterable[Real], bits: int) -> Real:
    """A number of `bits` bits, from the leading 16 bits of each of `bits // 16 + 1` uniforms."""
    first, *others = (floor(65536 * u) for u in uniforms)
    span = 1 << bits % 16
    joined = first - span * floor(first / span)
    for piece in others:
        joined = 65536 * joined + piece
    return joined


def _candidates(count: int, bits: int) -> Integers:
    uniforms = STREAM.uniforms(count * (bits // 16 + 1))
    return _candidate(uniforms.reshape(count, -1).T, bits).astype(np.int64)


@until_accepted
def _index(source: Source, n: int) -> Real:
    if STREAM.rounds_indices:
        u = source.uniform()
        if n > LARGEST_INTEGER:
            u = (floor(2**25 * u) + source.uniform()) / 2**25
        return floor(n * u)
    bits = _bits(n)
    index = _candidate([source.uniform() for _ in range(bits // 16 + 1)], bits)
    return either(index < n, index, REJECTED)


def with_replacement(n: int, size: int) -> Integers:
    if STREAM.rounds_indices:
        return by_rejection(lambda source: _index(source, n), size).astype(np.int64)
    chosen, made = np.empty(size, dtype=np.int64), 0
    while size - made >= _FEWEST_FOR_ARRAYS:
        # No more candidates than are still wanted, so the stream is never read too far.
        candidates = _candidates(min(size - made, _BLOCK), _bits(n))
        accepted = candidates.compress(candidates < n)
        chosen[made : made + len(accepted)] = accepted
        made += len(accepted)
    for at in range(made, size):
        chosen[at] = _index(STREAM, n)
    return chosen


def without_replacement(n: int, size: int) -> Integers:
    """Each draw is from those left, and the last of them fills its place."""
    pool, left, end = np.arange(n), n, n - size
    slots = pool.data
    while left > end:
        bits = _bits(left)
        # A run ends before the candidates would need one bit fewer.
        run = min(left - max(end, (1 << bits) // 2), _BLOCK)
        if run < _FEWEST_FOR_ARRAYS or STREAM.rounds_indices:
            candidates = [int(_index(STREAM, left))]
        else:
            candidates = _candidates(run, bits).tolist()
        for index in candidates:
            if index < left:
                left -= 1
                slots[index], slots[left] = slots[left], slots[index]
    return pool[end:][::-1]


def discarding_repeats(n: int, size: int) -> Integers:
    """Without replacement, in memory that does not grow with `n`."""
    chosen: dict[int, None] = {}
    while len(chosen) < size:
        chosen.update(dict.fromkeys(with_replacement(n, size - len(chosen)).tolist()))
    return np.fromiter(chosen, np.int64, size)


def weighted_with_replacement(prob: Floats, size: int) -> Integers:
    if np.count_nonzero(len(prob) * prob > 0.1) > 200:
        return _by_aliases(prob, size)
    order = _descending(prob)
    return order[np.searchsorted(np.cumsum(prob[order])[:-1], STREAM.uniforms(size))]


def weighted_without_replacement(prob: Floats, size: int) -> Integers:
    order = _descending(prob)
    weights = prob[order]
    chosen = np.empty(size, dtype=np.int64)
    for made, u in enumerate(STREAM.uniforms(size).tolist()):
        # Summed afresh: subtracting each weight drawn, as R does, loses those below 1e-16.
        sums = weights[made:].cumsum()
        at = made + int(sums.searchsorted(sums[-1] * u))
        chosen[made] = order[at]
        for column in (order, weights):
            column[made + 1 : at + 1] = column[made:at]
    return chosen


def _by_aliases(prob: Floats, size: int) -> Integers:
    """Walker's alias method, set up as in Ripley (1987), algorithm 3.13B."""
    n = len(prob)
    heights = prob * n
    short = np.flatnonzero(heights < 1)
    queue = [*short.tolist(), *np.flatnonzero(heights >= 1)[::-1].tolist()]
    aliases = np.arange(n, dtype=float)
    height_of, alias_of, tall = heights.data, aliases.data, len(short)
    for cell in queue[:-1] if len(short) else []:
        if tall == n:
            break
        donor = alias_of[cell] = queue[tall]
        height_of[donor] += height_of[cell] - 1
        tall += height_of[donor] < 1
    thresholds = heights + np.arange(n)

    def draw(source: Source) -> Real:
        if STREAM.rounds_indices:
            point = n * source.uniform()
            cell = floor(point)
        else:
            cell = _index(source, n)
            point = cell + source.uniform()
        return either(point < entry(thresholds, cell), cell, entry(aliases, cell))

    return by_rejection(draw, size).astype(np.int64)


def _descending(weights: Floats) -> Integers:
    """The order of `weights` from the largest, with ties as heapsort leaves them, like R's."""
    order = np.argsort(-weights)
    ranked = weights[order]
    # Zeros are never drawn, so their order does not matter.
    if not np.any((ranked[1:] == ranked[:-1]) & (ranked[1:] > 0)):
        return order
    keys, heap = weights.tolist(), list(range(len(weights)))

    def sink(item: int, at: int, end: int) -> None:
        while (child := 2 * at + 1) < end:
            if child + 1 < end and keys[heap[child + 1]] < keys[heap[child]]:
                child += 1
            if keys[item] <= keys[heap[child]]:
                break
            heap[at], at = heap[child], child
        heap[at] = item

    for at in reversed(range(len(heap) // 2)):
        sink(heap[at], at, len(heap))
    for end in reversed(range(1, len(heap))):
        item, heap[end] = heap[end], heap[0]
        sink(item, 0, end)
    return np.array(heap)
