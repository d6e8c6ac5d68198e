"""The Overview's figures of sample quality."""

from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Units
from exprism.analysis.errors import Inapplicable
from exprism.analysis.genes import atlas, sex
from exprism.analysis.genes.identify import methods_paragraph
from exprism.analysis.overview import OverviewResult
from exprism.analysis.overview.quality import PERCENTILES
from exprism.analysis.preprocess.expression import log_label
from exprism.analysis.util.wording import counted, listed
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.crowds import CROWD, thinned
from exprism.dashboard.figures.figure import NO_GROUP, PALETTE, SEQUENTIAL, Figure, plain_all, plot
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.figures.samples import (
    LEGEND_ABOVE,
    correlation_heatmap,
    grouped_points,
    sample_axis,
    with_group,
)

_RANGES = (("p5", "p95", "5–95%", "#B9D7EC"), ("q1", "q3", "25–75%", PALETTE[0]))


def _ranked(samples: pd.DataFrame, column: str, title: str) -> tuple[Array, dict[str, Any]]:
    """Each sample's place when sorted by a column, and the axis for it."""
    places = samples[column].rank(method="first", na_option="top").to_numpy(int) - 1
    return places, sample_axis(list(samples["sample"].to_numpy()[np.argsort(places)]), title)


def library_sizes(result: OverviewResult, grouping: Grouping | None) -> Figure:
    table = result.samples[["sample", "library_size", "genes_detected"]]
    places, x_axis = _ranked(table, "library_size", "Samples, smallest first")
    traces = grouped_points(places, table["library_size"].to_numpy() / 1e6, list(table["sample"]), grouping)
    what = "Counted reads" if result.units is Units.COUNTS else "Sum of values"
    y_axis = {"title": f"{what} (millions)", "rangemode": "tozero"}
    figure = thinned(plot(traces, xaxis=x_axis, yaxis=y_axis, legend=LEGEND_ABOVE), len(table))
    caption = (
        "The total over all genes. A sample far below the rest is noisier, most of all in weakly expressed "
        "genes."
    )
    return Figure(
        "Library sizes", counted(len(table), "sample"), caption, with_group(table, grouping), figure, 320, 0.6
    )


def _bars(table: pd.DataFrame, places: Array) -> list[draw.Trace]:
    hover = {"hovertext": plain_all(table["sample"]), "hoverinfo": "text"}
    traces = [
        draw.bar(
            x=places,
            base=table[low],
            y=table[high] - table[low],
            name=name,
            marker={"color": colour},
            **hover,
        )
        for low, high, name, colour in _RANGES
    ]
    traces.append(draw.points(places, table["median"], {"color": PALETTE[1]}, name="median", **hover))
    return traces


def _bands(table: pd.DataFrame, places: Array) -> list[draw.Trace]:
    """What `_bars` would look like when each is thinner than a pixel, as a few shapes."""
    table, traces = table.iloc[np.argsort(places)], []
    for low, high, name, colour in _RANGES:
        edge = {"mode": "lines", "line": {"width": 0.5, "color": colour}, "hoverinfo": "skip"}
        traces.append(draw.scatter(y=table[low], showlegend=False, **edge))
        traces.append(draw.scatter(y=table[high], name=name, fill="tonexty", fillcolor=colour, **edge))
    hover = {"hovertext": plain_all(table["sample"]), "hoverinfo": "text"}
    line = {"color": PALETTE[1], "width": 2}
    return [*traces, draw.scatter(y=table["median"], name="median", mode="lines", line=line, **hover)]


def distributions(result: OverviewResult) -> Figure:
    table = result.samples[["sample", *PERCENTILES]]
    places, x_axis = _ranked(table, "median", "Samples, lowest median first")
    traces = _bands(table, places) if len(table) > CROWD else _bars(table, places)
    figure = plot(
        traces,
        xaxis=x_axis,
        yaxis={"title": log_label(result.units)},
        barmode="overlay",
        bargap=0.15 if len(table) < 100 else 0,
        legend=LEGEND_ABOVE,
    )
    if len(table) > CROWD:
        figure.remark = "With so many samples, each pixel shows the widest range among its samples."
    caption = (
        "The spread of all genes in each sample. A sample that stands apart may be degraded or scaled "
        "differently."
    )
    return Figure("Distributions", counted(len(table), "sample"), caption, table, figure, 320, 0.6)


