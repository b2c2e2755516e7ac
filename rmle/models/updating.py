"""`update`: the same call with some of its arguments changed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from rmle.caller import Caller
from rmle.formulas.evaluate import Scope
from rmle.formulas.scopes import update_formula
from rmle.generics import update
from rmle.language.calls import ModelCall
from rmle.models.fit import Regression
from rmle.models.regression import fit_glm, fit_lm
from rmle.sources.opening import open_source

# How to fit again, by the function in a fit's call.
FITTERS: dict[str, Callable[[ModelCall, Scope, Mapping[str, Any]], Regression]] = {
    "glm": fit_glm,
    "lm": fit_lm,
}


def scope_of(fit: Regression, data: Any = None, env: Mapping[str, Any] | None = None) -> Scope:
    """The fit's own data (or `data`), then what it kept of its caller, then today's caller.

    A fit that was given `env` never looks at a caller.
    """
    frame = fit.frame
    if env is None:
        env = {} if "env" in fit.arguments else Caller().variables
    if data is None:
        return Scope(frame.source, env, frame.kept, frame.index)
    return Scope(open_source(data), env, frame.kept)


@update.register
def _(
    object: Regression,
    formula: str | None = None,
    *,
    env: Mapping[str, Any] | None = None,
    **changes: Any,
) -> Regression:
    text = object.formula if formula is None else update_formula(object.terms, formula)
    call = object.call.updated(**changes, **({} if formula is None else {"formula": text}))
    scope = scope_of(object, changes.pop("data", None), env)
    return FITTERS[call.function](call, scope, {**object.arguments, "formula": text, **changes})
