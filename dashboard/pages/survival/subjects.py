"""What patients can be split by. Each kind gives its controls and a `Subject`; the page does the rest."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from exprism.analysis.core import variables
from exprism.analysis.core.outcomes import restating
from exprism.analysis.core.stored import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import full_names, labels
from exprism.analysis.genes.resolver import find, find_one
from exprism.analysis.genes.sets import readable, rows_in_set
from exprism.analysis.genes.typed import split_names
from exprism.analysis.methods import METHODS
from exprism.analysis.preprocess.expression import log_label
from exprism.analysis.ranking import METHOD_TITLES, RANKING
from exprism.analysis.signature import SIGNATURE, SignatureResult
from exprism.analysis.som import SOM
from exprism.analysis.survival import SPLITS, Comparison, compare_score, compare_variable
from exprism.analysis.survival.expression import gene_flags
from exprism.analysis.survival.gene_scores import (
    gene_score,
    genome_wide_fdr,
    random_strengths,
    share_beaten,
    split_p_values,
)
from exprism.analysis.survival.grouping import MOST_GROUPS
from exprism.analysis.util.wording import counted, listed
from exprism.analysis.workspace.jobs.folder import Job, State
from exprism.analysis.workspace.tasks.fitting import Fit
from exprism.dashboard.components.controls import label_select, paste_box, search_box, select
from exprism.dashboard.components.gene_sets import chosen_set, set_select
from exprism.dashboard.components.outcome import chosen_patients, known_endpoints, outcome
from exprism.dashboard.components.runs import current_run, required_run, run_result
from exprism.dashboard.figures import survival as figures
from exprism.dashboard.figures.figure import Figure, group_colour
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.sweep.latent import chosen_feature, feature_select, model_selects, sweep


@dataclass(frozen=True)
class Subject:
    title: str
    comparison: Comparison
    remark: str = ""
    colours: dict[str, str] = field(default_factory=dict)
    methods: str = ""
    """Where the comparison's own paragraph is not the whole of it."""

    @property
    def paragraph(self) -> str:
        return self.methods or self.comparison.methods_paragraph()

    def curves(self, unit: str) -> Figure:
        figure = figures.curves(self.comparison, self.title, unit, self.colours, self.remark)
        return replace(figure, methods=self.paragraph)


def _split(view: View) -> str:
    return view.choice("split", SPLITS)


def _split_select(view: View) -> Any:
    return select("Split", "split", SPLITS, _split(view))


def clinical_variables(view: View) -> list[str]:
    """Those that can split patients or be adjusted for. Outcomes themselves are neither."""
    return view.remembered(_clinical_variables)


def _clinical_variables(view: View) -> list[str]:
    samples, chosen = view.cohort.samples, outcome(view)
    outcomes = {
        chosen.time,
        chosen.event,
        *restating(samples, chosen_patients(view).endpoint),
        *(name for each in known_endpoints(view) for name in each.variables),
    }
    tumours = samples.iloc[chosen_patients(view).positions]
    groupings = [name for name in view.cohort.groupings if 1 < tumours[name].nunique() <= MOST_GROUPS]
    return [name for name in [*groupings, *variables.measurements(samples)] if name not in outcomes]


def variable_name(view: View) -> str:
    if not (names := clinical_variables(view)):
        raise Refusal("The sample table has no other variable that divides the patients. Try a gene.")
    return view.label("by", names, names[0])


def _variable_controls(view: View) -> list[Any]:
    name = variable_name(view)
    measured = variables.is_measurement(view.cohort.samples[name])
    return [
        label_select("Variable", "by", clinical_variables(view), name),
        _split_select(view) if measured else None,
    ]


def _variable(view: View) -> Subject:
    samples, name = view.cohort.samples, variable_name(view)
    groups = [] if variables.is_measurement(samples[name]) else variables.groups(samples, name).categories
    colours = {group: group_colour(position) for position, group in enumerate(groups)}
    return Subject(
        name, compare_variable(samples, chosen_patients(view), name, _split(view)), colours=colours
    )


def _expressed(view: View) -> Array:
    return gene_flags(view.cohort, chosen_patients(view))[1]


