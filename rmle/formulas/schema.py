"""What a model has learnt about its variables, and how that turns any table into its rows."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rmle.arrays import Floats, Integers, Mask
from rmle.formulas.functions.indexing import positions
from rmle.formulas.levels import conform
from rmle.formulas.terms import Terms
from rmle.formulas.variables import Apply, Recipe, Zeros
from rmle.language.values import Factor, Logical, Matrix, Value, is_missing, kind_of, numbers
from rmle.sources.tables import Table
from rmle.sources.threads import fold_items

_VALUES_WORTH_THREADS = 1_000_000


@dataclass(slots=True)
class Input:
    """One variable of a model. A factor has `levels`; a matrix has `width` and perhaps `names`."""

    label: str
    recipe: Recipe
    columns: frozenset[str]
    obstacle: str | None = None
    levels: tuple[str, ...] | None = None
    ordered: bool = False
    is_logical: bool = False
    is_text: bool = False
    contrasts: Any = None
    width: int | None = None
    names: tuple[str, ...] | None = None

    def evaluate(self, table: Table, notes: set[str] | None) -> Value:
        try:
            return self.recipe(table, notes)
        except (ValueError, TypeError) as error:
            raise ValueError(f"in {self.label}: {error}") from error

    def encode(self, value: Value) -> Any:
        """The array that stands for `value`: codes, numbers, or (columns × rows) numbers."""
        if isinstance(value, np.ndarray) and self.levels is None and self.width is None:
            return value
        if self.levels is not None:
            return conform(value, self.levels, self.ordered, self.label).codes
        if isinstance(value, Factor) and value.used_levels():
            raise TypeError(
                f"variable '{self.label}' was fitted as numbers but is {kind_of(value)} here, "
                f"with the value '{value.used_levels()[0]}'; convert it to numbers"
            )
        array = numbers(value)
        width = len(array) if array.ndim == 2 else 1
        if width != (self.width or 1):
            raise ValueError(
                f"'{self.label}' was fitted with {self.width or 1} columns, not {width}"
            )
        return array.reshape(-1) if self.width is None else array.reshape(width, -1)

    def decode(self, array: Any) -> Value:
        """The value that `encode` turned into `array`."""
        if self.is_logical:
            return Logical(np.where(array < 0, np.nan, array.astype(float)))
        if self.levels is not None:
            return Factor(array, self.levels, self.ordered)
        return array if self.width is None else Matrix(array, self.names)


@dataclass(slots=True)
class Selection:
    """The values of a table on the rows that `subset` and `na_action` leave.

    `chosen` are the places in the table of the rows in the subset, and `complete` marks those of
    them that are kept. Either is `None` when it would be all. `not_finite` names the inputs that
    have missing or infinite values somewhere.
    """

    values: list[Value]
    n_chosen: int
    chosen: Integers | None
    complete: Mask | None
    not_finite: list[int]

    @property
    def n_rows(self) -> int:
        return self.n_chosen if self.complete is None else int(np.count_nonzero(self.complete))

    def places(self) -> Integers:
        chosen = np.arange(self.n_chosen) if self.chosen is None else self.chosen
        return chosen if self.complete is None else chosen[self.complete]


@dataclass(slots=True)
class Part:
    """Rows of a model: factors as codes, and matrices as (columns × rows).

    `extras` holds `weights` and the like by name. `chosen` and `complete` are as in `Selection`.
    `index` labels the rows of the partition that a streamed part came from.
    """

    n_rows: int
    predictors: list[Any]
    response: Any
    offset: Floats | None
    extras: dict[str, Any]
    chosen: Integers | None
    complete: Mask | None
    index: Any = None

    def row_label(self, row: int, index: Any) -> object:
        return row_label(row, self.chosen, self.complete, self.index if index is None else index)


def row_label(row: int, chosen: Integers | None, complete: Mask | None, index: Any) -> object:
    """The user's label for one of the rows that are kept, for a message."""
    place = row if complete is None else np.flatnonzero(complete)[row]
    place = place if chosen is None else chosen[place]
    return index[place] if index is not None and place < len(index) else place


