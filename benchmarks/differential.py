"""Exprism's DESeq2 against R's on TCGA lung squamous carcinoma, and the time that larger jobs take.

python benchmarks/differential.py DATA_DIR    (needs Rscript with DESeq2)
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import load, report, run, run_r, timed

from exprism.analysis.core import Cohort
from exprism.analysis.differential import DIFFERENTIAL, DifferentialSettings, two_group_test
from exprism.analysis.method import silent

R_SCRIPT = """
suppressMessages(library(DESeq2))
counts <- as.matrix(read.csv("counts.csv"))
samples <- read.csv("samples.csv", stringsAsFactors = TRUE)
data <- DESeqDataSetFromMatrix(counts, samples, ~group)
time <- system.time(found <- results(data <- DESeq(data, quiet = TRUE), alpha = 0.05))
found$unsettled <- mcols(data)$betaIter >= 100
found$replaced <- mcols(data)$replace
write.csv(found, "found.csv", row.names = FALSE)
cat(time[["user.self"]] + time[["sys.self"]])
"""


def in_r(cohort: Cohort) -> tuple[pd.DataFrame, float]:
    """R's table, and the CPU seconds of the test alone."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pd.DataFrame(cohort.values.astype(int)).to_csv(folder / "counts.csv", index=False)
        cohort.samples[["group"]].to_csv(folder / "samples.csv", index=False)
        seconds = run_r(R_SCRIPT, folder)
        return pd.read_csv(folder / "found.csv"), float(seconds)


def against_r(cohort: Cohort) -> None:
    group = cohort.samples["group"].to_numpy()
    normals = np.flatnonzero(group == "normal")
    tumours = np.random.default_rng(0).choice(np.flatnonzero(group == "tumour"), len(normals), replace=False)
    cohort = cohort.select(np.concatenate([normals, tumours]))
    is_tumour = np.arange(cohort.n_samples) >= len(normals)
    ours, seconds = timed(lambda: two_group_test(cohort, is_tumour, ~is_tumour))
    theirs, r_seconds = in_r(cohort)

    best = ours["statistic"].abs().nlargest(100).index
    shared = len(best.intersection(theirs["stat"].abs().nlargest(100).index))
    report(f"{cohort.n_genes:,} x {cohort.n_samples}: R's top 100 shared", str(shared), "98", shared >= 98)
    hits, r_hits = ours["fdr"] < 0.05, theirs["padj"] < 0.05
    report("Under 5% FDR: ours / R / both", f"{hits.sum():,} / {r_hits.sum():,} / {(hits & r_hits).sum():,}")
    gaps = (ours["log2_fold_change"] - theirs["log2FoldChange"]).abs()
    report("Log2 fold change off R's: median / largest", f"{gaps.median():.1g} / {gaps.max():.2g}")
    unsettled, replaced = (theirs[name][gaps > 0.01].astype(bool) for name in ("unsettled", "replaced"))
    causes = f"{len(unsettled)} / {unsettled.sum()} / {(replaced & ~unsettled).sum()}"
    report("Genes off by over 0.01 / at R's last iteration / else with a count replaced", causes)
    report("Genes with a p-value in only one", str((ours["p_value"].isna() != theirs["pvalue"].isna()).sum()))
    report("CPU seconds: ours / R", f"{seconds:.1f} / {r_seconds:.1f} ({r_seconds / seconds:.1f} times)")


def whole_cohort(cohort: Cohort, pairing: str) -> None:
    settings = DifferentialSettings(
        by="group", case="tumour", control="normal", pairing=pairing, test="deseq2"
    )
    result, seconds = timed(lambda: DIFFERENTIAL.fit(cohort, settings, silent))
    figures = result.summary()
    report(
        f"{result.n_case} against {result.n_control}, {pairing}",
        f"{seconds:.0f} s; {figures['tested']:,} tested, {figures['up'] + figures['down']:,} under 5% FDR; "
        f"shuffled: {figures['shuffled_hits']}",
    )


def main() -> None:
    cohort = load("tcga_lusc")
    against_r(cohort)
    whole_cohort(cohort, "unpaired")
    whole_cohort(cohort, "paired")


if __name__ == "__main__":
    run(main)
