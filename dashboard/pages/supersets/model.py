"""The Model tab: how well the network fits, and its supersets."""

from typing import Any

from exprism.analysis.genes.sets import COLLECTIONS, readable
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.card import card
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import facts, side_by_side
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.supersets import choices
from exprism.dashboard.pages.supersets.figures import model as figures


@section
def tab(view: View) -> list[Any]:
    model = choices.model(view)
    sizes = {
        "Genes": f"{len(model.wiring.genes):,}",
        "Gene sets": f"{len(model.wiring.sets):,}",
        "Supersets": f"{len(model.scores):,}",
        "Dead supersets": f"{model.dead.sum()} ({model.dead.mean():.0%})",
        "Collection": COLLECTIONS[model.settings.sets],
    }
    return [facts(sizes), side_by_side(training(view), error(view)), supersets(view)]


@card("supersets-model-training")
def training(view: View) -> Figure:
    return figures.training_curve(choices.model(view))


@card("supersets-model-error")
def error(view: View) -> Figure:
    return figures.held_out_error(choices.model(view))


def _rows(view: View, figure: Figure) -> Any:
    table = figure.table[~figure.table["dead"]]
    shown = table.assign(
        name="Superset " + table["superset"].astype(str),
        leading_sets=["; ".join(map(readable, names.split("; "))) for names in table["leading_sets"]],
    )
    leads_to = [choices.opening(number, "halves") for number in table["superset"]]
    headers = {"name": "Superset", "leading_sets": "Leading gene sets, with the sign of their weight"}
    return data_table(shown, headers, leads_to, wide=("leading_sets",), filters=True)


@card("supersets-model-supersets", body=_rows)
def supersets(view: View) -> Figure:
    model = choices.model(view)
    caption = (
        "From the most variable down. A superset draws a little on each of hundreds of sets, and these "
        "three add most to its variation. Dead ones, whose held-out variance is under 1% of the median "
        "superset’s, are left out. Another seed gives other supersets."
    )
    return Figure(
        "The supersets", counted(len(model.alive), "living superset"), caption, model.superset_table()
    )
