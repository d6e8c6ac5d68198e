"""The Features tab: the table of all features, and one of them opened."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.enrichment import over_representation
from exprism.analysis.genes.phrases import set_title
from exprism.analysis.genes.resolver import find
from exprism.analysis.genes.typed import has_words
from exprism.analysis.sweep import ALGORITHMS, Coverage
from exprism.analysis.sweep.model import HIGH_WEIGHT, high_weights
from exprism.analysis.sweep.projection import Network
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.boxes import box_card, tested
from exprism.dashboard.components.card import card
from exprism.dashboard.components.collections import chosen_collection, chosen_sets, collection_select
from exprism.dashboard.components.controls import go_button, search_box, select, toolbar
from exprism.dashboard.components.gene_lists import asked_genes, list_select, typed_text
from exprism.dashboard.components.gene_sets import MOST_LISTED, set_pages
from exprism.dashboard.components.job_panel import progress_bar
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import hint, side_by_side
from exprism.dashboard.figures.boxes import BoxFigure
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.gene_sets import sets_found
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import Pending, View
from exprism.dashboard.pages.sweep.figures import features as figures
from exprism.dashboard.pages.sweep.labels import chosen_null, coverage, null_caution, null_select
from exprism.dashboard.pages.sweep.latent import (
    chosen_feature,
    chosen_model,
    fitted_model,
    model_selects,
    sweep,
)

_SIDES = {"high": "Highest weights", "low": "Lowest weights"}


@section
def tab(view: View) -> list[Any]:
    return [null_caution(view), table(view), opened(view)]


def _labels(view: View) -> tuple[Coverage | None, Any]:
    """The table does not wait for its labels. In their place it says why they are missing."""
    try:
        return coverage(view), None
    except Pending as pending:
        job = pending.job
        return None, progress_bar(view.store, job) if job.state.unfinished else hint(
            job.error or "Labelling was cancelled."
        )
    except Refusal as refusal:
        return None, hint(str(refusal))


def _scopes(view: View) -> dict[str, str]:
    recurring = sweep(view).recurring
    scopes = {"model": "One model", "all": "All models"}
    return {"recurring": "Recurring features", **scopes} if recurring and len(recurring.table) else scopes


def _scope(view: View) -> str:
    """Unless one is chosen, a search looks everywhere and a link to a model shows that model."""
    usual = "all" if view.get("find").strip("-") else "model" if view.get("model") else None
    return view.choice("scope", _scopes(view), usual)


def _controls(view: View) -> list[Any]:
    scope = _scope(view)
    return [
        select("Show", "scope", _scopes(view), scope),
        *(model_selects(view) if scope == "model" else []),
        collection_select(view, "row"),
        null_select(view),
        *search_box(
            "A gene, or words from a set’s name", "find", typed_text(view, "find"), "MKI67", "scope feature"
        ),
        list_select(view, "find", "scope feature"),
    ]


def _matches(view: View, text: str, labelled: Coverage | None) -> Array:
    """The features that the genes lead or the sets label, the strongest first."""
    result = sweep(view)
    found = view.cohort.genes["gene"].iloc[find(view.cohort.genes, asked_genes(view, "find").names)[0]]
    genes = np.flatnonzero(result.design.genes["gene"].isin(found))
    strength = np.where(np.isin(result.top_genes, genes), np.abs(result.top_weights), 0).sum(
        axis=1, dtype=float
    )
    if labelled:
        names = [name for name in labelled.sets["set"] if has_words(name, text)]
        for side in _SIDES:
            named = labelled.labels[f"{side}_set"].isin(names) * labelled.labels[f"{side}_z"].abs()
            strength = np.maximum(strength, named.to_numpy())
    return np.argsort(-strength, kind="stable")[: np.count_nonzero(strength)]


def _label(row: dict[Any, Any]) -> str:
    sides = sorted((side for side in _SIDES if row[f"{side}_set"]), key=lambda side: -abs(row[f"{side}_z"]))
    return "; ".join(
        f"{set_title(row[f'{side}_set'])}{'↓' * (side == 'low')} ({row[f'{side}_overlap']})" for side in sides
    )


def _rows(view: View, figure: Figure) -> list[Any]:
    table = figure.table.head(MOST_LISTED)
    names = [
        f"{ALGORITHMS[row.algorithm]} {row.k}, seed {row.seed}, no. {row.feature}"
        for row in table.itertuples()
    ]
    shown, headers = table.assign(name=names), {"name": "Feature", "top_genes": "Top genes"}
    if "high_set" in table:
        shown, headers = (
            shown.assign(label=list(map(_label, table.to_dict("records")))),
            headers | {"label": "Label"},
        )
    if "models" in table:
        shown = shown.assign(algorithms=table["algorithms"].str.upper())
        headers |= {"mean_r": "Mean r", "models": "Models", "algorithms": "Found by"}
    elif table["recurs"].notna().any():
        headers["recurs"] = "Other seeds"
    leads_to: list[dict[str, object]] = [{"feature": row} for row in table.index]
    more = (
        hint(f"These are the first {MOST_LISTED}. Search, or export them all.")
        if len(figure.table) > len(table)
        else None
    )
    return [
        _labels(view)[1],
        data_table(shown, headers, leads_to, wide=("top_genes", "label")),
        more,
    ]


@card("sweep-features-table", _controls, _rows)
def table(view: View) -> Figure:
    result, labelled, text = sweep(view), _labels(view)[0], view.get("find").strip("-")
    rows = _matches(view, typed_text(view, "find"), labelled) if text else np.arange(len(result.features))
    recurring = result.recurring if _scope(view) == "recurring" else None
    if recurring:
        listed = recurring.table["feature"].to_numpy()
        rows = rows[np.isin(rows, listed)] if text else listed
    elif _scope(view) == "model":
        rows = rows[np.isin(rows, result.rows(chosen_model(view)))]
    if not len(rows):
        sought = f"“{text}”" if typed_text(view, "find") else "a gene of the list"
        raise Refusal(
            f"No feature here has {sought} among its top genes or labels."
            if text
            else "Every unit is inactive."
        )
    return figures.listing(result, labelled, rows, recurring)


def heading(view: View, feature: int, *leads: Any) -> html.Div:
    data: dict[str, Any] = {"data-reveal": f"feature {feature}"} if view.get("feature") else {}
    survival = go_button("Test against survival", page="survival", tab="feature", feature=feature, model="")
    return html.Div(
        toolbar(html.H2(sweep(view).feature_name(feature)), *leads, survival), className="opened", **data
    )


@section
def opened(view: View) -> list[Any] | None:
    if not view.get("feature"):
        return None
    feature = chosen_feature(view)
    transfer = go_button("Score another cohort", tab="transfer", feature=feature, model="")
    return [heading(view, feature, transfer), side_by_side(genes(view), scores(view)), later(gene_sets)]


@card("sweep-features-genes")
def genes(view: View) -> Figure:
    return figures.top_genes(sweep(view), chosen_feature(view))


@box_card("sweep-features-scores")
def scores(view: View) -> BoxFigure:
    values = sweep(view).scores(np.array([chosen_feature(view)]))[0]
    title, names = sweep(view).feature_name(chosen_feature(view)), list(view.cohort.samples.index)
    caveat = (
        "The p is for this feature alone: to search among many, use Find a trait, which corrects for that."
    )
    return tested(view, figures.scores(title, values, names, view.grouping(), ""), values, caveat)


def _weights(view: View) -> tuple[Array, int]:
    """The chosen feature's, and how many features its model has."""
    result, feature = sweep(view), chosen_feature(view)
    spec, recurring = result.spec_of(feature), result.recurring
    if recurring and (kept := recurring.table["feature"].to_numpy() == feature).any():
        return recurring.weights[kept.argmax()], len(result.rows(spec))
    weights = fitted_model(view, spec).weights
    return weights[result.features["unit"].iat[feature] - 1], len(weights)


