"""A confusion matrix."""

from collections.abc import Sequence

from exprism.analysis.core import Array
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import plot, shortened


def confusion_plot(counts: Array, true: Sequence[str], predicted: Sequence[str]) -> draw.Plot:
    """Each cell is coloured by its share of its row."""
    heatmap = draw.count_heatmap(
        z=counts / counts.sum(axis=1, keepdims=True),
        text=counts,
        texttemplate="%{text}",
        zmax=1,
        hovertemplate="%{z:.0%} of the row<extra></extra>",
    )
    x_axis, y_axis = (
        draw.labelled_axis([shortened(name, 16) for name in names], title=title)
        for names, title in ((predicted, "Predicted"), (true, "True"))
    )
    return plot([heatmap], **draw.matrix_axes(x_axis, y_axis))
