"""The Spots tab: choose a spot or a node, and read its genes, gene sets and expression."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dash import html

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.enrichment import over_representation
from exprism.analysis.genes.identifiers import full_names, labels
from exprism.analysis.genes.sets import Collection
from exprism.analysis.som import SPOT_KINDS, Spots
from exprism.analysis.som.spots import spot_id
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.boxes import box_card, tested, untested
from exprism.dashboard.components.card import card, graph
from exprism.dashboard.components.collections import chosen_collection, collection_select, own_sets
from exprism.dashboard.components.controls import go_button, link, select
from exprism.dashboard.components.gene_sets import enrichment_rows
from exprism.dashboard.components.heatmaps import heatmap_link
from exprism.dashboard.components.outcome import known_endpoints
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import side_by_side
from exprism.dashboard.figures.boxes import BoxFigure
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.gene_sets import enrichment
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View, opaque
from exprism.dashboard.pages.som.figures import portraits as figures
from exprism.dashboard.pages.som.lookup import node_extremes
from exprism.dashboard.pages.som.portraits import choices


class Region(NamedTuple):
    name: str
    nodes: Array
    """Whether each node is in it."""
    spot: str
    """The spot that it is, or that it lies in."""
    node: int | None
    """The node that was clicked."""
    is_spot: bool = True


def _title(spots: Spots, letter: str) -> str:
    return f"Spot {letter}, {spots.about.at[letter, 'name']}"


def region(view: View) -> Region:
    """`at` is a spot's letter or a node. A node in a spot stands for the spot, unless `only` is set."""
    result, spots = choices.trained_map(view), choices.spots(view)
    node = view.position("at", result.grid**2)
    if node is None and spots.names:
        strongest = spots.names[int(choices.spot_expression(view).std(axis=1).argmax())]
        name = view.choice("at", spots.names, strongest)
        return Region(_title(spots, name), spots.labels == spots.names.index(name), name, None)
    node = int(result.metagenes.std(axis=1).argmax()) if node is None else node
    spot = spots.names[spots.labels[node]] if spots.labels[node] >= 0 else ""
    if spot and not view.get("only"):
        return Region(_title(spots, spot), spots.labels == spots.labels[node], spot, node)
    return Region(f"Node {node}", np.arange(result.grid**2) == node, spot, node, False)


@section
def tab(view: View) -> list[Any]:
    return [
        side_by_side(spot_map(view), expression(view), wider_first=True),
        all_spots(view),
        gene_sets(view),
        genes(view),
    ]


def _map_controls(view: View) -> list[Any]:
    return [select("Kind of spots", "spots", SPOT_KINDS, choices.spot_kind(view), clears="at only")]


def _map_with_letters(view: View, figure: Figure) -> list[Any]:
    chosen = region(view)
    buttons = [
        go_button(name, pressed=chosen.is_spot and name == chosen.spot, at=name, only="")
        for name in choices.spots(view).names
    ]
    if chosen.is_spot and chosen.node is not None:
        buttons.append(go_button(f"Only node {chosen.node}", only="node"))
    return [graph(figure), html.Div(buttons, className="chips")]


@card("portraits-spots-spot_map", _map_controls, _map_with_letters)
def spot_map(view: View) -> Figure:
    kind = choices.spot_kind(view)
    extremes = node_extremes(choices.trained_map(view), kind == "underexpression")
    return figures.spot_map(extremes, kind, choices.spots(view), region(view).nodes, view.columns(5) < 5)


def _digest(view: View) -> html.Div:
    """So that a click answers without scrolling."""
    chosen, kind = region(view), choices.spot_kind(view)
    lines: list[Any] = [[html.Small("Top genes: "), ", ".join(labels(_members(view)).head(6))]]
    if chosen.is_spot:
        lines.append(
            [html.Small("Evidence for its name: "), choices.spots(view).about.at[chosen.spot, "evidence"]]
        )
    if chosen.is_spot and kind != "group" and known_endpoints(view):
        score = opaque(spot_id(kind, chosen.spot))
        lines.append(
            link(
                "Survival by this spot", view.link("survival", som=view.get("som"), tab="score", score=score)
            )
        )
    return html.Div([html.P(line) for line in lines])


