"""What patients can be split by. Each kind gives its controls and a `Subject`; the page does the rest."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, variables
from exprism.analysis.core.declaring import design_of
from exprism.analysis.core.outcomes import restating
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import full_names, labels
from exprism.analysis.genes.phrases import set_title
from exprism.analysis.genes.resolver import find, find_one
from exprism.analysis.genes.sets import Collection, rows_in_set
from exprism.analysis.genes.typed import split_names
from exprism.analysis.method import Result, score_id
from exprism.analysis.methods import METHODS
from exprism.analysis.preprocess.expression import log_expression, log_label
from exprism.analysis.signature import SIGNATURE, SignatureResult
from exprism.analysis.signature.fit import AS_A_MEAN, MOST_GENES, PICKED_HERE
from exprism.analysis.survival import (
    OutcomeSettings,
    Patients,
    compare_score,
    compare_variable,
    endpoints,
)
from exprism.analysis.survival.expression import (
    gene_flags,
    gene_score,
    genome_wide_fdr,
    random_strengths,
    share_beaten,
    split_p_values,
)
from exprism.analysis.survival.grouping import MOST_GROUPS, most_prognostic
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted, listed
from exprism.analysis.validation.overlap import picked_among
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.tasks import Fit, Job
from exprism.analysis.workspace.validating import cohorts_with
from exprism.dashboard.components.controls import label_select, search_box, select
from exprism.dashboard.components.gene_lists import asked_genes, gene_box
from exprism.dashboard.components.gene_sets import chosen_set, collection_with, set_select
from exprism.dashboard.components.outcome import (
    Subject,
    SubjectKind,
    chosen_patients,
    chosen_split,
    outcome,
    score_subject,
    split_select,
)
from exprism.dashboard.components.runs import current_run, required_run
from exprism.dashboard.framework.view import View, opaque
from exprism.dashboard.pages.registry import pages

_compare_variable = remembered(compare_variable)


def clinical_variables(view: View) -> list[str]:
    """Those that can split patients or be adjusted for. Outcomes themselves are neither."""
    return _clinical_variables(view.cohort, outcome(view), chosen_patients(view))


@remembered
def _clinical_variables(cohort: Cohort, chosen: OutcomeSettings, patients: Patients) -> list[str]:
    samples = cohort.samples
    outcomes = {
        chosen.time,
        chosen.event,
        *restating(samples, patients.endpoint),
        *(name for each in endpoints(samples) for name in each.variables),
    }
    tumours = samples.iloc[patients.positions]
    groupings = [name for name in cohort.groupings if 1 < tumours[name].nunique() <= MOST_GROUPS]
    return [name for name in [*groupings, *cohort.measurements] if name not in outcomes]


@remembered
def _opening(cohort: Cohort, patients: Patients, names: list[str]) -> tuple[str, int]:
    nuisances = design_of(cohort.samples).nuisances
    tried = [name for name in names if name not in nuisances] or names
    return most_prognostic(cohort.samples, patients, tried), len(tried)


def _chosen_variable(view: View) -> tuple[str, int]:
    """That in the address; otherwise the most prognostic, with the number that it was picked from."""
    if not (names := clinical_variables(view)):
        raise Refusal("The sample table has no other variable that divides the patients. Try a gene.")
    if name := view.label("by", names, ""):
        return name, 1
    return _opening(view.cohort, chosen_patients(view), names)


def variable_name(view: View) -> str:
    return _chosen_variable(view)[0]


def _variable_controls(view: View) -> list[Any]:
    name = variable_name(view)
    measured = variables.is_measurement(view.cohort.samples[name])
    return [
        label_select("Variable", "by", clinical_variables(view), name),
        split_select(view) if measured else None,
    ]


def _variable(view: View) -> Subject:
    samples, (name, tried) = view.cohort.samples, _chosen_variable(view)
    comparison = _compare_variable(samples, chosen_patients(view), name, chosen_split(view))
    remark = f"It was picked as the most prognostic of {tried} variables, and the p is corrected for that."
    return Subject(
        name,
        comparison,
        remark if tried > 1 and np.isfinite(comparison.p_value) else "",
        None if variables.is_measurement(samples[name]) else view.groups(name),
        tried=tried if np.isfinite(comparison.p_value) else 1,
    )


@remembered
def _expressed(cohort: Cohort, patients: Patients) -> Array:
    return gene_flags(cohort, patients)[1]


@remembered
def _strengths(cohort: Cohort, patients: Patients, size: int) -> Array:
    return random_strengths(cohort, _expressed(cohort, patients), size, patients)


@remembered
def _genome(cohort: Cohort, patients: Patients, split: str) -> pd.Series:
    """The p of each expressed gene, by its row."""
    rows = np.flatnonzero(_expressed(cohort, patients))
    return pd.Series(split_p_values(cohort, rows, patients, split), rows).dropna()


def _by_genes(cohort: Cohort, patients: Patients, title: str, rows: Array, split: str) -> Subject:
    score, measure = gene_score(cohort, rows, patients), "mean z-score"
    scoring = f"{measure} of {counted(len(rows), 'gene')}"
    if len(rows) == 1:
        score, measure, scoring = log_expression(cohort, rows)[0], log_label(cohort.units), "expression"
    comparison = compare_score(cohort.samples, patients, score, split)
    methods = f"Patients were scored by {title}: its {scoring}, in {log_label(cohort.units)}."
    return Subject(title, comparison, methods=f"{methods} {comparison.methods_paragraph()}", measure=measure)


def _gene(view: View) -> Subject:
    names = split_names(view.get("gene"))
    if len(names) != 1:
        raise Refusal("Type one gene’s symbol or id. For several, use Gene list.")
    row = find_one(view.cohort.genes, names[0])
    return _by_gene(view.cohort, chosen_patients(view), row, chosen_split(view))


@remembered
def _by_gene(cohort: Cohort, patients: Patients, row: int, split: str) -> Subject:
    genes, rows = cohort.genes, np.array([row])
    label, full_name = labels(genes.iloc[rows]).iat[0], full_names(genes.iloc[rows]).iat[0]
    subject = _by_genes(cohort, patients, label, rows, split)
    remark = f"{label}: {full_name}." if full_name else ""
    if np.isnan(p_value := subject.comparison.p_value):
        return replace(subject, remark=remark)
    others = _genome(cohort, patients, split).drop(rows, errors="ignore").to_numpy()
    genes = f"{len(others) + 1:,} expressed genes"
    return replace(
        subject,
        comparison=replace(subject.comparison, fdr=genome_wide_fdr(p_value, others)),
        remark=f"The p is for a gene chosen beforehand; the FDR is over all {genes}. {remark}".strip(),
        methods=f"{subject.methods} The FDR is Benjamini-Hochberg over the same test of {genes}.",
    )


def _gene_set_controls(view: View) -> list[Any]:
    box = search_box("Words from a set’s name", "find", view.get("find"), "hypoxia", "set")
    return [*box, set_select(view, chosen_set(view)), split_select(view)]


def _gene_set(view: View) -> Subject:
    if not (name := chosen_set(view)):
        raise Refusal("Type words that are in a gene set’s name, such as hypoxia.")
    return _by_gene_set(
        view.cohort, chosen_patients(view), name, collection_with(view, name), chosen_split(view)
    )


@remembered
def _by_gene_set(cohort: Cohort, patients: Patients, name: str, sets: Collection, split: str) -> Subject:
    rows = rows_in_set(cohort.genes, name, sets)
    if not len(rows):
        raise Refusal(f"This cohort has none of the genes of {set_title(name)}.")
    subject = _by_genes(cohort, patients, set_title(name), rows, split)
    if np.isnan(subject.comparison.p_value):
        return subject
    score = gene_score(cohort, rows, patients)
    scored = patients.where(np.isfinite(score[patients.positions]), "no score")
    strengths = _strengths(cohort, scored, len(rows))
    remark = "The p holds for a set chosen beforehand: try twenty, and one will pass by chance."
    if np.isfinite(beaten := share_beaten(score, strengths, scored)):
        remark += (
            f" Unsplit, the score is more strongly associated with survival than {beaten:.1%} of random "
            f"sets of {counted(len(rows), 'gene')}."
        )
    return replace(subject, remark=remark)


@remembered
def _families_of(result: Result, method_title: str) -> dict[str, pd.DataFrame]:
    scores = result.sample_scores()
    offered = result.score_families() or {method_title: list(scores)}
    return {title: scores[names] for title, names in offered.items() if names}


def _families(view: View) -> dict[str, pd.DataFrame]:
    """The scores of each finished method that yields any, by kind. Each kind is one search."""
    families: dict[str, pd.DataFrame] = {}
    runs = {
        name: current_run(view, each) for name, each in METHODS.items() if each.result.has("sample_scores")
    }
    for name, job in runs.items():
        if job and job.state is State.DONE:
            method = METHODS[name]
            families |= _families_of(view.result(job, method.result), method.title)
    if not families:
        if job := next(filter(None, runs.values()), None):
            view.finished(job)
        raise Refusal("No method has yielded scores for this cohort yet. Train a map on the Portraits page.")
    return families


def _chosen_score(view: View) -> tuple[str, str]:
    """The family and the name. A score in the address decides its family."""
    families = _families(view)
    family_of = {name: title for title, scores in families.items() for name in scores}
    first = families[view.label("family", families, next(iter(families)))].columns[0]
    names = {score_id(name): name for name in family_of}
    name = names[view.label("score", names, score_id(first))]
    return family_of[name], name


def _score_controls(view: View) -> list[Any]:
    families, (family, name) = _families(view), _chosen_score(view)
    return [
        label_select("Kind", "family", families, family, clears="score"),
        select(
            "Score",
            "score",
            {opaque(score_id(each)): each for each in families[family]},
            opaque(score_id(name)),
        ),
        split_select(view),
    ]


def _score(view: View) -> Subject:
    title, name = _chosen_score(view)
    return score_subject(view, _families(view)[title], name)


def _listed_rows(view: View) -> Array:
    """Any choice between genes is offered here, and not by a failed job."""
    if not (asked := asked_genes(view, "genes")).names:
        raise Refusal(
            "Paste genes to fit a Cox signature. It is scored only on patients that it has not seen."
        )
    chosen_patients(view)
    if picked_among(view.read(cohorts_with, view.store, asked.picked_from), view.cohort):
        raise Refusal(PICKED_HERE)
    return np.array(find(view.cohort.genes, asked.names)[0], int)


def is_fitted(view: View) -> bool:
    """Whether the gene list is short enough to be given weights."""
    return bool(view.get(SIGNATURE.name)) or len(_listed_rows(view)) <= MOST_GENES


def signature_job(view: View) -> Job:
    """The one that the address names, as the Jobs page does; otherwise that of the pasted genes."""
    if view.get(SIGNATURE.name):
        return required_run(view, SIGNATURE)
    if not is_fitted(view):
        raise Refusal(AS_A_MEAN)
    asked = asked_genes(view, "genes")
    chosen = {**outcome(view).model_dump(), "genes": asked.names, "picked_from": asked.picked_from}
    return view.ensure(Fit.of(SIGNATURE, view.record, SIGNATURE.settings.parse(chosen)))


def signature_result(view: View) -> SignatureResult:
    if (result := view.result(signature_job(view), SignatureResult)).settings.circular:
        raise Refusal(PICKED_HERE)
    return result


@remembered
def _by_long_list(cohort: Cohort, patients: Patients, names: list[str]) -> Subject:
    rows, unknown = find(cohort.genes, names)
    subject = _by_genes(cohort, patients, f"List of {counted(len(rows), 'gene')}", np.array(rows), "median")
    absent = f" Not in this cohort: {listed(unknown, 15)}." if unknown else ""
    return replace(subject, remark=AS_A_MEAN + absent)


def _signature(view: View) -> Subject:
    if is_fitted(view):
        result = signature_result(view)
        remark = "Each patient was put in a group by a model fitted to other patients."
        remark += f" Not in this cohort: {listed(result.unknown, 15)}." if result.unknown else ""
        title = f"Signature of {counted(len(result.genes), 'gene')}"
        subject = Subject(title, result.comparison, remark, methods=result.methods_paragraph())
    else:
        subject = _by_long_list(view.cohort, chosen_patients(view), asked_genes(view, "genes").names)
    of_list = "" if view.get(SIGNATURE.name) else asked_genes(view, "genes").remark
    return replace(subject, remark=f"{subject.remark} {of_list}".strip())


KINDS = {
    "variable": SubjectKind("Sample variable", _variable_controls, _variable),
    "gene": SubjectKind(
        "Gene",
        lambda view: [*search_box("Gene", "gene", view.get("gene"), "MKI67"), split_select(view)],
        _gene,
    ),
    "signature": SubjectKind(
        "Gene list",
        lambda view: gene_box(view, "Paste symbols or ids", "genes", "Fit", "signature"),
        _signature,
    ),
    "set": SubjectKind("Gene set", _gene_set_controls, _gene_set),
    "score": SubjectKind("Programme or spot", _score_controls, _score),
}


def kinds() -> dict[str, SubjectKind]:
    """With those that other pages bring."""
    return KINDS | {name: kind for page in pages().values() for name, kind in page.survival_subjects.items()}
