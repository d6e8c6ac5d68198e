"""Batch correction: how well it recovers real samples, and what it makes up between like groups.

    python benchmarks/batch.py DATA_DIR [recovery studies null speed]    (recovery and studies need R's sva)

"limma" keeps the variable in every gene's model, and "nothing kept" in none.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import load, report, run, run_r, timed
from false_findings import cohort_of, drawn, planted

from exprism.analysis import som
from exprism.analysis.core import variables
from exprism.analysis.core.contrast import Contrast
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.method import silent
from exprism.analysis.overview.components import most_variable, scores_and_shares
from exprism.analysis.preprocess.batch_correction import batch_shifts, corrected
from exprism.analysis.preprocess.batch_design import BatchDesign
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.preprocess.gene_filter import usable_rows
from exprism.analysis.programmes import PROGRAMMES, traits
from exprism.analysis.stats.association import association_table
from exprism.analysis.subtypes import SUBTYPES

COMBAT = """
samples <- read.csv("samples.csv")
logs <- matrix(readBin("logs", "double", 1e9), ncol = nrow(samples), byrow = TRUE)
done <- suppressMessages(sva::ComBat(logs, samples$batch, model.matrix(~kept, samples)))
writeBin(as.vector(t(done)), "done")
"""
DRAWS = 40


def by_limma(cohort, batch, keep):
    design, logs = BatchDesign.of(cohort.samples, batch, [keep]), log_expression(cohort)
    values = (logs - batch_shifts(logs, design, np.ones((len(logs), 1), bool))).astype(np.float32)
    return replace(corrected(cohort, batch), values=values)


def by_combat(cohort, batch, keep):
    logs, rows = log_expression(cohort), usable_rows(cohort)
    with tempfile.TemporaryDirectory() as name:
        cohort.samples[[batch, keep]].set_axis(["batch", "kept"], axis=1).to_csv(Path(name, "samples.csv"))
        logs[rows].astype(float).tofile(Path(name, "logs"))
        run_r(COMBAT, Path(name))
        logs[rows] = np.fromfile(Path(name, "done")).reshape(len(rows), -1)
    return replace(corrected(cohort, batch), values=logs)


WAYS = {
    "uncorrected": lambda cohort, batch, keep: cohort,
    "nothing kept": lambda cohort, batch, keep: corrected(cohort, batch),
    "limma": by_limma,
    "ComBat": by_combat,
    "Exprism": lambda cohort, batch, keep: corrected(cohort, batch, [keep]),
}


def unbalanced(n, share, rng, changed=False):
    """Tumours in two batches that hold this share of one group each, with and without the batch's effect."""
    counts, case = drawn(n, rng), np.arange(n) % 2 == 1
    second = case == (np.arange(n) < share * n)
    counts, rows = planted(counts, case, rng) if changed else (counts, None)
    lowered = second ^ (rng.random((len(counts), 1)) < 0.5)
    shifted = rng.binomial(counts, 2 ** -(rng.uniform(0, 1, (len(counts), 1)) * lowered) / (1 + second))
    table = {"group": np.where(case, "b", "a"), "batch": np.where(second, "y", "x")}
    return cohort_of(shifted, **table), cohort_of(counts, **table), case, rows


def difference(logs, case):
    return logs[:, case].mean(axis=1) - logs[:, ~case].mean(axis=1)


