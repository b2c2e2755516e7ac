"""Which of some rows a direction can move forward, and which coefficients it needs for that.

A direction t is allowed if a · t ≥ 0 for every row a, and it changes the coefficients by t @ basis.
Each row comes with a last entry that says how many rows of the data it stands for.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from rmle.arrays import Floats, Mask
from rmle.engine.least_squares import qr_upper
from rmle.engine.linear_programs import TOLERANCE, Rows, in_memory, mapped, maximise
from rmle.sources.threads import add

_STRICT, _ROUNDING = 100 * TOLERANCE, 1e-11
# Up to the first number of directions, each coefficient gets a linear program of its own. Up to
# the second, a set of them gets one. Beyond it, they are not told apart.
_FEW_DIRECTIONS, _MOST_DIRECTIONS = 100, 1000
_MOST_SINGLE_TESTS = 20


class Verdict(NamedTuple):
    """How many rows can be moved, and the coefficients that some allowed direction changes.

    Without any one of those that are `needed`, the rows cannot all be moved.
    """

    n_rows: int
    unknown: Mask
    needed: Mask
    needed_suffice: bool


def cleaned(directions: Floats) -> Floats:
    """Directions without the entries that are only rounding."""
    sizes = np.abs(directions)
    return directions * (sizes > 1e-9 * sizes.max(axis=1, keepdims=True, initial=0))


def judge_in_memory(rows: Floats, basis: Floats, guesses: Floats) -> Verdict | None:
    """As `judge`, but with no search if the rows are independent, as levels of a factor are."""
    size, distinct = len(basis), _unit(rows[:, :-1])
    if size < len(rows) <= 20 * size:
        distinct = distinct[_kinds(distinct)[0]]
    if len(distinct) != size or not np.linalg.slogdet(distinct).sign:
        return judge(in_memory(rows), basis, guesses)
    # Direction i of this basis moves row i alone, and every row has to move forward.
    basis = cleaned(_inverse(distinct).T @ basis)
    rises, falls = np.array([basis > 0, basis < 0]).max(axis=1)
    needless = rises & falls
    suffice = not needless.any() or _separates(
        in_memory(np.eye(size)), basis[:, needless], np.ones(size)
    )
    return Verdict(int(rows[:, -1].sum()), rises | falls, rises ^ falls, suffice)


def judge(rows: Rows, basis: Floats, guesses: Floats) -> Verdict | None:
    """The verdict, or `None` if no row can move. Each guess is a direction that may move all."""
    is_small = len(basis) <= _FEW_DIRECTIONS
    if is_small:
        # Make the moves orthonormal, so that no tolerance depends on the data's units.
        upper = _upper(_moves(rows))
        if len(upper) < len(basis) or not upper.diagonal().all():
            return None
        change = _inverse(upper)
        rows, basis, guesses = _changed(rows, change), change.T @ basis, guesses @ upper.T
    direction, least = _widest_direction(_moves(rows), guesses)

    def split(some: Floats) -> Any:
        moves = _unit(some[:, :-1])
        is_moved = moves @ direction > least
        stuck = moves[~is_moved]
        return some[is_moved, -1].sum(), stuck.T @ stuck if len(stuck) else 0.0

    n_rows, stuck = rows(split, add)
    if not n_rows:
        return None
    inner = direction
    if np.any(stuck):
        free = linalg.null_space(stuck, rcond=1e-12)
        rows = mapped(rows, lambda some: some[_unit(some[:, :-1]) @ direction > least])
        rows, basis, inner = _changed(rows, free), cleaned(free.T @ basis), direction @ free
    unknown: Any = basis.any(axis=0)
    needless: Any = np.zeros(len(unknown), dtype=bool)
    if is_small and len(basis) > 1:
        # A million rows leave a very narrow cone. These coordinates widen it about the direction.
        upper = _upper(mapped(_moves(rows), lambda some: some / (some @ inner)[:, None]))
        change = _inverse(upper)
        rows, basis, inner = _changed(rows, change), change.T @ basis, upper @ inner
        needless[unknown] = _needless(_moves(rows), basis[:, unknown], inner)
    elif 1 < len(basis) <= _MOST_DIRECTIONS:
        needless[unknown] = _needless_of_many(_moves(rows), basis[:, unknown], inner)
    suffice = needless.sum() < 2 or _separates(_moves(rows), basis[:, needless], inner)
    return Verdict(int(n_rows), unknown, unknown & ~needless, suffice)


def _unit(rows: Floats) -> Floats:
    return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]


def _inverse(square: Floats) -> Any:
    return np.linalg.inv(square)


def _upper(rows: Rows) -> Floats:
    return rows(qr_upper, qr_upper)


def _moves(rows: Rows) -> Rows:
    return mapped(rows, lambda some: _unit(some[:, :-1]))


def _changed(rows: Rows, change: Floats) -> Rows:
    return mapped(rows, lambda some: np.column_stack([some[:, :-1] @ change, some[:, -1]]))


def _with_columns(moves: Rows, *constants: float) -> Rows:
    return mapped(moves, lambda some: np.hstack([some, np.tile(constants, (len(some), 1))]))


def _kinds(rows: Floats) -> tuple[Any, Any]:
    """The first of each set of equal unit rows, and each row's set."""
    return np.unique(rows.round(12) + 0.0, axis=0, return_index=True, return_inverse=True)[1:]


