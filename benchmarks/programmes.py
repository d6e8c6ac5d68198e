"""Programmes: how many replicate between cohorts, beside WGCNA's modules; the nulls; and the time.

    python benchmarks/programmes.py DATA_DIR [replication] [nulls] [time] [names]

WGCNA is run if R has it (Debian: r-cran-wgcna).
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import load, report, run, run_r, timed

from exprism.analysis.core import Cohort
from exprism.analysis.core.design import StudyDesign, declare
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.genes.naming import names_of
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.preprocess.gene_filter import usable_rows
from exprism.analysis.programmes import Programmes, ProgrammeSettings, traits
from exprism.analysis.programmes.fit import fit
from exprism.analysis.stats.pca import principal_components

WGCNA = """
suppressMessages(library(WGCNA))
x <- t(as.matrix(read.csv("logs.csv", row.names = 1)))
net <- blockwiseModules(x, power = 12, networkType = "signed", maxBlockSize = 5000, numericLabels = TRUE)
for (m in setdiff(unique(net$colors), 0)) {
  own <- x[, net$colors == m]
  kme <- cor(own, net$MEs[[paste0("ME", m)]])[, 1]
  cat("module", head(names(sort(kme, decreasing = TRUE)), 50), "\\n")
}
"""


def found(cohort: Cohort, seed: int = 0) -> Programmes:
    return fit(cohort, ProgrammeSettings(seed=seed))


def tumours(name: str) -> Cohort:
    return load(name).select(np.flatnonzero(load(name).samples["group"] == "tumour"))


def halves(cohort: Cohort, seed: int) -> list[Cohort]:
    return [
        cohort.select(own)
        for own in np.array_split(np.random.default_rng(seed).permutation(cohort.n_samples), 2)
    ]


def on_common_genes(*cohorts: Cohort) -> list[Cohort]:
    common = set.intersection(*(set(each.genes["symbol"]) for each in cohorts)) - {""}
    kept = [each.genes["symbol"].isin(common) & ~each.genes["symbol"].duplicated() for each in cohorts]
    return [
        replace(each, values=each.values[own], genes=each.genes[own].reset_index(drop=True))
        for each, own in zip(cohorts, kept, strict=True)
    ]


def our_lists(cohort: Cohort, seed: int) -> list[set[str]]:
    genes = found(cohort, seed).gene_table
    return [set(labels(own)) for _, own in genes.groupby("programme", sort=False)]


def variable_logs(cohort: Cohort, count: int) -> pd.DataFrame:
    logs = pd.DataFrame(complete_logs(cohort, rows := usable_rows(cohort)), rows)
    return logs.loc[logs.std(axis=1).nlargest(count).index]


def wgcna_lists(cohort: Cohort) -> list[set[str]]:
    logs = variable_logs(cohort, 5000)
    with tempfile.TemporaryDirectory() as folder:
        logs.to_csv(Path(folder, "logs.csv"))
        lines = run_r(WGCNA, Path(folder)).splitlines()
    rows = [list(map(int, line.split()[1:])) for line in lines if line.startswith("module ")]
    return [set(labels(cohort.genes.iloc[own])) for own in rows]


def replicated(first: list[set[str]], second: list[set[str]]) -> tuple[int, int, int]:
    """Mutual best matches that share 15 genes, after dropping lists that share 20 with an earlier one."""

    def distinct(lists: list[set[str]]) -> list[set[str]]:
        kept: list[set[str]] = []
        for own in lists:
            kept += [own] * all(len(own & other) < 20 for other in kept)
        return kept

    shared = np.array([[len(a & b) for b in distinct(second)] for a in distinct(first)])
    pairs = sum(
        shared[i, j] >= 15 and shared[:, j].argmax() == i for i, j in enumerate(shared.argmax(axis=1))
    )
    return int(pairs), *shared.shape


def replication() -> None:
    lung = on_common_genes(tumours("tcga_luad"), tumours("tcga_lusc"))
    targets = {
        "colon halves": (halves(load("colon"), 0), 22, 0.6),
        "tcga_luad, tcga_lusc": (lung, 22, 0.4),
        "glioma_phillips, tcga_gbm": (on_common_genes(load("glioma_phillips"), load("tcga_gbm")), 10, 0.4),
    }
    has_wgcna = not subprocess.run("Rscript -e 'library(WGCNA)'", shell=True, capture_output=True).returncode
    for name, (pair, least, share) in targets.items():
        for seed in range(5 if "glioma" in name else 1):
            pairs, *totals = replicated(*(our_lists(each, seed) for each in pair))
            own = pairs / np.mean(totals)
            measured = f"{pairs} of {totals[0]}, {totals[1]} ({own:.0%})"
            report(
                f"Replicated: {name}, seed {seed}",
                measured,
                f"{least}, {share:.0%}",
                pairs >= least and own >= share,
            )
        if has_wgcna:
            report(
                "  WGCNA, signed, power 12, 5,000 genes",
                "{} of {}, {}".format(*replicated(*map(wgcna_lists, pair))),
            )
    others = {
        "other colon halves": halves(load("colon"), 7),
        "tcga_lusc halves": halves(tumours("tcga_lusc"), 0),
        "glioma_freije, tcga_gbm": on_common_genes(load("glioma_freije"), load("tcga_gbm")),
    }
    for name, pair in others.items():
        report(
            f"Replicated: {name}", "{} of {}, {}".format(*replicated(*(our_lists(each, 0) for each in pair)))
        )


def nulls() -> None:
    rng = np.random.default_rng(0)
    for name in ("colon", "glioma_phillips", "tcga_gbm", "geuvadis"):
        shuffled = replace(load(name), values=rng.permuted(load(name).values, axis=1))
        report(
            f"Programmes in shuffled genes: {name}",
            str(count := len(found(shuffled).programmes)),
            "0",
            not count,
        )
    for name in ("colon", "tcga_gbm"):
        logs = variable_logs(load(name), 10_000)
        loadings = principal_components(logs.sub(logs.mean(axis=1), axis=0).to_numpy(), 40, 0)[0]
        tops = np.argsort(-(rng.standard_normal((500, 40)) @ loadings.T), axis=1)[:, :50]
        named = (names_of(list(tops), load(name).genes.iloc[logs.index])["kind"] != "").mean()
        report(f"Names on random mixtures of 40 principal components: {name}", f"{named:.1%}")
    false_links(rng)


def false_links(rng: np.random.Generator, draws: int = 1000) -> None:
    """Random groups of real patients, a fifth of them sampled twice, and mostly in one of two batches."""
    cohort = tumours("tcga_luad")
    scores, patients = found(cohort).scores, traits.usual_patients(cohort.samples)[0]
    for size, share in ((6, 0.5), (30, 0.5), (400, 0.5), (400, 0.02)):
        hits = []
        for _ in range(draws):
            people = rng.choice(cohort.n_samples, size, replace=False)
            batch = rng.integers(2, size=size) * (size > 6)
            case = np.argsort(np.argsort(-rng.random(size) - 0.3 * batch)) < share * size
            rows = np.r_[np.arange(size), np.arange(size // 5)]
            table = pd.DataFrame({"patient": people, "batch": batch, "group": case}).iloc[rows].astype(str)
            table = declare(
                table.reset_index(drop=True), StudyDesign(roles={"patient": "patient", "batch": "batch"})
            )
            tests = traits.with_variable(scores[:, people[rows]] + batch[rows], table, "group")
            hits.append((tests["fdr"] <= LEVEL).any())
        report(f"Any link with a random group: {size * share:.0f} of {size} patients", f"{np.mean(hits):.1%}")
    shuffled = (
        traits.with_survival(scores[:, rng.permutation(scores.shape[1])], patients) for _ in range(100)
    )
    report(
        "Any link with shuffled survival",
        f"{np.mean([(each['fdr'] <= LEVEL).any() for each in shuffled]):.1%}",
    )


def time() -> None:
    cohort, rng = load("tcga_lusc"), np.random.default_rng(0)
    seconds = timed(lambda: found(cohort).trait_tables(cohort))[1]
    report("Programmes and their links, 550 samples", f"{seconds:.1f} CPU s", "10 s", seconds <= 10)
    values = np.hstack([rng.poisson(cohort.values).astype(np.float32) for _ in range(10)])
    samples = pd.concat([cohort.samples.drop(columns="patient")] * 10, ignore_index=True).rename(index=str)
    large = replace(cohort, values=values, samples=samples)
    seconds = timed(lambda: found(large).trait_tables(large))[1]
    report("The same, resampled to 5,500", f"{seconds:.1f} CPU s", "100 s", seconds <= 100)


def names() -> None:
    for name in ("colon", "tcga_luad", "tcga_lusc", "tcga_gbm", "glioma_phillips", "glioma_freije"):
        result = found(load(name))
        print(f"\n{name}: {result.summary()}")
        for row, genes in zip(result.programmes.itertuples(), result.top_genes(8), strict=True):
            print(f"  {row.name}: {genes}" if row.kind else f"  - {genes}")


def main() -> None:
    for part in (replication, nulls, time, names):
        if part.__name__ in (sys.argv[2:] or ["replication", "nulls", "time"]):
            part()


if __name__ == "__main__":
    run(main)
