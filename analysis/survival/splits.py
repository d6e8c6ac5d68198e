"""Dividing patients by a score, at points fixed before any outcome is seen."""

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal

SPLITS = {
    "median": "Upper half vs lower half",
    "tertile": "Top third vs bottom third",
    "quartile": "Top quarter vs bottom quarter",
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
    found = np.full(len(score), NEITHER, np.int8)
    found[present] = sides_of_each(score[None, present], split)[0]
    return found


def cut_offs(score: Array, side: Array) -> tuple[float, ...]:
    """Round values such that the low are at or under the first, and the high over the second.

    There are none where the groups overlap in score, as they do when each stratum is split by itself.
    """
    low, high = side == LOW, side == HIGH
    if not (low.any() and high.any()):
        return ()
    gaps = (score[low].max(), score[~low].min()), (score[~high].max(), score[high].min())
    return tuple(_round_between(*gap) for gap in gaps) if all(under < over for under, over in gaps) else ()


def _round_between(under: float, over: float) -> float:
    rounded = (float(f"{at:.{digits}g}") for digits in range(3, 17) for at in (under, (under + over) / 2))
    return next((value for value in rounded if under <= value < over), float(under))


def sides_of_each(scores: Array, split: str) -> Array:
    """`sides` of each row of scores x patients, with none missing."""
    n, found = scores.shape[1], np.full(scores.shape, NEITHER, np.int8)
    low, high = intended_sizes(n, split)
    if n < 2:
        return found
    ordered = np.sort(scores, axis=1)
    rises, cuts, rows = np.diff(ordered, axis=1) > 0, np.arange(1, n), np.arange(len(scores))
    lower, upper = (cuts[np.where(rises, np.abs(cuts - aim), n).argmin(axis=1)] for aim in (low, n - high))
    usable = (rises.any(axis=1) & (np.minimum(lower, n - upper) >= SMALLEST_ARM * n))[:, None]
    found[usable & (scores < ordered[rows, lower, None])] = LOW
    found[usable & (scores >= ordered[rows, upper, None])] = HIGH
    return found
