"""R's functions for formulas. Importing a module enters its functions in the table."""

from rmle.formulas.functions import bases, elementwise, factors, sequences, summaries
from rmle.formulas.functions.registry import FUNCTIONS, call_function

__all__ = [
    "FUNCTIONS",
    "bases",
    "call_function",
    "elementwise",
    "factors",
    "sequences",
    "summaries",
]
