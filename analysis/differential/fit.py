"""Comparing two groups of a cohort."""

from functools import partial

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Normalisation, Units, variables
from exprism.analysis.core.contrast import Contrast, contrast_variables
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.differential.cooks import REPLICATES_TO_JUDGE
from exprism.analysis.differential.deseq import deseq
from exprism.analysis.differential.linear import Design
from exprism.analysis.differential.moderated import moderated_t
from exprism.analysis.differential.plan import Plan, make_plan, shuffled
from exprism.analysis.differential.preranked import ENRICHMENT
from exprism.analysis.differential.result import COLUMNS, DifferentialResult, TestName, has_trend, test_name
from exprism.analysis.differential.settings import DifferentialSettings
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Method, Progress, silent
from exprism.analysis.preprocess.describing import filtering, normalising
from exprism.analysis.preprocess.expression import complete_values, preprocessed
from exprism.analysis.preprocess.flaws import require_reads
from exprism.analysis.preprocess.gene_filter import CONTROL, INCOMPLETE, UNEXPRESSED, left_out
from exprism.analysis.preprocess.scale import Factors
from exprism.analysis.stats.two_groups import FEWEST_IN_GROUP, contrast_masks, usual_sides
from exprism.analysis.util.wording import counted

FEWEST_GENES = 10


def two_group_test(cohort: Cohort, is_case: Array, is_control: Array) -> pd.DataFrame:
    """A row per gene, in the cohort's order: mean, log2_fold_change, statistic, p_value, fdr, or NaN."""
    if (is_case & is_control).any():
        raise ValueError("a sample cannot be both case and control")
    if min(is_case.sum(), is_control.sum()) < FEWEST_IN_GROUP:
        raise Refusal(f"A comparison needs at least {FEWEST_IN_GROUP} samples in each group.")
    contrast = Contrast.independent(is_case, is_control)
    design, test = Design.two_groups(contrast.is_case), test_name(cohort.units)
    return _test(cohort, contrast, _compared(cohort, contrast), design, test, silent)[COLUMNS]


def fit(cohort: Cohort, settings: DifferentialSettings, progress: Progress = silent) -> DifferentialResult:
    """Tests the group's coefficient in each gene's linear model, and once more with the labels permuted."""
    check(cohort)
    plan = make_plan(cohort.samples, settings)
    test: TestName = "deseq2" if settings.test == "deseq2" else "moderated_t"
    if test == "deseq2" and cohort.units is not Units.COUNTS:
        raise Refusal(
            f"DESeq2 needs read counts, and these are {cohort.units.label}. Choose the moderated test."
        )
    contrast = plan.contrast
    compared = _compared(cohort, contrast)
    run = partial(_test, cohort, contrast, compared)
    control = None if settings.circular else shuffled(plan.design, settings.seed)
    share = 0.5 if control else 1
    table = run(plan.design, test, lambda done, step: progress(share * done, step))
    shuffled_hits = -1
    if control:
        permuted = run(control, test, lambda done, _: progress((1 + done) / 2, "Shuffling the labels"))
        shuffled_hits = int((permuted["fdr"] < LEVEL).sum())
    genes = cohort.genes[["gene", "symbol"]].reset_index(drop=True).join(table[COLUMNS])
    best_first = np.lexsort((-table["statistic"].abs(), table["p_value"]))
    if settings.circular:
        genes[["p_value", "fdr"]] = np.nan
        # No FDR is given, so no gene is to be remarked on for lacking one.
        table["fdr"] = table["p_value"]
    return DifferentialResult(
        settings=settings,
        units=cohort.units,
        test=test,
        n_case=contrast.sizes[0],
        n_control=contrast.sizes[1],
        accounting="".join(plan.accounting),
        accounting_parts=plan.accounting,
        remarks=(
            *([variables.CIRCULAR] if settings.circular else []),
            *plan.adjustment.doubts,
            *plan.remarks,
            *_gene_remarks(compared, plan, test, table),
        ),
        genes=genes.iloc[best_first].reset_index(drop=True),
        shuffled_hits=shuffled_hits,
        adjustment=plan.adjustment,
        outliers_judged=test == "deseq2" and bool((plan.design.replicates >= REPLICATES_TO_JUDGE).any()),
        preprocessing=_preprocessing(cohort, compared, contrast, test),
    )


def check(cohort: Cohort) -> None:
    cohort.require("A comparison", 2 * FEWEST_IN_GROUP, FEWEST_GENES)


def _compared(cohort: Cohort, contrast: Contrast) -> Cohort:
    """Made once for a fit, as each copy of the values is preprocessed afresh."""
    compared = cohort if len(contrast.positions) == cohort.n_samples else cohort.select(contrast.positions)
    require_reads(compared)
    return compared


