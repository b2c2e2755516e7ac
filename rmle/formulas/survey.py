"""One look at a model's rows: how many are complete, which levels occur, and what is amiss."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rmle.conditions import listing, warn
from rmle.formulas.levels import MOST_LEVELS, check_level_count
from rmle.formulas.schema import Schema, Selection, row_label
from rmle.language.values import Factor, numbers
from rmle.sources.source import Source
from rmle.sources.tables import Table


@dataclass(slots=True)
class Survey:
    """What one pass finds. `counts` has, for each factor by its place, the rows at each level.

    `gaps` are the places of inputs that may have missing values. In a stream, `orders` has each
    factor's place with every order in which a partition gives its levels.
    """

    n_rows: int
    n_missing: int
    counts: dict[int, Counter[str]]
    gaps: set[int]
    orders: set[tuple[int, tuple[str, ...]]] = field(default_factory=set)
    notes: set[str] = field(default_factory=set)

    def merge(self, other: Survey) -> Survey:
        self.n_rows += other.n_rows
        self.n_missing += other.n_missing
        self.gaps |= other.gaps
        self.orders |= other.orders
        self.notes |= other.notes
        for place, counts in other.counts.items():
            self.counts.setdefault(place, Counter()).update(counts)
        return self


def survey_rows(schema: Schema, selection: Selection, action: str, index: Any) -> Survey:
    inputs = schema.inputs()
    if action == "na.fail" and selection.complete is not None:
        labels = [inputs[place].label for place in selection.not_finite] or ["subset"]
        raise ValueError(
            f"missing values in object: see {listing(labels)}. Drop those rows with "
            'na_action="na.omit"'
        )
    for place in selection.not_finite if action != "na.pass" else ():
        value = selection.values[place]
        if not isinstance(value, Factor) and (infinite := np.isinf(numbers(value))).any():
            row = int(np.atleast_2d(infinite).any(axis=0).argmax())
            name = row_label(row, selection.chosen, selection.complete, index)
            raise ValueError(
                f"NA/NaN/Inf in '{inputs[place].label}': it is {numbers(value)[infinite][0]} in "
                f"row {name}. Mend the value, or leave the row out with subset="
            )
    _refuse_ids(schema, selection)
    counts = {
        place: Counter({k: n for k, n in zip(value.levels, value.counts().tolist()) if n})
        for place, value in enumerate(selection.values)
        if isinstance(value, Factor)
    }
    n_rows = selection.n_rows
    return Survey(n_rows, selection.n_chosen - n_rows, counts, set(selection.not_finite))


def _refuse_ids(schema: Schema, selection: Selection) -> None:
    """Stop at an id in a term now, since going through its labels would take seconds."""
    for place, value in enumerate(selection.values):
        if not isinstance(value, Factor) or len(value.levels) <= MOST_LEVELS:
            continue
        if place in schema.modelled_places():
            count = int(np.count_nonzero(value.counts()))
            check_level_count(count, f"'{schema.inputs()[place].label}'")


def survey_stream(schema: Schema, source: Source, action: str) -> Survey:
    # In `y ~ . - id` the id only says which rows are complete, so its values need not be kept.
    idle = set(schema.predictor_places()) - schema.modelled_places()

    def on_table(table: Table) -> Survey:
        notes: set[str] = set()
        selection = schema.read(table, notes)
        survey = survey_rows(schema, selection, action, table.index)
        survey.notes = notes
        survey.orders = {
            (place, value.levels)
            for place, value in enumerate(selection.values)
            if isinstance(value, Factor) and not value.is_text
        }
        return survey

    def merge(left: Survey, right: Survey) -> Survey:
        for place, counts in left.merge(right).counts.items():
            if len(counts) > MOST_LEVELS and place in idle:
                counts.clear()
            elif len(counts) > MOST_LEVELS:  # stop before an id's values fill the memory
                raise ValueError(
                    f"'{schema.inputs()[place].label}' has over {MOST_LEVELS:,} levels, the "
                    "most for a factor; if it is an id, leave it out of the formula"
                )
        return left

    survey = source.fold(on_table, merge, schema.columns()) or Survey(0, 0, {}, set())
    for note in sorted(survey.notes):
        warn(note)
    return survey


def why_no_rows(schema: Schema, survey: Survey) -> str:
    n_missing = survey.n_missing
    if not n_missing:
        cause = "'subset' selects none of them" if schema.subset else "the data are empty"
        return f"no rows to fit: {cause}"
    gaps = [each.label for place, each in enumerate(schema.inputs()) if place in survey.gaps]
    return (
        f"0 (non-NA) cases: no rows are left to fit, since each of the {n_missing} has a missing "
        f"value; see {listing(gaps or ['subset'])}"
    )
