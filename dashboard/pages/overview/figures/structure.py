"""The Overview's figures of a cohort's structure."""

import numpy as np
import pandas as pd

from exprism.analysis.core import variables
from exprism.analysis.core.cohort import Cohort
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.overview import OverviewResult
from exprism.analysis.overview.heatmap import GeneHeatmap
from exprism.analysis.util.colours import DIVERGING
from exprism.analysis.util.wording import counted, listed
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.crowds import thinned
from exprism.dashboard.figures.figure import NEUTRAL, PALETTE, Figure, plain_all, plot, shortened
from exprism.dashboard.figures.gene_sets import FDR_LEVEL
from exprism.dashboard.figures.samples import (
    LEGEND_ABOVE,
    Grouping,
    grouped_points,
    measured_points,
    sample_heatmap,
)


def _scatter(
    points: pd.DataFrame, titles: list[str], colour: pd.Series | None
) -> tuple[draw.Plot, pd.DataFrame]:
    """`points` has the columns sample, x and y."""
    names, x, y = (points[name].to_numpy() for name in points)
    if colour is None:
        traces = grouped_points(x, y, list(names), None)
    elif variables.is_measurement(colour):
        traces = measured_points(x, y, list(names), colour)
    else:
        groups = variables.groups(colour.to_frame(), str(colour.name))
        traces = grouped_points(x, y, list(names), (str(colour.name), groups))
    legend = {"title": None if colour is None else shortened(colour.name)}
    table = points if colour is None else pd.concat([points, colour.reset_index(drop=True)], axis=1)
    figure = plot(traces, xaxis={"title": titles[0]}, yaxis={"title": titles[1]}, legend=legend)
    return thinned(figure, len(points)), table


def pca(result: OverviewResult, axes: list[str], colour: pd.Series | None) -> Figure:
    shares = dict(zip(result.scores, result.variance_shares, strict=True))
    points = pd.concat([result.samples["sample"], result.scores[axes]], axis=1)
    if axes[0] == axes[1]:
        points.columns = ["sample", axes[0], f"{axes[1]} again"]
    figure, table = _scatter(points, [f"{axis} ({shares[axis]:.1%} of variance)" for axis in axes], colour)
    caption = (
        f"Each point is a sample, placed by its {len(result.variable_genes):,} most variable genes. Samples "
        "that lie close are alike. If the colours of a batch variable separate, so does the batch."
    )
    return Figure("Principal components", counted(len(table), "sample"), caption, table, figure)


def umap(positions: pd.DataFrame, colour: pd.Series | None) -> Figure:
    figure, table = _scatter(positions, ["UMAP 1", "UMAP 2"], colour)
    caption = (
        "Neighbours here are alike in expression. The sizes of clusters and the gaps between them mean "
        "little, and UMAP can break a smooth trend into islands, so check a cluster against the principal "
        "components."
    )
    return Figure("UMAP", counted(len(table), "sample"), caption, table, figure)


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


def associations(title: str, table: pd.DataFrame, n_samples: int, advice: str) -> Figure:
    """`table` is an `association_table`: `first` goes down the side and `second` along the bottom."""
    rows, columns = table["first"].unique(), table["second"].unique()
    strength, fdr = (
        table.pivot(index="first", columns="second", values=name).loc[rows, columns].to_numpy(float)
        for name in ("strength", "fdr")
    )
    heatmap = draw.heatmap(
        z=100 * strength,
        text=np.where(fdr < FDR_LEVEL, np.char.mod("%.0f", 100 * strength), ""),
        texttemplate="%{text}",
        hovertext=np.where(np.isnan(fdr), "not tested", np.char.mod("FDR %.2g", fdr)),
        hovertemplate="%{z:.1f}%, %{hovertext}<extra></extra>",
        hoverongaps=False,
        zmin=0,
        zmax=100,
        colorscale=[[0, "#F1F4F8"], [0.15, "#A9CCE5"], [0.5, "#3C86BF"], [1, "#08306B"]],
        colorbar={"title": "Variation shared (%)"},
    )
    x_axis, y_axis = (
        {
            "tickvals": list(range(len(names))),
            "ticktext": [shortened(name, 18) for name in names],
            "showline": False,
            "ticks": "",
        }
        for names in (columns, rows)
    )
    caption = (
        "The share of variation that each pair has in common, beyond what shuffled labels give. A number "
        f"marks an FDR below {FDR_LEVEL:.0%}. {advice}"
    )
    if (np.isnan(fdr) & np.isfinite(strength)).any():
        caption += " Groups that were found in the expression data are not tested against expression."
    figure = plot([heatmap], xaxis=x_axis, yaxis={**y_axis, "autorange": "reversed"})
    shape = (0.12 + 0.03 * max(len(rows), 4), 183) if len(columns) > 15 else (0.8, 89)
    return Figure(
        title, counted(n_samples, "sample"), caption, table, figure, max(90 + 26 * len(rows), 240), *shape
    )


def gene_heatmap(
    cohort: Cohort, drawn: GeneHeatmap, grouping: Grouping | None, title: str, unknown: list[str]
) -> Figure:
    names, symbols = list(cohort.samples.index), labels(cohort.genes).to_numpy()
    genes = plain_all(symbols[drawn.genes])
    heatmap = draw.heatmap(
        z=drawn.z_scores.astype(np.float32),
        zmin=-3,
        zmax=3,
        colorscale=DIVERGING,
        colorbar={"title": "Standard deviations from the gene’s mean"},
        hovertemplate="%{y}: %{z:.2f}<extra></extra>",
    )
    y_axis = {"tickvals": list(range(len(genes))), "ticktext": genes}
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
    figure = sample_heatmap(heatmap, names, drawn.samples, grouping, y_axis)
    height = max(120 + 15 * len(genes), 360)
    return Figure(title, n, caption, table, figure, height, max(0.15 + len(genes) / 60, 0.45), 183)
