"""The Score a sample tab. Its uploads are those of the New sample page."""

from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.core.verdict import NOT_COMPARABLE
from exprism.analysis.readers import Reading
from exprism.analysis.supersets import Scored
from exprism.analysis.util.wording import counted
from exprism.analysis.workspace.tasks import Apply, Read
from exprism.dashboard.components import new_samples as uploads
from exprism.dashboard.components import receipt
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import go_button, grouping_select, toolbar
from exprism.dashboard.components.new_samples import TRIALS, reading_job, trial
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import hint, methods_fold, notice, panel, side_by_side, small_table
from exprism.dashboard.components.verdict import SAMPLE_TONES
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.supersets import choices
from exprism.dashboard.pages.supersets.figures import model as figures


def _scored(view: View) -> Scored:
    reading = view.finished(reading_job(view))
    request = Apply(cohort=view.record.id, fit=choices.run(view).key, reading=reading.key)
    return view.result(view.ensure(request), Scored)


def _position(view: View) -> int:
    return uploads.chosen(view, _scored(view).samples)


@section
def tab(view: View) -> list[Any]:
    choices.living_model(view)
    if view.get("reading"):
        return [toolbar(go_button("Score other samples", reading="", new="")), uploaded(view)]
    advice = f"One sample or many. The model does not change. It was made from {view.record.units.label}."
    trials = [trial.button(label, which=which) for which, (label, *_) in TRIALS.items()]
    earlier = [
        go_button(job.request_as(Read).file_names(view.store.context), reading=job.key, new="")
        for job in view.store.readings(view.record.id)
    ]
    return [
        panel(
            "Score new samples on these supersets",
            uploads.zone(advice),
            toolbar(*trials, hint("These tumours were left out of the example cohort."))
            if view.record.example == "colon"
            else None,
            html.Div([html.Small("Uploaded earlier"), *earlier], className="chips") if earlier else None,
        )
    ]


@section
def uploaded(view: View) -> list[Any]:
    if obstacle := receipt.obstacle(view, job := reading_job(view), view.record.units):
        return obstacle
    return [receipt.folded(view.result(job, Reading)), results(view)]


@section
def results(view: View) -> list[Any]:
    scored, position = _scored(view), _position(view)
    sample = scored.samples.iloc[position]
    verdict = [html.Strong(f"{sample['sample']}: {sample['verdict']}"), sample["reason"]]
    return [
        verdicts(view),
        notice(verdict, SAMPLE_TONES[sample["verdict"]]),
        side_by_side(profile(view), neighbours(view)) if sample["verdict"] != NOT_COMPARABLE else None,
        methods_fold(scored.methods_paragraph(), "How they were scored"),
    ]


def _verdict_rows(view: View, figure: Figure) -> Any:
    table = figure.table.assign(genes_measured=100 * figure.table["genes_measured"])
    headers = {
        "sample": "Sample",
        "verdict": "Verdict",
        "genes_measured": "Genes measured (%)",
        "misfit": "Distance from reference",
    }
    return data_table(table, headers, [{"new": row} for row in range(len(table))])


@card("supersets-new-verdicts", body=_verdict_rows)
def verdicts(view: View) -> Figure:
    samples, scores = _scored(view).samples, _scored(view).tables()["scores"]
    caption = (
        "Distance from reference is the residual from the cohort’s principal components, where a typical "
        "sample has 1. The export has every superset’s score."
    )
    table = pd.concat([samples, scores.drop(columns="sample")], axis=1)
    return Figure("New samples", counted(len(table), "sample"), caption, table)


@card("supersets-new-profile")
def profile(view: View) -> Figure:
    return figures.new_sample(choices.living_model(view), _scored(view), _position(view))


def _neighbour_rows(view: View, figure: Figure) -> Any:
    grouping = view.grouping()
    rows = [
        [
            row.sample,
            f"{row.distance:.1f}",
            *([row.group if pd.notna(row.group) else "–"] if grouping else []),
        ]
        for row in figure.table.itertuples()
    ]
    return small_table(["Sample", "Distance", *([grouping.name] if grouping else [])], rows)


@card("supersets-new-neighbours", lambda view: [grouping_select(view, "case control")], _neighbour_rows)
def neighbours(view: View) -> Figure:
    return figures.neighbours(choices.model(view), _scored(view), _position(view), view.grouping())
