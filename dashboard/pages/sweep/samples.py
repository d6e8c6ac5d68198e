"""The Samples tab: UMAP of one model's scores."""

from dataclasses import replace
from typing import Any

from exprism.analysis.errors import Refusal
from exprism.analysis.sweep import LATENT_UMAP
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import colour_select, toolbar
from exprism.dashboard.components.runs import follow_up_offer, follow_up_result
from exprism.dashboard.figures import embeddings
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.sweep.latent import chosen_model, model_selects, sweep_job

_OFFER = (
    "A map of the samples as this model sees them, which keeps neighbours together. It takes about 20 s, "
    "and two minutes more the first time on a machine."
)


def _offer(view: View) -> Any:
    return follow_up_offer(
        view, LATENT_UMAP, sweep_job(view), _OFFER, "Compute UMAP", **chosen_model(view).settings
    )


@section
def tab(view: View) -> list[Any]:
    return [toolbar(*model_selects(view), colour_select(view)), _offer(view) or umap(view)]


@card("sweep-samples-umap")
def umap(view: View) -> Figure:
    spec = chosen_model(view)
    if _offer(view):
        raise Refusal(f"The UMAP of {spec.title} has not been computed.")
    positions = follow_up_result(view, LATENT_UMAP, sweep_job(view), **spec.settings).positions
    return replace(embeddings.umap(positions, view.colour()), title=f"UMAP of {spec.title}", height=480)
