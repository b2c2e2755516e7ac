"""How a factor's levels become columns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from rmle.arrays import Floats, Integers
from rmle.conditions import listing
from rmle.language.attached_contrasts import WholeContrasts
from rmle.language.conversion import to_value
from rmle.language.values import Factor, Matrix, numbers

# R refuses more: the polynomials of higher degree cannot be represented accurately.
_MOST_POLYNOMIAL_LEVELS = 96


@dataclass(frozen=True, slots=True, eq=False)
class Coding:
    """Columns named by `suffixes`: the rows of `table`, or else indicators of the `kept` levels."""

    n_levels: int
    suffixes: tuple[str, ...]
    kept: Integers | None = None
    table: Floats | None = None

    def expand(self, codes: Integers) -> Any:
        """The (columns × rows) values for rows at these levels."""
        if self.table is not None:
            return self.table[:, codes]
        assert self.kept is not None
        return self.kept.astype(codes.dtype)[:, None] == codes

    def matrix(self) -> Any:
        """The sparse (levels × columns) coding matrix."""
        if self.table is not None:
            return sparse.csr_array(self.table.T)
        return sparse.eye_array(self.n_levels, format="csr")[:, self.kept]


def indicators(levels: tuple[str, ...], without: int | None = None) -> Coding:
    kept = [place for place in range(len(levels)) if place != without]
    return Coding(len(levels), tuple(levels[place] for place in kept), np.array(kept))


def _from_formulaic(kind: str, levels: tuple[str, ...]) -> Coding:
    from formulaic.transforms import ContrastsRegistry  # slow to import, and seldom needed

    table = getattr(ContrastsRegistry, kind)().get_coding_matrix(list(range(len(levels))))
    return _from_table(np.asarray(table, dtype=float), None)


def _from_table(table: Floats, suffixes: Any) -> Coding:
    suffixes = range(1, table.shape[1] + 1) if suffixes is None else suffixes
    return Coding(len(table), tuple(map(str, suffixes)), table=np.ascontiguousarray(table.T))


def _polynomial(levels: tuple[str, ...]) -> Coding:
    if len(levels) > _MOST_POLYNOMIAL_LEVELS:
        raise ValueError(
            f"orthogonal polynomials cannot be represented accurately enough for {len(levels) - 1} "
            'degrees of freedom; choose "contr.treatment" with contrasts='
        )
    suffixes = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, len(levels)))]
    return _from_table(_chebyshev(len(levels)), suffixes[: len(levels) - 1])


def _chebyshev(n: int) -> Floats:
    """Orthonormal polynomials on n even steps. Only integers keep this recurrence exact."""
    centred = np.arange(1 - n, n, 2).astype(object)
    columns = [centred**0, centred]
    for k in range(1, n - 1):
        following = (2 * k + 1) * centred * columns[k] - k * (n * n - k * k) * columns[k - 1]
        columns.append(following // (k + 1))
    table = np.column_stack([column / abs(column).max() for column in columns[1:]]).astype(float)
    return table / np.linalg.norm(table, axis=0)


CONTRASTS: dict[str, Callable[[tuple[str, ...]], Coding]] = {
    "contr.treatment": lambda levels: indicators(levels, without=0),
    "contr.SAS": lambda levels: indicators(levels, without=len(levels) - 1),
    "contr.sum": lambda levels: _from_formulaic("sum", levels),
    "contr.helmert": lambda levels: _from_formulaic("helmert", levels),
    "contr.poly": _polynomial,
}


def default_contrasts(ordered: bool) -> str:
    return "contr.poly" if ordered else "contr.treatment"


def contrast_coding(label: str, levels: tuple[str, ...], ordered: bool, choice: Any) -> Coding:
    """The contrasts of a factor: R's default, those named, or a (levels × columns) matrix.

    A function is given the number of levels, as in R, and returns the matrix.
    """
    if callable(choice):
        choice = choice(len(levels))
    if choice is None:
        choice = default_contrasts(ordered)
    if isinstance(choice, str):
        if (make := CONTRASTS.get(choice.replace("_", "."))) is None:
            raise ValueError(
                f"unknown contrasts '{choice}' for '{label}'; give a matrix or one of "
                + listing(CONTRASTS)
            )
        return make(levels)
    if isinstance(choice, tuple) and choice[:1] == ("contr.treatment",):
        if choice[1] > len(levels):
            raise ValueError(f"base = {choice[1]}, but '{label}' has {len(levels)} levels")
        return indicators(levels, without=choice[1] - 1)
    return _custom(label, levels, choice)


def _custom(label: str, levels: tuple[str, ...], choice: Any) -> Coding:
    """The user's columns, completed as in R by orthonormal ones if there are too few."""
    given = choice if isinstance(choice, Matrix) else to_value(choice, f"contrasts for {label}")
    if isinstance(given, Factor):
        raise TypeError(f"the contrasts for '{label}' must be numbers, or the name of one kind")
    table = np.atleast_2d(numbers(given)).T[:, : len(levels) - 1]
    if len(table) != len(levels) or not np.isfinite(table).all():
        raise ValueError(
            f"the contrasts for '{label}' need a finite row for each of {listing(levels)}"
        )
    names = given.names[: table.shape[1]] if isinstance(given, Matrix) and given.names else None
    lacking = 0 if isinstance(given, WholeContrasts) else len(levels) - 1 - table.shape[1]
    if lacking:
        with_mean = np.column_stack([np.ones(len(levels)), table])
        if np.linalg.matrix_rank(with_mean) < with_mean.shape[1]:
            raise ValueError(f"singular contrast matrix for '{label}'")
        table = np.hstack([table, np.linalg.qr(with_mean, mode="complete")[0][:, -lacking:]])
        names = names and (*names, *[""] * lacking)
    return _from_table(table, names)
