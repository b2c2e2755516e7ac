"""R's functions for formulas. Importing a module enters its functions in the table."""

from rmle.formulas.functions import (  # noqa: F401
    arithmetic,
    bases,
    codings,
    coercion,
    cuts,
    factors,
    groups,
    indexing,
    logic,
    matrices,
    sequences,
    strings,
    summaries,
)
from rmle.formulas.functions.registry import FUNCTIONS, call_function

__all__ = ["FUNCTIONS", "call_function"]
