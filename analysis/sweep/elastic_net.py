"""Elastic-net logistic regression for far more features than samples, as glmnet solves it."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import expit

from exprism.analysis.core.stored import Array

Penalty = tuple[float, float]
"""Its strength, and its L1 share."""
_TOLERANCE = 1e-3
_MOST_ROUNDS = 25


def path(features: Array, is_case: Array, penalties: Sequence[Penalty]) -> Iterator[tuple[Array, float]]:
    """Weights and intercept for each penalty, from features x samples. Each fit starts from the last."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import enet_path

    n, outcome = len(is_case), is_case.astype(np.float32)
    weights, intercept = np.zeros(len(features), np.float32), float(np.log(is_case.sum() / (~is_case).sum()))
    linear = np.full(n, intercept, np.float32)
    for strength, share in penalties:
        for _ in range(_MOST_ROUNDS):
            chance = expit(linear)
            slope = features @ (outcome - chance) / n - strength * (1 - share) * weights
            excess = np.where(weights == 0, np.abs(slope) - strength * share, 0)
            unsettled = np.abs(slope - strength * share * np.sign(weights))[weights != 0]
            if max(excess.max(), unsettled.max(initial=0), abs((outcome - chance).mean())) < _TOLERANCE:
                break
            # Only features that are in, and the most eager of those that want in, are worth a descent.
            eager = np.argsort(-excess)[: max(200, np.count_nonzero(weights) // 2)]
            active = np.union1d(np.flatnonzero(weights), eager[excess[eager] > 0])
            if not len(active):
                intercept = float(np.log(is_case.sum() / (~is_case).sum()))
                linear[:] = intercept
                continue
            curvature = np.maximum(chance * (1 - chance), np.float32(0.01))
            wanted, rows = linear + (outcome - chance) / curvature, features[active]
            centres, level = rows @ curvature / curvature.sum(), wanted @ curvature / curvature.sum()
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)  # The next round goes on from here.
                weights[active] = enet_path(
                    ((rows - centres[:, None]) * np.sqrt(curvature)).T,
                    (wanted - level) * np.sqrt(curvature),
                    l1_ratio=share,
                    alphas=[strength],
                    coef_init=weights[active],
                    precompute=False,
                    check_input=False,
                    max_iter=30,
                    selection="random",
                    random_state=0,
                )[1][:, 0]
            intercept = float(level - weights[active] @ centres)
            linear = weights[active] @ rows + np.float32(intercept)
        yield weights.copy(), intercept
