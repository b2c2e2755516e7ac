"""`scale`, polynomials and splines: learnt from a whole column, then applied row by row."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from rmle.arrays import Floats
from rmle.conditions import warn
from rmle.formulas.functions.elementwise import elementwise
from rmle.formulas.functions.matrices import check_cells
from rmle.formulas.functions.registry import r_function, whole_number
from rmle.formulas.functions.summaries import count_missing, mean_of, range_of, spread_about
from rmle.formulas.variables import Variable
from rmle.language.values import Matrix, Value, numbers, plain, vector_numbers
from rmle.sources.threads import add

MOST_BASIS_COLUMNS = 1000
HIGHEST_DEGREE = 50


def _numbered(columns: Floats) -> Matrix:
    return Matrix(columns, tuple(str(i) for i in range(1, len(columns) + 1)))


def _column(x: Value, place: int) -> Floats:
    return np.atleast_2d(numbers(x))[place]


def _columns(x: Variable) -> list[Variable]:
    width = len(np.atleast_2d(numbers(x.value)))
    return [x.map(partial(_column, place=place)) for place in range(width)]


@r_function("scale")
def scale(x: Variable, center: Any = True, scale: Any = True) -> Variable:
    columns = _columns(x)
    width = len(columns)
    for name, given in (("center", center), ("scale", scale)):
        if not isinstance(given, (bool, float, np.ndarray)) or np.size(given) not in (1, width):
            raise ValueError(f"'{name}' must be TRUE, FALSE or a number for each column")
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
def poly(
    *arguments: Variable, degree: int = 1, raw: bool = False, labels_: Sequence[str] = ()
) -> Variable:
    # R takes one number after x for the degree whatever its name, so `deg = 2` works.
    last = arguments[-1]
    if len(arguments) == 2 and not last.columns and len(last.value) == 1:
        arguments, degree = arguments[:1], plain(last.value)
    degree = whole_number(degree, "degree", 1, HIGHEST_DEGREE)
    variables = [column for argument in arguments for column in _columns(argument)]
    if any(len(variable.value) != len(variables[0].value) for variable in variables):
        raise ValueError("the variables differ in length; give degree = and raw = by name")
    width = math.comb(degree + len(variables), degree) - 1
    _check_basis(variables[0], width)
    bases = [_polynomials(variable, degree, raw) for variable in variables]
    return bases[0] if len(bases) == 1 else elementwise(partial(_products, degree), bases)


def _check_basis(x: Variable, width: int) -> None:
    if width > MOST_BASIS_COLUMNS:
        raise ValueError(f"a basis has at most {MOST_BASIS_COLUMNS:,} columns, not {width:,}")
    check_cells(len(x.value), width)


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
    if not np.isfinite(centre):
        raise ValueError("infinite values are not allowed in 'poly'; drop those rows first")
    shifts: list[float] = []
    norms: list[float] = []
    for _ in range(degree + 1):
        squares, moment = x.fold(partial(_moments, centre=centre, shifts=shifts, norms=norms), add)
        shifts, norms = [*shifts, moment / squares], [*norms, np.sqrt(squares)]
    if not np.isfinite(shifts).all():
        raise ValueError("the values are too large or too small for this degree; rescale them")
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
    grid: list[tuple[int, ...]] = [()]
    for _ in bases:
        grid = [(*rest, k) for k in range(degree + 1) for rest in grid if sum(rest) + k <= degree]
    kept = grid[1:]
    columns = [
        np.prod([basis.values[k - 1] for basis, k in zip(bases, powers) if k], axis=0)
        for powers in kept
    ]
    return Matrix(np.array(columns), tuple(".".join(map(str, powers)) for powers in kept))


@r_function("bs")
def bs(
    x: Variable,
    df: int | None = None,
    knots: Floats | None = None,
    degree: int = 3,
    intercept: bool = False,
    Boundary_knots: Floats | None = None,
) -> Variable:
    x, order = x.map(vector_numbers), whole_number(degree, "degree", 1, HIGHEST_DEGREE) + 1
    all_knots = _knots(x, df, knots, Boundary_knots, order, least_df=order - 1 + intercept)
    basis = partial(_b_splines, knots=all_knots, order=order, first=0 if intercept else 1)
    return x.map(basis, partial(_beyond, all_knots[0], all_knots[-1]))


@r_function("ns")
def ns(
    x: Variable,
    df: int | None = None,
    knots: Floats | None = None,
    intercept: bool = False,
    Boundary_knots: Floats | None = None,
) -> Variable:
    x, first = x.map(vector_numbers), 0 if intercept else 1
    all_knots = _knots(x, df, knots, Boundary_knots, 4, least_df=1 + intercept)
    # Keep the combinations of cubic B-splines that have no curvature at either end.
    curvature = _spline(all_knots, 4, np.eye(len(all_knots) - 4)[:, first:])(all_knots[[0, -1]], 2)
    natural = np.linalg.qr(curvature.T, mode="complete")[0][:, 2:]
    combinations = np.vstack([np.zeros((first, natural.shape[1])), natural])
    return x.map(partial(_natural_splines, knots=all_knots, combinations=combinations))


def _knots(x: Variable, df: Any, knots: Any, boundary: Any, order: int, least_df: int) -> Floats:
    """The whole knot sequence. With `df`, the inner knots are quantiles of x within the ends."""
    if boundary is not None and len(boundary) != 2:
        raise ValueError(f"'Boundary.knots' must be two numbers, not {len(boundary)}")
    _check_basis(x, (df or 0) if knots is None else len(knots) + least_df)
    low, high = range_of(x) if boundary is None else np.sort(boundary)
    if not -np.inf < low < high < np.inf:
        raise ValueError(f"a spline needs a finite range of values, not {low:g} to {high:g}")
    inner = np.array([] if knots is None else knots, dtype=float, ndmin=1)
    if knots is None and df is not None:
        count = df - least_df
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

    # An inner knot at an end adds a B-spline that is zero everywhere, and an empty piece, which
    # scipy would use at that end and beyond.
    first, extra = (int(np.count_nonzero(knots == end)) - order for end in knots[[0, -1]])
    kept = coefficients[first : len(coefficients) - extra]
    return BSpline(knots[first : len(knots) - extra], kept, order - 1)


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
