"""The parts of a sandwich covariance: each row's score, the bread and the meat.

Sums of squared scores are kept in the coordinates in which X'WX is the identity. Multiplying
bread, meat and bread as they stand would lose every digit of a cubic in calendar years.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.diagnostics.influence import Leverage, regression
from rmle.engine.observations import Observations
from rmle.engine.products import weighted_gram
from rmle.formulas.frame import Frame
from rmle.generics import nobs, vcov
from rmle.models.fit import LinearFit, Regression, labels
from rmle.models.rows import FittedRows

# Gives the weight of each row in the meat from the rows and their hat values.
RowWeights = Callable[[FittedRows, Floats], Floats]

_MOST_CODED_COLUMNS_TO_WHITEN = 64


def on_frame(fit: Regression, frame: Frame) -> Regression:
    """The same fit on a frame of the same rows, which may carry more columns."""
    return replace(fit, observations=Observations(frame, fit.design, fit.observations.respond))


def with_extras(fit: Regression, extras: dict[str, Any]) -> Regression:
    """A fit in memory whose blocks carry more values for each row, in `part.extras`."""
    part = fit.frame.part
    assert part is not None
    return on_frame(fit, replace(fit.frame, part=replace(part, extras=part.extras | extras)))


def score_factors(rows: FittedRows) -> Floats:
    """What multiplies a row of the model matrix to give its score, but for the dispersion."""
    return rows.working_weights() * rows.working_residuals()


def _dispersion_sums(rows: FittedRows) -> tuple[float, float]:
    factors = score_factors(rows)
    return float(factors @ factors), rows.working_weights().sum()


def score_dispersion(fit: Regression) -> float:
    """What R's sandwich package divides scores by. It cancels in every covariance."""
    is_count = fit.family.family.startswith(("poisson", "binomial", "Negative Binomial"))
    if isinstance(fit, LinearFit) or is_count:
        return 1.0
    squares, weight = fit.total(_dispersion_sums)
    return float(squares / weight)


def whitened_gram(fit: Regression, weigh: RowWeights) -> tuple[Floats, float]:
    """The whitened X'ΩX for the diagonal that `weigh` gives, and the largest hat value."""
    layout, leverage = fit.observations.layout, Leverage.of(fit)
    stays_coded = bool(layout.slots) and fit.rank > _MOST_CODED_COLUMNS_TO_WHITEN

    def on_rows(rows: FittedRows) -> tuple[list[Floats], float]:
        if stays_coded:
            hat = leverage(rows)
            return rows.block.x.gram(weigh(rows, hat)), hat.max()
        white = rows.block.x.times(leverage.root)
        hat = rows.working_weights() * np.einsum("ij,ij->j", white, white)
        return [weighted_gram(white, weigh(rows, hat))], hat.max()

    def combine(left: Any, right: Any) -> Any:
        return [a + b for a, b in zip(left[0], right[0])], max(left[1], right[1])

    with fit.observations.working_alone():
        sums, largest = fit.total(on_rows, combine)
    if not stays_coded:
        return sums[0], float(largest)
    root = fit.solution.triangle.root()
    return root.T @ layout.gram(sums) @ root, float(largest)


def labelled(fit: Regression, matrix: Floats) -> pd.DataFrame:
    names = labels(fit.estimated_names)
    return pd.DataFrame(matrix, names, names.view(), copy=False)


def unwhitened(fit: Regression, gram: Floats, sandwich: bool) -> Floats:
    """The covariance that a whitened sum of squared scores gives, or else its meat."""
    triangle = fit.solution.triangle
    if sandwich:
        side = triangle.root()[fit.solution.estimated]
    else:
        side = triangle.upper.T / (score_dispersion(fit) * np.sqrt(fit.n_used))
    matrix = side @ gram @ side.T
    return (matrix + matrix.T) / 2


def estfun(x: Any) -> Any:
    """Each row's contribution to the score, with a column for each estimated coefficient."""
    fit = regression("estfun", x)
    dispersion, estimated = score_dispersion(fit), fit.solution.estimated
    return fit.per_row(
        lambda rows: rows.block.x.expanded()[estimated] * (score_factors(rows) / dispersion),
        fit.estimated_names,
        pad=True,
        expands=True,
    )


def bread(x: Any) -> pd.DataFrame:
    """The inverse of the mean derivative of the scores: for most models, `nobs` times `vcov`."""
    if not isinstance(x, Regression):
        return vcov(x) * nobs(x)
    return labelled(x, x.unscaled_covariance * (x.n_used * score_dispersion(x)))


def _squared_scores(fit: Regression, adjust: bool = False) -> Floats:
    gram, _ = whitened_gram(fit, lambda rows, hat: np.square(score_factors(rows)))
    return gram * (fit.n_used / (fit.df_residual or np.nan)) if adjust else gram


def meat(x: Any, adjust: bool = False) -> pd.DataFrame:
    """The mean outer product of the scores; with `adjust`, times n / (n - k)."""
    fit = regression("meat", x)
    return labelled(fit, unwhitened(fit, _squared_scores(fit, adjust), sandwich=False))


_OWN_PARTS = (bread, meat)


def sandwich(x: Any, bread: Any = bread, meat: Any = meat, **arguments: Any) -> pd.DataFrame:
    """The sandwich covariance of a fit, `bread @ meat @ bread / n`.

    Args:
        x: A fit of `lm`, `glm` or `glm_nb`.
        bread: A matrix, or a function of the fit that returns one.
        meat: Likewise.
        **arguments: Passed to `meat`, such as `adjust=True`.
    """
    fit = regression("sandwich", x)
    if bread is _OWN_PARTS[0] and meat is _OWN_PARTS[1] and arguments.keys() <= {"adjust"}:
        return labelled(fit, unwhitened(fit, _squared_scores(fit, **arguments), sandwich=True))
    if arguments and not callable(meat):
        raise TypeError(f"'{next(iter(arguments))}' has no use when 'meat' is a matrix")
    outer = np.asarray(bread(fit) if callable(bread) else bread, dtype=float)
    inner = np.asarray(meat(fit, **arguments) if callable(meat) else meat, dtype=float)
    for name, matrix in (("bread", outer), ("meat", inner)):
        if matrix.shape != (fit.rank, fit.rank):
            raise ValueError(
                f"'{name}' must have a row and a column for each of the {fit.rank} estimated "
                f"coefficients, but its shape is {matrix.shape}"
            )
    return labelled(fit, outer @ inner @ outer / fit.n_used)
