"""Samples that are not independent: relatives share their outliers, and a small batch shares a shift.

A caller learns a larger batch by itself.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from exprism.analysis.core import Array
from exprism.analysis.core.roles import role
from exprism.analysis.core.specimens import patient_codes, patient_variables
from exprism.analysis.outliers.ridge.noise import log_counts, unlogged

_MOST_FOUND_TOGETHER = 4
"""More samples than this that are all alike are a batch or a tissue."""
LARGEST_BATCH = 8
_EVIDENT = 2.5
"""In the gene's standard deviations. A smaller shift may be noise, and taking it off would cost power."""
_SD_PER_MEDIAN = 1.483


def family_variables(samples: pd.DataFrame) -> list[str]:
    return [*patient_variables(samples), *filter(None, [role(samples, "family")])]


def recorded_families(samples: pd.DataFrame) -> Array:
    """A number per sample, shared by those that the sample table gives one patient or one family."""
    links = _same(patient_codes(samples))
    if name := role(samples, "family"):
        codes = pd.factorize(samples[name])[0]
        links += _same(codes)
    return _joined(links)


def with_lookalikes(families: Array, lookalikes: Array) -> Array:
    """Joins the families of samples that resemble each other far more than they do the rest."""
    found = _joined(lookalikes)
    few = np.bincount(found)[found] <= _MOST_FOUND_TOGETHER
    return _joined(_same(families) + _same(np.where(few, found, -1)))


def shared_families(families: Array) -> list[Array]:
    """The members of each family that has several."""
    return [np.flatnonzero(families == family) for family in np.flatnonzero(np.bincount(families) > 1)]


def _same(codes: Array) -> sparse.csr_array:
    """Links each sample to the first with its code. A negative code is no one's."""
    first, which = np.unique(codes, return_index=True, return_inverse=True)[1:]
    known = np.flatnonzero(codes >= 0)
    return sparse.csr_array((np.ones(len(known)), (known, first[which[known]])), (len(codes), len(codes)))


def _joined(links: Array | sparse.csr_array) -> Array:
    return np.asarray(connected_components(links, directed=False)[1])


def unbatched() -> Array:
    return np.empty(0, int)


def recorded_batches(samples: pd.DataFrame) -> Array:
    """A number per sample, negative where its batch is not known. Empty if none is declared."""
    return pd.factorize(samples[name])[0] if (name := role(samples, "batch")) else unbatched()


def batch_mates(batches: Array, families: Array) -> Iterator[tuple[int, Array]]:
    """Each sample of a small batch, with the unrelated others in it."""
    for sample, batch in enumerate(batches):
        together = batches == batch
        mates = np.flatnonzero(together & (families != families[sample]))
        if batch >= 0 and len(mates) and len(set(families[together])) <= LARGEST_BATCH:
            yield sample, mates


def with_batch_effects(
    counts: Array, expected: Array, sizes: Array, batches: Array, families: Array
) -> Array:
    """Each expected count, moved towards the observed one by as much as the sample's batch mates are off."""
    if not (small := list(batch_mates(batches, families))):
        return expected
    fitted, expected = log_counts(expected, sizes), expected.copy()
    residuals = log_counts(counts, sizes) - fitted
    evident = _EVIDENT * _SD_PER_MEDIAN * np.median(np.abs(residuals), axis=1)
    for sample, mates in small:
        own, shared = residuals[:, sample], np.median(residuals[:, mates], axis=1)
        rows = np.flatnonzero((np.abs(shared) > evident) & (own * shared > 0))
        shift = np.clip(shared[rows], -np.abs(own[rows]), np.abs(own[rows]))
        expected[rows, sample] = unlogged(fitted[rows, sample] + shift, sizes[sample]).clip(0)
    return expected


def outside_batches(calls: pd.DataFrame, batches: Array, families: Array) -> pd.DataFrame:
    """The genes switched on in a sample, less those that are on in most of its batch mates."""
    shared = pd.Series(False, calls.index)
    for sample, mates in batch_mates(batches, families):
        tally = calls["row"][calls["column"].isin(mates)].value_counts()
        shared |= (calls["column"] == sample) & (calls["row"].map(tally) > len(mates) / 2)
    return calls[~shared]
