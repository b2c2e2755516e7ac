"""`update`: the same call with some of its arguments changed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from rmle.caller import Caller
from rmle.formulas.evaluate import Scope
from rmle.formulas.frame import Frame
from rmle.formulas.scopes import update_formula
from rmle.formulas.terms import expand
from rmle.generics import update
from rmle.language.calls import ModelCall
from rmle.language.nodes import Call, Symbol, walk
from rmle.language.syntax import parse
from rmle.models.fit import Regression
from rmle.models.negative_binomial import fit_glm_nb
from rmle.models.regression import ROW_ARGUMENTS, fit_glm, fit_lm
from rmle.sources.opening import open_source

# How to fit again, by the function in a fit's call.
FITTERS: dict[str, Callable[[ModelCall, Scope, Mapping[str, Any]], Regression]] = {
    "glm": fit_glm,
    "glm.nb": fit_glm_nb,
    "lm": fit_lm,
}


def scope_of(
    frame: Frame,
    arguments: Mapping[str, Any],
    data: Any = None,
    env: Mapping[str, Any] | None = None,
) -> Scope:
    """A fit's own data (or `data`), then what it kept of its caller, then today's caller.

    A fit that was given `env` never looks at a caller.
    """
    if env is None:
        env = {} if "env" in arguments else Caller().variables
    if data is None:
        return Scope(frame.source, env, frame.kept, frame.index)
    return Scope(open_source(data), env, frame.kept)


def _forget(scope: Scope, written: Iterable[Any]) -> None:
    """Drop the kept copies of what new R code names, so that a loop's variable is read anew."""
    nodes = [node for text in written if isinstance(text, str) for node in walk(parse(text))]
    named = {node.name for node in nodes if isinstance(node, Symbol)}
    named |= {node.function for node in nodes if isinstance(node, Call)}
    for key in list(scope.kept):
        name = re.split(r"[$\[(]", key)[0]  # `d$x` and `f()` are kept under those spellings
        if name and name in named and {name, name.replace(".", "_")} & scope.variables.keys():
            del scope.kept[key]


def arguments_for(fit: Regression, formula: str) -> dict[str, Any]:
    """The fit's arguments for another formula, less the contrasts of factors that it lacks."""
    arguments = {**fit.arguments, "formula": formula}
    if contrasts := arguments.get("contrasts"):
        names = {label.strip("`") for label in expand(formula).variable_labels}
        arguments["contrasts"] = {name: contrasts[name] for name in names & contrasts.keys()}
    return arguments


def revised(
    call: ModelCall,
    frame: Frame,
    arguments: Mapping[str, Any],
    formula: str | None,
    env: Mapping[str, Any] | None,
    changes: Mapping[str, Any],
) -> tuple[ModelCall, Scope, dict[str, Any]]:
    """For any model's `update`: the new call, its scope, and the changes to its `arguments`."""
    if not isinstance(formula, str | None):
        raise TypeError(
            f'the formula must be a string such as ". ~ . + x", not a {type(formula).__name__}; '
            "give other changes by name, as in data=..."
        )
    terms, changes = frame.schema.terms, dict(changes)
    text = terms.text if formula is None else update_formula(terms, formula)
    if arguments.get("start") is not None and expand(text).labels != terms.labels:
        changes.setdefault("start", None)  # those values were for other columns
    new_call = call.updated(**changes, **({} if formula is None else {"formula": text}))
    scope = scope_of(frame, arguments, changes.pop("data", None), env)
    if env is not None or Caller().place == call.place:
        _forget(scope, [formula, *(changes.get(name) for name in ROW_ARGUMENTS)])
    if env is not None:
        changes["env"] = True
    return new_call, scope, changes | {"formula": text}


@update.register
def _(
    object: Regression,
    formula: str | None = None,
    *,
    env: Mapping[str, Any] | None = None,
    **changes: Any,
) -> Regression:
    call, scope, changes = revised(
        object.call, object.frame, object.arguments, formula, env, changes
    )
    text = changes.pop("formula")
    fit = FITTERS[call.function](call, scope, arguments_for(object, text) | changes)
    if "contrasts" not in changes and (contrasts := object.arguments.get("contrasts")):
        # A factor that comes back in a later update gets its contrasts again.
        return replace(fit, arguments={**fit.arguments, "contrasts": contrasts})
    return fit
