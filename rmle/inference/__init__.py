"""What is done with a regression after the fit. Importing a module registers its methods."""

from rmle.inference import analysis as analysis
from rmle.inference import intervals as intervals
from rmle.inference import negative_binomial as negative_binomial
from rmle.inference import summary as summary
from rmle.inference.single_terms import add1, drop1, extractAIC
from rmle.inference.stepwise import step, stepAIC

__all__ = ["add1", "drop1", "extractAIC", "step", "stepAIC"]
