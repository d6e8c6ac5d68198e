"""The pages, by path, in the order of the sidebar."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from exprism.dashboard.framework.view import View
from exprism.dashboard.pages import (
    account,
    cohorts,
    jobs,
    outliers,
    ranking,
    references,
    report,
    samples,
    supersets,
    survival,
    sweep,
)
from exprism.dashboard.pages.lookup import gene, gene_set, sample
from exprism.dashboard.pages.overview import tabs as overview
from exprism.dashboard.pages.som import new_sample, portraits
from exprism.dashboard.pages.summary import findings as summary
from exprism.dashboard.pages.sweep import coverage, trait


@dataclass(frozen=True)
class Page:
    title: str
    question: str
    icon: str
    """Empty for a page that is not in the sidebar."""
    draw: Callable[[View], Any]
    needs_cohort: bool = True


PAGES = {
    "cohorts": Page(
        "Cohorts", "Add your own data, and see how each file was read.", "collection", cohorts.page, False
    ),
    "summary": Page(
        "Summary",
        "What does each method find in this cohort, and is it more than chance?",
        "summary",
        summary.page,
    ),
    "samples": Page(
        "Samples", "Which samples belong in the cohort, and in which groups?", "people", samples.page
    ),
    "overview": Page(
        "Overview", "Are the samples sound, and what sets them apart most?", "eye", overview.page
    ),
    "portraits": Page(
        "Portraits", "Which genes rise and fall together, and in which samples?", "grid", portraits.page
    ),
    "new-sample": Page(
        "New sample",
        "Where does a new sample stand on this cohort’s map, and does it belong there?",
        "pin",
        new_sample.page,
    ),
    "sweep": Page(
        "Latent sweep",
        "How few numbers describe a sample, and what does each of them stand for?",
        "sweep",
        sweep.page,
    ),
    "trait": Page(
        "Find a trait",
        "Does any latent feature tell these groups apart, beyond what searching gives?",
        "trait",
        trait.page,
    ),
    "coverage": Page(
        "Coverage",
        "Which known gene sets do the latent features capture, and at which size?",
        "coverage",
        coverage.page,
    ),
    "supersets": Page(
        "Supersets",
        "Which combinations of gene sets tell the samples apart, and do they predict subtype or survival?",
        "supersets",
        supersets.page,
    ),
    "outliers": Page(
        "Outliers",
        "Which genes of one patient are expressed far outside their normal range?",
        "outliers",
        outliers.page,
    ),
    "ranking": Page(
        "Gene ranking",
        "Which genes tell two groups apart, and do those genes predict survival?",
        "ranks",
        ranking.page,
    ),
    "survival": Page(
        "Survival",
        "Do patients who differ in this fare differently, beyond what chance gives?",
        "pulse",
        survival.page,
    ),
    "references": Page(
        "References",
        "Freeze a cohort’s models, and report on new patients against them.",
        "archive",
        references.page,
        False,
    ),
    "jobs": Page(
        "Jobs", "What is running, what has finished, and what went wrong?", "tasks", jobs.page, False
    ),
    "account": Page("Account", "How much have you stored, and who can see it?", "", account.page, False),
    "gene": Page("Gene", "What does each method say of this gene?", "", gene.page),
    "gene-set": Page(
        "Gene set", "Which methods found this gene set, and in which samples is it high?", "", gene_set.page
    ),
    "sample": Page("Sample", "What sets this sample apart from the rest of its cohort?", "", sample.page),
    "report": Page("Sample report", "What does the reference say of this sample?", "", report.page, False),
}
FIRST_PAGE = "summary"
