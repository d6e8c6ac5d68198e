"""Ridge logistic regression on the genes that best separate the classes."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import log_softmax, softmax
from threadpoolctl import threadpool_limits

from exprism.analysis.core import Array, Stored
from exprism.analysis.core.strata import crossed

FOLDS = 5
MOST_GENES = 2000
_MOST_WEIGHT = 10
_COST = 10
"""The inverse ridge penalty, for samples scaled to a root mean squared length of 1."""
_PRIOR_SAMPLES = 2
"""The reference's shares weigh as much as this many samples of the batch."""


class Linear(NamedTuple):
    rows: Array
    weights: Array
    """Those genes x classes."""
    intercepts: Array

    def scores(self, values: Array) -> Array:
        return values[:, self.rows] @ self.weights + self.intercepts


def fit_logistic(values: Array, labels: Array, n_classes: int, strata: Array) -> Linear:
    """For samples x genes. Every class weighs the same, so that a rare one is not simply never named."""
    from sklearn.linear_model import LogisticRegression

    sample_weights = _balancing(labels, strata)
    rows = np.sort(np.argsort(-_f_ratios(values, labels, sample_weights), kind="stable")[:MOST_GENES])
    chosen = values[:, rows].astype(np.float64)
    means, length = chosen.mean(axis=0), np.sqrt(chosen.var(axis=0).sum()) or 1
    model = LogisticRegression(C=_COST, class_weight="balanced", max_iter=1000)
    with threadpool_limits(1):
        model.fit((chosen - means) / length, labels, sample_weights)
    weights, intercepts = np.zeros((len(rows), n_classes)), np.zeros(n_classes)
    # With two classes, scikit-learn scores only the second.
    scored = model.classes_[-len(model.coef_) :]
    weights[:, scored] = model.coef_.T / length
    intercepts[scored] = model.intercept_ - means @ weights[:, scored]
    return Linear(rows, weights, intercepts)


def _balancing(labels: Array, strata: Array) -> Array:
    """Weights under which every stratum holds the classes in the same shares, so a batch predicts nothing."""
    cells = crossed(labels, strata)
    expected = np.bincount(labels)[labels] * np.bincount(strata)[strata] / len(labels)
    return np.asarray(np.minimum(expected / np.bincount(cells)[cells], _MOST_WEIGHT))


def _f_ratios(values: Array, labels: Array, sample_weights: Array) -> Array:
    """Per gene, an F ratio. The median variance is added below the line, or near-constant genes would win."""
    sample_weights = sample_weights.astype(values.dtype)
    members = (labels[:, None] == np.unique(labels)) * sample_weights[:, None]
    centred = values - sample_weights @ values / sample_weights.sum()
    between = ((members.T @ centred) ** 2 / members.sum(axis=0)[:, None]).sum(axis=0)
    within = np.maximum(np.einsum("i,ij,ij->j", sample_weights, centred, centred) - between, 0)
    return between / (within + np.median(within) + 1e-9)


def inverse_temperature(scores: Array, labels: Array) -> float:
    """The factor that makes held-out scores honest probabilities (temperature scaling). It changes no call.

    The targets stop short of 0 and 1, as in Platt's method: ten right out of ten is not certainty.
    """
    n_samples, n_classes = scores.shape
    targets = (np.eye(n_classes)[labels] * n_samples + 1) / (n_samples + n_classes)
    factors = np.geomspace(0.01, 10, 61)
    likelihoods = [(targets * log_softmax(factor * scores, axis=1)).sum() for factor in factors]
    return float(factors[np.argmax(likelihoods)])


@dataclass(frozen=True, eq=False)
class Mixture(Stored):
    """Corrects predictions for centring a batch that has another mix of classes than the reference.

    Centring shifts its class scores by its shares times the classes' centres. The shares are estimated from
    the scores, without labels, by expectation-maximisation on a Gaussian mixture.
    """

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
        discriminants = self.precision @ self.centres.T
        offsets = 0.5 * np.einsum("kc,ck->k", self.centres, discriminants)
        for _ in range(100):
            logits = (scores + shares @ self.centres) @ discriminants - offsets + np.log(shares)
            counts = softmax(logits, axis=1).sum(axis=0)
            shares = (counts + _PRIOR_SAMPLES * self.shares) / (len(scores) + _PRIOR_SAMPLES)
        return shares @ self.centres
