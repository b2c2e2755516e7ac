"""Regression and maximum likelihood from R formulas, printed as R prints them."""

from rmle import (
    companions,
    criteria,
    datasets,
    diagnostics,
    distributions,
    families,
    generics,
    inference,
    likelihood,
    models,
    optimizers,
    plots,
    preparation,
    rng,
    spatial,
    timeseries,
    trees,
)
from rmle import printing as printing
from rmle.companions import *  # noqa: F403
from rmle.criteria import *  # noqa: F403
from rmle.datasets import *  # noqa: F403
from rmle.diagnostics import *  # noqa: F403
from rmle.distributions import *  # noqa: F403
from rmle.families import *  # noqa: F403
from rmle.generics import *  # noqa: F403
from rmle.inference import *  # noqa: F403
from rmle.likelihood import *  # noqa: F403
from rmle.models import *  # noqa: F403
from rmle.optimizers import *  # noqa: F403
from rmle.plots import *  # noqa: F403
from rmle.preparation import *  # noqa: F403
from rmle.rng import *  # noqa: F403
from rmle.sources.threads import get_threads, set_threads
from rmle.spatial import *  # noqa: F403
from rmle.timeseries import *  # noqa: F403
from rmle.trees import *  # noqa: F403

__all__ = ["get_threads", "set_threads"]
__all__ += companions.__all__
__all__ += criteria.__all__
__all__ += datasets.__all__
__all__ += diagnostics.__all__
__all__ += distributions.__all__
__all__ += families.__all__
__all__ += generics.__all__
__all__ += inference.__all__
__all__ += likelihood.__all__
__all__ += models.__all__
__all__ += optimizers.__all__
__all__ += plots.__all__
__all__ += preparation.__all__
__all__ += rng.__all__
__all__ += spatial.__all__
__all__ += timeseries.__all__
__all__ += trees.__all__
# The F density would hide the name that everyone gives to a data frame.
__all__ = [name for name in __all__ if name != "df"]
