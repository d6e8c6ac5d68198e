"""Marking spots on a portrait: their borders, their letters, and their names beside it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from exprism.analysis.som import Spots
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import INK
from exprism.dashboard.pages.som.figures.mosaic import outline

_LONGEST = 24


def short_title(spots: Spots, letter: str) -> str:
    """An unnamed spot goes by as many of its genes as fit."""
    text = f"{letter} {spots.about.at[letter, 'name']}"
    while len(text) > _LONGEST and ", " in text:
        text = text.rpartition(", ")[0]
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…"


def spot_marks(
    spots: Spots, only: Sequence[str] | None = None, over: Sequence[draw.Trace] = ()
) -> dict[str, Any]:
    """A `Mosaic`'s overlays and callouts for all spots, or those named, with further traces `over` them."""
    regions = {name: spots.labels == i for i, name in enumerate(spots.names) if only is None or name in only}
    if not regions:
        return {"overlays": over}
    regions = dict(sorted(regions.items(), key=lambda region: region[1].sum()))
    grid, places = math.isqrt(len(spots.labels)), np.empty((0, 2))
    for inside in regions.values():
        nodes = np.stack(np.divmod(np.flatnonzero(inside), grid)[::-1], axis=1).clip(
            grid / 60, grid * 59 / 60 - 1
        )
        # The smallest spots choose first, and the rest keep clear of their letters.
        crowded = (np.linalg.norm(nodes[:, None] - places, axis=2) < grid / 22).any(axis=1)
        cost = np.linalg.norm(nodes - nodes.mean(axis=0), axis=1) + grid * crowded
        places = np.vstack([places, nodes[cost.argmin()]])
    x, y = places.T
    letters = draw.scatter(
        x=x,
        y=y,
        text=list(regions),
        mode="markers+text",
        marker={"color": "#FFFFFF", "size": 14, "opacity": 0.8},
        textfont={"color": INK, "weight": 600},
        hoverinfo="skip",
        showlegend=False,
        cliponaxis=False,
    )
    borders = [outline(inside, color="rgba(27,34,48,0.55)") for inside in regions.values()]
    callouts = {short_title(spots, name): tuple(place) for name, place in zip(regions, places, strict=True)}
    return {"overlays": [*borders, letters, *over], "callouts": callouts}
