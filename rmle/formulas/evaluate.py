"""Evaluating R expressions against the data and the caller's variables, with no `eval`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from string import ascii_lowercase, ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rmle import generics
from rmle.conditions import FormulaError, listing, suggestion
from rmle.formulas.contrasts import CONTRASTS
from rmle.formulas.foreign import ForeignCall, Opaque, call_foreign
from rmle.formulas.functions import FUNCTIONS, call_function
from rmle.formulas.levels import refuse_many_numbers
from rmle.formulas.objects import column_names, is_column, member, pick_columns
from rmle.formulas.variables import Variable, constant, data_column
from rmle.language.conversion import to_value
from rmle.language.deparse import deparse
from rmle.language.nodes import Call, Literal, Node, Symbol
from rmle.language.values import Logical, Matrix, Value, text
from rmle.sources.source import Source
from rmle.sources.tables import RowOrder, Table

DEEPEST = 150

_MISSING = object()
_EMPTY = Symbol("")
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
    "letters": text(ascii_lowercase),
    "LETTERS": text(ascii_uppercase),
}
_EXTRACTORS = ("$", "[[", "[")
_FACTOR_MAKERS = ("factor", "as.factor", "ordered", "as.ordered")
_SIZES = {"nrow": 0, "NROW": 0, "ncol": 1, "NCOL": 1}
_ROW_NAMES = ("rownames", "row.names")
_ACCESSORS = {
    name: getattr(generics, name.replace(".", "_"))
    for name in ("coef", "fitted", "fitted.values", "predict", "resid", "residuals")
}
_ADVICE = {
    "&&": "For a condition on each row, write &.",
    "||": "For a condition on each row, write |.",
    "~": "An argument such as weights or subset is an expression, with no ~.",
    "lag": "R's own lag() does not shift a column; dplyr::lag(x) does.",
    "lead": "Write dplyr::lead(x).",
    "ln": "The natural logarithm is log().",
    "logit": "The logit is qlogis().",
    "s": "Penalised smooths are not supported; for a spline, write ns(x, df = 4).",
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
        if node.function in _EXTRACTORS and (part := self._extract(node, depth)) is not None:
            return part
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
        return data_column(name, value, None)

    def _variable(self, node: Symbol) -> Variable:
        name = node.name
        if not name or node.is_constant:
            return constant(_R_CONSTANTS.get(name, _R_CONSTANTS["NaN"]))
        if name in self.source.names:
            self.columns_read.add(name)
            value = self.source.sample([name]).column(name)
            return data_column(name, value, self.stream)
        if name in self.kept:
            return self._kept(name)
        if name in self.source.dropped_names:
            raise node.error(
                f"'{name}' is not in this fit, whose pickle kept only its own variables; "
                "pass data= to supply it"
            )
        found = self._from_caller(name)
        if found is not _MISSING and not _is_code(found):
            return self._adopt_at(node, name, found)
        if name in _R_VARIABLES:
            return constant(_R_VARIABLES[name])
        raise node.error(self._not_found(name))

    def _not_found(self, name: str) -> str:
        columns = list(self.source.names)
        if name in ("True", "False", "None"):
            return f"object '{name}' not found. In a formula, write TRUE, FALSE or NULL."
        if self.row_order.index is not None and name in self.row_order.index.names:
            return f"object '{name}' not found. It is the index; use data.reset_index()."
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

    def _object(self, node: Node) -> Any:
        """The Python object that `node` names, if it names one of the caller's or a part of it."""
        if isinstance(node, Symbol):
            source = self.source
            is_own = (
                node.is_constant or node.name in source.names or node.name in source.dropped_names
            )
            return _MISSING if is_own or not node.name else self._from_caller(node.name)
        if not isinstance(node, Call) or node.function not in _EXTRACTORS or len(node.args) < 2:
            return _MISSING
        owner = node.args[0]
        found = self._object(owner) if node.nesting < DEEPEST else _MISSING
        if found is _MISSING and node.function == "$" and isinstance(owner, Symbol):
            found = self._from_caller(owner.name)
            if found is _MISSING:
                raise owner.error(self._not_found(owner.name))
        if found is _MISSING or (node.function != "$" and column_names(found) is None):
            return _MISSING
        try:
            return self._part(found, node)
        except FormulaError:
            raise
        except (ValueError, TypeError) as error:
            raise node.error(str(error)) from None

    def _part(self, owner: Any, node: Call) -> Any:
        """`m$residuals`, `df$x`, `df[["x"]]`, `df[, 2]` or `df[, c("x", "z")]`."""
        key, label = node.args[-1], deparse(node.args[0])
        if node.function == "$":
            return member(owner, label, key.name if isinstance(key, Symbol) else _string(key))
        if node.args[1:-1] not in ((), (_EMPTY,)):
            raise ValueError(f"to pick rows, write {label}$column[rows], or use subset=")
        wanted = self.evaluate(key).whole()
        return owner if wanted is None else pick_columns(owner, label, wanted)

    def _extract(self, node: Call, depth: int) -> Variable | None:
        if (label := deparse(node)) in self.kept:
            return self._kept(label)
        if node.function == "[" and len(node.args) == 3 and node.args[1] != _EMPTY:
            # In `df[rows, "x"]` the column comes first, since the others need not be numbers.
            owner, rows, wanted = node.args
            columns = Call("[", (owner, _EMPTY, wanted), place=node.place)
            if (picked := self._extract(columns, depth)) is None:
                return None
            rest = (rows, _EMPTY) if isinstance(picked.value, Matrix) else (rows,)
            return self._call(Call("[", (columns, *rest), place=node.place), depth)
        found = self._object(node)
        if found is _MISSING and node.function == "$":
            raise node.error("$ is only for a data frame, a dict or a fit of the caller's")
        return None if found is _MISSING else self._adopt_at(node, label, found)

    def _adopt_at(self, node: Node, name: str, column: Any) -> Variable:
        try:
            return self.adopt(name, column)
        except (ValueError, TypeError, OverflowError) as error:
            raise node.error(str(error)) from None

    def _call(self, node: Call, depth: int) -> Variable:
        name = node.function if node.function in FUNCTIONS else node.function.rpartition("::")[2]
        if name in _ROW_NAMES and len(node.args) == 1:
            return self._row_names(node)
        if name not in FUNCTIONS:
            return self._call_python(node, name, depth)
        if name in _SIZES and len(node.args) == 1 and (size := self._frame_size(node, name)):
            return size
        # Depth 0 is that of a whole variable, all of whose labels become levels.
        deeper = depth if name in _FACTOR_MAKERS and len(node.args) == 1 else depth + 1
        arguments, labels = [], []
        for place, (tag, arg) in enumerate(zip(node.names, node.args)):
            if isinstance(arg, Symbol) and _names_a_choice(name, place, tag, arg.name):
                arg = Literal(arg.name)
            arguments.append(self.evaluate(arg, deeper))
            labels.append(tag or (arg.name if isinstance(arg, Symbol) else ""))
        with _blaming(node):
            if name == "as.character" and not depth and arguments:
                refuse_many_numbers(arguments[0].value)
            return call_function(name, arguments, node.names, labels)

    def _frame_size(self, node: Call, name: str) -> Variable | None:
        """`nrow(df)`, for a frame that need not be a matrix of numbers."""
        if (label := deparse(node)) in self.kept:
            return self._kept(label)
        shape = getattr(self._object(node.args[0]), "shape", ())
        return self.adopt(label, shape[_SIZES[name]]) if len(shape) == 2 else None

    def _row_names(self, node: Call) -> Variable:
        """`rownames(df)`: the index of a frame of the caller's, as text."""
        if (label := deparse(node)) in self.kept:
            return self._kept(label)
        frame = self._object(node.args[0])
        if not isinstance(frame, pd.DataFrame):
            raise node.error(f"{node.function}() is only for a pandas data frame of the caller's")
        return self._adopt_at(node, label, pd.Series(frame.index.map(str), frame.index))

    def _call_python(self, node: Call, name: str, depth: int) -> Variable:
        if (label := deparse(node)) in self.kept and node.args:
            return self._kept(label)
        function = self._function(node, name)
        arguments = [self._python_argument(argument, depth) for argument in node.args]
        opaque = {
            deparse(arg): argument.value
            for arg, argument in zip(node.args, arguments)
            if isinstance(argument.value, Opaque)
        }
        with _blaming(node):
            if opaque and not any(argument.columns for argument in arguments):
                # Of `fitted(m)` the values are kept, and not the whole of the other fit.
                call = ForeignCall(function, name, node.names, (False,) * len(arguments))
                return self.adopt(label, call.run(*(argument.value for argument in arguments)))
            self.kept[f"{name}()"] = function
            self.kept.update({f"({key})": value for key, value in opaque.items()})
            return call_foreign(function, name, arguments, node.names)

    def _python_argument(self, node: Node, depth: int) -> Variable:
        if isinstance(node, Symbol) and node.name not in self.kept:
            kept, found = self.kept.get(f"({deparse(node)})"), self._object(node)
            if isinstance(kept, Opaque):
                return constant(kept)
            if found is not _MISSING and not is_column(found):
                return constant(Opaque(deepcopy(found) if isinstance(found, dict) else found))
        return self.evaluate(node, depth + 1)

    def _function(self, node: Call, name: str) -> Callable[..., Any]:
        found = self.kept.get(f"{name}()") or self._from_caller(name)
        if callable(found):
            return found
        if name in _ACCESSORS:
            return _ACCESSORS[name]
        known = [*FUNCTIONS, *self._caller_names(functions=True)]
        bare = name.rpartition(".")[2]
        if name.startswith(("np.", "numpy.", "math.")) and bare in FUNCTIONS:
            known, name = [bare], bare + "."
        hint = _ADVICE.get(name) or suggestion(name, known).strip()
        raise node.error(
            f'could not find function "{node.function}". '
            + (hint or "Define it in Python, or store its result.")
        )


@contextmanager
def _blaming(node: Call) -> Iterator[None]:
    """Point any error of a function at its call."""
    try:
        with np.errstate(all="ignore"):
            yield
    except FormulaError:
        raise
    except (ValueError, TypeError, OverflowError) as error:
        raise node.error(f"in {deparse(node)[:200]}: {error}") from error.__cause__


def _string(node: Node) -> str:
    return (
        node.value if isinstance(node, Literal) and isinstance(node.value, str) else deparse(node)
    )


def _literal(value: float | str | bool) -> Value:
    if isinstance(value, str):
        return text([value])
    return (
        Logical(np.array([float(value)])) if isinstance(value, bool) else np.array([value], float)
    )


def _names_a_choice(function: str, place: int, tag: str | None, name: str) -> bool:
    """In `C(f, sum)` and `reorder(f, x, median)` a bare name stands for a way of working."""
    if function == "C":
        return place > 0 and "contr." + name.removeprefix("contr.") in CONTRASTS
    return tag == "FUN" or (function == "reorder" and place == 2 and not tag)


def _is_code(value: object) -> bool:
    return callable(value) or isinstance(value, type(np))
