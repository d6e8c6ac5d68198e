"""From a figure to a file at a journal's width, with real text and sharp cells."""

import base64
import io
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Annotated, Any, Literal, TypeAlias
from xml.etree.ElementTree import Element, ParseError, SubElement, register_namespace, tostring

import plotly.graph_objects as go
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring
from PIL import Image
from pydantic import Field

from exprism.analysis.errors import Refusal
from exprism.dashboard.figures.draw import Plot
from exprism.dashboard.figures.figure import FONT_PIXELS, FONT_POINTS, Figure, plain, template
from exprism.dashboard.figures.labels import aspect_at

NARROWEST_MM, WIDEST_MM, LOWEST_MM, TALLEST_MM = 40, 400, 20, 600
_SMALLEST_FONT, _LARGEST_FONT = 5, 24
Picture: TypeAlias = Literal["pdf", "svg", "png"]
WidthMm: TypeAlias = Annotated[float, Field(ge=NARROWEST_MM, le=WIDEST_MM)]
HeightMm: TypeAlias = Annotated[float, Field(ge=LOWEST_MM, le=TALLEST_MM)]
FontPoints: TypeAlias = Annotated[float, Field(ge=_SMALLEST_FONT, le=_LARGEST_FONT)]
SIZE_LIMITS = (
    f"Give a width from {NARROWEST_MM} to {WIDEST_MM} mm, a height from {LOWEST_MM} to {TALLEST_MM} mm, "
    f"and a font size from {_SMALLEST_FONT} to {_LARGEST_FONT} pt."
)
POINTS_PER_MM = 72 / 25.4
FONT_FAMILY = "Arial, Helvetica, Liberation Sans, sans-serif"
"""The converter brings Liberation Sans with it, and would drop text whose font it cannot find."""
PNG_PPI = 600
_LETTER_PIXELS, _LINE_PIXELS = 8, 16
_MOST_VECTOR_CELLS = 45_000
_RASTER_PIXELS = 3000
_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
_SPACER = "\N{ZERO WIDTH SPACE}"
_PNG_PREFIX = "data:image/png;base64,"
_DRAWING_TAGS = {"svg", "g", "defs", "clipPath", "rect", "path", "line", "circle", "text", "tspan", "image"}
_DRAWING_TAGS |= {"linearGradient", "stop"}
_NOT_A_DRAWING = (
    ParseError,
    DefusedXmlException,
    KeyError,
    ValueError,
    ZeroDivisionError,
    OSError,
    Image.DecompressionBombError,
)

register_namespace("", _SVG)
register_namespace("xlink", _XLINK)


def pixels_per_mm(font_points: float) -> float:
    """A figure is drawn with the screen's sizes and then shrunk, since plotly fixes some gaps in pixels."""
    return POINTS_PER_MM * FONT_PIXELS / font_points


PIXELS_PER_MM = pixels_per_mm(FONT_POINTS)


def title_layout(lines: Sequence[str]) -> dict[str, Any]:
    place = {"x": 0, "xref": "container", "xanchor": "left", "y": 1, "yref": "container", "yanchor": "top"}
    looks = {"font": {"size": FONT_PIXELS, "weight": 700}, "pad": {"t": 4, "l": 4}, "automargin": True}
    # Plotly moves a title of several lines off the page as it makes room for it.
    rest = {"text": "<br>".join(map(plain, lines[1:])), "font": looks["font"]}
    return {"text": plain(lines[0]), "subtitle": rest, **place, **looks}


def printed_plot(figure: Figure, width_mm: float, outdated: bool = False) -> Plot:
    """On white, with its size in pixels and all that must be said of it away from its page."""
    if figure.plot is None:
        raise Refusal("This is a table. Export it as TSV.")
    scale, layout = pixels_per_mm(figure.font_points), dict(figure.plot.layout)
    aspect = figure.aspect if figure.to_scale else aspect_at(figure, width_mm)
    width, height = width_mm * scale, width_mm * aspect * scale
    texts = figure.heading, figure.subject
    room = int(width / _LETTER_PIXELS)
    if lines := [line for text in texts for line in textwrap.wrap(text, room, break_on_hyphens=False)]:
        layout["title"] = title_layout(lines)
        height += 0 if figure.to_scale else len(lines) * _LINE_PIXELS + 4
    if outdated:
        middle = {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0.5}
        stamp = {"text": "OUTDATED", "font": {"size": 36, "color": "#D55E00"}, "opacity": 0.5, **middle}
        layout["annotations"] = [*(layout.get("annotations") or ()), stamp]
    layout |= {"width": width, "height": min(height, TALLEST_MM * scale)}
    shown = [trace for trace in figure.plot.data if trace.get("visible", True) is True]
    # Plotly drops a legend that is left with one entry, which must still say what that is.
    layout = ({"showlegend": True} if len(shown) < len(figure.plot.data) else {}) | layout
    return replace(
        figure.plot, data=shown, layout=layout, template=template(FONT_FAMILY, "#FFFFFF"), click=None
    )


