"""The spot, latent feature and superset that match each programme."""

from typing import Any

from dash import html

from exprism.analysis.errors import Refusal
from exprism.analysis.methods import steps_with
from exprism.analysis.programmes import PROGRAMMES
from exprism.analysis.summary.agreement import LEAST_R, LEAST_SHARED, NEEDS, Agreement
from exprism.analysis.util.wording import counted
from exprism.analysis.workspace.tasks import Agree
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import go_button, link
from exprism.dashboard.components.runs import analyse, chosen_analysis
from exprism.dashboard.components.text import empty_state, facts, hint, methods_fold, small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.programmes import choices, figures
from exprism.dashboard.pages.registry import path_of, shown


def _runs(view: View) -> dict[str, str]:
    """Those that can be matched, or none."""
    finished = chosen_analysis(view).finished
    runs = {name: finished[name] for name in steps_with("as_components") if name in finished}
    return runs if len(runs) > 1 and PROGRAMMES.name in runs else {}


def _agreement(view: View) -> Agreement:
    if not (runs := _runs(view)):
        raise Refusal(NEEDS)
    return view.result(view.ensure(Agree(cohort=view.record.id, fits=runs)), Agreement)


@section
def tab(view: View) -> list[Any]:
    if not _runs(view):
        start = analyse.button("Analyse everything", "primary", all_methods=True)
        return [empty_state("Nothing to match yet", NEEDS, start)]
    return [programmes(view), control(view), methods_fold(_agreement(view).methods_paragraph())]


@card("agreement-against_chance")
def control(view: View) -> Figure:
    return figures.agreement_control(_agreement(view))


def _matches(view: View, row: dict[str, Any]) -> dict[str, Any]:
    """By what each method that has been run calls its own: a link to the one that matches, or ""."""
    links = {}
    for method, run in list(_runs(view).items())[1:]:
        opened = {"page": path_of(method), **shown()[method].lead(row[f"{method}_id"] or "0"), method: run}
        links[shown()[method].component or method] = row[method] and link(row[method], view.link(**opened))
    return links


def _rows(view: View, figure: Figure) -> html.Div:
    records = (
        _agreement(view).programmes.sort_values("methods", ascending=False, kind="stable").to_dict("records")
    )
    rows = [
        [
            go_button(row["name"], "cell-link", source="", **choices.opening(row["programme"])),
            *_matches(view, row).values(),
            f"{row['weakest_r']:.2f}" if row["methods"] else "",
        ]
        for row in records
    ]
    return small_table(["Programme", *_matches(view, records[0]), "Lowest |r|"], rows)


@card("agreement-programmes", body=_rows)
def programmes(view: View) -> Figure:
    caption = (
        f"A match has |r| ≥ {LEAST_R} with the programme’s scores, shares {LEAST_SHARED:.0%} of its top "
        "genes, and is a reciprocal best hit. A batch effect is found by every method too."
    )
    table = _agreement(view).programmes
    n = f"{int((table['methods'] > 0).sum())} of {counted(len(table), 'programme')}"
    return Figure(
        "Agreement between methods", n, caption, table.drop(columns=table.filter(like="_id").columns)
    )


@section
def of_chosen(view: View) -> Any:
    if not _runs(view):
        return hint("Analyse everything to see the spot, feature and superset that match it.")
    row = _agreement(view).programmes.to_dict("records")[choices.position(view)]
    return facts({f"Matching {kind.lower()}": match or "none" for kind, match in _matches(view, row).items()})
