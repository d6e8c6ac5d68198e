"""One projected sample: its verdict, its portrait, and what it resembles."""

from dataclasses import replace
from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.core import Units
from exprism.analysis.core.verdict import NOT_COMPARABLE
from exprism.analysis.genes.tissue import OTHER, SAME
from exprism.analysis.readers import Reading
from exprism.analysis.som.images import shared_limit
from exprism.analysis.workspace import references
from exprism.analysis.workspace.tasks import Report
from exprism.dashboard.components import new_samples as uploads
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import go_button, link, required_grouping, toolbar
from exprism.dashboard.components.runs import chosen_analysis, kept_runs
from exprism.dashboard.components.text import facts, hint, notice, panel, side_by_side
from exprism.dashboard.components.verdict import SAMPLE_TONES
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.som.figures import portraits
from exprism.dashboard.pages.som.figures import projection as figures
from exprism.dashboard.pages.som.new_sample import choices, identity
from exprism.dashboard.pages.som.portraits.choices import classifier_job, trained_map


@Action
def open_report(view: View, fields: Fields) -> Outcome:
    store, projection = view.store, choices.projection_request(view)
    reference = store.submit(references.as_it_stands(chosen_analysis(view), projection)).key
    earlier = (job.request for job in store.jobs.own() if isinstance(job.request, Report))
    latest = next((each for each in earlier if each.reading == projection.reading), None)
    request = Report(
        reference=reference,
        reading=projection.reading,
        projection=store.submit(projection).key,
        candidates=latest.candidates if latest else (),
    )
    return Outcome(params={"page": "report", "reference": reference, "report": store.submit(request).key})


@section
def report(view: View) -> list[Any]:
    projection = choices.projection(view)
    sample = projection.samples.iloc[choices.position(view)]
    figures_shown = {"Map genes measured": f"{sample['genes_measured']:.1%}"}
    tissues = {SAME: "As the reference’s", OTHER: f"May be {sample.get('resembles')}"}
    figures_shown["Tissue"] = tissues.get(sample.get("tissue"), "Not checked")
    if pd.notna(sample["agreement"]):
        figures_shown["Agreement of supSOM with exSOM"] = f"r = {sample['agreement']:.3f}"
    active = sample["active_spots"].split()
    title = trained_map(view).spots().title
    spots = [
        go_button(title(name), page="portraits", tab="spots", spots="", at=name, only="") for name in active
    ]
    heading = sample["verdict"].capitalize()
    if sample["verdict"] == NOT_COMPARABLE:
        heading += f" with {view.record.name}; it resembles {identity.chosen(view)['resembles']}"
    about = panel(
        sample["sample"],
        notice([html.Strong(heading), sample["reason"]], SAMPLE_TONES[sample["verdict"]]),
        *_prediction(view, sample, projection.classifier),
        facts(figures_shown),
        html.Small(
            "Active spots: click one for its genes" if active else "No spot is active in this sample."
        ),
        html.Div(spots, className="chips"),
        toolbar(open_report.button("Full report", "primary"), _to_outliers(view)),
    )
    return [
        side_by_side(portrait(view), about),
        later(identity.one),
        later(nearest),
        later(beside_groups) if view.grouping() else None,
    ]


def _to_outliers(view: View) -> html.A | None:
    reading = uploads.reading_job(view)
    if not (view.record.units is view.result(reading, Reading).receipt.units is Units.COUNTS):
        return None
    address = view.link("outliers", reading=reading.key, new=choices.position(view), **kept_runs(view))
    return link("Aberrant genes in this sample", address, "button")


def _prediction(view: View, sample: pd.Series, classifier: dict[str, Any] | None) -> list[Any]:
    if classifier is None:
        job = classifier_job(view)
        return [hint(f"No group is predicted. {job.error if job else 'The reference has no groups.'}")]
    title = f"Predicted {classifier['variable']}"
    if not sample["predicted"]:
        why = "The note above says why."
        if sample["verdict"] == NOT_COMPARABLE:
            why = "A sample that is not comparable gets no prediction."
        elif not choices.projection(view).classifiable[choices.position(view)]:
            why = (
                "A sample that may be other tissue gets no prediction: the reference’s groups may not apply."
            )
        return [facts({title: "Cannot tell"}), hint(why)]
    shown = {
        title: sample["predicted"],
        "Probability": f"{sample['probability']:.0%}" if sample["probability"] < 0.99 else "over 99%",
        "Cross-validated accuracy": f"{classifier['accuracy']:.0%}",
    }
    control = (
        f"The accuracy is that on {classifier['n_samples']:,} reference samples, predicted while held out. "
        f"Always {classifier.get('guess', 'naming the largest group')} would score "
        f"{classifier['chance']:.0%}."
    )
    address = view.link("portraits", tab="groups", by=view.get("by"), predict=1, **kept_runs(view))
    return [facts(shown), hint([control, " ", link("By group", address)])]


@card("new_sample-one_sample-portrait")
def portrait(view: View) -> Figure:
    projection, position, reference = choices.projection(view), choices.position(view), trained_map(view)
    sample = projection.samples.iloc[position]
    name = sample["sample"] + (f" ({NOT_COMPARABLE})" if sample["verdict"] == NOT_COMPARABLE else "")
    limit = shared_limit(reference.metagenes)
    figure = portraits.sample_portrait(
        name, projection.metagenes[:, position], limit, reference.spots(), sample["active_spots"].split()
    )
    return replace(figure, title="Portrait", n=f"on the map of {len(reference.samples):,} samples")


@card("new_sample-one_sample-nearest")
def nearest(view: View) -> Figure:
    return figures.nearest(
        trained_map(view), choices.projection(view), choices.position(view), view.grouping(), view.columns(6)
    )


@card("new_sample-one_sample-beside_groups")
def beside_groups(view: View) -> Figure:
    placed = choices.projection(view), choices.position(view)
    return figures.beside_groups(trained_map(view), *placed, required_grouping(view), view.columns(6))
