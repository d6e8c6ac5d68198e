"""The Predict it tab."""

from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.core.verdict import Verdict
from exprism.analysis.errors import Refusal
from exprism.analysis.sweep import PREDICTION, Prediction
from exprism.analysis.sweep.prediction import CROSS_VALIDATED, HELD_OUT, INPUTS, SOURCES
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import chips, chosen_chips, select, toolbar
from exprism.dashboard.components.gene_sets import MOST_LISTED
from exprism.dashboard.components.runs import follow_up_offer, follow_up_result
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import methods_fold, side_by_side, small_table
from exprism.dashboard.components.verdict import verdict_notice
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.sweep.figures import traits as figures
from exprism.dashboard.pages.sweep.latent import chosen_model, model_selects, sweep, sweep_job
from exprism.dashboard.pages.sweep.trait import choices

_PATIENTS = {CROSS_VALIDATED: "Cross-validated", HELD_OUT: "Held out"}
_MODEL_PARTS = {
    "model": ("algorithm", "k", "seed"),
    "seeds": ("algorithm", "k"),
    "algorithms": ("k",),
    "all": (),
}


def _covariates(view: View) -> list[str]:
    predicted = choices.groups(view)[0]
    return [name for name in choices.offered(view) if name != predicted]


def _classifier(view: View) -> dict[str, Any]:
    source, model = view.choice("source", SOURCES), chosen_model(view).settings
    used = {"model_seed" if part == "seed" else part for part in _MODEL_PARTS[source]}
    covariates = chosen_chips(view, "adjust", _covariates(view))
    return (
        choices.trait(view)
        | {"source": source, "covariates": covariates}
        | {name: model[name] for name in used}
    )


def _offer(view: View) -> Any:
    explanation = (
        "Trains an elastic-net classifier on these features, and beside it one on the raw genes and one on "
        "permuted features. It takes some seconds."
    )
    return follow_up_offer(view, PREDICTION, sweep_job(view), explanation, "Train", **_classifier(view))


def _prediction(view: View) -> Prediction:
    if _offer(view):
        raise Refusal("This classifier has not been trained.")
    return follow_up_result(view, PREDICTION, sweep_job(view), **_classifier(view))


@section
def tab(view: View) -> list[Any]:
    source = view.choice("source", SOURCES)
    return [
        toolbar(
            select("Features", "source", SOURCES, source), *model_selects(view, parts=_MODEL_PARTS[source])
        ),
        chips(view, "Covariates", "adjust", _covariates(view)),
        _offer(view) or classifier(view),
    ]


@section
def classifier(view: View) -> list[Any]:
    patients = select("Curves of", "among", _PATIENTS, view.choice("among", _PATIENTS))
    return [
        _verdict(_prediction(view)),
        performance(view),
        toolbar(patients),
        side_by_side(roc(view), precision(view)),
        kept(view),
        methods_fold(_prediction(view).methods_paragraph(), "Methods"),
    ]


def _verdict(prediction: Prediction) -> html.Div:
    own = prediction.tested.iloc[0]
    area = (
        f"AUROC {own['auroc']:.2f} in cross-validation (95% interval {own['lower']:.2f} to {own['upper']:.2f}"
    )
    if prediction.settings.circular:
        return verdict_notice(prediction.verdict, f"{area}). {CIRCULAR}")
    beats = (
        "is not significantly better than random"
        if prediction.verdict is Verdict.NOT_SIGNIFICANT
        else "is better than random"
    )
    finding = f"The classifier {beats}: {area}, p = {own['p_value']:.2g})."
    return verdict_notice(prediction.verdict, " ".join([finding, *prediction.adjustment.doubts]))


def _areas(view: View, figure: Figure) -> html.Div:
    areas = figure.table.set_index(["input", "patients"])
    kinds = figure.table["patients"].unique()

    def cells(own: pd.Series) -> list[Any]:
        interval = html.Small(f"{own['lower']:.2f} to {own['upper']:.2f}")
        return [[f"{own['auroc']:.2f}", interval], f"{own['aupr']:.2f}"]

    rows = [
        [INPUTS[name], *(cell for kind in kinds for cell in cells(areas.loc[name, kind]))]
        for name in figure.table["input"].unique()
    ]
    return small_table(["From", *(f"{area}, {kind}" for kind in kinds for area in ("AUROC", "AUPR"))], rows)


@card("trait-prediction-performance", body=_areas)
def performance(view: View) -> Figure:
    return figures.performance(_prediction(view))


@card("trait-prediction-roc")
def roc(view: View) -> Figure:
    return figures.curves(_prediction(view), view.choice("among", _PATIENTS), precision=False)


@card("trait-prediction-precision")
def precision(view: View) -> Figure:
    return figures.curves(_prediction(view), view.choice("among", _PATIENTS), precision=True)


def _kept_rows(view: View, figure: Figure) -> Any:
    to_feature = {"page": "sweep", "tab": "features", "model": "", "find": ""}
    leads_to: list[dict[str, object]] = [
        {**to_feature, "feature": row} if row >= 0 else {}
        for row in _prediction(view).kept["feature"][:MOST_LISTED]
    ]
    headers = {"name": "Feature", "weight": "Weight", "top_genes": "Top genes"}
    return data_table(figure.table.head(MOST_LISTED), headers, leads_to, wide=("name", "top_genes"))


@card("trait-prediction-kept", body=_kept_rows)
def kept(view: View) -> Figure:
    return figures.kept(_prediction(view), sweep(view))
