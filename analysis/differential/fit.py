"""Testing a contrast in a cohort."""

from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Units, variables
from exprism.analysis.core.contrast import Contrast, contrast_variables
from exprism.analysis.core.declaring import design_of
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.differential.cooks import REPLICATES_TO_JUDGE
from exprism.analysis.differential.estimates import Estimates
from exprism.analysis.differential.hypothesis import checked_subset
from exprism.analysis.differential.linear import Design
from exprism.analysis.differential.matrix import shuffled
from exprism.analysis.differential.plan import Plan
from exprism.analysis.differential.pooling import checked_plan
from exprism.analysis.differential.preranked import ENRICHMENT
from exprism.analysis.differential.result import COLUMNS, DifferentialResult
from exprism.analysis.differential.settings import DifferentialSettings
from exprism.analysis.differential.testing import Tester, TestName, test_name
from exprism.analysis.differential.workbook import WORKBOOK
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Method, Progress, silent
from exprism.analysis.stats.two_groups import FEWEST_IN_GROUP, usual_sides
from exprism.analysis.util.wording import MARK, counted

FEWEST_GENES = 10
_MOST_FACTORS = 8


def two_group_test(cohort: Cohort, is_case: Array, is_control: Array) -> pd.DataFrame:
    """A row per gene, in the cohort's order: mean, log2_fold_change, statistic, p_value, fdr, or NaN."""
    if (is_case & is_control).any():
        raise ValueError("a sample cannot be both case and control")
    if (smallest := int(min(is_case.sum(), is_control.sum()))) < FEWEST_IN_GROUP:
        raise Refusal(f"A comparison needs at least {FEWEST_IN_GROUP} samples in each group.")
    contrast = Contrast.independent(is_case, is_control)
    tester = Tester(cohort, contrast, smallest, test_name(cohort.units))
    return tester.run(Design.two_groups(contrast.is_case)).table[COLUMNS]


def fit(cohort: Cohort, settings: DifferentialSettings, progress: Progress = silent) -> DifferentialResult:
    """Tests the contrast's coefficients in each gene's model, and once more with the labels permuted."""
    check(cohort := cohort.uncorrected)
    plan, apart = checked_plan(cohort, settings)
    test = chosen_test(cohort, settings)
    smallest = min(plan.cells[plan.units.unit].value_counts(), default=None)
    tester = Tester(cohort, plan.units, smallest, test)
    control = None if settings.circular else shuffled(plan.design, settings.seed, plan.compared)
    share = 0.5 if control else 1
    table, values = tester.run(plan.design, lambda done, step: progress(share * done, step))
    shuffled_hits = -1
    if control:
        permuted = tester.run(control, lambda done, _: progress((1 + done) / 2, "Permuting the labels"))
        shuffled_hits = int((permuted.table["fdr"] < LEVEL).sum())
    table[["log2_fold_change", "lower", "upper"]] /= plan.matrix.scales[-1]
    remarks = (*_design_remarks(cohort, plan, settings, test), *tester.remarks(table, not settings.circular))
    best_first = np.lexsort((-table["statistic"].abs(), table["p_value"]))
    if settings.circular:
        table[["p_value", "fdr", "lower", "upper"]] = np.nan
    genes = cohort.genes[["gene", "symbol"]].reset_index(drop=True).join(table[COLUMNS])
    sizes = plan.cells.value_counts() if plan.question.of_two_groups else pd.Series([0, 0])
    return DifferentialResult(
        settings=settings,
        units=cohort.units,
        test=test,
        n_case=int(sizes.iloc[1]),
        n_control=int(sizes.iloc[0]),
        accounting=plan.question.spoken(plan.accounting.split(MARK)),
        accounting_parts=tuple(plan.accounting.split(MARK)),
        remarks=remarks,
        genes=genes.iloc[best_first].reset_index(drop=True),
        shuffled_hits=shuffled_hits,
        adjustment=plan.adjustment,
        outliers_judged=test == "deseq2" and bool((plan.design.replicates >= REPLICATES_TO_JUDGE).any()),
        preprocessing=tester.preprocessing,
        asked=plan.question,
        n_compared=int(plan.compared.sum()),
        apart=apart,
        estimates=Estimates.of(cohort.genes, plan, table, values, best_first),
    )


