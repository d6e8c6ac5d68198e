"""Many correlations at once, as matrix products."""

import numpy as np

from exprism.analysis.core import Array


def unit_rows(values: Array) -> Array:
    """Rows centred and of length 1, so that their inner products are correlations. Flat rows are 0."""
    centred = values - values.mean(axis=-1, keepdims=True)
    lengths = np.sqrt(np.einsum("...i,...i->...", centred, centred))[..., None]
    varies = np.ptp(values, axis=-1, keepdims=True) > 0
    return np.asarray(np.divide(centred, lengths, out=np.zeros_like(centred), where=varies))
