"""The Overview's figures of a cohort's structure."""

from dataclasses import replace

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.overview import OverviewResult
from exprism.analysis.overview.heatmap import GeneHeatmap
from exprism.analysis.util.wording import counted, listed
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.embeddings import scatter
from exprism.dashboard.figures.figure import NEUTRAL, PALETTE, Figure, plain_all, plot
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.figures.samples import LEGEND_ABOVE, sample_heatmap


def components(
    names: pd.Series,
    scores: pd.DataFrame,
    variance_shares: Array,
    axes: list[str],
    colour: pd.Series | None,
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
    result: OverviewResult, axes: list[str], colour: pd.Series | None, shape: Grouping | None, labelled: bool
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


def gene_heatmap(
    cohort: Cohort, drawn: GeneHeatmap, grouping: Grouping | None, title: str, unknown: list[str]
) -> Figure:
    names, symbols = list(cohort.samples.index), labels(cohort.genes).to_numpy()
    genes = plain_all(symbols[drawn.genes])
    heatmap = draw.z_score_heatmap(drawn.z_scores.astype(np.float32), "gene")
    values = pd.DataFrame(drawn.z_scores, columns=[names[i] for i in drawn.samples])
    table = pd.concat(
        [cohort.genes.iloc[drawn.genes][["gene", "symbol"]].reset_index(drop=True), values], axis=1
    )
    caption = "Log expression, standardised for each gene. Ward’s clustering orders both genes and samples."
    if unknown:
        caption += f" Not in this cohort: {listed(unknown, 15)}."
    if len(drawn.constant):
        caption += f" Left out, as they do not vary: {listed(symbols[drawn.constant], 15)}."
    if len(drawn.samples) < len(names):
        caption += f" It shows {len(drawn.samples):,} samples, taken at even steps."
    n = f"{counted(len(genes), 'gene')}, {counted(len(drawn.samples), 'sample')}"
    figure = sample_heatmap(heatmap, names, drawn.samples, grouping, draw.labelled_axis(genes))
    height = max(120 + 15 * len(genes), 360)
    return Figure(title, n, caption, table, figure, height, max(0.15 + len(genes) / 60, 0.45), 183)
