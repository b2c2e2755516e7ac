"""Changing a formula, and the terms that may enter or leave it, as `update` and `step` need."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from operator import and_, or_

from rmle.conditions import listing
from rmle.formulas.terms import DOT, Terms, parse_formula, replace_dot, terms_of
from rmle.language.deparse import deparse
from rmle.language.nodes import Call


def update_formula(old: Terms, new: str) -> str:
    """R's `update.formula`: each `.` in `new` is that side of `old`; the result is simplified."""
    assert isinstance(old.formula, Call)
    *left, right = parse_formula(new).args
    if old.response is not None:
        left = [replace_dot(left[0] if left else DOT, old.response, everywhere=True)]
    right = replace_dot(right, old.formula.args[-1], everywhere=True)
    # A response on the right stays in the text, so that the refit warns of it.
    terms = terms_of(Call("~", (*left, right)), drop_response=False)
    added = " + ".join([*terms.sources, *map(deparse, terms.offsets)]) or "1"
    start = "~" if terms.response is None else f"{deparse(terms.response)} ~ "
    return start + added + ("" if terms.intercept else " - 1")


def drop_scope(terms: Terms, lower: Terms | None = None) -> list[str]:
    """The labels of the terms that may be dropped: those in no other term, and not in `lower`."""
    present = _variable_sets(terms)
    kept = {} if lower is None else _variable_sets(lower)
    _require_within(kept, present, "lower scope has", "not included in model")
    candidates = [term for term in present if term not in kept]
    return [
        present[term] for term, within in zip(candidates, _containers(candidates)) if not within
    ]


def add_scope(terms: Terms, upper: Terms) -> list[str]:
    """The labels of the terms of `upper` that may be added: those whose margins are all in."""
    present, allowed = _variable_sets(terms), _variable_sets(upper)
    _require_within(present, allowed, "upper scope does not include model", "")
    candidates = [term for term in allowed if term not in present]
    waiting = reduce(or_, _containers(candidates), 0)
    return [allowed[term] for at, term in enumerate(candidates) if not waiting >> at & 1]


_Term = frozenset[str]


def _variable_sets(terms: Terms) -> dict[_Term, str]:
    """Each term's label by its set of variables, under which `a:b` and `b:a` are the same."""
    return {
        frozenset(terms.variable_labels[index] for index in term): label
        for term, label in zip(terms.terms, terms.labels)
    }


def _containers(terms: Sequence[_Term]) -> list[int]:
    """For each term, a mask whose bit k says that it is a proper part of term k."""
    holders: defaultdict[str, int] = defaultdict(int)
    for position, term in enumerate(terms):
        for variable in term:
            holders[variable] |= 1 << position
    return [
        reduce(and_, (holders[variable] for variable in term), ~(1 << position))
        for position, term in enumerate(terms)
    ]


def _require_within(inner: dict[_Term, str], outer: dict[_Term, str], start: str, end: str) -> None:
    if missing := [label for term, label in inner.items() if term not in outer]:
        noun = "term" if len(missing) == 1 else "terms"
        raise ValueError(f"{start} {noun} {listing(missing)} {end}".rstrip())
