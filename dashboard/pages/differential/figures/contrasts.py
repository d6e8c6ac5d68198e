"""Figures of several contrasts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.differential.cutoffs import Cutoffs
from exprism.analysis.differential.overlap import (
    CHANGED,
    DOWN,
    NOT_SIGNIFICANT,
    NOT_TESTED,
    STATES,
    UP,
    Overlap,
)
from exprism.analysis.differential.question import Question
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.crowds import genes_to_draw
from exprism.dashboard.figures.figure import (
    DOTTED,
    NEUTRAL,
    PALETTE,
    RULE,
    Figure,
    plain_all,
    plot,
    shortened,
    wrapped,
)
from exprism.dashboard.figures.labels import name_points
from exprism.dashboard.figures.samples import LEGEND_ABOVE

MOST_BARS = 15
LETTERS = "ABCDEF"
"""They stand for the contrasts that are compared, where their names would not fit."""
NO_DIFFERENCE = (
    "Significance in only one contrast does not show a difference between them: test the interaction."
)
_BAR, _CHOSEN_BAR = "#66758C", PALETTE[1]
_MARKERS: dict[str, dict[str, Any]] = {
    UP: {"symbol": "triangle-up", "color": PALETTE[5], "size": 14},
    DOWN: {"symbol": "triangle-down", "color": PALETTE[0], "size": 14},
    CHANGED: {"color": _BAR, "size": 13},
    NOT_SIGNIFICANT: {"color": NEUTRAL, "opacity": 0.35, "size": 8},
    NOT_TESTED: {"symbol": "x-thin-open", "color": RULE, "size": 8},
}
_ROW_PIXELS, _BAR_PIXELS = 38, 240


def upset(overlap: Overlap, cutoffs: Cutoffs, chosen: str, shared_noise: bool) -> Figure:
    sizes, names = overlap.sizes.head(MOST_BARS), overlap.names
    regions, places = np.array(sizes.index), np.arange(len(sizes))
    hover = np.array(
        [f"{counted(n, 'gene')}<br>{wrapped(overlap.described(r), 60, 8)}" for r, n in sizes.items()]
    )
    bars = draw.bar(
        x=places,
        y=sizes.to_numpy(),
        marker={"color": [_CHOSEN_BAR if region == chosen else _BAR for region in regions]},
        text=[f"{size:,}" for size in sizes],
        textposition="outside",
        cliponaxis=False,
        hovertext=hover,
        hoverinfo="text",
        customdata=regions,
        showlegend=False,
        width=0.6,
    )
    states = np.array([list(region) for region in regions])
    joins = []
    for place, own in enumerate(np.isin(states, (UP, DOWN, CHANGED))):
        ends = np.flatnonzero(own)[[0, -1]]
        line = {"color": RULE, "width": 1.5}
        joins.append(draw.lines([place, place], ends, line, yaxis="y2", showlegend=False, hoverinfo="skip"))
    x, y = (each.ravel() for each in np.indices(states.shape))
    kinds = [(states.ravel() == state, STATES[state], _MARKERS[state]) for state in STATES if state in states]
    dots = [trace | {"yaxis": "y2"} for trace in draw.points_by_kind(x, y, kinds, hover[x], regions[x])]
    height = _BAR_PIXELS + _ROW_PIXELS * len(names)
    below = _ROW_PIXELS * len(names) / height
    totals = [
        shortened(f"{letter}: {name}") + f" ({total:,})"
        for letter, (name, total) in zip(LETTERS, overlap.significant.sum().items(), strict=False)
    ]
    fixed = {"fixedrange": True}
    figure = plot(
        [bars, *joins, *dots],
        {"region": None},
        xaxis={"visible": False, "range": [-0.6, max(len(sizes), 8) - 0.4], **fixed},
        yaxis={"title": "Genes", "domain": [below + 0.02, 1], "range": [0, 1.12 * sizes.iat[0]], **fixed},
        yaxis2=draw.labelled_axis(
            totals,
            domain=[0, below],
            range=[len(names) - 0.5, -0.5],
            showline=False,
            ticks="",
            anchor="x",
            **fixed,
        ),
        legend=LEGEND_ABOVE | {"itemclick": False, "itemdoubleclick": False},
    )
    table = pd.DataFrame(
        [[STATES[state] for state in region] for region in overlap.sizes.index], columns=names
    )
    table.insert(len(names), "genes", overlap.sizes.to_numpy(), allow_duplicates=True)
    which = (
        f"the {MOST_BARS} largest of {len(overlap.sizes)} regions"
        if len(overlap.sizes) > MOST_BARS
        else "region"
    )
    sharing = (
        "Caution: these contrasts share samples, so part of their overlap is shared noise. " * shared_noise
    )
    caption = f"Genes at {cutoffs}, by {which}. {NO_DIFFERENCE} {sharing}Click a bar for its genes."
    n = counted(int(overlap.sizes.sum()), "gene")
    return Figure("Overlap (UpSet plot)", n, caption, table, figure, height + 30, height / 700, 183)


def fold_changes(pair: Overlap, questions: Sequence[Question], cutoffs: Cutoffs, noise: float) -> Figure:
    """`noise` is the correlation that the two would have if no gene changed."""
    both = pair.changes.notna().all(axis=1) & (pair.states != NOT_TESTED).all(axis=1)
    if both.sum() < 3:
        raise Refusal("These two contrasts tested hardly any of the same genes.")
    table = pair.table(both.index[both])
    (x, y), (in_x, in_y) = pair.changes[both].to_numpy().T, pair.significant[both].to_numpy().T
    names, kind = np.array(plain_all(labels(table))), in_x + 2 * in_y
    drawn = genes_to_draw(x, y, kind)
    looks = (("neither", NEUTRAL), ("X only", PALETTE[1]), ("Y only", PALETTE[2]), ("both", PALETTE[6]))
    kinds = [
        (drawn & (kind == i), f"{name} ({(kind == i).sum():,})", {"color": colour, "size": 5 if i else 3.5})
        for i, (name, colour) in enumerate(looks)
    ]
    ends = np.array([min(x.min(), y.min()), max(x.max(), y.max())])
    diagonal = draw.lines(ends, ends, DOTTED, showlegend=False, hoverinfo="skip")
    # A slope is per unit of its variable, so to equal a fold change means nothing.
    slopes = [
        not each.by.groups or bool(each.interaction and not each.interaction.groups) for each in questions
    ]
    titles = [
        f"log2 fold change{' per unit' * slope}<br>{shortened(name)}"
        for name, slope in zip(pair.names, slopes, strict=True)
    ]
    called = np.flatnonzero(kind)
    furthest = called[np.argsort(-np.hypot(x, y)[called], kind="stable")]
    figure = plot(
        [*([] if any(slopes) else [diagonal]), *draw.points_by_kind(x, y, kinds, names, table["gene"])],
        {"page": "gene", "gene": None},
        xaxis={"title": titles[0], "zeroline": True},
        yaxis={"title": titles[1], "zeroline": True},
        legend=LEGEND_ABOVE,
    )
    name_points(figure, x[furthest], y[furthest], names[furthest])
    r = f"r = {np.corrcoef(x, y)[0, 1]:.2f}" if min(x.std(), y.std()) > 0 else "r is undefined"
    sharing = "but as they share samples," if abs(noise) >= 0.1 else "and"
    by_noise = f"{sharing} noise alone would give {round(noise, 1) + 0:g} on average"
    alike = "" if any(slopes) else "; the dotted line is y = x"
    caption = (
        f"Genes tested in both, coloured by where they pass {cutoffs}{alike}. "
        f"Pearson {r}, {by_noise}. Click a gene to open it."
    ).replace("-0.", "−0.")
    return Figure("Fold changes compared", counted(len(x), "gene"), caption, table, figure, 460, 1)
