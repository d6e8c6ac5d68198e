"""Does the atlas name the right tissue and cancer, and nothing for what is neither?

And does QC find swaps? The limits for no match, for normal or cancer, and for a swap were chosen on these
cohorts. Which profile is closest depends on no limit.
"""

from itertools import permutations

import numpy as np
import pandas as pd
from common import load, report, run, timed

from exprism.analysis.core import Cohort, Units
from exprism.analysis.genes import atlas
from exprism.analysis.genes.identify import CANCER, CELLS, EITHER, NONE, NORMAL, identify
from exprism.analysis.overview.swaps import atlas_correlations, likely_swaps
from exprism.analysis.preprocess.expression import log_expression

ORGANS = {
    "bladder": (["urinary_bladder"], ["prostate"]),
    "cervix": (["cervix"], ["endometrium", "vagina"]),
    "colon": (["colon"], ["rectum", "appendix", "small_intestine"]),
    "head_neck": (["tongue", "tonsil"], ["esophagus", "salivary_gland"]),
    "kidney": (["kidney"], []),
    "liver": (["liver"], ["gallbladder"]),
    "lung": (["lung"], []),
    "prostate": (["prostate"], ["seminal_vesicle", "urinary_bladder"]),
    "salivary": (["salivary_gland"], []),
    "stomach": (["stomach"], ["esophagus", "duodenum"]),
    "thyroid": (["thyroid_gland"], ["parathyroid_gland"]),
    "uterus": (["endometrium"], ["cervix", "fallopian_tube", "smooth_muscle"]),
}
"""The organ's own profiles, and its direct neighbours: those that it is continuous with or embeds.

Fixed from anatomy before measuring. Smooth muscle counts only for the uterus, which is mostly that.
"""
CANCERS = {
    "tcga_luad": ["LUAD"],
    "tcga_lusc": ["LUSC"],
    "tcga_gbm": ["GBM"],
    "glioma_phillips": ["GBM", "LGG"],
    "glioma_freije": ["GBM", "LGG"],
    "colon": ["COAD", "READ"],
}
"""The array cohorts mix grades III and IV. TCGA's own study found colon and rectal cancers to be one."""
SWAPS = 200


def identified(cohort: Cohort) -> pd.DataFrame:
    return identify(cohort.genes, cohort.values, cohort.units)


def tumours(name: str) -> np.ndarray:
    samples = load(name).samples
    return (samples["group"] == "tumour").to_numpy() if "tcga_lu" in name else np.ones(len(samples), bool)


def share(flags: pd.Series | np.ndarray | list[bool]) -> str:
    return f"{np.sum(flags):,} of {len(flags):,} ({np.mean(flags):.1%})"


def kinds(table: pd.DataFrame) -> str:
    return ", ".join(
        f"{(table['kind'] == kind).mean():.1%}" for kind in (NORMAL, EITHER, CANCER, CELLS, NONE)
    )


def accuracy() -> None:
    print("Normal tissue: the organ or a direct neighbour; the organ itself")
    organs, found = load("multitissue").samples["tissue"].to_numpy(), identified(load("multitissue"))
    strict = np.array([t in ORGANS[organ][0] for t, organ in zip(found["tissue"], organs, strict=True)])
    near = strict | [t in ORGANS[organ][1] for t, organ in zip(found["tissue"], organs, strict=True)]
    for organ in ORGANS:
        report(f"  {organ}", f"{share(near[organs == organ])}; {strict[organs == organ].sum()}")
    report("  all", f"{share(near)}; {share(strict)}", "90%", near.mean() >= 0.9)

    print("Tumours: the right cancer; the first of its codes alone")
    tables = {name: identified(load(name))[tumours(name)] for name in CANCERS}
    right = {name: table["cancer"].isin(CANCERS[name]) for name, table in tables.items()}
    first = {name: table["cancer"] == CANCERS[name][0] for name, table in tables.items()}
    for name in CANCERS:
        report(f"  {name}: {' or '.join(CANCERS[name])}", f"{share(right[name])}; {first[name].sum()}")
    pooled = pd.concat(right.values())
    report("  all", f"{share(pooled)}; {share(pd.concat(first.values()))}", "88%", pooled.mean() >= 0.88)

    print("Called normal, either, cancer, isolated cells, none")
    for name, table in {"multitissue": found, **tables, "geuvadis": identified(load("geuvadis"))}.items():
        report(f"  {name}", kinds(table))


