"""What the likelihood needs of A = I - ρW and G = W A⁻¹, for dense and for sparse W."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from rmle.arrays import Floats

_MOST_FOR_ALL_EIGENVALUES = 300
# An imaginary part this small, beside the largest eigenvalue, is rounding error.
_REAL = 1e-7
_MOST_SHIFTS = 20
# So small that its square vanishes beside any real part.
_COMPLEX_STEP = 1e-40


@dataclass(frozen=True)
class Traces:
    """The traces of G, and of G G + G'G, that the information matrix holds."""

    linear: float
    quadratic: float


@dataclass(frozen=True, eq=False)
class DenseOperator:
    matrix: Floats

    def log_determinant(self, rho: float) -> float:
        if self.eigenvalues is None:
            return float(np.linalg.slogdet(self._filter(rho))[1])
        return float(np.log(np.abs(1 - rho * self.eigenvalues)).sum())

    def solve(self, rho: float, values: Floats) -> Any:
        return np.linalg.solve(self._filter(rho), values)

    def traces(self, rho: float) -> Traces:
        spread = self.solve(rho, self.matrix)
        return Traces(float(np.trace(spread)), float(np.sum(spread * (spread + spread.T))))

    def mixed_trace(self, rho: float) -> float:
        """The trace of W G + W'G."""
        return float(np.sum((self.matrix + self.matrix.T) * self.solve(rho, self.matrix)))

    def shifted_inverse(self, shift: float) -> Any:
        return np.linalg.inv(self._filter(1 / shift)).dot

    @cached_property
    def eigenvalues(self) -> Any:
        """All of them, if they come cheaper than a factorization for each ρ."""
        small = len(self.matrix) <= _MOST_FOR_ALL_EIGENVALUES
        return np.linalg.eigvals(self.matrix) if small else None

    def _filter(self, rho: float) -> Floats:
        return np.eye(len(self.matrix)) - rho * self.matrix


@dataclass(frozen=True, eq=False)
class SparseOperator:
    """Everything comes from sparse LU factors: exact, with no inverse and no sampling.

    A trace is a derivative of a log-determinant, which an imaginary step gives to full precision:
    Im log det(A + i h M) = h tr(A⁻¹ M).
    """

    matrix: Any
    eigenvalues = None

    def log_determinant(self, rho: float) -> float:
        return float(np.log(np.abs(_factor(self._filter(rho)).U.diagonal())).sum())

    def solve(self, rho: float, values: Floats) -> Any:
        return _factor(self._filter(rho)).solve(values)

    def traces(self, rho: float) -> Traces:
        weights, filtered = self.matrix, self._filter(rho)
        return Traces(
            _slope(filtered + 1j * _COMPLEX_STEP * weights),
            self._product_trace(rho, weights, filtered)
            + self._product_trace(rho, weights.T, filtered.T),
        )

    def mixed_trace(self, rho: float) -> float:
        """The trace of W G + W'G."""
        return self._product_trace(rho, self.matrix + self.matrix.T, self._filter(0))

    def shifted_inverse(self, shift: float) -> Any:
        return _factor(self._filter(1 / shift)).solve

    def _product_trace(self, rho: float, top: Any, bottom: Any) -> float:
        """The trace of `bottom⁻¹ top G`, by way of a Schur complement.

        Blocks keep the sparsity of W, which a product such as W'W loses at a single hub.
        """
        step = -1j * _COMPLEX_STEP * top
        return _slope(sparse.block_array([[self._filter(rho), self.matrix], [step, bottom]]))

    def _filter(self, rho: float) -> Any:
        return sparse.eye_array(self.matrix.shape[0], format="csc") - rho * self.matrix


Operator: TypeAlias = DenseOperator | SparseOperator


def _factor(matrix: Any) -> Any:
    from scipy.sparse.linalg import splu

    # Neighbours are mostly mutual and the diagonal mostly dominant, so order as if symmetric.
    return splu(
        matrix.tocsc(),
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0.01,
        panel_size=4,
        relax=4,
        options={"SymmetricMode": True},
    )


def _slope(matrix: Any) -> float:
    pivots = _factor(matrix).U.diagonal()
    return float(np.sum(pivots.imag / pivots.real)) / _COMPLEX_STEP


def eigenvalue_bound(operator: Operator) -> float:
    """A modulus that no eigenvalue exceeds."""
    sizes = abs(operator.matrix)
    return float(min(sizes.sum(axis=0).max(), sizes.sum(axis=1).max()))


def limit(operator: Operator, side: int) -> float:
    """The first ρ, going from zero towards `side`, at which I - ρW is singular.

    Where there is none, or it cannot be found, the answer is a nearer ρ up to which all is well.
    """
    bound = eigenvalue_bound(operator)
    if operator.eigenvalues is not None:
        values = operator.eigenvalues
        furthest = (side * values.real[np.abs(values.imag) <= _REAL * bound]).max(initial=0)
        return side / (furthest if furthest > _REAL * bound else bound)
    sums = operator.matrix.sum(axis=1)
    if side > 0 and np.allclose(sums, bound, rtol=1e-12, atol=0):
        return 1 / bound
    return 1 / _furthest_real_eigenvalue(operator, side * bound)


def _furthest_real_eigenvalue(operator: Operator, bound: float) -> float:
    """Walk in from `bound`, each time by the distance to the nearest eigenvalue."""
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigs

    shape, shift = operator.matrix.shape, bound * (1 + 1e-6)
    # A fixed start keeps the fit the same from run to run.
    start = np.random.default_rng(0).random(shape[0])
    for _ in range(_MOST_SHIFTS):
        inverse = LinearOperator(shape, operator.shifted_inverse(shift), dtype=float)
        try:
            (largest,) = eigs(inverse, 1, v0=start, tol=1e-9, maxiter=50, return_eigenvectors=False)
        except ArpackError:
            break
        nearest = shift * (1 - 1 / largest)
        distance = abs(nearest - shift)
        if distance > abs(shift) - _REAL * abs(bound):
            break
        if abs(nearest.imag) <= _REAL * abs(bound):
            return float(nearest.real)
        shift -= np.sign(shift) * 0.99 * distance
    return float(shift)
