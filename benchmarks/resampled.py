"""Cohorts of any size, drawn from the two lung cohorts with noise."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from common import load
from pyarrow import csv

from exprism.analysis.core import Cohort, Units

GENES = 20_000
VARIABLES = ["group", "project", "sex", "age", "stage", "subtype", "os_days", "os_event"]
_NOISE = 0.2
"""The SD of each cell's natural log, before counting noise."""


def resampled(samples: int, seed: int = 0) -> Cohort:
    """Each sample is a real one, whose variables it keeps, with up to 30% of another of its kind."""
    real = [load("tcga_lusc"), load("tcga_luad")]
    counts = pd.concat([pd.DataFrame(c.values, c.genes["gene"]) for c in real], axis=1, join="inner")
    genes = counts.index[np.sort(np.argsort(-counts.median(axis=1).to_numpy(), kind="stable")[:GENES])]
    pool, table = counts.loc[genes].to_numpy().T.copy(), pd.concat([c.samples[VARIABLES] for c in real])
    kinds = table.groupby(["project", "group"]).ngroup().to_numpy()

    rng = np.random.default_rng(seed)
    drawn, values = rng.integers(len(pool), size=samples), np.empty((samples, GENES), np.float32)
    for row, first in zip(values, drawn, strict=True):
        second, share = rng.choice(np.flatnonzero(kinds == kinds[first])), rng.uniform(0, 0.3)
        row[:] = rng.poisson(
            ((1 - share) * pool[first] + share * pool[second]) * rng.lognormal(0, _NOISE, GENES)
        )
    table = table.iloc[drawn].set_axis(pd.Index([f"S{i + 1:05}" for i in range(samples)], name="sample"))
    table["os_days"] = (table["os_days"] * rng.lognormal(0, _NOISE, samples)).round()
    table.loc[table["group"] == "normal", ["os_days", "os_event"]] = np.nan
    known = real[0].genes.set_index("gene", drop=False).loc[genes].reset_index(drop=True)
    return Cohort(np.ascontiguousarray(values.T), known, table, Units.COUNTS)


def write(cohort: Cohort, folder: Path) -> None:
    """As `counts.tsv` and `samples.tsv`, with `new.tsv`, one sample to report on."""
    folder.mkdir(parents=True, exist_ok=True)
    columns = dict(zip(cohort.samples.index, cohort.values.T.astype(np.int32, order="C"), strict=True))
    options = csv.WriteOptions(delimiter="\t", quoting_style="none")
    csv.write_csv(pa.table({"gene": cohort.genes["gene"], **columns}), folder / "counts.tsv", options)
    lusc = load("tcga_lusc")
    pd.Series(lusc.values[:, 0].astype(int), lusc.genes["gene"], name="new").to_csv(
        folder / "new.tsv", sep="\t"
    )
    cohort.samples.to_csv(folder / "samples.tsv", sep="\t")
