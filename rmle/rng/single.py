"""The result of asking for one draw."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Single(np.ndarray[Any, np.dtype[Any]]):
    """An array of one element that, like R's, also serves as a number.

    A plain array would fail in `x[i] = x[i - 1] + rnorm(1)`, and a float would fail in
    `sum(rexp(claims))` on the day that there is one claim.
    """

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __index__(self) -> int:
        return operator.index(self.item())

    def __round__(self, digits: int | None = None) -> Any:
        return round(self.item(), digits)

    def __format__(self, spec: str) -> str:
        return format(self.item() if self.size == 1 else np.asarray(self), spec)

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else as_result(np.asarray(array))


def as_result(draws: NDArray[Any]) -> NDArray[Any]:
    return draws.view(Single) if draws.shape == (1,) else draws
