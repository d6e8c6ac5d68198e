"""The Export menu of a card or a figure of several panels. `assets/exports.js` does what it offers."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import html

from exprism.dashboard.components.controls import field, toolbar
from exprism.dashboard.components.text import menu
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.printing import NARROWEST_MM, WIDEST_MM

PICTURES = {"pdf": "PDF", "svg": "SVG", "png": "PNG"}


def export_buttons(labels: dict[str, str], style: str) -> list[html.Button]:
    return [_button(label, "export", kind, style) for kind, label in labels.items()]


def _button(label: str, attribute: str, value: str, style: str) -> html.Button:
    data: dict[str, Any] = {f"data-{attribute}": value}
    return html.Button(label, type="button", className=f"button {style}", **data)


def export_menu(name: str, figure: Figure, outdated: bool, *more: Any) -> html.Details:
    parts: list[Any] = []
    if figure.plot is not None:
        limits: dict[str, Any] = {"min": NARROWEST_MM, "max": WIDEST_MM, "step": "any"}
        width = dbc.Input(type="number", value=figure.width_mm, size="sm", **limits)
        presets = [_button(f"{mm} mm", "width", str(mm), "quiet") for mm in (89, 183)]
        parts += [
            toolbar(field("Width (mm)", width), *presets),
            toolbar(*export_buttons(PICTURES, "primary")),
        ]
    others = {"tsv": "Table (TSV)", "xlsx": "Excel (xlsx)", "zip": "For a paper (zip)"}
    title = "Outdated " * outdated + f"{figure.title} {figure.subject}".strip()
    data: dict[str, Any] = {"data-figure": name, "data-title": title}
    return menu("Export", *parts, toolbar(*export_buttons(others, "quiet")), *more, **data)
