"""ABEILLE: a VAE rebuilds the counts, and a decision tree judges how far each is from its rebuilt value."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from exprism.analysis.core import Array, Stored
from exprism.analysis.method import Progress
from exprism.analysis.outliers.abeille.deciding import decide, sample_spread, train_tree
from exprism.analysis.outliers.abeille.divergence import delta_count, divergence_score
from exprism.analysis.outliers.abeille.network import Layers, Standardised, rotation
from exprism.analysis.outliers.abeille.trees import Trees
from exprism.analysis.outliers.cells import Cells, Column
from exprism.analysis.outliers.counts import Reference
from exprism.analysis.outliers.related import unbatched, with_batch_effects, with_lookalikes
from exprism.analysis.outliers.ridge.leave_one_out import LeaveOneOutRidge
from exprism.analysis.outliers.ridge.noise import log_counts, unlogged
from exprism.analysis.outliers.settings import OutlierSettings
from exprism.analysis.stats.splitting import assign_folds

FOLDS = 10
FEWEST_STEPS, MOST_STEPS = 600, 6000
PUBLISHED_EPOCHS = 1500
_MOST_LATENT = 48
_LARGEST_LOG = 25.0
_TRIAL_FOLDS = 2 ** np.linspace(0.05, 7, 140)


def training_steps(settings: OutlierSettings, samples: int) -> int:
    epochs = settings.epochs or (PUBLISHED_EPOCHS if settings.published else 0)
    return epochs * -(-samples // 30) or min(max(FEWEST_STEPS, 3 * samples), MOST_STEPS)


@dataclass(frozen=True, eq=False)
class Abeille(Stored):
    reference: Reference
    families: Array
    encoder: Layers
    decoder: Layers
    axes: Array
    """From `rotation`. Empty for the published network, which takes the genes themselves."""
    held_out: Array
    """Samples x samples: a column weighs the samples as a network rebuilt one that it had not seen."""
    latent: Array
    """Samples x dimensions: the mean codes, the dimension that varies most first."""
    tree: Trees | None
    """None stands for the published tree."""
    batches: Array = field(default_factory=unbatched)

    @classmethod
    def fit(
        cls,
        reference: Reference,
        families: Array,
        batches: Array,
        settings: OutlierSettings,
        progress: Progress,
        tree: Trees | None = None,
    ) -> Self:
        """Given a `tree`, only the network is trained."""
        from exprism.analysis.outliers.abeille import training

        def watch(done: float) -> None:
            progress(0.85 * done, "Training the network")

        if settings.published:
            logs, none = np.log1p(reference.counts.T), np.empty((0, 0), np.float32)
            epochs = settings.epochs or PUBLISHED_EPOCHS
            encoder, decoder = training.train_published(logs, epochs, settings.seed, watch)
            return cls(reference, families, encoder, decoder, none, none, _widest_first(encoder(logs)), None)
        z, n = Standardised.of(reference.counts, reference.sizes).z, len(families)
        alike = LeaveOneOutRidge(z, np.ones(len(z), "f4"), np.ones(n)).lookalikes()
        families = with_lookalikes(families, alike | reference.own_repeats())
        scores, axes = rotation(z)
        folds = assign_folds(families, FOLDS, np.random.default_rng(settings.seed))
        encoder, decoder, rebuilt = training.train_adapted(
            scores, folds, min(n // 2, _MOST_LATENT), training_steps(settings, n), settings.seed, watch
        )
        latent = _widest_first(encoder(scores))
        treeless = cls(reference, families, encoder, decoder, axes, axes @ rebuilt.T, latent, None, batches)
        progress(0.85, "Training the tree on injected outliers")
        return replace(treeless, tree=tree or train_tree(reference, treeless.reconstruct, settings.seed))

    @property
    def published(self) -> bool:
        return not self.axes.size

    def reconstruct(self, counts: Array) -> Array:
        """The expected counts of the reference's samples, whose counts may have had outliers planted."""
        if self.published:
            return self._through_published(counts)
        given = Standardised.of(counts, self.reference.sizes)
        return unlogged(given.centre + given.scale * (given.z @ self.held_out), self.reference.sizes).clip(0)

    @cached_property
    def cells(self) -> Cells:
        counts = self.reference.counts
        reconstructed, sizes = self.reconstruct(counts), self.reference.sizes
        expected = with_batch_effects(counts, reconstructed, sizes, self.batches, self.families)
        divergence = divergence_score(counts, expected)
        spread = sample_spread(divergence)
        return Cells(
            counts=counts,
            expected=expected,
            divergence=divergence,
            delta=delta_count(counts, expected),
            statistic=divergence / spread,
            error=np.broadcast_to(np.float32(np.nan), counts.shape),
            sizes=self.reference.sizes,
            noise=(spread / np.median(spread)) ** 2,
            df=np.full(len(spread), np.nan),
        )

    def calls(self) -> Array:
        cells, spread = self.cells, self._typical_spread * np.sqrt(self.cells.noise)
        return decide(self.tree, cells.divergence, cells.delta, spread, slice(None))

    def score(self, counts: Array, rows: Array, size: float) -> Column:
        """A new sample, from its counts of the genes at `rows`. It is measured as one of the rest."""
        expected, lookalikes = self._expected_of(counts, rows, size)
        divergence, delta = self._beside(counts, expected, rows, None)
        spread = sample_spread(divergence[:, -1:])
        return Column(
            expected=expected,
            divergence=divergence[:, -1],
            delta=delta[:, -1],
            statistic=divergence[:, -1] / spread,
            error=np.full(len(rows), np.nan),
            aberrant=decide(self.tree, divergence, delta, spread, slice(-1, None))[:, 0],
            noise=float(spread[0] / self._typical_spread) ** 2,
            df=np.nan,
            lookalikes=lookalikes,
        )

    def limits(self, cells: Cells, column: int, rows: Array) -> tuple[Array, Array]:
        """The counts nearest to the expected ones that the tree would call, by trial. NaN where none is."""
        spread = self._typical_spread * np.sqrt(cells.noise[[column]])
        instead_of, limits = column if cells is self.cells else None, np.full((2, len(rows)), np.nan)
        for i, row in enumerate(rows):
            expected = np.full(len(_TRIAL_FOLDS), cells.expected[row, column])
            falls = np.r_[expected[1:] / _TRIAL_FOLDS[:-1], 0]
            for side, trials in enumerate((np.floor(falls), np.ceil(expected.clip(1) * _TRIAL_FOLDS))):
                measures = self._beside(trials, expected, np.full(len(trials), row), instead_of)
                called = decide(self.tree, *measures, spread, slice(-1, None))[:, 0]
                limits[side, i] = trials[called.argmax()] if called.any() else np.nan
        return limits[0], limits[1]

    @cached_property
    def _typical_spread(self) -> float:
        return float(np.median(sample_spread(self.cells.divergence)))

    @cached_property
    def _given(self) -> Standardised:
        return Standardised.of(self.reference.counts, self.reference.sizes)

    def _through_published(self, counts: Array) -> Array:
        return np.asarray(np.expm1(self.decoder(self.encoder(np.log1p(counts.T))).clip(0, _LARGEST_LOG)).T)

    def _expected_of(self, counts: Array, rows: Array, size: float) -> tuple[Array, int]:
        """With the number of reference samples that are too like it for the network to be trusted."""
        if self.published:
            filled = size * self.reference.totals / self.reference.sizes.sum()
            filled[rows] = counts
            return self._through_published(filled[:, None])[rows, 0], 0
        given, sizes, n = self._given, np.array([size], np.float32), len(self.families)
        known, z = given.z[rows], given.z_of(log_counts(counts, sizes), rows)
        alike = LeaveOneOutRidge(known, np.ones(len(rows), "f4"), np.ones(n)).lookalikes_of(z)
        alike |= self.reference.repeated_by(counts[:, None], sizes, rows)[0]
        if alike.any():
            # The network has learnt this patient's outliers, so the one that never saw them answers.
            weights = self.held_out[:, alike.argmax()]
        else:
            basis = known @ self.axes
            gram = (basis.T @ basis).astype(float)
            scores = np.linalg.solve(gram + 1e-3 * np.diag(np.diag(gram)), basis.T @ z)
            weights = self.axes @ self.decoder(self.encoder(scores[None]))[0]
        logs = given.centre[rows, 0] + given.scale[rows, 0] * (known @ weights)
        return unlogged(logs.clip(max=_LARGEST_LOG), sizes).clip(0), int(alike.sum())

    def _beside(
        self, counts: Array, expected: Array, rows: Array, without: int | None
    ) -> tuple[Array, Array]:
        """The divergences and delta counts of the reference with one more sample, which comes last."""
        kept = np.arange(len(self.families)) != without
        counts = np.c_[self.cells.counts[rows][:, kept], counts]
        expected = np.c_[self.cells.expected[rows][:, kept], expected]
        return divergence_score(counts, expected), delta_count(counts, expected)


def _widest_first(codes: Array) -> Array:
    return codes[:, np.argsort(-codes.var(axis=0), kind="stable")]
