"""The one stream of uniforms behind every draw, and its seeding."""

from __future__ import annotations

import copy
import numbers
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

import numpy as np

from rmle.arrays import Floats
from rmle.conditions import match_arg, warn
from rmle.rng.arithmetic import Real
from rmle.rng.normal import normal_deviates

LARGEST_INTEGER = 2**31 - 1
_STATE_WORDS = 624
_READ_AHEAD = 2048
# R's uniforms are never 0: a word of zeros stands for half a step.
_SMALLEST_UNIFORM = 0.5 / (2**32 - 1)


class Source(Protocol):
    """What an algorithm draws from."""

    def uniform(self) -> Real: ...

    def normal(self) -> Real: ...


class Stream:
    """The Mersenne Twister's uniforms, made ahead of need so that a single draw is a look-up.

    Hold `lock` while drawing, so that each call gets an unbroken run of the stream.
    """

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.rounds_indices = False
        self._twister = np.random.MT19937()
        self._seeded = False
        self._hold(np.empty(0), 0)

    def seed(self, seed: int | None) -> None:
        """Start again, from R's state for `seed` or from fresh entropy."""
        self._seeded = seed is not None
        if seed is None:
            self._twister = np.random.MT19937()
        else:
            # R fills the state from the generator x -> 69069 x + 1, whose first 51 values it drops.
            powers = np.cumprod(np.r_[1, np.full(51 + _STATE_WORDS, 69069)], dtype=np.uint32)
            words = powers[1:] * np.uint32(seed % 2**32) + np.cumsum(powers[:-1], dtype=np.uint32)
            self._twister.state = {
                "bit_generator": "MT19937",
                "state": {"key": words[-_STATE_WORDS:], "pos": _STATE_WORDS},
            }
        self._hold(np.empty(0), 0)

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """Put the stream back afterwards, whatever is seeded and drawn meanwhile."""
        with self.lock:
            twister = copy.deepcopy(self._twister)
            state = vars(self) | {"_twister": twister}
            try:
                yield
            finally:
                vars(self).update(state)

    def after_fork(self) -> None:
        """Keep unseeded worker processes from all making the same draws."""
        self.lock = threading.RLock()
        if not self._seeded:
            self.seed(None)

    @property
    def position(self) -> int:
        """How many uniforms have been used since seeding."""
        return self._origin + self._at

    def peek(self, count: int) -> Floats:
        """The next `count` uniforms, which stay in the stream and must not be altered."""
        lacking = self._at + count - len(self._ahead)
        if lacking > 0:
            words = self._twister.random_raw(max(lacking, _READ_AHEAD))
            fresh: Floats = np.multiply(words.view(np.int64), 2.0**-32)
            np.maximum(fresh, _SMALLEST_UNIFORM, out=fresh)
            left = self._ahead[self._at :]
            self._hold(np.concatenate([left, fresh]) if len(left) else fresh, self.position)
        return self._ahead[self._at : self._at + count]

    def uniforms(self, count: int) -> Floats:
        """Use up the next `count` uniforms, which must not be altered."""
        values = self.peek(count)
        self._at += count
        return values

    def normals(self, count: int) -> Floats:
        """The next `count` normal deviates, which must not be altered."""
        pairs = self.uniforms(2 * count)
        if 8 * count > _READ_AHEAD:
            return normal_deviates(pairs[::2], pairs[1::2])
        if not self._normals:
            self._tabulate_normals()
        return np.asarray(self._normals[self._at - 2 * count : self._at : 2])

    def uniform(self) -> float:
        try:
            value: float = self._uniforms[self._at]
        except IndexError:
            value = float(self.peek(1)[0])
        self._at += 1
        return value

    def normal(self) -> float:
        try:
            value: float = self._normals[self._at]
        except IndexError:
            self.peek(2)
            self._tabulate_normals()
            value = self._normals[self._at]
        self._at += 2
        return value

    def _hold(self, uniforms: Floats, origin: int) -> None:
        self._ahead, self._origin, self._at = uniforms, origin, 0
        # A memoryview hands out Python floats, several times faster than the array would.
        self._uniforms = uniforms.data
        self._normals = uniforms[:0].data

    def _tabulate_normals(self) -> None:
        """The deviate that starts at each place costs less than working out a few one by one."""
        self._normals = normal_deviates(self._ahead[:-1], self._ahead[1:]).data


STREAM = Stream()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=STREAM.after_fork)


def set_seed(
    seed: float | None,
    kind: str | None = None,
    normal_kind: str | None = None,
    sample_kind: str | None = None,
) -> None:
    """Start the random stream where R's `set.seed(seed)` starts it.

    The `r` functions and `sample` then give R's draws, in any order of calls. All threads share
    the stream; numpy's and Python's own generators are separate from it.

    Args:
        seed: A whole number between -2147483647 and 2147483647 (a fraction is dropped), or `None`
            for fresh entropy, which is also how the stream starts.
        kind: Only R's default, `"Mersenne-Twister"`.
        normal_kind: Only R's default, `"Inversion"`.
        sample_kind: `"Rejection"`, R's default, or `"Rounding"`, which makes `sample` draw as R
            did before version 3.6. As in R, the choice holds until it is changed.
    """
    if seed is not None:
        problem = f"supplied seed is not a valid integer: {seed!r}"
        if not isinstance(seed, numbers.Real | np.ndarray) or np.size(seed) != 1:
            raise TypeError(f"{problem}; give one whole number")
        seed = np.asarray(seed).item()
        if not abs(seed) < LARGEST_INTEGER + 1:
            raise ValueError(f"{problem}; it must lie within {LARGEST_INTEGER} of zero")
    if kind is not None:
        match_arg("kind", kind, ["Mersenne-Twister", "default"])
    if normal_kind is not None:
        match_arg("normal_kind", normal_kind, ["Inversion", "default"])
    if sample_kind is not None:
        sample_kind = match_arg("sample_kind", sample_kind, ["Rejection", "Rounding", "default"])
    if sample_kind == "Rounding":
        warn("non-uniform 'Rounding' sampler used")
    with STREAM.lock:
        STREAM.seed(None if seed is None else int(seed))
        if sample_kind is not None:
            STREAM.rounds_indices = sample_kind == "Rounding"
