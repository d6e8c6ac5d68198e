"""Dividing patients by a score, at points fixed before any outcome is seen."""

import numpy as np

from exprism.analysis.errors import Refusal
from exprism.analysis.stored import Array

SPLITS = {
    "median": "Upper half against lower half",
    "tertile": "Top third against bottom third",
    "quartile": "Top quarter against bottom quarter",
}
LOW, HIGH, NEITHER = 0, 1, -1
SMALLEST_ARM = 0.1
"""As a share of the patients. The log-rank test of a smaller group gives small p too readily."""
_PARTS = {"median": 2, "tertile": 3, "quartile": 4}


def intended_sizes(n: int, split: str) -> tuple[int, int]:
    """Of the low and the high group, if no scores were tied. The median patient is low."""
    if split not in SPLITS:
        raise Refusal(f"There is no split “{split}”. Choose from: {', '.join(SPLITS)}.")
    size = n // _PARTS[split]
    return (n - size if split == "median" else size), size


def sides(score: Array, split: str) -> Array:
    """LOW, HIGH or NEITHER for each patient; all are NEITHER if either group would be too small.

    Equal scores stay together: a cut that falls among them moves to the nearer end of the run.
    """
    present = np.isfinite(score)
    ordered = np.sort(score[present])
    low, high = intended_sizes(len(ordered), split)
    cuts = np.flatnonzero(np.diff(ordered) > 0) + 1
    found = np.full(len(score), NEITHER, np.int8)
    if len(cuts):
        lower, upper = (cuts[np.abs(cuts - aim).argmin()] for aim in (low, len(ordered) - high))
        if min(lower, len(ordered) - upper) >= SMALLEST_ARM * len(ordered):
            found[present & (score < ordered[lower])] = LOW
            found[present & (score >= ordered[upper])] = HIGH
    return found
