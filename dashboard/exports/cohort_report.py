"""A whole cohort as one HTML file: its findings, their figures and the methods."""

from contextlib import suppress

from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from exprism.analysis.errors import Refusal
from exprism.analysis.summary.findings import findings
from exprism.analysis.summary.methods_text import citations, paragraphs
from exprism.analysis.util.output import render, versions
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.store import Store
from exprism.dashboard.components.drawing import FIGURES
from exprism.dashboard.framework.view import Pending, View
from exprism.dashboard.pages.addresses import address_of
from exprism.dashboard.pages.registry import pages


def cohort_report(store: Store, record: CohortRecord, chosen: tuple[str, ...] = ()) -> str:
    analysis, figures = Analysis(store, record, chosen), []
    cards = {step: names for page in pages().values() for step, names in page.report_figures.items()}
    for step, key in analysis.shown.items():
        address = address_of(View(store, ""), store.jobs.get(key)) or ""
        for name in cards.get(step, ()):
            with suppress(Refusal, Pending):
                figures.append(FIGURES[name](View(store, address)))
    results = analysis.results()
    methods = paragraphs(results)
    return render(
        "exports/cohort_report.html",
        record=record,
        findings=[finding for _, finding in findings(results)],
        caution=results.caution,
        omission=analysis.omission,
        figures=[(figure, to_json_plotly(figure.plot)) for figure in figures],
        plotly=get_plotlyjs(),
        methods=methods,
        citations=citations(methods),
        versions=versions(),
    )