def recovery():
    """1,000 genes are halved in one group. The truth is the same samples without the batch."""
    for n, share in ((12, 5 / 6), (60, 0.5), (60, 0.8), (200, 0.8)):
        rng, found = np.random.default_rng(0), {name: [] for name in WAYS}
        for _ in range(3):
            cohort, clean, case, changed = unbalanced(n, share, rng, True)
            rows = np.flatnonzero(np.median(clean.values, axis=1) >= 100)
            truth, real = log_expression(clean, rows), np.isin(rows, changed)
            signs = np.zeros(cohort.n_genes)
            signs[changed] = np.where(np.arange(len(changed)) % 2, 1, -1)
            for name, way in WAYS.items():
                logs = log_expression(way(cohort, "batch", "group"), rows)
                kept = [(difference(each, case) * signs[rows])[real].mean() for each in (logs, truth)]
                noise = [difference(each, case)[~real].std() for each in (logs, truth)]
                error = np.sqrt((logs - truth).var(axis=1).mean())
                found[name].append((error, kept[0] / kept[1], noise[0] / noise[1]))
        for name, (error, kept, noise) in ((name, np.mean(own, axis=0)) for name, own in found.items()):
            measured = f"error {error:.3f}, effect kept {kept:.0%}, null differences {noise:.2f} times"
            report(f"{n} samples, {share:.0%} of a group in a batch: {name}", measured)


def components(cohort, count):
    logs = log_expression(cohort, usable_rows(cohort))
    return scores_and_shares(logs[most_variable(logs, 2000)], count, 0)[0]


def studies():
    """Kidney, bladder and uterus were sequenced by both GTEx and TCGA."""
    cohort = load("multitissue")
    tissue, study = (cohort.samples[name].to_numpy() for name in ("tissue", "study"))
    for name, way in WAYS.items():
        scores = components(way(cohort, "study", "tissue"), 30)
        centres = pd.DataFrame(scores).groupby([tissue, study]).mean()
        gaps = [np.linalg.norm(np.diff(centres.loc[t], axis=0)) for t in ("bladder", "kidney", "uterus")]
        nearest = np.square(scores[:, None] - scores).sum(axis=2).argsort(axis=1)[:, 1:11]
        apart = np.linalg.norm(centres.loc["salivary"].mean() - centres.loc["liver"].mean())
        measured = f"studies {np.mean(gaps):.1f} apart, salivary and liver {apart:.0f}, "
        report(
            f"multitissue: {name}",
            measured + f"neighbours of one tissue {(tissue[nearest] == tissue[:, None]).mean():.1%}",
        )


def false_findings(cohort, case):
    group = cohort.samples["group"].reset_index(drop=True)
    pcs = [
        pd.Series(each, name=variables.derived_name(str(i))) for i, each in enumerate(components(cohort, 6).T)
    ]
    scores = PROGRAMMES.fit(cohort, PROGRAMMES.settings(), silent).scores
    trained = som.SOM.fit(cohort, som.SomSettings(grid=20), silent)
    portrait = som.difference_portrait(trained.metagenes, Contrast.of(cohort.samples, case, ~case, "group"))
    subtypes = SUBTYPES.fit(cohort, SUBTYPES.settings(), silent)
    return {
        "subtypes": subtypes.k > 1 and "group" in subtypes.closest_variable(cohort),
        "components": (association_table([(group, pc) for pc in pcs])["fdr"] < LEVEL).any(),
        "programmes": (traits.with_variable(scores, cohort.samples, "group")["fdr"] < LEVEL).any(),
        "portraits": (portrait.p_value < LEVEL).any(),
    }


def null():
    """Random groups of tumours at unequal depth, and a batch that shifts every gene."""
    for n, share in ((60, 0.9), (60, 0.8)):
        rng, found = np.random.default_rng(0), {"limma": [], "Exprism": []}
        for _ in range(DRAWS):
            cohort, _, case, _ = unbalanced(n, share, rng)
            for name, own in found.items():
                own.append(false_findings(WAYS[name](cohort, "batch", "group"), case))
        for name, own in found.items():
            measured = ", ".join(f"{what} {hits}" for what, hits in pd.DataFrame(own).sum().items())
            report(f"Of {DRAWS} null draws of {n}, {share:.0%} of a group in a batch: {name}", measured)


def speed():
    cohort = load("multitissue")
    _, seconds = timed(lambda: corrected(cohort, "study", ["tissue"]), 3)
    report("Correcting multitissue", f"{seconds:.1f} s")


def main():
    for part in sys.argv[2:] or ("recovery", "studies", "null", "speed"):
        globals()[part]()


if __name__ == "__main__":
    run(main)
