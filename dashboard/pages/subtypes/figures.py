"""Figures of the subtypes, and of the evidence for their number."""

from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.method import score_id
from exprism.analysis.overview.heatmap import Ordering, gene_heatmap
from exprism.analysis.subtypes import Subtypes
from exprism.analysis.subtypes.consensus import RESAMPLES, consensus_matrix
from exprism.analysis.subtypes.null import DRAWS
from exprism.analysis.subtypes.result import CONFIDENT
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw, embeddings
from exprism.dashboard.figures.figure import (
    NEUTRAL,
    NO_GROUP,
    PALETTE,
    Figure,
    plot,
    shortened,
)
from exprism.dashboard.figures.grouping import Colouring, Grouping
from exprism.dashboard.figures.heatmap_layout import Looks
from exprism.dashboard.figures.heatmaps import heatmap_figure
from exprism.dashboard.figures.samples import LEGEND_ABOVE, sample_axis, sample_heatmap

MOST_COLUMNS = 600
_BLUES = ["#F1F4F8", "#08306B"]
_BY_SUBTYPE = "Samples, by subtype"


def grouping(found: Subtypes) -> Grouping:
    return Grouping("subtype", found.groups)


def _in_order(found: Subtypes, positions: Array) -> Array:
    """Places among `positions`: by subtype, the most typical first."""
    table = found.assignments.iloc[positions]
    return np.lexsort((-table["silhouette"], -table["confidence"], found.groups.codes[positions]))


def _subtype_axis(found: Subtypes) -> dict[str, Any]:
    return draw.labelled_axis([str(i + 1) for i in range(found.k)], title="Subtype")


def components(found: Subtypes, axes: tuple[int, int], colour: Colouring | None) -> Figure:
    """Coloured by subtype or, where there is only one, by `colour`."""
    points = found.samples[["sample"]].assign(x=found.components[:, axes[0]], y=found.components[:, axes[1]])
    titles = [f"PC{i + 1} ({found.variance_shares[i]:.0%} of the variance)" for i in axes]
    shown = grouping(found) if found.k > 1 else colour
    figure, table = embeddings.scatter(points, titles, shown)
    table.columns = ["sample", *(f"PC{i + 1}" for i in axes), *table.columns[3:]]
    caption = f"Two of the {found.components.shape[1]} principal components that were clustered."
    if found.k > 1:
        figure.layout["legend"] = {}
        caption += " Subtypes that overlap here may lie apart on others."
    return Figure("PCA by subtype", counted(len(table), "sample"), caption, table, figure)


def profiles(found: Subtypes) -> Figure:
    by_subtype = found.assignments.groupby(found.groups, observed=False)
    genes = labels(found.markers).groupby(found.markers["subtype"]).agg(lambda own: ", ".join(own.head(8)))
    table = pd.DataFrame(
        {
            "samples": by_subtype.size(),
            "confident": by_subtype["confidence"].agg(lambda own: int((own >= CONFIDENT).sum())),
            "mean_silhouette": by_subtype["silhouette"].mean(),
        }
    )
    table = table.assign(markers=genes.reindex(list(table.index)).fillna("").to_numpy())
    caption = (
        f"Confident samples have a confidence of {CONFIDENT} or more. A silhouette near 1 is a compact, "
        "distinct subtype, and one near 0 overlaps the others. Click a subtype for all its markers."
    )
    n = counted(len(found.samples), "sample")
    return Figure("The subtypes", n, caption, table.rename_axis("subtype").reset_index())


def cross_table(found: Subtypes, known: Grouping, match: pd.Series) -> Figure:
    """`match` is the variable's row of `Subtypes.matches`."""
    name, groups = known.name, known.groups
    rows = [*groups.categories, *[NO_GROUP] * int((groups.codes < 0).any())]
    counts = np.zeros((len(rows), found.k), int)
    np.add.at(counts, (groups.codes, found.groups.codes), 1)
    heatmap = draw.heatmap(
        z=100 * counts / counts.sum(axis=0),
        text=np.where(counts > 0, counts.astype(str), ""),
        texttemplate="%{text}",
        hovertemplate="%{z:.0f}% of the subtype<extra></extra>",
        zmin=0,
        zmax=100,
        colorscale=_BLUES,
        colorbar={"title": "Share of the subtype (%)"},
    )
    y_axis = draw.labelled_axis([shortened(row, 20) for row in rows], title=shortened(name))
    caption = "Each cell counts samples. "
    if np.isnan(match["strength"]):
        caption += "Too few are labelled to measure the association."
    else:
        caption += (
            f"The association explains {match['strength']:.0%} of the variation, after subtracting the "
            "permutation mean"
        )
        tested = np.isfinite(match["fdr"])
        caption += f" (FDR {match['fdr']:.2g} over the variables)." if tested else f". {CIRCULAR}"
    table = pd.DataFrame(counts, columns=list(found.groups.categories))
    table.insert(0, name, rows, allow_duplicates=True)
    figure = plot([heatmap], **draw.matrix_axes(_subtype_axis(found), y_axis))
    n = counted(int((groups.codes >= 0).sum()), "labelled sample")
    return Figure(f"Cross-table with “{name}”", n, caption, table, figure, max(380, 60 + 18 * len(rows)))


