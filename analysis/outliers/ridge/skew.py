"""Evening out the two tails of the residuals with a Box-Cox power.

The log of a negative binomial count has a long lower tail, which a t test would take for outliers. A cube
root mends that, but would skew log-normal data, so the power is fitted to the cohort.
"""

import numpy as np

from exprism.analysis.core.stored import Array

_POWERS = np.arange(7) / 20
_TAIL = 0.005
_MOST_CELLS = 400_000


def t_statistic(residuals: Array, errors: Array, power: float) -> Array:
    if power == 0:
        return np.asarray(residuals / errors)
    return np.asarray(np.expm1(power * residuals) / (power * errors) - power * errors / 2)


def residual_at(statistic: Array, errors: Array, power: float) -> Array:
    """The inverse of `t_statistic`. Very low, where no residual gives so low a statistic."""
    if power == 0:
        return np.asarray(statistic * errors)
    return np.asarray(np.log(np.maximum(1 + power * errors * (statistic + power * errors / 2), 1e-9)) / power)


def even_power(residuals: Array, errors: Array) -> float:
    """The power at which the outermost half per cent begins equally far out on either side."""
    rows = slice(None, None, residuals.size // _MOST_CELLS + 1)
    tails = [
        np.quantile(t_statistic(residuals[rows], errors[rows], float(power)), [_TAIL, 1 - _TAIL])
        for power in _POWERS
    ]
    return float(_POWERS[np.abs(np.sum(tails, axis=1)).argmin()])
