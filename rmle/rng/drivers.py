"""Ways to make many draws with an algorithm for one, each using the stream as a plain loop would.

A parameter is a float, or an array with one element for each draw.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import repeat

import numpy as np

from rmle.arrays import Floats
from rmle.rng.arithmetic import Real
from rmle.rng.lanes import Algorithm, from_every_start, rows
from rmle.rng.stream import STREAM

# Below these counts a loop over floats is quicker than arrays, or than lanes.
_FEWEST_FOR_ARRAYS = 5
_FEWEST_FOR_SEARCH = 32
_FEWEST_FOR_LANES = 2000
_WIDEST_STRETCH = 2**16


class _Batch:
    """A `Source` whose one read serves all the draws."""

    def __init__(self, count: int) -> None:
        self.count = count

    def uniform(self) -> Floats:
        return STREAM.uniforms(self.count)

    def normal(self) -> Floats:
        return STREAM.normals(self.count)


def one_by_one(algorithm: Algorithm, count: int, *parameters: Real) -> Floats:
    if count == 1 and np.ndarray not in map(type, parameters):
        return np.array([algorithm(STREAM, *parameters)])
    columns = [repeat(each) if type(each) is float else each.tolist() for each in parameters]
    return np.fromiter(map(algorithm, repeat(STREAM, count), *columns), float, count)


def by_formula(algorithm: Algorithm, count: int, *parameters: Real) -> Floats:
    """For an algorithm that reads the stream once and has no branches."""
    if count < _FEWEST_FOR_ARRAYS:
        return one_by_one(algorithm, count, *parameters)
    with np.errstate(all="ignore"):
        return algorithm(_Batch(count), *parameters)


def by_rejection(algorithm: Algorithm, count: int, *parameters: Real) -> Floats:
    """For any algorithm. It runs in lanes when all the draws have the same parameters."""
    if count < _FEWEST_FOR_LANES or any(np.min(each) < np.max(each) for each in parameters):
        return one_by_one(algorithm, count, *parameters)
    shared = [float(np.ravel(each)[0]) for each in parameters]
    origin = STREAM.position
    parts = [one_by_one(algorithm, 32, *shared)]
    made = len(parts[0])
    while count - made >= _FEWEST_FOR_LANES:
        expected = (count - made) * (STREAM.position - origin) // made
        width = min(expected + 64, _WIDEST_STRETCH)
        parts.append(_follow_lanes(algorithm, shared, count - made, width))
        made += len(parts[-1])
    return np.concatenate([*parts, one_by_one(algorithm, count - made, *shared)])


def _follow_lanes(algorithm: Algorithm, parameters: list[float], most: int, width: int) -> Floats:
    """Up to `most` draws from the next `width` uniforms, each starting where the last one ended."""
    origin = STREAM.position
    draws, ends = from_every_start(algorithm, parameters, STREAM.peek(width))

    def draw_at(start: int) -> int:
        STREAM.uniforms(origin + start - STREAM.position)
        draws[start] = algorithm(STREAM, *parameters)
        return STREAM.position - origin

    end_of, at, starts = ends.data, 0, []
    for _ in range(most):
        if at >= width:
            break
        starts.append(at)
        at = end_of[at] or draw_at(at)
    STREAM.uniforms(origin + at - STREAM.position)
    return draws[np.fromiter(starts, np.intp, len(starts))]


def by_search_or_rejection(
    algorithm: Algorithm, search: Callable[..., Real], searched: Real, count: int, *parameters: Real
) -> Floats:
    """For an algorithm that, where `searched` holds, is `search` applied to one uniform.

    Those draws are made together, from uniforms picked up on the way through the others.
    """
    if count < _FEWEST_FOR_SEARCH or not np.any(searched):
        return by_rejection(algorithm, count, *parameters)
    if np.all(searched):
        return search(STREAM.uniforms(count), *parameters)
    others = np.flatnonzero(~searched)
    gaps = np.diff(others, prepend=-1) - 1
    uniforms: list[float] = []

    def after_gap(source: object, gap: int, *row: float) -> Real:
        if gap:
            uniforms.extend(STREAM.uniforms(gap).data)
        return algorithm(source, *row)

    draws = np.empty(count)
    draws[others] = one_by_one(after_gap, len(others), gaps, *rows(parameters, others))
    trailing = STREAM.uniforms(count - 1 - int(others[-1]))
    draws[searched] = search(np.concatenate([uniforms, trailing]), *rows(parameters, searched))
    return draws