def marker_heatmap(found: Subtypes, markers: pd.DataFrame, cohort: Cohort, room: draw.Room) -> Figure:
    names = list(found.groups.categories)
    rows = Ordering(pd.Index(names).get_indexer(markers["subtype"]), markers["rank"].to_numpy())
    columns = Ordering(found.groups.codes, np.argsort(_in_order(found, np.arange(len(found.samples)))))
    drawn = gene_heatmap(cohort, markers.index.to_numpy(), None, rows, columns)
    caption = f"They are each subtype’s top markers, with its most typical samples first. {CIRCULAR}"
    return heatmap_figure(cohort, drawn, "Marker genes", caption, Looks([grouping(found)], names), room)


def consensus(found: Subtypes) -> Figure:
    places = _in_order(found, found.shown)
    order, names = found.shown[places], list(found.samples["sample"])
    together, shown = consensus_matrix(found.at_k(found.votes)[:, places]), [names[i] for i in order]
    heatmap = draw.heatmap(
        z=together,
        zmin=0,
        zmax=1,
        colorscale=_BLUES,
        colorbar={"title": "Consensus"},
        hovertemplate="%{z:.2f}<extra></extra>",
    )
    figure = sample_heatmap(heatmap, names, order, grouping(found), sample_axis(shown, "In the same order"))
    figure.layout["xaxis"].update(sample_axis(shown, _BY_SUBTYPE))
    table = pd.DataFrame(together, columns=shown)
    table.insert(0, "sample", shown, allow_duplicates=True)
    caption = (
        f"The share of {RESAMPLES} resamples in which two samples fall in one cluster. Clean blocks show "
        "that the clusters are stable, not that they are distinct: a gradient can give them too."
    )
    n = f"{len(order):,} of {counted(len(names), 'sample')}"
    return Figure(f"Consensus matrix, k = {found.k}", n, caption, table, figure, 420, 1)


def silhouettes_by_k(found: Subtypes) -> Figure:
    table = found.by_k.dropna(subset="p_value").reset_index()
    k, edge = table["k"], {"width": 0}
    band = {"fill": "tonexty", "fillcolor": "rgba(154,161,172,0.3)", "hoverinfo": "skip"}
    spread = {"array": table["null_highest"] - table["null_silhouette"], "width": 0, "thickness": 1}
    spread["arrayminus"] = table["null_silhouette"] - table["null_lowest"]
    traces = [
        draw.lines(k, table["null_lowest"], edge, showlegend=False, hoverinfo="skip"),
        draw.lines(k, table["null_highest"], edge, showlegend=False, **band),
        draw.points(k, table["null_silhouette"], {"color": NEUTRAL}, name="Gaussian null", error_y=spread),
        draw.scatter(
            x=k,
            y=table["silhouette"],
            customdata=k,
            mode="lines+markers",
            marker={"color": PALETTE[0], "size": np.where(k == found.k, 13, 7), "opacity": 1},
            name="This cohort",
        ),
    ]
    for trace in traces[2:]:
        trace.update(customdata=k, hovertemplate="k = %{x}: %{y:.2f}<extra></extra>")
    figure = plot(
        traces,
        click={"k": None, "of": ""},
        xaxis={"title": "Number of clusters, k", "tickvals": k},
        yaxis={"title": "Mean silhouette", "rangemode": "tozero"},
        legend=LEGEND_ABOVE,
    )
    caption = (
        f"Grey is the range of {DRAWS} Gaussian null samples with the cohort’s covariance; a silhouette "
        "above it is evidence of subtypes. At k = 2, a clear gap is evidence too. Click a k to see it."
    )
    n = counted(found.independent, "independent sample")
    return Figure("Silhouette by k", n, caption, table, figure, 420)


def programmes(found: Subtypes, scores: pd.DataFrame, most: int) -> Figure:
    """`scores` is samples x z-scored programmes. It shows those that differ most between the subtypes."""
    means = scores.groupby(found.groups, observed=False).mean().T
    fitted = means.to_numpy()[:, found.groups.codes]
    explained = pd.Series(fitted.var(axis=1) / scores.var(ddof=0).to_numpy(), means.index)
    shown = means.iloc[np.argsort(-explained.to_numpy(), kind="stable")[:most]]
    shown = shown.iloc[np.lexsort((-shown.max(axis=1), shown.to_numpy().argmax(axis=1)))]
    ids = [[score_id(name)] * found.k for name in shown.index]
    cells = {"texttemplate": "%{z:.1f}", "hovertemplate": "%{z:.2f}<extra></extra>", "customdata": ids}
    heatmap = draw.diverging_heatmap(shown.to_numpy(), 2, "Mean z-score", **cells)
    y_axis = draw.labelled_axis([shortened(name, 44) for name in shown.index])
    click = {"page": "programmes", "tab": "programme", "programme": None, "source": ""}
    figure = plot([heatmap], click, **draw.matrix_axes(_subtype_axis(found), y_axis))
    which = "each programme" if len(shown) == len(means) else f"the {len(shown)} programmes that differ most"
    caption = f"Each subtype’s mean score on {which}. {CIRCULAR} Click a row for its genes."
    table = means.set_axis(list(means), axis=1).assign(variance_explained=explained.to_numpy())
    table = table.rename_axis("programme").reset_index()
    n, rows = counted(len(means), "programme"), len(shown)
    return Figure(
        "Programmes by subtype", n, caption, table, figure, max(220, 70 + 22 * rows), 0.2 + rows / 28
    )
