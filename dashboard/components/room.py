"""The size at which a figure is being drawn, for one that lays its parts out in pixels."""

from exprism.dashboard.figures.draw import Room
from exprism.dashboard.figures.figure import FONT_POINTS
from exprism.dashboard.figures.printing import pixels_per_mm
from exprism.dashboard.framework.view import View

_TITLE_PIXELS, _BESIDE_EDITOR = 20, 540


def room(view: View) -> Room:
    edits = view.edits
    width = view.position("export_width", 1000) or edits.width
    if not (width or edits.height or edits.font):
        return Room(legend=edits.legend, widest=_BESIDE_EDITOR if edits.editor_open else float("inf"))
    scale = pixels_per_mm(edits.font or FONT_POINTS)
    # An export at another width keeps the shape that was set.
    height = edits.height and edits.height * (width / edits.width if width and edits.width else 1)
    return Room(scale, width, height and height * scale - _TITLE_PIXELS * bool(edits.title), edits.legend)
