"""How the reference's samples vary: what a new sample is judged by, and the source of its missing genes."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from threadpoolctl import threadpool_limits

from exprism.analysis.core import Array, Stored
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.stats.pca import leading_eigenvectors, principal_components
from exprism.analysis.stats.splitting import splits

MOST_COMPONENTS = 100
LEADING = 10
"""Only so many components measure how extreme a sample is. Later ones fit the reference's own noise."""
_MOST_SAMPLES = 1000
_FOLDS = 10
_PAIRED_GENES = 1000


class Placed(NamedTuple):
    """Samples set against the reference's components."""

    estimates: Array
    """Genes x samples: what the components make of each gene, measured or not."""
    misfit: Array
    """Distance from the reference: the RMS residual, where a typical reference sample has 1."""
    extremity: Array
    """The mean squared score on the leading components, each in its standard deviations: Hotelling's T²."""
    explained: Array
    """The share of the sample's departure from the mean that the components explain."""


@dataclass(frozen=True, eq=False)
class Variation(Stored):
    loadings: Array
    """Genes x components: the change in each gene for one standard deviation of each component."""
    variances: Array
    """Each gene's variance in the reference."""
    noise: Array
    """Each gene's mean squared residual in held-out reference samples."""
    usual: Array
    """What each gene adds to the squared distance of a typical held-out sample."""
    misfits: Array
    extremities: Array
    explained: Array
    """These three are as in `Placed`, for reference samples that the components had not seen."""

    @classmethod
    def fit(cls, centred: Array, seed: int) -> Self:
        """The principal components of genes x samples, and the residuals of samples held out from them."""
        variances = np.einsum("ij,ij->i", centred, centred) / (centred.shape[1] - 1)
        chosen = np.random.default_rng(seed).permutation(centred.shape[1])[:_MOST_SAMPLES]
        values = centred.take(chosen, axis=1)
        n = max(min(MOST_COMPONENTS, len(chosen) // 3, len(values) // 20), 1)
        u, singular, _ = principal_components(values, n, seed)
        loadings = u * singular / np.sqrt(len(chosen) - 1)

        with threadpool_limits(1):
            squares, extremities, explained = _held_out(values, n)
        noise = squares.mean(axis=1)
        # A sample must not help to set the scale that it is judged by.
        squares /= _softened(noise)[:, None] + (noise[:, None] - squares) / (len(chosen) - 1)
        misfits = np.sqrt(squares.mean(axis=0, dtype=np.float64))
        typical = max(float(np.median(misfits)), 1e-6)
        usual = (squares.mean(axis=1) + 1e-12) * np.float32(typical**2 / (np.mean(misfits**2) + 1e-12))
        loadings = loadings.astype(np.float16)
        return cls(loadings, variances, noise, usual, misfits / typical, extremities, explained)

    def place(self, centred: Array) -> Placed:
        """Probabilistic PCA of each column x, over its measured genes: scores = (LᵀL + σ²I)⁻¹ Lᵀx."""
        loadings, scale = self.loadings.astype(np.float64), _softened(self.noise)
        prior = float(scale.mean()) * np.eye(loadings.shape[1])
        estimates, checks = np.empty(centred.shape, np.float32), np.full((3, centred.shape[1]), np.nan)
        before = None
        for sample, column in enumerate(centred.T):
            measured = ~np.isnan(column)
            if before is None or not np.array_equal(measured, before):
                before, known = measured, loadings[measured]
                precision = known.T @ known + prior
            values = column[measured].astype(np.float64)
            scores = np.linalg.solve(precision, values @ known)
            estimates[:, sample] = estimate = loadings @ scores
            if measured.any():
                squares = (values - estimate[measured]) ** 2
                checks[:, sample] = (
                    np.sqrt((squares / scale[measured]).sum() / self.usual[measured].sum()),
                    np.mean(scores[:LEADING] ** 2),
                    1 - squares.sum() / max(values @ values, 1e-12),
                )
        return Placed(estimates, *checks)

    def gain(self, extremities: Array) -> float:
        """The factor, 1 or more, that spreads a centred batch as far along the leading components as the
        reference. Probes respond less than reads do, and noise takes the place of signal among the ranks."""
        return float(np.sqrt(max(np.median(self.extremities) / max(np.median(extremities), 1e-12), 1)))

    def co_expression(self, centred: Array) -> float:
        """Whether the same genes go together in a batch, genes x samples, as in the reference.

        Pearson's r between their gene-gene correlations (the integrative correlation of Parmigiani et al.
        2004), over the reference's most variable genes. A probe's offset and slope leave it unchanged.
        It is corrected for the variance of 1 / (n - 1) that n samples give to every correlation.
        """
        rows = np.flatnonzero(np.isfinite(centred).mean(axis=1) >= 0.5)
        rows = rows[np.argsort(-self.variances[rows], kind="stable")[:_PAIRED_GENES]]
        if len(rows) < 3:
            return 0
        known = self.loadings[rows] / np.sqrt(self.variances[rows] + 1e-12, dtype=np.float32)[:, None]
        new, pairs = unit_rows(np.nan_to_num(centred[rows])), np.triu_indices(len(rows), 1)
        usual, own = (known @ known.T)[pairs], (new @ new.T)[pairs]
        reliability = max(1 - 1 / ((centred.shape[1] - 1) * own.var() + 1e-12), 0.05)
        return float(min(unit_rows(usual) @ unit_rows(own) / np.sqrt(reliability), 1))


def _softened(noise: Array) -> Array:
    """Genes that hardly vary in the reference must not decide a verdict alone."""
    return noise + np.float32(np.median(noise) / 4 + 1e-9)


def _held_out(values: Array, n: int) -> tuple[Array, Array, Array]:
    """Squared residuals (genes x samples), extremity and explained share, by cross-validation.

    A residual is a weighted sum of samples, so each fold needs only the samples' inner products.
    """
    n_samples = values.shape[1]
    gram = (values.T @ values).astype(np.float64)
    mixture, extremities, totals = np.eye(n_samples), np.zeros(n_samples), np.zeros(n_samples)
    for seen, unseen in splits(np.arange(n_samples) % _FOLDS):  # The samples come shuffled.
        with_mean = gram[:, seen].mean(axis=1)
        inner = gram - with_mean - with_mean[:, None] + with_mean[seen].mean()
        variances, axes = leading_eigenvectors(inner[np.ix_(seen, seen)], n)
        scores = axes.T @ inner[np.ix_(seen, unseen)] / variances[:, None]
        mixture[np.ix_(seen, unseen)] = -axes @ scores - 1 / len(seen)
        extremities[unseen] = (scores[:LEADING] ** 2).sum(axis=0) * (len(seen) - 1) / min(n, LEADING)
        totals[unseen] = inner[unseen, unseen]
    squares = values @ mixture.astype(np.float32)
    squares *= squares
    return squares, extremities, 1 - squares.sum(axis=0, dtype=np.float64) / np.maximum(totals, 1e-12)
