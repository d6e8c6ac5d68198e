"""A sample beside the atlas's closest tissues and cancers."""

import numpy as np
import pandas as pd

from exprism.analysis.genes import atlas
from exprism.analysis.genes.identify import LEAST_R, methods_paragraph
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import DOTTED, PALETTE, Figure, plot
from exprism.dashboard.figures.samples import LEGEND_ABOVE

_OF_EACH_KIND = 5
_GRID = "rgba(128,136,150,0.2)"


def closest_profiles(r: pd.Series, genes: int) -> Figure:
    """`r` is the sample's correlation with each profile."""
    table = r.sort_values(ascending=False).rename_axis("profile").reset_index(name="correlation")
    table.insert(1, "name", table["profile"].map(atlas.title))
    table.insert(2, "kind", np.where(table["profile"].isin(atlas.CANCERS), "cancer", "normal tissue"))
    shown = table.groupby("kind").head(_OF_EACH_KIND)
    kinds = [
        ((shown["kind"] == kind).to_numpy(), kind, {"color": colour, "size": 10})
        for kind, colour in (("normal tissue", PALETTE[0]), ("cancer", PALETTE[5]))
    ]
    hover = [f"{row.name}: ρ = {row.correlation:.3f}" for row in shown.itertuples()]
    figure = plot(
        draw.points_by_kind(shown["correlation"], np.arange(len(shown)), kinds, hover),
        xaxis={"title": "Spearman’s ρ"},
        yaxis=draw.labelled_axis(list(shown["name"]), autorange="reversed", showgrid=True, gridcolor=_GRID),
        legend=LEGEND_ABOVE,
    )
    figure.add_rule(DOTTED, x=LEAST_R)
    caption = (
        f"The {_OF_EACH_KIND} closest normal tissues and cancers; the table has all {len(table)}. Below the "
        "dotted line there is no match. Permuted genes give about 0."
    )
    title, n = "Closest tissues and cancers", f"over {genes:,} genes"
    return Figure(title, n, caption, table, figure, 320, methods=methods_paragraph())
