"""What a tree needs to know about its response: a node's value and risk, and a split's merit."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rmle.arrays import Floats, Integers, Mask
from rmle.trees.sweeps import Levels, Sweep, total


def weighted(amounts: NDArray[Any], weights: Floats | Mask | None) -> NDArray[Any]:
    return amounts if weights is None else amounts * weights


@dataclass(frozen=True, eq=False)
class Regression:
    """Least squares: a node predicts its mean, and its risk is the sum of squares about it."""

    y: Floats
    # Whether the best set of a factor's levels is a run of them when sorted by `level_keys`.
    sorts_levels = True

    def evaluate(self, rows: Integers, weights: Floats | None) -> tuple[float, float, None]:
        """A node's value, risk and class weights."""
        if self._is_constant:
            # Otherwise the rounding of the mean would be all the risk, and the tree would chase it.
            return self.y[0].item(), 0.0, None
        y = self.y.take(rows)
        deviations = y - (mean := _mean(y, weights))
        return mean.item(), total(weighted(deviations * deviations, weights)).item(), None

    def scores(self, sweep: Sweep) -> tuple[Floats, Floats | float]:
        """A score for each step of `sweep`, higher for better, and the score of not splitting."""
        near_weight, far_weight, _ = sweep.both(sweep.weights)
        # Deviations sum to zero, so the far side's sum is minus the near side's.
        square = sweep.near(self._deviations(sweep.rows, sweep.weights))
        square *= square
        score = square / near_weight
        square /= far_weight
        score += square
        return score, 0.0

    def level_keys(self, levels: Levels) -> Floats:
        """What to sort a factor's levels by, so that the best split is between two neighbours."""
        deviations = self._deviations(levels.rows, levels.weights)
        return levels.sums(deviations) / levels.sums(levels.weights)

    def near_is_lower(self, sweep: Sweep, step: int) -> bool:
        """Whether the near side has the lower mean after `step`, and so is the left child."""
        return sweep.near(self._deviations(sweep.rows, sweep.weights))[step] < 0

    def losses(self, rows: Integers, value: float) -> Floats:
        """What it costs to predict `value` for each of `rows`."""
        return np.square(self.y.take(rows) - value)

    @cached_property
    def _is_constant(self) -> bool:
        return bool(self.y.min() == self.y.max())

    def _deviations(self, rows: Integers, weights: Floats | Mask | None) -> Floats:
        y = self.y.take(rows)
        y -= _mean(y, weights)
        return weighted(y, weights)


def _mean(y: Floats, weights: Floats | Mask | None) -> Floats:
    return total(y) / y.shape[-1] if weights is None else total(y * weights) / total(weights)


@dataclass(frozen=True, eq=False)
class Classification:
    """Classes with priors and losses: a node predicts the class of least expected loss."""

    y: Integers
    # Each class's share of the total weight.
    shares: Floats
    prior: Floats
    # loss[i, j] is the cost of calling class i class j.
    loss: Floats
    information: bool

    @property
    def sorts_levels(self) -> bool:
        return int(np.count_nonzero(self.shares)) <= 2

    @cached_property
    def risk_scale(self) -> Floats:
        """What turns a class's weight into its weight under the prior."""
        return self._per_share(self.prior, 1.0)

    @cached_property
    def split_scale(self) -> Floats:
        """The same under Breiman's altered priors, which bring the losses into the splitting."""
        costs = self.prior[:, None] * self.loss
        return self._per_share(total(costs)[:, 0], total(costs.ravel()).item())

    def _per_share(self, prior: Floats, whole: float) -> Floats:
        scale = np.zeros(len(prior))
        return np.divide(prior, whole * self.shares, out=scale, where=whole * self.shares > 0)

    def evaluate(self, rows: Integers, weights: Floats | None) -> tuple[float, float, Floats]:
        class_weights = np.bincount(self.y.take(rows), weights, len(self.prior)).astype(np.float64)
        risks = total(class_weights * self.loss.T * self.risk_scale)[:, 0]
        best = risks.argmin()
        return float(best), float(risks[best]), class_weights

    def scores(self, sweep: Sweep) -> tuple[Floats, Floats | float]:
        y = self.y.take(sweep.rows)
        near_weight, far_weight, weight = sweep.both(self._scaled_weights(y, sweep.weights))
        score, unsplit = np.zeros(np.shape(near_weight)), np.zeros(np.shape(weight))
        for label, scale in enumerate(self.split_scale.tolist()):
            members = y == label
            if members.any():
                near, far, whole = sweep.both(weighted(members, sweep.weights))
                unsplit = unsplit - self._impurity(whole.copy(), scale, weight)
                part = self._impurity(near, scale, near_weight)
                score = np.subtract(score, part, out=part)
                score -= self._impurity(far, scale, far_weight)
        return score, unsplit

    def _impurity(self, share: Floats, scale: float, weight: Floats) -> Floats:
        """One class's part of a side's impurity, from its weight there, which is overwritten."""
        if scale != 1:
            share *= scale
        share /= weight
        if self.information:
            share *= -np.log(np.maximum(share, np.finfo(float).tiny))
        else:
            share *= 1 - share
        share *= weight
        return share

    def level_keys(self, levels: Levels) -> Floats:
        y = self.y.take(levels.rows)
        first = weighted(y == np.flatnonzero(self.shares)[0], levels.weights)
        return levels.sums(first) / levels.sums(self._scaled_weights(y, levels.weights))

    def near_is_lower(self, sweep: Sweep, step: int) -> bool:
        y = self.y.take(sweep.rows)
        near_weight, far_weight, _ = sweep.both(self._scaled_weights(y, sweep.weights))
        near_mean = far_mean = 0.0
        for label in range(1, len(self.prior)):
            near, far, _ = sweep.both(weighted(y == label, sweep.weights))
            near_mean += self.split_scale[label] * near[step] / near_weight[step] * label
            far_mean += self.split_scale[label] * far[step] / far_weight[step] * label
        return near_mean < far_mean

    def _scaled_weights(self, y: Integers, weights: Floats | Mask | None) -> Floats | Mask | None:
        return weighted(self.split_scale.take(y), weights) if self._rescales else weights

    @cached_property
    def _rescales(self) -> bool:
        return bool((self.split_scale != 1).any())

    def losses(self, rows: Integers, value: float) -> Floats:
        return (self.loss[:, int(value)] * self.risk_scale).take(self.y.take(rows))


Response: TypeAlias = Regression | Classification
