"""Maximum likelihood from a function that the user writes."""

from rmle.likelihood import summaries  # noqa: F401 (it registers the verbs)
from rmle.likelihood.fitting import mle
from rmle.likelihood.profiles import profile

__all__ = ["mle", "profile"]
