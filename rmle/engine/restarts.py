"""Other places to start from, for a likelihood that may have several maxima."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from rmle.arrays import Floats, Mask
from rmle.engine.edges import fit_eta
from rmle.engine.observations import Block
from rmle.engine.problem import Problem

_STUCK = 1e-3
# How far each scattered start moves a typical η, in units of its size.
_SPANS = np.repeat([1.0, 4.0, 16.0], [8, 2, 2])
_MOST_SHORTENINGS = 40


def reflected(problem: Problem, coefficients: Floats, depth: float) -> Floats | None:
    """A start with the rows that are stuck at η = ±∞ put at ∓`depth`; `None` if none is stuck.

    Where the link wraps around, no step can take a mean through there, however hard it is pulled.
    """
    family, layout = problem.family, problem.observations.layout
    spread, spread_held = layout.spread(coefficients), layout.spread(problem.held)
    crossing = family.linkinv(math.inf)

    def stuck(block: Block) -> Mask:
        mu = family.link_functions.linkinv(block.eta(spread))
        is_stuck = np.abs(mu - crossing) < _STUCK * np.abs(block.outcome.y - crossing)
        return is_stuck & (block.prior_weights() > 0)

    def aim(block: Block) -> tuple[Any, Any]:
        eta, is_stuck = block.eta(spread), stuck(block)
        target = np.where(is_stuck, -np.copysign(depth, eta), eta)
        # The other rows come first, and each is kept on its own side of η = 0.
        weights = np.where(is_stuck, 1e-4, 1) * np.square(depth / target)
        return target - block.eta(spread_held), weights

    if not problem.observations.fold(lambda block: stuck(block).any(), max):
        return None
    start = problem.held + fit_eta(problem, aim)[1]
    return start if problem.at(start, with_gram=False).usable else None


def scattered(problem: Problem, flat: Floats, level: float) -> Iterator[Floats]:
    """Valid starts around the `flat` model, whose η is `level`. They are the same at each call."""
    root = fit_eta(problem, lambda block: (0.0, 1.0))[0].root()
    rank, unit = root.shape[1], 2 if problem.family.has_unitless_eta else abs(level)
    for draw in np.random.default_rng(0).normal(size=(len(_SPANS), rank)) * _SPANS[:, None]:
        step = root @ draw * (unit * math.sqrt(problem.n_used / max(rank, 1)))
        for _ in range(_MOST_SHORTENINGS):
            if problem.at(flat + step, with_gram=False).usable:
                yield flat + step
                break
            step = step * 0.7
