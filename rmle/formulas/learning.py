"""From a formula and data to a model frame: evaluate, drop rows, then learn the levels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rmle.conditions import listing, warn
from rmle.formulas.evaluate import Scope
from rmle.formulas.frame import Frame
from rmle.formulas.levels import (
    MOST_LEVELS,
    check_level_count,
    learn_levels,
    refuse_numbers_as_text,
)
from rmle.formulas.schema import Input, Schema, Selection, row_label
from rmle.formulas.terms import expand
from rmle.formulas.variables import Variable
from rmle.language.deparse import deparse
from rmle.language.nodes import symbols
from rmle.language.syntax import Node, parse
from rmle.language.values import (
    LOGICAL_LEVELS,
    Factor,
    Logical,
    Matrix,
    kind_of,
    numbers,
)
from rmle.sources.tables import Table

NA_ACTIONS = ("na.omit", "na.exclude", "na.fail", "na.pass")


@dataclass(slots=True)
class _Survey:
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

    def merge(self, other: _Survey) -> _Survey:
        self.n_rows += other.n_rows
        self.n_missing += other.n_missing
        self.gaps |= other.gaps
        self.orders |= other.orders
        self.notes |= other.notes
        for place, counts in other.counts.items():
            self.counts.setdefault(place, Counter()).update(counts)
        return self


def learn_frame(
    formula: str,
    scope: Scope,
    *,
    subset: Any = None,
    offset: Any = None,
    extras: Mapping[str, Any] | None = None,
    na_action: str | None = None,
    needs_complete_rows: bool = False,
    keeps_unused_levels: bool = False,
) -> Frame:
    """The model frame of `formula`.

    `subset`, `offset` and each of `extras` (such as `weights`) is an R expression in a string, an
    array or `None`. Every variable is evaluated on all rows before any row is dropped, as in R.
    For a model that `needs_complete_rows`, to pass a missing value is to fail on it.
    A factor loses the levels that have no rows left, unless the model `keeps_unused_levels`.
    """
    action = _na_action(na_action)
    if action == "na.pass" and needs_complete_rows:
        action = "na.fail"
    terms = expand(formula, scope.source.names or None)
    if terms.response_dropped:
        warn("the response appeared on the right-hand side and was dropped")
    if scope.stream:
        # One look at the data then shows the kinds of all the columns, rather than one for each.
        scope.stream.sample([name for name in symbols(terms.formula) if name in scope.stream.names])
    variables: list[Variable] = []

    def enter(label: str, variable: Variable) -> Input:
        variables.append(variable)
        return _input(label, variable, scope)

    def enter_node(node: Node, label: str | None = None) -> Input:
        return enter(label or deparse(node), scope.evaluate(node))

    response = None if terms.response is None else enter_node(terms.response, terms.response_label)
    predictors = list(map(enter_node, terms.variables, terms.variable_labels))
    offsets = list(map(enter_node, terms.offsets))
    if offset is not None:
        offsets.append(enter("(offset)", _argument("offset", offset, scope)))
    more = {
        name: enter(f"({name})", _argument(name, given, scope))
        for name, given in (extras or {}).items()
        if given is not None
    }
    schema = Schema(terms, response, predictors, offsets, more, None, action == "na.pass")
    condition = None
    if subset is not None:
        condition = _argument("subset", subset, scope)
        schema.subset = _input("'subset'", condition, scope)
        if scope.stream and not isinstance(condition.value, Logical):
            raise ValueError("for data that are read in parts, 'subset' must be a condition")

    selection = None
    if isinstance(scope.source, Table):
        values = [variable.value for variable in variables]
        selection = schema.select(
            values, condition.value if condition else None, scope.source.n_rows
        )
        survey = _survey(schema, selection, action, scope.row_order.index)
    else:
        survey = _survey_stream(schema, scope, action)
    if not survey.n_rows:
        raise ValueError(_no_rows(schema, survey))
    _learn_kinds(schema, variables, survey, keeps_unused_levels)
    if scope.stream:
        labels = [each.label for each in schema.inputs()]
        schema.gapless = frozenset(labels) - {labels[place] for place in survey.gaps}
    return Frame(
        schema,
        scope.source,
        schema.part(selection) if selection else None,
        survey.n_rows,
        survey.n_missing,
        action == "na.exclude",
        scope.row_order.index,
        scope.kept,
        frozenset(scope.columns_read),
    )


def _na_action(na_action: str | None) -> str:
    action = "na.omit" if na_action is None else str(na_action).replace("_", ".")
    if action not in NA_ACTIONS:
        raise ValueError(f"'na_action' should be one of {listing(NA_ACTIONS)}, not {na_action!r}")
    return action


def _argument(name: str, given: Any, scope: Scope) -> Variable:
    if isinstance(given, str):
        return scope.evaluate(parse(given))
    if scope.stream is not None:
        raise ValueError(
            f"for data that are read in parts, give '{name}' as an expression in a string, such "
            f'as {name}="x", not as an array'
        )
    variable = scope.adopt(f"({name})", given)
    return variable.blocked(f'it was given as an array, not as {name}="an expression"')


def _input(label: str, variable: Variable, scope: Scope) -> Input:
    if variable.value is None:
        raise ValueError(f"'{label}' is NULL; give it a value for each row")
    obstacle = variable.obstacle
    if not variable.columns:
        obstacle = "it is a fixed vector, matched to rows by position"
        if scope.stream is not None:
            raise ValueError(
                f"'{label}' is not a column of the data, so it cannot be matched to data that are "
                "read in parts; store it with the other columns"
            )
    return Input(label, variable.recipe, variable.columns, obstacle)


def _survey(schema: Schema, selection: Selection, action: str, index: Any) -> _Survey:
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
    return _Survey(n_rows, selection.n_chosen - n_rows, counts, set(selection.not_finite))


def _refuse_ids(schema: Schema, selection: Selection) -> None:
    """Stop at an id in a term now, since going through its labels would take seconds."""
    first = int(schema.response is not None)
    for place, value in enumerate(selection.values):
        if not isinstance(value, Factor) or len(value.levels) <= MOST_LEVELS:
            continue
        if place < first or any(place - first in term for term in schema.terms.terms):
            count = int(np.count_nonzero(value.counts()))
            check_level_count(count, f"'{schema.inputs()[place].label}'")


def _survey_stream(schema: Schema, scope: Scope, action: str) -> _Survey:
    # In `y ~ . - id` the id only says which rows are complete, so its values need not be kept.
    in_terms = {i for term in schema.terms.terms for i in term}
    first = int(schema.response is not None)
    idle = [first + i for i in range(len(schema.predictors)) if i not in in_terms]

    def on_table(table: Table) -> _Survey:
        notes: set[str] = set()
        selection = schema.read(table, notes)
        survey = _survey(schema, selection, action, table.index)
        survey.notes = notes
        survey.orders = {
            (place, value.levels)
            for place, value in enumerate(selection.values)
            if isinstance(value, Factor) and not value.is_text
        }
        return survey

    def merge(left: _Survey, right: _Survey) -> _Survey:
        for place, counts in left.merge(right).counts.items():
            if len(counts) > MOST_LEVELS and place in idle:
                counts.clear()
            elif len(counts) > MOST_LEVELS:  # stop before an id's values fill the memory
                raise ValueError(
                    f"'{schema.inputs()[place].label}' has over {MOST_LEVELS:,} levels, the "
                    "most for a factor; if it is an id, leave it out of the formula"
                )
        return left

    survey = scope.source.fold(on_table, merge, schema.columns()) or _Survey(0, 0, {}, set())
    for note in sorted(survey.notes):
        warn(note)
    return survey


def _no_rows(schema: Schema, survey: _Survey) -> str:
    n_missing = survey.n_missing
    if not n_missing:
        cause = "'subset' selects none of them" if schema.subset else "the data are empty"
        return f"no rows to fit: {cause}"
    gaps = [each.label for place, each in enumerate(schema.inputs()) if place in survey.gaps]
    return (
        f"0 (non-NA) cases: no rows are left to fit, since each of the {n_missing} has a missing "
        f"value; see {listing(gaps or ['subset'])}"
    )


def _learn_kinds(
    schema: Schema, variables: list[Variable], survey: _Survey, keeps_unused_levels: bool
) -> None:
    """Fill in each input's levels or width."""
    first = int(schema.response is not None)
    used = None
    for place, (each, variable) in enumerate(zip(schema.inputs(), variables)):
        value = variable.value
        if isinstance(value, np.ndarray):
            continue
        is_predictor = first <= place < first + len(schema.predictors)
        if isinstance(value, Matrix):
            if is_predictor or len(value.values) > 1:
                each.width, each.names = len(value.values), value.names
        elif isinstance(value, Logical):
            if is_predictor or each is schema.response:
                each.levels, each.is_logical = LOGICAL_LEVELS, True
        else:
            counts = survey.counts[place]
            used = used or {first + i for term in schema.terms.terms for i in term}
            if value.is_text and (place in used or each is schema.response):
                refuse_numbers_as_text(each.label, counts)
            orders = {order for at, order in survey.orders if at == place}
            kept = None if keeps_unused_levels and not value.is_text else counts.keys()
            each.levels = learn_levels(variable, kept, orders)
            each.ordered, each.contrasts = value.ordered, value.contrasts
            if each.contrasts is not None and len(each.levels) < len(value.levels):
                warn(f"contrasts dropped from factor {each.label} due to missing levels")
                each.contrasts = None
            each.is_text = value.is_text
        if not is_predictor and each is not schema.response and (each.levels or each.width):
            raise TypeError(f"{each.label} must be a numeric vector, but it is {kind_of(value)}")
