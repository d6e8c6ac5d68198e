"""The Summary page's tab on where methods agree."""

from typing import Any

from dash import html

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.sets import readable
from exprism.analysis.methods import steps_with
from exprism.analysis.summary.agreement import Agreement
from exprism.analysis.workspace.tasks import Agree
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import link
from exprism.dashboard.components.runs import chosen_analysis
from exprism.dashboard.components.text import methods_fold, small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.registry import path_of, shown
from exprism.dashboard.pages.summary import figures


def _request(view: View) -> Agree:
    finished = chosen_analysis(view).finished
    if len(parts := {name: finished[name] for name in steps_with("as_components") if name in finished}) < 2:
        raise Refusal(
            "This compares portraits, the latent sweep and supersets. Run two of them, or analyse everything."
        )
    return Agree(cohort=view.record.id, fits=parts)


def _agreement(view: View) -> Agreement:
    return view.result(view.ensure(_request(view)), Agreement)


@section
def tab(view: View) -> list[Any]:
    return [against_chance(view), programmes(view), methods_fold(_agreement(view).methods_paragraph())]


@card("agreement-against_chance")
def against_chance(view: View) -> Figure:
    return figures.against_chance(_agreement(view))


def _member(view: View, method: str, row: dict[str, Any], runs: dict[str, str]) -> Any:
    opened = {"page": path_of(method), **shown()[method].lead(row[f"{method}_id"]), method: runs[method]}
    name = row[method].rpartition(", ")[2]
    return link(name[:1].upper() + name[1:], view.link(**opened))


def _rows(view: View, figure: Figure) -> html.Div:
    runs, methods, rows = _request(view).fits, steps_with("as_components"), []
    for row in _agreement(view).programmes.to_dict("records"):
        members = [row[name] and _member(view, name, row, runs) for name in methods]
        label = row["gene_set"] and link(
            readable(row["gene_set"]).capitalize(), view.link("gene-set", set=row["gene_set"])
        )
        rows.append([row["genes"], label, *members, f"{row['weakest_r']:.2f}"])
    titles = [shown()[name].component or name for name in methods]
    return small_table(["Shared genes", "Hallmark", *titles, "Least |r|"], rows)


@card("agreement-programmes", body=_rows)
def programmes(view: View) -> Figure:
    return figures.programmes(_agreement(view))
