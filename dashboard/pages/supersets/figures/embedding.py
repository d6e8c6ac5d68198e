"""The samples in superset space, and how well their groups stand apart."""

import numpy as np
import pandas as pd

from exprism.analysis.core.variables import from_expression
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.supersets import Embedding
from exprism.analysis.supersets.embedding import LAYOUTS, SPACES
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures.crowds import thinned
from exprism.dashboard.figures.figure import NO_GROUP, Figure, plot, shortened
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.figures.samples import LEGEND_ABOVE, grouped_points, with_group

UNCLUSTERED = "in no cluster"


def _points(embedding: Embedding, space: str, grouping: Grouping | None, title: str, caption: str) -> Figure:
    (x, y), name = embedding.layout(space).T, LAYOUTS[embedding.settings.layout]
    samples = [f"point {i + 1}" for i in range(len(x))] if space == "control" else list(embedding.samples)
    bare = {"showticklabels": False, "ticks": ""}
    figure = plot(
        grouped_points(x, y, samples, grouping),
        xaxis={"title": f"{name} 1", **bare},
        yaxis={"title": f"{name} 2", **bare},
        legend={**LEGEND_ABOVE, "title": shortened(grouping.name) if grouping else None},
    )
    table = with_group(pd.DataFrame({"sample": samples, f"{name} 1": x, f"{name} 2": y}), grouping)
    n = counted(len(x), "point" if space == "control" else "sample")
    return Figure(title, n, caption, table, thinned(figure, len(x)), 420, 0.95)


def clustering_test(p_value: float) -> str:
    told = (
        "are significantly more clustered than"
        if p_value <= LEVEL
        else "show clustering that is not significant vs"
    )
    return f"Before embedding, the samples {told} a single Gaussian (SigClust p = {p_value:.2g})."


def clusters(embedding: Embedding, space: str, percent: int) -> Figure:
    groups = embedding.groups(space, percent)
    found, control = len(groups.categories), len(embedding.groups("control", percent).categories)
    caption = (
        f"HDBSCAN finds {counted(found, 'cluster')} and leaves {groups.isna().sum():,} points unassigned"
    )
    if space == "control":
        caption += ". Caution: these points were drawn from a single Gaussian, so any cluster is an artefact."
    else:
        caption += f", vs {control or 'no'} clusters in a Gaussian null."
    if np.isfinite(embedding.p_value(space, percent)):
        caption += f" {clustering_test(embedding.p_value(space, percent))}"
    figure = _points(embedding, space, Grouping("", groups), f"{SPACES[space]}: clusters", caption)
    assert figure.plot
    for trace in figure.plot.data:
        if trace["name"] == NO_GROUP:
            texts = [text.replace(NO_GROUP, UNCLUSTERED) for text in trace["hovertext"]]
            trace.update(name=UNCLUSTERED, hovertext=texts)
    return figure


def by_group(embedding: Embedding, space: str, grouping: Grouping | None) -> Figure:
    caption = (
        "The same embedding, by group. Neighbours are similar, but cluster sizes and the gaps between them "
        "mean little."
    )
    return _points(embedding, space, grouping, f"{SPACES[space]}: by group", caption)


def quality(embedding: Embedding, percent: int, grouping: Grouping | None) -> Figure:
    table = embedding.quality(percent, None if grouping is None else np.asarray(grouping.groups.codes, int))
    caption = "Higher is better separated, in each embedding. "
    if grouping and from_expression(grouping.name):
        caption += (
            "Circular: these groups were derived from the expression data, so they separate by construction."
        )
    elif grouping:
        caption += "The control shows the scores of groups that are unrelated to the embedding."
    else:
        caption += "Clusters that score no better than the Gaussian null may be artefacts."
    judged = grouping.name if grouping else "the clusters"
    caption += (
        " Dunn is the smallest gap between groups over the widest group, and the silhouette runs from −1 to "
        "1. IID is the distance between groups’ centres over their radius."
    )
    return Figure(f"Separation of {judged}", counted(len(embedding.samples), "sample"), caption, table)
