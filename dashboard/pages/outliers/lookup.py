"""The cards of aberrant expression on the pages of a gene and a sample."""

from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.outliers import OUTLIERS
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.controls import link
from exprism.dashboard.components.runs import kept_runs
from exprism.dashboard.components.text import small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.lookup import parts


def _call_rows(table: pd.DataFrame, header: str, links: list[Any]) -> html.Div:
    rows = [
        [each, f"{row.count:,.0f}", f"{row.expected:,.0f}", f"{row.fdr:.2g}"]
        for each, row in zip(links, table.itertuples(), strict=False)
    ]
    return small_table([header, "Observed", "Expected", "FDR"], rows)


def _sample_rows(view: View, figure: Figure) -> html.Div:
    names = figure.table["sample"].head(12)
    links = [
        link(
            name,
            view.link(
                "outliers", tab="gene", row=str(parts.gene_row(view)), sample=str(i), **kept_runs(view)
            ),
        )
        for i, name in names.items()
    ]
    return _call_rows(figure.table, "Sample", links)


@parts.method_card("lookup-gene-outliers", OUTLIERS, "Its outliers", body=_sample_rows)
def gene(view: View) -> Figure:
    result = parts.result(view, OUTLIERS)
    if (table := parts.about_gene(view, OUTLIERS)).empty:
        if result.background and parts.gene_row(view) in result.background.genes.index:
            raise Refusal(f"{parts.gene_name(view)} is weakly expressed, and switched on in no sample.")
        if why := result.genes["left_out"].iloc[parts.gene_row(view)]:
            raise Refusal(f"{parts.gene_name(view)} was not searched for outliers: {why}.")
        raise Refusal(f"{parts.gene_name(view)} is aberrant in none of the {len(result.samples):,} samples.")
    caption = "Samples whose count is far from what the rest of the cohort predicts, the strongest first."
    return Figure("Its outliers", counted(len(table), "sample"), caption, table)


def _gene_rows(view: View, figure: Figure) -> html.Div:
    names, sample = labels(figure.table.head(20)), str(parts.sample_position(view))
    links = [
        link(name, view.link("outliers", tab="gene", row=str(row), sample=sample, **kept_runs(view)))
        for row, name in names.items()
    ]
    return _call_rows(figure.table, "Gene", links)


@parts.method_card("lookup-sample-outliers", OUTLIERS, "Its aberrant genes", body=_gene_rows)
def sample(view: View) -> Figure:
    if (table := parts.about_sample(view, OUTLIERS)).empty:
        raise Refusal("No gene is called aberrant in this sample.")
    caption = "Genes whose count is far from what the rest of the cohort predicts: the strongest 20 at most."
    return Figure("Its aberrant genes", counted(len(table), "gene"), caption, table)