@section
def gene_sets(view: View) -> html.Div:
    _weights(view)  # So that one progress bar stands for both.
    return side_by_side(
        (label_evidence if chosen_null(view) == "rotations" else projected)(view), enriched(view)
    )


def _set_rows(view: View, table: pd.DataFrame, headers: dict[str, str]) -> Any:
    shown = table.head(MOST_LISTED)
    leads_to = set_pages(shown["set"], chosen_sets(view))
    return data_table(
        shown.assign(set=shown["set"].map(set_title)), {"set": "Gene set", **headers}, leads_to, wide=("set",)
    )


@card(
    "sweep-features-labels",
    body=lambda view, figure: _set_rows(
        view, figure.table, {"overlap": "Genes", "p_value": "p-value", "verdict": "Verdict"}
    ),
)
def label_evidence(view: View) -> Figure:
    if chosen_null(view) != "rotations":
        raise Refusal("This test does not use the top genes.")
    result, feature = sweep(view), chosen_feature(view)
    share = coverage(view).critical_shares[result.spec_of(feature).k]
    return figures.top_gene_sets(Network.of(chosen_collection(view), result.design), share, *_weights(view))


@card(
    "sweep-features-projected",
    body=lambda view, figure: _set_rows(view, figure.table, {"z": "z", "p_value": "p"}),
)
def projected(view: View) -> Figure:
    network = Network.of(chosen_collection(view), sweep(view).design)
    return figures.projected_sets(
        network, sweep(view).spec_of(chosen_feature(view)).algorithm, *_weights(view)
    )


@card(
    "sweep-features-enriched",
    lambda view: [select("Genes", "side", _SIDES, view.choice("side", _SIDES))],
    lambda view, figure: _set_rows(view, figure.table, {"overlap": "Genes", "fdr": "FDR"}),
)
def enriched(view: View) -> Figure:
    sets = chosen_collection(view)
    names = sets.symbols_of(sweep(view).design.genes)
    sign, side = (1, "above") if view.choice("side", _SIDES) == "high" else (-1, "below")
    hits = names[high_weights(_weights(view)[0]) == sign]
    if hits.empty:
        raise Refusal(f"No gene’s weight is {HIGH_WEIGHT} standard deviations {side} the mean.")
    if (found := over_representation(hits, names, sets)).empty:
        raise Refusal("Too few of the genes are in these gene sets to test them.")
    caption = (
        f"Fisher’s exact test of the {counted(len(hits), 'gene')} more than {HIGH_WEIGHT} standard "
        f"deviations {side} the mean weight. The FDR is over the collection, for this feature alone."
    )
    return Figure("Sets among its high-weight genes", sets_found(found), caption, found)
