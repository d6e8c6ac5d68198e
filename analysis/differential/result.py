"""What a two-group comparison yields."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias

import pandas as pd

from exprism.analysis.differential.fdr import LEVEL
from exprism.analysis.differential.settings import DifferentialSettings
from exprism.analysis.method import Result
from exprism.analysis.preprocess.expression import log_label
from exprism.analysis.units import Units
from exprism.analysis.variables import CIRCULAR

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
    accounting: str
    """Says what became of every sample of the cohort."""
    remarks: tuple[str, ...]
    genes: pd.DataFrame
    """gene, symbol and `COLUMNS`, the best first. The mean is of normalised counts, or of log expression."""
    shuffled_hits: int
    """The genes under 5% FDR with the labels shuffled once, or -1 where that was not done."""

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
            "accounting": self.accounting,
            "remarks": list(self.remarks),
        }

    def methods_paragraph(self) -> str:
        settings = self.settings
        adjusted = f", adjusting for {', '.join(settings.covariates)}" if settings.covariates else ""
        if settings.circular:
            how = (
                f"Genes were ordered by the statistic of Exprism's {TEST_TITLES[self.test]}, and fold "
                f"changes were not shrunk. {CIRCULAR}"
            )
        elif self.test == "deseq2":
            how = (
                "Counts were tested with Exprism's implementation of the DESeq2 method (Love et al. 2014): "
                "median-of-ratios size factors, dispersions shrunk towards their trend, and Wald tests, with "
                "outliers judged by Cook's distance. Fold changes were not shrunk. P-values were adjusted by "
                "the Benjamini-Hochberg method after independent filtering on the mean count."
            )
        else:
            trend = ", with a prior variance that follows the gene's mean" if has_trend(self.units) else ""
            how = (
                f"Expression was taken as {log_label(self.units)}, and tested with Exprism's implementation "
                f"of the moderated t test (Smyth 2004){trend}. P-values were adjusted by the "
                "Benjamini-Hochberg method."
            )
        return (
            f"Samples were compared by {settings.by}: {settings.case} (n = {self.n_case:,}) against "
            f"{settings.control} (n = {self.n_control:,}){adjusted}. "
            + f"{self.preprocessing} {how}".lstrip()
        )

    def renamed(self, names: Mapping[str, str]) -> Self:
        old, new = (
            f"{self.n_case:,} {each.case} against {self.n_control:,} {each.control}."
            for each in (self.settings, self.settings.renamed(names))
        )
        return replace(
            self, settings=self.settings.renamed(names), accounting=self.accounting.replace(old, new)
        )
