"""Giving a cohort's values to one of the two engines, and accounting for the genes that were not tested."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Normalisation, Units
from exprism.analysis.core.replicates import Replicates
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.differential.deseq import deseq
from exprism.analysis.differential.linear import Design
from exprism.analysis.differential.moderated import moderated_t
from exprism.analysis.method import Progress, silent
from exprism.analysis.preprocess.describing import filtering, normalising
from exprism.analysis.preprocess.expression import complete_values, preprocessed
from exprism.analysis.preprocess.flaws import require_reads
from exprism.analysis.preprocess.gene_filter import CONTROL, INCOMPLETE, UNEXPRESSED, left_out
from exprism.analysis.preprocess.normalisation import size_factors
from exprism.analysis.preprocess.scale import Factors
from exprism.analysis.util.wording import counted

TestName: TypeAlias = Literal["deseq2", "moderated_t"]


def test_name(units: Units) -> TestName:
    return "deseq2" if units is Units.COUNTS else "moderated_t"


def has_trend(units: Units) -> bool:
    """Whether a gene's mean says something of its variance. The mean of a ratio or a z-score does not."""
    return units is not Units.LOG_RATIO


class Tested(NamedTuple):
    table: pd.DataFrame
    """The engine's, with a row for each gene of the cohort."""
    values: pd.DataFrame
    """Genes x units: the logs or the normalised counts of those that it was given."""


@dataclass(frozen=True, eq=False)
class Tester:
    cohort: Cohort
    units: Replicates
    smallest_group: int | None
    """In samples: a gene may be expressed in that group alone."""
    test: TestName

    @cached_property
    def _used(self) -> Cohort:
        """Made once, as each copy of the values is preprocessed afresh."""
        whole = len(self.units.positions) == self.cohort.n_samples
        require_reads(used := self.cohort if whole else self.cohort.select(self.units.positions))
        return used

    def run(self, design: Design, progress: Progress = silent) -> Tested:
        """DESeq2 filters on the mean count itself. The moderated test is given only expressed genes."""
        why = left_out(self._used, self.smallest_group)
        if self.test == "deseq2":
            return self._deseq(np.isin(why, (CONTROL, INCOMPLETE)), design, progress)
        progress(0.1, "Testing genes")
        return self._moderated(np.flatnonzero(np.isin(why, ("", INCOMPLETE))), design)

    def _deseq(self, unusable: Array, design: Design, progress: Progress) -> Tested:
        # A patient's replicates are summed, as by DESeq2's collapseReplicates.
        summed = self.units.alone.sums
        counts = summed(np.where(unusable[:, None], np.nan, complete_values(self._used)))
        counts = np.rint(np.maximum(counts, 0), dtype=np.float64)
        if self.cohort.normalisation is Normalisation.MEDIAN_RATIO:
            sizes = size_factors(counts)
        else:
            multipliers = np.asarray(preprocessed(self._used).factors.multipliers, float)
            sizes = summed(np.exp(np.log(multipliers).mean()) / multipliers)
        return Tested(deseq(counts, design, progress, sizes), pd.DataFrame(counts / sizes))

    def _moderated(self, rows: Array, design: Design) -> Tested:
        cohort = self.cohort

        def tested(factors: Factors) -> Tested:
            logs = self.units.means(factors.logs(cohort.values[rows]))
            return Tested(
                moderated_t(logs, design, has_trend(cohort.units)).set_axis(rows), pd.DataFrame(logs, rows)
            )

        known = preprocessed(cohort)
        table, logs = tested(known.factors)
        # Genes that differ pull the median ratio their way, and the rest would seem to differ the other way.
        found = cohort.genes["gene"].iloc[rows[table["fdr"] < LEVEL]]
        if cohort.normalisation is Normalisation.MEDIAN_RATIO and len(found):
            table, logs = tested(known.scale.without(found).factors(cohort))
        return Tested(table.reindex(range(cohort.n_genes)), logs)

    @property
    def preprocessing(self) -> str:
        by_ratio = self.cohort.normalisation is Normalisation.MEDIAN_RATIO
        if self.test == "deseq2" and by_ratio:
            return ""
        again = " The ratio was taken again without any genes that a first test found." if by_ratio else ""
        filtered = filtering(self._used, self.smallest_group, fills=False)
        return f"{normalising(self.cohort)}{again} {filtered}".strip()

    def remarks(self, table: pd.DataFrame, with_fdr: bool) -> list[str]:
        """Accounts for every gene that lacks a p-value or an FDR, or whose values were changed."""
        untested, gaps = table["p_value"].isna(), np.isnan(self._used.values).any(axis=1)
        why = left_out(self._used, self.smallest_group)
        cases = {"been spiked in, so not tested": why == CONTROL}
        unusable = np.isin(why, (INCOMPLETE, CONTROL))
        if self.test == "deseq2":
            empty = untested & (table["mean"] == 0)
            cases |= {
                "no reads in these samples, so not tested": empty,
                "too many missing counts, so not tested": why == INCOMPLETE,
                "a missing count, which took the gene’s median": gaps & ~unusable,
                "one count far from the rest of its group, so not tested": table["withheld"],
                "a fit that did not converge, so not tested": untested
                & ~(empty | unusable | table["withheld"]),
                "an outlying count, which was replaced by a typical one": table["replaced"],
                "too few reads to pass independent filtering, so a p-value but no FDR": ~untested
                & table["fdr"].isna()
                & with_fdr,
            }
        else:
            cases |= {
                "too little expression, so not tested": why == UNEXPRESSED,
                "one value throughout or too few values, so not tested": untested
                & ~np.isin(why, (UNEXPRESSED, CONTROL)),
                "missing values, so tested on the other samples": gaps & ~untested,
            }
        return [f"{counted(rows.sum(), 'gene')} had {what}." for what, rows in cases.items() if rows.any()]
