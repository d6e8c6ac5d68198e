"""Setting up a contrast, with no formula to type."""

from typing import Any

from dash import html

from exprism.analysis.core import Cohort, Units, variables
from exprism.analysis.core.declaring import design_of
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.core.strata import strata_variables
from exprism.analysis.differential import DIFFERENTIAL, DifferentialResult, DifferentialSettings
from exprism.analysis.differential.fit import chosen_test, crossed_factors
from exprism.analysis.differential.plan import adjustments
from exprism.analysis.differential.pooling import pooled_plan
from exprism.analysis.differential.settings import DESEQ2_CAUTION
from exprism.analysis.errors import Inapplicable, Refusal
from exprism.analysis.util.cache import remembered
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.tasks import Fit, Job
from exprism.dashboard.components.controls import go_button, select, toolbar
from exprism.dashboard.components.job_panel import progress_bar
from exprism.dashboard.components.text import hint, notice
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.view import PATIENCE_SECONDS, View
from exprism.dashboard.pages.differential.address import decoded, encoded, subsets
from exprism.dashboard.pages.differential.choices import contrast_names, drafted

MOST_OFFERED = 40
"""Variables, as subsets and as covariates."""
_RUN = DIFFERENTIAL.name
_crossed_factors = remembered(crossed_factors)


@Action
def run(view: View, fields: Fields) -> Outcome:
    """The first contrast is opened. Most take a second, and are then shown with no progress bar between."""
    DIFFERENTIAL.admit(view.cohort)
    requests = [
        Fit.of(DIFFERENTIAL, view.record, DifferentialSettings.parse(each)) for each in fields["contrasts"]
    ]
    first, *_ = [view.store.submit(request) for request in requests]
    view.store.jobs.wait(first.key, PATIENCE_SECONDS)
    return Outcome(params={"cohort": view.record.id, _RUN: first.key, "design": ""})


def first_settings(view: View) -> DifferentialSettings:
    """Those of Analyse everything or, where there are none, the first variable that could be tested."""
    cohort = view.cohort
    try:
        assert DIFFERENTIAL.usual
        return DifferentialSettings.parse(DIFFERENTIAL.usual(cohort))
    except Refusal:
        if not (names := _testable(cohort)):
            raise Inapplicable(
                "This needs a variable that describes the samples. Add one on the Samples page."
            ) from None
        return DifferentialSettings(by=names[0])


def design_panel(view: View, job: Job | None) -> html.Section:
    settings = job.request_as(Fit).parsed if job else drafted(view) or first_settings(view)
    parts = [
        toolbar(*_selects(view.cohort.uncorrected, settings)),
        _covariates(view.cohort, settings),
        *_statement(view, settings, job),
    ]
    return html.Section(parts, className="panel")


def kept_chips(view: View, job: Job | None) -> html.Div | None:
    buttons: list[Any] = [
        go_button(name, "button quiet", bool(job and job.key == key), design="", **{_RUN: key})
        for key, name in contrast_names(view).items()
    ]
    waiting = [
        each for each in view.fits(DIFFERENTIAL) if each.state.unfinished and each.key != view.get(_RUN)
    ]
    buttons += [progress_bar(view.store, each) for each in waiting[:1]]
    alone = len(buttons) == 1 and job and job.state is State.DONE
    return (
        html.Div([html.Small("Your contrasts"), *buttons], className="chips")
        if buttons and not alone
        else None
    )


def _testable(cohort: Cohort) -> list[str]:
    design = design_of(cohort.samples)
    others = design.outcomes_and_copies | design.nuisances
    numbers = [name for name in cohort.measurements if name not in others]
    return [*cohort.groupings, *numbers]