def correlation(result: OverviewResult, grouping: Grouping | None) -> Figure:
    r, names, order = result.correlation, list(result.samples["sample"]), result.correlation_samples
    low, high = np.quantile(r[np.triu_indices(len(r), 1)], [0.005, 1])
    figure, table = correlation_heatmap(r, names, order, grouping, colorscale=SEQUENTIAL, zmin=low, zmax=high)
    caption = (
        "Pearson correlation of log expression over all genes. Bright blocks are similar samples, and a "
        "dark cross is an outlying sample."
    )
    if len(order) < len(names):
        caption += f" It shows {len(order):,} of the samples, evenly spaced."
    return Figure("Sample correlation", counted(len(order), "sample"), caption, table, figure, 420, 0.95)


def sex_check(checked: pd.DataFrame, units: Units) -> Figure:
    markers = {"xist": "XIST", "y_genes": "Y genes"}
    present = [name for name in markers if checked[name].notna().any()]
    if not present:
        raise Inapplicable(
            "The sex check needs XIST or a Y-linked gene such as RPS4Y1, and this cohort has neither."
        )
    titles = [f"{markers[name]}, {log_label(units)}" for name in present]
    y = checked[present[-1]].to_numpy()
    x = checked[present[0]].to_numpy()
    x_axis: dict[str, Any] = {"title": titles[0]}
    recorded = pd.Categorical(checked["recorded"], categories=["female", "male"])
    if len(present) == 1:
        x = recorded.codes % 3 + np.random.default_rng(0).uniform(-0.3, 0.3, len(y))
        x_axis = {"title": "Recorded sex", "tickvals": [0, 1, 2], "ticktext": ["female", "male", NO_GROUP]}
    traces = grouped_points(x, y, list(checked["sample"]), Grouping("sex", recorded))
    if (odd := checked["finding"].isin(sex.SUSPECT).to_numpy()).any():
        ring = {"symbol": "circle-open", "size": 12, "color": PALETTE[5]}
        traces.append(draw.points(x[odd], y[odd], ring, name="check", hoverinfo="skip"))
    tally = ", ".join(
        f"{finding} ({count:,})" for finding, count in checked["finding"].value_counts().items()
    )
    caption = (
        "Colour is the recorded sex, and the other sex’s marker (XIST or Y genes) suggests a swap or a "
        f"mixture. Findings: {tally}. A marker that is off says less, as tumours lose both."
    )
    if len(present) == 1:
        caption += f" Of the two markers, this cohort has only {markers[present[0]]}."
    figure = plot(traces, xaxis=x_axis, yaxis={"title": titles[-1]}, legend=LEGEND_ABOVE)
    return Figure(
        "Sex check", counted(len(checked), "sample"), caption, checked, thinned(figure, len(checked)), 380
    )


def tissue_check(checked: pd.DataFrame, names: pd.Index, grouping: Grouping | None) -> Figure:
    """`checked` is indexed by position, and lacks the samples that the atlas does not know."""
    rows, closest = checked.index.to_numpy(), checked["closest"].map(atlas.title)
    x = checked["usual_correlation"].to_numpy()
    y = checked["closest_correlation"].to_numpy() - x
    hover = [f"{name}, closest to {title}" for name, title in zip(names[rows], closest, strict=True)]
    traces = grouped_points(x, y, hover, grouping and grouping.among(rows))
    if (odd := checked["suspect"].to_numpy()).any():
        ring = {"symbol": "circle-open", "size": 12, "color": PALETTE[5]}
        traces.append(draw.points(x[odd], y[odd], ring, name="check", hoverinfo="skip"))
    tally = listed((f"{title} ({count:,})" for title, count in closest.value_counts().items()), 6)
    caption = (
        "Each sample’s Spearman correlation with an atlas of tissues and cancers. One far above 0 is "
        "closer to another profile than its cohort or group is, and may be swapped, mislabelled or of "
        f"unusual histology. Closest: {tally}."
    )
    figure = plot(
        traces,
        xaxis={"title": "ρ with the profile of its cohort or group"},
        yaxis={"title": "Δρ to its closest profile"},
        legend=LEGEND_ABOVE,
    )
    table = checked.reset_index(drop=True)
    table.insert(0, "sample", names[rows])
    n = counted(len(rows), "sample")
    return Figure("Tissue check", n, caption, table, thinned(figure, len(rows)), methods=methods_paragraph())
