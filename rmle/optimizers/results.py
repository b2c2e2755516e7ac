"""What the optimisers return: records that print as R's lists."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

import pandas as pd

from rmle.arrays import Floats
from rmle.conditions import listing
from rmle.formatting import list_text
from rmle.generics import Abbreviated, Printed, render


@dataclass(frozen=True, repr=False, eq=False)
class ListResult(Printed, Abbreviated):
    """A result whose components are attributes. `result["name"]` and `dict(result)` work too."""

    # R leaves these out when they have no value, and shows any other as NULL.
    _optional: ClassVar[tuple[str, ...]] = ()

    def keys(self) -> list[str]:
        """The names of the components, in R's order."""
        names = [each.name for each in fields(self) if each.repr]
        return [n for n in names if n not in self._optional or getattr(self, n) is not None]

    def __getitem__(self, name: str) -> Any:
        if name not in self.keys():
            raise KeyError(f"no component {name!r}; there are {listing(self.keys())}")
        return getattr(self, name)


@render.register
def _(result: ListResult) -> str:
    components = {name.replace("_", "."): value for name, value in dict(result).items()}
    return list_text(components, na="NA")


@dataclass(frozen=True, repr=False, eq=False)
class NlmResult(ListResult):
    """The result of `nlm`. `names` are those of the starting values, which R drops."""

    _optional = ("hessian",)
    minimum: float
    estimate: Floats
    gradient: Floats
    hessian: Floats | None
    code: int
    iterations: int
    names: list[str] | None = field(default=None, repr=False)


@dataclass(frozen=True, repr=False, eq=False)
class OptimResult(ListResult):
    """The result of `optim`. `maximised` says whether `fnscale` was negative."""

    _optional = ("hessian",)
    par: Floats | pd.Series
    value: float
    counts: pd.Series
    convergence: int
    message: str | None
    hessian: Floats | pd.DataFrame | None
    maximised: bool = field(default=False, repr=False)


@dataclass(frozen=True, repr=False, eq=False)
class OptimizeResult(ListResult):
    """The result of `optimize`: where the `minimum` or `maximum` is, and the `objective` there."""

    _optional = ("minimum", "maximum")
    minimum: float | None
    maximum: float | None
    objective: float


@dataclass(frozen=True, repr=False, eq=False)
class UnirootResult(ListResult):
    """The result of `uniroot`. `init_it` is NaN unless the interval was extended."""

    root: float
    f_root: float
    iter: int
    init_it: float
    estim_prec: float
