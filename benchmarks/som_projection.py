"""exSOM, supSOM, missing genes and verdicts, on samples that the map was not trained on."""

from dataclasses import replace

import numpy as np
import pandas as pd
from common import fit, load, report, run, timed

from exprism.analysis.core import Array, Cohort
from exprism.analysis.errors import Refusal
from exprism.analysis.som import SomResult, fit_supsom
from exprism.analysis.som.portraits import paired_correlations


def where(cohort: Cohort, chosen: pd.Series | Array) -> Cohort:
    return cohort.select(np.flatnonzero(chosen))


def split(cohort: Cohort, fold: int = 0) -> tuple[Cohort, Cohort]:
    """Four fifths as the reference, and the rest."""
    held = np.random.default_rng(0).permutation(cohort.n_samples) % 5 == fold
    return where(cohort, ~held), where(cohort, held)


def clean_verdicts(cohort: Cohort) -> pd.Series:
    """Every sample's verdict on a map of the other four fifths: one fifth is too few to measure 5%."""
    parts = (split(cohort, fold) for fold in range(5))
    return pd.concat([verdicts(fit(reference), held) for reference, held in parts])


def likeness(portraits: Array, true: Array) -> tuple[float, float]:
    """The median correlation and the median slope."""
    slopes = [np.polyfit(x, y, 1)[0] for x, y in zip(true.T, portraits.T, strict=True)]
    return float(np.median(paired_correlations(portraits.T, true.T))), float(np.median(slopes))


def shuffled(cohort: Cohort, share: float) -> Cohort:
    rng, values = np.random.default_rng(0), cohort.values.copy()
    for column in values.T:
        rows = rng.permutation(len(column))[: int(share * len(column))]
        column[rows] = column[rng.permutation(rows)]
    return replace(cohort, values=values)


def verdicts(som: SomResult, batch: Cohort, centre: bool = False) -> pd.Series:
    try:
        return som.apply(batch, centre=centre).samples["verdict"]
    except Refusal:
        return pd.Series(["not comparable"] * batch.n_samples)


def report_verdicts(what: str, found: pd.Series, least: float | None = None, most: float = 1) -> None:
    rejected, unusual = (found == "not comparable").sum(), (found == "unusual").sum()
    target = "" if least is None else f"{least:.0%} to {most:.0%}"
    measured = f"of {len(found)}: {rejected} not comparable, {unusual} unusual"
    report(f"  {what}", measured, target, (least or 0) <= rejected / len(found) <= most)


def portraits(som: SomResult, reference: Cohort, held: Cohort) -> None:
    before = som.metagenes.copy()
    rmsd = np.sqrt(np.mean((som.apply(reference).metagenes - before) ** 2, axis=0)).max()
    report("  exSOM self-portrayal, worst RMSD", f"{rmsd:.1e}", "1e-5", rmsd <= 1e-5)
    true = som.apply(held).metagenes
    alone = np.hstack([som.apply(held.select([sample])).metagenes for sample in range(held.n_samples)])
    gap = np.abs(alone - true).max()
    report("  alone against in a batch, largest gap", f"{gap:.1e}", "the same", gap <= 1e-5)
    same = np.array_equal(som.portraits_of(som.sums), before)
    report("  the map afterwards", "unchanged" if same else "changed", "unchanged", same)
    one = held.select([0])
    report("  one sample: match, normalise, portray, judge", f"{timed(lambda: som.apply(one), 9)[1]:.3f} s")

    supsom, seconds = timed(lambda: fit_supsom(som, reference))
    r, slope = likeness(som.apply(held, supsom=supsom).metagenes, true)
    report(
        "  supSOM against exSOM", f"r {r:.4f}, slope {slope:.3f}, fit {seconds:.1f} s", "0.995", r >= 0.995
    )

    # Half of the map's genes, not of the file's: the lowest half of a file is largely unmapped.
    mapped = pd.Index(held.genes["gene"]).get_indexer(som.genes["gene"])
    orders = {
        "random": np.random.default_rng(0).permutation(mapped),
        "lowest": mapped[som.baseline.means.argsort()],
    }
    for name, order in orders.items():
        kept = order[len(order) // 2 :]
        half = som.apply(replace(held, values=held.values[kept], genes=held.genes.iloc[kept]))
        r, slope = likeness(half.metagenes, true)
        met = r >= 0.985 and 0.95 <= slope <= 1.05
        report(f"  {name} half of genes missing", f"r {r:.4f}, slope {slope:.3f}", "0.985, 0.95-1.05", met)
        report_verdicts("  their verdicts", half.samples["verdict"])


def main() -> None:
    lusc, luad, organs = load("tcga_lusc"), load("tcga_luad"), load("multitissue")
    tumours, tissue = lusc.samples["group"] == "tumour", organs.samples["tissue"]
    cohorts = {"tcga_lusc tumours": where(lusc, tumours)}
    maps = {}
    for name, cohort in (cohorts | {name: load(name) for name in ("colon", "glioma_phillips")}).items():
        reference, held = split(cohort)
        maps[name] = som = fit(reference)
        print(f"{name}: {reference.n_samples} in the reference, {held.n_samples} held out")
        portraits(som, reference, held)
        report_verdicts("clean, all five folds", clean_verdicts(cohort), 0, 0.05)
        report_verdicts("all genes shuffled", verdicts(som, shuffled(held, 1)), 0.99)
        report_verdicts("a tenth of genes shuffled", verdicts(som, shuffled(held, 0.1)))

    print("Other samples on the map of tcga_lusc tumours")
    som = maps["tcga_lusc tumours"]
    report_verdicts("other organs of multitissue", verdicts(som, where(organs, tissue != "lung")), 0.95)
    report_verdicts("normal lung of tcga_lusc", verdicts(som, where(lusc, ~tumours)))
    report_verdicts("tcga_luad tumours", verdicts(som, where(luad, luad.samples["group"] == "tumour")))

    print("Within multitissue, so on one platform")
    report_verdicts("clean, on a map of all organs", clean_verdicts(organs), 0, 0.05)
    lung = fit(where(organs, tissue == "lung"))
    report_verdicts("other organs, on a map of lung", verdicts(lung, where(organs, tissue != "lung")), 0.95)
    for organ in sorted(set(tissue)):
        others = fit(where(organs, tissue != organ))
        report_verdicts(
            f"{organ}, on a map of all the rest", verdicts(others, where(organs, tissue == organ))
        )

    for name, own in zip(maps, ("lung", "colon", ""), strict=True):
        found = [verdicts(maps[name], where(organs, tissue == organ), True) for organ in set(tissue) - {own}]
        print(f"Centred, on the map of {name}")
        report_verdicts("other organs of multitissue, each as a batch", pd.concat(found))


if __name__ == "__main__":
    run(main)
