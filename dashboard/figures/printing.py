"""From a figure to a file at a journal's width, with real text and sharp cells."""

import base64
import io
import textwrap
from dataclasses import replace
from itertools import groupby
from typing import Literal
from xml.etree.ElementTree import Element, ParseError, SubElement, register_namespace, tostring

import plotly.graph_objects as go
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring
from PIL import Image

from exprism.analysis.errors import Refusal
from exprism.dashboard.figures.figure import FONT_PIXELS, Figure, plain, template

NARROWEST_MM, WIDEST_MM, TALLEST_MM = 40, 400, 600
POINTS_PER_MM = 72 / 25.4
FONT_POINTS = 7
PIXELS_PER_MM = POINTS_PER_MM * FONT_PIXELS / FONT_POINTS
"""A figure is drawn with the screen's sizes and then shrunk, since plotly fixes some gaps in pixels."""
FONT_FAMILY = "Arial, Helvetica, Liberation Sans, sans-serif"
"""The converter brings Liberation Sans with it, and would drop text whose font it cannot find."""
PNG_PPI = 600
_LETTER_PIXELS, _LINE_PIXELS = 8, 16
_MOST_VECTOR_CELLS = 45_000
_RASTER_PIXELS = 3000
_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
_PNG_PREFIX = "data:image/png;base64,"
_DRAWING_TAGS = {"svg", "g", "defs", "clipPath", "rect", "path", "line", "circle", "text", "tspan", "image"}
_DRAWING_TAGS |= {"linearGradient", "stop"}

register_namespace("", _SVG)
register_namespace("xlink", _XLINK)


def print_layout(figure: Figure, width_mm: float) -> go.Figure:
    """A copy on white, of the size that `convert` turns into this width."""
    if figure.plot is None:
        raise Refusal("This is a table. Export it as TSV.")
    copy = go.Figure(replace(figure.plot, template=template(FONT_FAMILY, "#FFFFFF")).to_plotly_json())
    width, height = width_mm * PIXELS_PER_MM, width_mm * figure.aspect * PIXELS_PER_MM
    if lines := textwrap.wrap(figure.subject, int(width / _LETTER_PIXELS), break_on_hyphens=False):
        place = {
            "x": 0,
            "xref": "container",
            "xanchor": "left",
            "y": 1,
            "yref": "container",
            "yanchor": "top",
        }
        looks = {"font": {"size": FONT_PIXELS, "weight": 700}, "pad": {"t": 4, "l": 4}, "automargin": True}
        # Plotly moves a title of several lines off the page as it makes room for it.
        rest = {"text": "<br>".join(map(plain, lines[1:])), "font": looks["font"]}
        copy.update_layout(title={"text": plain(lines[0]), "subtitle": rest, **place, **looks})
        height += len(lines) * _LINE_PIXELS + 4
    return copy.update_layout(width=width, height=min(height, TALLEST_MM * PIXELS_PER_MM))


def convert(drawn: bytes, kind: Literal["svg", "pdf", "png"]) -> bytes:
    """The file for an SVG that the browser drew from `print_layout`."""
    import vl_convert

    try:
        root = fromstring(drawn, forbid_dtd=True)
        width, height = (float(root.attrib[side]) / PIXELS_PER_MM for side in ("width", "height"))
        if not (0 < width <= WIDEST_MM + 1 and 0 < height <= TALLEST_MM + 1):
            raise Refusal("The figure is too large to export.")
        _check_references(root)
        for image in list(root.iter(f"{{{_SVG}}}image")):
            _sharpen(image)
    except (ParseError, DefusedXmlException, KeyError, ValueError, OSError, Image.DecompressionBombError):
        raise Refusal("That is not a figure that the dashboard drew.") from None
    if kind == "svg":
        root.attrib.update(width=f"{width:.2f}mm", height=f"{height:.2f}mm")
        return tostring(root, encoding="unicode").encode()
    # The converter reads a pixel as a point.
    root.attrib.update(width=str(width * POINTS_PER_MM), height=str(height * POINTS_PER_MM))
    svg = tostring(root, encoding="unicode")
    return vl_convert.svg_to_pdf(svg) if kind == "pdf" else vl_convert.svg_to_png(svg, ppi=PNG_PPI)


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
