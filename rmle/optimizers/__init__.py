"""R's optimisers, which take R's paths and are then checked to have reached a minimum."""

from rmle.optimizers.general import optim, optimHess
from rmle.optimizers.nonlinear import nlm
from rmle.optimizers.univariate import optimise, optimize, uniroot

__all__ = ["nlm", "optim", "optimHess", "optimise", "optimize", "uniroot"]