def print_layout(figure: Figure, width_mm: float, outdated: bool = False) -> go.Figure:
    """As `printed_plot`, checked by plotly."""
    return go.Figure(printed_plot(figure, width_mm, outdated).to_plotly_json())


def convert(drawn: bytes, kind: Picture, width: float) -> bytes:
    """The file, so many millimetres wide, for an SVG that the browser drew from `print_layout`."""
    import vl_convert

    try:
        root = fromstring(drawn, forbid_dtd=True)
        height = width * float(root.attrib["height"]) / float(root.attrib["width"])
        if not 0 < height <= TALLEST_MM + 1:
            raise Refusal(
                f"The figure is {height:,.0f} mm high, and an export can be {TALLEST_MM} mm at most."
            )
        _check_references(root)
        for image in list(root.iter(f"{{{_SVG}}}image")):
            _sharpen(image)
    except _NOT_A_DRAWING:
        raise Refusal("That is not a figure that the dashboard drew.") from None
    if kind == "svg":
        root.attrib.update(width=f"{width:.2f}mm", height=f"{height:.2f}mm")
        return tostring(root, encoding="unicode").encode()
    # The converter reads a pixel as a point.
    root.attrib.update(width=str(width * POINTS_PER_MM), height=str(height * POINTS_PER_MM))
    svg = _with_plain_spaces(root)
    return vl_convert.svg_to_pdf(svg) if kind == "pdf" else vl_convert.svg_to_png(svg, ppi=PNG_PPI)


def _with_plain_spaces(root: Element) -> str:
    """A PDF with one special space gives it for every space, and then its text cannot be searched.

    Plotly ends a superscript on a zero-width space, and labels hold words together with no-break ones.
    """
    for span in root.iter(f"{{{_SVG}}}tspan"):
        if span.text == _SPACER:
            span.text, span.tail = span.tail, None
    return tostring(root, encoding="unicode").replace(_SPACER, "").replace("\N{NO-BREAK SPACE}", " ")


def _check_references(root: Element) -> None:
    """The converter would load any file or address that the SVG names."""
    for element in root.iter():
        if element.tag.removeprefix(f"{{{_SVG}}}") not in _DRAWING_TAGS:
            raise ValueError(element.tag)
        for name, value in element.attrib.items():
            if name.endswith("href") and not value.startswith(("#", _PNG_PREFIX)):
                raise ValueError(name)


def _sharpen(image: Element) -> None:
    """Plotly embeds a heatmap as a pixel per cell, which many viewers blur. Draw shapes instead."""
    href = next((name for name in image.attrib if name.endswith("href")), "href")
    cells = Image.open(
        io.BytesIO(base64.b64decode(image.attrib[href].removeprefix(_PNG_PREFIX))), formats=["PNG"]
    )
    if cells.width * cells.height > _MOST_VECTOR_CELLS:
        size = [side * max(_RASTER_PIXELS // side, 1) for side in cells.size]
        enlarged = io.BytesIO()
        cells.resize((size[0], size[1]), Image.Resampling.NEAREST).save(enlarged, "PNG")
        image.set(href, _PNG_PREFIX + base64.b64encode(enlarged.getvalue()).decode())
        return
    x, y, width, height = (float(image.get(name, 0)) for name in ("x", "y", "width", "height"))
    image.clear()
    image.tag = f"{{{_SVG}}}g"
    image.set("transform", f"translate({x} {y}) scale({width / cells.width} {height / cells.height})")
    _draw_cells(image, cells.convert("RGBA"))


def _draw_cells(group: Element, cells: Image.Image) -> None:
    pixels = cells.tobytes()

    def colour(column: int, row: int) -> str | None:
        start = 4 * (row * cells.width + column)
        inside = column < cells.width and row < cells.height
        return f"#{pixels[start : start + 3].hex()}" if inside and pixels[start + 3] else None

    for row in range(cells.height):
        for fill, run in groupby(range(cells.width), key=lambda column, row=row: colour(column, row)):  # type: ignore[misc]
            if fill:
                columns = list(run)
                # Each shape reaches under those drawn after it, or viewers would show seams between them.
                right = 0.5 if colour(columns[-1] + 1, row) else 0
                below = (
                    0.5
                    if all(colour(column, row + 1) for column in [*columns, columns[-1] + bool(right)])
                    else 0
                )
                outline = f"M{columns[0]} {row}h{len(columns) + right}v{1 + below}H{columns[0]}z"
                SubElement(group, f"{{{_SVG}}}path", d=outline, fill=fill)
