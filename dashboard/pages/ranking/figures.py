"""Figures of the four gene rankings, and of their signatures against survival."""

import textwrap

import numpy as np
import pandas as pd

from exprism.analysis.genes.identifiers import labels
from exprism.analysis.ranking import METHOD_TITLES, TOP, RankingResult
from exprism.analysis.survival import Judged
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.crowds import thinned
from exprism.dashboard.figures.figure import NEUTRAL, PALETTE, Figure, plain_all, plot, shortened
from exprism.dashboard.figures.samples import LEGEND_ABOVE
from exprism.dashboard.figures.survival import tally

COLOURS = {
    "forest": PALETTE[2],
    "eps": PALETTE[3],
    "deseq2": PALETTE[0],
    "moderated_t": PALETTE[0],
    "fold_change": PALETTE[1],
}
SCORES = {
    "forest": "Permutation importance (out-of-bag)",
    "eps": "Weight in the pseudo-sample classifier",
    "deseq2": "Absolute Wald statistic",
    "moderated_t": "Absolute moderated t",
    "fold_change": "Absolute log2 fold change",
}


def _stacked(method: str) -> str:
    """A title narrow enough for a column of a plot."""
    return "<br>".join(textwrap.wrap(METHOD_TITLES[method], 10))


def _trained_on(result: RankingResult) -> str:
    return f"{result.n_case:,} vs {result.n_control:,} samples"


def top_lists(result: RankingResult) -> Figure:
    caption = (
        f"An arrow shows whether the gene is higher or lower in {result.settings.case}. A dot marks a gene "
        "that alone separates the training samples perfectly. The export has every gene’s rank."
    )
    shown = pd.concat(map(result.top, result.methods)).sort_values("rank", kind="stable")["gene"]
    return Figure(f"The top {TOP} of each ranking", _trained_on(result), caption, result.ranking, genes=shown)


def scores(result: RankingResult, method: str) -> Figure:
    table = result.top(method)
    chosen = ["" if np.isnan(share) else f"{share:.0%}" for share in table["selected"]]
    errors = {"array": 1.96 * table["error"], "color": "#4A5361", "thickness": 1.2, "width": 0}
    bars = draw.horizontal_bars(table["score"], table["rank"], COLOURS[method], error_x=errors, hoverinfo="x")
    axis = {"tickvals": table["rank"], "range": [len(table) + 0.6, 0.4], "ticks": ""}
    figure = plot(
        [bars, draw.scatter(x=[None], y=[None], yaxis="y2")],
        xaxis={"title": SCORES[method], "exponentformat": "power"},
        yaxis={**axis, "ticktext": [shortened(name, 18) for name in labels(table)]},
        yaxis2={
            **axis,
            "ticktext": chosen,
            "overlaying": "y",
            "side": "right",
            "showline": False,
            "tickmode": "array",
            "title": f"In the top {TOP} of subsamples",
        },
        showlegend=False,
    )
    caption = (
        "Lines are 95% intervals, over random seeds or of the fold change. On the right is how often a "
        "gene stays at the top in subsamples of 80% of the patients."
    )
    return Figure(f"{METHOD_TITLES[method]}: scores", _trained_on(result), caption, table, figure, 620, 1.15)


def overlap(result: RankingResult) -> Figure:
    tops = [set(result.top(method)["gene"]) for method in result.methods]
    shared = np.array([[len(first & second) for second in tops] for first in tops])
    titles = [METHOD_TITLES[method] for method in result.methods]
    columns = [_stacked(method) for method in result.methods]
    heatmap = draw.count_heatmap(z=shared, x=columns, y=titles, zmax=TOP, hoverinfo="skip")
    n_genes = result.n_genes
    caption = (
        f"Genes that two rankings share in their top {TOP}. Two random lists would share "
        f"{TOP * TOP / n_genes:.2g}."
    )
    table = pd.DataFrame(shared, columns=result.methods)
    table.insert(0, "method", result.methods)
    figure = plot([heatmap], **draw.matrix_axes({"tickangle": 0}, {}))
    return Figure("Overlap", counted(n_genes, "ranked gene"), caption, table, figure, 280)


