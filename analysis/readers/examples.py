"""The shipped example cohorts. How each is read was worked out ahead, which spares a first start seconds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import csv

from exprism.analysis.core import Cohort, Stored
from exprism.analysis.readers import Reading, Receipt, Source, read_cohort
from exprism.analysis.shipped import PRECOMPUTED

_FOLDER = PRECOMPUTED / "examples"


@dataclass(frozen=True, eq=False)
class _AllButValues(Stored):
    genes: pd.DataFrame
    samples: pd.DataFrame
    receipt: Receipt
    precision: str


def read_as_an_upload(example: str) -> Reading:
    expression, samples = (
        Source(_FOLDER / example / name, name) for name in ("expression.tsv.gz", "samples.tsv")
    )
    return read_cohort([expression], samples)


def record_reading(example: str) -> None:
    reading = read_as_an_upload(example)
    cohort = reading.cohort
    known = _AllButValues(cohort.genes, cohort.samples, reading.receipt, cohort.values.dtype.name)
    known.save(_FOLDER / example / "reading")


def read_example(example: str) -> Reading:
    known = _AllButValues.load(_FOLDER / example / "reading")
    names = list(known.samples.index)
    table = csv.read_csv(
        _FOLDER / example / "expression.tsv.gz",
        csv.ReadOptions(block_size=2**24),
        csv.ParseOptions(delimiter="\t"),
        csv.ConvertOptions(include_columns=names, column_types=dict.fromkeys(names, known.precision)),
        memory_pool=pyarrow.system_memory_pool(),  # Arrow's own would keep what this needs only once.
    )
    values = np.ascontiguousarray(np.array([column.to_numpy() for column in table.columns]).T)
    return Reading(Cohort(values, known.genes, known.samples, known.receipt.units), known.receipt)
