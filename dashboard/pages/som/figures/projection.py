"""Figures that set new samples beside the reference."""

from dataclasses import replace

import numpy as np
import pandas as pd

from exprism.analysis import som
from exprism.analysis.som import Projection, SomResult
from exprism.analysis.som.images import shared_limit
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import Figure, plot, shortened
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.figures.samples import with_group
from exprism.dashboard.pages.som.figures.mosaic import Mosaic, signed

NEAREST = 5


def nearest(
    reference: SomResult, projection: Projection, position: int, grouping: Grouping | None, columns: int
) -> Figure:
    portrait, name = projection.metagenes[:, [position]], projection.samples["sample"].iloc[position]
    r = som.portrait_correlations(portrait, reference.metagenes)[0]
    best = np.argsort(-r, kind="stable")[:NEAREST]
    groups = [grouping.groups[i] if grouping else None for i in best]
    notes = [f"r = {r[i]:.2f}" + ("" if pd.isna(g) else f"\n{g}") for g, i in zip(groups, best, strict=True)]
    drawn = Mosaic(
        np.c_[portrait, reference.metagenes[:, best]],
        [name, *(reference.samples[i] for i in best)],
        signed(shared_limit(reference.metagenes)),
        columns,
        ["new sample", *notes],
    )
    caption = (
        "The reference samples whose portraits correlate best with the new one, all on one colour range. "
        f"For a reference sample, the nearest other typically has r = {_typical_nearest(reference):.2f}."
    )
    figure = drawn.figure("Nearest reference samples", f"of {len(reference.samples):,}", caption, 150, 183)
    table = pd.DataFrame({"new_sample": name, "reference_sample": drawn.names[1:], "r": r[best]})
    return replace(figure, table=with_group(table, grouping and grouping.among(best)))


def _typical_nearest(reference: SomResult) -> float:
    step = max(len(reference.samples) // 100, 1)
    r = som.portrait_correlations(reference.metagenes[:, ::step], reference.metagenes)
    return float(np.median(np.sort(r, axis=1)[:, -2]))


def beside_groups(
    reference: SomResult, projection: Projection, position: int, grouping: Grouping, columns: int
) -> Figure:
    portrait, name = projection.metagenes[:, [position]], projection.samples["sample"].iloc[position]
    means = som.group_portraits(reference.metagenes, grouping.groups)
    r = som.portrait_correlations(portrait, means.to_numpy())[0]
    best = np.argsort(-r, kind="stable")[: 2 * NEAREST + 1]
    drawn = Mosaic(
        np.c_[portrait, means.to_numpy()[:, best]],
        [name, *means.columns[best]],
        signed(None),
        columns,
        ["new sample", *(f"r = {r[i]:.2f}" for i in best)],
    )
    caption = (
        "The reference’s mean portraits, the most alike first. Means are fainter than samples, so each has "
        "its own colour range here. The predicted group comes from the genes, and need not be the first."
    )
    n = f"{counted(len(best), 'group')} by {grouping.name}"
    table = pd.DataFrame({"new_sample": name, "group": means.columns[best], "r": r[best]})
    return replace(drawn.figure("Beside the reference’s groups", n, caption, 150, 183), table=table)


def group_match(new: pd.DataFrame, old: pd.DataFrame, new_name: str, old_name: str) -> Figure:
    """`new` and `old` are nodes x groups."""
    r = som.portrait_correlations(new.to_numpy(), old.to_numpy())
    heatmap = draw.diverging_heatmap(r, 1, "Pearson r", texttemplate="%{z:.2f}", hoverinfo="z")
    x_axis = draw.labelled_axis(
        [shortened(name, 18) for name in old], title=f"Reference: {shortened(old_name)}"
    )
    y_axis = draw.labelled_axis(
        [shortened(name, 18) for name in new], title=f"New samples: {shortened(new_name)}"
    )
    table = (
        pd.DataFrame(r, index=new.columns, columns=old.columns)
        .stack()
        .rename_axis(["new_group", "reference_group"])
    )
    caption = (
        "Correlation between mean portraits. Where a group of new samples is the same biology as a reference "
        "group, their cell is the reddest of its row."
    )
    figure = plot([heatmap], **draw.matrix_axes(x_axis, y_axis))
    n = f"{new.shape[1]} × {old.shape[1]} groups"
    return Figure("New groups vs the reference’s", n, caption, table.reset_index(name="r"), figure, 400)
