"""What the test of a contrast yields."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Cohort, Units
from exprism.analysis.core.strata import Adjustment
from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.core.verdict import LEVEL, Verdict
from exprism.analysis.differential.estimates import Estimates
from exprism.analysis.differential.plan import Plan, adjustments, make_plan
from exprism.analysis.differential.question import Question, Term
from exprism.analysis.differential.settings import DifferentialSettings
from exprism.analysis.differential.testing import TestName, has_trend
from exprism.analysis.genes.identifiers import identities, labels
from exprism.analysis.method import RANKED_TOP, Finding, GeneLists, Result, Results
from exprism.analysis.preprocess.expression import log_label
from exprism.analysis.util.wording import counted, renamed_parts

TEST_TITLES: dict[str, str] = {"deseq2": "DESeq2", "moderated_t": "Moderated t test"}
COLUMNS = ["mean", "log2_fold_change", "statistic", "p_value", "fdr"]


@dataclass(frozen=True, eq=False)
class DifferentialResult(Result):
    settings: DifferentialSettings
    units: Units
    test: TestName
    n_case: int
    n_control: int
    """Patients: one's replicates count once. Both are 0 unless two groups were compared."""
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
    asked: Question | None = None
    """None in a result of an earlier version, which could only compare two groups."""
    n_compared: int = 0
    apart: str = ""
    """Why the groups outside the contrast did not add to the estimate of the variance."""
    estimates: Estimates | None = None

    @property
    def question(self) -> Question:
        return self.asked or Question(Term(self.settings.by, (self.settings.control, self.settings.case)))

    @property
    def title(self) -> str:
        return self.question.title

    @property
    def directional(self) -> bool:
        return self.question.directional

    @property
    def directions(self) -> tuple[str, str]:
        return self.question.directions

    @property
    def test_title(self) -> str:
        several = "DESeq2 likelihood ratio test" if self.test == "deseq2" else "Moderated F test"
        return TEST_TITLES[self.test] if self.directional else several

    @cached_property
    def full_table(self) -> pd.DataFrame:
        """`genes`, with each gene's full name, confidence interval and group means."""
        if not (estimates := self.estimates):
            return self.genes
        table = pd.concat([self.genes, estimates.group_means(self.question)], axis=1)
        if self.directional and not self.settings.circular:
            table.insert(4, "ci_lower", estimates.interval[:, 0])
            table.insert(5, "ci_upper", estimates.interval[:, 1])
        table.insert(2, "name", estimates.gene_names["name"])
        return table

    def plan(self, cohort: Cohort) -> Plan:
        """The units and the design matrix that were fitted, given the cohort that was compared."""
        return make_plan(cohort.samples, self.settings, self.apart if self.asked else "in neither group")

    @property
    def verdict(self) -> Verdict | None:
        """The least FDR is Simes's test that no gene differs. DESeq2's is too small on tumours."""
        if self.test == "deseq2" and not self.settings.circular:
            return None
        return Verdict.of(self.genes["fdr"].min(), self.adjustment, self.settings.circular)

    @property
    def model(self) -> str:
        """All that the test was adjusted for, as sentences."""
        return adjustments(self.settings, self.adjustment)

    def findings(self, results: Results) -> Iterator[Finding]:
        top = ", ".join(labels(self.genes.head(3)))
        if self.settings.circular:
            yield Finding("Differences", f"{self.title}: {top} differ most.", CIRCULAR, self.verdict)
            return
        hits = int((self.genes["fdr"] < LEVEL).sum())
        leaders = f", led by {top}" if hits else ""
        control = "About 5% of these are expected to be false."
        if self.shuffled_hits >= 0:
            control = f"With permuted labels: {self.shuffled_hits:,}."
        statement = f"{self.title}, at {LEVEL:.0%} FDR: {counted(hits, 'gene')}{leaders}."
        yield Finding("Differences", statement, f"{control} {self.model}".strip(), self.verdict)

    def gene_lists(self, cohort: Cohort) -> GeneLists:
        settings, genes = self.settings, identities(cohort.genes, self.genes)
        change = self.genes["log2_fold_change"].where((self.genes["fdr"] < LEVEL) | settings.circular)
        sides = (change > 0, change < 0)[: 1 + self.directional]
        flags = np.array([side & (side.cumsum() <= 5 * RANKED_TOP) for side in sides])
        names = [f"{self.title}: {direction}" for direction in self.directions]
        return GeneLists(
            names.__getitem__, np.full(len(flags), ""), flags, genes, tested=not settings.circular
        )

    def about_gene(self, cohort: Cohort, row: int) -> dict[str, pd.DataFrame]:
        return {"comparison": self.genes[self.genes["gene"] == cohort.genes["gene"].iloc[row]]}

    def tables(self) -> dict[str, pd.DataFrame]:
        if not self.estimates:
            return {"comparison": self.genes}
        coefficients = pd.concat([self.genes[["gene", "symbol"]], self.estimates.named_coefficients], axis=1)
        return {"comparison": self.genes, "estimates": self.full_table, "coefficients": coefficients}

    def summary(self) -> dict[str, Any]:
        changes = self.genes.loc[self.genes["fdr"] < LEVEL, "log2_fold_change"]
        tested, signed = not self.settings.circular, self.directional and not self.settings.circular
        return {
            "contrast": self.title,
            "test": self.test,
            "n_case": self.n_case or None,
            "n_control": self.n_control or None,
            "tested": int(self.genes["p_value"].notna().sum()),
            "changed": len(changes) if tested else None,
            "up": int((changes > 0).sum()) if signed else None,
            "down": int((changes < 0).sum()) if signed else None,
            "shuffled_hits": self.shuffled_hits if self.shuffled_hits >= 0 else None,
            "verdict": self.verdict,
            "accounting": f"{self.accounting} {self.model}".strip(),
            "remarks": list(self.remarks),
        }

    def methods_paragraph(self) -> str:
        settings = self.settings
        if settings.circular:
            how = (
                f"Genes were ordered by the statistic of Exprism's {self.test_title}, and fold "
                f"changes were not shrunk. {CIRCULAR}"
            )
        elif self.test == "deseq2":
            statistic = "Wald" if self.directional else "likelihood ratio"
            outliers = ", with outliers judged by Cook's distance" if self.outliers_judged else ""
            how = (
                "Counts were tested with Exprism's implementation of the DESeq2 method (Love et al. 2014): "
                f"{'' if self.preprocessing else 'median-of-ratios size factors, '}dispersions shrunk "
                f"towards their trend, and {statistic} tests{outliers}. Fold changes were not shrunk. "
                "P-values were adjusted by the Benjamini-Hochberg method after independent filtering on "
                "the mean count."
            )
        else:
            trend = ", with a prior variance that follows the gene's mean" if has_trend(self.units) else ""
            how = (
                f"Expression was taken as {log_label(self.units)}, and tested with Exprism's implementation "
                f"of the moderated {'t' if self.directional else 'F'} test (Smyth 2004){trend}. P-values "
                "were adjusted by the Benjamini-Hochberg method."
            )
        groups = f"Each gene was tested for whether {self.question.sentence}."
        return " ".join(filter(None, [groups, self.accounting, self.model, self.preprocessing, how]))

    def renamed(self, names: Mapping[str, str]) -> Self:
        parts, settings = renamed_parts(self.accounting_parts, names), self.settings.renamed(names)
        accounting = self.question.renamed(names).spoken(parts) or self.accounting
        asked, estimates = (
            self.asked and self.asked.renamed(names),
            self.estimates and self.estimates.renamed(names),
        )
        return replace(
            self,
            settings=settings,
            asked=asked,
            estimates=estimates,
            accounting=accounting,
            accounting_parts=parts,
        )
