"""What the outlier benchmarks share: their cohorts, planting, and the SVD that they are set against."""

import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from exprism.analysis.core import Cohort, Units
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.outliers import OutlierSettings, planting
from exprism.analysis.outliers.callers import fit_caller
from exprism.analysis.outliers.checks import precision_by_rank
from exprism.analysis.preprocess.normalisation import size_factors

FILES = {
    "Kremer": "kremer/counts.tsv.gz",
    "skin": "gtex/skin_counts.tsv.gz",
    "GTEx example": "gtex/abeille_example_counts.tsv.gz",
    "reconstruction": "gtex/abeille_example_reconstruction.tsv.gz",
}


@cache
def table(name):
    return pd.read_csv(Path(sys.argv[1]) / FILES[name], sep="\t", index_col=0)


def cohort(name):
    counts = table(name)
    genes, samples = annotate(list(map(str, counts.index))), pd.DataFrame(index=counts.columns)
    return Cohort(np.ascontiguousarray(counts, np.float32), genes, samples, Units.COUNTS)


def expressed(counts):
    counts = np.asarray(counts, np.float32)
    return counts[(counts.mean(axis=1) >= 10) & ((counts > 0).mean(axis=1) >= 0.95)]


def draws(name, n, cells, z=3.0):
    """Random sets of n samples with outliers planted, and where, until there are so many planted cells."""
    whole, rng = expressed(table(name)), np.random.default_rng(n)
    while cells > 0:
        counts = whole[:, rng.choice(whole.shape[1], n, replace=False)]
        at, planted = planting.chosen_cells(counts.shape, rng), np.zeros(counts.shape, bool)
        counts[at], planted[at] = planting.shifted(counts, size_factors(counts), at, z, rng), True
        cells -= planted.sum()
        yield counts, planted


def fitted(counts, **settings):
    return fit_caller(counts, np.arange(counts.shape[1]), OutlierSettings(**settings))


def auprc(drawn, scores):
    """Pooled over the draws. A cell without a score comes last."""
    planted = np.concatenate([where.ravel() for _, where in drawn])
    pooled = np.nan_to_num(np.abs(np.concatenate([each.ravel() for each in scores])))
    return precision_by_rank(pooled[planted], pooled[~planted]).mean()


def svd_scores(counts):
    """In the manner of OutSingle: z-scores, less their SVD at the optimal hard threshold, standardised."""

    def standardised(values):
        return (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)

    z = standardised(np.log2(counts / size_factors(counts) + 1))
    u, singular, vt = np.linalg.svd(z, full_matrices=False)
    omega = np.polyval([0.56, -0.95, 1.82, 1.43], min(z.shape) / max(z.shape))
    rank = max((singular > omega * np.median(singular)).sum(), 2)
    return standardised(z - (u[:, :rank] * singular[:rank]) @ vt[:rank])
