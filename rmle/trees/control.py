"""The settings of a tree: `rpart_control` and the `parms` of a classification."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rmle.arrays import Floats, Integers
from rmle.conditions import listing, match_arg, suggestion, warn
from rmle.formatting import list_text
from rmle.generics import Printed, render
from rmle.trees.responses import Classification
from rmle.trees.sweeps import total

MOST_DEPTH = 30


@dataclass(frozen=True, repr=False)
class RpartControl(Printed):
    """The settings that `rpart_control` returns."""

    minsplit: int
    minbucket: int
    cp: float
    maxcompete: int
    maxsurrogate: int
    usesurrogate: int
    surrogatestyle: int
    maxdepth: int
    xval: int | tuple[int, ...]
    written: str = field(default="rpart.control()", compare=False)

    def as_written(self) -> str:
        """The R call that makes these settings, for a fit's Call paragraph."""
        return self.written


SETTINGS = tuple(setting.name for setting in fields(RpartControl) if setting.compare)


@render.register
def _control_text(control: RpartControl) -> str:
    return list_text({name: np.atleast_1d(getattr(control, name)) for name in SETTINGS})


def rpart_control(
    minsplit: float | None = None,
    minbucket: float | None = None,
    cp: float | None = None,
    maxcompete: int | None = None,
    maxsurrogate: int | None = None,
    usesurrogate: int | None = None,
    xval: int | ArrayLike | None = None,
    surrogatestyle: int | None = None,
    maxdepth: int | None = None,
) -> RpartControl:
    """Settings for `rpart`, which also takes each of them directly.

    Args:
        minsplit: The fewest rows in a node that is split: 20, or `3 * minbucket` if that is given.
        minbucket: The fewest rows in a leaf: `round(minsplit / 3)`.
        cp: The share of the root's error that a split must remove to be kept: 0.01.
        maxcompete: How many runners-up to record at each node: 4.
        maxsurrogate: How many surrogate splits to keep at each node: 5.
        usesurrogate: What becomes of a row that lacks the split's variable. With 0 it stays in
            the node, with 1 it follows the surrogates, and with 2, the default, it follows them
            or else the majority.
        xval: The number of folds for cross-validation, 10, or the fold of each row. 0 skips it.
        surrogatestyle: Rank surrogates by their agreement on all rows (0, the default), or on the
            rows that have the surrogate's variable (1).
        maxdepth: The depth of the deepest node, the root's being 0. At most 30, the default.
    """
    given = {name: value for name, value in locals().items() if value is not None}
    written = [
        f"{name} = {value if np.ndim(value) == 0 else name}" for name, value in given.items()
    ]
    folds = _fold_labels(given.pop("xval")) if np.ndim(given.get("xval", 0)) else ()
    chosen = {name: _number(name, value) for name, value in given.items()}
    least_split = chosen.get("minsplit", 3 * chosen["minbucket"] if "minbucket" in chosen else 20)
    if not 1 <= (depth := chosen.get("maxdepth", MOST_DEPTH)) <= MOST_DEPTH:
        problem = f"is {MOST_DEPTH}" if depth > 1 else "must be at least 1"
        raise ValueError(f"Maximum depth {problem}, and 'maxdepth' is {maxdepth}")
    return RpartControl(
        minsplit=int(least_split),
        minbucket=int(chosen.get("minbucket", round(least_split / 3))),
        cp=chosen.get("cp", 0.01),
        maxcompete=_count(chosen, "maxcompete", 4),
        maxsurrogate=_count(chosen, "maxsurrogate", 5),
        usesurrogate=_option(chosen, "usesurrogate", 2, highest=2),
        surrogatestyle=_option(chosen, "surrogatestyle", 0, highest=1),
        maxdepth=int(depth),
        xval=folds or _count(chosen, "xval", 10),
        written=f"rpart.control({', '.join(written)})",
    )


def finite_number(name: str, value: object) -> float:
    if not isinstance(value, Real):
        raise TypeError(f"'{name}' must be a number, not {value!r}")
    if not math.isfinite(value):
        raise ValueError(f"'{name}' must be a finite number, not {value}")
    return float(value)


def _number(name: str, value: object) -> float:
    number = finite_number(name, value)
    if number < 0 and name in ("minsplit", "minbucket"):
        raise ValueError(f"'{name}' is a number of rows and cannot be {value}")
    return number


def _count(chosen: Mapping[str, float], name: str, default: int) -> int:
    if chosen.get(name, 0) < 0:
        warn(f"The value of '{name}' supplied is < 0; the value 0 was used instead")
    return max(0, int(chosen.get(name, default)))


