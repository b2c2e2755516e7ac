"""Whether fits were made on the same rows, without which no test can compare them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.conditions import listing
from rmle.engine.observations import Block
from rmle.formulas.frame import Frame
from rmle.models.fit import Regression
from rmle.sources.threads import add

_WAY_OUT = "Fit them all to the same rows, for instance after data.dropna(subset=[...])"


def require_same_rows(fits: Sequence[Regression]) -> None:
    """Raise unless the fits have the same rows and the same response, in whatever order."""
    first = fits[0]
    for number, fit in enumerate(fits[1:], 2):
        sizes = (first.frame.n_rows, fit.frame.n_rows), (first.n_used, fit.n_used)
        for (expected, found), rows in zip(sizes, ("rows", "rows of positive weight")):
            if expected != found:
                raise ValueError(
                    f"models were not all fitted to the same size of dataset: model 1 has "
                    f"{expected} {rows} and model {number} has {found}. {_WAY_OUT}"
                )
        if difference := _difference(first, fit):
            raise ValueError(
                f"models 1 and {number} were fitted to different rows, though each has "
                f"{fit.frame.n_rows}: {difference}. {_WAY_OUT}"
            )


def _difference(first: Regression, second: Regression) -> str | None:
    one, other = first.frame, second.frame
    if one.part and other.part:
        labels = _row_labels(one)
        # Labels mean nothing between frames that were numbered apart, unless the responses differ.
        in_step = np.array_equal(one.part.response, other.part.response)
        if not in_step or _all_labels(one).equals(_all_labels(other)):
            missing = labels.difference(_row_labels(other), sort=False)
            if len(missing):
                return f"only model 1 has the rows {listing(missing[:1000], 5)}"
        if in_step:
            return None
    sums, others = (fit.observations.fold(_response_sums, add) for fit in (first, second))
    return (
        None
        if np.allclose(sums, others, rtol=1e-9, atol=0)
        else "the values of the response differ"
    )


def _all_labels(frame: Frame) -> pd.Index:
    assert frame.part is not None
    if frame.index is not None:
        return frame.index
    chosen = frame.part.chosen
    n_rows = frame.n_rows + frame.n_missing if chosen is None else chosen.max() + 1
    return pd.RangeIndex(n_rows)


def _row_labels(frame: Frame) -> pd.Index:
    return frame.per_row(lambda part: np.empty(part.n_rows), pad=False).index


def _response_sums(block: Block) -> Floats:
    """Sums that no order changes, and in which nothing cancels."""
    y = block.outcome.y
    return np.array([np.maximum(y, 0).sum(), np.minimum(y, 0).sum(), y @ y])
