"""Spatial lag and error regressions."""

from rmle.spatial import summaries  # noqa: F401 (it registers with `summary`)
from rmle.spatial.effects import impacts
from rmle.spatial.model import errorsarlm, lagsarlm

__all__ = ["errorsarlm", "impacts", "lagsarlm"]
