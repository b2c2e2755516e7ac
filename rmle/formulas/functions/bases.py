"""`scale`, polynomials and splines: learnt from a whole column, then applied row by row."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from rmle.arrays import Floats
from rmle.conditions import warn
from rmle.formulas.functions.elementwise import elementwise
from rmle.formulas.functions.registry import r_function, whole_number
from rmle.formulas.functions.summaries import count_missing, mean_of, range_of, spread_about
from rmle.formulas.variables import Variable
from rmle.language.values import Matrix, Value, numbers, plain
from rmle.sources.threads import add

MOST_BASIS_COLUMNS = 1000


def _basis_size(value: Any, name: str, least: int) -> int:
    size = whole_number(value, name, least)
    if size > MOST_BASIS_COLUMNS:
        raise ValueError(f"'{name}' can be at most {MOST_BASIS_COLUMNS:,}, not {size:,}")
    return size


def _numbered(columns: Floats) -> Matrix:
    return Matrix(columns, tuple(str(i) for i in range(1, len(columns) + 1)))


def _vector(x: Value) -> Floats:
    if isinstance(x, Matrix) and len(x.values) > 1:
        raise TypeError("a vector is needed, not a matrix; pick one column, as in x[, 1]")
    return numbers(x).ravel()


def _column(x: Value, place: int) -> Floats:
    return np.atleast_2d(numbers(x))[place]


@r_function("scale")
def scale(x: Variable, center: Any = True, scale: Any = True) -> Variable:
    width = len(np.atleast_2d(numbers(x.value)))
    columns = [x.map(partial(_column, place=place)) for place in range(width)]
    if center is True:
        center = [mean_of(column) for column in columns]
    centres = np.broadcast_to(np.asarray(center, dtype=float), width)
    if scale is True:
        scale = np.sqrt([spread_about(*pair) for pair in zip(columns, centres)])
    scales = np.broadcast_to(1.0 if scale is False else scale, width)
    return x.map(partial(_standardise, centres=centres[:, None], scales=scales[:, None]))


def _standardise(x: Value, centres: Floats, scales: Floats) -> Matrix:
    return Matrix((numbers(x) - centres) / scales, x.names if isinstance(x, Matrix) else None)


@r_function("poly", "polym")
def poly(*arguments: Variable, degree: Any = None, raw: bool = False) -> Variable:
    variables = list(arguments)
    if degree is None and len(variables) == 2 and not variables[1].columns:
        degree = plain(variables.pop().value)
    degree = _basis_size(1 if degree is None else degree, "degree", 1)
    if not variables or (degree + 1) ** len(variables) > 100 * MOST_BASIS_COLUMNS:
        raise ValueError("poly() needs one or a few variables and a modest degree")
    bases = [_polynomials(variable.map(_vector), degree, raw) for variable in variables]
    return bases[0] if len(bases) == 1 else elementwise(partial(_products, degree), bases)


def _polynomials(x: Variable, degree: int, raw: bool) -> Variable:
    if raw:
        return x.map(partial(_powers, degree=degree))
    if count_missing(x):
        raise ValueError("missing values are not allowed in 'poly'; drop those rows first")
    distinct = x.fold(
        lambda values: _a_few_distinct(values, degree + 1),
        lambda left, right: np.union1d(left, right)[: degree + 1],
    )
    if len(distinct) <= degree:
        raise ValueError(f"'degree' must be less than the number of unique points, {len(distinct)}")
    # Stieltjes' procedure: each pass gives the next coefficients of the three-term recurrence.
    centre = mean_of(x)
    shifts: list[float] = []
    norms: list[float] = []
    for _ in range(degree + 1):
        squares, moment = x.fold(partial(_moments, centre=centre, shifts=shifts, norms=norms), add)
        shifts, norms = [*shifts, moment / squares], [*norms, np.sqrt(squares)]
    return x.map(partial(_orthogonal, centre=centre, shifts=shifts[:-1], norms=norms))


def _a_few_distinct(values: Floats, wanted: int) -> Floats:
    distinct = np.unique(values[: 10 * wanted])
    return (distinct if len(distinct) >= wanted else np.unique(values))[:wanted]


def _recurrence(x: Floats, shifts: Sequence[float], norms: Sequence[float]) -> Floats:
    """Orthonormal polynomials of degree 0 up; the last is left unscaled if its norm is unknown."""
    columns = np.ones((len(shifts) + 1, len(x)))
    for k, shift in enumerate(shifts):
        columns[k] /= norms[k]
        np.multiply(x - shift, columns[k], out=columns[k + 1])
        if k:
            columns[k + 1] -= norms[k] * columns[k - 1]
    return columns


def _moments(x: Floats, centre: float, shifts: list[float], norms: list[float]) -> Any:
    centred = x - centre
    squares = np.square(_recurrence(centred, shifts, norms)[-1])
    return squares.sum(), (squares * centred).sum()


def _orthogonal(x: Floats, centre: float, shifts: list[float], norms: list[float]) -> Matrix:
    columns = _recurrence(x - centre, shifts, norms)
    columns[-1] /= norms[-1]
    return _numbered(columns[1:])


def _powers(x: Floats, degree: int) -> Matrix:
    return _numbered(np.array([x**power for power in range(1, degree + 1)]))


def _products(degree: int, *bases: Matrix) -> Matrix:
    grid = (powers[::-1] for powers in product(range(degree + 1), repeat=len(bases)))
    kept = [powers for powers in grid if 0 < sum(powers) <= degree]
    columns = [
        np.prod([basis.values[k - 1] for basis, k in zip(bases, powers) if k], axis=0)
        for powers in kept
    ]
    return Matrix(np.array(columns), tuple(".".join(map(str, powers)) for powers in kept))


@r_function("bs")
def bs(
    x: Variable,
    df: Any = None,
    knots: Any = None,
    degree: float = 3,
    intercept: bool = False,
    Boundary_knots: Any = None,
) -> Variable:
    x, order = x.map(_vector), _basis_size(degree, "degree", 1) + 1
    all_knots = _knots(x, df, knots, Boundary_knots, order, least_df=order - 1 + intercept)
    basis = partial(_b_splines, knots=all_knots, order=order, first=0 if intercept else 1)
    return x.map(basis, partial(_beyond, all_knots[0], all_knots[-1]))


@r_function("ns")
def ns(
    x: Variable,
    df: Any = None,
    knots: Any = None,
    intercept: bool = False,
    Boundary_knots: Any = None,
) -> Variable:
    x, first = x.map(_vector), 0 if intercept else 1
    all_knots = _knots(x, df, knots, Boundary_knots, 4, least_df=1 + intercept)
    # Keep the combinations of cubic B-splines that have no curvature at either end.
    curvature = _spline(all_knots, 4, np.eye(len(all_knots) - 4)[:, first:])(all_knots[[0, -1]], 2)
    natural = np.linalg.qr(curvature.T, mode="complete")[0][:, 2:]
    combinations = np.vstack([np.zeros((first, natural.shape[1])), natural])
    return x.map(partial(_natural_splines, knots=all_knots, combinations=combinations))


def _knots(x: Variable, df: Any, knots: Any, boundary: Any, order: int, least_df: int) -> Floats:
    """The whole knot sequence. With `df`, the inner knots are quantiles of x within the ends."""
    low, high = range_of(x) if boundary is None else np.sort(boundary)
    if not -np.inf < low < high < np.inf:
        raise ValueError(f"a spline needs a finite range of values, not {low:g} to {high:g}")
    inner = np.array([] if knots is None else knots, dtype=float, ndmin=1)
    if knots is None and df is not None:
        count = _basis_size(df, "df", 1) - least_df
        if count < 0:
            warn(f"'df' was too small; have used {least_df}")
        if count > 0:
            inside = x if boundary is None else x.map(partial(_within, low=low, high=high))
            inner = inside.quantiles(np.linspace(0, 1, count + 2)[1:-1].tolist())
            inner = _off_the_ends(inner, low, high)
    if not ((inner >= low) & (inner <= high)).all():
        raise ValueError(f"'knots' must lie between the boundary knots, {low:g} and {high:g}")
    return np.concatenate([[low] * order, np.sort(inner), [high] * order])


def _within(x: Floats, low: float, high: float) -> Floats:
    return np.where((x >= low) & (x <= high), x, np.nan)


def _off_the_ends(inner: Floats, low: float, high: float) -> Floats:
    """Move knots that tie with an end an eighth of the way to the nearest other knot, as R does."""
    tied = False
    for end in (low, high):
        at_end = inner == end
        if at_end.all():
            raise ValueError(f"all the inner knots fall on the boundary knot {end:g}; give 'knots'")
        if at_end.any():
            others = inner[~at_end]
            nearest = others[np.argmin(np.abs(others - end))]
            inner, tied = np.where(at_end, end + (nearest - end) / 8, inner), True
    if tied:
        warn("shoving 'interior' knots matching boundary knots to inside")
    return inner


def _spline(knots: Floats, order: int, coefficients: Floats) -> Any:
    from scipy.interpolate import BSpline  # slow to import, and only splines need it

    return BSpline(knots, coefficients, order - 1)


def _b_splines(x: Floats, knots: Floats, order: int, first: int) -> Matrix:
    splines = _spline(knots, order, np.eye(len(knots) - order)[:, first:])
    return _numbered(np.ascontiguousarray(splines(x).T))


def _natural_splines(x: Floats, knots: Floats, combinations: Floats) -> Matrix:
    splines = _spline(knots, 4, combinations)
    inside = np.clip(x, knots[0], knots[-1])
    columns = splines(inside)
    beyond = np.flatnonzero(np.abs(x - inside) > 0)
    columns[beyond] += splines(inside[beyond], 1) * (x - inside)[beyond, None]
    return _numbered(np.ascontiguousarray(columns.T))


def _beyond(low: float, high: float, result: Matrix, x: Floats) -> str | None:
    if ((x < low) | (x > high)).any():
        return "some 'x' values beyond boundary knots may cause ill-conditioned bases"
    return None
