"""The Validate page."""

from typing import Any

from dash import html

from exprism.analysis.util.wording import counted
from exprism.analysis.workspace import references
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import go_button, link, select, tabs, toolbar
from exprism.dashboard.components.outcome import SURVIVAL_WORDS
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import bullets, empty_state, notice, panel, small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.registry import COMMON_WORDS, Page
from exprism.dashboard.pages.validation import choices, groups, modules, signature

_LEFT_OUT = {"sample": "Sample", "cohort": "Cohort", "also_in": "Also in", "evidence": "Evidence"}


@card("validate-left_out", body=lambda view, figure: data_table(figure.table, _LEFT_OUT))
def left_out(view: View) -> Figure:
    table = choices.validation(view).left_out
    caption = (
        "A patient counts once, in the first cohort that has them. A coincidental match can also exclude a "
        "sample."
    )
    return choices.with_methods(
        view, Figure("Samples left out", counted(len(table), "sample"), caption, table)
    )


@section
def cohorts_tab(view: View) -> list[Any]:
    validation = choices.validation(view)
    rows = [[each.name, f"{each.cohort.n_samples:,}", each.platform] for each in validation.cohorts]
    about = panel("How each platform was handled", small_table(["Cohort", "Samples", "Platform"], rows))
    return [
        about,
        left_out(view)
        if len(validation.left_out)
        else notice("No patient was found in two cohorts.", "good"),
    ]


TABS = {
    "preservation": ("Programmes and spots", modules.preservation),
    "links": ("Associations", modules.links_tab),
    "groups": ("Groups", groups.tab),
    "signature": ("Signature", signature.tab),
    "cohorts": ("Platforms and shared samples", cohorts_tab),
}


def _choosers(view: View) -> list[Any]:
    """The cohort is the sidebar's."""
    card, chosen = choices.frozen(view), [record.id for record in choices.chosen(view)]
    sources = {"-": f"The cohort {view.record.name}"}
    sources |= {each.key: f"The reference {each.label.title}" for each in references.usable(view.store)}
    buttons = [
        go_button(
            record.name,
            "button quiet",
            record.id in chosen,
            **{
                "in": " ".join(
                    [each for each in chosen if each != record.id]
                    if record.id in chosen
                    else [*chosen, record.id]
                )
            },
        )
        for record in choices.candidates(view)
    ]
    return [
        toolbar(
            select("Discovery", "reference", sources, card.key if card else "-", clears="trait level link")
        ),
        html.Div([html.Small("Validate in"), *buttons], className="chips") if buttons else None,
    ]


@section
def page(view: View) -> list[Any]:
    if choices.chosen(view):
        return [*_choosers(view), explorer(view)]
    explanation = (
        "Test whether findings replicate in other patients. Choose one or more cohorts of the same tissue, "
        "on any platform. Nothing is refitted, and patients who are also in the discovery are left out."
    )
    adding = link("Add a cohort", view.link("cohorts"), "button")
    return [*_choosers(view), empty_state("Choose where to validate", explanation, adding)]


@section
def explorer(view: View) -> list[Any]:
    validation, tab = choices.validation(view), view.choice("tab", TABS)
    remarks = [
        *validation.usable.reasons,
        *(f"{each.name}: {each.accounting}" for each in validation.cohorts if len(each.left_out)),
    ]
    return [
        notice(bullets(remarks), "doubt") if remarks else None,
        tabs({name: title for name, (title, _) in TABS.items()}, tab),
        TABS[tab][1](view),
    ]


GLOSSARY = {
    "Discovery": "The cohort in which the programmes, groups and signature were found.",
    "Preserved": "Its genes are co-expressed in the new cohort, clearly more than random genes are.",
    "Holds": "An association from the discovery cohort is significant in the new patients, in the same "
    "direction.",
    "Cannot tell": "The new patients are too few to confirm the discovery’s estimate, or to rule it out.",
    "Varies by cohort": "The new cohorts are significantly heterogeneous, and together do not confirm it.",
    "Does not hold": "The association is not confirmed, and the new interval excludes the discovery’s "
    "estimate.",
    "Pooled": "The new cohorts’ estimates together, in a random-effects model.",
    **{word: SURVIVAL_WORDS[word] for word in ("Hazard ratio", "Concordance")},
    **COMMON_WORDS,
}
PAGE = Page(
    path="validate",
    title="Validate",
    question="Do this cohort’s programmes, groups and signature replicate in other patients?",
    draw=page,
    tabs=TABS,
    icon="validate",
    group="New samples",
    order=105,
    glossary=GLOSSARY,
)
