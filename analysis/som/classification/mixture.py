"""Undoing what centring does to predictions when a batch has another mix of classes than the reference.

Centred on its own mean, a batch that is mostly of one class has that class moved to the middle. The shift of
its class scores follows from its shares, and the shares can be estimated from the scores: the two are found
together by expectation-maximisation on a Gaussian mixture. No label of the batch is used.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from exprism.analysis.core.stored import Array, Stored

_PRIOR_SAMPLES = 2
"""The reference's shares weigh as much as this many samples of the batch."""


@dataclass(frozen=True, eq=False)
class Mixture(Stored):
    shares: Array
    """Of each kind of reference sample. Samples without a class are a kind too: they are in the mean."""
    centres: Array
    """Kinds x classes: mean scores, from the reference's mean."""
    precision: Array
    """The inverse covariance of scores within a kind."""

    @classmethod
    def fit(cls, scores: Array, kinds: Array, shares: Array) -> Self:
        """From held-out samples x classes. `kinds` index `shares`."""
        centres = np.array([scores[kinds == kind].mean(axis=0) for kind in range(len(shares))])
        within = scores - centres[kinds]
        return cls(shares, centres - shares @ centres, np.linalg.pinv(within.T @ within / len(scores), 1e-6))

    def shift(self, scores: Array) -> Array:
        """What centring took from each class's score, given the batch's samples x classes."""
        scores, shares = scores - scores.mean(axis=0), self.shares
        pulls = self.precision @ self.centres.T
        offsets = 0.5 * np.einsum("kc,ck->k", self.centres, pulls)
        for _ in range(100):
            logits = (scores + shares @ self.centres) @ pulls - offsets + np.log(shares)
            belonging = softmax(logits, axis=1)
            shares = (belonging.sum(axis=0) + _PRIOR_SAMPLES * self.shares) / (len(scores) + _PRIOR_SAMPLES)
        return shares @ self.centres
