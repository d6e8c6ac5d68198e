"""How well each programme or spot holds together in the new cohorts."""

import numpy as np
import pandas as pd

from exprism.analysis.errors import Refusal
from exprism.analysis.util.wording import counted
from exprism.analysis.validation import modules
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import NEUTRAL, Figure, group_colour, plot, shortened
from exprism.dashboard.figures.samples import LEGEND_ABOVE


def coherence(table: pd.DataFrame, kind: str) -> Figure:
    """`table` is the rows of one kind of `Validation.preservation`."""
    if table.empty:
        raise Refusal(f"The discovery has no {kind}s.")
    means = table.groupby("position")["coherence"].mean().sort_values(ascending=False, kind="stable")
    cohorts, about = (
        table.groupby("cohort", sort=False),
        table.drop_duplicates("position").set_index("position"),
    )
    limits = table.groupby("position")["random_upper"].max()[means.index]
    traces = [
        draw.horizontal_bars(
            limits, np.arange(len(means)), NEUTRAL, name="random genes", opacity=0.5, hoverinfo="x"
        )
    ]
    for i, (name, own) in enumerate(cohorts):
        marker = {
            "color": group_colour(i),
            "symbol": list(np.where(own["preserved"], "circle", "circle-open")),
            "size": 8,
        }
        hover = [
            f"{row.verdict}: r = {row.coherence:.2f}, random genes {row.random:.2f}, FDR {row.fdr:.2g}"
            for row in own.itertuples()
        ]
        label = f"{shortened(name)}: {modules.tally(own)}"
        rows = means.index.get_indexer(own["position"])
        traces.append(draw.points(own["coherence"], rows, marker, hover, name=label))
    drawn = plot(
        traces,
        xaxis={"title": "Mean correlation between its genes", "rangemode": "tozero"},
        yaxis=draw.labelled_axis(
            [shortened(about.at[i, "title"], 44) for i in means.index], range=[len(means) - 0.5, -0.5]
        ),
        legend=LEGEND_ABOVE,
    )
    caption = (
        f"A filled dot is preserved: the {kind}’s genes are co-expressed in that cohort too. Grey covers "
        f"95% of random gene sets matched for mean and variance. A {kind} must exceed their mean by "
        f"{modules.LEAST_EXCESS:g}."
    )
    n, height = f"{counted(len(means), kind)}, {counted(len(cohorts), 'cohort')}", 120 + 18 * len(means)
    shown = table.drop(columns=["position", "title"])
    return Figure(
        f"Preservation of {kind}s",
        n,
        caption,
        shown,
        drawn,
        height,
        height / 890,
        183,
        methods=modules.METHODS,
    )
