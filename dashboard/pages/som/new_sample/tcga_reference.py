"""From a match to a reference of that cancer, and on to the sample's report."""

from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identify import CANCER_LEAD, CELLS, NONE
from exprism.analysis.readers import tcga
from exprism.analysis.workspace import studies
from exprism.analysis.workspace.jobs.record import State
from exprism.dashboard.components.controls import link, toolbar
from exprism.dashboard.components.job_panel import progress_bar
from exprism.dashboard.components.text import hint, notice
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.view import View

_TIED = 0.02
"""Colon and rectal cancer, for one, are closer than this."""


@Action
def start(view: View, fields: Fields) -> Outcome:
    studies.start(view.store, fields["study"])
    return Outcome()


@Action
def stop(view: View, fields: Fields) -> Outcome:
    studies.stop(view.store, fields["study"])
    return Outcome()


def offer(view: View, sample: pd.Series) -> html.Div | None:
    """For the closest cancer, and for one that ties with it, unless the sample is clearly no cancer."""
    best = sample["cancer_correlation"]
    if sample["kind"] in (CELLS, NONE) or best < sample["match_correlation"] - CANCER_LEAD:
        return None
    tied = [sample["cancer_runner_up"]] if best - sample["cancer_runner_up_correlation"] < _TIED else []
    parts, buttons = [], []
    for code in (sample["cancer"], *tied):
        if state := _state(view, study := f"TCGA-{code}"):
            parts += state
        elif tcga.downloads_allowed():
            buttons.append(start.button(f"Make {study} a reference", study=study))
    about = (
        "This downloads the cohort from UCSC Xena, analyses its tumours and freezes them, in some minutes. "
        "None of your data is sent."
    )
    return html.Div([*parts, *([toolbar(*buttons), hint(about)] if buttons else [])], className="section")


def _state(view: View, study: str) -> list[Any]:
    """Nothing until it has been asked for. The server advances it too, but a page must show a live job."""
    again = toolbar(start.button("Try again", "primary", study=study), stop.button("Cancel", study=study))
    try:
        job = studies.advance(view.store, study)
    except Refusal as refusal:
        return [notice(f"{study} is not a reference yet. {refusal}", "bad"), again]
    if job is None:
        return []
    if job.state.unfinished:
        return [
            html.Strong(f"Making {study} a reference: {job.title}"),
            progress_bar(view.store, job),
            hint("You can close this tab. It continues, and a link to this sample’s report will be here."),
            toolbar(stop.button("Stop", study=study)),
        ]
    if job.state is not State.DONE:
        cause = job.error or f"“{job.title}” was cancelled."
        return [notice(f"{study} is not a reference yet. {cause}", "bad"), again]
    upload = {name: view.get(name) for name in ("cohort", "reading", "new")}
    address = view.link("report", reference=job.key, **upload)
    return [toolbar(link(f"Report against {studies.name_of(study)}", address, "button primary"))]
