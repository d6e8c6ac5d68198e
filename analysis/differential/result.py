"""What a two-group comparison yields."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd

from exprism.analysis.core import Cohort, Units
from exprism.analysis.core.strata import Adjustment
from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.core.verdict import LEVEL, Verdict
from exprism.analysis.differential.plan import Plan, make_plan
from exprism.analysis.differential.settings import DifferentialSettings
from exprism.analysis.genes.identifiers import identities, labels
from exprism.analysis.method import RANKED_TOP, Finding, GeneLists, Result, Results
from exprism.analysis.preprocess.expression import log_label
from exprism.analysis.util.wording import counted, renamed_parts

TestName: TypeAlias = Literal["deseq2", "moderated_t"]
TEST_TITLES: dict[str, str] = {"deseq2": "DESeq2", "moderated_t": "Moderated t test"}
COLUMNS = ["mean", "log2_fold_change", "statistic", "p_value", "fdr"]


def test_name(units: Units) -> TestName:
    return "deseq2" if units is Units.COUNTS else "moderated_t"


def has_trend(units: Units) -> bool:
    """Whether a gene's mean says something of its variance. The mean of a ratio or a z-score does not."""
    return units is not Units.LOG_RATIO


@dataclass(frozen=True, eq=False)
class DifferentialResult(Result):
    settings: DifferentialSettings
    units: Units
    test: TestName
    n_case: int
    n_control: int
    """Patients: one's replicates count once."""
    accounting: str
    """Says what became of every sample of the cohort."""
    remarks: tuple[str, ...]
    genes: pd.DataFrame
    """gene, symbol and `COLUMNS`, the best first. The mean is of normalised counts, or of log expression."""
    shuffled_hits: int
    """The genes under 5% FDR with the labels shuffled once, or -1 where that was not done."""
    adjustment: Adjustment = Adjustment()
    outliers_judged: bool = False
    """Whether DESeq2 had the replicates that Cook's distance needs."""
    accounting_parts: tuple[str, ...] = ()
    """`accounting`, split at the groups' names."""

    @property
    def title(self) -> str:
        """Such as “drug vs vehicle in KO”."""
        return f"{self.settings.case} vs {self.settings.control}"

    @property
    def directional(self) -> bool:
        """Whether one coefficient was tested, so that a gene is up or down."""
        return True

    @property
    def directions(self) -> tuple[str, str]:
        """What up and down mean, such as “higher in drug” and “lower in drug”."""
        return f"higher in {self.settings.case}", f"lower in {self.settings.case}"

    @property
    def full_table(self) -> pd.DataFrame:
        """`genes`, with each gene's full name, confidence interval and group means."""
        return self.genes

    def plan(self, cohort: Cohort) -> Plan:
        """The units and the design matrix that were fitted, given the cohort that was compared."""
        return make_plan(cohort.samples, self.settings)

    @property
    def verdict(self) -> Verdict | None:
        """The least FDR is Simes's test that no gene differs. DESeq2's is too small on tumours."""
        if self.test == "deseq2" and not self.settings.circular:
            return None
        return Verdict.of(self.genes["fdr"].min(), self.adjustment, self.settings.circular)

    @property
    def model(self) -> str:
        """All that the groups were adjusted for, as sentences."""
        covariates = [name for name in self.settings.covariates if name not in self.adjustment.within]
        adjusted = f"Adjusted for {', '.join(covariates)}." if covariates else ""
        return f"{adjusted} {self.adjustment}".strip()

    def findings(self, results: Results) -> Iterator[Finding]:
        sides = f"{self.settings.case} and {self.settings.control}"
        top = ", ".join(labels(self.genes.head(3)))
        if self.settings.circular:
            yield Finding("Differences", f"{top} differ most between {sides}.", CIRCULAR, self.verdict)
            return
        hits = int((self.genes["fdr"] < LEVEL).sum())
        leaders = f", led by {top}" if hits else ""
        control = "About one in twenty of these is expected to be false."
        if self.shuffled_hits >= 0:
            control = f"With the labels shuffled: {self.shuffled_hits:,}."
        statement = f"Between {sides}, at {LEVEL:.0%} FDR: {counted(hits, 'gene')}{leaders}."
        yield Finding("Differences", statement, f"{control} {self.model}".strip(), self.verdict)

    def gene_lists(self, cohort: Cohort) -> GeneLists:
        settings, genes = self.settings, identities(cohort.genes, self.genes)
        change = self.genes["log2_fold_change"].where((self.genes["fdr"] < LEVEL) | settings.circular)
        flags = np.array([side & (side.cumsum() <= 5 * RANKED_TOP) for side in (change > 0, change < 0)])
        names = [f"Most clearly higher in {name}" for name in (settings.case, settings.control)]
        return GeneLists(names.__getitem__, np.array(["", ""]), flags, genes, tested=not settings.circular)

    def about_gene(self, cohort: Cohort, row: int) -> dict[str, pd.DataFrame]:
        return {"comparison": self.genes[self.genes["gene"] == cohort.genes["gene"].iloc[row]]}

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"comparison": self.genes}

    def summary(self) -> dict[str, Any]:
        changes = self.genes.loc[self.genes["fdr"] < LEVEL, "log2_fold_change"]
        return {
            "test": self.test,
            "n_case": self.n_case,
            "n_control": self.n_control,
            "tested": int(self.genes["p_value"].notna().sum()),
            "up": None if self.settings.circular else int((changes > 0).sum()),
            "down": None if self.settings.circular else int((changes < 0).sum()),
            "shuffled_hits": self.shuffled_hits if self.shuffled_hits >= 0 else None,
            "verdict": self.verdict,
            "accounting": f"{self.accounting} {self.model}".strip(),
            "remarks": list(self.remarks),
        }

    def methods_paragraph(self) -> str:
        settings = self.settings
        if settings.circular:
            how = (
                f"Genes were ordered by the statistic of Exprism's {TEST_TITLES[self.test]}, and fold "
                f"changes were not shrunk. {CIRCULAR}"
            )
        elif self.test == "deseq2":
            outliers = ", with outliers judged by Cook's distance" if self.outliers_judged else ""
            how = (
                "Counts were tested with Exprism's implementation of the DESeq2 method (Love et al. 2014): "
                f"{'' if self.preprocessing else 'median-of-ratios size factors, '}dispersions shrunk "
                f"towards their trend, and Wald tests{outliers}. Fold changes were not shrunk. P-values "
                "were adjusted by the Benjamini-Hochberg method after independent filtering on the mean "
                "count."
            )
        else:
            trend = ", with a prior variance that follows the gene's mean" if has_trend(self.units) else ""
            how = (
                f"Expression was taken as {log_label(self.units)}, and tested with Exprism's implementation "
                f"of the moderated t test (Smyth 2004){trend}. P-values were adjusted by the "
                "Benjamini-Hochberg method."
            )
        groups = (
            f"Samples were compared by {settings.by}: {settings.case} (n = {self.n_case:,}) against "
            f"{settings.control} (n = {self.n_control:,})."
        )
        return " ".join(filter(None, [groups, self.accounting, self.model, self.preprocessing, how]))

    def renamed(self, names: Mapping[str, str]) -> Self:
        parts, settings = renamed_parts(self.accounting_parts, names), self.settings.renamed(names)
        accounting = "".join(parts) or self.accounting
        return replace(self, settings=settings, accounting=accounting, accounting_parts=parts)
