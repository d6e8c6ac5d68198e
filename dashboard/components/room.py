"""The size at which a figure is being drawn, for one that lays its parts out in pixels."""

from exprism.dashboard.figures.draw import Room
from exprism.dashboard.figures.printing import PIXELS_PER_MM
from exprism.dashboard.framework.view import View


def room(view: View) -> Room:
    millimetres = view.position("export_width", 1000)
    return Room(millimetres * PIXELS_PER_MM if millimetres else None)
