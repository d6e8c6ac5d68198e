"""A whole cohort as one HTML file: its findings, their figures and the methods."""

from contextlib import suppress
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from exprism.analysis.errors import Refusal
from exprism.analysis.summary.findings import findings
from exprism.analysis.summary.methods_text import citations, paragraphs
from exprism.analysis.util.output import versions
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.store import Store
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.framework.view import Pending, View
from exprism.dashboard.pages.jobs import address_of

SHOWN = {
    "overview": ("overview-pca", "overview-variance"),
    "som": ("portraits-spots-spot_map", "portraits-groups-group_portraits"),
    "compare": ("ranking-comparison-volcano",),
    "rank": ("ranking-lists-scores", "ranking-signatures-honest"),
    "sweep": ("sweep-reconstruction-curves",),
    "trait": ("trait-search-by_size",),
    "coverage": ("coverage-all_sizes",),
    "supersets": ("supersets-model-error",),
    "outliers": ("outliers-cohort-calls_per_sample",),
    "agreement": ("agreement-against_chance",),
}
"""For each step of the analysis, its figures."""


def cohort_report(store: Store, record: CohortRecord, chosen: tuple[str, ...] = ()) -> str:
    analysis, figures = Analysis(store, record, chosen), []
    for step, names in SHOWN.items():
        if step in analysis.shown:
            address = address_of(View(store, ""), store.jobs.get(analysis.shown[step])) or ""
            for name in names:
                with suppress(Refusal, Pending):
                    figures.append(FIGURES[name](View(store, address)))
    fits = analysis.fits()
    methods = paragraphs(fits)
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    return pages.get_template("cohort_report.html").render(
        record=record,
        findings=list(findings(fits)),
        caution=fits.caution,
        figures=[(figure, to_json_plotly(figure.plot)) for figure in figures],
        plotly=get_plotlyjs(),
        methods=methods,
        citations=citations(methods),
        versions=versions(),
    )
