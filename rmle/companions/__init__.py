"""What courses load beside stats: the functions of sandwich, lmtest, AER, car and broom."""

from rmle.companions.augmenting import augment
from rmle.companions.clustered import meatCL, vcovCL
from rmle.companions.coefficients import coefci, coeftest
from rmle.companions.collinearity import vif
from rmle.companions.comparisons import lrtest, waldtest
from rmle.companions.delta import deltaMethod
from rmle.companions.heteroscedastic import hccm, meatHC, vcovHC
from rmle.companions.hypotheses import linearHypothesis, matchCoefs
from rmle.companions.scores import bread, estfun, meat, sandwich
from rmle.companions.term_tests import Anova
from rmle.companions.tidying import glance, tidy
from rmle.companions.variance_tests import bptest, dispersiontest

__all__ = [
    "Anova",
    "augment",
    "bptest",
    "bread",
    "coefci",
    "coeftest",
    "deltaMethod",
    "dispersiontest",
    "estfun",
    "glance",
    "hccm",
    "linearHypothesis",
    "lrtest",
    "matchCoefs",
    "meat",
    "meatCL",
    "meatHC",
    "sandwich",
    "tidy",
    "vcovCL",
    "vcovHC",
    "vif",
    "waldtest",
]
