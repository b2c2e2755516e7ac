"""Regression models. Importing a module registers its methods with the verbs."""

from rmle.models import accessors as accessors
from rmle.models import updating as updating
from rmle.models.negative_binomial import glm_nb
from rmle.models.regression import glm, glm_control, lm

__all__ = ["glm", "glm_control", "glm_nb", "lm"]
