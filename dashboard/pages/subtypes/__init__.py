"""The Subtypes page, a module for each of its tabs."""

from typing import Any

from dash import html

from exprism.analysis.core.verdict import Verdict
from exprism.analysis.subtypes import SUBTYPES
from exprism.dashboard.components.controls import tabs, toolbar
from exprism.dashboard.components.outcome import SURVIVAL_WORDS
from exprism.dashboard.components.runs import current_run, outdated, run_settings, start_once
from exprism.dashboard.components.text import bullets, hint, notice
from exprism.dashboard.components.verdict import verdict_badge
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.registry import COMMON_WORDS, Page, Shown
from exprism.dashboard.pages.subtypes import evidence, markers, overview, samples, survival
from exprism.dashboard.pages.subtypes.choices import k_select, subtypes

TABS = {
    "subtypes": ("Overview", overview.tab),
    "markers": ("Marker genes", markers.tab),
    "survival": ("Survival", survival.tab),
    "samples": ("Assignments", samples.tab),
    "evidence": ("Choice of k", evidence.tab),
}


@section
def page(view: View) -> list[Any]:
    start_once(view, SUBTYPES)
    settings = run_settings(view, SUBTYPES, "Cluster with these settings", clears="k of")
    return [outdated(view, current_run(view, SUBTYPES)), explorer(view), settings]


@section
def explorer(view: View) -> list[Any]:
    found = subtypes(view)
    sound, verdict = found.verdict is Verdict.SIGNIFICANT, found.verdict and verdict_badge(found.verdict)
    anyway = "To cluster them anyway, choose a number." if found.suggested == found.k == 1 else ""
    headline = html.Div([html.Strong(found.statement), " ", verdict])
    parts = [
        notice(
            [headline, f"{found.evidence} {found.overlap or anyway}".strip()],
            "good" if sound else "plain" if found.k == 1 else "doubt",
        ),
        notice(bullets(found.confounders.values()), "doubt") if found.confounders else None,
        toolbar(k_select(view), hint(" ".join(found.remarks))),
    ]
    if found.k == 1:
        return [*parts, evidence.tab(view)]
    tab = view.choice("tab", TABS)
    titles = {name: title for name, (title, _) in TABS.items()}
    return [*parts, tabs(titles, tab), TABS[tab][1](view), samples.saving(view)]


GLOSSARY = {
    "Consensus clustering": "Many subsamples of 80% of the samples are clustered, and each sample takes its "
    "majority cluster.",
    "Confidence": "The share of the clusterings made without a sample that put it in its subtype.",
    "Silhouette": "From −1 to 1: how much nearer a sample is to its own cluster than to the next.",
    "Stability": "How well two of the clusterings agree, as an adjusted Rand index. 0 is chance.",
    "Gaussian null": "Simulated samples with the cohort’s covariance and no subtypes.",
    "Valley ratio": "The density of samples midway between the most distinct subtype and its neighbour, "
    "relative "
    "to that at their centres. 0 is an empty gap, and 1 a continuum.",
    "Hazard ratio": SURVIVAL_WORDS["Hazard ratio"],
    **COMMON_WORDS,
}
PAGE = Page(
    path="subtypes",
    title="Subtypes",
    question="Do the samples fall into distinct groups, and what sets each apart?",
    draw=page,
    tabs=TABS,
    icon="subtypes",
    group="Discover",
    order=48,
    glossary=GLOSSARY,
    shows=(Shown(SUBTYPES, sample=samples.of_sample),),
    report_figures={"subtypes": ("subtypes-components", "subtypes-silhouettes")},
)
