"""Another formula on the rows that a fit used."""

from __future__ import annotations

from collections.abc import Iterable

from rmle.formulas.evaluate import Scope
from rmle.formulas.terms import Terms
from rmle.language.deparse import deparse
from rmle.language.nodes import Call, Node
from rmle.models.fit import Regression
from rmle.models.updating import FITTERS


def added_and_removed(variables: Iterable[Node]) -> str:
    """`+ (v) - (v)` for each variable, which gives it no column but a say in the complete rows."""
    return "".join(f" + ({text}) - ({text})" for text in map(deparse, variables))


def refitted(fit: Regression, terms: Terms, others: Terms, scope: Scope) -> Regression:
    """The fit's call with the formula `terms`, on the rows that are complete in `others` too."""
    offsets = [Call("I", node.args) for node in others.offsets if isinstance(node, Call)]
    absent = [
        node
        for node in (*others.variables, *offsets)
        if node not in (*terms.variables, terms.response)
    ]
    arguments = {**fit.arguments, "formula": terms.text + added_and_removed(absent)}
    arguments.pop("start", None)
    return FITTERS[fit.call.function](fit.call.updated(formula=terms.text), scope, arguments)
