"""The tabs of all the supersets, and of how well the network fits."""

from typing import Any

from exprism.analysis.genes.sets import COLLECTIONS
from exprism.analysis.supersets.autoencoder.grouping import MOST_SETS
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
    choices.model(view)
    return [supersets(view)]


@section
def fit_tab(view: View) -> list[Any]:
    model = choices.model(view)
    sizes = {
        "Genes": f"{len(model.wiring.genes):,}",
        "Gene sets": f"{len(model.wiring.sets):,}",
        "Supersets": f"{len(model.scores):,}",
        "Inactive supersets": f"{model.dead.sum()} ({model.dead.mean():.0%})",
        "Collection": COLLECTIONS[model.settings.sets],
    }
    return [facts(sizes), side_by_side(training(view), error(view))]


@card("supersets-model-training")
def training(view: View) -> Figure:
    return figures.training_curve(choices.model(view))


@card("supersets-model-error")
def error(view: View) -> Figure:
    return figures.held_out_error(choices.model(view))


def _rows(view: View, figure: Figure) -> Any:
    table = figure.table[~figure.table["dead"]]
    shown = table.set_index("superset").join(choices.model(view).described())
    leads_to = [choices.opening(number, "halves") for number in table["superset"]]
    headers = {"name": "Superset", "about": "Leading gene sets", "leading_genes": "Leading genes"}
    return data_table(shown, headers, leads_to, wide=("about",), filters=True)


@card("supersets-model-supersets", body=_rows)
def supersets(view: View) -> Figure:
    model = choices.model(view)
    if model.sparse:
        makeup = (
            f"Each superset combines up to {MOST_SETS} correlated gene sets, and is named by those that "
            "contribute most. Its number changes with the seed."
        )
        if len(model.scores) > len(model.wiring.sets):
            makeup += " There are more supersets than sets, so many repeat each other."
    else:
        makeup = (
            "Each superset draws a little on all the sets, so its leading sets say little about it. "
            "Another seed gives other supersets."
        )
    caption = (
        f"{makeup} The most variable come first. Inactive ones, with under 1% of the median held-out "
        "variance, are left out."
    )
    return Figure(
        "The supersets", counted(len(model.alive), "active superset"), caption, model.superset_table()
    )
