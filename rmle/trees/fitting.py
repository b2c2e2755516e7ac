"""`rpart` and `prune`."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rmle import rng
from rmle.arrays import Integers
from rmle.conditions import listing, match_arg
from rmle.formulas.evaluate import Scope
from rmle.generics import update
from rmle.language.calls import ModelCall
from rmle.models.regression import lasting, prepare
from rmle.models.updating import revised
from rmle.trees.complexity import cross_validate, pruning_sequence
from rmle.trees.control import RpartControl, classification, finite_number, numbers, resolve_control
from rmle.trees.fit import Rpart, relative_scale
from rmle.trees.growing import grow_tree
from rmle.trees.inputs import Sample, predictor_lines, read_sample
from rmle.trees.nodes import Node
from rmle.trees.responses import Regression, Response
from rmle.trees.splitting import MOST_LEVELS
from rmle.trees.training import Training


def rpart(
    formula: str,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    method: str | None = None,
    model: bool | None = None,
    x: bool | None = None,
    y: bool | None = None,
    parms: Mapping[str, Any] | None = None,
    control: RpartControl | Mapping[str, Any] | None = None,
    cost: ArrayLike | None = None,
    *,
    env: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Rpart:
    """Grow a classification or regression tree, and cross-validate its prunings.

    Args:
        formula: An R formula with no interactions, such as `"Species ~ ."`.
        data: A data frame in memory. Names not found there are taken from the caller.
        weights: Case weights: an R expression in a string, or an array.
        subset: The rows to use: a condition such as `"age > 30"`, a mask, or row numbers from 1.
        na_action: By default ("na.rpart") a row is dropped only if it lacks the response or
            every predictor; surrogate splits place the others. Or "na.omit", "na.exclude" or
            "na.fail".
        method: "class", the default for a factor or text response, or "anova".
        model: In R, whether to keep the model frame. A fit always does: see `model_frame`.
        x: The same for the predictors.
        y: The same for the response.
        parms: For a classification, any of `split` ("gini" or "information"), `prior` (a
            probability for each class, in order or by name) and `loss` (a matrix whose rows are
            the true classes and whose columns are the predicted ones).
        control: The result of `rpart_control`, or a dict of its arguments.
        cost: For each variable, a positive number that divides the improvement of its splits.
        env: Where to look for names in place of the caller's variables.
        **settings: The arguments of `rpart_control`, such as `cp=0.001`.

    The folds are drawn from R's random stream, so `set_seed` makes `xerror` repeatable.
    """
    arguments = {
        "formula": formula,
        "data": data,
        "weights": weights,
        "subset": subset,
        "na_action": na_action,
        "method": method,
        "model": model,
        "x": x,
        "y": y,
        "parms": parms,
        "control": control,
        "cost": cost,
        **settings,
    }
    return _fit(*prepare("rpart", arguments, env))


_OWN = frozenset(inspect.signature(rpart).parameters) - {"settings"}


def _fit(call: ModelCall, scope: Scope, arguments: Mapping[str, Any]) -> Rpart:
    get = arguments.get
    settings = {k: value for k, value in arguments.items() if k not in _OWN and value is not None}
    control = resolve_control(get("control"), settings)
    sample = read_sample(
        arguments["formula"], scope, get("weights"), get("subset"), get("na_action")
    )
    response, classes = _response(sample, get("method"), get("parms"))
    data = _training(sample, response, get("cost"))
    folds = _folds(control.xval, sample)
    # Sweeps divide by the weight of an empty side, at steps that are then ruled out.
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        root, reached = grow_tree(data, control)
        cptable = _cp_table(root, data, control, folds)
    return Rpart(
        call, control, cptable, classes, root, sample, response, reached, lasting(arguments)
    )


@update.register
def _update(
    object: Rpart,
    formula: str | None = None,
    *,
    env: Mapping[str, Any] | None = None,
    **changes: Any,
) -> Rpart:
    frame, arguments = object.sample.frame, object.arguments
    call, scope, changes = revised(object.call, frame, arguments, formula, env, changes)
    return _fit(call, scope, {**arguments, **changes})


def _response(sample: Sample, method: object, parms: object) -> tuple[Response, tuple[str, ...]]:
    """The response, and the names of its classes if it has any."""
    if method is None:
        is_factor = sample.response.levels is not None and not sample.response.is_logical
        method = "class" if is_factor else "anova"
    method = match_arg("method", method, ("anova", "class", "poisson", "exp"))
    if method == "class":
        y, classes = sample.classes()
        return classification(y, classes, sample.weights, parms), classes
    if method != "anova":
        raise ValueError(f"the method '{method}' is not supported; use 'anova' or 'class'")
    if parms is not None:
        raise ValueError("a regression tree has no 'parms'; for classes, add method=\"class\"")
    return Regression(sample.numbers()), ()


def _training(sample: Sample, response: Response, cost: Any) -> Training:
    x, variables = predictor_lines(sample.frame.schema, sample.part), sample.variables
    # As in R: no cut point lies half way to infinity.
    x[np.isinf(x)] = np.nan
    levels = tuple(0 if variable.ordered else len(variable.levels) for variable in variables)
    for variable, size, codes in zip(variables, levels, x):
        is_costly = size > MOST_LEVELS and not response.sorts_levels
        if is_costly and (used := len(np.unique(codes[codes >= 0]))) > MOST_LEVELS:
            raise ValueError(
                f"'{variable.name}' has {used} levels, too many to split: with three or more "
                f"classes every subset of them is tried, and the limit is {MOST_LEVELS}. "
                f"Merge levels, leave it out, or write ordered({variable.name})"
            )
    costs = np.ones(len(x)) if cost is None else np.atleast_1d(numbers("cost", cost))
    if costs.shape != (len(x),):
        names = listing(variable.name for variable in variables)
        raise ValueError(f"Cost vector is the wrong length: give one cost for each of {names}")
    if not costs.all():
        raise ValueError(f"Cost vector must be positive: '{variables[costs.argmin()].name}' has 0")
    return Training(x, levels, response, sample.weights, costs)


def _folds(xval: int | tuple[int, ...], sample: Sample) -> Integers | None:
    """The fold of each row, drawn as R draws it, or None for no cross-validation."""
    n, complete = sample.part.n_rows, sample.part.complete
    if isinstance(xval, int):
        return np.asarray(rng.sample(np.arange(n) % min(xval, n))) if min(xval, n) > 1 else None
    folds = np.array(xval)
    if complete is not None and len(folds) == len(complete):
        folds = folds[complete]
    if len(folds) != n:
        raise ValueError(f"Wrong length for 'xval': it has the folds of {len(xval)} rows, not {n}")
    return folds if np.ptp(folds) else None


def _cp_table(
    root: Node, data: Training, control: RpartControl, folds: Integers | None
) -> pd.DataFrame:
    least_cost, scale = control.cp * root.risk, relative_scale(root)
    costs, splits, risks = pruning_sequence(root, least_cost)
    columns = {"CP": costs * scale, "nsplit": splits, "rel error": risks * scale}
    if folds is not None:
        risks, errors = cross_validate(data, control, folds, costs, least_cost)
        columns |= {"xerror": risks * scale, "xstd": errors * scale}
    return pd.DataFrame(columns, pd.RangeIndex(1, len(costs) + 1))


def checked(function: str, tree: object) -> Rpart:
    """`tree`, which must be a fit from `rpart`."""
    if not isinstance(tree, Rpart):
        raise TypeError(f"{function}() needs a tree from rpart(), not a {type(tree).__name__}")
    return tree


def prune(tree: Rpart, cp: float) -> Rpart:
    """The subtree without the splits whose complexity is `cp` or less.

    Any `CP` of `tree.cptable` gives the tree of that row, so the best by cross-validation is
    `prune(tree, tree.cptable.loc[tree.cptable["xerror"].idxmin(), "CP"])`.
    """
    cp = finite_number("cp", cp)
    inner = [node for node in checked("prune", tree).nodes if node.children]
    # Compared on the scale of the table, so that a CP read from it is matched exactly.
    weak = [node.complexity for node in inner if tree.cp_of(node) <= cp]
    if not weak:
        return tree
    cptable = tree.cptable.iloc[: np.count_nonzero(tree.cptable["CP"] > cp) + 1]
    cptable = cptable.assign(CP=np.maximum(cptable["CP"], cp))
    return replace(tree, root=tree.root.pruned(max(weak)), cptable=cptable)
