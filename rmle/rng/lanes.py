"""Run an algorithm written for one draw from every place in a stretch of the stream at once.

A rejection method uses a varying number of uniforms, so where a draw starts is known only when the
one before it has ended. Making the draw that *would* start at each place is array work, though,
and picking out the real ones afterwards is cheap.

Each starting place is a lane. The algorithm gets arrays, with one element per lane, in place of
floats. At an `if` on such an array the majority's way is taken, and the other lanes are set aside
to be run again as a group of their own; their elements stay in the arrays, unheeded. An algorithm
must therefore have no side effects, and must not update a shared value in place. Groups come
together again at the end of a function marked `rejoining` or `until_accepted`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from typing import Any, TypeAlias

import numpy as np

from rmle.arrays import Floats, Integers, Mask
from rmle.rng.arithmetic import Real
from rmle.rng.normal import normal_deviates
from rmle.rng.stream import Source

# Takes a `Source` and the distribution's parameters, and returns a draw.
Algorithm: TypeAlias = Callable[..., Real]

REJECTED = math.nan
# The end of a lane whose draw is left unmade. No draw that uses the stream ends there.
UNFINISHED = 0
# A smaller group costs more to run than its few real draws cost one by one.
_SMALLEST_GROUP = 24


class _Stretch:
    """Some uniforms to run lanes on. Each run returns the lanes' draws and where they end."""

    def __init__(self, uniforms: Floats) -> None:
        self.uniforms = uniforms

    @cached_property
    def normals(self) -> Floats:
        return normal_deviates(self.uniforms, np.roll(self.uniforms, -1))

    def run(
        self, algorithm: Algorithm, starts: Integers, parameters: Sequence[Real]
    ) -> tuple[Floats, Integers]:
        draws, ends = np.zeros(len(starts)), np.full(len(starts), UNFINISHED)
        waiting: list[Integers] = [np.arange(len(starts))]
        while waiting:
            lanes = waiting.pop()
            group = _Group(self, starts[lanes])
            values = algorithm(group, *map(group.adopt, rows(parameters, lanes)))
            finished = np.flatnonzero(group.live)
            done = lanes[finished]
            draws[done], ends[done] = rows([values, group.places], finished)
            waiting += [lanes.compress(others) for others in group.set_aside]
        return draws, ends

    def run_until_accepted(
        self, trial: Algorithm, starts: Integers, parameters: Sequence[Real]
    ) -> tuple[Floats, Integers]:
        draws, ends = self.run(trial, starts, parameters)
        again = np.flatnonzero(np.isnan(draws))
        while len(again) >= _SMALLEST_GROUP:
            draws[again], ends[again] = self.run(trial, ends[again], rows(parameters, again))
            again = again.compress(np.isnan(draws[again]) & (ends[again] < len(self.uniforms)))
        ends[np.isnan(draws)] = UNFINISHED
        return draws, ends


class _Group:
    """The `Source` of some lanes that have gone the same way so far."""

    def __init__(self, stretch: _Stretch, places: Integers) -> None:
        self.stretch, self.places = stretch, places
        self.live: Mask = np.ones(len(places), dtype=bool)
        self.set_aside: list[Mask] = []

    def uniform(self) -> Real:
        return self._read(self.stretch.uniforms, 1)

    def normal(self) -> Real:
        return self._read(self.stretch.normals, 2)

    def adopt(self, values: Real) -> Real:
        """`values` as something that the algorithm can branch on."""
        if isinstance(values, np.ndarray):
            values = values.view(_Lanes)
            values.group = self
        return values

    def branch(self, condition: Mask) -> bool:
        """The way that most lanes go; the rest are set aside."""
        yes = self.live & condition
        no = self.live ^ yes
        taken = bool(np.count_nonzero(yes) > np.count_nonzero(no))
        self.live, others = (yes, no) if taken else (no, yes)
        if np.count_nonzero(others) >= _SMALLEST_GROUP:
            self.set_aside.append(others)
        return taken

    def call(
        self, run: Callable[..., Any], algorithm: Algorithm, parameters: Sequence[Real]
    ) -> Real:
        """Take the live lanes through `algorithm`, whichever ways they go in it."""
        lanes = np.flatnonzero(self.live)
        draws = np.ones(len(self.live))
        draws[lanes], ends = run(algorithm, self.places[lanes], rows(parameters, lanes))
        self.places[lanes] = ends
        self.live[lanes] = ends != UNFINISHED
        return self.adopt(draws)

    def _read(self, table: Floats, width: int) -> Real:
        # The draw of a lane that runs off the end is never used.
        values = table.take(self.places, mode="clip")
        self.places += width
        return self.adopt(values)


class _Lanes(np.ndarray[Any, np.dtype[Any]]):
    """A value for each lane of a group, which hands its truth test to the group."""

    group: _Group

    def __array_finalize__(self, parent: object) -> None:
        if isinstance(parent, _Lanes):
            self.group = parent.group

    def __bool__(self) -> bool:
        return self.group.branch(np.asarray(self))


def rows(parameters: Sequence[Real], chosen: Any) -> list[Real]:
    """The `chosen` elements of those `parameters` that are arrays; the others as they are."""
    return [
        np.asarray(each)[chosen] if isinstance(each, np.ndarray) else each for each in parameters
    ]


def rejoining(algorithm: Algorithm) -> Algorithm:
    """Mark an algorithm that others use, so that its branches do not multiply with theirs."""

    @wraps(algorithm)
    def draw(source: Source, *parameters: Real) -> Real:
        if type(source) is _Group:
            return source.call(source.stretch.run, algorithm, parameters)
        return algorithm(source, *parameters)

    return draw


def until_accepted(trial: Algorithm) -> Algorithm:
    """The algorithm that repeats `trial` for as long as it returns `REJECTED`."""

    @wraps(trial)
    def draw(source: Source, *parameters: Real) -> Real:
        if type(source) is _Group:
            return source.call(source.stretch.run_until_accepted, trial, parameters)
        while math.isnan(value := trial(source, *parameters)):
            pass
        return value

    return draw


def anywhere(condition: Real) -> bool:
    """Whether any element meets `condition`: a loop on this keeps all the lanes together."""
    if type(condition) is bool:
        return condition
    if isinstance(condition, _Lanes):
        condition = np.asarray(condition) & condition.group.live
    return bool(condition.any())


def largest(count: Real) -> int:
    """The largest element of `count`, to bound a loop that keeps all the lanes together."""
    if isinstance(count, _Lanes):
        count = np.asarray(count).max(where=count.group.live, initial=0)
    return int(count)


def from_every_start(
    algorithm: Algorithm, parameters: Sequence[float], uniforms: Floats
) -> tuple[Floats, Integers]:
    """The draw that starts at each of `uniforms`, and the place after its last uniform.

    That place is `UNFINISHED` for a draw that takes a rare path or runs past the end.
    """
    with np.errstate(all="ignore"):
        draws, ends = _Stretch(uniforms).run(algorithm, np.arange(len(uniforms)), parameters)
    ends[ends > len(uniforms)] = UNFINISHED
    return draws, ends
