"""What surrounds every page: the sidebar, and the choice of page."""

from typing import Any, get_args

from dash import html

from exprism.analysis.errors import NotFound
from exprism.analysis.util.wording import counted
from exprism.analysis.workspace.storage import space
from exprism.dashboard.components.card import plotly_loader
from exprism.dashboard.components.controls import link, select
from exprism.dashboard.components.refusal import no_cohort
from exprism.dashboard.components.runs import kept_runs
from exprism.dashboard.components.text import facts, menu, notice
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.account import sign_out_button
from exprism.dashboard.pages.lookup import search_form
from exprism.dashboard.pages.registry import FIRST_PAGE, Group, pages


def layout() -> html.Div:
    theme: dict[str, Any] = {"data-theme-switch": ""}
    folded: dict[str, Any] = {"aria-expanded": "false"}
    switch = html.Button("Menu", type="button", className="button sidebar-switch", **folded)
    brand = html.Div([html.Img(src="assets/logo.svg", alt=""), "Exprism", switch], className="brand")
    foot = [
        html.Button("Light / dark", className="button quiet", **theme),
        html.Small("Research use only"),
    ]
    return html.Div(
        [
            html.Aside([brand, later(sidebar), html.Footer(foot)], className="sidebar"),
            html.Main(later(page)),
            html.Div(later(libraries), hidden=True),
        ],
        className="shell",
    )


@section
def libraries(view: View) -> html.Div:
    return plotly_loader()


@section
def sidebar(view: View) -> list[Any]:
    current = pages()[view.choice("page", pages(), FIRST_PAGE)]
    store = view.store
    names = {
        record.id: record.name
        if record.owner == store.owner or record.example
        else f"{record.name} (from {store.workspace.accounts.name_of(record.owner)})"
        for record in store.cohorts.all()
    }
    try:
        record = view.record
        cohort_id, size = record.id, f"{counted(record.samples, 'sample')} · {counted(record.genes, 'gene')}"
    except NotFound:
        cohort_id, size, names = "", "", {"-": "Choose a cohort", **names}
    kept = kept_runs(view) | {"by": view.get("by")}
    groups: dict[str, list[Any]] = {group: [] for group in get_args(Group)}
    for path, each in pages().items():
        if each.icon:
            address, here = view.link(path, cohort=cohort_id, **kept), path in (current.path, current.within)
            groups[each.group].append(link(each.title, address, f"icon-{each.icon}", here))
    if account := store.workspace.accounts.find(id=store.owner):
        address = view.link("account", cohort=cohort_id)
        own = link(html.Span(account.name), address, "icon-people", current.path == "account")
        groups["Foot"].append(html.Div([own, sign_out_button()], className="account"))
    return [
        select("Cohort", "cohort", names, cohort_id or "-"),
        html.Small(size, className="size"),
        search_form(),
        html.Nav([_group(*each) for each in groups.items()]),
    ]


def _group(name: str, links: list[Any]) -> html.Div:
    heading = None if name in ("Top", "Foot") else html.Small(name)
    return html.Div([heading, *links])


@section
def page(view: View) -> list[Any]:
    shown = pages()[view.choice("page", pages(), FIRST_PAGE)]
    words = menu("Glossary", facts(shown.glossary)) if shown.glossary else None
    full = notice(space.DISK_FULL, "bad") if space.free(view.store.workspace.home) < 0 else None
    header = html.Header([html.H1(shown.title), html.P(shown.question), words, full], className="page-header")
    if shown.needs_cohort:
        try:
            _ = view.record
        except NotFound as missing:
            return [header, no_cohort(view, missing)]
        if view.record.correction:
            return [header, _corrected(view), shown.draw(view)]
    return [header, shown.draw(view)]


def _corrected(view: View) -> html.Div:
    parts: list[Any] = [link(view.record.correction, view.link("overview", tab="batch")), ". "]
    if view.record.original and (original := view.store.cohorts.find(view.record.original)):
        parts += ["Made from ", link(original.name, view.link(view.get("page"), cohort=original.id)), ". "]
    tests = "Differential expression is tested on the uncorrected values, with the batch in the model."
    return notice(html.Span([*parts, tests]))
