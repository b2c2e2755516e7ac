"""A fitted tree, with R's components."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats, Integers
from rmle.formatting import collation_key
from rmle.generics import Abbreviated, Printed
from rmle.language.calls import ModelCall
from rmle.trees.control import RpartControl
from rmle.trees.inputs import Sample, Variable
from rmle.trees.nodes import Node, Sides, Split
from rmle.trees.responses import Classification, Response
from rmle.trees.sweeps import total

LEAF = "<leaf>"


@dataclass(frozen=True, eq=False, repr=False)
class Rpart(Printed, Abbreviated):
    """What `rpart` returns. It prints as R's listing of the nodes.

    Attributes:
        call: The call, as R would show it.
        control: The settings that were used.
        cptable: One row for each pruning of the tree: `CP`, `nsplit`, `rel error` and, after
            cross-validation, `xerror` and `xstd`. Errors are relative to the root's.
        classes: The names of a classification's classes; empty for a regression.
    """

    call: ModelCall
    control: RpartControl
    cptable: pd.DataFrame
    classes: tuple[str, ...]
    root: Node
    sample: Sample
    response: Response
    # By row: the number of the node in which it ended before any pruning.
    reached: Integers
    # The arguments of `rpart`, other than the formula, for `update`.
    arguments: Mapping[str, Any]

    @property
    def method(self) -> str:
        """`"class"` for a classification tree and `"anova"` for a regression tree."""
        return "class" if isinstance(self.response, Classification) else "anova"

    @property
    def parms(self) -> dict[str, Any] | None:
        """A classification's `prior`, `loss` and `split`: 1 for Gini, 2 for information."""
        if not isinstance(response := self.response, Classification):
            return None
        prior, loss = response.prior.copy(), response.loss.copy()
        return {"prior": prior, "loss": loss, "split": 1 + response.information}

    @property
    def y(self) -> pd.Series:
        """The response; for a classification, the number of the class, from 1."""
        y = self.response.y
        return self.sample.by_row(y.astype(int) + 1 if self.classes else y.copy())

    @property
    def where(self) -> pd.Series:
        """For each fitted row, the row of `frame`, counted from 1, of the node where it ends."""
        return self.sample.by_row(self.positions(self.reached) + 1)

    @property
    def frame(self) -> pd.DataFrame:
        """One row for each node, labelled by its number. R's matrix `yval2` is `.yval2`."""
        nodes, variables = self.nodes, self.sample.variables
        columns = {
            "var": [variables[n.primaries[0].variable].name if n.children else LEAF for n in nodes],
            "n": [node.n for node in nodes],
            "wt": [node.weight for node in nodes],
            "dev": [node.risk for node in nodes],
            "yval": self.values + (self.method == "class"),
            "complexity": [self.cp_of(node) for node in nodes],
            "ncompete": [len(node.primaries[1:]) for node in nodes],
            "nsurrogate": [len(node.surrogates) for node in nodes],
        }
        return pd.DataFrame(columns, self.numbers)

    @property
    def yval2(self) -> Floats | None:
        """By node: the class, each class's weight and probability, and the node's probability."""
        if self.method != "class":
            return None
        parts = self.values + 1, self.class_weights, self.probabilities, self.node_probabilities
        return np.column_stack(parts)

    @property
    def splits(self) -> pd.DataFrame:
        """Every primary, competing and surrogate split, node by node."""
        in_csplit = {split: row for row, split in enumerate(self._factor_splits, 1)}
        rows, names = [], []
        for split in self._all_splits:
            variable = self.sample.variables[split.variable]
            ncat = len(variable.levels) or split.side_below
            index = in_csplit.get(split, split.cut)
            rows.append((split.count, ncat, split.improve, index, split.adjusted))
            names.append(variable.name)
        return pd.DataFrame(rows, names, ["count", "ncat", "improve", "index", "adj"], dtype=float)

    @property
    def csplit(self) -> Integers | None:
        """A row for each split on a factor: a level goes left (1), right (3) or was absent (2)."""
        if not self._factor_splits:
            return None
        width = max(len(variable.levels) for variable in self.sample.variables)
        table = np.full((len(self._factor_splits), width), 2)
        for row, split in zip(table, self._factor_splits):
            sides = level_sides(split, self.sample.variables[split.variable])
            row[: len(sides)] += sides
        return table

    @property
    def variable_importance(self) -> pd.Series | None:
        """What each variable improves as a primary split, and in part as a surrogate."""
        inner = [node for node in self.nodes if node.children]
        gains = [n.primaries[0].improve * (n.risk if self.method == "anova" else 1) for n in inner]
        credits = [(node.primaries[0], gain) for node, gain in zip(inner, gains)]
        credits += [(s, g * s.adjusted) for node, g in zip(inner, gains) for s in node.surrogates]
        totals: dict[str, float] = {}
        for split, credit in credits:
            name = self.sample.variables[split.variable].name
            totals[name] = totals.get(name, 0.0) + credit
        ranked = sorted(totals.items(), key=lambda item: (-item[1], collation_key(item[0])))
        return pd.Series(dict(ranked)) if ranked else None

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(self.root.walk())

    @cached_property
    def numbers(self) -> Integers:
        return np.array([node.number for node in self.nodes])

    @cached_property
    def values(self) -> Floats:
        return np.array([node.value for node in self.nodes])

    @cached_property
    def class_weights(self) -> Floats:
        return np.array([node.class_weights for node in self.nodes])

    @cached_property
    def probabilities(self) -> Floats:
        assert isinstance(self.response, Classification)
        # In this order of operations, a probability such as 1/16 rounds as it does in R.
        whole = self.class_weights[0]
        scaled = self.class_weights * (self.response.prior / np.where(whole > 0, whole, 1))
        return scaled / np.array([[math.fsum(row)] for row in scaled])

    @cached_property
    def node_probabilities(self) -> Floats:
        assert isinstance(self.response, Classification)
        under_prior = total(self.class_weights * self.response.risk_scale)[:, 0]
        return np.minimum(under_prior / self.root.weight, 1)

    def cp_of(self, node: Node) -> float:
        """A node's complexity on the scale of `cp`."""
        return node.complexity * relative_scale(self.root)

    def positions(self, numbers: Integers) -> Integers:
        """Where each node is in `nodes`; for one that was pruned away, where its ancestor is."""
        known = pd.Index(self.numbers)
        while (lost := (positions := known.get_indexer(numbers)) < 0).any():
            numbers = numbers >> lost
        return positions

    @cached_property
    def _all_splits(self) -> list[Split]:
        return [split for node in self.nodes for split in (*node.primaries, *node.surrogates)]

    @cached_property
    def _factor_splits(self) -> list[Split]:
        on_factors = [s for s in self._all_splits if self.sample.variables[s.variable].levels]
        return sorted(on_factors, key=lambda split: split.level_sides is None)


def relative_scale(root: Node) -> float:
    """What turns a risk into a share of the root's. NaN for a constant response."""
    return 1 / root.risk if root.risk else np.nan


def level_sides(split: Split, variable: Variable) -> Sides:
    """The side of each level of a factor, ordered or not."""
    if split.level_sides is not None:
        return split.level_sides
    below = np.arange(1, len(variable.levels) + 1) <= split.cut
    return np.where(below, split.side_below, -split.side_below).astype(np.int8)
