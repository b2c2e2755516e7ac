"""Classification and regression trees."""

from rmle.trees import summaries, verbs  # noqa: F401  (they register with the verbs)
from rmle.trees.control import rpart_control
from rmle.trees.fitting import prune, rpart
from rmle.trees.plots import plotcp, text
from rmle.trees.printing import printcp

__all__ = ["plotcp", "printcp", "prune", "rpart", "rpart_control", "text"]
