"""The realised FDR and the power of each design, with changes planted in random groups of real samples.

python benchmarks/designs.py DATA_DIR [deseq2]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from common import load, report, run

from exprism.analysis.differential import DIFFERENTIAL, DifferentialSettings, pooling

DRAWS = 40
CHANGED = 0.1
"""The share of the genes, among those with 20 reads. Each changes 2- to 8-fold, up or down."""
DRUG = {"by": "treatment", "case": "drug", "control": "vehicle"}


def source(name):
    cohort = load("geuvadis" if name == "cell lines" else "tcga_lusc")
    if name == "cell lines":
        return cohort
    return cohort.select(np.flatnonzero(cohort.samples["group"] == name.removesuffix("s")))


def factorial(n):
    """Four groups of n, in two batches that are not balanced."""
    place = np.arange(4 * n)
    return pd.DataFrame(
        {
            "genotype": np.where(place >= 2 * n, "KO", "WT"),
            "treatment": np.where(place // n % 2, "drug", "vehicle"),
            "batch": np.where(place % 2, "second", "first"),
            "age": np.linspace(20, 70, 4 * n)[place * 7 % (4 * n)],
            "arm": np.array(["a", "b", "c", "d"])[place // n],
        }
    )


def designs(samples):
    """Each has its settings, what the tested change follows, and what other changes follow."""
    drug, knockout = samples["treatment"] == "drug", samples["genotype"] == "KO"
    return {
        "a pair of four groups": ({"by": "arm", "case": "b", "control": "a"}, drug & ~knockout, [knockout]),
        "any difference": ({"by": "arm"}, drug & knockout, []),
        "within a level": (DRUG | {"within": "genotype=KO"}, drug & knockout, [knockout, drug & ~knockout]),
        "interaction": (DRUG | {"interaction": "genotype"}, drug & knockout, [drug, knockout]),
        "slope": ({"by": "age"}, (samples["age"] - 20) / 50, []),
    }


def planted(counts, along, rng):
    """By thinning. `along` runs from 0 to 1."""
    rows = np.flatnonzero((np.median(counts, axis=1) >= 20) & (rng.random(len(counts)) < CHANGED))
    along = np.asarray(along, float)
    lowered = np.where(rng.random((len(rows), 1)) < 0.5, along, 1 - along)
    counts[rows] = rng.binomial(counts[rows], 2 ** -(rng.uniform(1, 3, (len(rows), 1)) * lowered))
    return rows


def thinned(counts, second, rng):
    """To unequal depths, and with a shift in every gene of the second batch."""
    shift = np.minimum(0.5 * rng.lognormal(0, 0.3, (len(counts), 1)), 1)
    depths = rng.uniform(0.25, 1, counts.shape[1])
    return rng.binomial(counts.astype(int), np.where(second, shift, 1) * depths)


def fitted(cohort, counts, samples, settings):
    samples = samples.set_axis([f"s{i}" for i in range(len(samples))])
    cohort = replace(cohort, values=counts.astype(np.float32), samples=samples)
    result = DIFFERENTIAL.fit(cohort, DifferentialSettings(**settings))
    genes = result.genes
    return pd.Index(cohort.genes["gene"]).get_indexer(genes["gene"][genes["fdr"] < 0.05]), bool(result.apart)


def measure(title, draw):
    """With next to no power a draw's FDR is 0 or 1, which takes more draws to resolve."""
    rng, rows = np.random.default_rng(0), []
    while len(rows) < DRAWS or (
        len(rows) < 10 * DRAWS and np.std(rows, axis=0)[0] > 0.015 * len(rows) ** 0.5
    ):
        (found, apart), truth = draw(rng)
        true = np.isin(found, truth).sum()
        rows.append(((len(found) - true) / max(len(found), 1), true / len(truth), apart))
    fdr, power, apart = np.mean(rows, axis=0)
    error = np.std(rows, axis=0, ddof=1)[0] / len(rows) ** 0.5
    measured = f"FDR {fdr:.1%} ± {error:.1%}, power {power:.0%}, other groups left out in {apart:.0%}"
    report(title, measured, "FDR 7%", fdr <= 0.07)


def unpaired(name, n, test):
    cohort, samples = source(name), factorial(n)
    for title, (settings, tested, others) in designs(samples).items():

        def draw(rng, settings=settings, tested=tested, others=others):
            chosen = rng.choice(cohort.n_samples, len(samples), replace=False)
            counts = thinned(cohort.values[:, chosen], samples["batch"] == "second", rng)
            for other in others:
                planted(counts, other, rng)
            truth = planted(counts, tested, rng)
            return fitted(cohort, counts, samples, settings | {"test": test}), truth

        measure(f"{test}, {name}, {4 * n} samples, {title}", draw)


def paired(n, test):
    """Real tumours with their normals. The patients' genotypes are random, and so, for the plain paired test,
    is which of a patient's two samples had the drug."""
    cohort = load("tcga_lusc")
    table = cohort.samples.assign(place=range(cohort.n_samples))
    pairs = table.pivot_table("place", "patient", "group").dropna().to_numpy(int)
    samples = factorial(n).drop(columns="batch")
    samples["patient"] = [f"p{i % n + n * (i >= 2 * n)}" for i in range(4 * n)]
    drug, knockout = samples["treatment"] == "drug", samples["genotype"] == "KO"
    for title, interaction in (("paired", ""), ("paired, interaction", "genotype")):

        def draw(rng, interaction=interaction):
            own = rng.choice(pairs, 2 * n, replace=False)
            own = own if interaction else rng.permuted(own, axis=1)
            counts = thinned(cohort.values[:, np.r_[own[:n].T.ravel(), own[n:].T.ravel()]], False, rng)
            truth = planted(counts, drug & knockout if interaction else drug, rng)
            return fitted(cohort, counts, samples, DRUG | {"interaction": interaction, "test": test}), truth

        measure(f"{test}, {2 * n} patients, {title}", draw)


def unlike_groups(name, variable, own, other):
    """Two random groups of 3 samples of one kind, beside 30 of another."""
    cohort, arms = load(name), pd.DataFrame({"arm": ["a"] * 3 + ["b"] * 3 + ["other"] * 30})
    kinds = [np.flatnonzero(cohort.samples[variable] == kind) for kind in (own, other)]
    alike = pooling._alike
    for title, check in (("checked", alike), ("pooled regardless", lambda *plans: True)):
        pooling._alike, rng, hits = check, np.random.default_rng(0), []
        for _ in range(DRAWS):
            chosen = np.r_[rng.choice(kinds[0], 6, replace=False), rng.choice(kinds[1], 30, replace=False)]
            settings = {"by": "arm", "case": "b", "control": "a"}
            hits.append(len(fitted(cohort, cohort.values[:, chosen], arms, settings)[0]))
        report(
            f"{own} beside {other}, {title}",
            f"hits in {np.count_nonzero(hits)} of {DRAWS}, median {np.median(hits):g}",
        )
    pooling._alike = alike


def main():
    test = sys.argv[2] if sys.argv[2:] else "moderated"
    for name, n in (("cell lines", 3), ("normals", 3), ("tumours", 3), ("tumours", 10)):
        unpaired(name, n, test)
    for n in (3, 10):
        paired(n, test)
    if test == "moderated":
        unlike_groups("tcga_lusc", "group", "tumour", "normal")
        unlike_groups("multitissue", "tissue", "liver", "thyroid")


if __name__ == "__main__":
    run(main)
