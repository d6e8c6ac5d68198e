"""Ridge logistic regression on the genes that best separate the classes."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax
from threadpoolctl import threadpool_limits

from exprism.analysis.core.stored import Array
from exprism.analysis.core.strata import crossed

FOLDS = 5
MOST_GENES = 2000
_MOST_WEIGHT = 10
_COST = 10
"""The inverse ridge penalty, for samples scaled to a root mean squared length of 1."""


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

    worth = _balancing(labels, strata)
    rows = np.sort(np.argsort(-_separation(values, labels, worth), kind="stable")[:MOST_GENES])
    chosen = values[:, rows].astype(np.float64)
    means, length = chosen.mean(axis=0), np.sqrt(chosen.var(axis=0).sum()) or 1
    model = LogisticRegression(C=_COST, class_weight="balanced", max_iter=1000)
    with threadpool_limits(1):
        model.fit((chosen - means) / length, labels, worth)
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


def _separation(values: Array, labels: Array, worth: Array) -> Array:
    """Per gene, an F ratio. The median variance is added below the line, or near-constant genes would win."""
    worth = worth.astype(values.dtype)
    members = (labels[:, None] == np.unique(labels)) * worth[:, None]
    centred = values - worth @ values / worth.sum()
    between = ((members.T @ centred) ** 2 / members.sum(axis=0)[:, None]).sum(axis=0)
    within = np.maximum(np.einsum("i,ij,ij->j", worth, centred, centred) - between, 0)
    return between / (within + np.median(within) + 1e-9)


def sharpness(scores: Array, labels: Array) -> float:
    """The factor that makes held-out scores honest probabilities (temperature scaling). It changes no call.

    The targets stop short of 0 and 1, as in Platt's method: ten right out of ten is not certainty.
    """
    n_samples, n_classes = scores.shape
    targets = (np.eye(n_classes)[labels] * n_samples + 1) / (n_samples + n_classes)
    factors = np.geomspace(0.01, 10, 61)
    likelihoods = [(targets * log_softmax(factor * scores, axis=1)).sum() for factor in factors]
    return float(factors[np.argmax(likelihoods)])
