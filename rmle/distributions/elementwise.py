"""Formulas by cases, over operands that are numpy scalars or 1-d arrays of one length."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

# A numpy scalar or a 1-d array. Parameters stay scalars where they can, since arithmetic on a
# scalar costs a tenth of that on the shortest array.
Operand: TypeAlias = Any
Formula: TypeAlias = Callable[..., Operand]


def count(mask: Operand) -> int:
    """How many elements are true; quicker than `any` and `all` on short arrays."""
    return int(np.count_nonzero(mask) if mask.ndim else mask)


def subset(mask: Operand, *operands: Operand) -> list[Operand]:
    """The chosen elements of the arrays; scalars pass through."""
    return [operand[mask] if operand.ndim else operand for operand in operands]


def amend(result: Operand, mask: Operand, formula: Formula | float, *operands: Operand) -> Operand:
    """`result`, overwritten by `formula(*operands)`, or by a constant, where `mask` holds."""
    if not count(mask):
        return result
    if not result.ndim:
        result = np.full(mask.shape, result)
    result[mask] = formula(*subset(mask, *operands)) if callable(formula) else formula
    return result[()]


def either(mask: Operand, if_true: Formula, if_false: Formula, *operands: Operand) -> Operand:
    """Like `np.where`, but each formula sees only its own elements."""
    chosen = count(mask)
    if chosen == mask.size:
        return if_true(*operands)
    if not chosen:
        return if_false(*operands)
    result = np.empty(mask.shape)
    result[mask] = if_true(*subset(mask, *operands))
    result[~mask] = if_false(*subset(~mask, *operands))
    return result


def choose(mask: Operand, if_true: Operand, if_false: Operand) -> Operand:
    """`np.where` that leaves scalars as scalars."""
    if mask.ndim:
        return np.where(mask, if_true, if_false)
    return np.asarray(if_true if mask else if_false, float)[()]