def nulls() -> None:
    print("Given a match, in the seven cohorts of tissue")
    rng, matched = np.random.default_rng(0), {}
    for name in ("multitissue", *CANCERS):
        cohort = load(name)
        rows = atlas.rows_in_atlas(cohort.genes)
        genes, logs = cohort.genes.iloc[rows], log_expression(cohort, rows)
        usual = atlas.profiles().rank().mean(axis=1)[genes["human_symbol"]].to_numpy()
        alike = np.arange(len(rows))
        for stratum in np.array_split(np.argsort(usual), 30):
            alike[stratum] = rng.permutation(stratum)
        z = (logs - logs.mean(axis=1, keepdims=True)) / logs.std(axis=1, keepdims=True).clip(1e-6)
        half, quarter = (rng.permutation(len(rows))[: len(rows) // part] for part in (2, 4))
        for what, arguments in {
            "scrambled genes": (genes, rng.permutation(logs)),
            "scrambled among genes of like average level": (genes, logs[alike]),
            "z-scores, read as such": (genes, z, Units.LOG_RATIO),
            "z-scores, misread as levels": (genes, z),
            "real, with half of the genes": (genes.iloc[half], logs[half]),
            "real, with a quarter": (genes.iloc[quarter], logs[quarter]),
        }.items():
            matched.setdefault(what, []).extend(identify(*arguments)["kind"] != NONE)
    for what, flags in matched.items():
        report(f"  {what}", share(flags))


def swaps() -> None:
    print("Flagged as swapped in the cohorts as they are: with their sample tables; without")
    r = {name: atlas_correlations(load(name)) for name in ("multitissue", *CANCERS, "geuvadis")}
    for name, own in r.items():
        samples = load(name).samples
        flagged = [len(likely_swaps(own, table)) for table in (samples, samples[[]])]
        report(f"  {name}", "{}; {} of {:,}".format(*flagged, len(samples)))

    print("Planted, and flagged")
    rng = np.random.default_rng(0)

    def exchanged(name: str, variable: str, size: int | None) -> list[bool]:
        found = []
        for _ in range(SWAPS // 2):
            samples = load(name).samples.iloc[r[name].index].reset_index(drop=True)
            pair = rng.choice(samples[variable].unique(), 2, replace=False)
            rows = [rng.permutation(np.flatnonzero(samples[variable] == label)) for label in pair]
            a, b = rows[0][0], rows[1][0]
            order = np.arange(len(samples))
            order[[a, b]] = b, a
            kept = np.concatenate([each[:size] for each in rows]) if size else np.arange(len(samples))
            flagged = likely_swaps(r[name].iloc[order[kept]].reset_index(drop=True), samples.iloc[kept])
            found += [each in kept[list(flagged)] for each in (a, b)]
        return found

    report("  two organs exchanged in multitissue", share(exchanged("multitissue", "tissue", None)))
    report("  the same, with 6 samples of each alone", share(exchanged("multitissue", "tissue", 6)))
    for name in ("tcga_luad", "tcga_lusc"):
        report(f"  a tumour and a normal exchanged in {name}", share(exchanged(name, "group", None)))
    pools = {name: r[name][tumours(name)[r[name].index]] for name in CANCERS if "glioma" not in name}
    found = {}
    for host, guest in permutations(pools, 2):
        kind = "the other lung cancer" if "lu" in host and "lu" in guest else "another organ's cancer"
        for _ in range(SWAPS // 10):
            mixed = pd.concat([pools[guest].sample(random_state=rng), pools[host]], ignore_index=True)
            found.setdefault(kind, []).append(0 in likely_swaps(mixed, mixed[[]]))
    for kind, flags in found.items():
        report(f"  one tumour of {kind}", share(flags))


def main() -> None:
    accuracy()
    nulls()
    swaps()
    cohort = load("tcga_luad")
    for samples in (cohort.select([0]), cohort):
        seconds = timed(lambda samples=samples: identified(samples), 5)[1]
        report(f"CPU time for {samples.n_samples} of tcga_luad", f"{seconds:.2f} s")


if __name__ == "__main__":
    run(main)
