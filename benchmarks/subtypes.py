"""Subtypes: known groups found, none where there are none, the confidence, and the cost.

usage: python benchmarks/subtypes.py DATA_DIR [known] [clouds] [traps] [confidence] [cost]
"""

import sys
import tracemalloc
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from common import load, report, run, timed
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score

from exprism.analysis.core import Array, Cohort, Normalisation, Units
from exprism.analysis.method import silent
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.preprocess.gene_filter import usable_rows
from exprism.analysis.subtypes import SUBTYPES, Subtypes, SubtypeSettings

FOUR = "tissue in ['liver', 'lung', 'kidney', 'thyroid']"
CLOUD_GENES = 5000


def fit(cohort: Cohort, **settings: int) -> Subtypes:
    return SUBTYPES.fit(cohort, SubtypeSettings(**settings), silent)


def part(name: str, query: str) -> Cohort:
    return load(name).select(np.flatnonzero(load(name).samples.eval(query)))


def agreement(found: Subtypes, labels: pd.Series) -> float:
    known = labels.notna().to_numpy()
    return float(adjusted_rand_score(labels[known], found.groups.codes[known]))


def known() -> None:
    four = part("multitissue", FOUR)
    fits = [fit(four, seed=seed) for seed in range(5)]
    worst = min(agreement(each, four.samples["tissue"]) for each in fits)
    measured = f"k = {[each.k for each in fits]}, least ARI {worst:.3f}"
    report("liver, lung, kidney and thyroid, 5 seeds", measured, "0.95", worst >= 0.95)
    cohorts = [
        ("12 tissues", load("multitissue"), "tissue"),
        *((f"{name}, with normals", load(name), "group") for name in ("tcga_luad", "tcga_lusc")),
        *(
            (f"{name} tumours", part(name, "group == 'tumour'"), "subtype")
            for name in ("tcga_luad", "tcga_lusc")
        ),
        *(
            (name, load(name), "subtype")
            for name in ("colon", "tcga_gbm", "glioma_phillips", "glioma_freije")
        ),
    ]
    for title, cohort, variable in cohorts:
        found, labels = fit(cohort), cohort.samples[variable]
        told = agreement(found.with_k(labels.nunique()), labels)
        measured = f"k = {found.k}, ARI {agreement(found, labels):.2f}; at k = {labels.nunique()}, {told:.2f}"
        report(f"{title}: {cohort.n_samples} samples", measured)


@cache
def covariance_root(name: str) -> tuple[Array, Array, pd.DataFrame]:
    cohort = part("multitissue", FOUR) if name == "four tissues" else load(name)
    logs = complete_logs(cohort, rows := usable_rows(cohort))
    top = np.argsort(-logs.var(axis=1))[:CLOUD_GENES]
    mean = logs[top].mean(axis=1, keepdims=True)
    genes = cohort.genes.iloc[rows[top]].reset_index(drop=True)
    return mean, (logs[top] - mean) / np.sqrt(cohort.n_samples - 1), genes


def cloud(n: int, rng: np.random.Generator, name: str = "colon") -> Array:
    root = covariance_root(name)[1]
    return root @ rng.standard_normal((root.shape[1], n), np.float32)


def as_cohort(centred: Array, name: str = "colon", **variables: Array) -> Cohort:
    mean, _, genes = covariance_root(name)
    samples = pd.DataFrame(variables, [f"S{i}" for i in range(centred.shape[1])])
    return Cohort((mean + centred).astype(np.float32), genes, samples, Units.LOG, Normalisation.NONE)


def tally(
    title: str, draw: Callable[[np.random.Generator], Cohort], draws: int, target: bool = False
) -> None:
    fits = [fit(draw(np.random.default_rng([1, i])), seed=i) for i in range(draws)]
    ks = Counter(each.k for each in fits)
    measured = f"k = 1 in {ks[1]} of {draws}; p ≤ 0.01 in {sum(each.p_value <= 0.01 for each in fits)}"
    if ks[1] < draws:
        measured += f"; warned in {sum(bool(each.confounders) for each in fits)}"
    report(title, measured, "95%" * target, ks[1] >= 0.95 * draws)


def clouds() -> None:
    def draw(n: int, name: str, rng: np.random.Generator) -> Cohort:
        return as_cohort(cloud(n, rng, name), name)

    for name, n, draws in (
        ("colon", 10, 100),
        ("colon", 30, 60),
        ("colon", 100, 40),
        ("colon", 400, 20),
        ("four tissues", 30, 40),
        ("four tissues", 100, 20),
    ):
        tally(f"one normal cloud of {n}, covariance of {name}", partial(draw, n, name), draws, target=True)


def thinned(cohort: Cohort, shares: Array | float, rng: np.random.Generator) -> Cohort:
    values = rng.binomial(cohort.values.astype(int), shares).astype(np.float32)
    return replace(
        cohort, values=values, samples=pd.DataFrame(index=[f"S{i}" for i in range(values.shape[1])])
    )


