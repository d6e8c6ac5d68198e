"""The Signature tab: fixed weights, and the new patients' survival."""

from dataclasses import replace
from typing import Any

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted, listed
from exprism.analysis.validation import Signature, Validation, outcome
from exprism.analysis.validation.choosing import WEIGHTS
from exprism.analysis.validation.links import VALIDATION
from exprism.analysis.validation.prognosis import Prognosis
from exprism.analysis.validation.study import Answers
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import select, toolbar
from exprism.dashboard.components.curves import curve_controls, curves_of, patient_rows, patients_of
from exprism.dashboard.components.gene_lists import gene_box
from exprism.dashboard.components.outcome import Subject
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import bullets, hint, notice, side_by_side
from exprism.dashboard.figures import survival
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.validation import choices
from exprism.dashboard.pages.validation.figures import forests

_in_each = remembered(Validation.prognoses)


def _signature(view: View) -> Signature:
    if signature := choices.signature(view):
        return signature
    raise Refusal(
        "Paste genes. Their weights come from the discovery, and the new patients’ survival tests them."
    )


def _prognoses(view: View) -> Answers[Prognosis]:
    return _in_each(choices.validation(view), _signature(view))


def _with_methods(view: View, figure: Figure) -> Figure:
    methods = outcome.signature_methods(_signature(view), _prognoses(view).found)
    return choices.with_methods(view, replace(figure, methods=methods))


def _hazards(view: View) -> Any:
    return outcome.hazard_table(
        _signature(view), _prognoses(view).required(), choices.validation(view).discovery.name
    )


def _subject(view: View) -> Subject:
    name, own = choices.shown(view, _prognoses(view))
    concordance = f"Concordance {survival.number(own.comparison.concordance, 'unknown')}."
    return Subject(f"Signature in {name}", own.comparison, " ".join([concordance, *own.comparison.remarks]))


@card(
    "validate-curves",
    lambda view: [choices.cohort_select(view, _prognoses(view)), *curve_controls(_subject)(view)],
)
def curves(view: View) -> Figure:
    return _with_methods(view, curves_of(view, _subject(view)))


@card("validate-patients", body=patient_rows)
def patients(view: View) -> Figure:
    return _with_methods(view, patients_of(_subject(view)))


@card("validate-random")
def among_random(view: View) -> Figure:
    name, own = choices.shown(view, _prognoses(view))
    own.comparison.patients.require_events("A concordance")
    caption = (
        f"In {name}, your genes do better than {own.percentile:.1f}% of random lists. In many cancers "
        "random genes are prognostic too, so a small p alone does not single a list out. "
        f"{own.random_methods}"
    )
    measure = "concordance", "Concordance in the new patients"
    return _with_methods(
        view, survival.beside_random(own.comparison.concordance, own.random, measure, caption)
    )


@card("validate-hazard_ratios")
def hazard_ratios(view: View) -> Figure:
    table = _hazards(view)
    drawn = forests.one(
        table, list(choices.validation(view).usable.found), "Hazard ratio, high vs low risk", True
    )
    caption = (
        forests.HOW_TO_READ
        + " The discovery’s ratio is from held-out patients, but is optimistic if they helped to "
        "choose the genes."
        if _signature(view).held_out
        else "Bars are 95% CIs."
    )
    n = counted(int((table["role"] == VALIDATION).sum()), "new cohort")
    return _with_methods(
        view, Figure("Hazard ratios", n, caption, table.rename(columns={"effect": "hazard_ratio"}), *drawn)
    )


def _rows(view: View, figure: Figure) -> Any:
    return data_table(
        figure.table,
        {"sample": "Sample", "cohort": "Cohort", "risk": "Risk group", "risk_score": "Score"},
        filters=True,
    )


@card("validate-risks", body=_rows)
def risks(view: View) -> Figure:
    table = choices.validation(view).samples(_signature(view))[["sample", "cohort", "risk", "risk_score"]]
    caption = (
        "High risk is above the median of its own cohort’s tumours. It describes a group, and is not a "
        "prognosis for one person."
    )
    n = counted(int((table["risk"] != "").sum()), "tumour")
    return _with_methods(view, Figure("Each sample’s risk group", n, caption, table))


@section
def tab(view: View) -> list[Any]:
    options = {"-": "Fitted, where they can be"} | WEIGHTS
    box = gene_box(view, "Paste symbols or ids", "genes", "Test")
    return [
        toolbar(*box, select("Weights", "weights", options, view.choice("weights", options))),
        results(view),
    ]


@section
def results(view: View) -> list[Any]:
    signature, answers = _signature(view), _prognoses(view)
    remarks = [*answers.reasons, *outcome.signature_remarks(signature, answers.found)]
    whose = (
        ""
        if (asked := choices.asked(view)).names
        else "The reference’s signature: "
        if choices.frozen(view)
        else "The discovery’s newest signature: "
    )
    about = [
        hint(f"{whose}{listed(labels(signature.genes), 12)}. {signature.origin} {asked.remark}"),
        notice(bullets(remarks)) if remarks else None,
    ]
    if not answers.found:
        return [*about, risks(view)]
    holds, verdict = outcome.signature_verdict(_hazards(view))
    return [
        notice(verdict, "good" if holds else "doubt"),
        *about,
        side_by_side(curves(view), later(among_random)),
        side_by_side(hazard_ratios(view), later(risks)),
        later(patients),
    ]
