"""What the pages of a latent sweep share: its run, and the choice of a model and a feature."""

import os
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.core.checkpoints import Checkpoints
from exprism.analysis.errors import Refusal
from exprism.analysis.sweep import ALGORITHMS, SWEEP, WEIGHTS, Model, Spec, SweepResult
from exprism.analysis.sweep.model import Quality
from exprism.analysis.sweep.settings import REAL
from exprism.analysis.util.cache import remembered
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.tasks import Fit, Job
from exprism.dashboard.components.card import graph
from exprism.dashboard.components.controls import select
from exprism.dashboard.components.job_panel import job_panel
from exprism.dashboard.components.runs import (
    current_run,
    first_run,
    follow_up_result,
    outdated,
    required_run,
    run_result,
    run_settings,
)
from exprism.dashboard.components.text import hint, panel
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.sweep.figures.models import reconstruction
from exprism.dashboard.pages.sweep.figures.sizes import model_id

_OFFER = (
    "Compresses the cohort into a few latent features, by five algorithms at sizes from 2 to 200, since no "
    "one of them finds everything. The preview tries eight sizes, and the full sweep later builds on it."
)


def on_sweep(view: View, content: Callable[[], list[Any]]) -> list[Any]:
    """A page's content once there is a sweep; until then its button, or its curves so far."""
    if not (job := current_run(view, SWEEP)):
        return [first_run(view, SWEEP, "Latent sweep", _OFFER, "Run the sweep")]
    settings = run_settings(view, SWEEP, "Run with these settings", "model versus feature")
    if job.state is not State.DONE:
        return [job_panel(view.store, job), so_far(view), settings]
    return [outdated(view, job), *content(), settings]


@section
def so_far(view: View) -> html.Div:
    job = current_run(view, SWEEP)
    assert job
    checkpoints = job.request_as(Fit).checkpoints(view.store.context).folder
    live: dict[str, Any] = {"data-live": ""} if job.state.unfinished else {}
    if not (rows := [_quality(folder) for folder in checkpoints.glob("[!.]*")]):
        return html.Div(**live)
    figure = reconstruction(pd.DataFrame(rows), "r2", "", clickable=False)
    kept = f"These {len(rows):,} models are kept: a sweep that is stopped goes on from them."
    return html.Div(panel("Reconstruction so far", graph(figure), hint(f"{figure.caption} {kept}")), **live)


@lru_cache(maxsize=4096)
def _quality(folder: Path) -> dict[str, Any]:
    return Quality.load(folder).row()


def sweep_job(view: View) -> Job:
    return required_run(view, SWEEP)


def sweep(view: View) -> SweepResult:
    return run_result(view, SWEEP)


def chosen_model(view: View, param: str = "model", usual: str = "ica") -> Spec:
    """That of the address, or of its feature; otherwise the usual algorithm at the suggested size."""
    result = sweep(view)
    specs = {model_id(*spec[:3]): spec for spec in result.specs if spec.data == REAL}
    if (name := view.get(param)) in specs:
        return specs[name]
    if param == "model" and (feature := view.position("feature", len(result.features))) is not None:
        return result.spec_of(feature)
    return result.usual_model._replace(algorithm=usual)


def model_selects(
    view: View, param: str = "model", usual: str = "ica", parts: tuple[str, ...] = ("algorithm", "k", "seed")
) -> list[Any]:
    """Each changes one part of the model's name."""
    result, spec = sweep(view), chosen_model(view, param, usual)
    seeds = range(1 if spec.algorithm == "pca" else result.seeds)
    choices = {
        "algorithm": (
            "Algorithm",
            {model_id(a, spec.k, spec.seed * (a != "pca")): t for a, t in ALGORITHMS.items()},
        ),
        "k": ("Size k", {model_id(spec.algorithm, k, spec.seed): str(k) for k in result.sizes}),
        "seed": ("Seed", {model_id(spec.algorithm, spec.k, seed): str(seed) for seed in seeds}),
    }
    shown = [choices[part] for part in parts if len(choices[part][1]) > 1]
    return [select(label, param, options, model_id(*spec[:3]), "feature") for label, options in shown]


def chosen_feature(view: View) -> int:
    """That of the address; otherwise the chosen model's first."""
    result = sweep(view)
    if (feature := view.position("feature", len(result.features))) is not None:
        return feature
    if not len(rows := result.rows(spec := chosen_model(view))):
        raise Refusal(f"Every unit of {spec.title} is inactive.")
    return int(rows[0])


def feature_select(view: View) -> html.Label:
    result, feature = sweep(view), chosen_feature(view)
    rows = result.rows(result.spec_of(feature))
    genes = result.leading_genes(rows, 3)
    options = {str(row): f"{unit + 1}: {genes[unit]}" for unit, row in enumerate(rows)}
    return select("Feature", "feature", options, str(feature))


def _checkpointed(view: View) -> tuple[Path, frozenset[str]]:
    """The folder of the sweep's checkpoints, and the names of the models in it."""
    folder = view.read(sweep_job(view).request_as(Fit).checkpoints, view.store.context).folder
    return folder, frozenset(os.listdir(folder) if folder.is_dir() else ())  # noqa: PTH208


def fitted_model(view: View, spec: Spec) -> Model:
    """With its weights: from the checkpoints, or else fitted again as a job."""
    folder, names = _checkpointed(view)
    model = _stored_model(sweep(view), folder, spec.name) if spec.name in names else None
    return model or follow_up_result(view, WEIGHTS, sweep_job(view), **spec.settings)


@partial(remembered, most=4)
def _stored_model(result: SweepResult, folder: Path, name: str) -> Model | None:
    stored = Checkpoints(folder).find(name, Model)
    return stored and result.aligned(stored)


def has_weights(view: View) -> bool:
    return {spec.name for spec in sweep(view).specs} <= _checkpointed(view)[1]
