"""From the response and weights of a formula to what a family can fit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rmle.arrays import Floats, Mask
from rmle.conditions import listing
from rmle.families.family import Family, Outcome
from rmle.formulas.frame import Frame
from rmle.formulas.schema import Input, Part


@dataclass(slots=True)
class Responder:
    """Gives the `Outcome` of any part of a frame."""

    family: Family
    is_factor: bool

    def __call__(self, part: Part) -> Outcome:
        y, weights = part.response, part.extras.get("weights")
        if self.is_factor:
            # The first level is failure, and every other is success.
            return Outcome((y > 0).astype(float), weights)
        if y.ndim == 2:
            trials = y[0] + y[1]
            proportions = np.divide(y[0], trials, out=np.zeros(len(trials)), where=trials > 0)
            return Outcome(proportions, trials if weights is None else weights * trials, trials)
        if self.family.takes_trials and weights is not None:
            y = np.where(weights == 0, 0.0, y)
        if scale := self.family.response_scale:
            with np.errstate(all="ignore"):
                y = scale.linkfun(y)
        return Outcome(y, weights)


class Tally(NamedTuple):
    """The number of rows of positive weight, and a warning about the response if one is due."""

    n_used: int
    doubt: str | None

    def merge(self, other: Tally) -> Tally:
        return Tally(self.n_used + other.n_used, self.doubt or other.doubt)


def responder(frame: Frame, family: Family) -> Responder:
    response = frame.schema.response
    if response is None:
        raise ValueError(f'the formula "{frame.schema.terms.text}" has no response left of the ~')
    if response.levels is not None and not response.is_logical:
        _check_factor(response, family)
    if response.width is not None and not (family.takes_trials and response.width == 2):
        raise ValueError(
            f"the response '{response.label}' has {response.width} columns. Only a binomial "
            "family takes a matrix, cbind(successes, failures); otherwise fit each column alone"
        )
    return Responder(family, response.levels is not None)


def _check_factor(response: Input, family: Family) -> None:
    levels = response.levels or ()
    kind = "text" if response.is_text else "a factor"
    if not family.takes_trials:
        raise TypeError(
            f"the response '{response.label}' is {kind} ({listing(levels, 5)}), not numbers. "
            "Convert it to numbers, or use family=binomial for a response of two kinds"
        )
    if len(levels) < 2:
        raise ValueError(
            f"the response '{response.label}' is always {listing(levels)} on the rows in use, so "
            'it is unknown whether that is success; write a condition such as y == "yes"'
        )
    if response.is_text and len(levels) > 2:
        raise ValueError(
            f"the response '{response.label}' is text with more than two values "
            f"({listing(levels)}). Say which is success, as in {response.label} == "
            f'"{levels[-1]}", or write factor({response.label}) to make the first the only failure'
        )


def check_outcomes(frame: Frame, respond: Responder) -> Tally:
    """Refuse values that the family cannot fit, and count the rows that carry weight."""
    family, label = respond.family, frame.schema.response.label  # type: ignore[union-attr]
    index = frame.index

    def refuse(part: Part, wrong: Mask, values: Floats, problem: str) -> None:
        row = int(wrong.argmax())
        raise ValueError(
            f"{problem} {values[row]:g} in row {part.row_label(row, index)}. Mend the value, or "
            "leave the row out with subset="
        )

    def on_part(part: Part) -> Tally:
        weights = part.extras.get("weights")
        if weights is not None and weights.min() < 0:
            refuse(part, weights < 0, weights, "negative weights not allowed: 'weights' is")
        if part.response.ndim == 2 and (least := part.response.min(axis=0)).min() < 0:
            refuse(part, least < 0, least, f"negative counts not allowed: '{label}' has")
        outcome = respond(part)
        if rule := _broken_rule(family, outcome.y):
            shown = part.response if family.response_scale else outcome.y
            refuse(part, rule[1], shown, f"{rule[0]}: '{label}' is")
        used = part.n_rows if outcome.weights is None else np.count_nonzero(outcome.weights)
        return Tally(int(used), family.doubt(outcome) if family.doubt else None)

    tally = frame.needing(()).fold(on_part, Tally.merge)
    if not tally.n_used:
        raise ValueError("no rows to fit: every row has a weight of zero, or no trials")
    return tally


def _broken_rule(family: Family, y: Floats) -> tuple[str, Mask] | None:
    """R's words for what is wrong with `y`, and the rows where it is."""
    variance, whose = family.variance_functions, f"the '{family.family}' family"
    low, high = variance.mu_range
    if family.response_scale and not np.isfinite(y).all():
        return f"non-positive values not allowed for {whose}", ~np.isfinite(y)
    if high < np.inf and (y.min() < low or y.max() > high):
        return f"y values must be {low:g} <= y <= {high:g} for {whose}", (y < low) | (y > high)
    if low > -np.inf and (least := y[y.argmin()]) <= low:
        if not variance.allows_edge:
            return f"non-positive values not allowed for {whose}", y <= low
        if least < low:
            return f"negative values not allowed for {whose}", y < low
    return None
