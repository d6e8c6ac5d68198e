"""The card on a gene set's page: the set in each of the cohort's contrasts."""

from typing import Any

import pandas as pd

from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.differential import ENRICHMENT, DifferentialResult, Preranked
from exprism.analysis.differential.preranked import LARGEST_SET, SMALLEST_SET
from exprism.analysis.errors import Refusal
from exprism.analysis.util.wording import counted
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.tasks import Job
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import link
from exprism.dashboard.components.gene_sets import set_id, source_of
from exprism.dashboard.components.runs import follow_up_job
from exprism.dashboard.components.text import hint, panel, small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.differential.choices import contrast_names, kept_contrasts
from exprism.dashboard.pages.lookup import parts

_TITLE = "In this cohort’s contrasts"


def _contrasts(view: View) -> list[Job]:
    return [job for job in kept_contrasts(view) if view.result(job, DifferentialResult).directional]


def _number(value: float, form: str) -> str:
    return "" if pd.isna(value) else format(value, form)


def _rows(view: View, figure: Figure) -> Any:
    name = parts.set_name(view)
    place = {"tab": "pathways", "sets": source_of(view, name), "set": set_id(name, source_of(view, name))}
    rows = [
        [
            link(row.contrast, view.link("differential", compare=row.Index, **place)),
            _number(row.nes, "+.2f"),
            _number(row.fdr, ".2g"),
            _number(row.gsea_fdr, ".2g"),
            row.change,
        ]
        for row in figure.table.itertuples()
    ]
    return small_table(["Contrast", "NES", "FDR", "GSEA FDR", ""], rows)


@card("lookup-gene_set-contrasts", body=_rows)
def in_contrasts(view: View) -> Figure:
    name, titles, rows = parts.set_name(view), contrast_names(view), {}
    jobs = [
        (fit, follow_up_job(view, ENRICHMENT, fit, sets=source_of(view, name))) for fit in _contrasts(view)
    ]
    for fit, job in jobs:
        if job.state is State.FAILED:
            continue
        result, table = view.result(fit, DifferentialResult), view.result(job, Preranked).table
        for row in table[table["set"] == name].itertuples():
            change = "not tested" if pd.isna(row.fdr) else "not significant"
            if row.fdr < LEVEL:
                change = result.directions[int(row.nes < 0)]
            rows[fit.key] = titles[fit.key], row.nes, row.fdr, row.gsea_fdr, change
    if not rows:
        raise Refusal(
            f"No contrast has tested this set: that needs {SMALLEST_SET} to {LARGEST_SET} of its genes."
        )
    table = pd.DataFrame(rows.values(), list(rows), ["contrast", "nes", "fdr", "gsea_fdr", "change"])
    caption = (
        "The FDR is over the set’s collection, and accounts for correlation between genes. Click a "
        "contrast for its genes."
    )
    return Figure(_TITLE, counted(len(table), "contrast"), caption, table)


@section
def of_set(view: View) -> Any:
    if _contrasts(view):
        return in_contrasts(view)
    offer = link("Compare groups", view.link("differential"), "button")
    return panel(_TITLE, hint("No two groups have been compared yet."), offer) if view.grouping() else None
