"""Covariances that allow each row its own variance: `vcovHC`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.companions.scores import (
    labelled,
    score_dispersion,
    score_factors,
    unwhitened,
    whitened_gram,
    with_extras,
)
from rmle.conditions import match_arg, warn
from rmle.diagnostics.influence import Leverage, regression
from rmle.models.fit import Regression
from rmle.models.rows import FittedRows

# A hat value above this is 1 but for rounding.
FULL_LEVERAGE = 1 - float(np.finfo(float).eps) ** 0.5

# The power of 1 - h that divides a squared residual, from h over its mean and the largest such
# ratio: MacKinnon and White (1985), Cribari-Neto (2004), with da Silva (2011) and others (2007).
_POWERS: dict[str, Callable[[Floats, float], Any]] = {
    "HC2": lambda ratio, largest: 1,
    "HC3": lambda ratio, largest: 2,
    "HC4": lambda ratio, largest: np.minimum(ratio, 4),
    "HC4m": lambda ratio, largest: np.minimum(ratio, 1) + np.minimum(ratio, 1.5),
    "HC5": lambda ratio, largest: np.minimum(ratio, max(4, 0.7 * largest)) / 2,
}
_TYPES = ("const", "HC", "HC0", "HC1", *_POWERS)
TYPES_IN_CAR = ("hc0", "hc1", "hc2", "hc3", "hc4")
_MOST_ROWS_NAMED = 10


def vcovHC(x: Any, type: str = "HC3", omega: Any = None, sandwich: bool = True) -> pd.DataFrame:
    """A heteroscedasticity-consistent covariance of the coefficients.

    Args:
        x: A fit of `lm`, `glm` or `glm_nb`.
        type: "HC3", "const", "HC0" (or "HC"), "HC1", "HC2", "HC4", "HC4m" or "HC5".
        omega: In place of `type`, the variance of each row, or a function of the residuals, the
            hat values and the residual degrees of freedom that returns them.
        sandwich: With `False`, return only the meat.

    Aliased coefficients are left out, and rows of weight zero count for nothing. From "HC2" on, a
    coefficient that rests on a row whose hat value is 1 gets NaN; the others are unaffected.
    """
    fit, type = regression("vcovHC", x), match_arg("type", type, _TYPES)
    if omega is not None:
        return labelled(fit, unwhitened(fit, _gram_of_omega(fit, omega), sandwich))
    gram, largest_hat = gram_of_type(fit, type)
    matrix = unwhitened(fit, gram, sandwich)
    if largest_hat > FULL_LEVERAGE and type != "const":
        _warn_of_full_leverage(fit, type)
        if type in _POWERS:
            unknown = _resting_on_full_leverage(fit, sandwich)
            matrix[unknown] = matrix[:, unknown] = np.nan
    return labelled(fit, matrix)


def hccm(model: Any, type: str = "hc3") -> pd.DataFrame:
    """car's name for `vcovHC`, with the types "hc0" to "hc4"."""
    return vcovHC(regression("hccm", model), match_arg("type", type, TYPES_IN_CAR).upper())


def meatHC(x: Any, type: str = "HC3", omega: Any = None) -> pd.DataFrame:
    """The meat of `vcovHC`."""
    return vcovHC(x, type, omega, sandwich=False)


def gram_of_type(fit: Regression, type: str) -> tuple[Floats, float]:
    """The whitened sum of corrected squared scores, and the largest hat value."""
    df = fit.df_residual or np.nan
    if type == "const":
        variance = fit.total(lambda rows: np.square(score_factors(rows)).sum()) / df
        return whitened_gram(fit, lambda rows, hat: variance * (rows.prior_weights() > 0))
    if type not in _POWERS:
        factor = fit.n_used / df if type == "HC1" else 1
        return whitened_gram(fit, lambda rows, hat: factor * np.square(score_factors(rows)))
    mean_hat, power, largest = fit.rank / fit.n_used, _POWERS[type], 0.0
    if type == "HC5":
        hat_of = Leverage.of(fit)
        largest = fit.total(lambda rows: hat_of(rows).max(), max) / mean_hat

    def corrected(rows: FittedRows, hat: Floats) -> Floats:
        variances = np.square(score_factors(rows)) / (1 - hat) ** power(hat / mean_hat, largest)
        return np.where(hat > FULL_LEVERAGE, 0, variances)

    return whitened_gram(fit, corrected)


def _gram_of_omega(fit: Regression, omega: Any) -> Floats:
    if fit.frame.part is None:
        raise ValueError("'omega' needs every row at once; for data read in parts, use 'type'")
    dispersion, n_rows = score_dispersion(fit), fit.frame.n_rows
    if callable(omega):
        residuals = fit.per_row(score_factors).to_numpy() / dispersion
        omega = omega(residuals, fit.per_row(Leverage.of(fit)).to_numpy(), fit.df_residual)
    variances = np.asarray(omega, dtype=float)
    if variances.shape not in ((), (1,), (n_rows,)) or (variances < 0).any():
        raise ValueError(
            f"'omega' must give a variance, not negative, for each of the {n_rows} rows in the "
            f"fit; it has {variances.size} values, of which {(variances < 0).sum()} are negative"
        )
    carrying = with_extras(fit, {"omega": np.broadcast_to(variances * dispersion**2, n_rows)})
    return whitened_gram(
        carrying,
        lambda rows, hat: (
            rows.block.part.extras["omega"][rows.block.rows] * (rows.prior_weights() > 0)
        ),
    )[0]


def _warn_of_full_leverage(fit: Regression, type: str) -> None:
    leverage = Leverage.of(fit)
    if fit.frame.part is None:
        count = fit.total(lambda rows: np.count_nonzero(leverage(rows) > FULL_LEVERAGE))
        rows = f"{count} observation(s)"
    else:
        hat = fit.per_row(leverage)
        names = list(map(str, hat.index[hat > FULL_LEVERAGE]))
        more = ", ..." if len(names) > _MOST_ROWS_NAMED else ""
        rows = f"observation(s) {', '.join(names[:_MOST_ROWS_NAMED])}{more}"
    problem = (
        "are numerically unstable for hat values close to 1 (and undefined if exactly 1)"
        if type in _POWERS
        else "become (close to) singular if hat values are (close to) 1"
    )
    warn(f"{type} covariances {problem} as for {rows}")


def _resting_on_full_leverage(fit: Regression, sandwich: bool) -> Any:
    """The coefficients whose variance has a share from rows that are fitted exactly."""
    gram, _ = whitened_gram(fit, lambda rows, hat: rows.working_weights() * (hat > FULL_LEVERAGE))
    whole = unwhitened(fit, np.eye(fit.rank), sandwich).diagonal()
    return unwhitened(fit, gram, sandwich).diagonal() > (1 - FULL_LEVERAGE) ** 1.5 * whole
