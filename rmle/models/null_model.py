"""The deviance of a model with no terms, where that needs no iteration."""

from __future__ import annotations

import numpy as np

from rmle.engine.observations import Block, Observations
from rmle.families.family import Family
from rmle.sources.threads import add


def deviance_of_mean(observations: Observations, family: Family, mean: float) -> float:
    if mean in family.variance_functions.mu_range:
        return 0.0  # every response is at that end of the range, and so is fitted exactly
    with np.errstate(all="ignore"):
        return observations.fold(
            lambda block: family.deviance(block.outcome, np.full(len(block), mean)), add
        )


def deviance_of_offset(observations: Observations, family: Family) -> float:
    """It is R's Inf or NaN where the offset alone gives means that are not valid."""

    def on_block(block: Block) -> float:
        mu = family.link_functions.linkinv(block.offsets())
        y, variance = block.outcome.y, family.variance_functions
        deviances, (low, high) = variance.unit_deviance(y, mu), variance.mu_range
        if variance.deviance_at_ends:
            at_an_end = (mu == low) | (mu == high)
            deviances = np.where(at_an_end, np.where(y == mu, 0, np.inf), deviances)
        deviances[np.isinf(mu) & (y > 0) & (low == 0)] = np.nan
        return float(deviances @ block.prior_weights())

    with np.errstate(all="ignore"):
        return observations.fold(on_block, add)
