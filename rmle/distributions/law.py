"""What all distributions share: missing values, invalid parameters, warnings and the ends."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.conditions import MADE_NAN, warn
from rmle.distributions.elementwise import Formula, Operand, amend, count, either, subset
from rmle.distributions.recycling import Numbers, Values, ready_operands, recycle, shaped_like
from rmle.distributions.tail import Tail


def is_whole(x: Operand) -> Operand:
    """Whether x is an integer but for rounding, by R's tolerance."""
    return ~(abs(x - np.rint(x)) > 1e-9 * np.maximum(1.0, abs(x)))


def is_whole_or_warn(name: str, x: Operand) -> Operand:
    """`is_whole`, with R's warning for the first value that is not."""
    whole = is_whole(x)
    if count(~whole):
        warn(f"non-integer {name} = {x[~whole][0]:f}")
    return whole


def _flag(name: str, value: Any) -> bool:
    if value is True or value is False:
        return value
    if isinstance(value, int | np.integer | np.bool_) and value in (0, 1):
        return bool(value)
    raise TypeError(f"'{name}' must be True or False, not {value!r}")


def _nowhere(x: Floats, *parameters: Operand) -> Floats:
    return np.full(x.size, np.nan)


def _all_known(*parameters: Operand) -> Operand:
    return reduce(np.logical_and, [~np.isnan(parameter) for parameter in parameters])


@dataclass(frozen=True, slots=True)
class Law:
    """A distribution: formulas that take a vector and then the parameters."""

    parameters: tuple[str, ...]
    valid: Formula
    support: Callable[..., tuple[Operand, Operand]]
    log_density: Formula
    area: Formula
    quantile: Formula
    density: Formula | None = None
    shortcut: Callable[..., Floats | None] | None = None
    discrete: bool = False
    # R's three functions may accept different parameters; None means the same as the one before.
    valid_for_area: Formula | None = None
    valid_for_quantile: Formula | None = None
    # Whether R gives the quantiles of 0 and 1 without a look at the parameters.
    ends_first: bool = False
    # How many elements to take at once, so that a formula's temporaries stay in the cache.
    block: int = 8192
    convert: Callable[..., tuple[Operand, ...]] | None = None

    def restated(self, parameters: tuple[str, ...], convert: Formula) -> Law:
        """The same distribution in other parameters, which `convert` turns into its own."""
        return replace(self, parameters=parameters, convert=convert)

    @np.errstate(all="ignore")
    def d(self, log: bool, *arguments: Numbers) -> Values:
        """The density at the first argument."""
        log = log is True or _flag("log", log)
        shortcut = self.shortcut
        if shortcut and (ready := ready_operands(arguments, self.block)):
            operands, index = ready
            result = shortcut(log, *operands)
            if result is not None:
                return result if index is None else pd.Series(result, index, copy=False)
            shortcut = None
        careful = partial(_where_defined, self._log_density if log else self._density, self.valid)

        def formula(*operands: Operand) -> Floats:
            result = shortcut(log, *operands) if shortcut else None
            return careful(*operands) if result is None else result

        return self._evaluate("x", formula, arguments)

    @np.errstate(all="ignore")
    def p(self, lower_tail: bool, log_p: bool, *arguments: Numbers) -> Values:
        """The distribution function at the first argument."""
        tail = Tail(_flag("lower_tail", lower_tail), _flag("log_p", log_p))
        valid = self.valid_for_area or self.valid
        return self._evaluate(
            "q", partial(_where_defined, partial(self._area, tail), valid), arguments
        )

    @np.errstate(all="ignore")
    def q(self, lower_tail: bool, log_p: bool, *arguments: Numbers) -> Values:
        """The quantile of the first argument."""
        tail = Tail(_flag("lower_tail", lower_tail), _flag("log_p", log_p))
        formula = partial(_where_defined, partial(self._quantile, tail), _all_known)
        return self._evaluate("p", formula, arguments)

    def _evaluate(self, first: str, formula: Formula, arguments: tuple[Numbers, ...]) -> Values:
        operands, model = recycle((first, *self.parameters), arguments)
        if self.convert:
            operands[1:] = self.convert(*operands[1:])
        length = operands[0].size
        if 0 < length <= self.block:
            result = formula(*operands)
        else:
            result = np.empty(length)
            for start in range(0, length, self.block):
                block = slice(start, start + self.block)
                result[block] = formula(*subset(block, *operands))
        undefined = np.isnan(result)
        if count(undefined):
            for operand in operands:
                undefined &= ~np.isnan(operand)
            if count(undefined):
                MADE_NAN.set(True)
                warn("NaNs produced")
        return shaped_like(model, result)

    def _log_density(self, x: Floats, *parameters: Operand) -> Floats:
        if not self.discrete:
            return self.log_density(x, *parameters)
        counts = np.rint(abs(x))
        if not count(counts - x):
            return self.log_density(counts, *parameters)
        possible = is_whole_or_warn("x", x) & (x >= 0) & (x < np.inf)
        return amend(np.full(x.size, -np.inf), possible, self.log_density, counts, *parameters)

    def _density(self, *operands: Operand) -> Floats:
        return self.density(*operands) if self.density else np.exp(self._log_density(*operands))

    def _area(self, tail: Tail, x: Floats, *parameters: Operand) -> Floats:
        if not self.discrete:
            return self.area(x, *parameters, tail) + 0.0
        return 0.0 + either(
            (x >= 0) & (x < np.inf),
            lambda x, *parameters: self.area(np.floor(x + 1e-7), *parameters, tail),
            lambda x, *parameters: tail.step(x > 0),
            x,
            *parameters,
        )

    def _quantile(self, tail: Tail, p: Floats, *parameters: Operand) -> Floats:
        def at_ends(p: Floats, *parameters: Operand) -> Floats:
            low, high = self.support(*parameters)
            at_high = np.where(p == tail.step(np.True_), high, np.nan)
            return np.where(p == tail.step(np.False_), low, at_high)

        inside = (p > -np.inf) & (p < 0) if tail.log else (p > 0) & (p < 1)
        valid = (self.valid_for_quantile or self.valid_for_area or self.valid)(*parameters)
        result = either(
            inside & valid, lambda *at: self.quantile(*at, tail), at_ends, p, *parameters
        )
        return result if self.ends_first else amend(result, ~valid, np.nan)


def _where_defined(formula: Formula, valid: Formula, x: Floats, *parameters: Operand) -> Floats:
    allowed, missing = valid(*parameters), np.isnan(x)
    if count(allowed) == allowed.size and not count(missing):
        return formula(x, *parameters)
    return either(allowed & ~missing, formula, _nowhere, x, *parameters)
