"""`sample` and `sample_int`."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping, Set
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rmle.arrays import Floats, Integers
from rmle.rng import indices
from rmle.rng.arguments import as_count, as_numbers
from rmle.rng.single import Single, as_result
from rmle.rng.stream import STREAM

_HASHED_ABOVE = 10**7


def sample(
    x: Any, size: float | None = None, replace: bool = False, prob: ArrayLike | None = None
) -> Any:
    """`size` of the elements of `x` at random: after `set_seed`, the ones that R picks.

    Args:
        x: The elements. A number `n` from 1 stands for 1, 2, ..., n, so subtract 1 to get
            positions: `frame.iloc[sample(len(frame), 10) - 1]`. A list or array stands for its
            elements even when it has only one, which R would mistake for `n`.
        size: How many to draw. By default all, which shuffles `x`.
        replace: Whether an element can be drawn more than once.
        prob: A weight for each element. The weights need not sum to 1.

    Returns:
        An array. A Series, or a dict, gives a Series with the labels of the elements drawn, and a
        Categorical or an Index gives its own kind. As in R, a data frame is a list of columns.
    """
    if _is_population_size(x):
        return sample_int(x, size, replace, prob)
    elements = _elements(x)
    chosen = _positions(elements.shape[-1], size, replace, prob, None)
    if isinstance(elements, np.ndarray):
        return as_result(elements[chosen])
    return elements.iloc[:, chosen] if elements.ndim == 2 else elements.take(chosen)


def sample_int(
    n: float,
    size: float | None = None,
    replace: bool = False,
    prob: ArrayLike | None = None,
    useHash: bool | None = None,
) -> Integers:
    """`size` of the numbers 1, 2, ..., `n` at random, with the arguments of `sample`.

    `useHash` draws with replacement and discards repeats, which needs no memory for the numbers
    that are not drawn. As in R it is the default when `n` is over 1e7 and it applies: no `replace`,
    no `prob`, and `size` at most `n / 2`.
    """
    return as_result(_positions(as_count("n", n), size, replace, prob, useHash) + 1)


def _is_population_size(x: Any) -> bool:
    if isinstance(x, np.ndarray | np.generic) and (x.ndim == 0 or isinstance(x, Single)):
        x = x.item() if x.size == 1 else None
    return isinstance(x, int | float) and not isinstance(x, bool) and 1 <= x < math.inf


def _elements(x: Any) -> Any:
    """`x` as something with a `take` method."""
    if isinstance(x, pd.Series | pd.DataFrame | pd.Index | pd.api.extensions.ExtensionArray):
        return x
    if isinstance(x, Mapping):
        return pd.Series(x)
    if isinstance(x, range):
        return np.arange(x.start, x.stop, x.step)
    if isinstance(x, list | tuple):
        texts = all(isinstance(each, str) for each in x)
        plain = texts or all(isinstance(each, numbers.Number | np.bool_) for each in x)
        # numpy would turn the numbers of a mixed list into text, and nested lists into a matrix.
        return np.array(x) if plain else np.fromiter(x, object, len(x))
    if isinstance(x, Set) or not (np.isscalar(x) or hasattr(x, "__array__")):
        raise TypeError(
            f"'x' must be a number or elements in a fixed order, not a {type(x).__name__}; "
            "make a list of them"
        )
    return np.asarray(x).ravel(order="F")


def _positions(
    n: int, size: float | None, replace: bool, prob: ArrayLike | None, use_hash: bool | None
) -> Integers:
    size = n if size is None else as_count("size", size)
    if not isinstance(replace, int | np.bool_):
        raise ValueError(f"invalid 'replace' argument: it must be True or False, not {replace!r}")
    if size and not n:
        raise ValueError(f"invalid first argument: there is nothing to draw {size} from")
    if size > n and not replace:
        raise ValueError(
            "cannot take a sample larger than the population when 'replace = FALSE': "
            f"{size} from {n}. Lower 'size' or pass replace=True"
        )
    can_hash = not replace and prob is None and size <= n / 2
    if use_hash and not can_hash:
        raise ValueError("'useHash' needs replace=False, no 'prob', and 'size' at most n / 2")
    with STREAM.lock:
        if prob is not None:
            chances = _probabilities(prob, n, 1 if replace else size)
            if replace:
                return indices.weighted_with_replacement(chances, size)
            return indices.weighted_without_replacement(chances, size)
        if replace or size < 2:
            return indices.with_replacement(n, size)
        if can_hash and (n > _HASHED_ABOVE if use_hash is None else use_hash):
            return indices.discarding_repeats(n, size)
        return indices.without_replacement(n, size)


def _probabilities(prob: ArrayLike, n: int, needed: int) -> Floats:
    """The weights scaled to sum to 1, of which at least `needed` must be positive."""
    weights = np.atleast_1d(as_numbers("prob", prob))
    if len(weights) != n:
        raise ValueError(
            f"incorrect number of probabilities: 'prob' has {len(weights)} for {n} elements"
        )
    for problem, wrong in [
        ("NA in probability vector", ~np.isfinite(weights)),
        ("negative probability", weights < 0),
    ]:
        if wrong.any():
            at = wrong.argmax()
            raise ValueError(f"{problem}: prob[{at}] is {weights[at]}; give finite weights from 0")
    positive = np.count_nonzero(weights)
    if positive < max(needed, 1):
        raise ValueError(
            f"too few positive probabilities: 'prob' has {positive} and needs {max(needed, 1)}"
        )
    # Scaling by a power of two is exact, and keeps the sum finite.
    weights = np.ldexp(weights, -math.frexp(weights.max())[1])
    # Summed from left to right, to round as R does.
    return weights / np.cumsum(weights)[-1]