@box_card("portraits-spots-expression", more=_digest)
def expression(view: View) -> BoxFigure:
    result, chosen = choices.trained_map(view), region(view)
    threshold = choices.activity_threshold(view) if chosen.is_spot else np.nan
    figure = figures.region_expression(result, chosen.name, chosen.nodes, view.grouping(), threshold)
    if chosen.spot and choices.spot_kind(view) == "group":
        return untested(
            figure, "This spot was picked for being high in one of these groups, so there is no p."
        )
    caveat = f"The p is for this {'spot' if chosen.is_spot else 'node'} alone, not corrected for the others."
    return tested(view, figure, result.node_expression(chosen.nodes), caveat)


def _spot_rows(view: View, figure: Figure) -> Any:
    leads_to: list[dict[str, object]] = [{"at": spot, "only": ""} for spot in figure.table["spot"]]
    headers = {"spot": "Spot", "name": "Name", "top_genes": "Top genes", "genes": "Genes"}
    return data_table(
        figure.table, headers | {"active_samples": "Active in"}, leads_to, wide=("name", "top_genes")
    )


@card("portraits-spots-all", body=_spot_rows)
def all_spots(view: View) -> Figure:
    table = choices.trained_map(view).spot_table(choices.spot_kind(view), choices.spot_groups(view))
    caption = "Spots are named as programmes are. The exported table has the evidence for each name."
    return Figure("All spots", counted(len(table), "spot"), caption, table)


def _members(view: View) -> pd.DataFrame:
    genes, chosen = choices.trained_map(view).genes, region(view)
    members = genes[chosen.nodes[genes["node"].to_numpy()]]
    if members.empty:
        raise Refusal(f"{chosen.name} holds no genes.")
    return members.sort_values("r", ascending=False, ignore_index=True)


def _enrichment(view: View) -> pd.DataFrame:
    sets, mapped = chosen_collection(view), choices.trained_map(view).genes
    return _over_representation(mapped, list(_members(view)["gene"]), sets)


@remembered
def _over_representation(mapped: pd.DataFrame, members: list[str], sets: Collection) -> pd.DataFrame:
    sets.require_overlap(mapped)
    symbols, inside = sets.symbols_of(mapped), mapped["gene"].isin(members)
    return over_representation(symbols[inside], symbols, sets, mapped["deviation"].to_numpy())


@card("portraits-spots-gene_sets", lambda view: [collection_select(view), own_sets(view)], enrichment_rows)
def gene_sets(view: View) -> Figure:
    remark = "A spot’s genes are correlated, so use the FDR only to rank the sets."
    return enrichment(
        f"{region(view).name}: gene sets",
        _enrichment(view),
        choices.trained_map(view).genes,
        remark,
    )


def _gene_rows(view: View, figure: Figure) -> Any:
    table = figure.table.assign(label=labels(figure.table))
    leads_to: list[dict[str, object]] = [
        {"tab": "locate", "find": label, "set": ""} for label in table["label"]
    ]
    headers = {"label": "Gene", "name": "Name", "gene": "Your id", "node": "Node", "r": "r"}
    return [data_table(table, headers, leads_to, wide=("name",)), heatmap_link(view, table["gene"])]


@card("portraits-spots-genes", body=_gene_rows)
def genes(view: View) -> Figure:
    members = _members(view)
    table = members[["gene", "symbol", "node", "r"]].assign(name=full_names(members))
    caption = "r is a gene’s correlation with its node’s metagene. The most representative genes come first."
    return Figure(f"{region(view).name}: genes", counted(len(table), "gene"), caption, table)
