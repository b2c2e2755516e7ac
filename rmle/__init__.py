"""Regression and maximum likelihood from R formulas, printed as R prints them."""

# ruff: noqa: F403, F405, RUF022

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rmle import printing as printing
from rmle.companions import *
from rmle.criteria import *
from rmle.datasets import *
from rmle.diagnostics import *
from rmle.distributions import *
from rmle.families import *
from rmle.generics import *
from rmle.inference import *
from rmle.likelihood import *
from rmle.models import *
from rmle.optimizers import *
from rmle.plots import *
from rmle.preparation import *
from rmle.rng import *
from rmle.sources.threads import get_threads, set_threads

if TYPE_CHECKING:
    from rmle.spatial import *
    from rmle.timeseries import *
    from rmle.trees import *
else:

    def __getattr__(name: str) -> Any:
        """Load the further models on first use, so that they add nothing to `import rmle`."""
        for package in ("spatial", "timeseries", "trees") if name in __all__ else ():
            if name in (module := import_module(f"rmle.{package}")).__all__:
                globals()[name] = getattr(module, name)
                return globals()[name]
        raise AttributeError(f"module 'rmle' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


# Spelt out for type checkers. It leaves out the F density `df`, which would hide the name that
# everyone gives to a data frame.
__all__ = [
    # companions
    "Anova", "augment", "bptest", "bread", "coefci", "coeftest", "deltaMethod", "dispersiontest",
    "estfun", "glance", "hccm", "linearHypothesis", "lrtest", "matchCoefs", "meat", "meatCL",
    "meatHC", "sandwich", "tidy", "vcovCL", "vcovHC", "vif", "waldtest",
    # criteria
    "AIC", "BIC", "confint_default",
    # datasets
    "data", "read_file",
    # diagnostics
    "cooks_distance", "covratio", "dfbeta", "dfbetas", "dffits", "hatvalues", "influence_measures",
    "rstandard", "rstudent", "simulate",
    # distributions
    "dbeta", "dbinom", "dcauchy", "dchisq", "dexp", "dgamma", "dgeom", "dlnorm", "dlogis",
    "dnbinom", "dnorm", "dpois", "dt", "dunif", "dweibull", "pbeta", "pbinom", "pcauchy", "pchisq",
    "pexp", "pf", "pgamma", "pgeom", "plnorm", "plogis", "pnbinom", "pnorm", "ppois", "pt", "punif",
    "pweibull", "qbeta", "qbinom", "qcauchy", "qchisq", "qexp", "qf", "qgamma", "qgeom", "qlnorm",
    "qlogis", "qnbinom", "qnorm", "qpois", "qt", "qunif", "qweibull",
    # families
    "Family", "Gamma", "Link", "Variance", "binomial", "gaussian", "inverse_gaussian", "lognormal",
    "make_link", "negative_binomial", "poisson", "power", "quasi", "quasibinomial", "quasipoisson",
    # generics
    "anova", "coef", "coefficients", "confint", "deviance", "df_residual", "family", "fitted",
    "fitted_values", "formula", "logLik", "model_frame", "model_matrix", "nobs", "plot", "predict",
    "resid", "residuals", "sigma", "summary", "update", "vcov", "weights",
    # inference
    "add1", "drop1", "extractAIC", "step", "stepAIC",
    # likelihood
    "mle", "profile",
    # models
    "glm", "glm_control", "glm_nb", "lm",
    # optimizers
    "nlm", "optim", "optimHess", "optimise", "optimize", "uniroot",
    # plots
    "abline", "lines", "lowess", "points", "qqline", "qqnorm", "termplot",
    # preparation
    "bs", "contr_SAS", "contr_helmert", "contr_poly", "contr_sum", "contr_treatment", "cut",
    "droplevels", "factor", "gl", "interaction", "levels", "ns", "ordered", "poly", "relevel",
    "scale",
    # rng
    "rbeta", "rbinom", "rcauchy", "rchisq", "rexp", "rf", "rgamma", "rgeom", "rlnorm", "rlogis",
    "rnbinom", "rnorm", "rpois", "rt", "runif", "rweibull", "sample", "sample_int", "set_seed",
    # sources.threads
    "get_threads", "set_threads",
    # spatial
    "errorsarlm", "impacts", "lagsarlm",
    # timeseries
    "Box_test", "acf", "arima", "arima_sim", "ccf", "pacf",
    # trees
    "plotcp", "printcp", "prune", "rpart", "rpart_control", "text",
]  # fmt: skip
