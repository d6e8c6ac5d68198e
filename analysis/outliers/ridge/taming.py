"""The passes before the last, which clip outlying cells so that they do not sway the regression."""

from typing import NamedTuple

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.method import Progress
from exprism.analysis.outliers.related import shared_families, with_lookalikes
from exprism.analysis.outliers.ridge.leave_one_out import LeaveOneOutRidge
from exprism.analysis.outliers.ridge.noise import PSEUDOCOUNT, Noise, poisson_variance
from exprism.analysis.stats.clustering import evenly_spaced
from exprism.analysis.stats.pca import principal_components
from exprism.analysis.stats.ranks import row_medians
from exprism.analysis.util.blocks import by_rows

PASSES = 3
FIRST_CLIP, LATER_CLIP = 4.0, 2.5
"""In standard deviations: of the gene at first, then of the cell."""
LEAST_EXPECTED = float(np.log(PSEUDOCOUNT + 0.5))
MOST_TOGETHER = 1000
"""A pass takes time as the square of its samples, and so many predict well enough to tell what to clip."""
_SIBLINGS = 3
_SPLITTING_GENES = 1000


class _Tamed(NamedTuple):
    logs: Array
    variance: Array
    """Each gene's, in a typical sample."""
    noise: Array
    """Each sample's factor on that."""
    families: Array


def last_regression(
    logs: Array, sizes: Array, families: Array, repeats: Array, progress: Progress
) -> tuple[LeaveOneOutRidge, Array]:
    """That of all samples, and their families with those that were found. `repeats` is samples x samples."""
    progress(0, "Predicting each sample from the others")
    if len(sizes) <= MOST_TOGETHER:
        own = _tamed(logs, sizes, families, repeats)
        progress(1 - 1 / PASSES, "Predicting each sample from the others")
        return LeaveOneOutRidge(own.logs, np.sqrt(own.variance), own.noise), own.families
    parts = similar_parts(logs[evenly_spaced(len(logs), _SPLITTING_GENES)])
    tamed, noise, variances = np.empty_like(logs), np.empty(len(sizes), np.float32), []
    for done, part in enumerate(parts, 1):
        own = _tamed(logs.take(part, axis=1), sizes[part], families[part], repeats[np.ix_(part, part)])
        tamed[:, part], noise[part] = own.logs, own.noise
        variances.append(own.variance)
        progress(done / len(parts) / 2, "Predicting each sample from the others")
    variance = np.mean(variances, axis=0)
    for part, each in zip(parts, variances, strict=True):
        noise[part] *= np.median(each / variance)
    regression = LeaveOneOutRidge(tamed, np.sqrt(variance), noise / np.median(noise))
    return regression, with_lookalikes(families, regression.lookalikes() | repeats)


def similar_parts(logs: Array) -> list[Array]:
    """The samples, halved along their first component until they are few enough. Like stays with like."""
    if (n := logs.shape[1]) <= MOST_TOGETHER:
        return [np.arange(n)]
    first = principal_components(logs - logs.mean(axis=1, keepdims=True), 1, 0)[2].sum(axis=0)
    halves = map(np.sort, np.array_split(np.argsort(first, kind="stable"), 2))
    return [half[part] for half in halves for part in similar_parts(logs[:, half])]


def _tamed(logs: Array, sizes: Array, families: Array, repeats: Array) -> _Tamed:
    regression = _first_regression(logs)
    families = with_lookalikes(families, regression.lookalikes() | repeats)
    own = _clipped(logs, expected_logs(regression, families), sizes, families)
    for _ in range(PASSES - 2):
        regression = LeaveOneOutRidge(own.logs, np.sqrt(own.variance), own.noise)
        own = _clipped(logs, expected_logs(regression, families), sizes, families)
    return own


def _first_regression(logs: Array) -> LeaveOneOutRidge:
    """A gene is clipped by its spread without its most extreme samples, such as siblings who lost it."""
    n = logs.shape[1]

    def clipped_genes(genes: Array) -> Array:
        middle = row_medians(genes)[:, None]
        ordinary = np.sort(np.square(genes - middle), axis=1)[:, : n - min(_SIBLINGS, n // 5)]
        return clip(genes, middle, FIRST_CLIP * np.sqrt(ordinary.mean(axis=1, keepdims=True)))

    clipped = by_rows(clipped_genes, logs)
    return LeaveOneOutRidge(clipped, by_rows(lambda genes: genes.std(axis=1), clipped).clip(1e-3), np.ones(n))


def _clipped(logs: Array, expected: Array, sizes: Array, families: Array) -> _Tamed:
    """To within `LATER_CLIP` of each cell's standard deviations."""
    noise = Noise.fit(logs, expected, sizes)
    scale = np.sqrt(noise.variance)

    def clipped_genes(seen: Array, fitted: Array, rows: Array) -> Array:
        inflation = noise.inflation(poisson_variance(fitted, sizes), noise.samples, rows)
        return clip(seen, fitted, LATER_CLIP * scale[rows, None] * np.sqrt(inflation))

    clipped = by_rows(clipped_genes, logs, expected, np.arange(len(logs)))
    return _Tamed(clipped, noise.variance, noise.samples, families)


def expected_logs(regression: LeaveOneOutRidge, families: Array) -> Array:
    expected = regression.expected(shared_families(families))
    return expected.clip(LEAST_EXPECTED, out=expected)


def clip(values: Array, centre: Array, reach: Array) -> Array:
    return np.asarray(np.clip(values, centre - reach, centre + reach), np.float32)
