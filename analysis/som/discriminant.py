"""A linear discriminant for many genes and few samples."""

from typing import NamedTuple

import numpy as np

from exprism.analysis.stored import Array

FOLDS = 5


class Discriminant(NamedTuple):
    rows: Array
    weights: Array
    intercepts: Array

    def scores(self, values: Array) -> Array:
        return values[:, self.rows] @ self.weights + self.intercepts


def softmax(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def folds(labels: Array, patients: Array, rng: np.random.Generator) -> Array:
    """Each sample's fold. A patient's samples stay together, and each class is dealt out evenly."""
    shuffled = rng.permutation(len(labels))
    rarest_first = shuffled[np.lexsort((labels[shuffled], np.bincount(labels)[labels[shuffled]]))]
    dealt = dict.fromkeys(patients[rarest_first])
    fold_of = {patient: turn % FOLDS for turn, patient in enumerate(dealt)}
    return np.array([fold_of[patient] for patient in patients])


def fit_discriminant(
    values: Array, labels: Array, patients: Array, n_classes: int, rng: np.random.Generator
) -> Discriminant:
    members = np.eye(n_classes, dtype=np.float32)[labels]
    means = members.T @ values / np.maximum(members.sum(axis=0), 1)[:, None]
    rows = np.argsort(-means.var(axis=0))[:1000]
    x = values[:, rows]
    residuals = x - means[:, rows][labels]
    covariance = residuals.T @ residuals / len(x)
    weights = np.linalg.solve(
        covariance + np.eye(len(rows)) * 10 * covariance.diagonal().mean(), means[:, rows].T
    )
    return Discriminant(rows, weights, -0.5 * (means[:, rows].T * weights).sum(axis=0))