def _selects(cohort: Cohort, settings: DifferentialSettings) -> list[Any]:
    samples, by, now = cohort.samples, settings.by, encoded(settings)

    def choice(label: str, options: dict[str, str], current: str) -> html.Label:
        """`options` are by their text. An outdated run may name what the sample table no longer has."""
        return select(
            label, "design", {value: text for text, value in (options | {current: now}).items()}, now, _RUN
        )

    def changing(field: str, options: dict[str, str]) -> dict[str, str]:
        return {text: encoded(settings, **{field: value}) for text, value in options.items()}

    names = _testable(cohort)
    others = [name for name in names if name != by]
    controls = [
        choice(
            "Variable",
            {name: encoded(settings, True, by=name, control="", within="", interaction="") for name in names},
            by,
        )
    ]
    if by in cohort.groupings:
        groups = {name: name for name in variables.groups(samples, by).categories}
        every = f"Any difference among {len(groups)} groups"
        several = {every: encoded(settings, case="", control="")} if len(groups) > 2 else {}
        controls.append(choice("Compare", changing("case", groups) | several, settings.case or every))
        if settings.case:
            groups.pop(settings.case, None)
            controls.append(choice("With", changing("control", groups), settings.control))
    free = [
        name for name in others[:MOST_OFFERED] if name in cohort.groupings and name != settings.interaction
    ]
    if levels := {_spaced(level): level for level in subsets(samples, free)}:
        options = changing("within", {"All samples": ""} | levels)
        controls.append(choice("Within", options, _spaced(settings.within) or "All samples"))
    if others:
        options = changing("interaction", {"(nothing)": ""} | {name: name for name in others})
        controls.append(choice("Interaction with", options, settings.interaction or "(nothing)"))
    if len(set(patient_codes(samples))) < len(samples):
        options = changing("pairing", {"Paired": "paired", "Unpaired": "unpaired"})
        controls.append(choice("A patient’s samples", options, settings.pairing.capitalize()))
    if cohort.units is Units.COUNTS:
        tests = {"moderated": "Moderated (as limma)", "deseq2": "DESeq2"}
        controls.append(
            choice("Test", changing("test", {text: key for key, text in tests.items()}), tests[settings.test])
        )
    return controls


def _spaced(subset: str) -> str:
    return subset.replace("=", " = ", 1)


def _covariates(cohort: Cohort, settings: DifferentialSettings) -> html.Div | None:
    """The declared batch and stratum need no button."""
    own = {
        settings.by,
        settings.interaction,
        *settings.subset_variables(cohort.samples),
        *strata_variables(cohort.samples),
    }
    free = [name for name in _testable(cohort) if name not in own]
    buttons = [
        go_button(
            name,
            "button quiet",
            name in settings.covariates,
            design=encoded(settings, covariates=sorted({*settings.covariates} ^ {name})),
            **{_RUN: ""},
        )
        for name in dict.fromkeys([*free[:MOST_OFFERED], *settings.covariates])
    ]
    return html.Div([html.Small("Adjust for"), *buttons], className="chips") if buttons else None


@remembered
def _described(cohort: Cohort, settings: DifferentialSettings) -> tuple[str, str]:
    chosen_test(cohort, settings)
    plan = pooled_plan(cohort.samples, settings)[0]
    return plan.question.sentence, adjustments(settings, plan.adjustment)


def _statement(view: View, settings: DifferentialSettings, job: Job | None) -> list[Any]:
    """What is tested and what is adjusted for, or why that cannot be estimated."""
    if job and job.state is State.DONE:
        result = view.read(view.store.jobs.result, job.key, DifferentialResult)
        question, model = result.question.sentence, result.model
    else:
        try:
            question, model = _described(view.cohort.uncorrected, settings)
        except Refusal as refusal:
            return [] if job else [notice(str(refusal), "bad")]
    sentence = html.P([html.Strong(f"Tests whether {question}."), f" {model or 'Nothing is adjusted for.'}"])
    begin = None if job else run.button("Test this contrast", "primary", contrasts=[settings.model_dump()])
    offers = [each for each in (begin, _factorial(view, settings)) if each is not None]
    caution = hint(f"DESeq2 is not the default. {DESEQ2_CAUTION}") if settings.test == "deseq2" else None
    return [sentence, caution, toolbar(*offers)]


def _factorial(view: View, settings: DifferentialSettings) -> html.Button | None:
    """For a crossed design: the effect within each level of the other factor, and their interaction."""
    cohort = view.cohort
    if not settings.case or settings.by not in cohort.groupings:
        return None
    if not (other := next(iter(_crossed_factors(cohort, settings.by)), "")):
        return None
    plain = {"within": "", "interaction": ""}
    changes = [{"interaction": other}, *({"within": level} for level in subsets(cohort.samples, [other]))]
    drafts = [
        decoded(cohort.samples, cohort.groupings, encoded(settings, **plain | each)) for each in changes
    ]
    contrasts = [each for each in drafts if each]
    if all(view.job_for(Fit.of(DIFFERENTIAL, view.record, each)) for each in contrasts):
        return None
    label = f"Test it within each {other}, and the interaction"
    return run.button(label, contrasts=[each.model_dump() for each in contrasts])
