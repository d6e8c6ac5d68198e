"""A cohort with its scores as AnnData, which scanpy and Bioconductor read."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from exprism.analysis.preprocess.describing import described
from exprism.analysis.preprocess.expression import log_expression, log_label
from exprism.analysis.summary.fits import Fits
from exprism.analysis.summary.methods_text import paragraphs

if TYPE_CHECKING:
    from anndata import AnnData


def to_anndata(fits: Fits) -> "AnnData":
    """X is as uploaded, samples x genes. `obsm` has a table of scores for each method that has been run."""
    from anndata import AnnData

    cohort = fits.cohort
    data = AnnData(
        np.ascontiguousarray(cohort.values.T),
        obs=_storable(cohort.samples),
        var=_storable(cohort.genes.set_index("gene")),
        layers={"log": np.ascontiguousarray(log_expression(cohort).T)},
        uns={
            "units": cohort.units.label,
            "log": log_label(cohort.units),
            "preprocessing": described(cohort),
            "methods": "\n\n".join(paragraphs(fits)),
        },
    )
    scores = {}
    if fits.overview:
        scores["pca"] = fits.overview.scores
    if fits.som:
        scores["spots"] = fits.som.sample_scores()
        data.obsm["metagenes"] = np.ascontiguousarray(fits.som.metagenes.T)
        data.var["node"] = fits.som.genes.set_index("gene")["node"].reindex(data.var.index, fill_value=-1)
    if fits.sweep:
        rows = fits.sweep.rows(fits.sweep.usual_model)
        scores["latent"] = pd.DataFrame(
            fits.sweep.scores(rows).T, columns=list(map(fits.sweep.feature_title, rows))
        )
    if fits.supersets:
        scores["supersets"] = fits.supersets.sample_scores()
    if fits.outliers:
        scores["outliers"] = fits.outliers.sample_scores()
    for name, table in scores.items():
        data.obsm[name] = table.set_axis(data.obs.index)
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
