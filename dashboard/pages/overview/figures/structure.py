"""The Overview's figures of a cohort's structure."""

from dataclasses import replace

import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.overview import OverviewResult
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.embeddings import scatter
from exprism.dashboard.figures.figure import NEUTRAL, PALETTE, Figure, plot
from exprism.dashboard.figures.grouping import Colouring, Grouping
from exprism.dashboard.figures.samples import LEGEND_ABOVE


def components(
    names: pd.Series,
    scores: pd.DataFrame,
    variance_shares: Array,
    axes: list[str],
    colour: Colouring | None,
    shape: Grouping | None,
    labelled: bool,
) -> Figure:
    """Without a caption."""
    shares = dict(zip(scores, variance_shares, strict=True))
    points = pd.concat([names, scores[axes]], axis=1)
    if axes[0] == axes[1]:
        points.columns = ["sample", axes[0], f"{axes[1]} again"]
    titles = [f"{axis} ({shares[axis]:.1%} of variance)" for axis in axes]
    figure, table = scatter(points, titles, colour, shape, labelled)
    return Figure("Principal components", counted(len(table), "sample"), "", table, figure)


def pca(
    result: OverviewResult, axes: list[str], colour: Colouring | None, shape: Grouping | None, labelled: bool
) -> Figure:
    caption = (
        f"Each point is a sample, placed by its {len(result.variable_genes):,} most variable genes. Samples "
        "that lie close are alike. If the batches lie apart, there is a batch effect."
    )
    own = result.samples["sample"], result.scores, result.variance_shares
    return replace(components(*own, axes, colour, shape, labelled), caption=caption)


def variance(result: OverviewResult) -> Figure:
    names, real, shuffled = list(result.scores), result.variance_shares, result.shuffled_shares
    table = pd.DataFrame({"component": names, "share": real, "shuffled_share": shuffled})
    traces = [
        draw.bar(x=names, y=100 * real, name="this cohort", marker={"color": PALETTE[0]}),
        draw.bar(x=names, y=100 * shuffled, name="each gene shuffled", marker={"color": NEUTRAL}),
    ]
    figure = plot(
        traces, yaxis={"title": "Variance explained (%)", "hoverformat": ".1f"}, legend=LEGEND_ABOVE
    )
    caption = (
        "The grey bars come from the same genes, each shuffled across the samples. A component that is no "
        "taller than its grey bar cannot be told from noise."
    )
    return Figure(
        "Variance by component", counted(len(result.samples), "sample"), caption, table, figure, 300, 0.6
    )
