"""Sortable, filterable tables. Cells are shown as plain text."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import dash_ag_grid as dag
import pandas as pd
from dash import html

from exprism.dashboard.components.controls import go_button, select, toolbar
from exprism.dashboard.framework.view import View

_ROW_PIXELS, _MOST_ROWS_SHOWN = 32, 11
_MOST_PAGE_BUTTONS = 10


class Grid(dict[str, Any]):
    """The component, which also knows its rows."""

    table: pd.DataFrame


def grids_in(content: Any) -> Iterator[Grid]:
    if isinstance(content, Grid):
        yield content
    elif isinstance(content, list | tuple):
        for part in content:
            yield from grids_in(part)
    elif hasattr(content, "children"):
        yield from grids_in(content.children)


def data_table(
    table: pd.DataFrame,
    headers: Mapping[str, str],
    leads_to: list[dict[str, object]] | None = None,
    ticks: str = "",
    wide: tuple[str, ...] = (),
    rounded: bool = True,
    filters: bool = False,
    edits: str = "",
) -> Grid:
    """Shows the columns that `headers` names.

    `leads_to` gives, for each row, the change of address that a click on its first cell makes, if any.
    `ticks` adds tick boxes and is the id by which a form reads them. `wide` columns get more room.
    `edits` names the action that is sent the `column`, `row` and `text` of an edited cell.
    Of a table of genes, the card's Save as gene list takes the rows that the grid shows, as its export does.
    """
    columns, cells = [], {}
    for i, (name, header) in enumerate(headers.items()):
        # Fields are numbered because the grid reads a dot in a field's name as a path.
        key, values = f"c{i}", table[name]
        column: dict[str, Any] = {"field": key, "headerName": header, "flex": 4 if name in wide else 1}
        if pd.api.types.is_numeric_dtype(values):
            tiny = values.astype(float).abs().between(0, 1e-3, "neither").any()  # Shown as 1.2e-100.
            width = max(40 + 8 * len(header), 84 * tiny)
            column |= {"type": "rightAligned", "cellDataType": "number", "minWidth": int(width)}
            column |= {"valueFormatter": {"function": "shortNumber(params.value)"}} if rounded else {}
        else:
            longest = min(max([len(header) + 3, *(len(str(each)) for each in values.dropna().unique())]), 22)
            column |= {"cellDataType": "text", "tooltipField": key, "minWidth": 28 + 8 * longest}
            # A group is filtered by its whole name, as "male" is within "female".
            column |= {"filterParams": {"defaultOption": "equals"}} if ticks and i else {}
        column |= {"editable": True, "cellEditor": "agTextCellEditor"} if edits and i else {}
        columns.append(column)
        cells[key] = _cells(values, rounded)
    if leads_to is not None:
        cells["go"] = {"values": leads_to}
        columns[0]["cellRenderer"] = "GoButton"
    options: Any = {"rowHeight": _ROW_PIXELS, "headerHeight": 36, "enableCellTextSelection": True}
    options |= {"animateRows": False, "rowBuffer": 2}
    if ticks:
        options["rowSelection"] = {"mode": "multiRow", "selectAll": "filtered"}
    grid = dag.AgGrid(
        **({"id": ticks} if ticks else {}),
        columnDefs=columns,
        defaultColDef={"filter": filters or bool(ticks)},
        dashGridOptions=options,
    )
    style = {"height": f"{54 + _ROW_PIXELS * min(max(len(table), 2), _MOST_ROWS_SHOWN)}px"}
    props = {
        "grid": grid.to_plotly_json()["props"],
        "columns": cells,
        "count": len(table),
        "style": style,
        "edits": edits,
        "genes": None if (genes := genes_of(table)) is None else genes.fillna("").tolist(),
    }
    component = Grid(namespace="exprism", type="Table", props=props)
    component.table = table
    return component


def genes_of(table: pd.DataFrame) -> pd.Series | None:
    """The cohort's identifiers, in a table of genes: one with the columns `gene` and `symbol`."""
    names = list(table.columns)
    return table.iloc[:, names.index("gene")] if "gene" in names and "symbol" in names else None


def _cells(values: pd.Series, rounded: bool) -> dict[str, list[Any]]:
    """For `assets/tables.js`: the values or, where many repeat, each once with a code for every row."""
    if rounded and pd.api.types.is_float_dtype(values):
        return {"values": [_shortened(value) for value in values.tolist()]}
    codes, distinct = pd.factorize(values)
    if 2 * len(distinct) < len(values):
        return {"values": distinct.tolist(), "codes": codes.tolist()}
    return {"values": values.astype(object).where(values.notna(), None).tolist()}


def _shortened(value: float) -> float | None:
    """To twice the digits that are shown. A fraction stays one, as whole numbers are shown differently."""
    if not math.isfinite(value):
        return None
    return value if (short := float(f"{value:.6g}")).is_integer() else short


def paged(view: View, param: str, count: int, per_page: int, what: str) -> tuple[slice, html.Div | None]:
    """The page of many things that the address names, and the way to the others."""
    starts = range(0, count, per_page)
    start = starts[view.position(param, len(starts)) or 0] if starts else 0
    names = {
        str(number): f"{first + 1:,}–{min(first + per_page, count):,}" for number, first in enumerate(starts)
    }
    current = str(start // per_page)
    if len(names) > _MOST_PAGE_BUTTONS:
        neighbours = (("Previous", str(int(current) - 1)), ("Next", str(int(current) + 1)))
        steps = [
            go_button(label, "button quiet", False, **{param: number})
            for label, number in neighbours
            if number in names
        ]
        return slice(start, start + per_page), toolbar(select(what, param, names, current), *steps)
    buttons = [
        go_button(name, "button quiet", number == current, **{param: number})
        for number, name in names.items()
    ]
    pager = html.Div([html.Small(what), *buttons], className="chips") if len(names) > 1 else None
    return slice(start, start + per_page), pager
