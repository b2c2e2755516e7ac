"""From a model frame to the variables of a tree, which may have gaps and are never dummy coded."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rmle.arrays import Floats, Integers, Mask
from rmle.conditions import listing
from rmle.formulas.evaluate import Scope
from rmle.formulas.frame import Frame
from rmle.formulas.learning import learn_frame
from rmle.formulas.levels import conform, learn_levels
from rmle.formulas.schema import Input, Part, Schema
from rmle.formulas.variables import constant
from rmle.sources.source import Source
from rmle.sources.tables import Table


@dataclass(frozen=True, slots=True)
class Variable:
    """A column that a tree can split on. Only a factor has `levels`."""

    name: str
    levels: tuple[str, ...] = ()
    ordered: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """The rows that a tree is fitted to."""

    frame: Frame
    part: Part
    response: Input
    variables: tuple[Variable, ...]

    @property
    def weights(self) -> Floats | None:
        return self.part.extras.get("weights")

    def by_row(self, values: Any, pad: bool = False) -> Any:
        """A value for each fitted row, as a Series with the data's labels."""
        return self.frame.per_row(lambda _: values, pad=pad)

    def refuse_rows(self, bad: Mask, problem: str) -> None:
        if bad.any():
            row = self.part.row_label(int(bad.argmax()), self.frame.index)
            raise ValueError(f"{problem}: see row {row}. Mend it, or leave it out with subset=")

    def numbers(self) -> Floats:
        """The response of a regression. As in R, a factor counts by the numbers of its levels."""
        y, label = self.part.response, self.response.label
        if self.response.is_text:
            raise ValueError(f"the response '{label}' is text, so it needs method=\"class\"")
        self.refuse_rows(np.isinf(y), f"the response '{label}' is infinite")
        return y + float(self.response.levels is not None and not self.response.is_logical)

    def classes(self) -> tuple[Integers, tuple[str, ...]]:
        """The response of a classification: its codes, and the names of the classes."""
        if self.response.levels is not None:
            return self.part.response, self.response.levels
        levels = learn_levels(constant(self.part.response))
        return conform(self.part.response, levels, False, self.response.label).codes, levels


def read_sample(
    formula: str, scope: Scope, weights: Any, subset: Any, na_action: str | None
) -> Sample:
    """Evaluate a tree's formula and check that a tree can be fitted to it."""
    in_memory(scope.source, "data")
    keeps_gaps = na_action in (None, "na.rpart", "na_rpart", "na.pass", "na_pass")
    action = "na.pass" if keeps_gaps else na_action
    frame = learn_frame(
        formula,
        scope,
        subset=subset,
        extras={"weights": weights},
        na_action=action,
        keeps_unused_levels=True,
    )
    schema, part = frame.schema, frame.part
    assert part is not None
    response = _checked_response(schema)
    usable = ~_missing(response, part.response)
    # R takes a weight for one more predictor here, so that a weighted row always has one.
    if weights is None:
        usable &= ~np.isnan(predictor_lines(schema, part)).all(axis=0)
    if not usable.any():
        raise ValueError(f"no rows to fit: each lacks '{response.label}' or else every predictor")
    if not usable.all():
        part = _only(part, usable)
        omitted = frame.n_missing + frame.n_rows - part.n_rows
        frame = replace(frame, part=part, n_rows=part.n_rows, n_missing=omitted)
    variables = [v for (i,) in schema.terms.terms for v in _variables(schema.predictors[i])]
    sample = Sample(frame, part, response, tuple(variables))
    if sample.weights is not None:
        sample.refuse_rows(~np.isfinite(sample.weights), "a weight is missing or infinite")
        sample.refuse_rows(sample.weights < 0, "negative weights not allowed")
        if not sample.weights.any():
            raise ValueError("all the weights are zero; give some rows a positive weight")
    return sample


def in_memory(source: Source, argument: str) -> None:
    if not isinstance(source, Table):
        raise TypeError(f"a tree needs all of '{argument}' in memory; read it into a data frame")


def predictor_lines(schema: Schema, part: Part) -> Floats:
    """One line for each `Variable`, with NaN where a value is missing.

    An unordered factor holds its codes, from 0, and an ordered one its levels' numbers, from 1.
    """
    lines = []
    for (place,) in schema.terms.terms:
        each, values = schema.predictors[place], part.predictors[place]
        if each.levels is not None:
            values = np.where(values < 0, np.nan, values) + each.ordered
        lines.append(values)
    return np.vstack(lines, dtype=np.float64)


def _checked_response(schema: Schema) -> Input:
    terms = schema.terms
    if schema.response is None:
        raise ValueError(f"a tree needs a response, as in y ~ x, and {terms.text} has none")
    if schema.response.width:
        raise ValueError(
            f"the response '{schema.response.label}' must be one column: "
            "trees for rates and survival times are not supported"
        )
    if not terms.terms:
        raise ValueError(f"a tree needs at least one predictor, and {terms.text} has none")
    if crossed := [label for label, term in zip(terms.labels, terms.terms) if len(term) > 1]:
        raise ValueError(
            f"Trees cannot handle interaction terms, such as {listing(crossed, 3)}; "
            "join the variables with +, and the tree will find how they interact"
        )
    if schema.offsets:
        raise ValueError(f"a tree takes no offset; subtract {schema.offsets[0].label} from y")
    return schema.response


def _missing(each: Input, values: Any) -> Mask:
    return np.isnan(values) if each.levels is None else values < 0


def _only(part: Part, kept: Mask) -> Part:
    """`part` without the other rows, which count as incomplete."""
    complete = np.ones(part.n_rows, dtype=bool) if part.complete is None else part.complete.copy()
    complete[np.flatnonzero(complete)] = kept
    return replace(
        part,
        n_rows=int(np.count_nonzero(kept)),
        predictors=[values[..., kept] for values in part.predictors],
        response=part.response[kept],
        extras={name: values[kept] for name, values in part.extras.items()},
        complete=complete,
    )


def _variables(each: Input) -> list[Variable]:
    name = re.sub(r"^`([^`]*)`$", r"\1", each.label)
    if (width := each.width or 1) > 1:
        return [Variable(f"{name}{column}") for column in each.names or range(1, width + 1)]
    return [Variable(name, () if each.is_logical else each.levels or (), each.ordered)]