def _option(chosen: Mapping[str, float], name: str, default: int, highest: int) -> int:
    if 0 <= chosen.get(name, default) <= highest:
        return int(chosen.get(name, default))
    warn(
        f"The value of '{name}' supplied was out of range, "
        f"the default value of {default} is used instead."
    )
    return default


def _fold_labels(labels: ArrayLike) -> tuple[int, ...]:
    codes = pd.factorize(np.ravel(labels), sort=True)[0]
    if not codes.size or codes.min() < 0 or codes.max() < 1:
        raise ValueError("'xval' must be a number of folds, or put each row in one of two or more")
    return tuple((codes + 1).tolist())


def resolve_control(control: object, direct: Mapping[str, Any]) -> RpartControl:
    """The settings from `rpart`'s `control` and from those given to it directly."""
    if not (control is None or isinstance(control, (RpartControl, Mapping))):
        raise TypeError(f"'control' must be from rpart_control() or a dict, not {control!r}")
    for name in [*direct, *(control if isinstance(control, Mapping) else ())]:
        if name not in SETTINGS:
            raise TypeError(
                f"Argument {name} not matched: the settings are {listing(SETTINGS)}."
                + suggestion(str(name), SETTINGS)
            )
    asked = rpart_control(**direct)
    if control is None:
        return asked
    settled = control if isinstance(control, RpartControl) else rpart_control(**control)
    if lost := [name for name in direct if getattr(asked, name) != getattr(settled, name)]:
        warn(f"as in R, 'control' overrides {listing(lost)}; move it into rpart_control()")
    return settled


def classification(
    y: Integers, classes: Sequence[str], weights: Floats | None, parms: object
) -> Classification:
    """The response `y`, of codes for `classes`, with the prior, loss and index of `parms`."""
    if not (parms is None or isinstance(parms, Mapping)):
        raise TypeError(
            f"'parms' must be a dict, such as {{'split': 'information'}}, not {parms!r}"
        )
    given = {match_arg("parms", k, ("prior", "loss", "split")): v for k, v in (parms or {}).items()}
    class_weights = np.bincount(y, weights, len(classes))
    shares = class_weights / (len(y) if weights is None else total(weights))
    prior, loss, split = given.get("prior"), given.get("loss"), given.get("split")
    return Classification(
        y,
        shares,
        shares if prior is None else _prior(prior, classes, shares),
        1 - np.eye(len(classes)) if loss is None else _loss(loss, classes),
        split is not None and match_arg("split", split, ("gini", "information")) != "gini",
    )


def numbers(name: str, values: Any) -> Floats:
    """A copy of `values` as floats, none of them missing, infinite or negative."""
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise TypeError(f"'{name}' must hold numbers, not {values!r}") from None
    if (bad := array[~(np.isfinite(array) & (array >= 0))]).size:
        raise ValueError(f"'{name}' must hold finite numbers that are not negative, not {bad[0]}")
    return array


def _prior(values: Any, classes: Sequence[str], shares: Floats) -> Floats:
    if isinstance(values, (Mapping, pd.Series)):
        named = {str(name): value for name, value in values.items()}
        if unknown := [name for name in named if name not in classes]:
            raise ValueError(
                f"the prior names {listing(unknown)}; the classes are {listing(classes)}"
            )
        values = [named[name] for name in classes if name in named]
    prior = numbers("prior", values)
    if prior.shape != (len(classes),):
        raise ValueError(f"Wrong length for priors: give one for each of {listing(classes)}")
    if not math.isclose(prior.sum(), 1, rel_tol=1e-8):
        raise ValueError(f"Priors must sum to 1, and these sum to {prior.sum():g}")
    if ruled_out := [name for name, p, share in zip(classes, prior, shares) if share and not p]:
        raise ValueError(
            f"the prior of {listing(ruled_out)} must be positive, or its rows left out"
        )
    return prior


def _loss(values: Any, classes: Sequence[str]) -> Floats:
    loss, size = numbers("loss", values), len(classes)
    if loss.shape not in ((size, size), (size * size,)):
        raise ValueError(
            f"Wrong length for loss matrix: give a row and a column for each of {listing(classes)}"
        )
    # A flat vector fills the columns first, as in R.
    loss = loss.reshape(size, size, order="F")
    if loss.diagonal().any():
        raise ValueError(f"Loss matrix must have zero on diagonals, not {loss.diagonal().max():g}")
    if free := [name for name, costs in zip(classes, loss) if not costs.any()]:
        raise ValueError(f"Loss matrix has a row of zeros: give a cost to missing {listing(free)}")
    return loss
