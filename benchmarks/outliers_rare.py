"""Repeats of a reference sample, and genes that are switched on in one patient, by the default caller.

The rules were chosen on simulated counts and the cohorts marked *. The others were held out.
"""

from dataclasses import replace

import numpy as np
import outliers_common
from common import load, report, run
from som_projection import split, where

from exprism.analysis.core import Cohort
from exprism.analysis.outliers import OUTLIERS, OutlierResult, OutlierSettings

PLANTED = 300


def fit(cohort: Cohort) -> OutlierResult:
    return OUTLIERS.fit(cohort, OutlierSettings())


def repeats(reference: Cohort, held: Cohort, result: OutlierResult) -> None:
    for depth in (1, 0.3):
        again = np.random.default_rng(0).poisson(depth * reference.values).astype(np.float32)
        found = result.apply(replace(reference, values=again)).samples
        known, extra = found["reason"].str.contains("a repeat"), found["calls"] - result.samples["calls"]
        measured = f"{known.sum()} of {len(found)}; {extra.max():.0f} more calls at most"
        report(f"  repeats at {depth:.0%} depth recognised", measured, "all", known.all())
    mistaken = result.apply(held).samples["reason"].str.contains("a repeat")
    report("  held-out samples taken for repeats", f"{mistaken.sum()} of {len(mistaken)}")


def switched_on(reference: Cohort, held: Cohort, result: OutlierResult) -> None:
    rng, weak = np.random.default_rng(0), result.background.genes
    if len(off := weak.index[weak["mean"] < 1]) < PLANTED:
        return
    for what, cohort, score in (("the cohort", reference, fit), ("new samples", held, result.apply)):
        plain = score(cohort)
        calls = f"{len(plain.switched_on)} beside {plain.called.shape[1]}, in {cohort.n_samples} samples"
        report(f"  {what}, as they are: switched on beside other calls", calls)
        recalls = []
        for reads in (100, 300, 900):
            cells = rng.choice(off, PLANTED, replace=False), rng.integers(cohort.n_samples, size=PLANTED)
            values = cohort.values.copy()
            values[cells] = rng.poisson(reads * plain.cells.sizes[cells[1]])
            found = score(replace(cohort, values=values))
            scored = found.samples["calls"].notna().to_numpy()[cells[1]]
            recalls.append(
                np.mean([cell in found.calls.index for cell in zip(*cells, strict=True)], where=scored)
            )
        report("    planted at 100, 300 and 900 reads, called", ", ".join(f"{each:.0%}" for each in recalls))


def null(cohort: Cohort, n: int) -> None:
    """Each weak gene is drawn from a negative binomial of its own mean and variance in the real cohort."""
    rng, weak, called = np.random.default_rng(n), cohort.values.mean(axis=1) < 10, []
    mean, variance = cohort.values[weak].mean(axis=1)[:, None], cohort.values[weak].var(axis=1)[:, None]
    dispersion = ((variance - mean) / (mean**2 + 1e-9)).clip(0.01, 5)
    for _ in range(600 // n):
        columns = rng.choice(cohort.n_samples, n, replace=False)
        drawn, depths = cohort.select(columns), cohort.totals[columns] / cohort.totals.mean()
        drawn.values[weak] = rng.poisson(
            mean * depths * rng.gamma(1 / dispersion, dispersion, (weak.sum(), n))
        )
        calls = fit(drawn).switched_on
        called.append(calls["column"][weak[calls["row"]]].nunique() / n)
    report(f"  n = {n}, samples with one of them called", f"{np.mean(called):.1%}")


def main() -> None:
    organs, lung = load("multitissue"), load("tcga_luad")
    cohorts = {f"{name} *": outliers_common.cohort(name) for name in ("Kremer", "skin", "GTEx example")}
    cohorts |= {
        "geuvadis *": load("geuvadis"),
        "tcga_luad normals": where(lung, lung.samples["group"] != "tumour"),
    }
    cohorts |= {name: where(organs, organs.samples["tissue"] == name) for name in ("thyroid", "salivary")}
    for name, cohort in cohorts.items():
        reference, held = split(cohort)
        print(f"{name}: {reference.n_samples} in the reference")
        repeats(reference, held, result := fit(reference))
        switched_on(reference, held, result)
    print("Null counts in the weak genes of the GTEx example")
    for n in (10, 20, 60):
        null(cohorts["GTEx example *"], n)


if __name__ == "__main__":
    run(main)
