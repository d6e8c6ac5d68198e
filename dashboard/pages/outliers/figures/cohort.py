"""A cohort's outliers as a whole, and ABEILLE's latent space."""

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import COMPARABLE
from exprism.analysis.outliers import CALLERS, OutlierResult, checks
from exprism.analysis.stats.clustering import cluster_order, evenly_spaced
from exprism.analysis.util.colours import DIVERGING
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw, samples
from exprism.dashboard.figures.crowds import thinned
from exprism.dashboard.figures.figure import PALETTE, Figure, plain, plain_all, plot, shortened
from exprism.dashboard.figures.grouping import Colouring, Grouping
from exprism.dashboard.figures.samples import LEGEND_ABOVE

MOST_IN_HEATMAP = 200
MOST_DISAGREEMENTS = 2000


def calls_per_sample(result: OutlierResult) -> Figure:
    table = result.samples.sort_values("calls", ascending=False, kind="stable")
    sound, places = (table["verdict"] == COMPARABLE).to_numpy(), np.arange(len(table))
    texts = [
        f"{plain(name)}<br>{counted(calls, 'call')}, noise {noise:.1f}"
        for name, calls, noise in zip(table["sample"], table["calls"], table["noise"], strict=True)
    ]
    kinds = (sound, "sound", {"color": PALETTE[0]}), (~sound, "globally noisy", {"color": PALETTE[1]})
    points = draw.points_by_kind(places, table["calls"], kinds, texts, table.index.astype(str))
    figure = plot(
        [trace | {"cliponaxis": False} for trace in points],
        click={"tab": "sample", "sample": None, "reading": "", "row": ""},
        xaxis=samples.sample_axis(list(table["sample"]), "Samples, most calls first"),
        yaxis={
            "title": "Aberrant genes",
            "rangemode": "tozero",
            "dtick": 1 if table["calls"].max() < 6 else None,
        },
        legend=LEGEND_ABOVE,
    )
    caption = (
        f"{counted(int(table['calls'].sum()), 'call')} in all, with a median of {table['calls'].median():g} "
        f"per sample. Globally noisy: {counted(int((~sound).sum()), 'sample')}. Click a sample to see its "
        "calls."
    )
    return Figure(
        "Calls per sample",
        counted(len(table), "sample"),
        caption,
        table,
        thinned(figure, len(table)),
        280,
        0.5,
        183,
    )


def agreement(ridge: OutlierResult, abeille: OutlierResult) -> Figure:
    table, other = checks.agreement(ridge, abeille), CALLERS[abeille.settings.caller]
    first, second = table["ridge_aberrant"], table["abeille_aberrant"]
    kinds = {"both": first & second, "Ridge only": first & ~second, f"{other} only": second & ~first}
    table["called_by"] = np.select(list(kinds.values()), list(kinds), "")
    texts = table["symbol"].where(table["symbol"] != "", table["gene"]) + " in " + table["sample"]
    styled = (
        (rows, f"{name} ({rows.sum():,})", {"color": colour, "size": 5, "opacity": 0.75})
        for (name, rows), colour in zip(kinds.items(), (PALETTE[2], PALETTE[6], PALETTE[1]), strict=True)
    )
    traces = draw.points_by_kind(table["ridge_score"], table["abeille_score"], styled, plain_all(texts))
    figure = plot(
        traces, xaxis={"title": "Ridge score"}, yaxis={"title": f"{other} score"}, legend=LEGEND_ABOVE
    )
    caption = (
        "Each point is a gene in a sample that at least one caller called. The table lists those that only "
        "one did."
    )
    if (first != second).sum() > MOST_DISAGREEMENTS:
        caption += f" It shows the strongest {MOST_DISAGREEMENTS:,}, and the export has them all."
    if untested := int(table["ridge_score"].isna().sum()):
        caption += f" {untested:,} are in genes too weakly expressed for the ridge caller, and are not drawn."
    return Figure(
        "Agreement of the two callers",
        counted(len(table), "call"),
        caption,
        table,
        thinned(figure, len(ridge.samples)),
        400,
        0.85,
    )


def correlated_samples(result: OutlierResult) -> Array:
    return evenly_spaced(len(result.samples), MOST_IN_HEATMAP)


def correlation(
    result: OutlierResult, correlations: tuple[Array, Array], grouping: Grouping | None, corrected: bool
) -> Figure:
    """`correlations` are those of the `correlated_samples`, before and after."""
    names, shown, (before, after) = list(result.samples["sample"]), correlated_samples(result), correlations
    order, apart = cluster_order(before), ~np.eye(len(shown), dtype=bool)
    r, limit = after if corrected else before, float(np.abs(before[apart]).max())
    figure, table = samples.correlation_heatmap(
        np.where(apart, r, np.nan)[np.ix_(order, order)],
        names,
        shown[order],
        grouping,
        zmin=-limit,
        zmax=limit,
        colorscale=DIVERGING,
        hoverongaps=False,
    )
    caption = (
        "Correlation of log ratios of observed to expected counts, in the same order: remaining blocks are "
        "patterns that the caller missed."
        if corrected
        else "Correlation of centred log counts: blocks are batches and other shared patterns, which "
        "would hide outliers."
    )
    return Figure(
        f"Correlation {'after' if corrected else 'before'} correction",
        counted(len(shown), "sample"),
        f"{caption} Mean |r| is {np.abs(r[apart]).mean():.2f}.",
        table,
        figure,
        400,
        0.9,
    )


def latent_heatmap(latent: pd.DataFrame, grouping: Grouping | None) -> Figure:
    codes, shown = (latent - latent.mean()).to_numpy(), evenly_spaced(len(latent), 3 * MOST_IN_HEATMAP)
    order, limit = shown[cluster_order(codes[shown])], float(np.quantile(np.abs(codes), 0.99))
    heatmap = draw.diverging_heatmap(
        codes[order].T, limit, "Latent value, centred", hovertemplate="%{z:.2f}<extra></extra>"
    )
    ticks = range(0, latent.shape[1], latent.shape[1] // 20 + 1)
    y_axis = {"tickvals": list(ticks), "ticktext": [latent.columns[i] for i in ticks], "title": "Dimension"}
    figure = samples.sample_heatmap(heatmap, list(latent.index), order, grouping, y_axis)
    caption = (
        "Each sample’s latent values in ABEILLE’s autoencoder. The most variable dimension is at the top."
    )
    return Figure(
        "Latent space", counted(len(shown), "sample"), caption, latent.reset_index(), figure, 420, 0.9
    )


def latent_scatter(latent: pd.DataFrame, x: str, y: str, colour: Colouring) -> Figure:
    points = latent[x].to_numpy(), latent[y].to_numpy(), list(latent.index)
    table, legend = latent[list(dict.fromkeys([x, y]))].reset_index(), {}
    if isinstance(colour, pd.Series):
        traces, table = samples.measured_points(*points, colour), table.assign(value=colour.to_numpy())
    else:
        traces, table = samples.grouped_points(*points, colour), samples.with_group(table, colour)
        legend = {"title": shortened(colour.name)}
    figure = plot(traces, xaxis={"title": x}, yaxis={"title": y}, legend=legend)
    caption = "Samples that lie close together get similar expected counts."
    return Figure(
        "Two latent dimensions",
        counted(len(latent), "sample"),
        caption,
        table,
        thinned(figure, len(table)),
        420,
    )
