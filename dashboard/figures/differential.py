"""Figures of a two-group comparison."""

import numpy as np
import plotly.graph_objects as go

from exprism.analysis.differential import TEST_TITLES, DifferentialResult
from exprism.analysis.genes.identifiers import labels
from exprism.dashboard.figures.figure import NEUTRAL, PALETTE, Figure, plain_all, plot, shortened
from exprism.dashboard.figures.gene_sets import FDR_LEVEL
from exprism.dashboard.figures.samples import LEGEND_ABOVE

_DOTS_ALONG_A_SIDE = 130
_SMALLEST_P = 1e-300
LABELLED = 10


def compared(result: DifferentialResult) -> str:
    return f"{result.n_case} against {result.n_control} samples"


def volcano(result: DifferentialResult) -> Figure:
    genes, (case, control) = (
        result.genes.dropna(subset="p_value"),
        (result.settings.case, result.settings.control),
    )
    x, y = genes["log2_fold_change"].to_numpy(), -np.log10(genes["p_value"].to_numpy(float).clip(_SMALLEST_P))
    found, names = (genes["fdr"] < FDR_LEVEL).to_numpy(), np.array(plain_all(labels(genes)))
    places = np.c_[x / (np.ptp(x) or 1), y / (np.ptp(y) or 1)]
    # Of the genes that would share a dot, only the first is drawn: 30,000 shapes would slow any viewer.
    drawn = np.zeros(len(genes), bool)
    drawn[np.unique(np.c_[(places * _DOTS_ALONG_A_SIDE).round(), found], axis=0, return_index=True)[1]] = True
    sides = (
        (~found, f"FDR {FDR_LEVEL:.0%} or more", NEUTRAL),
        (found & (x < 0), f"lower ({(found & (x < 0)).sum():,})", PALETTE[0]),
        (found & (x > 0), f"higher ({(found & (x > 0)).sum():,})", PALETTE[5]),
    )
    traces = [
        go.Scatter(
            x=x[rows & drawn],
            y=y[rows & drawn],
            name=name,
            mode="markers",
            marker={"color": colour, "size": 4},
            hovertext=names[rows & drawn],
            hoverinfo="text",
        )
        for rows, name, colour in sides
    ]
    named: list[int] = []
    for gene in np.flatnonzero(found)[:100]:
        if len(named) < LABELLED and (np.abs(places[named] - places[gene]) > (0.12, 0.05)).any(axis=1).all():
            named.append(int(gene))
    figure = plot(
        traces,
        xaxis={"title": f"log2 fold change, {shortened(case)} over {shortened(control)}", "zeroline": True},
        yaxis={"title": "−log10 p", "rangemode": "tozero"},
        legend=LEGEND_ABOVE,
        annotations=[{"x": x[i], "y": y[i], "text": names[i], "yanchor": "bottom"} for i in named],
    )
    caption = (
        f"{TEST_TITLES[result.test]}: {found.sum():,} of {len(genes):,} genes differ at {FDR_LEVEL:.0%} FDR."
    )
    if result.shuffled_hits >= 0:
        caption += f" With the labels shuffled, {result.shuffled_hits:,} do."
    return Figure(
        "Volcano plot", compared(result), f"{caption} {result.accounting}", result.genes, figure, 420, 0.9
    )
