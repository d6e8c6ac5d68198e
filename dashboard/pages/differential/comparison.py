"""The Differential expression tab."""

from typing import Any

import numpy as np

from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.differential import DIFFERENTIAL, DifferentialResult
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import labels
from exprism.dashboard.components.card import card
from exprism.dashboard.components.compared_groups import contrast
from exprism.dashboard.components.controls import link
from exprism.dashboard.components.runs import kept_runs, run_result
from exprism.dashboard.components.table import data_table, paged
from exprism.dashboard.components.text import bullets, facts, notice, side_by_side
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.differential import figures
from exprism.dashboard.pages.lookup import parts

GENES_A_PAGE = 30_000


def _result(view: View) -> DifferentialResult:
    return run_result(view, DIFFERENTIAL, **contrast(view))


@section
def tab(view: View) -> list[Any]:
    remarks = _result(view).remarks
    return [
        notice(bullets(remarks), "doubt") if remarks else None,
        side_by_side(volcano(view), later(genes)),
    ]


@card("ranking-comparison-volcano")
def volcano(view: View) -> Figure:
    return figures.volcano(_result(view))


def _gene_rows(view: View, figure: Figure) -> Any:
    page, pager = paged(view, "rows", len(figure.table), GENES_A_PAGE, "Genes")
    table = figure.table.assign(label=labels(figure.table)).iloc[page].round({"log2_fold_change": 3})
    headers = {"label": "Gene", "log2_fold_change": "log2 FC"}
    headers |= {} if _result(view).settings.circular else {"p_value": "p", "fdr": "FDR"}
    return [pager, data_table(table, headers, filters=True)]


@card("ranking-comparison-genes", body=_gene_rows)
def genes(view: View) -> Figure:
    result = _result(view)
    caption = (
        f"A positive fold change is higher in {result.settings.case}. Filter a column to find a gene. A "
        f"blank was not tested. {result.model}"
    ).strip()
    return Figure("All genes", figures.compared(result), caption, result.genes)


def _gene_facts(view: View, figure: Figure) -> list[Any]:
    gene, run = figure.table.iloc[0], parts.step(view, DIFFERENTIAL).shown
    shown = {"log2 fold change": f"{gene['log2_fold_change']:+.2f}"}
    if not parts.result(view, DIFFERENTIAL).settings.circular:
        tests = {"p": gene["p_value"], "FDR": gene["fdr"]}
        shown |= {name: "not tested" if np.isnan(p) else f"{p:.2g}" for name, p in tests.items()}
    address = view.link("ranking", tab="compare", compare=run and run.key, **kept_runs(view))
    return [facts(shown), link("All genes of this comparison", address)]


@parts.method_card("lookup-gene-comparison", DIFFERENTIAL, "Differential expression", _gene_facts)
def of_gene(view: View) -> Figure:
    result, table = parts.result(view, DIFFERENTIAL), parts.about_gene(view, DIFFERENTIAL)
    if table["log2_fold_change"].isna().all():
        raise Refusal(
            f"{parts.gene_name(view)} was not compared: it is unexpressed, constant or often missing."
        )
    tests = CIRCULAR if result.settings.circular else "The FDR allows for all the genes tested."
    caption = f"A positive fold change is higher in {result.settings.case}. {tests} {result.model}".strip()
    sides = f"{result.settings.case} vs {result.settings.control}"
    return Figure("Differential expression", sides, caption, table)
