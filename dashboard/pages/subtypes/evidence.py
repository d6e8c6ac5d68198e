"""The tab on how many subtypes there are. It is the whole page where there are none."""

from typing import Any

import numpy as np
from dash import html

from exprism.analysis.errors import Refusal
from exprism.analysis.subtypes.choosing import DEEP_VALLEY, LEAST_STABILITY
from exprism.analysis.subtypes.null import DRAWS, LEVEL
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import go_button
from exprism.dashboard.components.text import badge, side_by_side, small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.subtypes import figures, overview
from exprism.dashboard.pages.subtypes.choices import divided, subtypes


@section
def tab(view: View) -> list[Any]:
    found = subtypes(view)
    pair = [
        *([] if np.isnan(found.by_k["p_value"]).all() else [silhouettes(view)]),
        consensus(view) if found.k > 1 else overview.components(view),
    ]
    return [side_by_side(*pair), candidates(view)]


@card("subtypes-silhouettes")
def silhouettes(view: View) -> Figure:
    if (found := subtypes(view)).by_k["p_value"].isna().all():
        raise Refusal(found.evidence)
    return figures.silhouettes_by_k(found)


@card("subtypes-consensus")
def consensus(view: View) -> Figure:
    return figures.consensus(divided(view))


def _rows(view: View, figure: Figure) -> html.Div:
    suggested = subtypes(view).suggested
    rows = [
        [
            go_button(f"k = {row.k}", "cell-link", k=str(row.k), of="", tab="subtypes"),
            *(
                "–" if np.isnan(value) else f"{value:.2f}"
                for value in (row.silhouette, row.null_silhouette, row.p_value, row.stability, row.valley)
            ),
            f"{row.smallest:,}",
            badge("suggested", "good") if row.k == suggested else row.objection or "passes",
        ]
        for row in figure.table.itertuples()
    ]
    return small_table(
        ["", "Silhouette", "Gaussian null", "p", "Stability", "Valley ratio", "Smallest cluster", ""], rows
    )


@card("subtypes-candidates", body=_rows)
def candidates(view: View) -> Figure:
    table = subtypes(view).by_k.reset_index()
    caption = (
        f"A k passes with p ≤ {LEVEL}, stability ≥ {LEAST_STABILITY} and a valley ratio ≤ {DEEP_VALLEY}. Of "
        "those, the largest gain in silhouette times stability is suggested. The p is corrected for all k, "
        f"and is at best {LEVEL} with {DRAWS} null samples. It rejects a single Gaussian, and does not "
        "favour any k."
    )
    return Figure("Criteria for each k", counted(len(table), "clustering"), caption, table)
