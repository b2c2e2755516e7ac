"""`summary` of a tree: every node with its competing and surrogate splits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rmle import formatting
from rmle.conditions import refuse_unsupported
from rmle.formatting import display_width, format_numbers, pad_right, vector_text
from rmle.generics import Printed, render, summary
from rmle.trees.control import finite_number
from rmle.trees.fit import Rpart, level_sides
from rmle.trees.nodes import LEFT, Node, Split
from rmle.trees.printing import (
    CALL_WIDTH,
    DIGITS,
    cp_table_text,
    rows_line,
    short,
    shown_classes,
    significant,
)

# R aligns the rules of a node only if all are narrower than this.
_WIDE_RULE = 25


@dataclass(frozen=True, eq=False, repr=False)
class RpartSummary(Printed):
    """The long listing of a tree. As in R, it has all the components of the tree."""

    tree: Rpart
    cp: float
    digits: int

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "tree":
            raise AttributeError(name)
        return getattr(self.tree, name)


@summary.register
def _summary(object: Rpart, cp: float = 0, digits: int = DIGITS, **others: Any) -> RpartSummary:
    refuse_unsupported("summary", others)
    return RpartSummary(object, finite_number("cp", cp), int(finite_number("digits", digits)))


@render.register
def _summary_text(listing: RpartSummary) -> str:
    tree, cp, digits = listing.tree, listing.cp, listing.digits
    lines = ["Call:", *tree.call.lines(CALL_WIDTH), "  " + rows_line(tree), ""]
    lines.append(cp_table_text(tree, digits))
    if (importance := tree.variable_importance) is not None:
        percent = (100 * importance / importance.sum()).round()
        lines += ["", "Variable importance", vector_text(percent[percent > 0])]
    opened = {node.number for node in tree.nodes if node.children and tree.cp_of(node) > cp}
    places = [at for at in np.argsort(tree.numbers) if at == 0 or tree.numbers[at] // 2 in opened]
    describe = _class_descriptions if tree.method == "class" else _mean_descriptions
    rules = _rules(tree, digits)
    for place, description in zip(places, describe(tree, places, digits)):
        node = tree.nodes[place]
        heading = f"Node number {node.number}: {node.n} observations"
        if node.children and tree.cp_of(node) >= cp:
            heading += f",    complexity param={significant([tree.cp_of(node)], digits)[0]}"
        lines += ["", heading, description]
        if node.number in opened:
            lines += _split_lines(tree, node, rules, digits)
    return "\n".join([*lines, ""])


def _mean_descriptions(tree: Rpart, places: list[int], digits: int) -> Iterator[str]:
    for node in (tree.nodes[place] for place in places):
        mean, error = short(node.value, digits), short(node.risk / node.weight, digits)
        yield f"  mean={mean}, MSE={error} "


def _class_descriptions(tree: Rpart, places: list[int], digits: int) -> Iterator[str]:
    names = _aligned(tree.classes[int(tree.values[place])] for place in places)
    size = shown_classes(tree)
    for place, name in zip(places, names):
        chance = tree.node_probabilities[place]
        loss = tree.nodes[place].risk / (tree.root.weight * chance)
        counts = " ".join(f"{weight:5g}" for weight in tree.class_weights[place, :size])
        shares = " ".join(f"{share:5.3f}" for share in tree.probabilities[place, :size])
        yield (
            f"  predicted class={name}  expected loss={short(loss, digits)}"
            f"  P(node) ={short(chance, digits)}\n"
            f"    class counts: {counts}\n   probabilities: {shares} "
        )


def _rules(tree: Rpart, digits: int) -> dict[Split, str]:
    """Each split in words. The cut points are aligned over the whole tree."""
    rules, cuts = {}, {}
    for node in tree.nodes:
        for split in (*node.primaries, *node.surrogates):
            variable = tree.sample.variables[split.variable]
            if variable.levels:
                letters = "".join("L-R"[side - LEFT] for side in level_sides(split, variable))
                rules[split] = f"splits as  {letters},"
            else:
                cuts[split] = f"< {significant([split.cut], digits)[0]}"
    for split, cut in zip(cuts, _aligned(cuts.values())):
        rules[split] = cut + (" to the left, " if split.side_below == LEFT else " to the right,")
    return rules


def _split_lines(tree: Rpart, node: Node, rules: dict[Split, str], digits: int) -> Iterator[str]:
    def openings(splits: tuple[Split, ...]) -> list[str]:
        names = _aligned(tree.sample.variables[split.variable].name for split in splits)
        texts = [rules[split] for split in splits]
        if all(len(text) < _WIDE_RULE for text in texts):
            texts = _aligned(texts)
        return [f"      {name} {text}" for name, text in zip(names, texts)]

    left, right = node.children
    sons = f"  left son={left.number} ({left.n} obs) right son={right.number} ({right.n} obs)"
    if staying := node.n - left.n - right.n:
        sons += ", 1 observation remains" if staying == 1 else f", {staying} observations remain"
    yield sons
    yield "  Primary splits:"
    improvements = significant([split.improve for split in node.primaries], digits)
    for split, opening, improve in zip(node.primaries, openings(node.primaries), improvements):
        yield f"{opening} improve={improve}, ({node.n - split.count} missing)"
    if surrogates := node.surrogates:
        yield "  Surrogate splits:"
        agreements = format_numbers(formatting.round([split.improve for split in surrogates], 3))
        adjusted = format_numbers(formatting.round([split.adjusted for split in surrogates], 3))
        for split, opening, agree, adj in zip(
            surrogates, openings(surrogates), agreements, adjusted
        ):
            yield f"{opening} agree={agree}, adj={adj}, ({split.count} split)"


def _aligned(texts: Iterable[str]) -> list[str]:
    listed = list(texts)
    width = max(map(display_width, listed), default=0)
    return [pad_right(text, width) for text in listed]
