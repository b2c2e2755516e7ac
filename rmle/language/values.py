"""The kinds of value that an R expression can have.

A numeric vector is a float64 array with NaN for NA, and `Times` is a kind of it. The other kinds
wrap arrays.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rmle.arrays import Floats, Integers, Mask
from rmle.formatting import as_character
from rmle.language.times import Times, from_clock, read_clock, times

LOGICAL_LEVELS = ("FALSE", "TRUE")


@dataclass(frozen=True, slots=True, eq=False)
class Logical:
    """TRUE, FALSE and NA, held as 1, 0 and NaN."""

    values: Floats

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Logical:
        return Logical(self.values[rows])


@dataclass(frozen=True, slots=True, eq=False)
class Matrix:
    """Numeric columns, held as (columns × rows) so that each column is contiguous."""

    values: Floats
    names: tuple[str, ...] | None = None

    def __len__(self) -> int:
        return self.values.shape[1]

    def __getitem__(self, rows: Any) -> Matrix:
        return Matrix(np.ascontiguousarray(self.values[:, rows]), self.names)


@dataclass(frozen=True, slots=True, eq=False)
class Factor:
    """Labels as codes into `levels`, with -1 for NA.

    Text is held the same way, but the order of its levels means nothing until they are learnt.
    `contrasts` is the coding that `C()` attached, or that came with the column from R.
    """

    codes: Integers
    levels: tuple[str, ...]
    ordered: bool = False
    is_text: bool = False
    contrasts: Any = None

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Factor:
        return replace(self, codes=self.codes[rows])

    def look_up(self, by_level: Any, missing: Any) -> Any:
        """For each row, the entry of `by_level` for its level, or `missing`."""
        return np.append(by_level, missing)[self.codes]

    def hashes(self) -> Any:
        """For each row a hash of its label, which is the same in every part of the data."""
        of_levels = pd.util.hash_array(np.array(self.levels, dtype=object), categorize=False)
        return self.look_up(of_levels, np.uint64(0))

    def labels(self) -> list[str | None]:
        return self.look_up(np.array(self.levels, dtype=object), None).tolist()

    def counts(self) -> Integers:
        return np.bincount(np.add(self.codes, 1, dtype=np.intp), minlength=len(self.levels) + 1)[1:]

    def used_levels(self) -> list[str]:
        return [level for level, count in zip(self.levels, self.counts().tolist()) if count]

    def recoded(self, levels: tuple[str, ...]) -> Integers:
        """The codes into other `levels`, matched by label; -1 where there is no match."""
        if levels == self.levels:
            return self.codes
        position = {level: i for i, level in enumerate(levels)}
        table = [position.get(level, -1) for level in self.levels]
        return np.array([*table, -1], dtype=np.min_scalar_type(-len(levels) - 1))[self.codes]


Value: TypeAlias = Floats | Logical | Matrix | Factor


def coded(codes: Integers, labels: Sequence[str], **kind: Any) -> Factor:
    """A factor from codes into `labels`; labels that are spelt alike become one level."""
    factor = Factor(codes, tuple(labels), **kind)
    if len(set(labels)) == len(labels):
        return factor
    distinct = tuple(dict.fromkeys(labels))
    return replace(factor, codes=factor.recoded(distinct), levels=distinct)


def text(strings: Sequence[str]) -> Factor:
    return coded(np.arange(len(strings)), strings, is_text=True)


def is_factor(value: Value | None) -> bool:
    """Whether R would call this a factor, as it would not call text."""
    return isinstance(value, Factor) and not value.is_text


def kind_of(value: Value) -> str:
    if isinstance(value, Times):
        return "dates" if value.is_date else "time stamps"
    if isinstance(value, Factor):
        return "text" if value.is_text else "a factor"
    if isinstance(value, Matrix):
        return "a matrix"
    return "logical" if isinstance(value, Logical) else "numeric"


def numbers(value: Value) -> Floats:
    """The numbers in a value; TRUE counts 1."""
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    if isinstance(value, Factor):
        used = value.used_levels()
        if not used:
            return np.full(len(value), np.nan)
        odd = next((level for level in used if np.isnan(parse_number(level))), used[0])
        raise TypeError(
            f"numbers are needed, but this is {kind_of(value)} with the value '{odd}'; mend the "
            "column, or convert it with as.numeric(as.character(...))"
        )
    return value.values


def as_vector(value: Value) -> Floats | Logical | Factor:
    """A matrix of one column, such as `scale(x)`, serves wherever a vector does."""
    if not isinstance(value, Matrix):
        return value
    if len(value.values) != 1:
        raise TypeError("a vector is needed, not a matrix; pick one column, as in x[, 1]")
    return value.values[0]


def vector_numbers(value: Value) -> Floats:
    return numbers(as_vector(value))


def as_times(value: Value, is_date: bool, zone: Any = None, format: str | None = None) -> Times:
    """Times, text or counts from 1970, as days or as seconds."""
    if isinstance(value, Times):
        return value.counted_as(is_date, zone)
    if not isinstance(value, Factor):
        return times(vector_numbers(value), is_date, zone)
    labels = [level if count else "" for level, count in zip(value.levels, value.counts())]
    by_level = from_clock(read_clock(labels, format), is_date, zone)
    return times(value.look_up(np.asarray(by_level), np.nan), is_date, zone)


def marked_like(counts: Floats, model: Value | None) -> Floats:
    """Numbers that count what `model` counts, if it holds times."""
    return times(counts, model.is_date, model.zone) if isinstance(model, Times) else counts


def joined(values: Sequence[Any]) -> Value:
    """Vectors end to end, as by R's `c`."""
    if any(isinstance(value, Factor) for value in values):
        factors = [as_labels(value) for value in values]
        levels = tuple(dict.fromkeys(level for factor in factors for level in factor.levels))
        codes = np.concatenate([factor.recoded(levels) for factor in factors])
        ordered = all(factor.ordered and factor.levels == levels for factor in factors)
        return Factor(codes, levels, ordered, not all(map(is_factor, values)))
    if isinstance(first := values[0], Times):
        values = [as_times(value, first.is_date, first.zone) for value in values]
    all_numbers = np.concatenate([numbers(value).ravel() for value in values])
    if all(isinstance(value, Logical) for value in values):
        return Logical(all_numbers)
    return marked_like(all_numbers, first)


