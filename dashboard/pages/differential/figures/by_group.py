"""The values behind a contrast, sample by sample: of one gene, and of the top genes."""

from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.differential.plan import Plan
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.overview.heatmap import gene_heatmap
from exprism.analysis.preprocess.expression import log_expression, log_label
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.crowds import thinned
from exprism.dashboard.figures.figure import NEUTRAL, Figure, plain_all, plot, shortened
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.figures.samples import (
    LEGEND_ABOVE,
    boxes,
    coloured_groups,
    grouped_points,
    sample_axis,
)

_MOST_JOINED = 60
_STRIP = 0.035


def _terms(cohort: Cohort, plan: Plan, positions: Array) -> tuple[list[Grouping], list[pd.Series]]:
    """The groupings and the measurements that the question names, for some samples."""
    question, samples = plan.question, cohort.samples
    terms = [term for term in (question.by, question.interaction, question.within) if term]
    return (
        [Grouping.of(samples, term.variable).among(positions) for term in terms if term.groups],
        [samples[term.variable].iloc[positions] for term in terms if not term.groups],
    )


def gene_values(cohort: Cohort, plan: Plan, row: int, statistics: str) -> Figure:
    """Of every sample that was fitted."""
    positions, name = plan.units.positions, labels(cohort.genes.iloc[[row]]).iat[0]
    values, names = (
        log_expression(cohort, np.array([row]))[0, positions],
        list(cohort.samples.index[positions]),
    )
    groupings, measurements = _terms(cohort, plan, positions)
    y_title = f"{shortened(name, 16)}, {log_label(cohort.units)}"
    if measurements:
        figure = _against(measurements[0], values, names, next(iter(groupings), None), y_title)
    else:
        patients = plan.units.patient[plan.units.unit] if plan.adjustment.pairs else np.empty(0)
        figure = _by_groups(groupings, values, names, patients, y_title)
    columns = [
        ("sample", names),
        *((each.name, each.groups) for each in groupings),
        *((each.name, each) for each in measurements),
        ("expression", values),
    ]
    table = pd.concat([pd.Series(np.asarray(own), name=title) for title, own in columns], axis=1)
    caption = f"{statistics} Each point is a sample, not adjusted. Click another gene to see it here."
    return Figure(name, counted(int(np.isfinite(values).sum()), "sample"), caption, table, figure, 420, 0.9)


def _against(x: pd.Series, y: Array, names: list[str], grouping: Grouping | None, y_title: str) -> draw.Plot:
    across = x.to_numpy(float)
    traces = [each for each in grouped_points(across, y, names, grouping) if len(each["x"])]
    for _, colour, members in coloured_groups(grouping, len(y)):
        if len(np.unique(across[known := members & np.isfinite(y)])) > 1:
            ends = np.quantile(across[known], [0, 1])
            line = np.polynomial.Polynomial.fit(across[known], y[known], 1)(ends)
            traces.append(draw.lines(ends, line, {"color": colour}, showlegend=False, hoverinfo="skip"))
    return thinned(
        plot(traces, xaxis={"title": shortened(x.name)}, yaxis={"title": y_title}, legend=LEGEND_ABOVE),
        len(y),
    )


def _sample_colours(grouping: Grouping) -> Array:
    colours = np.empty(len(grouping.groups), object)
    for _, colour, members in coloured_groups(grouping, len(colours)):
        colours[members] = colour
    return colours


def _combinations(groupings: list[Grouping]) -> tuple[Array, Array]:
    """Each one's codes, and each sample's combination. The first grouping changes fastest."""
    codes, cell = np.unique(
        np.column_stack([each.groups.codes for each in groupings[::-1]]), axis=0, return_inverse=True
    )
    return codes[:, ::-1], cell.ravel()


