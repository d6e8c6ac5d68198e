"""How many latent features replicate between two cohorts that are swept apart, on their common genes.

A feature's list is its 50 genes of highest weight, and is dropped if it shares 20 with an earlier one. Two
lists replicate if each is the other's best match and they share 15.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from common import load, report, run

from exprism.analysis.core import Array, Cohort
from exprism.analysis.genes.identifiers import labels, match
from exprism.analysis.sweep import Spec, SweepSettings, fit
from exprism.analysis.sweep.model import Models


def pairs() -> Iterator[tuple[str, Cohort, Cohort]]:
    colon = load("colon")
    halves = np.array_split(np.random.default_rng(0).permutation(colon.n_samples), 2)
    yield "Halves of colon", *(colon.select(np.sort(half)) for half in halves)
    lungs = (load(name) for name in ("tcga_luad", "tcga_lusc"))
    tumours = (each.select(np.flatnonzero(each.samples["group"] == "tumour")) for each in lungs)
    yield "tcga_luad and tcga_lusc tumours", *on_common_genes(*tumours)
    yield "glioma_phillips and tcga_gbm", *on_common_genes(load("glioma_phillips"), load("tcga_gbm"))


def on_common_genes(first: Cohort, second: Cohort) -> list[Cohort]:
    theirs = match(first.genes, second.genes)
    rows = np.flatnonzero(theirs >= 0), theirs[theirs >= 0]
    return [
        replace(each, values=each.values[own], genes=first.genes.iloc[rows[0]].reset_index(drop=True))
        for each, own in zip((first, second), rows, strict=True)
    ]


def gene_lists(weights: Array, genes: pd.DataFrame) -> list[set[str]]:
    lists: list[set[str]] = []
    for top in map(set, labels(genes).to_numpy()[np.argsort(-weights.astype(float), axis=1)[:, :50]]):
        if all(len(top & earlier) < 20 for earlier in lists):
            lists.append(top)
    return lists


def lists_of(cohort: Cohort) -> dict[str, list[set[str]]]:
    sweep = fit(cohort, SweepSettings())
    ica = Spec("ica", max(k for k in sweep.sizes if k <= 50))
    genes, samples = (
        Models(cohort, SweepSettings(ica=each), sweep.design, None) for each in ("genes", "samples")
    )
    weights = {
        "ICA of gene weights": genes.get(ica).weights,
        "ICA of samples": samples.get(ica).weights,
        "NMF of the suggested size": genes.get(sweep.usual_model).weights,
        "Features that recur in the preview": sweep.recurring.weights,
    }
    return {name: gene_lists(each, sweep.design.genes) for name, each in weights.items()}


def replicated(first: list[set[str]], second: list[set[str]]) -> int:
    shared = np.array([[len(a & b) for b in second] for a in first])
    return sum(shared[i, j] >= 15 and shared[:, j].argmax() == i for i, j in enumerate(shared.argmax(axis=1)))


def main() -> None:
    for title, *cohorts in pairs():
        first, second = map(lists_of, cohorts)
        print(f"\n{title}")
        for name in first:
            report(
                name, f"{replicated(first[name], second[name])} of {len(first[name])}, {len(second[name])}"
            )
    print()
    rng = np.random.default_rng(5)
    for name, size in (("colon", 24), ("glioma_phillips", 100)):
        cohort = load(name).select(np.arange(size))
        shuffled = replace(cohort, values=rng.permuted(cohort.values, axis=1))
        real, null = (len(fit(each, SweepSettings()).recurring.table) for each in (cohort, shuffled))
        report(f"Features that recur in {size} samples of {name}", f"{real}; with genes shuffled {null}")


if __name__ == "__main__":
    run(main)