def check(cohort: Cohort) -> None:
    cohort.require("A comparison", 2 * FEWEST_IN_GROUP, FEWEST_GENES)


def chosen_test(cohort: Cohort, settings: DifferentialSettings) -> TestName:
    if settings.test == "deseq2" and cohort.units is not Units.COUNTS:
        raise Refusal(
            f"DESeq2 needs read counts, and these are {cohort.units.label}. Choose the moderated test."
        )
    return "deseq2" if settings.test == "deseq2" else "moderated_t"


def _design_remarks(cohort: Cohort, plan: Plan, settings: DifferentialSettings, test: TestName) -> list[str]:
    coded = [
        f"“{term.variable}” has a few whole values, which were taken as groups. For a slope, make it a "
        "quantity on the Samples page."
        for term in (plan.question.by, plan.question.interaction)
        if len(term.groups) > 2 and pd.api.types.is_numeric_dtype(cohort.samples[term.variable])
    ]
    circular = [variables.CIRCULAR] if settings.circular else []
    remarks = [*circular, *plan.adjustment.doubts, *coded, *plan.matrix.remarks]
    if test == "deseq2" and (unjudged := (plan.design.replicates < REPLICATES_TO_JUDGE).sum()):
        remarks.append(
            f"Outlying counts were not looked for in {counted(unjudged, 'sample')}: that takes "
            f"{REPLICATES_TO_JUDGE} samples alike in group and in every covariate."
        )
    return remarks


def _variables(samples: pd.DataFrame, settings: DifferentialSettings) -> list[str]:
    # Refusing here lists all the variables there are, which the fit no longer sees.
    checked_subset(samples, settings)
    names = [settings.by, settings.interaction, *settings.covariates, *settings.other_variables(samples)]
    names = list(filter(None, dict.fromkeys([*names, *contrast_variables(samples)])))
    return [str(variables.variable(samples, name).name) for name in names]


def _seconds(cohort: Cohort, settings: DifferentialSettings) -> float:
    if settings.test != "deseq2":
        return 1 + cohort.values.size / 1e7
    return 1 + cohort.values.size * (2 if settings.covariates else 1) / 6e5


def usual_settings(cohort: Cohort) -> dict[str, Any]:
    """The usual two groups. In a factorial experiment, the other factor is adjusted for."""
    sides = usual_sides(cohort)
    return sides | {"covariates": crossed_factors(cohort, sides["by"])[:1]}


def crossed_factors(cohort: Cohort, by: str) -> list[str]:
    """The variables of which every group has about as many replicates of every group of `by`."""
    design = design_of(cohort.samples)
    unsuited = {by, *design.roles.values(), *design.outcomes_and_copies}

    def is_crossed(name: str) -> bool:
        sizes = pd.crosstab(cohort.samples[by], cohort.samples[name]).to_numpy()
        return bool(sizes.sum() == cohort.n_samples and sizes.min() >= max(FEWEST_IN_GROUP, sizes.max() / 2))

    names = [name for name in cohort.groupings[:_MOST_FACTORS] if name not in unsuited]
    return [name for name in names if not variables.from_expression(name) and is_crossed(name)]


DIFFERENTIAL = Method(
    name="compare",
    title="Differential expression",
    version=4,
    settings=DifferentialSettings,
    result=DifferentialResult,
    fit=fit,
    suits="experiments",
    if_corrected="undo",
    check=check,
    seconds=_seconds,
    variables=_variables,
    follow_ups=(ENRICHMENT,),
    usual=usual_settings,
    workbook=WORKBOOK,
)
