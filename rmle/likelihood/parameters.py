"""The arguments of a likelihood, laid end to end as one vector."""

from __future__ import annotations

import inspect
import keyword
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.conditions import listing, suggestion
from rmle.optimizers.objective import numbers, single_number


@dataclass(frozen=True)
class Layout:
    """Each argument's place in the vector: an index for a number, a slice for a vector."""

    places: dict[str, int | slice]
    labels: list[str]

    def arguments(self, vector: Floats) -> dict[str, Any]:
        return {name: vector[place] for name, place in self.places.items()}

    def vector(self, argument: str, values: Any, default: float, free: Any = None) -> Floats:
        """`values`, given by name or in order, as a whole vector with `default` in the gaps.

        In order, there may be one for each parameter, one for all, or one for each that is `free`.
        """
        whole = np.full(len(self.labels), default)
        if isinstance(values, Mapping | pd.Series):
            for name, value in values.items():
                place = self._place(argument, str(name))
                given = numbers(f"{argument}['{name}']", value)
                if len(given) not in (1, np.size(whole[place])):
                    raise ValueError(
                        f"{argument}['{name}'] has {len(given)} values; "
                        f"give {np.size(whole[place])}, as that parameter has"
                    )
                whole[place] = given.squeeze()
        elif values is not None and len(given := numbers(argument, values)):
            if len(given) == len(whole) or (len(given) == 1 and free is not None):
                whole[:] = given
            elif free is not None and len(given) == free.sum():
                whole[free] = given
            else:
                raise ValueError(
                    f"'{argument}' has {len(given)} values for the parameters "
                    f"{listing(self.labels)}; give one for each, or a dict"
                )
        return np.where(np.isnan(whole), default, whole)

    def _place(self, argument: str, name: str) -> int | slice:
        name = _python_name(name)
        if name in self.places:
            return self.places[name]
        if name in self.labels:
            return self.labels.index(name)
        raise ValueError(
            "some named values are not arguments to the supplied log-likelihood: "
            f"'{argument}' has '{name}', which is not among {listing(self.places)}."
            + suggestion(name, self.places)
        )


@dataclass(frozen=True)
class Likelihood:
    """The negative log-likelihood as a function of the parameters that `fixed` leaves as NaN."""

    minuslogl: Callable[..., Any]
    layout: Layout
    fixed: Floats

    def whole(self, free: Floats) -> Floats:
        vector = self.fixed.copy()
        vector[np.isnan(vector)] = free
        return vector

    def __call__(self, free: Floats) -> float:
        return single_number(self.minuslogl(**self.layout.arguments(self.whole(free))))


def lay_out(minuslogl: Callable[..., Any], start: Any, fixed: Any) -> tuple[Layout, Floats]:
    """The function's parameters, in the order of its arguments, and their starting values."""
    named: dict[str, Any] = {}
    for given in (fixed, start):
        if isinstance(given, Mapping | pd.Series):
            named |= {_python_name(str(name)): value for name, value in given.items()}
    defaults: dict[str, Any] = {}
    for name, parameter in inspect.signature(minuslogl).parameters.items():
        is_column = isinstance(parameter.default, pd.Series | pd.DataFrame)
        if is_column and start is not None and name not in named:
            continue  # `y=d.y` hands over data, which R would try to estimate
        if parameter.kind is parameter.VAR_KEYWORD:
            defaults |= {extra: None for extra in named if extra not in defaults}
        elif parameter.kind is not parameter.VAR_POSITIONAL:
            defaults[name] = None if parameter.default is parameter.empty else parameter.default
    places: dict[str, int | slice] = {}
    labels: list[str] = []
    fallback: dict[str, Any] = {}
    for name, default in defaults.items():
        model = named.get(name, default)
        size, first = len(numbers(name, model)), len(labels)
        places[name] = slice(first, first + size) if np.ndim(model) else first
        labels += [name] if size == 1 else [f"{name}{i + 1}" for i in range(size)]
        if np.size(default) == size:
            fallback[name] = default
    layout = Layout(places, labels)
    initial = layout.vector("start", start, math.nan)
    return layout, np.where(
        np.isnan(initial), layout.vector("default", fallback, math.nan), initial
    )


def _python_name(name: str) -> str:
    return name + "_" if keyword.iskeyword(name) else name
