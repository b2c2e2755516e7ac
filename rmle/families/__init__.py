"""Families and links."""

from rmle.families.family import Family
from rmle.families.links import Link, make_link, power
from rmle.families.registry import FAMILIES as FAMILIES
from rmle.families.registry import (
    Gamma,
    binomial,
    gaussian,
    inverse_gaussian,
    lognormal,
    negative_binomial,
    poisson,
    quasi,
    quasibinomial,
    quasipoisson,
)
from rmle.families.variances import Variance

__all__ = [
    "Family",
    "Gamma",
    "Link",
    "Variance",
    "binomial",
    "gaussian",
    "inverse_gaussian",
    "lognormal",
    "make_link",
    "negative_binomial",
    "poisson",
    "power",
    "quasi",
    "quasibinomial",
    "quasipoisson",
]
