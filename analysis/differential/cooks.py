"""Single counts that sway a gene's fit, found by Cook's distance and treated as DESeq2's defaults do."""

import numpy as np
from scipy.special import fdtri

from exprism.analysis.core import Array
from exprism.analysis.differential.linear import Design

REPLICATES_TO_JUDGE = 3
REPLICATES_TO_REPLACE = 7
_SMALLEST_DISPERSION = 0.04
_TRIMS = ((3, 1 / 3, 2.04), (23, 1 / 4, 1.86), (np.inf, 1 / 8, 1.51))
"""Up to this many replicates: the share trimmed from each end, and the factor that makes up for it."""


def influence(counts: Array, sizes: Array, design: Design, expected: Array, leverage: Array) -> Array:
    """Genes x samples: Cook's distance r² h / (p (1 − h)²) over the 99% point of F(p, n − p)."""
    if design.replicates.max() < REPLICATES_TO_JUDGE:
        return np.zeros_like(counts)
    variance = expected + _robust_dispersion(counts / sizes, design)[:, None] * expected**2
    pull = leverage / np.maximum(1 - leverage, 1e-8) ** 2
    distance = (counts - expected) ** 2 / variance * pull / design.n_parameters
    return np.asarray(distance / fdtri(design.n_parameters, design.residual_df, 0.99))


def replaceable(influences: Array, design: Design) -> Array:
    """Genes x samples: the outliers that have enough replicates for a typical count to stand in."""
    return np.asarray((influences > 1) & (design.replicates >= REPLICATES_TO_REPLACE))


def typical_counts(counts: Array, sizes: Array) -> Array:
    return np.asarray(np.floor(_trimmed_means(counts / sizes, 0.2)[:, None] * sizes))


def untestable(counts: Array, influences: Array, design: Design) -> Array:
    """The genes with an outlier that cannot be replaced."""
    judged = (design.replicates >= REPLICATES_TO_JUDGE) & (design.replicates < REPLICATES_TO_REPLACE)
    flagged = (influences[:, judged] > 1).any(axis=1)
    if design.cells.max() == 1:
        # A count that three others exceed is no stray high count.
        worst = np.take_along_axis(counts, influences.argmax(axis=1, keepdims=True), axis=1)
        flagged &= (counts > worst).sum(axis=1) < 3
    return np.asarray(flagged)


def _robust_dispersion(normalised: Array, design: Design) -> Array:
    """From trimmed variances, so that an outlier cannot hide behind the dispersion that it causes."""
    variance = np.zeros(len(normalised))
    for cell in np.unique(design.cells[design.replicates >= REPLICATES_TO_JUDGE]):
        values = normalised.compress(design.cells == cell, axis=1)
        _, trim, factor = next(row for row in _TRIMS if values.shape[1] <= row[0])
        squares = (values - _trimmed_means(values, trim)[:, None]) ** 2
        variance = np.maximum(variance, factor * _trimmed_means(squares, trim))
    mean = normalised.mean(axis=1)
    return np.asarray(np.maximum((variance - mean) / mean**2, _SMALLEST_DISPERSION))


def _trimmed_means(values: Array, share: float) -> Array:
    """Of each row. A sort is vectorised, and so is several times quicker than SciPy's selection."""
    n = values.shape[1]
    return np.asarray(np.sort(values)[:, int(share * n) : n - int(share * n)].mean(axis=1))