def _widest_direction(moves: Rows, guesses: Floats) -> tuple[Floats, float]:
    """A direction that moves every row that can be moved, and the least move that counts."""
    guesses = guesses / np.abs(guesses).max(axis=1, keepdims=True)
    least = moves(lambda some: (some @ guesses.T).min(axis=0, initial=np.inf), np.minimum)
    if (least > _ROUNDING).any():
        return guesses[np.nanargmax(least)], 0.0
    direction = np.zeros(guesses.shape[1])
    # Each round moves rows that the earlier ones left, so it adds a dimension.
    for _ in range(len(direction)):
        unmoved = moves(lambda some, t=direction: some[some @ t <= _STRICT].sum(axis=0), add)  # type: ignore[misc]
        if not (size := np.abs(unmoved).max()):
            break
        found = maximise(_with_columns(moves, 0), unmoved / size, [(-1, 1)] * len(direction))
        if found is None:
            break
        direction = direction + found
    return direction, _STRICT


def _needless(moves: Rows, basis: Floats, inner: Floats) -> Mask:
    """The columns without each of which the rows can still all be moved."""
    firsts, kinds = _kinds(_unit(basis.T))
    of_kinds = np.array([_separates(moves, basis[:, [first]], inner) for first in firsts])
    return of_kinds[kinds.ravel()]


def _needless_of_many(moves: Rows, basis: Floats, inner: Floats) -> Mask:
    """Those that `inner` changes far less than others are likely to be needless all together."""
    sizes = np.abs(inner @ basis)
    ladder = np.sort(np.maximum(sizes, 1e-6 * sizes.max()))
    for below in sorted(np.argsort(ladder[:-1] / ladder[1:])[:4], reverse=True):
        needless = sizes <= ladder[below]
        if _separates(moves, basis[:, needless], inner):
            rest = basis[:, ~needless]
            if len(_kinds(_unit(rest.T))[0]) <= _MOST_SINGLE_TESTS:
                needless[~needless] = _needless(moves, rest, inner)
            return needless
    return np.zeros(len(sizes), dtype=bool)


def _separates(moves: Rows, held: Floats, inner: Floats) -> bool:
    """Whether a direction with no part along `held` moves every row, as `inner` does."""
    size, held = len(held), _unit(held.T)
    nearest = inner - np.linalg.lstsq(held, held @ inner, rcond=1e-10)[0]
    least = moves(lambda some: (some @ nearest).min(initial=np.inf), min)
    if least > _STRICT * np.abs(inner).max():
        return True
    zero = np.column_stack([held, np.zeros(len(held))])
    margin, bounds = np.append(np.zeros(size), 1), [(-1, 1)] * (size + 1)
    widest = maximise(_with_columns(moves, -1, 0), margin, bounds, zero, np.append(inner, 0))
    return widest is not None
