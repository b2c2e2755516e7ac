"""Drawing a tree, labelling it, and drawing its cross-validated error."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from string import ascii_letters
from typing import TYPE_CHECKING, Any

import numpy as np

from rmle.arrays import Floats
from rmle.conditions import match_arg, refuse_unsupported
from rmle.generics import plot
from rmle.plots.axes import current_axes, label_axes, new_axes
from rmle.trees.fit import Rpart
from rmle.trees.fitting import checked
from rmle.trees.layout import node_heights, node_places
from rmle.trees.nodes import LEFT, Node
from rmle.trees.printing import condition, short, shown_classes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Marks the labels, so that `text` can replace them.
_LABEL = "rpart-label"
_FONT_SIZE, _SMALLEST_FONT = 10.0, 4.0
# The width of a character and the height of a line, as multiples of the font size.
_CHARACTER, _LINE = 0.62, 1.25
_WRAP = 24


@plot.register(Rpart)
def _plot(
    x: Rpart,
    uniform: bool = False,
    branch: float = 1,
    compress: bool = False,
    *,
    margin: float = 0,
    minbranch: float = 0.3,
    main: str | None = None,
    ax: Axes | None = None,
    **others: Any,
) -> Axes:
    refuse_unsupported("plot", others)
    if not 0 <= branch <= 1:
        raise ValueError(f"'branch' must be from 0, for V shapes, to 1, for square ones: {branch}")
    across, up = node_places(x.root, compress), node_heights(x.root, uniform, minbranch)
    ax = new_axes(ax, _figure_size(x, across, up))
    lines = []
    for node in x.nodes:
        for child in node.children:
            start, end = across[node.number], across[child.number]
            shoulder, top = start + branch * (end - start), up[node.number]
            lines += [(start, top), (shoulder, top), (end, up[child.number]), (np.nan, np.nan)]
    ax.plot(*np.reshape(lines, (-1, 2)).T, color="0.35", linewidth=1)
    points = np.array([(across[number], up[number]) for number in x.numbers])
    ax.plot(*points.T, visible=False, label=_signature(x))
    side = 0.6 + margin * np.ptp(points[:, 0])
    ax.set_xlim(points[:, 0].min() - side, points[:, 0].max() + side)
    ax.set_ylim(-0.12 - margin, 1.08 + margin)
    ax.set_axis_off()
    label_axes(ax, main)
    return text(x, ax=ax)


def _signature(tree: Rpart) -> str:
    """Tells one tree's drawing from another's. The underscore keeps it out of legends."""
    return f"_{hash(tuple((node.number, node.n) for node in tree.nodes))}"


def _figure_size(tree: Rpart, across: dict[int, float], up: dict[int, float]) -> Floats:
    """Inches enough for every label, counts included, at the full font size."""
    leaves = [_value_label(tree, node, 4, True) for node in tree.nodes if not node.children]
    splits = [_split_label(tree, node, 4, 0) for node in tree.nodes if node.children]
    columns = max(across.values()) - min(across.values()) + 1.2
    drops = [up[n.number] - up[n.children[0].number] for n in tree.nodes if n.children]
    tallest = max((label.count("\n") + 2 for label in splits), default=0)
    size = columns * _column_width(leaves, splits), 1.2 * tallest * _LINE / min(drops, default=1)
    return np.clip(np.array(size) * _FONT_SIZE / 72 + 0.2, (6.4, 4.8), (30, 9))


def _column_width(leaves: Sequence[str], splits: Sequence[str]) -> float:
    """The room that each leaf needs, in font sizes. A split has that of nearly two leaves."""

    def widest(labels: Sequence[str]) -> int:
        return max((len(line) for label in labels for line in label.split("\n")), default=0)

    return (max(widest(leaves), widest(splits) / 1.6) + 1) * _CHARACTER


def text(
    x: Rpart,
    splits: bool = True,
    *,
    all: bool = False,
    pretty: int | None = None,
    digits: int = 4,
    use_n: bool = False,
    minlength: int = 0,
    cex: float = 1,
    xpd: bool | None = True,
    ax: Axes | None = None,
    **others: Any,
) -> Axes:
    """Label the tree that `plot` has drawn, in place of the labels that it has.

    Args:
        x: The tree.
        splits: Whether to show each split. Rows that meet its condition go left.
        all: Whether inner nodes show their values as the leaves do.
        pretty: R's older form of `minlength`: 0 for whole names and `True` for four letters.
        digits: The significant digits of numbers.
        use_n: Whether to add the number of rows, for a classification that of each class.
        minlength: 0 names a factor's levels in full, 1 by the letters a, b, c, and a larger
            number by that many characters, or as many more as tell them apart.
        cex: A factor for the size of the font.
        xpd: Whether labels may reach beyond the axes.
        ax: The axes that hold the tree; by default the current ones.
    """
    refuse_unsupported("text", others)
    signature = _signature(checked("text", x))
    ax = current_axes("text", ax)
    drawn = [line for line in ax.lines if line.get_label() == signature]
    if not drawn:
        raise ValueError("this tree has not been drawn there: call plot() on it first, or pass ax=")
    if pretty is not None:
        minlength = 4 if pretty is True else int(pretty)
    for old in [label for label in ax.texts if label.get_gid() == _LABEL]:
        old.remove()
    above = {n: _split_label(x, n, digits, minlength) for n in x.nodes if splits and n.children}
    below = {n: _value_label(x, n, digits, use_n) for n in x.nodes if all or not n.children}
    column = ax.bbox.width * 72 / ax.figure.dpi / np.ptp(ax.get_xlim())
    fitting = column / _column_width([*below.values()], [*above.values()])
    style: dict[str, Any] = {
        "textcoords": "offset points",
        "fontsize": cex * float(np.clip(fitting, _SMALLEST_FONT, _FONT_SIZE)),
        "bbox": {"facecolor": "white", "edgecolor": "none", "pad": 1},
        "horizontalalignment": "center",
        "parse_math": False,
        "clip_on": xpd is False,
        "gid": _LABEL,
    }
    for node, (across, up) in zip(x.nodes, np.asarray(drawn[-1].get_xydata())):
        if node in above:
            ax.annotate(above[node], (across, up), (0, 3), verticalalignment="bottom", **style)
        if node in below:
            ax.annotate(below[node], (across, up), (0, -3), verticalalignment="top", **style)
    return ax


def _split_label(tree: Rpart, node: Node, digits: int, minlength: int) -> str:
    split = node.primaries[0]
    variable = tree.sample.variables[split.variable]
    names = _shortened(variable.levels, minlength)
    label = condition(split, variable, LEFT, digits, names, "" if minlength == 1 else ", ")
    if not variable.levels:
        return label
    return textwrap.fill(label, _WRAP, break_long_words=False, max_lines=4, placeholder=" ...")


def _shortened(levels: Sequence[str], minlength: int) -> Sequence[str]:
    if minlength == 1:
        if len(levels) > len(ascii_letters):
            raise ValueError(f"{len(levels)} levels are more than the letters; use minlength=0")
        return ascii_letters
    for length in range(minlength, max(map(len, levels), default=0)) if minlength else ():
        if len(set(short := [level[:length] for level in levels])) == len(levels):
            return short
    return levels


def _value_label(tree: Rpart, node: Node, digits: int, use_n: bool) -> str:
    if node.class_weights is None:
        value, counts = short(node.value, digits), f"n={node.n}"
    else:
        value = tree.classes[int(node.value)]
        weights = node.class_weights[: shown_classes(tree)]
        counts = "/".join(f"{w:.0f}" if w.is_integer() else short(w, digits) for w in weights)
    return f"{value}\n{counts}" if use_n else value


def plotcp(x: Rpart, minline: bool = True, *, upper: str = "size", ax: Axes | None = None) -> Axes:
    """Draw the cross-validated error of each pruning, with bars of one standard error.

    Args:
        x: A tree that was fitted with cross-validation.
        minline: Whether to draw a line one standard error above the lowest error. The leftmost
            point under it is the usual choice of `cp`.
        upper: What the top axis counts: `"size"` (leaves), `"splits"` or `"none"`.
        ax: The axes to draw in; by default those of a new figure.
    """
    table, upper = (
        checked("plotcp", x).cptable,
        match_arg("upper", upper, ("size", "splits", "none")),
    )
    if "xerror" not in table:
        raise ValueError("'cptable' does not contain cross-validation results: refit with xval=10")
    ax = new_axes(ax)
    cp, error, spread = (table[name].to_numpy() for name in ("CP", "xerror", "xstd"))
    places = np.arange(1, len(cp) + 1)
    ax.errorbar(places, error, spread, color="black", marker="o", markerfacecolor="white", lw=1)
    if minline:
        ax.axhline((error + spread)[error.argmin()], color="black", linestyle=":", linewidth=1)
    typical = ["Inf", *(short(v, 2) for v in np.sqrt(np.maximum(cp[:-1] * cp[1:], 0)))]
    ticks = slice(None, None, 1 + len(cp) // 10)
    ax.set_xticks(places[ticks], typical[ticks])
    ax.set(xlabel="cp", ylabel="X-val Relative Error")
    if upper != "none":
        top = ax.secondary_xaxis("top")
        top.set_xticks(places[ticks], (table["nsplit"] + (upper == "size")).astype(str)[ticks])
        top.set_xlabel("size of tree" if upper == "size" else "number of splits")
    return ax
