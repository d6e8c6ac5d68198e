"""The Find a trait page, a module for each of its tabs."""

from typing import Any

from exprism.analysis.method.work import SIDES
from exprism.analysis.sweep import PREDICTION, TRAIT
from exprism.dashboard.components.compared_groups import case_selects
from exprism.dashboard.components.controls import label_select, select, toolbar
from exprism.dashboard.components.text import hint
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View, opaque
from exprism.dashboard.pages.registry import Page, Shown
from exprism.dashboard.pages.sweep.glossary import GLOSSARY
from exprism.dashboard.pages.sweep.latent import on_sweep
from exprism.dashboard.pages.sweep.tab_bar import sweep_tabs
from exprism.dashboard.pages.sweep.trait import choices, prediction, search

TABS = {"feature": "Best feature", "predict": "Classifier"}


@section
def page(view: View) -> list[Any]:
    def content() -> list[Any]:
        tab, (by, groups) = view.choice("tab", TABS), choices.groups(view)
        sides = (
            [hint("Split at its median.")]
            if groups is None
            else case_selects(view, groups, "feature", "Control")
        )
        controls = toolbar(
            label_select("Variable", "by", choices.offered(view), by, clears="case control feature"),
            *sides,
            select("Show", "tab", TABS, tab),
        )
        shown = search.tab(view) if tab == "feature" else prediction.tab(view)
        return [sweep_tabs("trait"), controls, shown]

    return on_sweep(view, content)


def _sides(settings: dict[str, Any]) -> dict[str, str]:
    return {side: opaque(settings[side]) for side in SIDES if settings[side]}


PAGE = Page(
    path="trait",
    title="Find a trait",
    question="Does any latent feature separate these groups, after correcting for the search?",
    draw=page,
    tabs=TABS,
    within="sweep",
    order=61,
    glossary=GLOSSARY,
    shows=(Shown(TRAIT, _sides), Shown(PREDICTION, lambda settings: {"tab": "predict", **_sides(settings)})),
    report_figures={"trait": ("trait-search-by_size",)},
)