@dataclass(slots=True)
class Schema:
    """The inputs of a model, in the order response, predictors, offsets, extras.

    `gapless` labels the inputs that a survey of streamed data found finite in every row.
    """

    terms: Terms
    response: Input | None
    predictors: list[Input]
    offsets: list[Input]
    extras: Mapping[str, Input] = field(default_factory=dict)
    subset: Input | None = None
    keeps_missing: bool = False
    gapless: frozenset[str] = frozenset()

    def inputs(self) -> list[Input]:
        others = [*self.predictors, *self.offsets, *self.extras.values()]
        return [self.response, *others] if self.response else others

    def predictor_places(self) -> range:
        """Where the predictors are among the inputs."""
        first = int(self.response is not None)
        return range(first, first + len(self.predictors))

    def modelled_places(self) -> set[int]:
        """Where the response and the variables of terms are: in `y ~ . - id`, not the id."""
        first = self.predictor_places().start
        return {*range(first), *(first + i for i in self.terms.variables_in_terms())}

    def columns(self) -> frozenset[str]:
        """The names of all the columns that the recipes read."""
        inputs = [*self.inputs(), *filter(None, [self.subset])]
        return frozenset().union(*(each.columns for each in inputs))

    def needing(self, used: Collection[int]) -> Schema:
        """The same rows, for work on only some predictors: others at most tell which to drop."""
        predictors = [
            each if place in used else _idle(each, self.gapless)
            for place, each in enumerate(self.predictors)
        ]
        return replace(self, predictors=predictors)

    def read(self, table: Table, notes: set[str] | None = None) -> Selection:
        values = [each.evaluate(table, notes) for each in self.inputs()]
        subset = self.subset.evaluate(table, notes) if self.subset else None
        return self.select(values, subset, table.n_rows)

    def select(self, values: list[Value], subset: Value | None, n_rows: int | None) -> Selection:
        if n_rows is None or set(map(len, values)) != {n_rows}:
            n_rows = self._common_length(values, n_rows)
            values = [v if len(v) == n_rows else v[np.zeros(n_rows, np.intp)] for v in values]
        not_finite = self._not_finite(values, n_rows)
        if subset is None and (self.keeps_missing or not not_finite):
            return Selection(values, n_rows, None, None, not_finite)
        incomplete = np.zeros(n_rows, dtype=bool)
        for i in () if self.keeps_missing else not_finite:
            incomplete |= is_missing(values[i])
        chosen: Integers | None = None
        if isinstance(subset, Logical):
            if len(subset) not in (1, n_rows):
                raise ValueError(f"'subset' has {len(subset)} values for {n_rows} rows")
            # R counts a row whose condition is NA as deleted for missingness.
            incomplete |= np.isnan(subset.values)
            chosen = np.flatnonzero(np.broadcast_to(subset.values != 0, n_rows))
        elif subset is not None:
            try:
                chosen = positions(subset, n_rows)
            except (ValueError, TypeError) as error:
                raise ValueError(f"in 'subset': {error}") from None
        if chosen is not None:
            incomplete, n_rows = incomplete[chosen], len(chosen)
        selection = Selection(values, n_rows, chosen, None, not_finite)
        if incomplete.any():
            selection.complete = ~incomplete
        if chosen is not None or selection.complete is not None:
            places = selection.places()
            selection.values = _each(lambda value: value[places], values, len(places))
        return selection

    def _not_finite(self, values: list[Value], n_rows: int) -> list[int]:
        if not self.gapless:
            return _not_finite(values, n_rows)
        places = [i for i, each in enumerate(self.inputs()) if each.label not in self.gapless]
        return [places[i] for i in _not_finite([values[place] for place in places], n_rows)]

    def _common_length(self, values: list[Value], n_rows: int | None) -> int:
        """The number of rows. In a dict of new data, a single value stands for every row."""
        lengths = [len(value) for value in values]
        common = next((n for n in lengths if n != 1), 1 if n_rows is None else n_rows)
        for each, length in zip(self.inputs(), lengths):
            if length != common and (length != 1 or self.response or n_rows is not None):
                raise ValueError(
                    f"variable lengths differ (found for '{each.label}'): it has {length} "
                    f"value{'s' * (length != 1)} where the others have {common}"
                )
        return common

    def part(self, selection: Selection) -> Part:
        arrays = iter([each.encode(v) for each, v in zip(self.inputs(), selection.values)])
        response = next(arrays) if self.response else None
        predictors = [next(arrays) for _ in self.predictors]
        offset = None
        for _ in self.offsets:
            offset = next(arrays) if offset is None else offset + next(arrays)
        extras = dict(zip(self.extras, arrays))
        return Part(
            selection.n_rows,
            predictors,
            response,
            offset,
            extras,
            selection.chosen,
            selection.complete,
        )


def _idle(each: Input, gapless: frozenset[str]) -> Input:
    if each.label in gapless:
        return Input(each.label, Zeros(), frozenset())
    return Input(each.label, Apply(_gaps, (each.recipe,), None), each.columns)


def _gaps(value: Value) -> Floats:
    return np.where(is_missing(value), np.nan, 0.0)


def _each(task: Any, values: list[Value], n_rows: int) -> list[Any]:
    if n_rows * len(values) < _VALUES_WORTH_THREADS:
        return [task(value) for value in values]
    return fold_items(lambda value: [task(value)], list.__add__, values) or []


def _not_finite(values: list[Value], n_rows: int) -> list[int]:
    if not n_rows:
        return []
    with np.errstate(all="ignore"):
        return [i for i, fine in enumerate(_each(_is_finite, values, n_rows)) if not fine]


def _is_finite(value: Value) -> bool:
    """A screen that reads the values once and writes nothing; overflow is only a false alarm."""
    if isinstance(value, Factor):
        return value.codes.min() >= 0
    array = value if isinstance(value, np.ndarray) else value.values.ravel()
    return math.isfinite(array.dot(array))