def traps() -> None:
    lung, root = part("multitissue", "tissue == 'lung'"), covariance_root("colon")[1]
    axes, sizes, _ = np.linalg.svd(root, full_matrices=False)
    strong = axes[:, [3]] * sizes[0]

    def biopsies(declared: bool, rng: np.random.Generator) -> Cohort:
        values = np.sqrt(0.7) * np.repeat(cloud(12, rng), 6, axis=1) + np.sqrt(0.3) * cloud(72, rng)
        return as_cohort(values, **({"patient": np.repeat(list("ABCDEFGHIJKL"), 6)} if declared else {}))

    def strays(rng: np.random.Generator) -> Cohort:
        values = cloud(60, rng)
        values[:, :4] += rng.normal(0, 4, (len(values), 1)) + rng.normal(0, 2, (len(values), 4))
        return as_cohort(values)

    def gaps(rng: np.random.Generator) -> Cohort:
        values = cloud(60, rng)
        return as_cohort(np.where(rng.random(values.shape) < rng.uniform(0, 0.25, 60), np.nan, values))

    cases: dict[str, Callable[[np.random.Generator], Cohort]] = {
        "12 patients x 6 biopsies, patient declared": partial(biopsies, True),
        "12 patients x 6 biopsies, not declared": partial(biopsies, False),
        "10 lungs x 6 lanes, not declared": lambda rng: thinned(
            lung.select(np.repeat(rng.permutation(lung.n_samples)[:10], 6)), 0.1, rng
        ),
        "59 lungs, depths over a 100-fold range": lambda rng: thinned(
            lung, 10 ** rng.uniform(-2, 0, 59), rng
        ),
        "59 lungs, half at 0.1% of their depth": lambda rng: thinned(lung, rng.choice([1e-3, 1], 59), rng),
        "4 like outliers among 60": strays,
        "60 samples, each up to 25% missing": gaps,
        "heavy tails (t, 5 df), 100 samples": lambda rng: as_cohort(
            cloud(100, rng) / np.sqrt(rng.chisquare(5, 100) / 5)
        ),
        "a strong even gradient, 150 samples": lambda rng: as_cohort(
            cloud(150, rng) + strong * rng.uniform(-5, 5, 150)
        ),
        "a strong skewed gradient, 150 samples": lambda rng: as_cohort(
            cloud(150, rng) + strong * rng.exponential(2, 150)
        ),
    }
    for title, draw in cases.items():
        tally(title, draw, 10)


def confidence() -> None:
    """Each half is clustered apart. A sample agrees if the other half's nearest centroid is its subtype."""
    rows = []
    for cohort, k in ((load("colon"), 6), (part("tcga_lusc", "group == 'tumour'"), 4)):
        logs = complete_logs(cohort, usable_rows(cohort))
        logs = logs[np.argsort(-logs.var(axis=1))[:2000]].T
        halves = np.array_split(np.random.default_rng(0).permutation(cohort.n_samples), 2)
        fits = [fit(cohort.select(half), k=k) for half in halves]
        for own, other in ((0, 1), (1, 0)):
            centroids = pd.DataFrame(logs[halves[other]]).groupby(fits[other].groups.codes).mean().to_numpy()
            theirs = np.square(logs[halves[own], None] - centroids).sum(axis=2).argmin(axis=1)
            ours = fits[own].groups.codes
            names = linear_sum_assignment(np.eye(k)[ours].T @ np.eye(k)[theirs], maximize=True)[1]
            rows.append(fits[own].assignments.assign(agrees=names[ours] == theirs))
    table = pd.concat(rows)
    for band, own in table.groupby(
        pd.cut(table["confidence"], [0, 0.8, 0.95, 1.01], right=False), observed=True
    ):
        report(
            f"confidence {band}: same subtype in the other half", f"{own['agrees'].mean():.0%} of {len(own)}"
        )


def cost() -> None:
    tissues, rng = load("multitissue"), np.random.default_rng(0)
    chosen = rng.integers(0, tissues.n_samples, 5500)
    values = tissues.values[:, chosen]
    for block in np.array_split(values, 50):
        block[:] = np.round(block * np.exp(0.7 * rng.standard_normal(block.shape, np.float32)))
    large = replace(tissues, values=values, samples=pd.DataFrame(index=[f"S{i}" for i in range(5500)]))
    for cohort in (part("tcga_lusc", "group == 'tumour'"), large):
        found, seconds = timed(partial(fit, cohort))
        tracemalloc.start()
        fit(cohort)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        measured = f"{seconds:.1f} CPU s, {peak / 1e6:.0f} MB beyond the cohort; k = {found.k}"
        report(f"{cohort.n_samples:,} samples x {cohort.n_genes:,} genes", measured)


def main() -> None:
    for each in (known, clouds, traps, confidence, cost):
        if each.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            each()


if __name__ == "__main__":
    run(main)
