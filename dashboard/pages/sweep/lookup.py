"""The sweep’s cards on the pages of a gene and a sample, and its tab of the Survival page."""

from typing import Any

import numpy as np

from exprism.analysis.core import Cohort
from exprism.analysis.errors import Refusal
from exprism.analysis.survival import Patients, compare_score
from exprism.analysis.sweep import SWEEP, SweepResult
from exprism.analysis.util.cache import remembered
from exprism.dashboard.components.gene_sets import MOST_LISTED
from exprism.dashboard.components.outcome import (
    Subject,
    SubjectKind,
    chosen_patients,
    chosen_split,
    split_select,
)
from exprism.dashboard.components.table import data_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.lookup import parts
from exprism.dashboard.pages.sweep import latent


def lead(feature: str) -> dict[str, Any]:
    return {"page": "sweep", "tab": "features", "model": "", "find": "", "feature": feature}


def _feature_rows(view: View, figure: Figure) -> Any:
    table, sweep = figure.table.head(MOST_LISTED), parts.result(view, SWEEP)
    shown = table.assign(name=[sweep.spec_of(row).title for row in table.index])
    headers = {"name": "Model", "weight": "Weight", "top_genes": "Top genes"}
    return data_table(shown, headers, [lead(str(row)) for row in table.index], wide=("top_genes",))


@parts.method_card("lookup-gene-features", SWEEP, "Latent features with this gene", body=_feature_rows)
def gene(view: View) -> Figure:
    sweep = parts.result(view, SWEEP)
    if not (sweep.design.genes["gene"] == parts.gene_id(view)).any():
        raise Refusal(
            f"{parts.gene_name(view)} is not among the {len(sweep.design.genes):,} genes of the latent sweep."
        )
    if (table := parts.about_gene(view, SWEEP)).empty:
        raise Refusal(
            f"No latent feature has {parts.gene_name(view)} among its top {sweep.top_genes.shape[1]} genes."
        )
    caption = (
        f"Features with it among their top {sweep.top_genes.shape[1]} genes. The weight is relative to the "
        "feature’s typical weight."
    )
    return Figure(
        "Latent features with this gene", f"{len(table):,} of {len(sweep.features):,}", caption, table
    )


@parts.method_card(
    "lookup-sample-features",
    SWEEP,
    "Its most extreme features",
    body=lambda view, figure: parts.extreme_rows(figure.table, lead),
)
def sample(view: View) -> Figure:
    sweep = parts.result(view, SWEEP)
    table = parts.about_sample(view, SWEEP)
    return Figure(
        "Its most extreme features",
        f"of {len(sweep.rows(sweep.usual_model))}",
        parts.EXTREMES_CAPTION.format(kind="feature"),
        table,
    )


def _feature(view: View) -> Subject:
    result, feature = latent.sweep(view), latent.chosen_feature(view)
    return _by_feature(view.cohort, chosen_patients(view), result, feature, chosen_split(view))


@remembered
def _by_feature(cohort: Cohort, patients: Patients, result: SweepResult, feature: int, split: str) -> Subject:
    family = result.model_scores(result.spec_of(feature)).T
    score = result.scores(np.array([feature]))[0]
    comparison = compare_score(cohort.samples, patients, score, split, family)
    remark = f"The p is corrected for this model’s {family.shape[1]} features, not for trying other models."
    return Subject(result.feature_name(feature), comparison, remark)


BY_FEATURE = SubjectKind(
    "Latent feature",
    lambda view: [*latent.model_selects(view), latent.feature_select(view), split_select(view)],
    _feature,
    frame=latent.on_sweep,
)
