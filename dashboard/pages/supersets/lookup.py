"""The supersets’ parts on the pages of a gene, a sample and survival."""

from typing import Any

from exprism.analysis.errors import Refusal
from exprism.analysis.supersets import SUPERSETS
from exprism.dashboard.components.table import data_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.lookup import parts


def lead(number: str) -> dict[str, Any]:
    return {"page": "supersets", "tab": "one", "of": "halves", "node": number}


def _superset_rows(view: View, figure: Figure) -> Any:
    headers = {"name": "Superset", "rank": "Rank", "about": "Leading sets"}
    return data_table(
        figure.table,
        headers,
        [lead(str(number)) for number in figure.table.index],
        wide=("about",),
    )


@parts.method_card("lookup-gene-supersets", SUPERSETS, "Supersets with this gene", body=_superset_rows)
def gene(view: View) -> Figure:
    model = parts.result(view, SUPERSETS)
    if (table := parts.about_gene(view, SUPERSETS)).empty:
        raise Refusal(f"No superset has {parts.gene_name(view)} among its leading genes.")
    caption = (
        f"Its rank among {len(model.wiring.genes):,} genes, by its weight through all its sets. A gene in "
        "many sets ranks high in many supersets."
    )
    return Figure("Supersets with this gene", f"{len(table):,} of {len(model.alive):,}", caption, table)


@parts.method_card(
    "lookup-sample-supersets",
    SUPERSETS,
    "Its most extreme supersets",
    body=lambda view, figure: parts.extreme_rows(figure.table, lead),
)
def sample(view: View) -> Figure:
    model = parts.result(view, SUPERSETS)
    table = parts.about_sample(view, SUPERSETS)
    return Figure(
        "Its most extreme supersets",
        f"of {len(model.alive)}",
        parts.EXTREMES_CAPTION.format(kind="superset"),
        table,
    )
