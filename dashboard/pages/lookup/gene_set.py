"""The page of one gene set."""

from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.phrases import set_title
from exprism.analysis.methods import steps_with
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.summary.finders import finders_of_set
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted
from exprism.analysis.workspace.analysing import Step
from exprism.analysis.workspace.tasks import Fit
from exprism.dashboard.components.boxes import box_card, group_boxes, tested
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import go_button, link, toolbar
from exprism.dashboard.components.curves import curve_controls, curves_of
from exprism.dashboard.components.gene_sets import collection_with, set_select, source_of
from exprism.dashboard.components.runs import (
    analysis_steps,
    finished_results,
    kept_runs,
    outdated_steps,
    start,
)
from exprism.dashboard.components.text import badge, hint, small_table
from exprism.dashboard.figures.boxes import BoxFigure
from exprism.dashboard.figures.figure import Figure, shortened
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.differential.pathways.lookup import of_set
from exprism.dashboard.pages.lookup import parts
from exprism.dashboard.pages.registry import Page, path_of, shown
from exprism.dashboard.pages.survival.subjects import KINDS

_finders_of_set = remembered(finders_of_set)


@section
def page(view: View) -> list[Any]:
    name = parts.set_name(view)
    sets, source = collection_with(view, name), view.store.collections.titles()[source_of(view, name)]
    genes = sets.members(name)
    here = len(set(genes).intersection(sets.symbols_of(view.cohort.genes)))
    about = hint(f"{source} · {counted(len(genes), 'gene')}, of which this cohort has {here:,}")
    heatmap = go_button("Heatmap", page="heatmap", genes_from="set")
    buttons = [each.gene_set_button(view) for each in shown().values() if each.gene_set_button]
    cards = [each.gene_set(view) for each in shown().values() if each.gene_set]
    return [
        html.Div([html.H2(set_title(name)), about]),
        outdated_steps(view),
        toolbar(set_select(view, name), heatmap, *buttons),
        later(of_set),
        *parts.in_pairs([expression(view), *cards, later(survival)]),
        later(finders),
    ]


def _test_cells(row: pd.Series) -> list[Any]:
    if pd.isna(row["p_value"]):
        return [badge("Cannot tell")]
    verdict = badge("Not enriched")
    if row["fdr"] < LEVEL:
        verdict = badge("Enriched", "good") if row["p_value"] < LEVEL else badge("Enriched, weakly", "doubt")
    searched = [f"{row['p_value']:.2g}", html.Small(counted(row["lists"], "list"))]
    return [verdict, f"{row['by_chance']:.1f}", f"{row['list_p_value']:.2g}", f"{row['fdr']:.2g}", searched]


def _finder_cells(view: View, step: Step, found: pd.DataFrame) -> list[Any]:
    if step.shown and step.name in found.index:
        row, runs = found.loc[step.name], kept_runs(view) | {step.name: step.shown.key}
        opened = {"page": path_of(step.name), **shown()[step.name].lead(row["id"]), **runs}
        best = link(row["best"], view.link(**opened, sets=source_of(view, parts.set_name(view))))
        verdict, *test = _test_cells(row)
        return [verdict, best, f"{row['overlap']} of {row['list_size']:,}", *test]
    if step.shown:
        return [badge("Cannot tell"), html.Small("It has too few of the set’s genes.")]
    if isinstance(step.request, Fit) and not step.job:
        return [start.button("Run it", method=step.name, fixed=step.request.settings)]
    return ["", html.Small(step.obstacle or "No result yet. See Jobs.")]


def _finder_rows(view: View, figure: Figure) -> html.Div:
    header = ["Method", "", "Most enriched list", "Overlap", "Expected", "p", "FDR", "Corrected p"]
    steps = [analysis_steps(view)[name] for name in shown() if name in steps_with("gene_lists")]
    rows = [[step.title, *_finder_cells(view, step, figure.table.set_index("method"))] for step in steps]
    return small_table(header, [row + [""] * (len(header) - len(row)) for row in rows])


@card("lookup-gene_set-finders", body=_finder_rows)
def finders(view: View) -> Figure:
    name, results = parts.set_name(view), finished_results(view, steps_with("gene_lists"))
    table = _finders_of_set(results, name, collection_with(view, name))
    caption = (
        "Each row is a method’s gene list that is most enriched for this set. “Enriched, weakly” passes "
        "the FDR over the collection, but not the correction for the number of lists. The test is "
        "Fisher’s, except that a spot is compared with genes matched for noise. Supersets are built from "
        "gene sets, so they are not tested. Neither is a ranking of groups that do not differ or that were "
        "derived from expression."
    )
    found = f"{(table['fdr'] < LEVEL).sum()} of {table['p_value'].count()}"
    return Figure("Which methods found it", found, caption, table)


@box_card("lookup-gene_set-expression")
def expression(view: View) -> BoxFigure:
    logs = complete_logs(view.cohort, parts.set_members(view, view.cohort.genes))
    if not len(logs := logs[logs.std(axis=1) > 1e-6]):
        raise Refusal("This cohort has no gene of the set that varies.")
    score = ((logs - logs.mean(axis=1, keepdims=True)) / logs.std(axis=1, keepdims=True)).mean(axis=0)
    caption = f"Each point is a sample’s mean z-score over {counted(len(logs), 'gene')}."
    unit = f"{shortened(set_title(parts.set_name(view)), 26)}, mean z-score"
    figure = group_boxes(view, "Expression of the set", score, unit, caption)
    return tested(view, figure, score, "The p is for this set alone, not corrected for looking at others.")


@card("lookup-gene_set-survival", curve_controls(KINDS["set"].subject))
def survival(view: View) -> Figure:
    return curves_of(view, KINDS["set"].subject(view))


PAGE = Page(
    path="gene-set",
    title="Gene set",
    question="In which samples and contrasts is this gene set high, and which methods found it?",
    draw=page,
)
