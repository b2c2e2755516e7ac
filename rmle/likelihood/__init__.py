"""Maximum likelihood from a function that the user writes."""

from rmle.likelihood import profiles, summaries  # noqa: F401 (they register the verbs)
from rmle.likelihood.fitting import mle

__all__ = ["mle"]
