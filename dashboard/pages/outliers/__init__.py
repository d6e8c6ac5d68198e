"""The Outliers page, a module for each of its tabs."""

from typing import Any

from exprism.analysis.core import Units
from exprism.analysis.errors import Refusal
from exprism.analysis.outliers import CALLERS, OUTLIERS
from exprism.analysis.readers import Reading
from exprism.dashboard.components import new_samples as uploads
from exprism.dashboard.components import receipt
from exprism.dashboard.components.controls import select, tabs, toolbar
from exprism.dashboard.components.job_panel import job_panel
from exprism.dashboard.components.runs import current_run, first_run, outdated, run_settings
from exprism.dashboard.components.text import hint, notice, panel
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import Pending, View
from exprism.dashboard.pages.outliers import (
    by_gene,
    by_sample,
    candidates,
    choices,
    cohort,
    latent,
    lookup,
    other_tool,
)
from exprism.dashboard.pages.registry import COMMON_WORDS, Page, Shown

TABS = {
    "sample": "By sample",
    "gene": "By gene",
    "candidates": "Candidate genes",
    "other": "Another tool",
    "upload": "Score a new sample",
    "cohort": "Calls across the cohort",
    "latent": "Latent space",
}
_OF_ONE_SAMPLE = {
    "sample": by_sample.tab,
    "gene": by_gene.tab,
    "candidates": candidates.tab,
    "other": other_tool.tab,
}
_OFFERS = {
    "ridge": "Predicts each count from the other samples and genes by ridge regression, and tests the "
    "residual. A new patient is then scored in a second.",
    "abeille": "Reconstructs each sample with a variational autoencoder, and calls outliers with a decision "
    "tree that is trained on this cohort. It gives no p-values, and finds somewhat less than the "
    "ridge caller.",
    "published": "The network and tree of Labory et al. (2022), for comparison only. They are slow, call "
    "mostly "
    "genes with a handful of reads, and miss most outliers in well-expressed genes.",
}


@section
def page(view: View) -> list[Any]:
    caller = choices.caller(view)
    fixed, choose = choices.FIXED[caller], select("Caller", "caller", CALLERS, caller, OUTLIERS.name)
    if not (job := current_run(view, OUTLIERS, **fixed)):
        offer = first_run(view, OUTLIERS, CALLERS[caller], _OFFERS[caller], "Find outliers", **fixed)
        return [toolbar(choose), offer]
    return [
        toolbar(choose),
        outdated(view, job),
        body(view),
        run_settings(view, OUTLIERS, "Run with these settings", **fixed),
    ]


@section
def body(view: View) -> list[Any]:
    tab = view.choice("tab", TABS)
    notes = [notice(note, "doubt") for note in choices.result(view).notes]
    top = [*notes, tabs(TABS, tab, diagnostics=["cohort", "latent"])]
    if tab in _OF_ONE_SAMPLE:
        return [*top, one_sample(view)]
    return [*top, {"cohort": cohort.tab, "latent": latent.tab, "upload": upload}[tab](view)]


@section
def one_sample(view: View) -> list[Any]:
    """The choice of sample and, for an upload, its receipt, above whichever tab is about that sample."""
    tab, source, delete = view.choice("tab", _OF_ONE_SAMPLE), choices.source_select(view), None
    read: list[Any] = []
    if choices.shows_upload(view):
        job = uploads.reading_job(view)
        delete = uploads.delete_button(job, "Delete the upload")
        if obstacle := receipt.obstacle(view, job):
            return [toolbar(source, delete), *obstacle]
        reading = view.result(job, Reading)
        read = [uploads.cautions(job, reading), receipt.folded(reading)]
    try:
        choose = choices.sample_select(view, clears="" if tab == "gene" else "row")
    except Pending as pending:
        return [toolbar(source, delete), *read, job_panel(view.store, pending.job)]
    except Refusal as refusal:
        return [toolbar(source, delete), *read, notice(str(refusal), "bad")]
    return [toolbar(source, choose, delete), *read, _OF_ONE_SAMPLE[tab](view)]


@section
def upload(view: View) -> list[Any]:
    zone = uploads.zone(
        "Raw read counts of one sample or many, in one file or a file each.", tab="sample", row=""
    )
    stored = uploads.stored_choice(view, [Units.COUNTS], tab="sample", row="")
    frozen = hint(
        "The reference stays as it is, so no earlier call changes. Use the same tissue, protocol and gene "
        "annotation: the calls of a sample that is not comparable are withheld."
    )
    return [
        panel(f"Score against {view.record.name}", zone, stored, frozen),
        uploads.earlier(view, "outliers", outliers=choices.fit_job(view).key),
    ]


GLOSSARY = {
    "Expected count": "The reads that a gene should have in this sample, predicted from its other genes.",
    "Call": "A count so far from the expected count that it is reported as aberrant.",
    "Ridge": "The default caller. It predicts each sample from the others, and gives p-values.",
    "ABEILLE": "A caller that uses a neural network and a decision tree. It gives no p-values.",
    "Divergence": "The log ratio of observed to expected count, as a z-score for the gene.",
    "Delta count": "The log2 ratio of the expected count to the gene’s mean count.",
    "Recall, precision": "The share of injected outliers that are called, and of calls that were injected.",
    **COMMON_WORDS,
}
PAGE = Page(
    path="outliers",
    title="Outliers",
    question="Which genes of one patient are expressed far outside their normal range?",
    draw=page,
    tabs=TABS,
    icon="outliers",
    group="New samples",
    order=80,
    glossary=GLOSSARY,
    shows=(Shown(OUTLIERS, gene=lookup.gene, sample=lookup.sample),),
    report_figures={"outliers": ("outliers-cohort-calls_per_sample",)},
)
