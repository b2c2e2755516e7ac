"""Contrasts that belong to a factor, as R's `contrasts(f) <-` sets them, on a pandas categorical.

They are kept as JSON in the name of its categories. Like R's attribute, that follows the column
through a choice of rows or a merge, and is gone from a factor that is made anew.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rmle.language.values import Matrix

_MARK = "contrasts "


@dataclass(frozen=True, slots=True, eq=False)
class WholeContrasts(Matrix):
    """Contrasts to be used as they are, even if they have fewer columns than the factor allows."""


def categories_with(levels: Sequence[str], contrasts: str | Mapping[str, Any] | None) -> pd.Index:
    """`contrasts` is a name such as "contr.sum", or has the `columns` and their `names`."""
    note = None if contrasts is None else _MARK + json.dumps([list(levels), contrasts])
    return pd.Index(list(levels), name=note)


def contrasts_of(categories: pd.Index) -> str | WholeContrasts | None:
    if not (isinstance(categories.name, str) and categories.name.startswith(_MARK + "[")):
        return None
    levels, contrasts = json.loads(categories.name.removeprefix(_MARK))
    if levels != categories.tolist():
        return None
    if isinstance(contrasts, str):
        return contrasts
    names = contrasts["names"]
    return WholeContrasts(np.array(contrasts["columns"], dtype=float), names and tuple(names))
