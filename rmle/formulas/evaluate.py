"""Evaluating R expressions against the data and the caller's variables, with no `eval`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rmle import generics
from rmle.conditions import FormulaError, listing, suggestion
from rmle.formulas.foreign import call_foreign
from rmle.formulas.functions import FUNCTIONS, call_function
from rmle.formulas.variables import Column, Variable, constant
from rmle.language.conversion import to_value
from rmle.language.deparse import deparse
from rmle.language.interchange import narwhals
from rmle.language.syntax import Call, Literal, Node, Symbol
from rmle.language.values import Logical, Value, text
from rmle.sources.source import Source
from rmle.sources.tables import RowOrder, Table

DEEPEST = 150

_MISSING = object()
_VERBS_BY_ROW = ("fitted", "fitted.values", "predict", "resid", "residuals")
_R_CONSTANTS: dict[str, Value | None] = {
    "": None,
    "NULL": None,
    "NA": Logical(np.array([np.nan])),
    "NaN": np.array([np.nan]),
    "Inf": np.array([np.inf]),
}
# These are ordinary variables in R, so a column or a variable of the caller hides them.
_R_VARIABLES: dict[str, Value] = {
    "T": Logical(np.ones(1)),
    "F": Logical(np.zeros(1)),
    "pi": np.array([np.pi]),
}


class Kept(NamedTuple):
    """Stands for an array argument of an earlier fit, whose scope keeps it under `name`."""

    name: str


class Scope:
    """Where a formula finds its names: in `source`, then in `kept`, then in `variables`.

    All that is taken from `variables` is copied into `kept`, so that a model can be fitted again
    after its caller has returned or changed them.
    """

    def __init__(
        self,
        source: Source,
        variables: Mapping[str, Any],
        kept: Mapping[str, Any] | None = None,
        index: pd.Index | None = None,
    ) -> None:
        self.source, self.variables = source, variables
        self.kept: dict[str, Any] = dict(kept or {})
        self.stream = None if isinstance(source, Table) else source
        own_index = source.index if isinstance(source, Table) else None
        self.row_order = RowOrder(index if own_index is None else own_index)
        self.columns_read: set[str] = set()

    def evaluate(self, node: Node, depth: int = 0) -> Variable:
        if isinstance(node, Symbol):
            return self._variable(node)
        if isinstance(node, Literal):
            return constant(_literal(node.value))
        if depth > DEEPEST:
            raise node.error(
                f"this expression is more than {DEEPEST} operations deep; store it as a column, "
                "or add many columns with rowSums(cbind(...))"
            )
        if (member := self._member(node) or self._of_fit(node)) is not None:
            return member
        return self._call(node, depth)

    def adopt(self, name: str, column: Any) -> Variable:
        """A variable for a Python object, kept under `name`."""
        if isinstance(column, Kept):
            return self._kept(column.name)
        self.row_order.check(column, name)
        self.kept[name] = None if column is None else to_value(column, name)
        return self._kept(name)

    def _kept(self, name: str) -> Variable:
        value = self.kept[name]
        if value is None or len(value) == 1 or self.stream is not None:
            return constant(value)
        return Variable(Column(name), value, frozenset([name]))

    def _variable(self, node: Symbol) -> Variable:
        name = node.name
        if not name or node.is_constant:
            return constant(_R_CONSTANTS.get(name, _R_CONSTANTS["NaN"]))
        if name in self.source.names:
            self.columns_read.add(name)
            value = self.source.sample([name]).column(name)
            return Variable(Column(name), value, frozenset([name]), self.stream)
        if name in self.kept:
            return self._kept(name)
        if name in self.source.dropped_names:
            raise node.error(
                f"'{name}' is not in this fit, whose pickle kept only its own variables; "
                "pass data= to supply it"
            )
        found = self._from_caller(name)
        if found is not _MISSING and not _is_code(found):
            return self.adopt(name, found)
        if name in _R_VARIABLES:
            return constant(_R_VARIABLES[name])
        raise node.error(self._not_found(name))

    def _not_found(self, name: str) -> str:
        columns = list(self.source.names)
        if name in ("True", "False", "None"):
            return f"object '{name}' not found. In a formula, write TRUE, FALSE or NULL."
        hint = suggestion(name, columns) or suggestion(name, self._caller_names(functions=False))
        if not hint:
            hint = f" The data have {listing(columns)}." if columns else " Did you forget data=?"
        return f"object '{name}' not found.{hint}"

    def _caller_names(self, functions: bool) -> list[str]:
        return [
            name
            for name, value in self.variables.items()
            if isinstance(name, str) and not name.startswith("_") and _is_code(value) == functions
        ]

    def _from_caller(self, name: str) -> Any:
        """R's `my.var` may be the caller's `my_var`, and `np.log` an attribute of `np`."""
        for spelling in (name, name.replace(".", "_")):
            if spelling in self.variables and not spelling.startswith("__"):
                return self.variables[spelling]
        first, *attributes = name.split(".")
        if first not in self.variables or any(
            part.startswith("_") for part in (first, *attributes)
        ):
            return _MISSING
        found = self.variables[first]
        for attribute in attributes:
            found = getattr(found, attribute, _MISSING)
        return found

    def _member(self, node: Call) -> Variable | None:
        """`df$x` and `df[["x"]]`, which name one column of a frame or dict of the caller's."""
        if node.function not in ("$", "[[", "[") or not isinstance(node.args[0], Symbol):
            return None
        owner, key = node.args[0], node.args[-1]
        if node.function == "$" and isinstance(key, Symbol):
            column = key.name
        elif isinstance(key, Literal) and isinstance(key.value, str):
            column = key.value
            if node.args[1:-1] not in ((), (Symbol(""),)):
                return None
        else:
            return None
        label = deparse(node)
        if label in self.kept:
            return self._kept(label)
        frame = self._from_caller(owner.name)
        if frame is _MISSING and node.function == "$":
            raise owner.error(self._not_found(owner.name))
        nw = narwhals()
        if not isinstance(frame, (Mapping, pd.DataFrame)):
            frame = nw.from_native(frame, eager_only=True, pass_through=True)
        if not isinstance(frame, (Mapping, pd.DataFrame, nw.DataFrame)):
            if node.function == "$":
                raise owner.error(f"'{owner.name}' is not a data frame or a dict, so it has no $")
            return None
        names = [str(name) for name in (frame if isinstance(frame, Mapping) else frame.columns)]
        if column not in names:
            raise node.error(
                f"'{owner.name}' has no column '{column}'." + suggestion(column, names)
            )
        return self.adopt(label, frame[column])

    def _of_fit(self, node: Call) -> Variable | None:
        """`fitted(m)` or `resid(m)` for a fit of the caller's, as in White's and Ramsey's tests."""
        if node.function not in _VERBS_BY_ROW or len(node.args) != 1:
            return None
        label, owner = deparse(node), node.args[0]
        if label in self.kept:
            return self._kept(label)
        verb = getattr(generics, node.function.replace(".", "_"))
        fit = self._from_caller(owner.name) if isinstance(owner, Symbol) else _MISSING
        is_fit = verb.dispatch(type(fit)) is not verb.dispatch(object)
        return self.adopt(label, verb(fit)) if is_fit else None

    def _call(self, node: Call, depth: int) -> Variable:
        package, _, name = node.function.rpartition("::")
        foreign = None if name in FUNCTIONS else self._function(node, package or name)
        args = node.args
        if name == "C":
            args = tuple(_contrast_name(arg) if i else arg for i, arg in enumerate(args))
        arguments = [self.evaluate(argument, depth + 1) for argument in args]
        with np.errstate(all="ignore"):
            if foreign:
                return call_foreign(foreign, name, arguments, node.names)
            labels = [
                tag or (arg.name if isinstance(arg, Symbol) else "")
                for tag, arg in zip(node.names, args)
            ]
            try:
                return call_function(name, arguments, node.names, labels)
            except FormulaError:
                raise
            except (ValueError, TypeError) as error:
                raise node.error(f"in {deparse(node)[:200]}: {error}") from None

    def _function(self, node: Call, name: str) -> Callable[..., Any]:
        key = f"{name}()"
        if key not in self.kept:
            found = self._from_caller(name)
            if not callable(found):
                known = [*FUNCTIONS, *self._caller_names(functions=True)]
                raise node.error(
                    f'could not find function "{node.function}".'
                    + (suggestion(name, known) or " Define it in Python, or store its result.")
                )
            self.kept[key] = found
        return self.kept[key]


def _literal(value: float | str | bool) -> Value:
    if isinstance(value, str):
        return text([value])
    return (
        Logical(np.array([float(value)])) if isinstance(value, bool) else np.array([value], float)
    )


def _contrast_name(node: Node) -> Node:
    """In `C(f, contr.sum)` and `C(f, sum)` a bare name stands for the kind of contrast."""
    kinds = ("treatment", "sum", "helmert", "poly", "SAS")
    if isinstance(node, Symbol) and node.name.removeprefix("contr.") in kinds:
        return Literal(node.name)
    return node


def _is_code(value: object) -> bool:
    return callable(value) or isinstance(value, type(np))
