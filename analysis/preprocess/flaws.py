"""Samples that are no measurement of their own: empty libraries, copies, and those that are mostly gaps."""

import hashlib

import numpy as np

from exprism.analysis.core import Array, Cohort
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.ranks import average_ranks
from exprism.analysis.util.wording import listed

_FEWEST_GENES, _FEWEST_RANKS, _PROBED_GENES = 10, 50, 2000


def empty_samples(cohort: Cohort) -> Array:
    """Flags those that are zero wherever they have a value."""
    if cohort.n_genes < _FEWEST_GENES and cohort.units.logged:
        return np.zeros(cohort.n_samples, bool)
    return np.asarray(~np.any([np.nan_to_num(block).any(axis=0) for block in cohort.blocks], axis=0))


def require_reads(cohort: Cohort) -> None:
    if (empty := empty_samples(cohort)).any():
        raise Refusal(
            f"There are no reads in {listed(cohort.samples.index[empty])}. Leave out empty samples."
        )


def flawed_samples(cohort: Cohort) -> dict[int, str]:
    """Position -> what is wrong with it. Of copies, the first stands."""
    empty, names = empty_samples(cohort), cohort.samples.index
    flaws = dict.fromkeys(np.flatnonzero(empty).tolist(), "it has no reads")
    probe = cohort.values[:: cohort.n_genes // _PROBED_GENES + 1]
    missing = np.isnan(probe).mean(axis=0)
    for i in np.flatnonzero(missing > np.median(missing) + 0.3).tolist():
        flaws[i] = f"{missing[i]:.0%} of its values are missing"
    seen: dict[bytes, int] = {}
    for i in np.flatnonzero(~empty).tolist() if cohort.n_genes >= _FEWEST_GENES else ():
        # Ranks also show a copy that was scaled or logged.
        column = np.nan_to_num(probe[:, i], nan=-np.inf)
        pattern = average_ranks(column) if len(np.unique(column)) >= _FEWEST_RANKS else cohort.values[:, i]
        if (first := seen.setdefault(hashlib.sha256(pattern.tobytes()).digest(), i)) != i:
            flaws[i] = f"it is a copy of {names[first]}"
    return dict(sorted(flaws.items()))
