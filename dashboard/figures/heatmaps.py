"""The heatmap of genes by samples, laid out as ComplexHeatmap's are. Lengths here are in pixels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Cohort
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.overview.heatmap import MOST_SAMPLES, GeneHeatmap
from exprism.analysis.preprocess.expression import log_label
from exprism.analysis.util.colours import DIVERGING
from exprism.analysis.util.wording import counted, listed
from exprism.dashboard.figures import annotation_bars as bars
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import Figure, plot, shortened
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.figures.heatmap_layout import EDGE, GAP, ON_SCREEN, Layout, Looks, spans
from exprism.dashboard.figures.samples import KEY_ONLY

LIMIT = 2
"""The z-score at which the colours end."""


def _axes(layout: Layout) -> dict[str, Any]:
    x, y, levels = layout.x, layout.y, len(layout.looks.bars)
    edges = np.cumsum([layout.cells_height, *layout.bands])
    cells, top, tree = (edges[:3] / edges[3]).tolist()
    across = np.cumsum([layout.row_tree, layout.cells_width, layout.labels_width])
    (left, right), gap = (across[:2] / across[2]).tolist(), GAP / edges[3]
    bare: dict[str, Any] = {"showline": False, "ticks": "", "fixedrange": True, "zeroline": False}
    bare["ticklabelstandoff"] = 2
    return {
        "xaxis": bare
        | {
            "domain": [left, right],
            "range": [-0.5, x[-1] + 0.5],
            "tickvals": x,
            "ticktext": [shortened(name, 20) for name in layout.samples],
            "showticklabels": layout.names_samples,
            "tickangle": -90,
            "tickfont": {"size": 10},
        },
        "yaxis": bare
        | {
            "domain": [0, cells],
            "range": [y[-1] + 0.5, -0.5],
            "side": "right",
            "tickvals": y,
            "ticktext": layout.genes,
            "showticklabels": layout.names_genes,
            "tickfont": {
                "size": min(round(layout.row_height, 1), 11) if layout.names_genes else 11,
                "style": "italic",
            },
        },
        "yaxis2": bare
        | draw.labelled_axis([shortened(each.name) for each in layout.looks.bars])
        | {
            "domain": [cells + gap, top],
            "range": [levels - 0.5, -0.5],
            "side": "right",
            "tickfont": bars.SMALL,
        }
        if levels
        else None,
        "yaxis3": bare | {"domain": [top, tree], "range": [0, 1.04], "visible": False}
        if tree > top
        else None,
        "xaxis2": bare | {"domain": [0, left], "range": [1.04, -0.04], "visible": False} if left else None,
    }


def _add_titles(figure: draw.Plot, layout: Layout) -> None:
    """Of slices. Upright ones are spread out where their slices are too thin to hold them."""
    titles, upright = layout.column_titles
    middles = np.array([layout.x[span].mean() for span in spans(layout.drawn.sample_slices)])
    if upright:
        steps = np.arange(len(middles)) * min(12 / layout.cells_width, 1 / len(middles)) * (layout.x[-1] + 1)
        rightwards = np.maximum.accumulate(middles - steps)
        middles = np.minimum(rightwards, layout.x[-1] - steps[-1]) + steps
    foot = 1 - layout.bands[2] / (layout.cells_height + sum(layout.bands))
    for title, middle in zip(titles, middles, strict=False):
        place = {"x": max(middle, -0.5), "y": foot, "yref": "paper", "yanchor": "bottom"}
        figure.annotate(text=title, textangle=-90 * upright, font=bars.SMALL, borderpad=0, **place)
    titles, along = layout.row_titles
    for title, span in zip(titles, spans(layout.drawn.gene_slices), strict=False):
        place = {"x": 0, "xref": "paper", "xanchor": "right", "y": layout.y[span].mean()}
        figure.annotate(
            text=title,
            align="center" if along else "right",
            textangle=-90 * along,
            xshift=-2,
            font=bars.SMALL,
            **place,
        )


def _add_bars(figure: draw.Plot, layout: Layout) -> None:
    keys: list[tuple[str, Sequence[str], Sequence[float]]] = [
        ("z-score", DIVERGING[1:-1], [-LIMIT, 0, LIMIT])
    ]
    for level, bar in enumerate(layout.looks.bars):
        if isinstance(bar, Grouping):
            figure.data += bars.group_bar(bar, layout.x, level, level in layout.listed)
        else:
            ends = [bar.min(), bar.max()] if bar.nunique() > 1 else [0, 2 * abs(bar.fillna(0).max()) or 1]
            keys.append((str(bar.name), bars.RAMPS[(len(keys) - 1) % len(bars.RAMPS)], ends))
            figure.data += bars.quantity_bar(bar, layout.x, level, f"coloraxis{len(keys)}")
    width, height = layout.row_tree + layout.cells_width + layout.labels_width, layout.height - layout.below
    for place, key in enumerate(keys):
        row, column = divmod(place, layout.keys_in_a_row)
        x, y = bars.KEY_WIDTH * column / width, -(layout.names_height + bars.KEY_HEIGHT * row) / height
        figure.layout[f"coloraxis{place + 1 if place else ''}"] = bars.colour_key(*key, x, y)


def _plot(layout: Layout) -> draw.Plot:
    drawn, x, y = layout.drawn, layout.x, layout.y
    legend: dict[str, Any] = {"x": 1.02, "y": 1, "yanchor": "top"}
    if layout.legend_side == "bottom":
        legend = {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"}
    figure = plot(
        [],
        **_axes(layout),
        legend=legend
        | KEY_ONLY
        | {"font": bars.SMALL, "tracegroupgap": 5, "traceorder": "grouped", "maxheight": 1},
        showlegend=bool(layout.listed),
        margin={
            "l": layout.left,
            "b": layout.below - EDGE - layout.legend_height * (layout.legend_side == "top"),
        },
        barmode="overlay",
    )
    # A trace for each slice: evenly spaced cells are the only ones that stay sharp in an export.
    for rows in spans(drawn.gene_slices):
        for columns in spans(drawn.sample_slices):
            z, hover = drawn.z_scores[rows, columns].astype(np.float32), "%{y}, %{x}: %{z:.2f}<extra></extra>"
            corner = {"x0": x[columns.start], "y0": y[rows.start], "dx": 1, "dy": 1}
            figure.data.append(draw.heatmap(z=z, coloraxis="coloraxis", hovertemplate=hover, **corner))
            if np.isnan(z).any():
                (x0, x1), (y0, y1) = (own[[0, -1]] + [-0.5, 0.5] for own in (x[columns], y[rows]))
                looks = {"type": "rect", "layer": "below", "fillcolor": bars.MISSING, "line": {"width": 0}}
                figure.layout.setdefault("shapes", []).append(
                    looks | {"x0": x0, "x1": x1, "y0": y0, "y1": y1}
                )
    _add_bars(figure, layout)
    _add_titles(figure, layout)
    for slices, places, upright in ((drawn.sample_slices, x, True), (drawn.gene_slices, y, False)):
        if layout.has_tree(slices):
            figure.data.append(bars.dendrogram(slices, places, upright))
    return figure


def heatmap_figure(
    cohort: Cohort, drawn: GeneHeatmap, title: str, about: str, looks: Looks, room: draw.Room
) -> Figure:
    """`about` is the caption's sentences on these genes."""
    genes, samples = cohort.genes.iloc[drawn.genes], list(cohort.samples.index[drawn.samples])
    own = [
        bar.among(drawn.samples) if isinstance(bar, Grouping) else bar.iloc[drawn.samples]
        for bar in looks.bars
    ]
    names = [shortened(name, 18) for name in labels(genes)]
    layout = Layout(drawn, names, samples, looks._replace(bars=own), room)
    sides = {"genes": drawn.gene_slices, "samples": drawn.sample_slices}
    clustered = [
        f"{side}{' within each slice' * (len(slices) > 1)}"
        for side, slices in sides.items()
        if any(each.tree is not None for each in slices)
    ]
    scale = (
        f"Colour is each gene’s z-score of {log_label(cohort.units)} among these samples, cut at ±{LIMIT}."
    )
    clustering = f"Ward’s clustering of Euclidean distances orders the {' and the '.join(clustered)}."
    notes = {
        scale: True,
        about: about,
        clustering: clustered,
        "Grey cells are missing.": np.isnan(drawn.z_scores).any(),
        f"Left out, as they do not vary: {listed(labels(cohort.genes.iloc[drawn.constant]), 15)}.": len(
            drawn.constant
        ),
        f"It shows at most {MOST_SAMPLES:,} samples, taken at even steps.": len(samples) == MOST_SAMPLES,
        "The rows are too thin to name; the table names them.": not layout.names_genes,
    }
    values = pd.DataFrame(drawn.z_scores, columns=samples)
    return Figure(
        title,
        f"{counted(len(genes), 'gene')}, {counted(len(samples), 'sample')}",
        " ".join(note for note, applies in notes.items() if applies),
        pd.concat([genes[["gene", "symbol"]].reset_index(drop=True), values], axis=1),
        _plot(layout),
        int(layout.height),
        layout.height / layout.width,
        layout.width_mm,
        int(layout.width) if layout.width < ON_SCREEN and not room.pixels_per_mm else None,
        least_width=int(0.85 * layout.width),
        methods=f"{scale} {clustering * bool(clustered)}".strip(),
    )
