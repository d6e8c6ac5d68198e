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
    told = "are more clustered than" if p_value <= LEVEL else "cannot be told from"
    return f"Before the layout, the samples {told} a single cloud (SigClust p = {p_value:.2g})."


def clusters(embedding: Embedding, space: str, percent: int) -> Figure:
    groups = embedding.groups(space, percent)
    found, control = len(groups.categories), len(embedding.groups("control", percent).categories)
    caption = f"HDBSCAN finds {counted(found, 'cluster')}, and leaves out {groups.isna().sum():,} points. "
    if space == "control":
        caption += "These points were drawn from one cloud, so any cluster here is made by the method."
    else:
        caption += f"In the control, a single cloud with no subtypes in it, it finds {control or 'none'}."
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
        "The same layout. Neighbours are alike, but the sizes of islands and the gaps between them mean "
        "little."
    )
    return _points(embedding, space, grouping, f"{SPACES[space]}: by group", caption)


def quality(embedding: Embedding, percent: int, grouping: Grouping | None) -> Figure:
    table = embedding.quality(percent, None if grouping is None else np.asarray(grouping.groups.codes, int))
    caption = (
        "Higher is better separated, measured in each layout. Dunn: the smallest gap between groups over "
        "the widest group. Silhouette: from −1 to 1. IID: the distance between groups’ centres over their "
        "radius. "
    )
    if grouping and from_expression(grouping.name):
        caption += "These groups were found in the expression data, so they are bound to do well."
    elif grouping:
        caption += "The control shows what groups unrelated to the layout score."
    else:
        caption += "Clusters that score no better than the control’s cannot be told from one cloud cut up."
    judged = grouping.name if grouping else "the clusters"
    return Figure(f"Separation of {judged}", counted(len(embedding.samples), "sample"), caption, table)
