"""Run an algorithm written for one draw from every place in a stretch of the stream at once.

A rejection method uses a varying number of uniforms, so where a draw starts is known only when the
one before it has ended. Making the draw that *would* start at each place is array work, though,
and picking out the real ones afterwards is cheap.

Each starting place is a lane. The algorithm gets arrays, with one element per lane, in place of
floats. At an `if` or `while` on such an array the majority's way is taken, and the other lanes are
set aside to be run again as a group of their own. Their elements stay in the arrays, unheeded.
An algorithm must therefore have no side effects, and must not update a shared value in place.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from rmle.arrays import Floats, Integers, Mask
from rmle.rng.arithmetic import Real
from rmle.rng.normal import normal_deviates

# Takes a `Source` and the distribution's parameters, and returns a draw.
Algorithm: TypeAlias = Callable[..., Real]

# A smaller group costs more to run than its few real draws cost one by one.
_SMALLEST_GROUP = 96


class _Stretch:
    """Some uniforms, and the normal deviate that starts at each."""

    def __init__(self, uniforms: Floats) -> None:
        self.uniforms = uniforms

    @cached_property
    def normals(self) -> Floats:
        return normal_deviates(self.uniforms, np.roll(self.uniforms, -1))


class _Group:
    """The `Source` of lanes that have gone the same way so far, and so used as many uniforms."""

    def __init__(self, stretch: _Stretch, starts: Integers) -> None:
        self.stretch, self.starts = stretch, starts
        self.used = 0
        self.live: Mask = np.ones(len(starts), dtype=bool)
        self.set_aside: list[Integers] = []

    def uniform(self) -> Real:
        return self._read(self.stretch.uniforms, 1)

    def normal(self) -> Real:
        return self._read(self.stretch.normals, 2)

    def branch(self, condition: Mask) -> bool:
        """The way that most lanes go; the rest are set aside."""
        yes = self.live & condition
        no = self.live ^ yes
        taken = bool(np.count_nonzero(yes) > np.count_nonzero(no))
        self.live, others = (yes, no) if taken else (no, yes)
        if np.count_nonzero(others) >= _SMALLEST_GROUP:
            self.set_aside.append(self.starts.compress(others))
        return taken

    def _read(self, table: Floats, width: int) -> _Lanes:
        # A lane that runs off the end wraps round so as to finish; its draw is never used.
        values = table.take(self.starts + self.used, mode="wrap").view(_Lanes)
        values.group = self
        self.used += width
        return values


class _Lanes(np.ndarray[Any, np.dtype[Any]]):
    """A value for each lane of a group, which hands its truth test to the group."""

    group: _Group

    def __array_finalize__(self, parent: object) -> None:
        if isinstance(parent, _Lanes):
            self.group = parent.group

    def __bool__(self) -> bool:
        return self.group.branch(np.asarray(self))


def anywhere(condition: Real) -> bool:
    """Whether any element meets `condition`: a loop on this keeps all the lanes together."""
    if type(condition) is bool:
        return condition
    if isinstance(condition, _Lanes):
        condition = condition.group.live & np.asarray(condition)
    return bool(condition.any())


def from_every_start(
    algorithm: Algorithm, parameters: Sequence[float], uniforms: Floats
) -> tuple[Floats, Integers]:
    """The draw that starts at each of `uniforms`, and the place after its last uniform.

    That place is 0 where the draw is left to the caller, as it takes a rare path or runs past the
    end.
    """
    width = len(uniforms)
    draws, ends = np.empty(width), np.zeros(width, dtype=np.intp)
    stretch = _Stretch(uniforms)
    waiting: list[Integers] = [np.arange(width)]
    while waiting:
        group = _Group(stretch, waiting.pop())
        with np.errstate(all="ignore"):
            values = algorithm(group, *parameters)
        finished = np.flatnonzero(group.live)
        starts = group.starts[finished]
        draws[starts] = np.broadcast_to(values, group.live.shape)[finished]
        ends[starts] = starts + group.used
        waiting += group.set_aside
    ends[ends > width] = 0
    return draws, ends
