"""The By sample tab."""

from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.core.verdict import VERDICTS
from exprism.analysis.genes.enrichment import over_representation
from exprism.analysis.genes.identifiers import identities, labels
from exprism.analysis.util.wording import counted, listed
from exprism.dashboard.components.card import card
from exprism.dashboard.components.collections import chosen_collection, collection_select
from exprism.dashboard.components.gene_sets import enrichment_rows
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import hint, notice, side_by_side
from exprism.dashboard.components.verdict import SAMPLE_TONES
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.gene_sets import enrichment
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.outliers.choices import Subject, gene_scores, subject
from exprism.dashboard.pages.outliers.figures import samples as figures

ENRICHED_TOP = 50
_HEADINGS = dict(
    zip(VERDICTS, ("Comparable", "Globally unusual", "Not comparable: its calls are withheld"), strict=True)
)


def verdict(shown: Subject) -> html.Div:
    about, remarks = shown.about, []
    if "family" in about:
        samples = shown.scored.samples.drop(index=shown.column)
        if len(kin := samples["sample"][samples["family"] == about["family"]]):
            remarks.append(
                f"It was not predicted from {listed(kin)}, as a replicate or relative would hide its "
                "outliers."
            )
    elif not shown.withheld and about["genes_measured"] < 1:
        absent = round((1 - about["genes_measured"]) * len(shown.result.tested))
        remarks.append(f"It has no value for {counted(absent, 'gene')} of the reference.")
    text = " ".join([about["reason"], *remarks])
    return notice(
        html.Span([html.Strong(f"{_HEADINGS[about['verdict']]}. "), text]), SAMPLE_TONES[about["verdict"]]
    )


@section
def tab(view: View) -> list[Any]:
    shown = subject(view)
    if shown.withheld:
        return [verdict(shown)]
    return [verdict(shown), calls(view), side_by_side(volcano(view), runners_up(view)), later(gene_sets)]


def _gene_rows(table: pd.DataFrame, headers: dict[str, str]) -> Any:
    if table["p_value"].isna().all():
        headers = {name: header for name, header in headers.items() if name != "fdr"}
    # A gene that the file has under an older name is shown with both.
    names, written = labels(table), table["gene"]
    renamed = (names.str.upper() != written.str.upper()) & ~written.str.match(r"ENS[A-Z]*G\d|\d+$")
    names = names.mask(renamed, names + " (" + written + ")")
    shown = table.assign(name=names, expected=table["expected"].astype(float).round(1))
    leads_to: list[dict[str, object]] = [{"tab": "gene", "row": row} for row in table.index]
    return data_table(shown, {"name": "Gene", **headers}, leads_to)


def _call_rows(view: View, figure: Figure) -> Any:
    if figure.table.empty:
        return hint(
            "No gene is called. That does not rule out a gene: Candidate genes shows what could have been "
            "detected."
        )
    headers = {"count": "Observed", "expected": "Expected", "fold_change": "Fold change", "score": "Score"}
    headers |= {"fdr": "FDR", "divergence": "Divergence", "delta": "Delta count"}
    return _gene_rows(figure.table, headers)


@card("outliers-by_sample-calls", body=_call_rows)
def calls(view: View) -> Figure:
    return figures.calls(gene_scores(view), subject(view).result.settings)


@card(
    "outliers-by_sample-runners_up",
    body=lambda view, figure: _gene_rows(
        figure.table, {"fold_change": "Fold", "score": "Score", "fdr": "FDR"}
    ),
)
def runners_up(view: View) -> Figure:
    return figures.runners_up(gene_scores(view))


@card("outliers-by_sample-volcano")
def volcano(view: View) -> Figure:
    return figures.volcano(gene_scores(view))


@card("outliers-by_sample-gene_sets", lambda view: [collection_select(view)], enrichment_rows)
def gene_sets(view: View) -> Figure:
    genes = gene_scores(view)
    top = genes.nlargest(max(min(ENRICHED_TOP, len(genes) // 10), int(genes["aberrant"].sum())), "score")
    sets = chosen_collection(view)
    symbols = sets.symbols_of(identities(view.cohort.genes, genes)).set_axis(genes.index)
    table = over_representation(symbols[top.index], symbols, sets)
    remark = (
        "The highest-scoring genes are tested together, called or not; chromosome bands can reveal a "
        "deletion."
    )
    return enrichment(f"Gene sets of the {len(top):,} highest-scoring genes", table, genes, remark)
