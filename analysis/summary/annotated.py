"""A cohort with its scores as AnnData, which scanpy and Bioconductor read."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from exprism.analysis.method import Results
from exprism.analysis.preprocess.describing import described
from exprism.analysis.preprocess.expression import log_expression, log_label
from exprism.analysis.summary.methods_text import paragraphs

if TYPE_CHECKING:
    from anndata import AnnData


def to_anndata(results: Results) -> "AnnData":
    """X is as uploaded, samples x genes. `obsm` has a table of scores for each method that has been run."""
    from anndata import AnnData

    cohort = results.cohort
    data = AnnData(
        np.ascontiguousarray(cohort.values.T),
        obs=_storable(cohort.samples),
        var=_storable(cohort.genes.set_index("gene")),
        layers={"log": np.ascontiguousarray(log_expression(cohort).T)},
        uns={
            "units": cohort.units.label,
            "log": log_label(cohort.units),
            "preprocessing": described(cohort),
            "methods": "\n\n".join(paragraphs(results)),
        },
    )
    for step, result in results.items():
        scores = {step: result.sample_scores()} if result.has("sample_scores") else {}
        for name, values in (result.obsm() or scores).items():
            data.obsm[name] = values.set_axis(data.obs.index) if isinstance(values, pd.DataFrame) else values
        data.var = data.var.assign(**result.var(cohort))
    return data


def _storable(table: pd.DataFrame) -> pd.DataFrame:
    """HDF5 has no missing text but in categories, and reads a slash in a name as a path."""
    text = {name: "category" for name in table if table[name].dtype == object}
    return (
        table.astype(text)
        .rename(columns=lambda name: name.replace("/", "∕"))
        .rename_axis(None)
        .rename(index=str)
    )