def _by_groups(
    groupings: list[Grouping], y: Array, names: list[str], patients: Array, y_title: str
) -> draw.Plot:
    """A box for each combination, in the colour of its first group. A patient's samples are joined."""
    codes, cell = _combinations(groupings)
    figure = boxes(
        y, names, Grouping("", pd.Categorical.from_codes(cell, np.arange(len(codes)).astype(str))), y_title
    )
    colours = _sample_colours(groupings[0])
    joined = 0 < len(np.unique(patients)) <= _MOST_JOINED
    for place, box in enumerate(figure.data):
        box["marker"] |= {"color": colours[cell == place][0]}
        box |= {"jitter": 0} if joined else {}
    if joined:
        order = np.lexsort((cell, patients))
        breaks = np.flatnonzero(np.diff(patients[order])) + 1
        across, up = (np.insert(own[order].astype(float), breaks, np.nan) for own in (cell, y))
        figure.data.insert(0, draw.lines(across, up, {"color": NEUTRAL, "width": 0.6}, hoverinfo="skip"))
    between = "<br>" if len(codes) <= 8 else ", "
    ticks = [
        between.join(
            shortened(each.groups.categories[code], 14) for each, code in zip(groupings, own, strict=True)
        )
        for own in codes
    ]
    figure.layout["xaxis"] = draw.labelled_axis(
        ticks, title=" and ".join(shortened(each.name) for each in groupings)
    )
    figure.layout["yaxis"]["zeroline"] = False
    return figure


def top_genes(cohort: Cohort, plan: Plan, rows: Array, title: str, caption: str) -> Figure:
    """Of the compared samples, in the order of their groups or measurement."""
    drawn = gene_heatmap(cohort, rows, plan.compared_samples)
    groupings, measurements = _terms(cohort, plan, drawn.samples)
    keys = [*(each.to_numpy(float) for each in measurements), *(each.groups.codes for each in groupings)]
    order = np.lexsort(keys)
    names, z_scores = list(cohort.samples.index[drawn.samples[order]]), drawn.z_scores[:, order]
    genes = cohort.genes.iloc[drawn.genes]
    by = " and ".join(
        shortened(name) for name in [*(g.name for g in groupings), *(m.name for m in measurements)]
    )
    axes = draw.matrix_axes(
        sample_axis(names, f"Samples, by {by}"), draw.labelled_axis(plain_all(labels(genes)))
    )
    heatmap = draw.diverging_heatmap(
        z_scores.astype(np.float32), 2.5, "z-score", hovertemplate="%{y}: %{z:.2f}<extra></extra>"
    )
    figure, height = plot([heatmap], **axes), max(170 + 15 * len(genes), 380)
    _add_strips(figure, [each.among(order) for each in groupings if len(set(each.groups)) > 1], 16 / height)
    table = pd.concat(
        [genes[["gene", "symbol"]].reset_index(drop=True), pd.DataFrame(z_scores, columns=names)], axis=1
    )
    n = f"{counted(len(genes), 'gene')}, {counted(len(names), 'sample')}"
    width = 640 if len(names) <= 30 else None
    return Figure(
        title, n, caption, table, figure, height, height / (width or 900), 120 if width else 183, width
    )


def _add_strips(figure: draw.Plot, groupings: list[Grouping], share: float) -> None:
    """Above a heatmap, a strip for each grouping. Groups are named on it, as two may share a colour."""
    if not groupings:
        return
    share = min(1.3 * share, 2 * _STRIP) * len(groupings)
    for level, grouping in enumerate(groupings):
        groups = grouping.groups
        starts = np.flatnonzero(np.diff(groups.codes, prepend=-2))
        widths = np.diff(starts, append=len(groups))
        colours = _sample_colours(grouping)
        texts: Any = [shortened(name) for name in groups[starts]]
        marker = {"color": list(colours[starts]), "line": {"color": "white", "width": 1}}
        looks = {"text": texts, "textposition": "inside", "insidetextanchor": "middle", "textangle": 0}
        figure.data.append(
            draw.bar(
                x=starts + widths / 2 - 0.5,
                y=np.ones(len(starts)),
                base=level,
                width=widths,
                marker=marker,
                hovertext=texts,
                hoverinfo="text",
                yaxis="y2",
                **looks,
            )
        )
    names = [shortened(each.name, 14) for each in groupings]
    strips = {
        "domain": [1 - share, 1],
        "range": [0, len(names)],
        "fixedrange": True,
        "showline": False,
        "ticks": "",
    }
    figure.layout["yaxis"]["domain"] = [0, 0.995 - share]
    ticks = {"tickvals": np.arange(len(names)) + 0.5, "ticktext": names}
    figure.layout.update(yaxis2=strips | ticks, barmode="overlay", showlegend=False)