def _test(
    cohort: Cohort, contrast: Contrast, compared: Cohort, design: Design, test: TestName, progress: Progress
) -> pd.DataFrame:
    """DESeq2 filters on the mean count itself. The moderated test is given only expressed genes."""
    why = left_out(compared, _smallest(contrast))
    if test == "deseq2":
        counts = np.where(np.isin(why, (CONTROL, INCOMPLETE))[:, None], np.nan, complete_values(compared))
        # A patient's replicates are summed, as by DESeq2's collapseReplicates.
        summed = contrast.alone.sums
        sizes = _chosen_sizes(compared)
        return deseq(summed(counts), design, progress, None if sizes is None else summed(sizes))
    progress(0.1, "Testing genes")
    rows = np.flatnonzero(np.isin(why, ("", INCOMPLETE)))

    def tested(factors: Factors) -> pd.DataFrame:
        logs = contrast.means(factors.logs(cohort.values[rows]))
        return moderated_t(logs, design, has_trend(cohort.units)).set_axis(rows)

    known = preprocessed(cohort)
    table = tested(known.factors)
    # Genes that differ pull the median ratio their way, and the rest would seem to differ the other way.
    found = cohort.genes["gene"].iloc[rows[table["fdr"] < LEVEL]]
    if cohort.normalisation is Normalisation.MEDIAN_RATIO and len(found):
        table = tested(known.scale.without(found).factors(cohort))
    return table.reindex(range(cohort.n_genes))


def _preprocessing(cohort: Cohort, compared: Cohort, contrast: Contrast, test: TestName) -> str:
    by_ratio = cohort.normalisation is Normalisation.MEDIAN_RATIO
    if test == "deseq2" and by_ratio:
        return ""
    again = " The ratio was taken again without any genes that a first test found." if by_ratio else ""
    return f"{normalising(cohort)}{again} {filtering(compared, _smallest(contrast), fills=False)}".strip()


def _smallest(contrast: Contrast) -> int:
    """The samples in the smaller group."""
    return int(np.bincount(contrast.is_case[contrast.unit]).min())


def _chosen_sizes(cohort: Cohort) -> Array | None:
    """Where the user has chosen another normalisation than DESeq2's own."""
    if cohort.normalisation is Normalisation.MEDIAN_RATIO:
        return None
    multipliers = np.asarray(preprocessed(cohort).factors.multipliers, float)
    return np.asarray(np.exp(np.log(multipliers).mean()) / multipliers)


def _gene_remarks(cohort: Cohort, plan: Plan, test: TestName, table: pd.DataFrame) -> list[str]:
    """Accounts for every gene that lacks a p-value or an FDR, or whose values were changed."""
    untested, gaps = table["p_value"].isna(), np.isnan(cohort.values).any(axis=1)
    why = left_out(cohort, _smallest(plan.contrast))
    cases = {"been spiked in, so not tested": why == CONTROL}
    unusable = np.isin(why, (INCOMPLETE, CONTROL))
    if test == "deseq2":
        empty = untested & (table["mean"] == 0)
        cases |= {
            "no reads in these samples, so not tested": empty,
            "too many missing counts, so not tested": why == INCOMPLETE,
            "a missing count, which took the gene’s median": gaps & ~unusable,
            "one count far from the rest of its group, so not tested": table["withheld"],
            "a fit that did not converge, so not tested": untested & ~(empty | unusable | table["withheld"]),
            "an outlying count, which was replaced by a typical one": table["replaced"],
            "too few reads to be worth testing, so a p-value but no FDR": ~untested & table["fdr"].isna(),
        }
    else:
        cases |= {
            "too little expression, so not tested": why == UNEXPRESSED,
            "one value throughout or too few values, so not tested": untested
            & ~np.isin(why, (UNEXPRESSED, CONTROL)),
            "missing values, so tested on the other samples": gaps & ~untested,
        }
    remarks = [f"{counted(rows.sum(), 'gene')} had {what}." for what, rows in cases.items() if rows.any()]
    if test == "deseq2" and (unjudged := (plan.design.replicates < REPLICATES_TO_JUDGE).sum()):
        remarks.append(
            f"Outlying counts were not looked for in {counted(unjudged, 'sample')}: that takes "
            f"{REPLICATES_TO_JUDGE} samples alike in group and in every covariate."
        )
    return remarks


def _variables(samples: pd.DataFrame, settings: DifferentialSettings) -> list[str]:
    # Refusing here lists all the variables there are, which the fit no longer sees.
    contrast_masks(samples, settings)
    names = [settings.by, *settings.covariates, *contrast_variables(samples)]
    return [str(variables.variable(samples, name).name) for name in dict.fromkeys(names)]


def _seconds(cohort: Cohort, settings: DifferentialSettings) -> float:
    try:
        values = cohort.n_genes * make_plan(cohort.samples, settings).design.n_samples
    except Refusal:
        return 1
    if settings.test != "deseq2":
        return 1 + values / 1e7
    return 1 + values * (2 if settings.covariates else 1) / 6e5


DIFFERENTIAL = Method(
    name="compare",
    title="Differential expression",
    version=3,
    settings=DifferentialSettings,
    result=DifferentialResult,
    fit=fit,
    suits="experiments",
    check=check,
    seconds=_seconds,
    variables=_variables,
    follow_ups=(ENRICHMENT,),
    usual=usual_sides,
)
