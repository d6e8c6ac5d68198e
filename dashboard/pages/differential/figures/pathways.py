"""Dot plots of gene sets, and the running score of one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.genes.identifiers import labels
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.draw import Plot
from exprism.dashboard.figures.figure import DOTTED, NEUTRAL, PALETTE, RULE, plain, plain_all, plot, shortened
from exprism.dashboard.figures.samples import LEGEND_ABOVE

UP_COLOUR, DOWN_COLOUR = PALETTE[5], PALETTE[0]
_LONGEST_NAME = 64
_SMALLEST_DOT, _LARGEST_DOT = 6, 19
_FDR_COLOURS = ("#F2B447", "#D55E00", "#A8385F")
_PROFILE_POINTS = 400


def dot_plot(
    names: Sequence[str],
    x: Array,
    x_title: str,
    genes: Array,
    fdr: Array,
    hover: Sequence[str],
    ids: Array,
    calibrated: Array | bool = True,
) -> Plot:
    """A row for each set, from the top. A dot's area is its genes. It is filled if its FDR passes.

    One that passes without a `calibrated` test to back it is a diamond.
    """
    y, passes, largest = np.arange(len(x)), fdr < LEVEL, genes.max()
    sizes = np.maximum(_LARGEST_DOT * np.sqrt(genes / largest), _SMALLEST_DOT)
    strength = -np.log10(fdr[passes])
    filled = {
        "size": sizes[passes],
        "symbol": np.where(np.broadcast_to(calibrated, len(x))[passes], "circle", "diamond"),
        "color": strength,
        "colorscale": _FDR_COLOURS,
        "cmin": -np.log10(LEVEL),
        "cmax": strength.max(initial=3),
        "colorbar": {"title": "−log10 FDR", "len": 130, "lenmode": "pixels", "y": 0, "yanchor": "bottom"},
        "opacity": 1,
        "line": {"width": 0},
    }
    hollow = {"size": sizes[~passes], "symbol": "circle-open", "color": RULE, "opacity": 1}
    kinds = [(rows, "", marker) for rows, marker in ((passes, filled), (~passes, hollow)) if rows.any()]
    traces = [each | {"showlegend": False} for each in draw.points_by_kind(x, y, kinds, hover, ids)]
    for count in sorted({int(float(f"{largest * share:.1g}")) for share in (0.15, 0.4, 0.8)} - {0}):
        marker = {"size": max(_LARGEST_DOT * np.sqrt(count / largest), _SMALLEST_DOT), "color": NEUTRAL}
        traces.append(draw.points([None], [None], marker, name=f"{count:,}", showlegend=True))
    rows = [shortened(name, _LONGEST_NAME) for name in names]
    guides = {"showgrid": True, "gridcolor": "rgba(128,136,150,0.18)", "ticks": ""}
    return plot(
        traces,
        {"set": None},
        xaxis={"title": x_title, "zeroline": True, "rangemode": "tozero"},
        yaxis=draw.labelled_axis(rows, range=[len(x) - 0.3, -0.7], **guides),
        legend={"title": "Genes", "itemclick": False, "itemdoubleclick": False},
    )


def dot_plot_height(rows: int) -> int:
    return max(70 + 22 * rows, 300)


def running_score_plot(members: pd.DataFrame, statistic: Array, directions: tuple[str, str]) -> Plot:
    """`members` is from `along_ranking`, and `statistic` is that of all genes in order."""
    n, ranks, leading = len(statistic), members["rank"].to_numpy(), members["leading"].to_numpy()
    x = np.r_[0, np.column_stack([ranks - 1, ranks]).ravel(), n]
    y = np.r_[0, members[["score_before", "score_after"]].to_numpy().ravel(), 0]
    peak = int(np.abs(y).argmax())
    colour, names = UP_COLOUR if y[peak] > 0 else DOWN_COLOUR, np.array(plain_all(labels(members)))
    tick = {"symbol": "line-ns-open", "size": 18, "line": {"width": 1}}
    kinds = (
        (leading, f"Leading edge ({leading.sum():,})", tick | {"color": colour}),
        (~leading, f"Rest of the set ({(~leading).sum():,})", tick | {"color": NEUTRAL}),
    )
    at = np.unique(np.linspace(0, n - 1, _PROFILE_POINTS).astype(int))
    quiet = {"showlegend": False, "hoverinfo": "skip"}
    profile = {"yaxis": "y3", "fill": "tozeroy", "fillcolor": "rgba(128,136,150,0.35)"}
    figure = plot(
        [
            draw.lines(x, y, {"color": colour, "width": 1.8}, **quiet),
            *(each | {"yaxis": "y2"} for each in draw.points_by_kind(ranks, 0 * ranks, kinds, names)),
            draw.lines(at + 1, statistic[at], {"color": NEUTRAL, "width": 1}, **quiet, **profile),
        ],
        xaxis={"title": f"Rank, from {plain(directions[0])}", "range": [-n / 200, n * 1.005], "anchor": "y3"},
        yaxis={"title": "Running enrichment score", "domain": [0.38, 1], "zeroline": True},
        yaxis2={"domain": [0.26, 0.36], "visible": False},
        yaxis3={"title": "Statistic", "domain": [0, 0.24], "nticks": 4},
        legend=LEGEND_ABOVE,
    )
    figure.add_rule(DOTTED, x=int(x[peak]))
    return figure
