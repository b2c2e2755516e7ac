"""R's listing of a tree, and of its complexity table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rmle.formatting import (
    format_number,
    format_numbers,
    matrix_text,
    signif,
    sort_text,
    vector_text,
)
from rmle.generics import render
from rmle.trees.control import finite_number
from rmle.trees.fit import Rpart, level_sides
from rmle.trees.fitting import checked
from rmle.trees.inputs import Variable
from rmle.trees.nodes import LEFT, RIGHT, Split

DIGITS = 7
CALL_WIDTH = 70
# From this many classes, R shortens each probability to two digits.
_MANY_CLASSES = 5


def condition(
    split: Split,
    variable: Variable,
    side: int,
    digits: int,
    levels: Sequence[str] = (),
    sep: str = ",",
) -> str:
    """What holds of the rows sent to `side`, as in `x< 2.5` or `f=a,b`, with `levels` as names."""
    if variable.levels:
        chosen = np.flatnonzero(level_sides(split, variable) == side).tolist()
        return f"{variable.name}={sep.join((levels or variable.levels)[i] for i in chosen)}"
    return f"{variable.name}{'< ' if side == split.side_below else '>='}{short(split.cut, digits)}"


def short(number: float, digits: int) -> str:
    """One number on its own, with no trailing zeros."""
    return f"{number:.{digits}g}"


def significant(values: ArrayLike, digits: int) -> list[str]:
    """A column of numbers, each rounded to `digits` before they are given one layout."""
    return format_numbers(signif(values, digits), max(digits, DIGITS))


def shown_classes(tree: Rpart) -> int:
    """How many classes R lists: it leaves out the unused levels at the end."""
    return int(tree.response.y.max()) + 1


def rows_line(tree: Rpart) -> str:
    omitted = tree.sample.frame.n_missing
    if not omitted:
        return f"n= {tree.root.n} "
    return (
        f"n={tree.root.n} ({omitted} observation{'s' * (omitted > 1)} deleted due to missingness)"
    )


@render.register
def _tree_text(tree: Rpart) -> str:
    labels = {1: "root"}
    for node in tree.nodes:
        for child, side in zip(node.children, (LEFT, RIGHT)):
            split = node.primaries[0]
            labels[child.number] = condition(
                split, tree.sample.variables[split.variable], side, DIGITS
            )
    columns = zip(
        tree.nodes,
        format_numbers(tree.numbers),
        significant([node.risk for node in tree.nodes], DIGITS),
        _class_texts(tree) if tree.method == "class" else significant(tree.values, DIGITS),
    )
    lines = [
        f"{'  ' * node.depth}{number}) {labels[node.number]} {node.n} {risk} {value} "
        + (" " if node.children else "*")
        for node, number, risk, value in columns
    ]
    key = "loss, yval, (yprob)" if tree.method == "class" else "deviance, yval"
    heading = [rows_line(tree), "", f"node), split, n, {key}", "      * denotes terminal node", ""]
    return "\n".join(heading + lines)


def _class_texts(tree: Rpart) -> list[str]:
    probabilities = tree.probabilities[:, : shown_classes(tree)]
    if probabilities.shape[1] < _MANY_CLASSES:
        cells = format_numbers(probabilities.ravel(), DIGITS, nsmall=DIGITS)
    else:
        cells = [short(probability, 2) for probability in probabilities.ravel()]
    return [
        f"{tree.classes[int(node.value)]} ({' '.join(row)})"
        for node, row in zip(tree.nodes, np.reshape(cells, probabilities.shape))
    ]


def cp_table_text(tree: Rpart, digits: int) -> str:
    return matrix_text(tree.cptable.astype(float), digits=digits, na_print="NaN")


@dataclass(frozen=True, slots=True, eq=False)
class PrintedTable:
    """What `printcp` has printed: `str` gives the text again and `to_frame()` the table.

    Like the invisible value in R, it shows nothing at the prompt or in a notebook.
    """

    text: str
    table: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """The complexity table."""
        return self.table.copy()

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return ""

    def _ipython_display_(self) -> None:
        """Display nothing."""


def printcp(x: Rpart, digits: int = 5) -> PrintedTable:
    """Print the variables that a tree uses, the error at its root, and its complexity table."""
    root, digits = checked("printcp", x).root, int(finite_number("digits", digits))
    used = {x.sample.variables[n.primaries[0].variable].name for n in x.nodes if n.children}
    risk, mean_risk = format_number(root.risk, digits), format_number(root.risk / root.n, digits)
    lines = [
        "",
        "Classification tree:" if x.method == "class" else "Regression tree:",
        *x.call.lines(CALL_WIDTH),
        "",
        "Variables actually used in tree construction:",
        vector_text(sort_text(used), quote=False) if used else "character(0)",
        "",
        f"Root node error: {risk}/{root.n} = {mean_risk}",
        "",
        rows_line(x),
        "",
        cp_table_text(x, digits),
    ]
    print(text := "\n".join(lines))
    return PrintedTable(text, x.cptable)
