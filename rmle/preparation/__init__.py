"""R's functions for preparing data, outside formulas. They run the same code as inside."""

from rmle.preparation.bases import bs, ns, poly, scale
from rmle.preparation.contrasts import (
    contr_helmert,
    contr_poly,
    contr_SAS,
    contr_sum,
    contr_treatment,
)
from rmle.preparation.factors import (
    cut,
    droplevels,
    factor,
    gl,
    interaction,
    levels,
    ordered,
    relevel,
)

__all__ = [
    "bs",
    "contr_SAS",
    "contr_helmert",
    "contr_poly",
    "contr_sum",
    "contr_treatment",
    "cut",
    "droplevels",
    "factor",
    "gl",
    "interaction",
    "levels",
    "ns",
    "ordered",
    "poly",
    "relevel",
    "scale",
]
