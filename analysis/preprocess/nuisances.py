"""What a finding may follow and should not: the batch, the depth, missing values or sex."""

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Units
from exprism.analysis.core.roles import role
from exprism.analysis.core.variables import as_text
from exprism.analysis.genes import sex
from exprism.analysis.genes.species import human_genes
from exprism.analysis.preprocess.expression import log_expression, preprocessed

SEX, DEPTH, DETECTED, MISSING = "sex", "sequencing depth", "the number of genes detected", "missing values"
LEAST_MISSING = 0.01
_SEX_LINKED = ("XIST", "TSIX", "EIF2S3B", *sex.Y_GENES)
"""The mouse's Eif2s3y is on Y, though its human orthologue is not."""


def sex_linked(genes: pd.DataFrame) -> Array:
    """Flags XIST and the genes of Y, which would split any cohort in two."""
    symbols = genes["human_symbol"]
    bands = symbols.map(human_genes().table["band"]).fillna("").astype(str)
    return np.asarray(symbols.isin(_SEX_LINKED) | bands.str.fullmatch(r"Y\S*"))


def suspects(cohort: Cohort) -> pd.DataFrame:
    """A row per sample, and a column for each thing that a finding should not follow."""
    cohort = cohort.uncorrected
    samples, table = cohort.samples, pd.DataFrame(index=cohort.samples.index)
    if batch := role(samples, "batch"):
        table[f"the batch (“{batch}”)"] = as_text(samples[batch]).map(str)
    if cohort.units is Units.COUNTS:
        table[DEPTH] = cohort.totals
    elif preprocessed(cohort).scale.has_zeros:
        table[DETECTED] = sum((block > 0).sum(axis=0) for block in cohort.blocks)
    gaps = np.sum([np.isnan(block).sum(axis=0) for block in cohort.blocks], axis=0) / cohort.n_genes
    table[MISSING] = np.maximum(gaps, LEAST_MISSING / 2)
    rows = np.flatnonzero(sex_linked(cohort.genes))
    y_on = sex.sex_markers(cohort.genes.iloc[rows], log_expression(cohort, rows), cohort.units)["y_genes_on"]
    recorded = sex.recorded_sex(samples)
    table[SEX] = recorded.where(recorded.notna(), y_on.map({0: "female", 1: "male"}).to_numpy())
    return table
