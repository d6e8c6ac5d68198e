"""Many portraits as small images. As graphs, even 25 would take the browser seconds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from dash import html

from exprism.analysis.core import Array
from exprism.analysis.som.images import image_address, portrait_image
from exprism.dashboard.components.controls import go_button
from exprism.dashboard.pages.som.figures.mosaic import UNIT

PER_PAGE = 120


def gallery(
    portraits: Array, names: Sequence[str], shown: Array, headings: Sequence[str], limit: float | None
) -> list[html.Div]:
    """A button for each sample in `shown`, which chooses it. A heading is written wherever it changes."""
    tiles: list[Any] = []
    for i, position in enumerate(shown):
        if headings and (i == 0 or headings[i] != headings[i - 1]):
            tiles.append(html.H3(headings[i]))
        image = html.Img(src=portrait_image(portraits[:, position], limit), alt="")
        tiles.append(
            go_button([image, html.Span(names[position], title=names[position])], "", sample=int(position))
        )
    ramp = html.Img(src=image_address(np.linspace(-1, 1, 128)[None]), alt="Blue through white to red")
    ends = (f"−{limit:.2g}", f"+{limit:.2g}  {UNIT}") if limit else ("low", "high, within each portrait")
    key = html.Div([html.Small(ends[0]), ramp, html.Small(ends[1])], className="colour-key")
    return [key, html.Div(tiles, className="gallery")]
