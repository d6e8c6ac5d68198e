"""The evidence on each finding of the BioBombe paper, from full sweeps of multitissue and tcga_lusc."""

import gzip
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import load, run
from sweep_common import full_sweep

from exprism.analysis.genes.sets import Collection, collection
from exprism.analysis.sweep import (
    ALGORITHMS,
    ContrastSettings,
    CoverageSettings,
    PredictionSettings,
    SweepResult,
    find_trait,
    label,
    predict,
)
from exprism.analysis.sweep.model import Models

SHOWN = [2, 10, 50, 200]
TRAITS = {"multitissue": ("tissue", "kidney"), "tcga_lusc": ("group", "tumour")}


def show(title: str, table: pd.DataFrame | pd.Series) -> None:
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)


def reconstruction_and_stability(sweep: SweepResult) -> None:
    for measure in ("r2", "sample_r"):
        show(f"1. Held-out {measure}", sweep.models.pivot_table(measure, ["data", "algorithm"], "k")[SHOWN])
    pairs = sweep.stability.query("data == 'real' and k == other_k")
    tie = pairs.query("algorithm == 'pca' and other_algorithm == 'ica'")["svcca"]
    print(f"SVCCA of PCA with ICA: {tie.min():.3f} to {tie.max():.3f}")
    for measure in ("svcca", "recurrence"):
        show(f"2. {measure} between seeds", pairs.dropna().pivot_table(measure, "algorithm", "k")[SHOWN])


def gene_sets(name: str, sweep: SweepResult, models: Models) -> None:
    lines = gzip.decompress((Path(sys.argv[1]) / "xcell.gmt.gz").read_bytes()).decode().splitlines()
    xcell = Collection.from_sets({name: genes for name, _, *genes in (line.split("\t") for line in lines)})
    sets = {"reactome": collection("reactome"), "xcell": xcell}
    pathways, cells = (
        label(
            sweep,
            load(name),
            CoverageSettings(sets=each, null="closed_form"),
            checkpoints=models.checkpoints,
            collections=sets.__getitem__,
        )
        for each in sets
    )
    curves = pathways.curves.query("data == 'real'")
    show("3. Reactome coverage", curves.pivot_table("coverage", ["scope", "algorithm"], "k")[SHOWN])
    best = pathways.captured["k"]
    print(f"Best captured at k up to 10: {(best <= 10).mean():.0%}; up to 50: {(best <= 50).mean():.0%}")
    for word in ("neutrophil", "monocyte"):
        z = np.abs(cells.set_z[:, cells.sets["set"].str.lower().str.contains(word)].astype(float)).max(axis=1)
        print(f"5. Best {word} set: {sweep.specs[z.argmax()].title}, |z| {z.max():.1f}")


def traits(name: str, sweep: SweepResult) -> None:
    cohort = load(name)
    sex = {"by": "sex", "case": max(cohort.samples["sex"].dropna())}
    trait = find_trait(sweep, cohort, ContrastSettings(**sex))
    best = trait.best.drop_duplicates("algorithm")
    show("4. Sex", best.assign(genes=sweep.leading_genes(best["feature"].to_numpy(), 5)))
    print(f"Chance reaches |t| {trait.threshold:.1f}; held-out p {trait.held_out_p:.1g}")
    by, case = TRAITS[name]
    for target in ({"by": by, "case": case}, sex):
        for choice in (*({"source": "algorithms", "k": k} for k in SHOWN), {"source": "all"}):
            result = predict(sweep, cohort, PredictionSettings(**target, **choice))
            areas = result.performance.head(3).set_index("input")["auroc"].round(2).to_dict()
            print(
                f"6. {target['case']}, {choice}: AUROC {areas}; kept {len(result.kept)} of {result.offered}"
            )
    if name == "multitissue":
        tissues = cohort.samples["tissue"].to_numpy()
        r = pd.DataFrame(sweep.correlations[list(ALGORITHMS).index("vae")].T, columns=sweep.sizes)
        gains = r.groupby(tissues).mean().diff(axis=1)
        show(
            "5. Each tissue's largest gain in VAE r",
            pd.DataFrame({"k": gains.idxmax(axis=1), "gain": gains.max(axis=1)}),
        )


def main() -> None:
    for name in TRAITS:
        print(f"\n===== {name}")
        with full_sweep(name) as (sweep, models):
            reconstruction_and_stability(sweep)
            gene_sets(name, sweep, models)
            traits(name, sweep)


if __name__ == "__main__":
    run(main)
