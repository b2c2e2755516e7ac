"""Covariances that allow any dependence within clusters: `vcovCL`."""

from __future__ import annotations

import math
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.companions.cluster_scores import POWERS, clustered_gram
from rmle.companions.clusters import with_clusters
from rmle.companions.heteroscedastic import gram_of_type
from rmle.companions.scores import labelled, unwhitened
from rmle.conditions import match_arg
from rmle.diagnostics.influence import regression
from rmle.models.fit import LinearFit

_MOST_WAYS = 8


def vcovCL(
    x: Any,
    cluster: Any = None,
    type: str | None = None,
    sandwich: bool = True,
    fix: bool = False,
    *,
    cadjust: bool = True,
    multi0: bool = False,
    data: Any = None,
) -> pd.DataFrame:
    """A cluster-robust covariance of the coefficients, for one or several ways of clustering.

    Args:
        x: A fit of `lm`, `glm` or `glm_nb`.
        cluster: A formula such as `"~ firm + year"`, or a vector of labels, or a list, dict or
            data frame of them, for the rows of the data or those of the fit. By default each row
            is its own cluster.
        type: "HC0", "HC1", "HC2" or "HC3". The default is "HC1" for `lm`, and otherwise "HC0".
        sandwich: With `False`, return only the meat.
        fix: Set negative eigenvalues, which clustering in several ways can give, to zero.
        cadjust: Multiply by G / (G - 1) for G clusters.
        multi0: Use the plain HC0 meat for the intersection of all the ways.
        data: The fit's data, for a fit from a pickle or a column that was added since.

    Only clusters that have a row of positive weight in the fit are counted.
    """
    fit = regression("vcovCL", x)
    if type is None:
        type = "HC1" if isinstance(fit, LinearFit) else "HC0"
    type = match_arg("type", type, ("HC", "HC0", "HC1", *POWERS))

    def adjusted(gram: Floats, n_clusters: int, is_last: bool) -> Floats:
        if n_clusters < 2:
            raise ValueError("'cluster' puts all the rows in one cluster; at least two are needed")
        ratio = n_clusters / (n_clusters - 1)
        gram = gram / ratio if type in POWERS else gram
        # As in R, `multi0` leaves the last term unadjusted even when it is the only one.
        if multi0 and is_last:
            return gram
        df_factor = (fit.n_used - 1) / (fit.df_residual or math.nan) if type == "HC1" else 1
        return gram * df_factor * (ratio if cadjust else 1)

    def by_rows() -> tuple[Floats, int]:
        return gram_of_type(fit, type if type in POWERS else "HC0")[0], fit.n_used

    if cluster is None:
        gram = adjusted(*by_rows(), is_last=True)
    else:
        carrying, ways = with_clusters(fit, cluster, data)
        if len(ways) > _MOST_WAYS:
            raise ValueError(f"'cluster' has {len(ways)} variables, and the limit is {_MOST_WAYS}")
        gram = np.zeros((fit.rank, fit.rank))
        # Inclusion and exclusion, after Cameron, Gelbach and Miller (2011).
        for size in range(1, len(ways) + 1):
            is_last = size == len(ways)
            for names in combinations(ways, size):
                is_by_rows = multi0 and is_last and size > 1
                term = by_rows() if is_by_rows else clustered_gram(carrying, names, type)
                gram -= (-1) ** size * adjusted(*term, is_last)
    matrix = unwhitened(fit, gram, sandwich)
    if fix and np.isfinite(matrix).all():
        values, vectors = np.linalg.eigh(matrix)
        if (values < 0).any():
            matrix = (vectors * np.maximum(values, 0)) @ vectors.T
    return labelled(fit, matrix)


def meatCL(
    x: Any,
    cluster: Any = None,
    type: str | None = None,
    cadjust: bool = True,
    multi0: bool = False,
    *,
    data: Any = None,
) -> pd.DataFrame:
    """The meat of `vcovCL`."""
    return vcovCL(x, cluster, type, False, cadjust=cadjust, multi0=multi0, data=data)