def counted_from_one(codes: Integers) -> Floats:
    """A factor's codes as R has them."""
    return np.where(codes < 0, np.nan, codes + 1.0)


def parse_number(label: str) -> float:
    try:
        return np.nan if "_" in label else float(label)
    except ValueError:
        return np.nan


def as_labels(value: Value) -> Factor:
    """Any vector as labels, spelt as `as.character` spells them. Numbers come in order."""
    value = as_vector(value)
    if isinstance(value, Factor):
        return value
    if isinstance(value, Logical):
        return Factor(np.nan_to_num(value.values, nan=-1).astype(np.int8), LOGICAL_LEVELS)
    codes, distinct = pd.factorize(np.asarray(value), sort=True)
    if isinstance(value, Times):
        return coded(codes, times(distinct, value.is_date, value.zone).labels())
    return coded(codes, [_spelt(number) for number in distinct.tolist()])


def _spelt(number: float) -> str:
    # Only a whole number that ends in five zeros can be shorter in scientific notation.
    if number.is_integer() and abs(number) < 1e15 and number % 100_000:
        return str(int(number))
    if 2**53 < abs(number) < 2**64 and float(f"{number:.15g}") != number:
        raise ValueError(
            f"{number:.0f} has more digits than a number keeps, so different codes may have become "
            "one; store the column as text"
        )
    return as_character(number)


def is_missing(value: Value) -> Mask:
    if isinstance(value, Factor):
        return value.codes < 0
    missing = np.isnan(numbers(value))
    return np.logical_or.reduce(missing) if isinstance(value, Matrix) else missing


def plain(value: Value | None) -> Any:
    """A value as a Python argument: a bool, float or str if it has one element, or else many."""
    if value is None or isinstance(value, Matrix):
        return value
    if isinstance(value, Factor):
        labels = value.labels()
        return labels[0] if len(labels) == 1 else labels
    if len(value) != 1:
        return numbers(value)
    number = float(numbers(value)[0])
    return bool(number) if isinstance(value, Logical) and not np.isnan(number) else number
