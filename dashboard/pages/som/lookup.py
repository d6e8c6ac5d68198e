"""The map’s cards on the Summary page and those of a gene, a gene set and a sample."""

from dataclasses import replace

import numpy as np

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.phrases import set_title
from exprism.analysis.som import DEFAULT_SPOTS, SOM
from exprism.analysis.som.images import shared_limit
from exprism.analysis.util.cache import remembered
from exprism.dashboard.components.card import card
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.lookup import parts
from exprism.dashboard.pages.som.figures import portraits

node_extremes = remembered(portraits.node_extremes)


@card("summary-map")
def named_map(view: View) -> Figure:
    som = parts.result(view, SOM)
    drawn = portraits.spot_map(
        node_extremes(som, False), DEFAULT_SPOTS, som.spots(), None, view.columns(5) < 5
    )
    return replace(drawn, title="SOM overview")


@parts.method_card("lookup-gene-place", SOM, "Its place on the map")
def gene(view: View) -> Figure:
    som = parts.result(view, SOM)
    if not len(rows := np.flatnonzero(som.genes["gene"] == parts.gene_id(view))):
        raise Refusal(
            f"{parts.gene_name(view)} was left off the map, as unexpressed, varying little or often missing."
        )
    spots, gene = som.spots(), som.genes.iloc[rows[0]]
    spot = spots.labels[gene["node"]]
    where = f"in spot {spots.title(spots.names[spot])}" if spot >= 0 else "outside every spot"
    caption = (
        f"It lies {where}, and correlates with its node’s metagene at r = {gene['r']:.2f}. Click for its "
        "neighbours."
    )
    figure = portraits.located(som, parts.gene_name(view), rows.tolist(), spots, "")
    return replace(figure, title="Its place on the map", caption=caption)


@parts.method_card("lookup-gene_set-place", SOM, "Its place on the map")
def gene_set(view: View) -> Figure:
    som = parts.result(view, SOM)
    if not (rows := parts.set_members(view, som.genes).tolist()):
        raise Refusal("None of its genes is on the map.")
    figure = portraits.located(som, set_title(parts.set_name(view)), rows, som.spots(), "")
    return replace(figure, title="Its place on the map")


@parts.method_card("lookup-sample-portrait", SOM, "Portrait")
def sample(view: View) -> Figure:
    som, position = parts.result(view, SOM), parts.sample_position(view)
    spots = som.spots()
    levels = som.spot_expression(spots)[:, position]
    threshold = som.activity_threshold(spots)
    active = [name for name, level in zip(spots.names, levels, strict=True) if level > threshold]
    limit = shared_limit(som.metagenes)
    return replace(
        portraits.sample_portrait(som.samples[position], som.metagenes[:, position], limit, spots, active),
        title="Portrait",
    )
