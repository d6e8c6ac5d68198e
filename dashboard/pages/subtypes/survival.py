"""The Survival tab: the subtypes compared just as they would be once saved."""

from typing import Any

from exprism.analysis.core import Cohort
from exprism.analysis.core.editing import add_groups
from exprism.analysis.errors import Refusal
from exprism.analysis.subtypes import Subtypes
from exprism.analysis.survival import Patients, compare_variable
from exprism.analysis.survival.grouping import MOST_GROUPS
from exprism.analysis.util.cache import remembered
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import toolbar
from exprism.dashboard.components.curves import curve_controls, curves_of, patient_rows, patients_of
from exprism.dashboard.components.outcome import Subject, chosen_patients, outcome_selects
from exprism.dashboard.components.text import methods_fold, side_by_side
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.subtypes.choices import divided
from exprism.dashboard.pages.survival import numbers_body, numbers_of


@remembered
def _compared(found: Subtypes, cohort: Cohort, patients: Patients) -> Subject:
    if len(among := set(found.groups[patients.positions])) == 1:
        raise Refusal(f"Every tumour with follow-up is in {among.pop()}, so there is nothing to compare.")
    if len(among) > MOST_GROUPS:
        raise Refusal(f"Survival is compared between {MOST_GROUPS} groups at most. Choose fewer subtypes.")
    name = "subtype"
    while name in cohort.samples:
        name += "*"
    comparison = compare_variable(add_groups(cohort.samples, name, found.groups), patients, name)
    remark = "Survival was not used to find the subtypes. The p is valid if k was chosen without it."
    return Subject("subtype", comparison, remark, Grouping("Subtype", found.groups))


def _subject(view: View) -> Subject:
    return _compared(divided(view), view.cohort, chosen_patients(view))


@section
def tab(view: View) -> list[Any]:
    return [toolbar(*outcome_selects(view)), results(view)]


@section
def results(view: View) -> list[Any]:
    paragraph = _subject(view).as_chosen(view).paragraph
    return [
        side_by_side(curves(view), numbers(view)),
        later(patients),
        methods_fold(paragraph, "How survival was compared"),
    ]


@card("subtypes-survival-curves", curve_controls(_subject))
def curves(view: View) -> Figure:
    return curves_of(view, _subject(view))


@card("subtypes-survival-patients", body=patient_rows)
def patients(view: View) -> Figure:
    return patients_of(_subject(view))


@card(
    "subtypes-survival-numbers", body=lambda view, figure: numbers_body(view, _subject(view), "years", figure)
)
def numbers(view: View) -> Figure:
    return numbers_of(view, _subject(view), "years")
