"""What differential expression gives to Summary and to a gene's page."""

from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.differential import DIFFERENTIAL, DifferentialResult
from exprism.analysis.differential.cutoffs import Cutoffs
from exprism.analysis.errors import Refusal
from exprism.analysis.util.wording import counted
from exprism.analysis.workspace.tasks import Job
from exprism.dashboard.components.controls import link
from exprism.dashboard.components.text import panel, side_by_side, small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import later
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.differential import genes
from exprism.dashboard.pages.differential.choices import contrast_names, kept_contrasts
from exprism.dashboard.pages.lookup import parts

_COLUMNS = [
    "contrast",
    "gene",
    "symbol",
    "mean",
    "log2_fold_change",
    "ci_lower",
    "ci_upper",
    "statistic",
    "p_value",
    "fdr",
]


def _contrasts(view: View) -> list[tuple[str, Job, DifferentialResult]]:
    """With none that is current, the one that stands in."""
    names, shown = contrast_names(view), parts.step(view, DIFFERENTIAL).shown
    jobs = kept_contrasts(view) or ([shown] if shown else [])
    results = [(job, view.result(job, DifferentialResult)) for job in jobs]
    return [(names.get(job.key, result.title), job, result) for job, result in results]


def _gene_rows(view: View, figure: Figure) -> Any:
    gene = parts.gene_id(view)
    rows = [
        [link(name, view.link("differential", compare=job.key, gene=gene)), *genes.statistics(result, gene)]
        for name, job, result in _contrasts(view)
    ]
    return small_table(["Contrast", "log2 fold change (95% CI)", "FDR"], rows)


@parts.method_card("lookup-gene-comparison", DIFFERENTIAL, "Differential expression", _gene_rows)
def of_gene(view: View) -> Figure:
    contrasts, gene = _contrasts(view), parts.gene_id(view)
    rows = [(name, result.full_table) for name, _, result in contrasts]
    table = pd.DataFrame(
        [{"contrast": name, **own[own["gene"] == gene].iloc[0]} for name, own in rows], columns=_COLUMNS
    )
    if table["log2_fold_change"].isna().all():
        raise Refusal(
            f"{parts.gene_name(view)} was not compared: it is unexpressed, constant or often missing."
        )
    caption = "In “A vs B”, a positive change is higher in A. Each FDR is over all the genes of its contrast."
    caption += f" {CIRCULAR}" * any(result.settings.circular for _, _, result in contrasts)
    return Figure("Differential expression", counted(len(table), "contrast"), caption, table)


def _changed(result: DifferentialResult) -> str:
    calls = Cutoffs().calls(result.genes)
    if result.settings.circular:
        return "not tested"
    return (
        f"{(calls > 0).sum():,} up, {(calls < 0).sum():,} down" if result.directional else f"{calls.sum():,}"
    )


def headline(view: View) -> Any:
    rows = [
        [link(name, view.link("differential", compare=job.key)), _changed(result)]
        for name, job, result in _contrasts(view)
    ]
    more = link("Test another contrast", view.link("differential"), "button")
    contrasts = panel("Contrasts", small_table(["", f"Genes at {Cutoffs()}"], rows), more)
    plots = side_by_side(later(genes.volcano), later(genes.chosen_gene))
    return html.Div([plots, contrasts], className="section")
