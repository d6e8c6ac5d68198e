"""The Programmes page."""

from typing import Any

from exprism.analysis.programmes import KNOWN, PROGRAMMES, findings
from exprism.analysis.workspace.analysing import AGREEMENT
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import grouping_select, tabs, toolbar
from exprism.dashboard.components.outcome import chosen_patients, outcome_selects
from exprism.dashboard.components.runs import current_run, outdated, run_settings, start_once
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.programmes import agreement, choices, figures, lookup, one, table
from exprism.dashboard.pages.registry import COMMON_WORDS, Page, Shown


@card("programmes-by_trait")
def by_trait(view: View) -> Figure:
    return figures.by_trait(choices.programmes(view), choices.with_traits(view))


@card("programmes-by_sample", lambda view: [grouping_select(view)])
def by_sample(view: View) -> Figure:
    return figures.by_sample(choices.programmes(view), view.grouping())


@card("programmes-forest", outcome_selects)
def forest(view: View) -> Figure:
    return figures.forest(choices.programmes(view), choices.with_survival(view), chosen_patients(view))


TABS = {
    "all": ("All programmes", table.everything),
    "programme": ("One programme", one.tab),
    "traits": ("By trait", by_trait),
    "samples": ("By sample", by_sample),
    "survival": ("Survival", forest),
    AGREEMENT: ("Agreement between methods", agreement.tab),
}


@section
def page(view: View) -> list[Any]:
    start_once(view, PROGRAMMES)
    return [
        outdated(view, current_run(view, PROGRAMMES)),
        explorer(view),
        run_settings(view, PROGRAMMES, "Search again", clears="programme"),
    ]


@section
def explorer(view: View) -> list[Any]:
    tab, source = view.choice("tab", TABS), choices.source_controls(view)
    return [
        tabs({name: title for name, (title, _) in TABS.items()}, tab, diagnostics=[AGREEMENT]),
        None
        if tab == AGREEMENT
        else toolbar(one.programme_select(view) if tab == "programme" else None, *source),
        TABS[tab][1](view),
    ]


GLOSSARY = {
    "Programme": "Co-expressed genes, such as those of one cell type.",
    "Score": "The weighted mean z-score of a programme’s genes in one sample, scaled to a standard "
    "deviation of 1.",
    "Stability": "How closely the same genes come out when the patients are resampled, from 0 to 1.",
    "Coherence": "The mean correlation between a programme’s genes.",
    "Tracks": "It is associated with sequencing depth, batch or sex, which may be all that it shows.",
    "Hazard ratio": "The factor by which the event rate changes when the score is one standard deviation "
    "higher.",
    **COMMON_WORDS,
}
PAGE = Page(
    path="programmes",
    title="Programmes",
    question="Which gene programmes vary in this cohort, in which samples, and do they predict survival?",
    draw=page,
    tabs=TABS,
    icon="programmes",
    group="Discover",
    order=45,
    glossary=GLOSSARY,
    shows=(
        Shown(
            PROGRAMMES,
            lead=choices.opening,
            component="Programme",
            topics={findings.GROUPS: {"tab": "traits"}, findings.SURVIVAL: {"tab": "survival"}},
            gene=lookup.gene,
            sample=lookup.sample,
            headline=table.main,
        ),
        Shown(KNOWN, lambda settings: {"source": "sets", "sets": settings["sets"]}),
    ),
    report_figures={
        PROGRAMMES.name: ("programmes-by_trait", "programmes-forest"),
        AGREEMENT: ("agreement-against_chance",),
    },
)
