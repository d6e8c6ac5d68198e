"""ABEILLE's decision: the published tree, or one trained on outliers planted in the cohort."""

from collections.abc import Callable

import numpy as np
from scipy.special import stdtrit

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.outliers import planting
from exprism.analysis.outliers.abeille.divergence import Regression, delta_count, divergence_score, regression
from exprism.analysis.outliers.abeille.trees import Trees
from exprism.analysis.outliers.counts import Reference

FEATURES = ("score", "|divergence|", "delta count", "|type error|", "|dfbetas|")
_RISES_WITH = (1, 1, 0, 1, 1)
"""So that a cell which is further out is never less aberrant."""
PLANTED = 3000
DEPTH = 4
PREVALENCE = 1e-4
"""Planted cells are weighed as if they were this rare, the highest rate of Labory et al. (2022)."""
_PLAINLY_NORMAL, _THINNING = 2.5, 100
"""Of the unplanted cells with a score below the first, one in so many stands for the rest."""
_CELLS_AT_ONCE = 60_000
PUBLISHED_RULES = (
    "dfbetas ≥ 1.1 and hat ≥ 0.2",
    "dfbetas ≥ 1.1 and type error < 2.4",
    "dfbetas ≥ 1.1 and delta count ≥ 2.4 and divergence ≥ 6.6",
    "dfbetas < 1.1 and divergence ≥ 11",
)


def published_tree(divergence: Array, delta: Array, line: Regression) -> Array:
    influential = (line.hat >= 0.2) | (line.type_error < 2.4) | ((delta >= 2.4) & (divergence >= 6.6))
    return np.where(line.dfbetas >= 1.1, influential, divergence >= 11)


def sample_spread(divergence: Array) -> Array:
    """Each column's root mean square, in which no gene counts for more than 6."""
    return np.asarray(np.sqrt(np.minimum(divergence**2, 36).mean(axis=0)).clip(1e-3))


def features(divergence: Array, delta: Array, spread: Array) -> Array:
    """Genes x samples x `FEATURES`. The hat value is left out, as it only restates |divergence|."""
    line, size = regression(divergence, delta), np.abs(divergence)
    columns = [size / spread, size, delta, np.abs(line.type_error), np.abs(line.dfbetas)]
    return np.stack(columns, axis=-1, dtype=np.float32)


def _gene_blocks(cells: Array) -> list[slice]:
    """Rows of genes x samples, few enough for the many arrays of their regression to stay in the cache."""
    size = _CELLS_AT_ONCE // cells.shape[1] + 1
    return [slice(start, start + size) for start in range(0, len(cells), size)]


def decide(tree: Trees | None, divergence: Array, delta: Array, spread: Array, columns: slice) -> Array:
    """Which cells of these columns are aberrant. Without a tree, the published one decides."""

    def of(divergence: Array, delta: Array) -> Array:
        if tree is None:
            return published_tree(divergence, delta, regression(divergence, delta))[:, columns]
        points = features(divergence, delta, spread)[:, columns]
        return (tree.predict(points.reshape(-1, len(FEATURES))) > 0.5).reshape(points.shape[:2])

    return np.vstack([of(divergence[rows], delta[rows]) for rows in _gene_blocks(divergence)])


def train_tree(reference: Reference, reconstruct: Callable[[Array], Array], seed: int) -> Trees:
    """CART, on outliers whose size is log-normal about 3 SD, as in Labory et al. (2022)."""
    from sklearn.tree import DecisionTreeClassifier

    rng, points, labels, weights = np.random.default_rng(seed), [], [], []
    suspect = _suspects(divergence_score(reference.counts, reconstruct(reference.counts)))
    for _ in range(int(np.ceil(PLANTED / (planting.RATE * reference.counts.size)))):
        counts, planted = reference.counts.copy(), np.zeros(reference.counts.shape, bool)
        cells = planting.chosen_cells(counts.shape, rng)
        z = rng.lognormal(np.log(3), np.log(1.6), len(cells[0]))
        counts[cells], planted[cells] = planting.shifted(counts, reference.sizes, cells, z, rng), True
        expected = reconstruct(counts)
        divergence = divergence_score(counts, expected)
        spread = sample_spread(divergence)
        for rows in _gene_blocks(counts):
            measures = features(divergence[rows], delta_count(counts[rows], expected[rows]), spread)
            own = planted[rows]
            informative = own | (measures[..., 0] > _PLAINLY_NORMAL)
            kept = own | (~suspect[rows] & (informative | (rng.random(own.shape) < 1 / _THINNING)))
            points.append(measures[kept])
            labels.append(own[kept])
            weights.append(np.select([own, informative], [PREVALENCE / planting.RATE, 1], _THINNING)[kept])
    cart = DecisionTreeClassifier(
        max_depth=DEPTH,
        min_samples_leaf=30,
        min_impurity_decrease=0.01 * PREVALENCE,
        monotonic_cst=list(_RISES_WITH),
        random_state=seed,
    )
    grown = cart.fit(np.concatenate(points), np.concatenate(labels), np.concatenate(weights)).tree_
    return Trees.of([grown], [grown.value[:, 0, 1]])


def _suspects(divergence: Array) -> Array:
    """The cohort's own gross outliers, by Bonferroni. The tree must not learn that they are normal."""
    genes, n = divergence.shape
    spread, limit = sample_spread(divergence), -stdtrit(n - 2, LEVEL / 2 / genes)
    shares = (
        np.minimum(n * divergence[rows] ** 2 / (n - 1) ** 2, 0.999) for rows in _gene_blocks(divergence)
    )
    return np.vstack([np.sqrt((n - 2) * share / (1 - share)) / spread > limit for share in shares])


def rules(tree: Trees | None) -> list[str]:
    """A cell that meets any one of these is called."""
    if tree is None:
        return list(PUBLISHED_RULES)
    # Along a path, a later cut on the same side of a feature is always the tighter one.
    cuts = ({(feature, higher): at for feature, higher, at in path} for path in tree.paths(0.5))
    return [
        " and ".join(f"{FEATURES[f]} {'>' if higher else '≤'} {at:.3g}" for (f, higher), at in path.items())
        for path in cuts
    ]