def _strengths(view: View, size: int) -> Array:
    return random_strengths(view.cohort, view.remembered(_expressed), size, chosen_patients(view))


def _genome(view: View) -> pd.Series:
    """The p of each expressed gene, by its row."""
    rows = np.flatnonzero(view.remembered(_expressed))
    return pd.Series(split_p_values(view.cohort, rows, chosen_patients(view), _split(view)), rows).dropna()


def _by_genes(view: View, title: str, rows: Array) -> Subject:
    cohort, patients = view.cohort, chosen_patients(view)
    score = gene_score(cohort, rows, patients)
    comparison = compare_score(cohort.samples, patients, score, _split(view))
    scoring = "expression" if len(rows) == 1 else f"mean z-score of {counted(len(rows), 'gene')}"
    methods = f"Patients were scored by {title}: its {scoring}, in {log_label(cohort.units)}."
    return Subject(title, comparison, methods=f"{methods} {comparison.methods_paragraph()}")


def _gene(view: View) -> Subject:
    genes, names = view.cohort.genes, split_names(view.get("gene"))
    if len(names) != 1:
        raise Refusal("Type one gene’s symbol or id. For several, use Gene list.")
    rows = np.array([find_one(genes, names[0])])
    label, full_name = labels(genes.iloc[rows]).iat[0], full_names(genes.iloc[rows]).iat[0]
    subject = _by_genes(view, label, rows)
    remark = f"{label}: {full_name}." if full_name else ""
    if np.isnan(p_value := subject.comparison.p_value):
        return replace(subject, remark=remark)
    others = view.remembered(_genome).drop(rows, errors="ignore").to_numpy()
    genes = f"{len(others) + 1:,} expressed genes"
    return replace(
        subject,
        comparison=replace(subject.comparison, fdr=genome_wide_fdr(p_value, others)),
        remark=f"{remark} The p holds for a gene chosen beforehand. The FDR allows for all {genes}.".strip(),
        methods=f"{subject.methods} The FDR is Benjamini-Hochberg over the same test of {genes}.",
    )


def _gene_set_controls(view: View) -> list[Any]:
    box = search_box("Words from a set’s name", "find", view.get("find"), "hypoxia", "set")
    return [*box, set_select(view, chosen_set(view)), _split_select(view)]


def _gene_set(view: View) -> Subject:
    if not (name := chosen_set(view)):
        raise Refusal("Type words that are in a gene set’s name, such as hypoxia.")
    rows = rows_in_set(view.cohort.genes, name)
    if not len(rows):
        raise Refusal(f"This cohort has none of the genes of {readable(name)}.")
    subject, patients = _by_genes(view, readable(name), rows), chosen_patients(view)
    if np.isnan(subject.comparison.p_value):
        return subject
    score = gene_score(view.cohort, rows, patients)
    scored = patients.where(np.isfinite(score[patients.positions]), "no score")
    if scored is patients:
        strengths = view.remembered(_strengths, len(rows))
    else:
        strengths = random_strengths(view.cohort, gene_flags(view.cohort, scored)[1], len(rows), scored)
    remark = "The p holds for a set chosen beforehand: try twenty, and one will pass by chance."
    if np.isfinite(beaten := share_beaten(score, strengths, scored)):
        remark += (
            f" Unsplit, the score goes with survival more strongly than {beaten:.1%} of random sets of "
            f"{counted(len(rows), 'gene')}."
        )
    return replace(subject, remark=remark)


def _families(view: View) -> dict[str, pd.DataFrame]:
    """The scores of each finished method that yields any, by kind. Each kind is one search."""
    families: dict[str, pd.DataFrame] = {}
    for method in METHODS.values():
        job = current_run(view, method) if method.result.yields_scores() else None
        if job and job.state is State.DONE:
            result = view.result(job, method.result)
            scores = result.sample_scores()
            offered = result.score_families() or {method.title: list(scores)}
            families |= {title: scores[names] for title, names in offered.items() if names}
    if not families:
        if job := current_run(view, SOM):
            view.finished(job)
        raise Refusal("No method has yielded scores for this cohort yet. Train a map on the Portraits page.")
    return families


