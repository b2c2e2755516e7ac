"""R's random stream."""

from rmle.rng.continuous import (
    rbeta,
    rcauchy,
    rchisq,
    rexp,
    rf,
    rgamma,
    rlnorm,
    rlogis,
    rnorm,
    rt,
    runif,
    rweibull,
)
from rmle.rng.discrete import rbinom, rgeom, rnbinom, rpois
from rmle.rng.sampling import sample, sample_int
from rmle.rng.stream import set_seed

__all__ = [
    "rbeta",
    "rbinom",
    "rcauchy",
    "rchisq",
    "rexp",
    "rf",
    "rgamma",
    "rgeom",
    "rlnorm",
    "rlogis",
    "rnbinom",
    "rnorm",
    "rpois",
    "rt",
    "runif",
    "rweibull",
    "sample",
    "sample_int",
    "set_seed",
]
