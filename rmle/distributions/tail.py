"""The four ways to state a probability: lower or upper tail, plain or as a logarithm."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rmle.distributions.elementwise import Operand, choose

LOG_HALF = -0.6931471805599453


def log_complement(log_p: Operand) -> Operand:
    """log(1 - p) from log(p), after Mächler (2012)."""
    return choose(log_p > LOG_HALF, np.log(-np.expm1(log_p)), np.log1p(-np.exp(log_p)))


class Tail(NamedTuple):
    """R's `lower.tail` and `log.p`."""

    lower: bool
    log: bool

    @property
    def opposite(self) -> Tail:
        """The other tail, on the same scale."""
        return Tail(not self.lower, self.log)

    def step(self, reached: Operand) -> Operand:
        """The probability when all of the mass, or none of it, is at or below the point."""
        whole, none = (0.0, -np.inf) if self.log else (1.0, 0.0)
        return choose(reached, whole, none) if self.lower else choose(reached, none, whole)

    def from_log_upper(self, log_upper: Operand) -> Operand:
        """The probability, given the logarithm of the upper tail."""
        if self.lower:
            return log_complement(log_upper) if self.log else 0.0 - np.expm1(log_upper)
        return log_upper if self.log else np.exp(log_upper)

    def from_log_lower(self, log_lower: Operand) -> Operand:
        """The probability, given the logarithm of the lower tail."""
        return self.opposite.from_log_upper(log_lower)

    def to_log_upper(self, p: Operand) -> Operand:
        """The logarithm of the upper tail that `p` stands for."""
        if self.lower:
            return log_complement(p) if self.log else np.log1p(-p)
        return p if self.log else np.log(p)

    def to_log_lower(self, p: Operand) -> Operand:
        """The logarithm of the lower tail that `p` stands for."""
        return self.opposite.to_log_upper(p)

    def to_upper(self, p: Operand) -> Operand:
        """The upper tail that `p` stands for."""
        if self.lower:
            return 0.0 - np.expm1(p) if self.log else 1 - p
        return np.exp(p) if self.log else p

    def to_lower(self, p: Operand) -> Operand:
        """The lower tail that `p` stands for."""
        return self.opposite.to_upper(p)
