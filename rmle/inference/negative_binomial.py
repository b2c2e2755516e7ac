"""The summary and the covariance of a fit by `glm_nb`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from rmle.generics import summary, vcov
from rmle.inference.summary import GlmSummary, summarise_glm
from rmle.models.fit import Regression
from rmle.models.negative_binomial import NegativeBinomialFit


@dataclass(frozen=True, eq=False, repr=False)
class NegativeBinomialSummary(GlmSummary):
    """MASS's `summary.negbin`: that of a GLM, and θ."""

    fit: NegativeBinomialFit

    @property
    def theta(self) -> float:
        return self.fit.theta

    @property
    def SE_theta(self) -> float:
        return self.fit.SE_theta

    @property
    def twologlik(self) -> float:
        return self.fit.twologlik


@summary.register
def _(object: NegativeBinomialFit, *args: Any, **kwargs: Any) -> NegativeBinomialSummary:
    return NegativeBinomialSummary(**vars(summarise_glm(object, *args, **kwargs)))


@vcov.register
def _(
    object: NegativeBinomialFit, complete: bool = False, dispersion: float | None = None
) -> pd.DataFrame:
    # Unlike the method for a GLM, MASS's leaves aliased coefficients out.
    return vcov.dispatch(Regression)(object, complete, dispersion)
