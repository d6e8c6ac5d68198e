"""Elastic-net logistic regression for far more features than samples, as glmnet solves it.

It minimises mean log loss + λ (ρ ‖w‖₁ + (1 − ρ) ‖w‖² / 2) by Newton steps on an active set of features, each
step being scikit-learn's coordinate descent. scikit-learn's own solver for this loss, saga, is far slower.
"""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import expit, logit

from exprism.analysis.core import Array

Penalty = tuple[float, float]
"""The strength λ and the L1 ratio ρ."""
_TOLERANCE, _MOST_STEPS = 1e-3, 25
_FEWEST_ADMITTED = 200


def path(features: Array, is_case: Array, penalties: Sequence[Penalty]) -> Iterator[tuple[Array, float]]:
    """Weights and intercept for each penalty, from features x samples. Each fit starts from the last."""
    n, outcome = len(is_case), is_case.astype(np.float32)
    weights, intercept = np.zeros(len(features), np.float32), float(logit(is_case.mean()))
    logits = np.full(n, intercept, np.float32)
    for strength, l1_ratio in penalties:
        l1, l2 = strength * l1_ratio, strength * (1 - l1_ratio)
        for _ in range(_MOST_STEPS):
            probability = expit(logits)
            residuals = outcome - probability
            gradient = features @ residuals / n - l2 * weights
            # The KKT conditions: gradient = l1 sign(w) where w ≠ 0, and |gradient| ≤ l1 elsewhere.
            errors = np.abs(gradient - l1 * np.sign(weights))[weights != 0]
            violations = np.where(weights == 0, np.abs(gradient) - l1, 0)
            if max(violations.max(), errors.max(initial=0), abs(residuals.mean())) < _TOLERANCE:
                break
            worst = np.argsort(-violations)[: max(_FEWEST_ADMITTED, np.count_nonzero(weights) // 2)]
            active = np.union1d(np.flatnonzero(weights), worst[violations[worst] > 0])
            curvature = np.maximum(probability * (1 - probability), np.float32(0.01))
            rows, response = features[active], logits + residuals / curvature
            weights[active], intercept = _step(rows, response, curvature, weights[active], strength, l1_ratio)
            logits = weights[active] @ rows + np.float32(intercept)
        yield weights.copy(), intercept


def _step(
    rows: Array, response: Array, curvature: Array, start: Array, strength: float, l1_ratio: float
) -> tuple[Array, float]:
    """Penalised least squares of the working response on features x samples, weighted by the curvature."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import enet_path

    means, mean_response = rows @ curvature / curvature.sum(), response @ curvature / curvature.sum()
    if not len(rows):
        return start, float(mean_response)
    x, y = (rows - means[:, None]) * np.sqrt(curvature), (response - mean_response) * np.sqrt(curvature)
    options = {"precompute": False, "check_input": False, "selection": "random", "random_state": 0}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # The next step goes on from here.
        fit = enet_path(x.T, y, l1_ratio=l1_ratio, alphas=[strength], coef_init=start, max_iter=30, **options)
    weights = fit[1][:, 0]
    return weights, float(mean_response - weights @ means)
