"""Which samples must not vouch for each other: those of one patient or family share their outliers."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from exprism.analysis.core.roles import role
from exprism.analysis.core.specimens import patient_codes, patient_variables
from exprism.analysis.core.stored import Array

_MOST_FOUND_TOGETHER = 4
"""More samples than this that are all alike are a batch or a tissue."""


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