def stability(result: RankingResult) -> Figure:
    table = result.stability
    kinds = {"rerun": ("other seeds", NEUTRAL), "subsample": ("subsamples", PALETTE[0])}
    traces = [
        draw.bar(
            x=rows["method"].map(_stacked),
            y=rows["shared"],
            name=kinds[kind][0],
            marker={"color": kinds[kind][1]},
            texttemplate="%{y:.3~g}",
        )
        for kind, rows in table.groupby("kind")
    ]
    figure = plot(
        traces,
        xaxis={"tickangle": 0},
        yaxis={"title": f"Genes shared, of {TOP}", "range": [0, TOP]},
        legend=LEGEND_ABOVE,
        showlegend=True,
    )
    caption = (
        f"How many of each top {TOP} recur with other random seeds, and in subsamples. A short bar means "
        "that the ranking is unstable."
    )
    return Figure("Stability", _trained_on(result), caption, table, figure, 280, 0.7)


def latent_space(result: RankingResult, colours: dict[str, str]) -> Figure:
    table = result.latent
    kinds = [
        (table["group"] == group, shortened(group), {"color": colours.get(group)})
        for group, _ in table.groupby("group")
    ]
    traces = draw.points_by_kind(table["x"], table["y"], kinds, plain_all(table["sample"]))
    extreme = table[table["extreme"]]
    ring = {"symbol": "circle-open", "size": 13, "color": PALETTE[5]}
    traces.append(draw.points(extreme["x"], extreme["y"], ring, name="extreme", hoverinfo="skip"))
    figure = plot(
        traces,
        xaxis={"title": "Distance from the decision boundary", "zeroline": True},
        yaxis={"title": "First component along the boundary"},
        legend=LEGEND_ABOVE,
    )
    caption = (
        "The training samples in the autoencoder’s latent space; pseudo-samples are drawn around the "
        "ringed ones. The boundary was fitted to these samples, so a gap is not evidence of a difference."
    )
    return Figure("The latent space", _trained_on(result), caption, table, thinned(figure, len(table)), 420)


def _by_size(rows: pd.DataFrame, method: str, y: pd.Series, **more: object) -> draw.Trace:
    return draw.scatter(
        x=rows["size"],
        y=y,
        name=METHOD_TITLES[method],
        mode="lines+markers",
        line={"color": COLOURS[method], "width": 1.8},
        **more,
    )


def signatures(judged: Judged) -> Figure:
    band, table = judged.band, judged.signatures.drop(columns="published_p")
    edge = {"x": band["size"], "mode": "lines", "hoverinfo": "skip"}
    traces = [
        draw.scatter(y=band["high"], line={"width": 0}, showlegend=False, **edge),
        draw.scatter(
            y=band["low"],
            line={"width": 0},
            fill="tonexty",
            fillcolor="rgba(154,161,172,0.28)",
            name="90% of random signatures",
            **edge,
        ),
    ]
    for method, rows in table.groupby("method", sort=False):
        told = [
            f"Top {row.size}: p = {row.p_value:.2g}, above {row.percentile:.1f}% of random"
            for row in rows.itertuples()
        ]
        keys = [f"{method}-{size}" for size in rows["size"]]
        traces.append(_by_size(rows, method, rows["z"], customdata=keys, hovertext=told, hoverinfo="text"))
    figure = plot(
        traces,
        click={"page": "survival", "tab": "ranked", "top": None},
        xaxis={"title": "Top genes in the signature"},
        yaxis={"title": "Held-out log-rank z", "zeroline": True},
        legend={**LEGEND_ABOVE, "traceorder": "normal"},
    )
    caption = (
        "Higher means better prediction of survival in held-out patients. Inside the grey band, a "
        "signature does no better than random genes. Click a point for its curves."
    )
    return Figure(
        "Prognostic value of the signatures",
        tally(judged.patients),
        caption,
        table.merge(band),
        figure,
        420,
        0.5,
        183,
    )


def published(judged: Judged) -> Figure:
    table = judged.signatures[["method", "size", "published_p"]]
    traces = [
        _by_size(rows, method, -np.log10(rows["published_p"]), hoverinfo="skip")
        for method, rows in table.groupby("method", sort=False)
    ]
    title = "−log10 p, fitted and tested on the same patients"
    figure = plot(
        traces, xaxis={"title": "Top genes in the signature"}, yaxis={"title": title}, legend=LEGEND_ABOVE
    )
    caption = (
        "These p-values are not valid: the model is tested on its training patients, so the lines rise "
        "with the number of genes even for permuted survival. They only reproduce Wenric and Shemirani "
        "(2018)."
    )
    return Figure(
        "Procedure of Wenric and Shemirani (2018)",
        tally(judged.patients),
        caption,
        table,
        figure,
        380,
        0.55,
        183,
    )
