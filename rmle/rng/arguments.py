"""What all the `r` functions share: R's rules for `n`, recycling, and impossible parameters."""

from __future__ import annotations

import math
import numbers
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rmle.arrays import Floats
from rmle.conditions import warn
from rmle.rng.arithmetic import Real
from rmle.rng.lanes import rows
from rmle.rng.single import as_result
from rmle.rng.stream import STREAM

LONGEST_VECTOR = 2**52
# Draws are made this many at a time, which keeps the working arrays in the processor's cache.
_BLOCK = 2**16


def as_numbers(name: str, value: object) -> Real:
    """`value` as a float or, when it has not exactly one element, a flat array in R's order."""
    if isinstance(value, int | float):
        return float(value)
    if isinstance(value, dict):
        value = list(value.values())
    array = np.asarray(value).ravel(order="F")
    if array.dtype == object and value is not None:
        array = np.where(pd.isna(array), math.nan, array)
        if all(isinstance(each, numbers.Real) for each in array):
            array = array.astype(float)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"invalid arguments: '{name}' must be numeric, not {reprlib.repr(value)}")
    return float(array[0]) if len(array) == 1 else array.astype(float, copy=False)


def as_count(name: str, value: object) -> int:
    """`value` as a number of things, without its fraction."""
    count = as_numbers(name, value)
    if type(count) is not float or not 0 <= count <= LONGEST_VECTOR:
        raise ValueError(
            f"invalid '{name}' argument: it must be one number from 0 to {LONGEST_VECTOR:.1e}, "
            f"not {reprlib.repr(value)}"
        )
    return int(count)


def draw_count(n: ArrayLike) -> int:
    """How many draws `n` asks for: as in R, a vector asks for one for each of its elements."""
    if type(n) is int and 0 <= n <= LONGEST_VECTOR:
        return n
    return as_count("n", n) if np.size(n) == 1 else np.size(n)


def recycled(values: Real, count: int) -> Real:
    """A parameter for each of `count` draws; one that is empty is missing."""
    if type(values) is float or len(values) == count:
        return values
    return np.tile(values, -(-count // len(values)))[:count] if len(values) else math.nan


@dataclass(frozen=True)
class Sampler:
    """How to draw from a distribution. Each function takes the parameters, floats or arrays."""

    # Whether the parameters define a distribution. It must be false of NaN.
    valid: Callable[..., Real]
    # The draws, given their count before the parameters.
    generate: Callable[..., Floats]
    # Whether the distribution has one value only, which `generate` is then spared, and that value.
    certain: Callable[..., tuple[Real, Real]] = lambda *parameters: (False, 0.0)

    def __call__(self, n: ArrayLike, *parameters: Real) -> Floats:
        count = draw_count(n)
        with STREAM.lock:
            if count <= _BLOCK and np.ndarray not in map(type, parameters):
                draws = self._alike(count, parameters)
            else:
                draws = self._in_blocks(count, tuple(recycled(each, count) for each in parameters))
        if math.isnan(draws[0]) if count == 1 else np.isnan(draws).any():
            warn("NAs produced")
        return as_result(draws)

    def _in_blocks(self, count: int, parameters: tuple[Real, ...]) -> Floats:
        draws = np.empty(count)
        make = self._varied if np.ndarray in map(type, parameters) else self._alike
        with np.errstate(all="ignore"):
            for start in range(0, count, _BLOCK):
                block = slice(start, start + _BLOCK)
                draws[block] = make(len(draws[block]), rows(parameters, block))
        return draws

    def _alike(self, count: int, parameters: Sequence[Real]) -> Floats:
        if not self.valid(*parameters):
            return np.full(count, math.nan)
        is_certain, value = self.certain(*parameters)
        return np.full(count, value) if is_certain else self.generate(count, *parameters)

    def _varied(self, count: int, parameters: Sequence[Real]) -> Floats:
        valid = self.valid(*parameters)
        is_certain, value = self.certain(*parameters)
        random = np.broadcast_to(valid & np.logical_not(is_certain), count)
        if random.all():
            return self.generate(count, *parameters)
        draws = np.where(np.broadcast_to(valid, count), value, math.nan)
        if random.any():
            draws[random] = self.generate(int(random.sum()), *rows(parameters, random))
        return draws


def whole_numbers(draws: Floats) -> np.ndarray[Any, np.dtype[Any]]:
    """Counts as integers, unless one is missing or too large to be held as such."""
    largest = draws[0] if len(draws) == 1 else draws.max(initial=0)
    return draws.astype(np.int64) if largest < 2.0**63 else draws
