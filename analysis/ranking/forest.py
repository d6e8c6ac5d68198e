"""Random-forest importance: the fall in out-of-bag accuracy when a gene is shuffled (Breiman 2001)."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_info

from exprism.analysis.core import Array
from exprism.analysis.core.contrast import Contrast
from exprism.analysis.method import Progress, silent
from exprism.analysis.stats.cross_validation import accuracy_p_value

MOST_IN_BATCH = 1000
JUDGING_TREES = 2000
SHARE_IN_BAG = 0.632
"""As many patients as a bootstrap holds."""


@dataclass(frozen=True)
class Forest:
    importance: Array
    error: Array
    """The standard error over trees: what another seed would change, not what other samples would."""
    halves: Array
    """2 x genes: the importance in each half of the trees, which are independent forests."""


def grow_forest(
    values: Array, is_case: Array, patient: Array, trees: int, seed: int, progress: Progress = silent
) -> Forest:
    """`values` is genes x samples with none missing. Samples with the same `patient` are drawn together."""
    progress(0, "Preparing the forest")
    from exprism.analysis.ranking.trees import grow_trees

    values, sorting = _sorted(values)
    labels, patient = is_case.astype(np.int64), np.unique(patient, return_inverse=True)[1].astype(np.int64)

    # Batches have their own random streams and are added in order, so threads cannot change the result.
    n_batches = 2 * -(-trees // (2 * MOST_IN_BATCH))
    sizes = np.diff(np.arange(n_batches + 1) * trees // n_batches)
    streams = np.random.default_rng(seed).spawn(n_batches)

    def grow(size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        return grow_trees(values, sorting, labels, patient, size, rng)

    falls, squares = np.zeros((2, len(values))), np.zeros(len(values))
    with ThreadPoolExecutor(_threads()) as pool:
        for batch, (fall, square) in enumerate(pool.map(grow, sizes, streams)):
            falls[batch % 2] += fall
            squares += square
            progress((batch + 1) / n_batches, f"Grown {sizes[: batch + 1].sum():,} of {trees:,} trees")
    importance = falls.sum(axis=0) / trees
    return Forest(
        importance=importance,
        error=np.sqrt(np.maximum(squares / trees - importance**2, 0) / (trees - 1)),
        halves=falls / [[sizes[::2].sum()], [sizes[1::2].sum()]],
    )


def out_of_bag(values: Array, contrast: Contrast, seed: int) -> tuple[float, float]:
    """The error with a stratum's two groups weighed alike, which guessing makes 0.5, and its p.

    A bootstrap that lacks a sample is short of its group, and
    so votes against it (Janitza and Hornung 2018). These trees get as many of each group, from each block.
    """
    from exprism.analysis.ranking.trees import out_of_bag_votes

    rng, is_case = np.random.default_rng(seed), contrast.is_case[contrast.unit]
    bags = np.zeros((JUDGING_TREES, len(contrast.is_case)), np.int64)
    for bag in bags:
        pairs = contrast.matched(rng)
        bag[pairs[: round(SHARE_IN_BAG * len(pairs))]] = 1
    labels = is_case.astype(np.int64)
    votes = out_of_bag_votes(*_sorted(values), labels, bags.take(contrast.unit, axis=1), rng)
    called = votes[:, 1] + rng.uniform(-0.5, 0.5, len(votes)) > votes[:, 0]
    strata = contrast.stratum[contrast.unit]
    # Guessing makes the share called cases the same in both groups of a stratum.
    gain = contrast.difference(contrast.means(called.astype(float)))
    return round(float(1 - gain) / 2, 6), accuracy_p_value(labels, called, contrast.unit, strata, rng)


def _sorted(values: Array) -> tuple[Array, tuple[Array, Array]]:
    """The values as the trees take them, and their `Sorting`."""
    values, n = np.ascontiguousarray(values, np.float32), values.shape[1]
    order: Array = np.argsort(values, axis=1).astype(np.uint16 if n <= 2**16 else np.uint32)
    places = np.empty_like(order)
    np.put_along_axis(places, order, np.arange(n, dtype=order.dtype), axis=1)
    return values, (order, places)


def _threads() -> int:
    """As many as the linear algebra may use, so that one limit (OMP_NUM_THREADS) governs both."""
    return min((library["num_threads"] for library in threadpool_info()), default=1)