def _chosen_score(view: View) -> tuple[str, str]:
    """The family and the name. A score in the address decides its family."""
    families = view.remembered(_families)
    family_of = {name: title for title, scores in families.items() for name in scores}
    first = families[view.label("family", families, next(iter(families)))].columns[0]
    name = view.label("score", family_of, first)
    return family_of[name], name


def _score_controls(view: View) -> list[Any]:
    families, (family, name) = view.remembered(_families), _chosen_score(view)
    return [
        label_select("Kind", "family", families, family, clears="score"),
        label_select("Score", "score", families[family], name),
        _split_select(view),
    ]


def _score(view: View) -> Subject:
    title, name = _chosen_score(view)
    family, patients = view.remembered(_families)[title], chosen_patients(view)
    comparison = compare_score(
        view.cohort.samples, patients, family[name].to_numpy(), _split(view), family.to_numpy()
    )
    return Subject(
        name, comparison, f"The p is corrected for the {family.shape[1]} scores of this kind on offer."
    )


def _feature(view: View) -> Subject:
    result, feature = sweep(view), chosen_feature(view)
    family = result.model_scores(result.spec_of(feature)).T
    score = result.scores(np.array([feature]))[0]
    comparison = compare_score(view.cohort.samples, chosen_patients(view), score, _split(view), family)
    remark = f"The p is corrected for this model’s {family.shape[1]} features, not for trying other models."
    return Subject(result.feature_title(feature), comparison, remark)


def signature_job(view: View) -> Job:
    """The one that the address names, as the Jobs page does; otherwise that of the pasted genes."""
    if view.get(SIGNATURE.name):
        return required_run(view, SIGNATURE)
    if not (names := split_names(view.get("genes"))):
        raise Refusal(
            "Paste genes to fit a Cox signature. It is scored only on patients that it has not seen."
        )
    chosen_patients(view)
    find(view.cohort.genes, names)  # Any choice between genes is offered here, and not by a failed job.
    settings = SIGNATURE.settings.parse({**outcome(view).model_dump(), "genes": names})
    return view.ensure(Fit.of(SIGNATURE, view.record, settings))


def signature_result(view: View) -> SignatureResult:
    return view.result(signature_job(view), SignatureResult)


def _signature(view: View) -> Subject:
    result = signature_result(view)
    remark = "Each patient was put in a group by a model fitted to other patients."
    remark += f" Not in this cohort: {listed(result.unknown, 15)}." if result.unknown else ""
    return Subject(
        f"Signature of {counted(len(result.genes), 'gene')}",
        result.comparison,
        remark,
        methods=result.methods_paragraph(),
    )


def _ranked(view: View) -> Subject:
    ranking = run_result(view, RANKING)
    judged = ranking.judged
    if judged is None:
        raise Refusal("That ranking was not judged against survival.")
    rows = {f"{row.method}-{row.size}": row for row in judged.signatures.itertuples()}
    row = rows[view.choice("top", rows)]
    remark = f"Genes: {row.genes}. Each patient was put in a group by a model fitted to other patients."
    comparison = judged.curves(row.method, row.size)
    methods = f"{ranking.methods_paragraph()} {comparison.methods_paragraph()}"
    return Subject(f"{METHOD_TITLES[row.method]}, top {row.size}", comparison, remark, methods=methods)


class Kind(NamedTuple):
    title: str
    controls: Callable[[View], list[Any]]
    subject: Callable[[View], Subject]


KINDS = {
    "variable": Kind("Sample variable", _variable_controls, _variable),
    "gene": Kind(
        "Gene",
        lambda view: [*search_box("Gene", "gene", view.get("gene"), "MKI67"), _split_select(view)],
        _gene,
    ),
    "signature": Kind(
        "Gene list",
        lambda view: paste_box("Paste symbols or ids", "genes", view.get("genes"), "Fit", "signature"),
        _signature,
    ),
    "set": Kind("Gene set", _gene_set_controls, _gene_set),
    "score": Kind("Spot or superset", _score_controls, _score),
    "feature": Kind(
        "Latent feature",
        lambda view: [*model_selects(view), feature_select(view), _split_select(view)],
        _feature,
    ),
    "ranked": Kind("From a ranking", lambda view: [], _ranked),
}
