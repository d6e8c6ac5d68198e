"""False genes between random groups of real tumours, where one group is distorted as real data are.

Each table is written to a file and read as an upload is. The same draw is then compared without
normalisation, and with 200 genes doubled in the distorted group.

    python benchmarks/preprocessing.py DATA_DIR
"""

import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from exprism.analysis.core import Normalisation
from exprism.analysis.differential import DIFFERENTIAL
from exprism.analysis.readers import read_cohort, sources

GENES, PLANTED, DRAWS, SIZES = 4000, 200, 10, (3, 10, 30, 100)


def thinned(counts, case, rng):
    """The cases at a quarter of the depth."""
    return rng.binomial(counts.round().astype(int), np.where(case, 0.25, 1))


def per_million(values):
    return 1e6 * values / values.sum(axis=0)


def with_globins(counts, case, rng):
    rates = counts / rng.lognormal(0, 0.6, (len(counts), 1))
    rates[-3:] = np.where(case, rates.sum(axis=0) / 2, rates[-3:])
    return per_million(rates)


def with_blanks(counts, case, rng):
    logs = np.log2(thinned(counts, case, rng) + 1)
    return np.where(rng.random(logs.shape) < 0.02, np.nan, logs)


def noisy_background(linear, case, rng):
    return linear * np.where(case, 1.6, 1) + rng.normal(0, 30, linear.shape)


# Each gives a file's name, the kind of values it starts from, and its values from those.
CASES = {
    "counts, unequal depth": ("counts.tsv", "counts", thinned),
    "the same, by DESeq2": ("counts.tsv", "counts", thinned),
    "log2(count + 1), unequal depth": ("t.tsv", "counts", lambda *a: np.log2(thinned(*a) + 1)),
    "the same, 2% blank": ("t.tsv", "counts", with_blanks),
    "nf-core's scaled counts": (
        "salmon.merged.gene_counts_length_scaled.tsv",
        "counts",
        lambda c, case, rng: thinned(c, case, rng) * rng.lognormal(0, 0.03, c.shape),
    ),
    "TPM, three globin-like genes": ("tpm.tsv", "counts", with_globins),
    "log2(TPM + 1), the same": ("log2_tpm.tsv", "counts", lambda *a: np.log2(with_globins(*a) + 1)),
    "log2 array, offset": ("t.tsv", "array", lambda v, case, _: np.log2(v) + 0.7 * case),
    "log2 array, other contrast": ("t.tsv", "array", lambda v, case, _: np.log2(v) * (1 + 0.1 * case)),
    "linear array, added background": ("t.tsv", "array", lambda v, case, _: v + 100.5 * case),
    "old linear array, negatives": ("t.tsv", "array", noisy_background),
}


def hits(name, values, genes, case, folder, test):
    """The genes under 5% FDR: as read, and without normalisation."""
    samples = pd.Index([f"s{i}" for i in range(len(case))], name="sample")
    pd.DataFrame(values, genes, samples).to_csv(folder / name, sep="\t", float_format="%.7g")
    pd.DataFrame({"group": np.where(case, "b", "a")}, samples).to_csv(folder / "samples.csv")
    cohort = read_cohort(sources([folder / name]), sources([folder / "samples.csv"])).cohort
    settings = DIFFERENTIAL.settings(by="group", case="b", control="a", test=test)
    for each in (cohort, replace(cohort, normalisation=Normalisation.NONE)):
        found = DIFFERENTIAL.fit(each, settings).genes
        yield set(found["gene"][found["fdr"] < 0.05])


def main(data):
    counts = pd.read_csv(data / "tcga_lusc" / "counts.tsv.gz", sep="\t", index_col=0)
    groups = pd.read_csv(data / "tcga_lusc" / "samples.tsv", sep="\t")["group"].to_numpy()
    arrays = pd.read_csv(data / "glioma_phillips" / "log2.tsv.gz", sep="\t", index_col=0)
    real = {"counts": counts.loc[:, groups == "tumour"], "array": 2**arrays}
    print("case\tn a side\tfalse, median\tmost\tnot normalised, median\tplanted found\tFDR beside them")
    with tempfile.TemporaryDirectory() as folder:
        for title, (name, kind, distort) in CASES.items():
            find = partial(
                hits, name, folder=Path(folder), test="deseq2" if "DESeq2" in title else "moderated"
            )
            for n in (n for n in SIZES if 2 * n <= 0.8 * real[kind].shape[1]):
                rng, case, rows = np.random.default_rng(n), np.arange(2 * n) >= n, []
                for _ in range(DRAWS):
                    table = real[kind].sample(GENES, random_state=rng).sample(2 * n, axis=1, random_state=rng)
                    values = table.to_numpy(float)
                    null = find(distort(values, case, rng), table.index, case)
                    false, raw = (len(each - set(table.index[-3:])) for each in null)
                    values[:PLANTED] *= 1 + case
                    found = next(find(distort(values, case, rng), table.index, case))
                    true = len(found & set(table.index[:PLANTED]))
                    rows.append((false, raw, true, len(found - set(table.index[-3:])) - true))
                false, raw, true, beside = np.array(rows).T
                figures = [np.median(false), false.max(), np.median(raw), f"{true.mean() / PLANTED:.0%}"]
                print(
                    title,
                    n,
                    *figures,
                    f"{beside.sum() / max((beside + true).sum(), 1):.0%}",
                    sep="\t",
                    flush=True,
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
