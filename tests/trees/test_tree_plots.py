import itertools

import matplotlib
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from rmle import plot, plotcp, prune, rpart, text

matplotlib.use("Agg")


@pytest.fixture
def tree(plants):
    yield rpart("kind ~ x + z + soil", plants)
    pyplot.close("all")


def labels(ax):
    return [label.get_text() for label in ax.texts]


def test_plot_labels_and_text_adds_the_counts(tree):
    ax = plot(tree)
    assert len(labels(ax)) == len(tree.frame)
    assert {"low", "mid", "top", "soil=b, d"} <= set(labels(ax))
    assert text(tree, use_n=True, all=True, splits=False) is ax
    assert len(labels(ax)) == len(tree.frame)
    assert labels(ax)[0] == "low\n80/80/80"
    assert "soil=bd" in labels(text(tree, minlength=1))


@pytest.mark.parametrize("options", [{}, {"uniform": True, "compress": True, "branch": 0.5}])
def test_no_labels_overlap(tree, options):
    ax = text(tree, use_n=True, ax=plot(tree, **options))
    ax.figure.canvas.draw()
    boxes = [label.get_window_extent() for label in ax.texts]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_given_axes_leave_pyplot_alone(tree):
    left, right = Figure().subplots(1, 2)
    assert labels(plot(prune(tree, 1), ax=left)) == ["low"]
    assert plotcp(tree, ax=right).lines[0].get_ydata().tolist() == tree.cptable["xerror"].tolist()
    assert not pyplot.get_fignums()


def test_text_needs_its_own_tree_drawn(tree):
    with pytest.raises(ValueError, match=r"[Cc]all plot\(\)"):
        text(tree)
    plot(prune(tree, 0.2))
    with pytest.raises(ValueError, match=r"call plot\(\)"):
        text(tree)


def test_plotcp_needs_cross_validation(plants):
    with pytest.raises(ValueError, match="cross-validation"):
        plotcp(rpart("y ~ x", plants, xval=0))
