"""Marking spots on a portrait: their borders, their letters, and their names beside it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from exprism.analysis.som import Spots
from exprism.dashboard.figures import draw
from exprism.dashboard.pages.som.figures.mosaic import lettering, outline


def short_title(spots: Spots, letter: str, mark: str = "") -> str:
    """An unnamed spot goes by two of its genes."""
    return f"{letter}{mark} {'/'.join(spots.about.at[letter, 'name'].split('/')[:2])}"


def letter_places(spots: Spots, only: Sequence[str] | None = None) -> dict[str, tuple[float, float]]:
    """For each spot, or those named, the node nearest its middle."""
    regions = {name: spots.labels == i for i, name in enumerate(spots.names) if only is None or name in only}
    regions = dict(sorted(regions.items(), key=lambda region: region[1].sum()))
    grid, places = math.isqrt(len(spots.labels)), np.empty((0, 2))
    for inside in regions.values():
        nodes = np.stack(np.divmod(np.flatnonzero(inside), grid)[::-1], axis=1)
        nodes = nodes.clip(grid / 60, grid * 59 / 60 - 1)
        # The smallest spots choose first, and the rest keep clear of their letters.
        crowded = (np.linalg.norm(nodes[:, None] - places, axis=2) < grid / 22).any(axis=1)
        cost = np.linalg.norm(nodes - nodes.mean(axis=0), axis=1) + grid * crowded
        places = np.vstack([places, nodes[cost.argmin()]])
    return {name: (float(x), float(y)) for name, (x, y) in zip(regions, places, strict=True)}


def spot_marks(
    spots: Spots, only: Sequence[str] | None = None, over: Sequence[draw.Trace] = ()
) -> dict[str, Any]:
    """A `Mosaic`'s marks for all spots, or in a key for `only` some, with further traces `over` them."""
    if not (placed := letter_places(spots, only)):
        return {"overlays": over}
    borders = [
        outline(spots.labels == spots.names.index(name), color="rgba(27,34,48,0.55)") for name in placed
    ]
    return {
        "overlays": [*borders, lettering(placed.items()), *over],
        "spots": {short_title(spots, name): placed[name] for name in only or spots.names},
        "pointing": only is None,
    }
