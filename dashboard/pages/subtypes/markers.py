"""The Marker genes tab."""

from typing import Any

from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import full_names, labels
from exprism.analysis.subtypes.markers import LEAST_AUROC
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import select
from exprism.dashboard.components.heatmaps import heatmap_link
from exprism.dashboard.components.room import room
from exprism.dashboard.components.table import data_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.subtypes import figures
from exprism.dashboard.pages.subtypes.choices import divided

HEATMAP_ROWS = 48


@section
def tab(view: View) -> list[Any]:
    return [listing(view), heatmap(view)]


def _chosen(view: View) -> int:
    return view.position("of", divided(view).k) or 0


def _subtype_select(view: View) -> list[Any]:
    names = {str(i): name for i, name in enumerate(divided(view).groups.categories)}
    return [select("Markers of", "of", names, str(_chosen(view)))]


def _rows(view: View, figure: Figure) -> Any:
    genes = view.cohort.genes.iloc[figure.table.index]
    table = figure.table.assign(label=labels(genes).to_numpy(), name=full_names(genes).to_numpy())
    headers = {
        "label": "Gene",
        "name": "Name",
        "log2_over_next": "log2 FC vs next highest",
        "log2_fold_change": "log2 FC vs the rest",
        "auroc": "AUROC",
    }
    leads_to: list[dict[str, object]] = [{"page": "gene", "gene": gene} for gene in table["gene"]]
    return [data_table(table, headers, leads_to, wide=("name",)), heatmap_link(view, table["gene"])]


@card("subtypes-markers", _subtype_select, _rows)
def listing(view: View) -> Figure:
    found = divided(view)
    name = found.groups.categories[_chosen(view)]
    if (table := found.markers[found.markers["subtype"] == name]).empty:
        raise Refusal(f"No gene is highest in {name} with an AUROC of {LEAST_AUROC}. It has no markers.")
    caption = (
        "The genes whose mean is furthest above that of the next highest subtype, with their AUROC vs the "
        f"rest. {CIRCULAR}"
    )
    return Figure(f"Markers of {name}", counted(len(table), "gene"), caption, table)


@card("subtypes-marker_heatmap")
def heatmap(view: View) -> Figure:
    found = divided(view)
    if (leading := found.markers[found.markers["rank"] <= min(HEATMAP_ROWS // found.k, 15)]).empty:
        raise Refusal("No subtype has markers.")
    return figures.marker_heatmap(found, leading, view.cohort, room(view))
