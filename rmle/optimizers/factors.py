"""The triangular factor of `nlm`'s model Hessian, after Dennis and Schnabel (1983), appendix A.

A factor is the upper triangle R of H = R'R, as a list of rows. For the few parameters of a
likelihood, lists are several times quicker than arrays, and their sums are in a fixed order.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from rmle.arrays import Floats
from rmle.optimizers.problem import EPSILON

Vector: TypeAlias = list[float]
Factor: TypeAlias = list[Vector]


def inner(a: Iterable[float], b: Iterable[float]) -> float:
    """The inner product, over the shorter of the two."""
    total = 0.0
    for left, right in zip(a, b):
        total += left * right
    return total


def newton_direction(factor: Factor, gradient: Vector) -> Vector:
    """Solve R'R p = -g; NaN if R is singular."""
    if not all(row[i] for i, row in enumerate(factor)):
        return [math.nan] * len(gradient)
    direction: Vector = []
    for i, column in enumerate(zip(*factor)):
        rest = -gradient[i]
        for entry, known in zip(column, direction):
            rest -= entry * known
        direction.append(rest / column[i])
    for i in reversed(range(len(gradient))):
        row = factor[i]
        direction[i] = (direction[i] - inner(row[i + 1 :], direction[i + 1 :])) / row[i]
    return direction


def add_outer_product(factor: Factor, u: Vector, v: Vector) -> None:
    """Make `factor` the triangle of the QR decomposition of R + uv', by rotations (A3.4.1)."""
    last = len(u) - 1
    while last > 0 and u[last] == 0:
        last -= 1
    length = u[last]
    for i in reversed(range(last)):
        length = _rotate(factor, i, u[i], length)
    factor[0] = [entry + length * shift for entry, shift in zip(factor[0], v)]
    for i in range(last):
        _rotate(factor, i, factor[i][i], factor[i + 1][i])
        factor[i + 1][i] = 0.0


def _rotate(factor: Factor, i: int, a: float, b: float) -> float:
    """Turn rows `i` and `i + 1` as would take (a, b) to (length, 0), and return that length."""
    top, bottom = factor[i], factor[i + 1]
    if a == 0:
        factor[i], factor[i + 1] = bottom, top
        return b
    length = abs(complex(a, b))
    cosine, sine = a / length, b / length
    for j in range(i, len(top)):
        y, z = top[j], bottom[j]
        top[j], bottom[j] = cosine * y + sine * z, cosine * z - sine * y
    return length


def positive_factor(hessian: Floats, typsize: Vector) -> Factor:
    """The factor of H + μD², with μ just large enough to make it positive definite (A5.5.1)."""
    scale, margin = 1 / np.array(typsize), math.sqrt(EPSILON)
    below = np.tril(hessian.T, -1)
    matrix = (below + below.T + np.diag(np.diag(hessian))) / np.outer(scale, scale)
    identity = np.eye(len(matrix))
    off_diagonal = np.abs(matrix * (1 - identity))
    least, most = matrix.diagonal().min(), max(matrix.diagonal().max(), 0.0)
    if least <= most * margin:
        shift = margin * (most - least) - least
        matrix += (shift or off_diagonal.max() * (1 + margin) or 1.0) * identity
    lower, added = _perturbed_cholesky(matrix)
    if added > 0:
        # Gershgorin's discs bound the eigenvalues, and may show that less will do.
        radii = off_diagonal.sum(axis=1)
        least = min((matrix.diagonal() - radii).min(), 0.0)
        most = max((matrix.diagonal() + radii).max(), 0.0)
        shift = max(0.0, min(margin * (most - least) - least, added))
        lower, _ = _perturbed_cholesky(matrix + shift * identity)
    return (lower.T * scale).tolist()


def _perturbed_cholesky(matrix: Floats) -> tuple[Floats, float]:
    """The lower factor, and the most that had to be added to a diagonal entry to get it."""
    lower, added = np.zeros_like(matrix), 0.0
    for j in range(len(matrix)):
        column = matrix[j:, j] - (lower[j:, :j] * lower[j, :j]).sum(axis=1)
        pivot = column[0]
        if not pivot > 0:
            pivot = np.abs(lower[j, :j]).max(initial=0.0)
            added = max(added, pivot - column[0])
        lower[j, j] = np.sqrt(pivot)
        lower[j + 1 :, j] = column[1:] / lower[j, j]
    return lower, added
